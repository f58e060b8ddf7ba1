"""The learners that work on standardised inputs."""

import warnings
from typing import Any

import numpy as np

from radiomics_pipeline.learn.learners.learner import FittedLearner, Options, Training
from radiomics_pipeline.predictor.parts import Kernel, Layer, Layers, Linear, Neighbours, Scaling, Splines, logistic


def learn_scaling(training: Training) -> Scaling:
    """0/1 columns are only centred: as a z-score, a rare level would outweigh every other input."""
    x = training.x
    as_it_is = training.categorical | (np.ptp(x, axis=0) == 0)
    return Scaling(centre=x.mean(axis=0), scale=np.where(as_it_is, 1.0, x.std(axis=0)))


def ridge_logistic(c: float) -> Any:
    """An unfitted logistic regression with an L2 penalty of 1 / c."""
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(alpha=1 / c, tol=1e-8, max_iter=1000)


def logistic_regression(training: Training, options: Options) -> FittedLearner:
    """Fit a logistic regression with a ridge penalty, or for another kind of outcome that kind's own regression."""
    if training.non_binary is not None:
        linear = training.non_binary.regress(training.x, learn_scaling(training).scale ** 2 / options["C"]).part
        return FittedLearner(linear.risk, lambda: linear)
    model = ridge_logistic(options["C"])
    scaling = _fit(model, training)
    weights = model.coef_[0] / scaling.scale
    part = Linear(intercept=model.intercept_[0] - weights @ scaling.centre, weights=weights)
    return FittedLearner(lambda x: model.predict_proba(scaling.apply(x))[:, 1], lambda: part)


def knn(training: Training, options: Options) -> FittedLearner:
    """Keep the standardised training rows, whose nearest give a patient's risk."""
    scaling = learn_scaling(training)
    count = min(options["n_neighbors"], max(len(training.y) // 2, 1))
    part = Neighbours(scaling=scaling, rows=scaling.apply(training.x), outcomes=training.y, count=count)
    return FittedLearner(part.risk, lambda: part)


def svm(training: Training, options: Options) -> FittedLearner:
    """Fit a support vector machine with a radial kernel."""
    from sklearn.svm import SVC

    gamma = options.get("gamma") or 1 / learn_scaling(training).apply(training.x).var(axis=0).sum()
    # Unweighted, the margin is flat when events are rare. Recalibration takes the weights out again.
    balance = "balanced" if training.weights is None else None
    model = SVC(C=options["C"], gamma=gamma, class_weight=balance, random_state=training.seed)
    scaling = _fit(model, training)
    rows, weights = model.support_vectors_, model.dual_coef_[0]
    part = Kernel(scaling=scaling, rows=rows, weights=weights, gamma=gamma, intercept=model.intercept_[0])
    return FittedLearner(lambda x: logistic(model.decision_function(scaling.apply(x))), lambda: part)


def mlp(training: Training, options: Options) -> FittedLearner:
    """Fit a multilayer perceptron."""
    from sklearn.neural_network import MLPClassifier

    chosen = dict(options)
    model = MLPClassifier((chosen.pop("hidden"),), solver="lbfgs", random_state=training.seed, **chosen)
    scaling = _fit(model, training)
    layers = tuple(Layer(weights=w, biases=b) for w, b in zip(model.coefs_, model.intercepts_, strict=True))
    return FittedLearner(
        lambda x: model.predict_proba(scaling.apply(x))[:, 1], lambda: Layers(scaling=scaling, layers=layers)
    )


def kan(training: Training, options: Options) -> FittedLearner:
    """Fit a Kolmogorov-Arnold network."""
    from radiomics_pipeline.learn.learners.kan import KANClassifier

    model = KANClassifier(**options, random_state=training.seed)
    scaling = _fit(model, training)
    part = Splines(scaling=scaling, layers=model.layers_)
    return FittedLearner(lambda x: model.predict_proba(scaling.apply(x))[:, 1], lambda: part)


def _fit(model: Any, training: Training) -> Scaling:
    from sklearn.exceptions import ConvergenceWarning

    scaling = learn_scaling(training)
    # The limit on iterations is part of the learner, and cross-validation judges the result.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        weights = {} if training.weights is None else {"sample_weight": training.weights}
        model.fit(scaling.apply(training.x), training.y, **weights)
    return scaling
