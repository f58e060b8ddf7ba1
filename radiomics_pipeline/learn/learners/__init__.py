"""The registered learners and the ensembles, fitted to arrays and exported as the saved model's parts."""

from radiomics_pipeline.learn.learners.fitting import LearnerParts, fit_learners
from radiomics_pipeline.learn.learners.quick import quick_risks, shap_importance

__all__ = ["LearnerParts", "fit_learners", "quick_risks", "shap_importance"]
