"""Scans: choosing a folder, correcting how it was paired, and measuring it."""

from radiomics_pipeline.workbench.scans import correcting, measuring, overview
from radiomics_pipeline.workbench.scans.features import StudyFeatures, study_features
from radiomics_pipeline.workbench.scans.step import STEP

__all__ = ["STEP", "StudyFeatures", "correcting", "measuring", "overview", "study_features"]
