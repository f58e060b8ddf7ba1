"""How patients are split, and how models are judged."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidatorFunctionWrapHandler, field_validator, model_validator

from radiomics_pipeline.recipe.settings import Folds, Settings, Share

Seed = Annotated[int, Field(ge=0, lt=2**31)]
# YAML reads a bare yes or no as a truth value.
Level = Annotated[str, BeforeValidator(lambda value: ("no", "yes")[value] if isinstance(value, bool) else value)]


class Design(Settings):
    """How the patients are split into sets and folds."""

    test_share: Share = 0.3
    validation_share: Share | None = None  # of all patients
    folds: Folds = 5
    repeats: Annotated[int, Field(ge=1, le=100)] = 1  # of the cross-validation
    split_seeds: Annotated[tuple[Seed, ...], Field(max_length=100)] = ()  # the whole study is repeated with each
    cross_validate_splits: bool = True  # if false, those splits get folds only where a choice needs them

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.test_share + (self.validation_share or 0) >= 1:
            raise ValueError("test_share and validation_share leave nobody to train on, so lower them")
        if len(set(self.split_seeds)) < len(self.split_seeds):
            raise ValueError("split_seeds lists a seed twice")
        return self


class Subgroup(Settings):
    """The patients who have one of these values in a column."""

    column: str
    values: Annotated[tuple[Level, ...], Field(min_length=1)]
    against_all_controls: bool = False  # the column describes cases only, as a stage does


class Evaluation(Settings):
    """The cut-off, the numbers of resamples, and the subgroups and comparators to report."""

    cutoff: Literal["youden", "prevalence", "log-rank"] | Share = "youden"
    bootstraps: Annotated[int, Field(ge=100, le=20_000)] = 1000
    permutations: Annotated[int, Field(ge=0, le=100_000)] = 0  # each repeats the whole cross-validation
    optimism_draws: Annotated[int, Field(ge=0, le=10_000)] = 0  # each fits the nomogram again
    comparators: tuple[str, ...] = ()  # columns that the final model is compared with, each on its own
    subgroups: dict[str, Subgroup] = Field(default_factory=dict)

    @field_validator("cutoff", mode="wrap")
    @classmethod
    def _check_cutoff(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value)
        except ValueError:
            raise ValueError(
                "give youden, prevalence, or a risk between 0 and 1; for survival, also log-rank"
            ) from None
