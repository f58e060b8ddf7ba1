"""A Kolmogorov-Arnold network (Liu et al. 2024) with one hidden layer."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from radiomics_pipeline.learn.learners.kan_descent import adamw_step, gradient
from radiomics_pipeline.predictor.parts import SplineLayer, logistic
from radiomics_pipeline.predictor.parts.networks import SPLINE_DEGREE, edge_basis, knot_spacing
from radiomics_pipeline.predictor.record import Floats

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
        parameters = self._descended(parameters, edge_basis(x, self.grid + SPLINE_DEGREE), events.astype(float), random)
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

    def _descended(self, first: list[Floats], basis: Floats, y: Floats, random: np.random.RandomState) -> list[Floats]:
        parameters, flat = np.concatenate(first, axis=None), np.ascontiguousarray(basis.reshape(len(y), -1))
        moments, spacing = np.zeros((2, len(parameters))), knot_spacing(self.grid + SPLINE_DEGREE)
        step = 0
        for epoch in range(self.epochs):
            rate = float(self.learning_rate * self.decay**epoch)
            for batch in np.array_split(random.permutation(len(y)), -(-len(y) // self.batch_size)):
                step += 1
                slopes = gradient(parameters, flat[batch], y[batch], self.hidden, spacing)
                adamw_step(parameters, slopes, moments, step, rate, float(self.weight_decay))
        pieces = np.split(parameters, np.cumsum([values.size for values in first[:-1]]))
        return [piece.reshape(values.shape) for piece, values in zip(pieces, first, strict=True)]
