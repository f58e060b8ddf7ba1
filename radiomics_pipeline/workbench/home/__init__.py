"""Home: what to do next, the study's state, another study, and the demo."""

from radiomics_pipeline.workbench.home.routes import STEP

__all__ = ["STEP"]
