"""Outlines: the viewer, and the review in which each patient is accepted or excluded."""

from radiomics_pipeline.workbench.outlines.routes import STEP

__all__ = ["STEP"]
