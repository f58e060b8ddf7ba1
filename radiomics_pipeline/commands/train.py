"""The `train` command."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from radiomics_pipeline.batch.gathering import gather_for_training, join_patients
from radiomics_pipeline.batch.protocols import ExtractionOptions, perturbations_of, skipped_parameters
from radiomics_pipeline.cohort.account import roles_in_short
from radiomics_pipeline.cohort.roles import ColumnOptions
from radiomics_pipeline.commands.arguments import (
    Names,
    PathLike,
    Tables,
    cache_folder,
    column_name,
    listed_names,
    listed_tables,
    read_tables,
)
from radiomics_pipeline.commands.outputs.study_files import claim_study, write_study
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.cohort import build_cohort, check_roles
from radiomics_pipeline.study.results import Results
from radiomics_pipeline.study.train import run_study


def train(
    tables: Tables,
    *,
    outcome: str,
    output: PathLike | None = None,
    recipe: PathLike | Mapping[str, Any] | Recipe = "default",
    params: PathLike | None = None,
    as_stored: bool = False,
    engine: str | None = None,
    any_units: bool = False,
    id: str | None = None,
    encoding: str | None = None,
    positive: Names = None,
    negative: Names = None,
    radiomics: Names = None,
    predictors: Names = None,
    ignore: Names = None,
    missing: Names = None,
    split: str | None = None,
    patient: str | None = None,
    site: str | None = None,
    permutations: int | None = None,
    seed: int | None = None,
    thorough: bool = False,
    keep_rows: bool = False,
    cache: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    tell: Callable[[str], object] | None = None,
) -> Results:
    """Fit, cross-validate and test the recipe's models.

    `tables` are paths or DataFrames of clinical values, features, or scans (`Image` and `Mask`), joined on their IDs;
    a folder of scans counts as its manifest.
    `outcome` names a column. `recipe` is a shipped recipe's name, a YAML file, a dict of what such a file holds, or
    the `recipe` of earlier results. With `output`, the report, the nomogram and `model.zip` are written to that folder.
    The other arguments mean what the options of `radiomics-pipeline train --help` mean. `tell`, such as
    `print`, is given each line of a summary of the columns' roles before anything is fitted.

    The results hold `metrics`, `predictions`, every other table in `tables`, and the `predictor` that `predict` takes.
    """
    named = recipe.model_dump() if isinstance(recipe, Recipe) else recipe
    method = Recipe.load(named, thorough=thorough, seed=seed, keep_rows=keep_rows or None)
    if permutations is not None:
        settings = method.model_dump()
        settings["evaluation"]["permutations"] = permutations
        method = Recipe.from_mapping(settings, source="--permutations")
    roles = ColumnOptions(
        column_name(outcome),
        listed_names(positive),
        listed_names(negative),
        listed_names(radiomics),
        listed_names(ignore),
        split,
        patient,
        site,
        listed_names(missing),
        listed_names(predictors),
    )
    request = ExtractionOptions(params, as_stored, engine, any_units, method.rim)
    repeats = method.tables.repeated == "average"
    sources = listed_tables(tables)
    read = read_tables(
        sources,
        id,
        encoding=encoding,
        missing=roles.missing,
        features=roles.radiomics,
        repeats=repeats and patient is None,
    )
    # A mistyped option or an unusable folder should not wait for the extraction.
    check_roles(join_patients(read, id, repeats=repeats), roles)
    if output is not None:
        claim_study(Path(output), sources, recipe, method)

    with Run(jobs, scheduler) as run:
        gathered = gather_for_training(
            read,
            request,
            run=run,
            id_column=id,
            cache=cache_folder(cache, output),
            repeats=repeats,
            second_reader=method.rad_score.icc_limit is not None,
            perturbations=perturbations_of(method),
        )
        cohort = build_cohort(gathered, roles, method)
        if tell is not None:
            for line in [*roles_in_short(cohort.predictors), *skipped_parameters(params)]:
                tell(line)
        results = run_study(cohort, method, run=run, hold_out=split != "none")
        if output is not None:
            write_study(results, Path(output), run)
    return results
