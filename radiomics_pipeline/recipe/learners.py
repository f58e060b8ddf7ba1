"""Which learners are compared, and how they are fitted."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError, field_validator, model_validator

from radiomics_pipeline.recipe.settings import Count, Folds, Settings

# Simplest first.
LearnerName = Literal[
    "logistic", "decision-tree", "knn", "svm", "kan", "mlp", "adaboost", "extra-trees", "random-forest", "gbdt",
    "xgboost", "lightgbm", "catboost",
]  # fmt: skip
EnsembleName = Literal["hard-vote", "soft-vote", "stacking"]

_Trees = Annotated[int, Field(ge=1, le=5000)]
_Depth = Annotated[int, Field(ge=1, le=30)]
_Nodes = Annotated[int, Field(ge=1, le=512)]
_Fraction = Annotated[float, Field(gt=0, le=1)]
_Positive = Annotated[float, Field(gt=0, le=1e6)]
_Penalty = Annotated[float, Field(ge=0, le=1e6)]
_FOREST = {"n_estimators": _Trees, "max_depth": _Depth, "min_samples_leaf": Count, "max_features": _Fraction}
_BOOSTER = {"n_estimators": _Trees, "learning_rate": _Fraction, "max_depth": _Depth}
_SAMPLED = {"subsample": _Fraction, "colsample_bytree": _Fraction, "reg_lambda": _Penalty, "reg_alpha": _Penalty}

# Each learner's options, under its library's names.
OPTIONS: dict[LearnerName, dict[str, Any]] = {
    "logistic": {"C": _Positive},
    "decision-tree": {"max_depth": _Depth, "min_samples_leaf": Count},
    "knn": {"n_neighbors": Count},
    "svm": {"C": _Positive, "gamma": _Positive},
    "kan": {
        "hidden": _Nodes,
        "grid": Annotated[int, Field(ge=1, le=50)],
        "learning_rate": _Fraction,
        "decay": _Fraction,
        "epochs": Annotated[int, Field(ge=1, le=1000)],
        "batch_size": Count,
        "weight_decay": Annotated[float, Field(ge=0, le=1)],
    },
    "mlp": {"hidden": _Nodes, "alpha": _Penalty, "max_iter": Annotated[int, Field(ge=1, le=10_000)]},
    "adaboost": _BOOSTER,
    "extra-trees": _FOREST,
    "random-forest": _FOREST,
    "gbdt": _BOOSTER | _FOREST | {"subsample": _Fraction},
    "xgboost": _BOOSTER | _SAMPLED | {"min_child_weight": _Penalty, "gamma": _Penalty},
    "lightgbm": _BOOSTER | _SAMPLED | {"min_child_samples": Count, "num_leaves": Annotated[int, Field(ge=2, le=1024)]},
    "catboost": {
        "iterations": _Trees,
        "learning_rate": _Fraction,
        "depth": Annotated[int, Field(ge=1, le=10)],
        "l2_leaf_reg": _Positive,
    },
}


class Search(Settings):
    draws: Count = 8
    folds: Folds = 5


class LearnerSettings(Settings):
    use: tuple[LearnerName, ...] = ()
    options: dict[LearnerName, dict[str, Any]] = {}  # noqa: RUF012
    ensembles: tuple[EnsembleName, ...] = ()
    resampling: Literal["smoteenn", "weighted"] | None = None
    search: Search | None = None

    @field_validator("options")
    @classmethod
    def _check_options(cls, options: dict[LearnerName, dict[str, Any]]) -> dict[LearnerName, dict[str, Any]]:
        return {name: {key: _option(name, key, given[key]) for key in given} for name, given in options.items()}

    @model_validator(mode="after")
    def _check_ensembles(self) -> Self:
        if self.ensembles and len(set(self.use)) < 2:
            raise ValueError("`ensembles` needs two or more learners under `use`. Add one, or set `ensembles: []`")
        return self


def _option(learner: LearnerName, key: str, value: Any) -> Any:
    known = OPTIONS[learner]
    if key not in known:
        raise ValueError(f"{learner}.{key} is not an option. Choose from {', '.join(known)}")
    try:
        return TypeAdapter(known[key]).validate_python(value)
    except ValidationError as error:
        raise ValueError(f"{learner}.{key} is {value!r}. {error.errors()[0]['msg']}") from None
