"""A manifest to a feature table."""

from radiomics_pipeline.batch.extraction import Extraction, extract_table
from radiomics_pipeline.batch.manifest import is_manifest, read_manifest

__all__ = ["Extraction", "extract_table", "is_manifest", "read_manifest"]
