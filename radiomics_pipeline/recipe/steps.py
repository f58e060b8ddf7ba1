"""The steps from the tables to each model's inputs."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from radiomics_pipeline.recipe.settings import Count, Folds, Settings, Share

# A list names the levels of an ordered column, lowest first.
ColumnType = Literal["continuous", "ordered", "categorical"] | Annotated[tuple[str, ...], Field(min_length=2)]
_USUAL_FEATURE_COUNT = 10


class TableSettings(Settings):
    """How the tables are read."""

    repeated: Literal["refuse", "average"] = "refuse"
    types: dict[str, ColumnType] = Field(default_factory=dict)
    keep: tuple[str, ...] = ()  # predictors that may all but equal the outcome


class CombatSettings(Settings):
    """How features are harmonised across sites."""

    fewest_patients: Annotated[int, Field(ge=5)] = 10  # at a site
    reference: str | None = None  # the site that the others are brought to; by default, their mean
    new_sites: Literal["refuse", "estimate"] = "refuse"


class RadScoreSettings(Settings):
    """The screens and the LASSO that turn features into a rad-score."""

    most_missing: Share = 0.3
    icc_above: Share | None = None
    icc_if_read_twice: Share | None = None  # the same, but a cohort without any second reading gets no note
    screen: Literal["t-test", "mann-whitney"] = "t-test"
    screen_p: Share | None = 0.05
    correlation: Literal["pearson", "spearman"] = "pearson"
    correlation_limit: Share | None = 0.9
    rule: Literal["min", "1se"] = "min"
    least_gain: Annotated[float, Field(ge=0)] = 2.0
    lasso_folds: Folds = 10
    cross_fit_folds: Folds = 5

    @property
    def icc_limit(self) -> float | None:
        """The ICC that a feature must exceed where there is a second reading."""
        return self.icc_if_read_twice if self.icc_above is None else self.icc_above


class ClinicalSettings(Settings):
    """How clinical variables are imputed, coded and chosen."""

    most_missing: Share = 0.5
    imputation: Literal["median", "knn"] = "median"
    neighbours: Count = 5
    log_above_skewness: Annotated[float, Field(ge=0)] | None = 2.0
    ordered_as: Literal["rank", "one-hot"] = "rank"  # for the learners; the nomogram scores each level
    selection: Literal["bic", "univariable-multivariable"] = "bic"
    selection_p: Share = 0.05
    most_inputs: Count = 10
    events_per_coefficient: Annotated[float, Field(gt=0)] = 5


class SelectionSettings(Settings):
    """Of the learners' inputs. The steps run in this order."""

    # measured leaves out derived columns, and features takes single features in place of the rad-score.
    start: Literal["all", "measured", "nomogram", "features"] = "all"
    method: Literal["lasso", "mrmr", "rfe"] = "lasso"  # of choosing the features
    count: Count | None = None  # of features
    clinical: Literal["all", "nomogram"] = "all"  # the variables that join the features
    force: tuple[str, ...] = ()  # inputs that pass every step; clinical ones enter the nomogram too
    correlation_limit: Share | None = None
    l1_c: Annotated[float, Field(gt=0)] | None = None
    shap_above_median: bool = False
    top_k: tuple[Count, ...] = ()  # how many inputs to keep, by SHAP; of several, cross-validation chooses

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        if self.start != "features" and (self.method, self.count, self.clinical) != ("lasso", None, "all"):
            raise ValueError("method, count and clinical serve the choice of features, so set start: features too")
        return self

    @property
    def feature_count(self) -> int | None:
        """How many features to choose, or None if the LASSO's cross-validation decides."""
        return self.count or (None if self.method == "lasso" else _USUAL_FEATURE_COUNT)
