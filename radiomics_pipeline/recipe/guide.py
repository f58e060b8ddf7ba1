"""The shipped recipes in plain words, from `models/guide.toml`."""

import tomllib
from dataclasses import dataclass
from functools import cache

from radiomics_pipeline.files import shipped
from radiomics_pipeline.recipe.schema import Recipe
from radiomics_pipeline.runtime.errors import InputError


@dataclass(frozen=True)
class RecipeGuide:
    """What a person needs to know to choose a recipe."""

    title: str
    method: str
    when: str  # to use it
    kinds: tuple[str, ...]  # of outcome that it takes


@cache
def recipe_guides() -> dict[str, RecipeGuide]:
    """Return each shipped recipe's guide by its name, the default first."""
    words = tomllib.loads(shipped("models")["default"].with_name("guide.toml").read_text(encoding="utf-8"))
    return {name: RecipeGuide(**own, kinds=_kinds(Recipe.load(name))) for name, own in words.items()}


def _kinds(recipe: Recipe) -> tuple[str, ...]:
    kinds = []
    for kind in ("binary", "ordered", "survival"):
        try:
            recipe.check_outcome(kind)
        except InputError:
            continue
        kinds.append(kind)
    return tuple(kinds)
