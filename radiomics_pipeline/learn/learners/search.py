"""Risks for rows that a learner has not seen, and the random search that compares them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from radiomics_pipeline.learn.learners.learner import Options, Training, fit_learner
from radiomics_pipeline.learn.sample import Mask, Rows
from radiomics_pipeline.predictor.parts.combined import bounded_log_odds
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe.learner_registry import Learner


@dataclass(frozen=True)
class Fold:
    """One fold of the training set: the rows to fit, and those that are held out."""

    training: Training  # after selection and resampling
    held_out: Mask
    held_out_x: Floats  # in the training rows' columns
    columns: Rows  # those that the selection kept

    def risks(self, learner: Learner, options: Options) -> Floats:
        """The held-out rows' risks, from the learner as fitted on this fold."""
        return fit_learner(learner, self.training, options).score(self.held_out_x)


def out_of_fold_outputs(learner: Learner, options: Sequence[Options], folds: Sequence[Fold]) -> tuple[Floats, Floats]:
    """Each row's risk and margin from the learner as fitted without that row's fold, with that fold's `options`."""
    risks, margins = np.empty((2, len(folds[0].held_out)))
    for fold, own in zip(folds, options, strict=True):
        fitted = fit_learner(learner, fold.training, own)
        risks[fold.held_out] = risk = fitted.score(fold.held_out_x)
        margins[fold.held_out] = fitted.margins(fold.held_out_x) if fitted.margins else bounded_log_odds(risk)
    return risks, margins


def random_search(learner: Learner, fixed: Options, folds: Sequence[Fold], y: Floats, draws: int, seed: int) -> Options:
    """The draw with the best mean AUC over the folds. The defaults are the first draw, and win a tie."""
    from sklearn.metrics import roc_auc_score

    space = {key: values for key, values in learner.space.items() if key not in fixed}
    first = {key: learner.defaults[key] for key in space if key in learner.defaults}
    grid = [dict(zip(space, values, strict=True)) for values in itertools.product(*space.values())]
    others = [grid[at] for at in np.random.default_rng(seed).permutation(len(grid)) if grid[at] != first]
    candidates = [first, *others[: draws - 1]]
    if len(candidates) == 1:
        return first

    def total_auc(options: Options) -> float:
        scorable = (fold for fold in folds if np.ptp(y[fold.held_out]))
        return sum(roc_auc_score(y[fold.held_out], fold.risks(learner, fixed | options)) for fold in scorable)

    return max(candidates, key=total_auc)
