"""A folder of scans and masks to a manifest. What does not pair beyond doubt is listed, never guessed."""

from radiomics_pipeline.batch.discover.patients import Discovery, discover
from radiomics_pipeline.batch.discover.table import read_folder

__all__ = ["Discovery", "discover", "read_folder"]
