"""Thirteen learners and three ensembles, fitted to arrays and converted to the saved model's parts."""

from radiomics_pipeline.learn.learners.fitting import FittedLearners, fit_learners
from radiomics_pipeline.learn.learners.quick import quick_risks, shap_importance

__all__ = ["FittedLearners", "fit_learners", "quick_risks", "shap_importance"]
