"""Users' own scikit-learn estimators in a recipe, and what can be told of them before any is fitted."""

import inspect
import re
from collections.abc import Iterator, Mapping
from typing import Any

# These are told by their exact class, since a subclass may predict in another way.
_SEARCHES = {"GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV"}
_SCALERS = {"StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"}
_EXPORTS = {
    "linear": (
        *("LogisticRegression", "LogisticRegressionCV", "LinearDiscriminantAnalysis"),
        *("LinearSVC", "RidgeClassifier", "RidgeClassifierCV"),
    ),
    "tree": ("DecisionTreeClassifier", "ExtraTreeClassifier"),
    "forest": ("RandomForestClassifier", "ExtraTreesClassifier"),
    "gbdt": ("GradientBoostingClassifier",),
    "adaboost": ("AdaBoostClassifier",),
    "mlp": ("MLPClassifier",),
    "xgboost": ("XGBClassifier",),
    "lightgbm": ("LGBMClassifier",),
    "catboost": ("CatBoostClassifier",),
}
# An exporter reads a fitted estimator rightly only at these settings.
_EXPORTED_AT: dict[str, dict[str, tuple[Any, ...]]] = {
    "gbdt": {"loss": ("log_loss",), "init": (None,)},
    "mlp": {"activation": ("relu",)},
    "xgboost": {"booster": (None, "gbtree"), "objective": (None, "binary:logistic")},
    "lightgbm": {"boosting_type": ("gbdt", "dart", "goss"), "objective": (None, "binary"), "linear_tree": (None,)},
    "catboost": {"grow_policy": (None, "SymmetricTree"), "cat_features": (None,)},
}


def library_class(estimator: Any) -> str:
    """Return the name of the estimator's class, or nothing if that class is the user's own."""
    kind = type(estimator)
    return kind.__name__ if kind.__module__.split(".")[0] in ("sklearn", "xgboost", "lightgbm", "catboost") else ""


def as_text(estimator: Any) -> str:
    """Describe the estimator on one line, without the memory addresses that differ from run to run."""
    text = repr(estimator)
    if text.startswith("<"):
        given = ", ".join(f"{key}={value!r}" for key, value in estimator.get_params(deep=False).items())
        text = f"{type(estimator).__name__}({given})"
    return re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(text.split()))


def nested(value: Any) -> Iterator[Any]:
    """Yield this object and all that its parameters hold, such as a pipeline's steps and a search's splitter."""
    yield value
    if hasattr(value, "get_params") and not isinstance(value, type):
        value = value.get_params(deep=False)
    if isinstance(value, Mapping | list | tuple):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from nested(inner)


def checked_estimator(estimator: Any) -> Any:
    """Return the estimator if it is a classifier that can be fitted afresh in every fold."""
    if isinstance(estimator, str):
        raise ValueError(
            f"{estimator!r} is text, and a recipe file never imports code. In Python, give the estimator itself: "
            "train(..., recipe={'extends': 'recipe.yaml', 'learners': {'custom': {NAME: estimator}}})"
        )
    if isinstance(estimator, type):
        raise ValueError(f"{estimator.__name__} is a class. Give an instance, {estimator.__name__}()")
    from sklearn.base import clone, is_classifier

    try:
        clone(estimator)
        classifies = any(hasattr(estimator, m) for m in ("predict_proba", "decision_function"))
        classifies = hasattr(estimator, "fit") and (classifies or is_classifier(estimator))
    except (TypeError, RuntimeError, AttributeError) as error:
        raise ValueError(f"scikit-learn cannot copy it ({error}). Give a scikit-learn classifier") from None
    if not classifies:
        raise ValueError(f"{type(estimator).__name__} is not a classifier. Give one, or a Pipeline that ends in one")
    if any(library_class(inner) == "FrozenEstimator" for inner in nested(estimator)):
        raise ValueError("a FrozenEstimator may have seen the held-out patients. Give the estimator within it")
    return estimator


def unwrapped(estimator: Any) -> tuple[list[Any], Any]:
    """Return the steps before the classifier, and the classifier. A fitted search stands for its best estimator."""
    if library_class(estimator) in _SEARCHES:
        return unwrapped(getattr(estimator, "best_estimator_", estimator.estimator))
    if library_class(estimator) != "Pipeline":
        return [], estimator
    *first, last = (step for _, step in estimator.steps)
    later, classifier = unwrapped(last)
    return [*(step for step in first if step is not None and not isinstance(step, str)), *later], classifier


def export_kind(estimator: Any) -> str | None:
    """Name the exporter that turns this estimator into plain arrays, or return None if there is none."""
    steps, classifier = unwrapped(estimator)
    kind = next((kind for kind, classes in _EXPORTS.items() if library_class(classifier) in classes), None)
    if kind is None or any(library_class(step) not in _SCALERS or getattr(step, "clip", False) for step in steps):
        return None
    given = classifier.get_params()
    if any(given.get(key) not in allowed for key, allowed in _EXPORTED_AT.get(kind, {}).items()):
        return None
    boosted = given.get("estimator")
    if kind == "adaboost" and boosted is not None and library_class(boosted) not in _EXPORTS["tree"]:
        return None
    # LightGBM splits in float64, so a scaler's rounding would decide the side of a value that lies on a threshold.
    return None if kind == "lightgbm" and steps else kind


def weight_argument(estimator: Any) -> str | None:
    """Name the argument of `fit` that takes the rows' weights, or return None if there is none."""
    if library_class(estimator) in _SEARCHES:
        return weight_argument(estimator.estimator)
    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return f"{name}__{inner}" if (inner := weight_argument(last)) else None
    return "sample_weight" if "sample_weight" in inspect.signature(estimator.fit).parameters else None
