"""scikit-learn's forests and AdaBoost, grown tree by tree: the same trees from the same seed, in half the time.

On a few hundred patients, its ensembles spend longer on cloning, seeding and checking each tree than on growing it.
`x` is float32 throughout, with no value missing, so the trees need not check it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.learn.learners.learner import Training
from radiomics_pipeline.predictor.record import Floats

type Binned = NDArray[np.float32]
# A class of tree with its options set, which still takes `random_state`.
type TreeKind = Callable[..., Any]


def grow_forest(kind: TreeKind, x: Binned, training: Training, count: int, *, bootstrap: bool) -> list[Any]:
    """Return the fitted trees of a RandomForestClassifier or, without `bootstrap`, an ExtraTreesClassifier."""
    random, event, rows = np.random.RandomState(training.seed), training.y == 1, len(x)
    shares = None if training.weights is None else training.weights / training.weights.sum()
    trees, weights = [], training.weights
    for seed in _seeds(random, count):
        if bootstrap:
            random.seed(seed)
            weights = np.bincount(random.choice(rows, rows, p=shares), minlength=rows).astype(float)
        random.seed(seed)
        trees.append(kind(random_state=random).fit(x, event, weights, check_input=False))
    return trees


def grow_adaboost(kind: TreeKind, x: Binned, training: Training, count: int, rate: float) -> tuple[list[Any], Floats]:
    """Return the fitted trees of an AdaBoostClassifier, and each one's say. There are none if the first is useless."""
    random, event = np.random.RandomState(training.seed), training.y == 1
    weights = np.ones(len(x)) if training.weights is None else training.weights
    trees, says, counted = [], [], weights > 0
    for seed in _seeds(random, count):
        weights = np.maximum(weights / weights.sum(), np.finfo(float).eps) * counted
        random.seed(seed)
        tree = kind(random_state=random).fit(x, event, weights, check_input=False)
        wrong = (leaf_votes(tree)[tree.tree_.apply(x)] > 0) != event
        error = (wrong * weights).sum() / weights.sum()
        if error >= 0.5:
            break
        trees.append(tree)
        says.append(rate * np.log((1 - error) / error) if error else 1.0)
        if not error:
            break
        with np.errstate(divide="ignore"):
            weights = np.exp(np.log(weights) + says[-1] * wrong)
    return trees, np.array(says)


def leaf_votes(tree: Any) -> Floats:
    """For each node of a fitted classification tree, 1 if it calls the event, and otherwise -1."""
    return np.where(tree.tree_.value[:, 0].argmax(axis=1), 1.0, -1.0)


def _seeds(random: np.random.RandomState, count: int) -> list[int]:
    """Each tree's seed. Seeding one generator again takes a twentieth as long as making another."""
    return [int(seed) for seed in random.randint(np.iinfo(np.int32).max, size=count)]
