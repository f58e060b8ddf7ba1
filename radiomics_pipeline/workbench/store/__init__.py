"""A study's folder: its choices, the places that it may read, and the record of its results."""

from radiomics_pipeline.workbench.store.command_line import command_line
from radiomics_pipeline.workbench.store.results import Result
from radiomics_pipeline.workbench.store.study import Outside, Study

__all__ = ["Outside", "Result", "Study", "command_line"]
