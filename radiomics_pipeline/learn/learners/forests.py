"""scikit-learn's tree learners."""

from collections.abc import Callable
from typing import Any

import numpy as np

from radiomics_pipeline.learn.learners.learner import FittedLearner, Options, Training, constant
from radiomics_pipeline.learn.learners.nodes import Bins, Nodes, Splits
from radiomics_pipeline.predictor.parts import Trees
from radiomics_pipeline.predictor.record import Floats


def decision_tree(training: Training, options: Options) -> FittedLearner:
    """Fit one decision tree."""
    from sklearn.tree import DecisionTreeClassifier

    return _fit(DecisionTreeClassifier(**options), training, lambda tree, bins: averaged([tree], bins))


def random_forest(training: Training, options: Options) -> FittedLearner:
    """Fit a random forest, whose risk is the mean of its trees'."""
    from sklearn.ensemble import RandomForestClassifier

    return _fit(RandomForestClassifier(**options), training, lambda forest, bins: averaged(forest.estimators_, bins))


def extra_trees(training: Training, options: Options) -> FittedLearner:
    """Fit a forest of extremely randomised trees."""
    from sklearn.ensemble import ExtraTreesClassifier

    return _fit(ExtraTreesClassifier(**options), training, lambda forest, bins: averaged(forest.estimators_, bins))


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
    says = 2 * booster.estimator_weights_ / booster.estimator_weights_.sum()
    votes = (np.where(tree.tree_.value[:, 0].argmax(axis=1), 1, -1) for tree in booster.estimators_)
    trees = [_nodes(tree, say * vote) for tree, say, vote in zip(booster.estimators_, says, votes, strict=False)]
    return splits.part(trees, "log-odds")


def adaboost(training: Training, options: Options) -> FittedLearner:
    """Fit AdaBoost on shallow trees."""
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.tree import DecisionTreeClassifier

    stump = DecisionTreeClassifier(max_depth=options["max_depth"])
    booster = AdaBoostClassifier(stump, n_estimators=options["n_estimators"], learning_rate=options["learning_rate"])
    try:
        return _fit(booster, training, adaboost_part)
    except ValueError as error:
        if "worse than random" not in str(error):
            raise
        return constant(training.y.mean(), training.x.shape[1])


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
