"""Fitting one learner: what its fitting function takes, and what it gives."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from radiomics_pipeline.learn.sample import Mask
from radiomics_pipeline.predictor.parts import Linear, Single
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe.learner_registry import Learner

Options = dict[str, Any]

# XGBoost adds up its trees in float32, so its own risks differ a little from those of its export.
EXPORT_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Training:
    """The rows that a learner is fitted to, unscaled and with no value missing."""

    x: Floats  # [rows, columns]
    y: Floats  # [rows]; 1 for the event, and otherwise 0
    categorical: Mask  # [columns]; true for the 0/1 columns
    seed: int
    weights: Floats | None = None  # [rows]; None weighs them equally


@dataclass(frozen=True)
class FittedLearner:
    """A fitted learner. Its fields are functions, because most fits are only ever asked for their scores.

    `score(x)` takes [rows, columns] and gives [rows], as the learner's own library computes them. For a binary outcome
    a score is a risk from 0 to 1, which need not be calibrated. `export()` gives the same learner as a part of the
    saved model. `importances()` gives an amount that is not negative for each column, on any scale.
    """

    score: Callable[[Floats], Floats]
    export: Callable[[], Single]
    importances: Callable[[], Floats] | None = None
    margins: Callable[[Floats], Floats] | None = None  # the decision function of an estimator without probabilities
    votes: Callable[[Floats], Floats] | None = None  # an estimator's own predictions of 0 or 1

    def checked_export(self, x: Floats) -> Single:
        """Export the learner, and make sure that the part gives the learner's own scores for the rows of `x`."""
        part = self.export()
        if not part.accepts(x.shape[1]) or not np.abs(part.risk(x) - self.score(x)).max() <= EXPORT_TOLERANCE:
            raise RuntimeError(f"A saved part of kind {part.kind} does not predict as the learner that it came from.")
        return part


def fit_learner(learner: Learner, training: Training, options: Options) -> FittedLearner:
    """Fit a registered learner, with `options` in place of its defaults.

    Where there is nothing to learn, everyone gets the prevalence, so no fitting function has to allow for that.
    """
    if has_nothing_to_learn(training.x, training.y):
        return constant(training.y.mean(), training.x.shape[1])
    return pkgutil.resolve_name(learner.fit)(training, learner.defaults | options)


def has_nothing_to_learn(x: Floats, y: Floats) -> bool:
    """Tell whether all rows have one outcome, or no column of `x` varies."""
    return not (np.ptp(y) and np.ptp(x, axis=0).any())


def constant(risk: float, width: int) -> FittedLearner:
    """Return a learner that takes `width` columns and gives everyone the same risk."""
    risk = float(np.clip(risk, 1e-9, 1 - 1e-9))
    part = Linear(intercept=float(np.log(risk / (1 - risk))), weights=np.zeros(width))
    return FittedLearner(part.risk, lambda: part)
