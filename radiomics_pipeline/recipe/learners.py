"""Which learners are compared, and how they are fitted."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    NonNegativeFloat,
    PlainSerializer,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from radiomics_pipeline.recipe.estimators import as_text, checked_estimator, export_kind
from radiomics_pipeline.recipe.learner_registry import LEARNERS, Learner, custom_learner
from radiomics_pipeline.recipe.settings import Count, Folds, Settings
from radiomics_pipeline.runtime.errors import InputError


def _registered(name: str) -> str:
    if name not in LEARNERS:
        raise ValueError(f"{name} is not a learner. Choose from {', '.join(LEARNERS)}")
    return name


def _own_name(name: str) -> str:
    """The name goes into tables, legends and the names of files."""
    if not re.fullmatch(r"[^\W_][\w .,+=()-]{0,39}", name) or name.endswith((" ", ".")):
        raise ValueError(f"{name!r} cannot name a file. Use up to 40 letters, digits, spaces and . , + = ( ) - _")
    if name.casefold() in (*_OTHER_MODELS, *get_args(EnsembleName)) or name.casefold().startswith("rad-score"):
        raise ValueError(f'{name} is the name of a built-in model. Choose another, such as "my {name}"')
    return name


def _meta_learner(given: Any) -> Any:
    if given is None:
        return None
    # Text with brackets is an estimator as recipe.yaml records it.
    return _registered(given) if isinstance(given, str) and "(" not in given else checked_estimator(given)


def _recorded(given: Any) -> str | None:
    return given if given is None or isinstance(given, str) else as_text(given)


LearnerName = Annotated[str, AfterValidator(_registered)]
EnsembleName = Literal["hard-vote", "soft-vote", "greedy", "stacking"]
_FOR_EVERY_KIND = ("soft-vote", "stacking")
_BINARY_SETTINGS = ("resampling", "class_weight", "meta_learner", "passthrough")
GREEDY_ROUNDS = 50
# The search is repeated within every fold, where more folds than these would multiply its cost.
MOST_NESTED_FOLDS = 3
_OTHER_MODELS = ("final", "volume", "clinical", "nomogram", "blend", "clinical-blend")
_AS_TEXT = PlainSerializer(_recorded, when_used="json")
OwnName = Annotated[str, AfterValidator(_own_name)]
Estimator = Annotated[Any, AfterValidator(checked_estimator), _AS_TEXT]


class Search(Settings):
    """A random search that tries `draws` settings of each learner, and judges each in `folds` folds."""

    draws: Count = 8
    folds: Folds = 5


class LearnerSettings(Settings):
    """The recipe's `learners` section. Names and options are checked against the registry of learners."""

    use: tuple[LearnerName, ...] = ()
    options: dict[LearnerName, dict[str, Any]] = {}  # noqa: RUF012
    custom: dict[OwnName, Estimator] = {}  # noqa: RUF012
    ensembles: tuple[EnsembleName, ...] = ()
    vote_weights: dict[str, NonNegativeFloat] = {}  # noqa: RUF012
    meta_learner: Annotated[Any, AfterValidator(_meta_learner), _AS_TEXT] = None
    passthrough: bool = False
    resampling: Literal["smote", "smoteenn", "weighted"] | None = None
    class_weight: Literal["balanced"] | None = None
    recalibrate: bool = True
    search: Search | None = None

    @property
    def chosen(self) -> list[Learner]:
        """The entries of the learners under `use`, each once and the simplest first, and then the user's own."""
        registered = [learner for name, learner in LEARNERS.items() if name in self.use]
        return [*registered, *(custom_learner(name, estimator) for name, estimator in self.custom.items())]

    @property
    def names(self) -> list[str]:
        """The names of all the learners, the user's own included."""
        return [learner.name for learner in self.chosen]

    @property
    def meta(self) -> Learner | None:
        """The entry of the stack's meta-learner, or None for the default."""
        if self.meta_learner is None or isinstance(self.meta_learner, str):
            return LEARNERS.get(self.meta_learner or "")
        return custom_learner("meta_learner", self.meta_learner)

    def options_of(self, learner: Learner) -> dict[str, Any]:
        """The recipe's options for this learner. A user's estimator has none, though it bear a registered name."""
        return self.options.get(learner.name, {}) if learner is LEARNERS.get(learner.name) else {}

    def recalibrates(self, learner: Learner, *, on_features: bool = False, kind: str = "binary") -> bool:
        """Whether this learner's risks are recalibrated whatever a search finds.

        Single features that were picked from many flatter even a logistic regression, so with them all learners are.
        So are all those of an outcome of another `kind`, whose baseline needs their out-of-fold scores anyway.
        """
        changed = any(learner.defaults.get(key) != value for key, value in self.options_of(learner).items())
        rebalanced = self.resampling or self.class_weight
        return self.recalibrate and bool(
            kind != "binary" or on_features or not learner.calibrated or changed or rebalanced
        )

    def unexportable_in(self, model: str) -> list[str]:
        """Name the user's estimators that this model may hold, and that a model file cannot."""
        held = {name: one for name, one in self.custom.items() if model == name or model in self.ensembles}
        if model == "stacking" and not isinstance(self.meta_learner, str | None):
            held["meta_learner"] = self.meta_learner
        return [name for name, estimator in held.items() if export_kind(estimator) is None]

    def check_outcome(self, kind: str) -> None:
        """Refuse, all at once, what has no form for this kind of outcome, such as "survival"."""
        findings = []
        if unable := [learner.name for learner in self.chosen if kind not in learner.outcomes]:
            able = [name for name, learner in LEARNERS.items() if kind in learner.outcomes]
            findings.append(f"{', '.join(unable)} cannot learn {kind} outcomes. Choose from {', '.join(able)}.")
        if kind != "binary":
            if unable := [name for name in self.ensembles if name not in _FOR_EVERY_KIND]:
                findings.append(
                    f"{', '.join(unable)} cannot combine learners of {kind} outcomes. "
                    f"Under learners.ensembles, choose from {', '.join(_FOR_EVERY_KIND)}."
                )
            given = [f"learners.{key}" for key in _BINARY_SETTINGS if getattr(self, key) not in (None, False)]
            if given and self.names:
                findings.append(f"Only a binary outcome can take {' and '.join(given)}. Remove that from the recipe.")
        if findings:
            raise InputError(" ".join(findings), option="recipe")

    @field_validator("options")
    @classmethod
    def _check_options(cls, options: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        return {name: {key: _option(name, key, given[key]) for key in given} for name, given in options.items()}

    @model_validator(mode="before")
    @classmethod
    def _allow_own_names_under_use(cls, given: Any) -> Any:
        custom, use = (given.get(key) if isinstance(given, Mapping) else None for key in ("custom", "use"))
        if not (isinstance(custom, Mapping) and isinstance(use, list | tuple)):
            return given
        own = [name for name in custom if name not in LEARNERS]
        return {**given, "use": [name for name in use if name not in own]}

    @model_validator(mode="after")
    def _check_learners(self) -> Self:
        folded = [name.casefold() for name in self.names]
        if twice := [name for name in self.custom if folded.count(name.casefold()) > 1]:
            raise ValueError(f"two learners are named {twice[-1]}. Give the one under `custom` another name")
        if self.class_weight and (unable := [one.name for one in self.chosen if not one.takes_weights]):
            raise ValueError(f"{unable[0]} takes no weights. Remove it, or set `resampling` in place of `class_weight`")
        return self

    @model_validator(mode="after")
    def _check_ensembles(self) -> Self:
        if self.ensembles and len(self.names) < 2:
            raise ValueError("`ensembles` needs two or more learners under `use`. Add one, or set `ensembles: []`")
        if (self.meta_learner is not None or self.passthrough) and "stacking" not in self.ensembles:
            raise ValueError("`meta_learner` and `passthrough` serve only a stack. Add stacking to `ensembles`")
        if not self.vote_weights:
            return self
        if not {"hard-vote", "soft-vote"} & set(self.ensembles):
            raise ValueError("`vote_weights` serve only a vote. Add soft-vote or hard-vote to `ensembles`")
        if unknown := [name for name in self.vote_weights if name not in self.names]:
            raise ValueError(f"`vote_weights` names {unknown[0]}. Choose from {', '.join(self.names)}")
        if not any(self.vote_weights.get(name, 1) for name in self.names):
            raise ValueError("`vote_weights` are all 0. Give one learner more")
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
