"""Which learners are compared, and how they are fitted."""

from typing import Any, Literal

from radiomics_pipeline.recipe.settings import Count, Folds, Settings

LearnerName = Literal[
    "logistic", "decision-tree", "knn", "svm", "kan", "mlp", "adaboost", "extra-trees", "random-forest", "gbdt",
    "xgboost", "lightgbm", "catboost",
]  # fmt: skip
EnsembleName = Literal["hard-vote", "soft-vote", "stacking"]


class Search(Settings):
    draws: Count = 8
    folds: Folds = 5


class LearnerSettings(Settings):
    use: tuple[LearnerName, ...] = ()
    options: dict[LearnerName, dict[str, Any]] = {}  # noqa: RUF012
    ensembles: tuple[EnsembleName, ...] = ()
    resampling: Literal["smoteenn", "weighted"] | None = None
    search: Search | None = None
