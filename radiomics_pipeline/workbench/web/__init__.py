"""What all pages share: the guard, the shell, forms, the picker, and serving files."""

from radiomics_pipeline.workbench.web.forms import reworded
from radiomics_pipeline.workbench.web.step import Status, Step
from radiomics_pipeline.workbench.web.visit import Visit

__all__ = ["Status", "Step", "Visit", "reworded"]
