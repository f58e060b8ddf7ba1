"""Train: fitting a recipe, the runs that a study keeps, and their validation on other cohorts."""

from radiomics_pipeline.workbench.train import run_pages, training_page, validation_pages  # noqa: F401
from radiomics_pipeline.workbench.train.step import STEP

__all__ = ["STEP"]
