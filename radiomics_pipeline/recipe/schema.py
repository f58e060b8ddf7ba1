"""Every setting of a training run."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from radiomics_pipeline.errors import InputError

Share = Annotated[float, Field(gt=0, lt=1)]
Folds = Annotated[int, Field(ge=2, le=20)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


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
    most_inputs: Annotated[int, Field(ge=1)] = 10
    events_per_coefficient: Annotated[float, Field(gt=0)] = 5


class Recipe(Settings):
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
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
