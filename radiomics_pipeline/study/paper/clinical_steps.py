"""The two steps that find the independent clinical predictors, with the tests that decided each."""

from functools import partial

import pandas as pd

from radiomics_pipeline.learn.fitting import Fit
from radiomics_pipeline.learn.forcing import with_forced_names
from radiomics_pipeline.learn.regression import independence_tests, is_affordable
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import NOMOGRAM
from radiomics_pipeline.recipe import Recipe


def clinical_step_tables(fit: Fit, training: Sample, recipe: Recipe) -> dict[str, pd.DataFrame]:
    """Return the table `clinical-selection`, if the nomogram's variables were chosen in two steps."""
    settings, forced = recipe.clinical, with_forced_names(recipe, training).selection.force
    candidates = [coding for coding in fit.candidates if coding.input not in forced]
    if settings.selection != "univariable-multivariable" or not candidates:
        return {}
    nomogram, scores = fit.models[NOMOGRAM], {score.name for score in fit.rad_scores}
    fixed = [coding for coding in fit.candidates if coding.input in forced]
    always = [*(coding for coding in nomogram.codings if coding.input in scores), *fixed]
    affordable = partial(is_affordable, outcome=training.outcome, settings=settings)
    alone, together = independence_tests(
        fixed,
        candidates,
        fit.values(training),
        training.outcome,
        lambda chosen: affordable([*always, *chosen]),
        settings.selection_p,
    )
    rows = [(name, p, together.get(name), name in nomogram.input_names) for name, p in alone.items()]
    table = pd.DataFrame(rows, columns=["variable", "univariable_p", "multivariable_p", "kept"])
    return {"clinical-selection": table.astype({"multivariable_p": float})}
