"""Every learner that a recipe can name. The recipe's checks, the fitting and the report all read these entries.

An entry names its fitting function without importing it, so reading a recipe loads no learner's library.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from radiomics_pipeline.recipe.estimators import weight_argument
from radiomics_pipeline.recipe.settings import Count


@dataclass(frozen=True)
class Option:
    """One setting of a learner, under its library's name."""

    values: Any  # The type that pydantic checks a recipe's value against.
    default: Any = None  # None leaves the choice to the fitting function or its library.
    search: Sequence[Any] = ()  # The values that a random search may try.


@dataclass(frozen=True)
class Learner:
    """All that the program knows about one learner."""

    name: str  # Recipes, tables and figures all use this name.
    fit: str  # "module:function", of a function that takes a `Training` and the options, and gives a `FittedLearner`.
    options: Mapping[str, Option] = field(default_factory=dict)
    outcomes: tuple[str, ...] = ("binary",)  # The kinds of outcome that it can be fitted to.
    line: tuple[str, str] | None = None  # Its colour and Matplotlib line style. None derives both from the name.
    packages: tuple[str, ...] = ()  # The methods text gives the versions of these, beside scikit-learn's.
    has_importances: bool = False  # Whether the fitted learner rates its inputs.
    calibrated: bool = False  # Whether its risks need no recalibration at the default options, without resampling.
    takes_weights: bool = False  # Whether its fitting function heeds `Training.weights`.

    @property
    def defaults(self) -> dict[str, Any]:
        """The options that are in force where a recipe gives none."""
        return {key: option.default for key, option in self.options.items() if option.default is not None}

    @property
    def space(self) -> dict[str, Sequence[Any]]:
        """The values that a random search may try, by option."""
        return {key: option.search for key, option in self.options.items() if option.search}


_Trees = Annotated[int, Field(ge=1, le=5000)]
_Depth = Annotated[int, Field(ge=1, le=30)]
_Nodes = Annotated[int, Field(ge=1, le=512)]
_Fraction = Annotated[float, Field(gt=0, le=1)]
_Positive = Annotated[float, Field(gt=0, le=1e6)]
_Penalty = Annotated[float, Field(ge=0, le=1e6)]

_EVERY_KIND = ("binary", "ordered", "survival")
_FOREST = {
    "n_estimators": Option(_Trees, 100),
    "max_depth": Option(_Depth),
    "min_samples_leaf": Option(Count, 5, search=(3, 5, 10, 20, 40)),
    "max_features": Option(_Fraction, search=(0.15, 0.3, 0.5)),
}
_BOOSTER = {
    "n_estimators": Option(_Trees, 100, search=(50, 100, 200)),
    "learning_rate": Option(_Fraction, 0.05, search=(0.02, 0.05, 0.1)),
    "max_depth": Option(_Depth, 3, search=(1, 2, 3, 4, 6)),
    "subsample": Option(_Fraction, 0.7, search=(0.6, 0.8, 1.0)),
}
_PENALISED_BOOSTER = _BOOSTER | {
    "colsample_bytree": Option(_Fraction, 0.6, search=(0.4, 0.6, 1.0)),
    "reg_lambda": Option(_Penalty, 5.0),
    "reg_alpha": Option(_Penalty),
}

