"""Every setting of a training run."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.recipe.derivation import Derivation
from radiomics_pipeline.recipe.settings import Count, Folds, Settings, Share

# A list names the levels of an ordered column, lowest first.
ColumnType = Literal["continuous", "ordered", "categorical"] | Annotated[tuple[str, ...], Field(min_length=2)]


class TableSettings(Settings):
    repeated: Literal["refuse", "average"] = "refuse"
    types: dict[str, ColumnType] = Field(default_factory=dict)
    keep: tuple[str, ...] = ()  # predictors that may all but equal the outcome


class Design(Settings):
    test_share: Share = 0.3
    folds: Folds = 5


class RadScoreSettings(Settings):
    most_missing: Share = 0.3
    screen_p: Share | None = 0.05
    correlation_limit: Share | None = 0.9
    rule: Literal["min", "1se"] = "min"
    least_gain: Annotated[float, Field(ge=0)] = 2.0
    lasso_folds: Folds = 10
    cross_fit_folds: Folds = 5


class ClinicalSettings(Settings):
    most_missing: Share = 0.5
    log_above_skewness: Annotated[float, Field(ge=0)] | None = 2.0
    most_inputs: Count = 10
    events_per_coefficient: Annotated[float, Field(gt=0)] = 5


class Recipe(Settings):
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    tables: TableSettings = TableSettings()
    derived: dict[str, Derivation] = Field(default_factory=dict)
    extras: tuple[Literal["lab-ratios", "marker-limits", "kyoto-score", "age-and-bmi-bands"], ...] = ()
    design: Design = Design()
    rad_score: RadScoreSettings = RadScoreSettings()
    clinical: ClinicalSettings = ClinicalSettings()
    final: Literal["volume", "clinical", "rad-score", "nomogram"] | None = None

    @classmethod
    def from_mapping(cls, settings: Mapping[str, Any], *, source: str) -> "Recipe":
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            findings = "; ".join(_finding(item) for item in error.errors())
            raise InputError(f"{source}: {findings}. `radiomics-pipeline presets default` shows the keys.") from None


def _finding(error: Mapping[str, Any]) -> str:
    key = ".".join(map(str, error["loc"]))
    return f"{key} is not a setting" if error["type"] == "extra_forbidden" else f"{key}: {error['msg']}"
