"""scikit-learn's tree learners."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from radiomics_pipeline.learn.learners.growing import grow_adaboost, grow_forest, leaf_votes
from radiomics_pipeline.learn.learners.learner import FittedLearner, Options, Training, constant
from radiomics_pipeline.learn.learners.nodes import Bins, Nodes, Splits
from radiomics_pipeline.predictor.parts import Trees, logistic
from radiomics_pipeline.predictor.record import Floats


def decision_tree(training: Training, options: Options) -> FittedLearner:
    """Fit one decision tree."""
    from sklearn.tree import DecisionTreeClassifier

    return _fit(DecisionTreeClassifier(**options), training, lambda tree, bins: averaged([tree], bins))


def random_forest(training: Training, options: Options) -> FittedLearner:
    """Fit a random forest, whose risk is the mean of its trees'."""
    from sklearn.tree import DecisionTreeClassifier

    return _forest(DecisionTreeClassifier, training, options, bootstrap=True)


def extra_trees(training: Training, options: Options) -> FittedLearner:
    """Fit a forest of extremely randomised trees."""
    from sklearn.tree import ExtraTreeClassifier

    return _forest(ExtraTreeClassifier, training, options, bootstrap=False)


def _forest(tree_class: type, training: Training, options: Options, *, bootstrap: bool) -> FittedLearner:
    bins, chosen = Bins(training.x), {"max_features": "sqrt"} | options
    count = int(chosen.pop("n_estimators"))
    trees = grow_forest(partial(tree_class, **chosen), bins.apply(training.x), training, count, bootstrap=bootstrap)

    def risks(x: Floats) -> Floats:
        binned = bins.apply(x)
        return np.asarray(sum(tree.tree_.predict(binned)[:, 1] for tree in trees)) / len(trees)

    return FittedLearner(
        risks, lambda: averaged(trees, bins), lambda: np.mean([tree.feature_importances_ for tree in trees], axis=0)
    )


def gbdt(training: Training, options: Options) -> FittedLearner:
    """Fit scikit-learn's gradient-boosted trees."""
    from sklearn.ensemble import GradientBoostingClassifier

    return _fit(GradientBoostingClassifier(**options), training, gbdt_part)


def gbdt_part(booster: Any, splits: Splits) -> Trees:
    """Export a fitted GradientBoostingClassifier."""
    trees = [_nodes(tree, booster.learning_rate * tree.tree_.value[:, 0, 0]) for tree in booster.estimators_[:, 0]]
    without, with_event = booster.init_.class_prior_
    return splits.part(trees, "log-odds", float(np.log(with_event / without)))


def adaboost_part(booster: Any, splits: Splits) -> Trees:
    """Export a fitted AdaBoostClassifier of trees."""
    return _voted(booster.estimators_, booster.estimator_weights_, splits)


def _voted(trees: list[Any], says: Floats, splits: Splits) -> Trees:
    shares = 2 * says / says.sum()
    nodes = [_nodes(tree, share * leaf_votes(tree)) for tree, share in zip(trees, shares, strict=False)]
    return splits.part(nodes, "log-odds")


def adaboost(training: Training, options: Options) -> FittedLearner:
    """Fit AdaBoost on shallow trees."""
    from sklearn.tree import DecisionTreeClassifier

    bins, stump = Bins(training.x), partial(DecisionTreeClassifier, max_depth=options["max_depth"])
    count, rate = options["n_estimators"], options["learning_rate"]
    trees, says = grow_adaboost(stump, bins.apply(training.x), training, count, rate)
    if not trees:
        return constant(training.y.mean(), training.x.shape[1])

    def risks(x: Floats) -> Floats:
        binned = bins.apply(x)
        total = sum(say * leaf_votes(tree)[tree.tree_.apply(binned)] for tree, say in zip(trees, says, strict=True))
        return logistic(2 * np.asarray(total) / says.sum())

    return FittedLearner(
        risks, lambda: _voted(trees, says, bins), lambda: says @ [tree.feature_importances_ for tree in trees]
    )


def _fit(estimator: Any, training: Training, export: Callable[[Any, Bins], Trees]) -> FittedLearner:
    bins = Bins(training.x)
    estimator.set_params(random_state=training.seed).fit(
        bins.apply(training.x), training.y, sample_weight=training.weights
    )
    return FittedLearner(
        lambda x: estimator.predict_proba(bins.apply(x))[:, 1],
        lambda: export(estimator, bins),
        lambda: estimator.feature_importances_,
    )


def averaged(trees: list[Any], splits: Splits) -> Trees:
    """Export fitted classification trees, whose mean is the risk."""
    return splits.part([_nodes(tree, tree.tree_.value[:, 0, 1] / len(trees)) for tree in trees], "risk")


def _nodes(estimator: Any, value: Floats) -> Nodes:
    tree = estimator.tree_
    return Nodes(tree.feature, tree.threshold, tree.children_left, tree.children_right, value)
