"""Every setting of a training run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from radiomics_pipeline.files import read_settings, shipped
from radiomics_pipeline.recipe.about import About
from radiomics_pipeline.recipe.blend import BlendSettings
from radiomics_pipeline.recipe.derivation import Derivation
from radiomics_pipeline.recipe.design import Design, Evaluation
from radiomics_pipeline.recipe.explanations import USUAL_PAIR, ExplanationSettings
from radiomics_pipeline.recipe.learners import LearnerSettings
from radiomics_pipeline.recipe.regions import Perturbations, Rims
from radiomics_pipeline.recipe.settings import Settings
from radiomics_pipeline.recipe.steps import (
    ClinicalSettings,
    CombatSettings,
    RadScoreSettings,
    SelectionSettings,
    TableSettings,
)
from radiomics_pipeline.recipe.supplement import Supplement
from radiomics_pipeline.runtime.errors import InputError

SIMPLE_MODELS = ("volume", "clinical", "rad-score", "nomogram")
Source = str | os.PathLike[str] | Mapping[str, Any]
_DEEPEST_EXTENSION = 10


class Recipe(Settings):
    """A whole method, from the tables to the final model. docs/study/recipes.md describes each setting."""

    about: About | None = None
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    tables: TableSettings = TableSettings()
    derived: dict[str, Derivation] = Field(default_factory=dict)
    extras: tuple[Literal["lab-ratios", "marker-limits", "kyoto-score", "age-and-bmi-bands"], ...] = ()
    design: Design = Design()
    rim: Rims = None
    perturbations: Perturbations | None = None
    combat: CombatSettings | None = None
    rad_score: RadScoreSettings = RadScoreSettings()
    clinical: ClinicalSettings = ClinicalSettings()
    blend: BlendSettings | None = None
    selection: SelectionSettings = SelectionSettings()
    learners: LearnerSettings = LearnerSettings()
    evaluation: Evaluation = Evaluation()
    explanations: ExplanationSettings = ExplanationSettings()
    supplement: Supplement = Supplement()
    final: str | None = None
    keep_rows: bool = False
    variants: dict[str, dict[str, Any]] = Field(default_factory=dict)  # by name, changes to try as well

    @model_validator(mode="after")
    def _check_final(self) -> Self:
        ensembles = [name for name in self.learners.ensembles if name != "hard-vote"]
        possible = [*SIMPLE_MODELS, *["blend"] * bool(self.blend), *self.learners.names, *ensembles]
        if self.final is not None and self.final not in possible:
            raise ValueError(f"final is {self.final}, and must be one of {', '.join(possible)}")
        if self.final is not None and (held := self.learners.unexportable_in(self.final)):
            raise ValueError(
                f"final is {self.final}, but a model file cannot hold your estimator {held[0]}, which can only be "
                "compared. Name another model, or set final to None. docs/study/learners.md lists what can be saved"
            )
        return self

    @model_validator(mode="after")
    def _check_side_by_side(self) -> Self:
        pair = self.explanations.side_by_side
        possible = [*SIMPLE_MODELS, *["blend"] * bool(self.blend), *self.learners.names, *self.learners.ensembles]
        if pair != USUAL_PAIR and (pair[0] == pair[1] or not set(pair) <= set(possible)):
            raise ValueError(f"explanations.side_by_side must name two of {', '.join(possible)}")
        return self

    @model_validator(mode="after")
    def _check_perturbations(self) -> Self:
        if self.perturbations and self.rad_score.icc_above is None:
            raise ValueError("perturbations serve only the ICC filter, so set rad_score.icc_above too, such as to 0.75")
        return self

    @classmethod
    def load(cls, name_or_file: Source, *, thorough: bool = False, **changes: Any) -> Recipe:
        """A shipped recipe or the user's own, with all that it extends. Changes that are None are none."""
        settings = _with_ancestors(name_or_file)
        costly, source = settings.pop("thorough", None) or {}, _place(name_or_file).name
        if not isinstance(costly, Mapping):
            raise InputError(f"{source}: thorough holds {costly!r}. List there the settings that --thorough changes.")
        changes = {key: value for key, value in changes.items() if value is not None}
        quick = cls.from_mapping(settings | changes, source=source)
        full = cls.from_mapping(_merged(settings, costly) | changes, source=f"{source}, with its thorough section")
        for recipe in (quick, full):
            for name in recipe.variants:
                recipe.variant(name)
        return full if thorough else quick

    @classmethod
    def from_mapping(cls, settings: Mapping[str, Any], *, source: str) -> Recipe:
        """The recipe with these settings. An error's message begins with `source`."""
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            findings = "; ".join(_finding(item) for item in error.errors()[:5])
            raise InputError(f"{source}: {findings}. docs/study/recipes.md lists the keys.") from None

    def check_outcome(self, kind: str) -> None:
        """Refuse a recipe that asks, itself or in a variant, for learners that this kind of outcome cannot have."""
        for recipe in (self, *map(self.variant, self.variants)):
            recipe.learners.check_outcome(kind)
            if kind != "binary" and recipe.learners.names and len(set(recipe.selection.top_k)) > 1:
                raise InputError(
                    f"Only a binary outcome can choose among several counts in selection.top_k, and this one is "
                    f"{kind}. Give one count, or none.",
                    option="recipe",
                )

    def variant(self, name: str) -> Recipe:
        """This recipe with the changes of one of its `variants`."""
        if fixed := {"tables", "derived", "extras", "rim", "perturbations", "variants"} & set(self.variants[name]):
            raise InputError(f"variants.{name} changes {min(fixed)}, which all variants share. Remove it.")
        settings = _merged(self.model_dump(exclude={"variants"}), self.variants[name])
        return self.from_mapping(settings, source=f"variants.{name}")


def _place(name_or_file: Source) -> Path:
    """Settings given as a dict count as a file in the working folder."""
    return Path("recipe" if isinstance(name_or_file, Mapping) else name_or_file)


def _with_ancestors(name_or_file: Source, depth: int = 0) -> dict[str, Any]:
    settings = dict(name_or_file) if isinstance(name_or_file, Mapping) else read_settings(name_or_file, "models")
    # A few lines about the tables should not cost the default's final model.
    whole = name_or_file == "default" or "learners" in settings
    if (parent := settings.pop("extends", None if whole else "default")) is None:
        return settings
    if depth == _DEEPEST_EXTENSION:
        raise InputError(
            f"{_place(name_or_file).name}: extends leads in a circle. End it at a recipe that extends none."
        )
    place = str(parent) if str(parent) in shipped("models") else _place(name_or_file).parent / str(parent)
    return _merged(_with_ancestors(place, depth + 1), settings)


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Sections merge key by key. Anything else, and an empty section, replaces what was there."""
    nested = {key for key, new in changes.items() if all(isinstance(x, Mapping) for x in (new, base.get(key))) and new}
    merged = {**base, **changes, **{key: _merged(base[key], changes[key]) for key in nested}}
    # Changes that take the stack away cannot mean to save it, so the final model is then chosen.
    if base.get("final") == "stacking" and "final" not in changes and isinstance(merged.get("learners"), Mapping):
        ensembles = merged["learners"].get("ensembles", ())
        if isinstance(ensembles, list | tuple) and "stacking" not in ensembles:
            merged["final"] = None
    return merged


def _finding(error: Mapping[str, Any]) -> str:
    key, message = ".".join(map(str, error["loc"])), error["msg"].removeprefix("Value error, ")
    return f"{key} is not a setting" if error["type"] == "extra_forbidden" else ": ".join(filter(None, [key, message]))
