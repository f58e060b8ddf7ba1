"""Balancing the outcomes among the rows being fitted."""

from dataclasses import replace

import numpy as np

from radiomics_pipeline.learn.learners.learner import Training
from radiomics_pipeline.learn.learners.scaled import learn_scaling
from radiomics_pipeline.learn.sample import Mask
from radiomics_pipeline.predictor.record import Floats

SMOTE_NEIGHBOURS = 5
EDITING_NEIGHBOURS = 3
FEWEST_AFTER_EDITING = 10


def resample(training: Training, method: str | None) -> Training:
    """The training rows with their outcomes balanced by this method. None leaves them as they are."""
    if method is None or not np.ptp(training.y):
        return training
    # Without a column that varies, there are no neighbours to speak of.
    if method == "weighted" or training.has_nothing_to_learn:
        return _weighted(training)
    grown = smote(training)
    if method == "smote":
        return grown
    kept = agrees_with_neighbours(learn_scaling(training).apply(grown.x), grown.y)
    if min((grown.y[kept] == outcome).sum() for outcome in (0, 1)) < FEWEST_AFTER_EDITING:
        return grown
    return replace(grown, x=grown.x[kept], y=grown.y[kept])


def with_class_weights(training: Training) -> Training:
    """The same rows, weighted so that each outcome counts for half, as by scikit-learn's "balanced"."""
    outcomes = training.y.astype(int)
    return replace(training, weights=len(outcomes) / (2 * np.bincount(outcomes)[outcomes]))


def _weighted(training: Training) -> Training:
    """As many rows as before, drawn with replacement, half from each outcome."""
    random, half = np.random.default_rng(training.seed), (len(training.y) + 1) // 2
    rows = np.concatenate([random.choice(np.flatnonzero(training.y == outcome), half) for outcome in (0, 1)])
    return replace(training, x=training.x[rows], y=training.y[rows])


def smote(training: Training) -> Training:
    """Adds rows of the rarer outcome between neighbours. Each takes its categories whole from the nearer parent."""
    random, rarer = np.random.default_rng(training.seed), float(training.y.mean() < 0.5)
    rows = training.x[training.y == rarer]
    wanted = len(training.y) - 2 * len(rows)
    neighbours = _nearest(learn_scaling(training).apply(rows), SMOTE_NEIGHBOURS)
    first = random.integers(len(rows), size=wanted)
    second = neighbours[first, random.integers(neighbours.shape[1], size=wanted)]
    step = random.random((wanted, 1))
    made = rows[first] + np.where(training.categorical, step.round(), step) * (rows[second] - rows[first])
    return replace(training, x=np.vstack([training.x, made]), y=np.r_[training.y, np.full(wanted, rarer)])


def agrees_with_neighbours(x: Floats, y: Floats) -> Mask:
    """The rows that Wilson's editing keeps."""
    return np.asarray((y[_nearest(x, EDITING_NEIGHBOURS)] == y[:, None]).all(axis=1))


def _nearest(x: Floats, count: int) -> np.ndarray:
    """Each row's nearest others. A lone row has only itself."""
    from sklearn.neighbors import NearestNeighbors

    if len(x) == 1:
        return np.zeros((1, 1), dtype=int)
    return NearestNeighbors(n_neighbors=min(count, len(x) - 1)).fit(x).kneighbors(return_distance=False)
