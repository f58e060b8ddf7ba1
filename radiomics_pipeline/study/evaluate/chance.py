"""Which models a study may say predict: one test of each against chance, on held-out patients where there are any."""

from collections.abc import Sequence
from math import nan

import numpy as np
from scipy.special import ndtr

from radiomics_pipeline.learn.folds import rarer_outcome_count
from radiomics_pipeline.outcomes.outcome import Outcome
from radiomics_pipeline.predictor import NOMOGRAM
from radiomics_pipeline.stats.metrics.dependence import ERROR_FACTOR
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet
from radiomics_pipeline.study.results import FEWEST_FOR_A_VERDICT

# One-sided, and so the level of a 95% interval's lower limit.
LEVEL = 0.025
# For a claim that the study did not expect, so that second chances add little to the rate of false claims.
STRICT_LEVEL = 0.005


def predicting_models(sets: Sequence[PredictionSet], choices: Choices) -> frozenset[str]:
    """Return which of the final model and the nomogram beat chance. The sets are `cv`, then the test sets."""
    validated, *tests = sets
    levels = {NOMOGRAM: STRICT_LEVEL, choices.final: LEVEL}
    if tests and not _lead(validated, choices.final)[0] > 0:
        levels[choices.final] = STRICT_LEVEL
    if not tests and choices.final_was_chosen:
        # Each candidate had its own chance to be lucky on these folds (Bonferroni).
        levels = dict.fromkeys(levels, LEVEL / len(validated.risks))
    return frozenset(model for model, level in levels.items() if _p(tests or [validated], model) < level)


def bears_verdict(scored: PredictionSet) -> bool:
    """Return whether a test set has enough patients of the rarer outcome, or events, for an interval to be trusted."""
    if scored.outcome.labels.kind == "binary":
        return rarer_outcome_count(scored.outcome.strata(), scored.groups) >= FEWEST_FOR_A_VERDICT
    first_rows = np.unique(scored.groups, return_index=True)[1]
    return scored.outcome.take(first_rows).effective_size() >= FEWEST_FOR_A_VERDICT


def _precision(outcome: Outcome) -> float:
    """Under chance, an AUC's precision is proportional to this (van Elteren), and a C-index's nearly so."""
    if outcome.labels.kind != "binary":
        return outcome.effective_size()
    event = outcome.events()
    return float(event.sum() * (~event).sum() / (len(event) + 1))


def _p(sets: Sequence[PredictionSet], model: str) -> float:
    """Return the one-sided p of the sets' mean AUC. One test of them all gives no lucky set a verdict of its own."""
    judged = [scored for scored in sets if scored.cross_validated or bears_verdict(scored)]
    if not judged:
        return nan
    leads, errors = np.array([_lead(scored, model) for scored in judged]).T
    weights = np.array([_precision(scored.outcome) for scored in judged])
    error = np.linalg.norm(weights * errors)
    return float(ndtr(-(weights @ leads) / error)) if error > 0 else nan


def _lead(scored: PredictionSet, model: str) -> tuple[float, float]:
    """Return the AUC less 0.5 and its standard error, each as the mean over the repeats."""
    each = [scored.outcome.lead_over_chance(risks[model], groups=scored.clusters) for risks in scored.repeats]
    lead, error = np.mean(each, axis=0)
    return lead, error * ERROR_FACTOR if scored.cross_validated else error
