"""Fitting one learner: what its fitting function takes, and what it gives."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from radiomics_pipeline.learn.sample import Mask, Rows
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.outcomes.outcome import Outcome
from radiomics_pipeline.predictor.parts import Linear, Single
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe.learner_registry import Learner

Options = dict[str, Any]

# XGBoost adds up its trees in float32, so its own risks differ a little from those of its export.
EXPORT_TOLERANCE = 1e-4
SEED_LIMIT = 2**31  # LightGBM has the lowest limit of all the libraries.


@dataclass(frozen=True)
class Training:
    """The rows that a learner is fitted to, unscaled and with no value missing."""

    x: Floats  # [rows, columns]
    y: Floats  # [rows]; 1 for the event, and otherwise 0. Of another kind of outcome, only the strata of its folds
    categorical: Mask  # [columns]; true for the 0/1 columns
    seed: int
    weights: Floats | None = None  # [rows]; None weighs them equally
    non_binary: Outcome | None = None  # an ordered or survival outcome, which is then the thing to learn

    @classmethod
    def of(cls, x: Floats, outcome: Outcome | Floats, categorical: Mask, seed: int) -> Self:
        """Return the rows with an outcome of any kind. An array is a binary one."""
        x, categorical = np.asarray(x, float), np.asarray(categorical, bool)
        if not isinstance(outcome, Outcome):
            return cls(x, np.asarray(outcome, float), categorical, seed % SEED_LIMIT)
        non_binary = None if outcome.labels.kind == "binary" else outcome
        return cls(x, outcome.fold_strata().astype(float), categorical, seed % SEED_LIMIT, non_binary=non_binary)

    @property
    def outcome(self) -> Outcome:
        """The outcome, of whichever kind."""
        return Binary(self.y) if self.non_binary is None else self.non_binary

    @property
    def has_nothing_to_learn(self) -> bool:
        """Whether the outcomes tell no row from another, or no column varies."""
        return not (np.ptp(self.outcome.residuals()) and np.ptp(self.x, axis=0).any())

    @property
    def null_risk(self) -> float:
        """What a learner without inputs gives: the prevalence, or the probability that stands for a score of 0."""
        return float(self.y.mean()) if self.non_binary is None else 0.5

    def take(self, rows: Mask | None = None, columns: Rows | None = None) -> Self:
        """Return these rows and columns, without weights. None takes them all."""
        x = self.x if rows is None else self.x[rows]
        outcome = self.outcome if rows is None else self.outcome.take(rows)
        if columns is None:
            return self.of(x, outcome, self.categorical, self.seed)
        return self.of(x[:, columns], outcome, self.categorical[columns], self.seed)


@dataclass(frozen=True)
class FittedLearner:
    """A fitted learner. Its fields are functions, because most fits are only ever asked for their scores.

    `score(x)` takes [rows, columns] and gives [rows], as the learner's own library computes them. For a binary outcome
    a score is a risk from 0 to 1, which need not be calibrated. For other kinds it is the logistic function of a score
    whose mean is 0: under proportional hazards, the chance of an event earlier than an average patient's. So all kinds
    share their recalibration and ensembles. `export()` gives the same learner as a part of the saved model.
    `importances()` gives an amount that is not negative for each column, on any scale.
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
    if training.has_nothing_to_learn:
        return constant(training.null_risk, training.x.shape[1])
    return pkgutil.resolve_name(learner.fit)(training, learner.defaults | options)


def constant(risk: float, width: int) -> FittedLearner:
    """Return a learner that takes `width` columns and gives everyone the same risk."""
    risk = float(np.clip(risk, 1e-9, 1 - 1e-9))
    part = Linear(intercept=float(np.log(risk / (1 - risk))), weights=np.zeros(width))
    return FittedLearner(part.risk, lambda: part)
