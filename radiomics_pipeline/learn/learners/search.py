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

    def outputs(self, learner: Learner, options: Options) -> Floats:
        """The held-out rows' risks and margins, [2, rows]."""
        fitted = fit_learner(learner, self.training, options)
        risks = fitted.score(self.held_out_x)
        return np.array([risks, fitted.margins(self.held_out_x) if fitted.margins else bounded_log_odds(risks)])


def out_of_fold_outputs(
    learner: Learner, options: Options, folds: Sequence[Fold], nested: Sequence[Options] = ()
) -> tuple[Floats, Floats]:
    """Each row's risk and margin from the learner as fitted without that row's fold.

    `options` that were tuned on all rows would flatter each fold's ranking, so the rows are put in the order that the
    fold's own `nested` options give. The values stay those of `options`: other settings spread the risks more or less
    widely, and a recalibration learned from them would not fit the final learner.
    """
    outputs = np.empty((2, len(folds[0].held_out)))
    for fold, own in zip(folds, nested or [options] * len(folds), strict=True):
        found = fold.outputs(learner, options)
        if own != options:
            found = np.array(list(map(_in_order_of, fold.outputs(learner, own), found, strict=True)))
        outputs[:, fold.held_out] = found
    return outputs[0], outputs[1]


def _in_order_of(ranking: Floats, values: Floats) -> Floats:
    """Deal out the values by rank. Rows that tie share the mean of theirs."""
    _, tie, sizes = np.unique(ranking, return_inverse=True, return_counts=True)
    return (np.add.reduceat(np.sort(values), np.cumsum(sizes) - sizes) / sizes)[tie]


def random_search(learner: Learner, fixed: Options, folds: Sequence[Fold], rows: Training, draws: int) -> Options:
    """The draw with the best mean AUC or C-index over the folds. The defaults are the first draw, and win a tie."""
    space = {key: values for key, values in learner.space.items() if key not in fixed}
    first = {key: learner.defaults[key] for key in space if key in learner.defaults}
    grid = [dict(zip(space, values, strict=True)) for values in itertools.product(*space.values())]
    others = [grid[at] for at in np.random.default_rng(rows.seed).permutation(len(grid)) if grid[at] != first]
    candidates = [first, *others[: draws - 1]]
    if len(candidates) == 1:
        return first

    def total(options: Options) -> float:
        return sum(_concordance(rows.take(fold.held_out), fold.risks(learner, fixed | options)) for fold in folds)

    return max(candidates, key=total)


def _concordance(held_out: Training, risks: Floats) -> float:
    """It is 0, for every draw alike, where no two rows can be compared."""
    from sklearn.metrics import roc_auc_score

    if held_out.non_binary is not None:
        return float(np.nan_to_num(held_out.non_binary.concordance(risks[:, None]).value))
    return roc_auc_score(held_out.y, risks) if np.ptp(held_out.y) else 0
