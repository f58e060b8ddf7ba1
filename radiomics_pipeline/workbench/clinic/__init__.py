"""In a clinic: a saved model, one patient at a time. It needs no study.

Each patient has a folder and an address of their own, with one ID and one model for good. Each form carries the
revision that it showed, so that neither Back nor a second tab can send one state's values to another.
"""

from radiomics_pipeline.workbench.clinic import model_pages, patient_pages
from radiomics_pipeline.workbench.clinic.step import STEP

__all__ = ["STEP", "model_pages", "patient_pages"]
