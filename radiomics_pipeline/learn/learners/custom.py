"""Fitting a user's own scikit-learn estimator."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from radiomics_pipeline.learn.learners.exporting import export_estimator
from radiomics_pipeline.learn.learners.learner import EXPORT_TOLERANCE, FittedLearner, Options, Training
from radiomics_pipeline.predictor.parts import InMemory, Linear, Single, Trees, logistic
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe.estimators import library_class, nested, weight_argument
from radiomics_pipeline.runtime.errors import InputError

# An export this near to its estimator takes its place in every comparison.
_EQUAL = 1e-12


def fit_estimator(training: Training, options: Options) -> FittedLearner:
    """Fit a copy of the estimator `options["estimator"]`, which the recipe calls `options["name"]`."""
    import sklearn

    name, width = options["name"], training.x.shape[1]
    # Unlike those of the registered learners, its settings have not been checked.
    with _blaming(name), sklearn.config_context(skip_parameter_validation=False):
        model = _seeded_copy(options["estimator"], training.seed)
        weights = {} if training.weights is None else {str(weight_argument(model)): training.weights}
        model.fit(training.x.copy(), training.y.astype(int), **weights)
    votes = _output(name, model, "predict") if hasattr(model, "predict") else None
    margins = None
    if hasattr(model, "predict_proba") or not hasattr(model, "decision_function"):
        risks = _output(name, model, "predict_proba" if hasattr(model, "predict_proba") else "predict")
    else:
        margins = _output(name, model, "decision_function")
        risks = partial(_logistic_of, margins)

    def export() -> Single:
        part = export_estimator(model, width)
        # Shuffling each column makes new patients, who reach branches that the training rows do not.
        rows = np.vstack([training.x, np.random.default_rng(0).permuted(training.x, axis=0)])
        error = np.abs(part.risk(rows) - risks(rows)).max() if part and part.accepts(width) else np.inf
        if part and error <= _EQUAL:
            return part
        near = part if isinstance(part, Linear | Trees) and error <= EXPORT_TOLERANCE else None
        return InMemory(width=width, risks=risks, margins=margins, export=near)

    return FittedLearner(risks, export, margins=margins, votes=votes)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise InputError(
            f'Your estimator "{name}" failed with {type(error).__name__}: {str(error).strip().rstrip(".")}. '
            "It is given an array of the selected inputs, and outcomes of 0 and 1. Correct it, or leave it out."
        ) from error


def _output(name: str, model: Any, method: str) -> Callable[[Floats], Floats]:
    """Unlike a closure, a partial lets users pickle the fitted model, as they would any of scikit-learn's."""
    return partial(_checked_output, name, model, method)


def _checked_output(name: str, model: Any, method: str, x: Floats) -> Floats:
    with _blaming(name):
        # A step with copy=False would otherwise change the rows that the other learners share.
        values = np.asarray(getattr(model, method)(x.copy()), dtype=float)
        values = (values[:, 1] if method == "predict_proba" else values).reshape(len(x))
        if not np.isfinite(values).all():
            raise ValueError(f"{method} gave a missing or infinite value")
        if method == "decision_function":
            return values
        if np.abs(values - 0.5).max() > 0.5 + _EQUAL:
            raise ValueError(f"{method} gave a value outside 0 to 1")
    return values.clip(0, 1)


def _logistic_of(margins: Callable[[Floats], Floats], x: Floats) -> Floats:
    return logistic(margins(x))


def _seeded_copy(estimator: Any, seed: int) -> Any:
    """Settings that the user left open get the run's seed, one thread, and neither logs nor files."""
    from sklearn.base import clone

    copy = clone(estimator)
    for inner in list(nested(copy)):
        if isinstance(inner, type):
            continue
        if not hasattr(inner, "get_params"):
            if hasattr(inner, "get_n_splits") and getattr(inner, "random_state", seed) is None:
                inner.random_state = seed
            continue
        given, kind = inner.get_params(deep=False), library_class(inner)
        wanted: dict[tuple[str, ...], Any] = {("random_state",): seed} if "random_state" in given else {}
        if kind == "CatBoostClassifier":
            wanted = {("random_seed", "random_state"): seed, ("thread_count",): 1, ("allow_writing_files",): False}
            wanted["silent", "verbose", "logging_level"] = True
        elif kind == "LGBMClassifier":
            wanted |= {("n_jobs", "num_threads"): 1, ("verbose", "verbosity"): -1}
        for spellings, value in wanted.items():
            if all(given.get(key) is None for key in spellings):
                inner.set_params(**{spellings[0]: value})
    return copy
