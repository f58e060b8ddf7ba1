"""The inputs that a recipe forces past every selection, and the record of what a selection kept."""

from dataclasses import dataclass

from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.learn.scores.regions import by_origin
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.tables.headers.lookup import ColumnLookup


@dataclass(frozen=True)
class Selected:
    """What one of a recipe's selections kept."""

    inputs: tuple[str, ...]
    took_place: bool = True  # otherwise every candidate was taken as it came
    forced: tuple[str, ...] = ()


class _Predictors(ColumnLookup):
    def __init__(self, sample: Sample) -> None:
        scores = by_origin([item for item in sample.predictors if item.radiomic])
        self.name = "The list of predictors"
        self.cells = dict.fromkeys([*(item.name for item in sample.predictors), *(score.name for score in scores)])


def with_forced_names(recipe: Recipe, sample: Sample) -> Recipe:
    """Return the recipe with `selection.force` spelt as the sample spells it. An unknown name is refused."""
    if not recipe.selection.force:
        return recipe
    predictors, remedy = _Predictors(sample), "Correct the name under selection.force in the recipe, or remove it."
    names = tuple(dict.fromkeys(predictors.require(name, remedy) for name in recipe.selection.force))
    return recipe.model_copy(update={"selection": recipe.selection.model_copy(update={"force": names})})
