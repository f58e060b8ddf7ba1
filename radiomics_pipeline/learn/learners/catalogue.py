"""Each learner's settings for a few hundred patients, and the values that a search may try instead."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from radiomics_pipeline.learn.learners import boosters, forests, scaled
from radiomics_pipeline.learn.learners.trained import Options, Trained, Training, constant
from radiomics_pipeline.recipe.learners import LearnerName


@dataclass(frozen=True)
class Learner:
    train: Callable[[Training, Options], Trained]
    defaults: Options
    space: dict[str, Sequence[Any]]
    has_trees: bool = True

    def fit(self, training: Training, options: Options) -> Trained:
        if has_nothing_to_learn(training.x, training.y):
            return constant(training.y.mean(), training.x.shape[1])
        return self.train(training, self.defaults | options)


def has_nothing_to_learn(x: np.ndarray, y: np.ndarray) -> bool:
    return not (np.ptp(y) and np.ptp(x, axis=0).any())


_FOREST_SPACE: dict[str, Sequence[Any]] = {"min_samples_leaf": (3, 5, 10, 20, 40), "max_features": (0.15, 0.3, 0.5)}
_BOOSTER_SPACE: dict[str, Sequence[Any]] = {
    "n_estimators": (50, 100, 200),
    "learning_rate": (0.02, 0.05, 0.1),
    "max_depth": (1, 2, 3, 4, 6),
    "subsample": (0.6, 0.8, 1.0),
}
_BOOSTER = {"n_estimators": 100, "learning_rate": 0.05, "max_depth": 3, "subsample": 0.7}

LEARNERS: dict[LearnerName, Learner] = {
    "logistic": Learner(
        scaled.logistic_regression, {"C": 1.0}, {"C": (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0)}, has_trees=False
    ),
    "decision-tree": Learner(
        forests.decision_tree,
        {"max_depth": 4, "min_samples_leaf": 10},
        {"max_depth": (2, 3, 4, 6, 8), "min_samples_leaf": (5, 10, 20, 40)},
    ),
    "knn": Learner(scaled.knn, {"n_neighbors": 21}, {"n_neighbors": (5, 9, 15, 21, 35, 61)}, has_trees=False),
    "svm": Learner(
        scaled.svm, {"C": 0.5}, {"C": (0.1, 0.3, 1.0, 3.0, 10.0), "gamma": (0.003, 0.01, 0.03, 0.1)}, has_trees=False
    ),
    "kan": Learner(scaled.kan, {"hidden": 8}, {"hidden": range(6, 16)}, has_trees=False),
    "mlp": Learner(
        scaled.mlp,
        {"hidden": 16, "alpha": 5.0, "max_iter": 100},
        {"hidden": (8, 16, 32), "alpha": (1.0, 3.0, 10.0, 20.0)},
        has_trees=False,
    ),
    "adaboost": Learner(
        forests.adaboost,
        {"n_estimators": 50, "learning_rate": 0.5, "max_depth": 1},
        {"n_estimators": (25, 50, 100), "learning_rate": (0.2, 0.5, 1.0), "max_depth": (1, 2)},
    ),
    "extra-trees": Learner(forests.extra_trees, {"n_estimators": 100, "min_samples_leaf": 5}, _FOREST_SPACE),
    "random-forest": Learner(forests.random_forest, {"n_estimators": 100, "min_samples_leaf": 5}, _FOREST_SPACE),
    "gbdt": Learner(forests.gbdt, _BOOSTER | {"min_samples_leaf": 10, "max_features": 0.5}, _BOOSTER_SPACE),
    "xgboost": Learner(
        boosters.xgboost,
        _BOOSTER | {"colsample_bytree": 0.6, "min_child_weight": 1.0, "reg_lambda": 5.0},
        _BOOSTER_SPACE | {"colsample_bytree": (0.4, 0.6, 1.0), "min_child_weight": (1.0, 3.0, 10.0)},
    ),
    "lightgbm": Learner(
        boosters.lightgbm,
        _BOOSTER | {"colsample_bytree": 0.6, "min_child_samples": 10, "reg_lambda": 5.0},
        _BOOSTER_SPACE | {"colsample_bytree": (0.4, 0.6, 1.0), "min_child_samples": (5, 10, 20, 40)},
    ),
    "catboost": Learner(
        boosters.catboost,
        {"iterations": 150, "learning_rate": 0.05, "depth": 4},
        {"learning_rate": (0.02, 0.05, 0.1), "depth": (2, 3, 4, 6), "l2_leaf_reg": (1.0, 3.0, 10.0)},
    ),
}
