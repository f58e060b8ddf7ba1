"""Which learners are compared, and how they are fitted."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, TypeAdapter, ValidationError, field_validator, model_validator

from radiomics_pipeline.recipe.learner_registry import LEARNERS, Learner
from radiomics_pipeline.recipe.settings import Count, Folds, Settings
from radiomics_pipeline.runtime.errors import InputError


def _registered(name: str) -> str:
    if name not in LEARNERS:
        raise ValueError(f"{name} is not a learner. Choose from {', '.join(LEARNERS)}")
    return name


LearnerName = Annotated[str, AfterValidator(_registered)]
EnsembleName = Literal["hard-vote", "soft-vote", "stacking"]


class Search(Settings):
    """A random search that tries `draws` settings of each learner, and judges each in `folds` folds."""

    draws: Count = 8
    folds: Folds = 5


class LearnerSettings(Settings):
    """The recipe's `learners` section. Names and options are checked against the registry of learners."""

    use: tuple[LearnerName, ...] = ()
    options: dict[LearnerName, dict[str, Any]] = {}  # noqa: RUF012
    ensembles: tuple[EnsembleName, ...] = ()
    resampling: Literal["smoteenn", "weighted"] | None = None
    search: Search | None = None

    @property
    def chosen(self) -> list[Learner]:
        """The entries of the learners under `use`, each once and the simplest first."""
        return [learner for name, learner in LEARNERS.items() if name in self.use]

    def check_outcome(self, kind: str) -> None:
        """Refuse any chosen learner that cannot be fitted to this kind of outcome, such as "binary"."""
        for learner in self.chosen:
            if kind not in learner.outcomes:
                raise InputError(f"{learner.name} cannot learn {kind} outcomes. Remove it from learners.use.")

    @field_validator("options")
    @classmethod
    def _check_options(cls, options: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        return {name: {key: _option(name, key, given[key]) for key in given} for name, given in options.items()}

    @model_validator(mode="after")
    def _check_ensembles(self) -> Self:
        if self.ensembles and len(set(self.use)) < 2:
            raise ValueError("`ensembles` needs two or more learners under `use`. Add one, or set `ensembles: []`")
        return self


def _option(learner: str, key: str, value: Any) -> Any:
    known = LEARNERS[learner].options
    if key not in known:
        remedy = f"Choose from {', '.join(known)}" if known else f"Remove it, since {learner} has none"
        raise ValueError(f"{learner}.{key} is not an option. {remedy}")
    try:
        return TypeAdapter(known[key].values).validate_python(value)
    except ValidationError as error:
        raise ValueError(f"{learner}.{key} is {value!r}. {error.errors()[0]['msg']}") from None