# The simplest come first, because the first of several equally good models becomes the final one.
# The defaults suit a few hundred patients.
_ENTRIES = (
    Learner(
        "logistic",
        fit="radiomics_pipeline.learn.learners.scaled:logistic_regression",
        outcomes=_EVERY_KIND,  # For the other kinds, it is their own regression with the same penalty.
        takes_weights=True,
        options={"C": Option(_Positive, 1.0, search=(0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0))},
        line=("#56b4e9", "-"),
        calibrated=True,
    ),
    Learner(
        "decision-tree",
        fit="radiomics_pipeline.learn.learners.forests:decision_tree",
        takes_weights=True,
        options={
            "max_depth": Option(_Depth, 4, search=(2, 3, 4, 6, 8)),
            "min_samples_leaf": Option(Count, 10, search=(5, 10, 20, 40)),
        },
        line=("#8c564b", ":"),
        has_importances=True,
    ),
    Learner(
        "knn",
        fit="radiomics_pipeline.learn.learners.scaled:knn",
        options={"n_neighbors": Option(Count, 21, search=(5, 9, 15, 21, 35, 61))},
        line=("#aa4499", ":"),
    ),
    Learner(
        "svm",
        fit="radiomics_pipeline.learn.learners.scaled:svm",
        takes_weights=True,
        options={
            "C": Option(_Positive, 0.5, search=(0.1, 0.3, 1.0, 3.0, 10.0)),
            "gamma": Option(_Positive, search=(0.003, 0.01, 0.03, 0.1)),
        },
        line=("#6699cc", "-."),
    ),
    Learner(
        "kan",
        fit="radiomics_pipeline.learn.learners.scaled:kan",
        options={
            "hidden": Option(_Nodes, 8, search=range(6, 16)),
            "grid": Option(Annotated[int, Field(ge=1, le=50)]),
            "learning_rate": Option(_Fraction),
            "decay": Option(_Fraction),
            "epochs": Option(Annotated[int, Field(ge=1, le=1000)]),
            "batch_size": Option(Count),
            "weight_decay": Option(Annotated[float, Field(ge=0, le=1)]),
        },
        line=("#7b3294", "-."),
    ),
    Learner(
        "mlp",
        fit="radiomics_pipeline.learn.learners.scaled:mlp",
        options={
            "hidden": Option(_Nodes, 16, search=(8, 16, 32)),
            "alpha": Option(_Penalty, 5.0, search=(1.0, 3.0, 10.0, 20.0)),
            "max_iter": Option(Annotated[int, Field(ge=1, le=10_000)], 100),
        },
        line=("#ee6677", ":"),
    ),
    Learner(
        "adaboost",
        fit="radiomics_pipeline.learn.learners.forests:adaboost",
        takes_weights=True,
        options={
            "n_estimators": Option(_Trees, 50, search=(25, 50, 100)),
            "learning_rate": Option(_Fraction, 0.5, search=(0.2, 0.5, 1.0)),
            "max_depth": Option(_Depth, 1, search=(1, 2)),
        },
        line=("#999933", "--"),
        has_importances=True,
    ),
    Learner(
        "extra-trees",
        fit="radiomics_pipeline.learn.learners.forests:extra_trees",
        takes_weights=True,
        options=_FOREST,
        line=("#44aa99", ":"),
        has_importances=True,
    ),
    Learner(
        "random-forest",
        fit="radiomics_pipeline.learn.learners.forests:random_forest",
        takes_weights=True,
        options=_FOREST,
        line=("#117733", "-"),
        has_importances=True,
    ),
    Learner(
        "gbdt",
        fit="radiomics_pipeline.learn.learners.forests:gbdt",
        takes_weights=True,
        options=_BOOSTER | {"min_samples_leaf": Option(Count, 10), "max_features": Option(_Fraction, 0.5)},
        line=("#c9a800", "-"),
        has_importances=True,
    ),
    Learner(
        "xgboost",
        fit="radiomics_pipeline.learn.learners.boosters:xgboost",
        outcomes=_EVERY_KIND,
        takes_weights=True,
        options={
            **_PENALISED_BOOSTER,
            "min_child_weight": Option(_Penalty, 1.0, search=(1.0, 3.0, 10.0)),
            "gamma": Option(_Penalty),
        },
        line=("#332288", "--"),
        packages=("xgboost", "xgboost-cpu"),
        has_importances=True,
    ),
    Learner(
        "lightgbm",
        fit="radiomics_pipeline.learn.learners.boosters:lightgbm",
        takes_weights=True,
        options={
            **_PENALISED_BOOSTER,
            "min_child_samples": Option(Count, 10, search=(5, 10, 20, 40)),
            "num_leaves": Option(Annotated[int, Field(ge=2, le=1024)]),
        },
        line=("#00a5c8", "--"),
        packages=("lightgbm",),
        has_importances=True,
    ),
    Learner(
        "catboost",
        fit="radiomics_pipeline.learn.learners.boosters:catboost",
        takes_weights=True,
        options={
            "iterations": Option(_Trees, 150),
            "learning_rate": Option(_Fraction, 0.05, search=(0.02, 0.05, 0.1)),
            "depth": Option(Annotated[int, Field(ge=1, le=10)], 4, search=(2, 3, 4, 6)),
            "l2_leaf_reg": Option(_Positive, search=(1.0, 3.0, 10.0)),
        },
        line=("#cc3311", "-"),
        packages=("catboost",),
        has_importances=True,
    ),
)
LEARNERS = {learner.name: learner for learner in _ENTRIES}


def custom_learner(name: str, estimator: Any) -> Learner:
    """Return the entry of a user's own estimator, which no search changes."""
    options = {"name": Option(str, name), "estimator": Option(Any, estimator)}
    fit = "radiomics_pipeline.learn.learners.custom:fit_estimator"
    return Learner(name, fit=fit, options=options, takes_weights=weight_argument(estimator) is not None)
