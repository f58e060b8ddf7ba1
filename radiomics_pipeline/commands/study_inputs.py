"""The steps that `train` and `compare` share: from the options to a recipe, and to joined and measured tables."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from radiomics_pipeline.batch.gathering import JoinedTables, gather_for_training, join_patients
from radiomics_pipeline.batch.protocols import ExtractionOptions, perturbations_of
from radiomics_pipeline.commands.arguments import (
    cache_folder,
    column_options,
    excluded_patients,
    loaded_recipe,
    read_study_tables,
)
from radiomics_pipeline.commands.options.training import FittingOptions
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.errors import at_fault
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.cohort import check_roles
from radiomics_pipeline.tables import Table


def recipe_for(
    source: Any, *, thorough: bool, seed: int | None, keep_rows: bool, final: str | None = None, saved: bool = True
) -> Recipe:
    """Load a recipe, with the changes that the options of these names ask for.

    Unless its model is to be `saved`, the final one may hold estimators that a model file cannot.
    """
    option = "recipe" if final is None else "final"
    if not saved and isinstance(source, Mapping) and isinstance(source.get("final"), str):
        source, final = {**source, "final": None}, final or source["final"]
    recipe = loaded_recipe(source, thorough=thorough, seed=seed, keep_rows=keep_rows or None)
    if final is None:
        return recipe
    if not saved and recipe.learners.unexportable_in(final):
        return recipe.model_copy(update={"final": final})
    with at_fault(option):
        place = "--final" if option == "final" else "recipe"
        return Recipe.from_mapping(recipe.model_dump() | {"final": final}, source=place)


def checked_tables(options: FittingOptions, recipe: Recipe) -> list[Table]:
    """Read the tables and check the options against them, since a mistyped one should not wait for the extraction."""
    recipe.check_outcome(column_options(options).kind)
    _extraction(options, recipe)
    read = read_study_tables(options, recipe)
    joined = join_patients(read, options.id, repeats=recipe.tables.repeated == "average")
    check_roles(joined, column_options(options), recipe)
    excluded_patients(options, joined)
    return read


def gather(tables: list[Table], options: FittingOptions, recipe: Recipe, run: Run) -> JoinedTables:
    """Join the tables, and measure any scans as the options and the recipe say."""
    gathered = gather_for_training(
        tables,
        _extraction(options, recipe),
        run=run,
        id_column=options.id,
        cache=cache_folder(options.cache, options.output),
        repeats=recipe.tables.repeated == "average",
        second_reader=recipe.rad_score.icc_limit is not None,
        perturbations=perturbations_of(recipe),
    )
    return replace(gathered, excluded=excluded_patients(options, gathered.joined))


@at_fault("engine")
def _extraction(options: FittingOptions, recipe: Recipe) -> ExtractionOptions:
    return ExtractionOptions(options.params, options.as_stored, options.engine, options.any_units, recipe.rim)
