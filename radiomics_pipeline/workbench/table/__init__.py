"""The Table step: the user's spreadsheets as `inspect` reads them, the outcome, the predictors and the model's words.

Train takes all of it from `inputs.study_inputs`.
"""

from radiomics_pipeline.workbench.table.routes import STEP

__all__ = ["STEP"]
