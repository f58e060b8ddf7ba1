"""The `compare` command."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from radiomics_pipeline.batch.gathering import JoinedTables
from radiomics_pipeline.commands.arguments import column_options, input_tables
from radiomics_pipeline.commands.calling import command
from radiomics_pipeline.commands.options.training import CompareOptions
from radiomics_pipeline.commands.outputs.study_files import claim_comparison, write_comparison
from radiomics_pipeline.commands.study_inputs import checked_tables, gather, recipe_for
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.cohort import build_cohort
from radiomics_pipeline.study.compare.comparison import Comparison
from radiomics_pipeline.study.compare.running import compare_recipes, naming_recipe


@command(CompareOptions, positional=("tables",))
def compare(options: CompareOptions, run: Run) -> Comparison:
    """Cross-validate several recipes on the same patients and folds, and test which ranks patients best.

    `recipe` is a list of names, files, dicts or Recipe objects, or a dict of them by the names to show. Each is judged
    by its final model. The first recipe's seed and design settle the split and the folds of all. With `output`, one
    short report and its tables are written to that folder. No model is saved.

    The result holds `verdict`, `best`, `metrics`, `comparisons` and `predictions`.

    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> size = rng.integers(10, 70, 80)
    >>> patients = pd.DataFrame({"ID": range(80), "Size": size, "LN": rng.binomial(1, size / 80)})
    >>> recipes = {"blend": "default", "nomogram": {"final": "nomogram"}}
    >>> compare(patients, outcome="LN", recipe=recipes, jobs=1).verdict[0]
    'No recipe is shown to be better than another.'
    """
    recipes = {}
    for name, source in _named(options.recipe).items():
        with naming_recipe(name):
            recipes[name] = recipe_for(
                source,
                thorough=options.thorough,
                seed=options.seed,
                keep_rows=options.keep_rows,
                final=options.final,
                saved=False,
            )
    run.begin("Reading tables")
    # Recipes that read and measure alike share that work.
    ways = {_way_of_measuring(recipe): recipe for recipe in recipes.values()}
    read = {way: checked_tables(options, recipe) for way, recipe in ways.items()}
    if options.output is not None:
        claim_comparison(options.output, input_tables(options))
    gathered = _without_any_failure({way: gather(read[way], options, recipe, run) for way, recipe in ways.items()})
    run.emit_failures(next(iter(gathered.values())).problems)

    run.begin("Checking the cohort")
    cohorts = {}
    for name, recipe in recipes.items():
        with naming_recipe(name):
            cohorts[name] = build_cohort(gathered[_way_of_measuring(recipe)], column_options(options), recipe)
    comparison = compare_recipes(cohorts, recipes, run=run, hold_out=options.split != "none")
    if options.output is not None:
        run.begin("Writing the report")
        write_comparison(comparison, options.output, input_tables(options))
    return comparison


def _named(sources: Mapping[str, Any] | list[Any]) -> dict[str, Any]:
    """A recipe goes by its name or its file's, or else by its place in the list."""
    if isinstance(sources, Mapping):
        return dict(sources)
    named: dict[str, Any] = {}
    for place, source in enumerate(sources, start=1):
        name = Path(source).stem if isinstance(source, str | os.PathLike) else f"recipe-{place}"
        while name in named:
            name += f"-{place}"
        named[name] = source
    return named


def _way_of_measuring(recipe: Recipe) -> str:
    perturbing = recipe.perturbations and (recipe.perturbations, recipe.seed)
    return repr((recipe.tables.repeated, recipe.rim, perturbing, recipe.rad_score.icc_limit is not None))


def _without_any_failure(gathered: dict[str, JoinedTables]) -> dict[str, JoinedTables]:
    """A scan that fails for one recipe is left out of all."""
    problems = {case: why for own in gathered.values() for case, why in own.problems.items()}
    return {way: replace(own, problems=problems) for way, own in gathered.items()}
