"""What the fit on the whole training set did with the clinical variables."""

import numpy as np

from radiomics_pipeline.learn.fitting import Fit
from radiomics_pipeline.learn.limits import within_limits
from radiomics_pipeline.learn.regression import is_affordable
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.learn.stages import stage_sizes
from radiomics_pipeline.predictor import NOMOGRAM
from radiomics_pipeline.recipe import ClinicalSettings
from radiomics_pipeline.study.results import Variables


def describe_variables(fit: Fit, training: Sample, settings: ClinicalSettings) -> Variables:
    """Return the facts that the methods text states of the clinical variables."""
    values = (within_limits(training, fit.limits) if fit.limits else training).values
    candidates = [coding.input for coding in fit.candidates]
    offered = [item.name for item in training.predictors if not item.radiomic]
    scores = [coding for coding in fit.models[NOMOGRAM].codings if coding.input not in candidates]
    in_regressions = [*(fitted.model for fitted in fit.regressions.values()), *filter(None, [fit.models.get("blend")])]
    regressed = {name for model in in_regressions for name in model.input_names}
    return Variables(
        candidates=tuple(candidates),
        derived=tuple(column.name for column in training.derived if column.name in candidates),
        mostly_missing=tuple(
            name for name in offered if name not in candidates and np.isnan(values[name]).mean() > settings.most_missing
        ),
        with_gaps=tuple(name for name in candidates if np.isnan(values[name]).any()),
        logarithms=tuple(coding.input for coding in fit.candidates if coding.log_offset is not None),
        stages=tuple(name for name in stage_sizes(training.predictors) if name in regressed),
        too_many=not is_affordable([*scores, *fit.candidates], training.outcome, settings),
    )
