"""A Kolmogorov-Arnold network (Liu et al. 2024) with one hidden layer."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from radiomics_pipeline.predictor.parts import SplineLayer, logistic
from radiomics_pipeline.predictor.parts.networks import SPLINE_DEGREE, edge_basis, knot_spacing, spline_offsets
from radiomics_pipeline.predictor.record import Floats

_MOMENTUM, _SQUARES_MOMENTUM, _EPSILON = 0.9, 0.999, 1e-8
_FIRST_SPLINE_SHARE = 0.1  # The splines start small beside the SiLU, so that the edges start smooth.


class KANClassifier(ClassifierMixin, BaseEstimator):
    """Every edge is a SiLU plus a cubic B-spline on `grid` intervals from -2 to 2, so standardise the inputs first.

    AdamW minimises the log loss, and its learning rate is multiplied by `decay` after each epoch.
    """

    def __init__(
        self,
        *,
        hidden: int = 8,
        grid: int = 5,
        learning_rate: float = 0.01,
        decay: float = 0.8,
        epochs: int = 12,
        batch_size: int = 32,
        weight_decay: float = 0.01,
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.grid = grid
        self.learning_rate = learning_rate
        self.decay = decay
        self.epochs = epochs
        self.batch_size = batch_size
        self.weight_decay = weight_decay
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train on X [patients, columns] and two classes of y."""
        x, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        if type_of_target(labels) != "binary":
            raise ValueError("Only binary classification is supported.")
        self.classes_, events = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The outcome has one class. Give patients with and without the event.")
        if min(self.hidden, self.grid, self.epochs, self.batch_size) < 1:
            raise ValueError("hidden, grid, epochs and batch_size must each be 1 or more.")
        random = check_random_state(self.random_state)
        parameters = [
            self._first_weights(x.shape[1], self.hidden, random),
            np.zeros(self.hidden),
            self._first_weights(self.hidden, 1, random),
            np.log([events.mean() / (1 - events.mean())]),
        ]
        self._descend(parameters, edge_basis(x, self.grid + SPLINE_DEGREE), events.astype(float), random)
        self.layers_ = tuple(SplineLayer(weights=parameters[at], biases=parameters[at + 1]) for at in (0, 2))
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """The log-odds of the second class, for each row."""
        check_is_fitted(self)
        inner, outer = self.layers_
        return outer.apply(inner.apply(validate_data(self, X, dtype=np.float64, reset=False)))[:, 0]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The probability of each class, as [patients, 2]."""
        log_odds = self.decision_function(X)
        return logistic(np.column_stack([-log_odds, log_odds]))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likelier class of each row."""
        event = self.decision_function(X) > 0
        return self.classes_[event.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _first_weights(self, inputs: int, outputs: int, random: np.random.RandomState) -> Floats:
        weights = random.uniform(-1, 1, (inputs, 1 + self.grid + SPLINE_DEGREE, outputs)) / np.sqrt(inputs)
        weights[:, 1:] *= _FIRST_SPLINE_SHARE
        return weights

    def _descend(self, parameters: list[Floats], basis: Floats, y: Floats, random: np.random.RandomState) -> None:
        means, squares = ([np.zeros_like(values) for values in parameters] for _ in range(2))
        step = 0
        for epoch in range(self.epochs):
            rate = self.learning_rate * self.decay**epoch
            for batch in np.array_split(random.permutation(len(y)), -(-len(y) // self.batch_size)):
                step += 1
                slopes = gradients(parameters, basis[batch], y[batch])
                for values, slope, mean, square in zip(parameters, slopes, means, squares, strict=True):
                    mean += (1 - _MOMENTUM) * (slope - mean)
                    square += (1 - _SQUARES_MOMENTUM) * (slope * slope - square)
                    spread = np.sqrt(square / (1 - _SQUARES_MOMENTUM**step)) + _EPSILON
                    values -= rate * (mean / (1 - _MOMENTUM**step) / spread + self.weight_decay * values)


def gradients(parameters: list[Floats], basis: Floats, y: Floats) -> list[Floats]:
    """Of the mean log loss, by each layer's weights and biases. `basis` is the inputs' `edge_basis`."""
    inner, inner_biases, outer, outer_bias = parameters
    splines, flat = basis.shape[2] - 1, basis.reshape(len(y), -1)
    hidden = flat @ inner.reshape(flat.shape[1], -1) + inner_biases
    hidden_basis = edge_basis(hidden, splines).reshape(len(y), -1)
    error = (logistic(hidden_basis @ outer.ravel() + outer_bias) - y) / len(y)
    hidden_error = error[:, None] * (_basis_slopes(hidden, splines) * outer[..., 0]).sum(axis=2)
    return [
        (flat.T @ hidden_error).reshape(inner.shape),
        hidden_error.sum(axis=0),
        (error @ hidden_basis).reshape(outer.shape),
        error.sum(keepdims=True),
    ]


def _basis_slopes(x: Floats, splines: int) -> Floats:
    offsets, gate = spline_offsets(x, splines), logistic(x)
    outer, inner = np.maximum(2 - np.abs(offsets), 0), np.maximum(1 - np.abs(offsets), 0)
    cubics = np.sign(offsets) * (4 * inner**2 - outer**2) / (2 * knot_spacing(splines))
    return np.concatenate([(gate * (1 + x * (1 - gate)))[..., None], cubics], axis=-1)
