"""The step, to which the pages of models and of patients are added."""

from radiomics_pipeline.workbench.web import Step

STEP = Step("clinic", "In a clinic", __package__)
