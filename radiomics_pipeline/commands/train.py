"""The `train` command."""

from threadpoolctl import threadpool_limits

from radiomics_pipeline.batch.protocols import skipped_parameters
from radiomics_pipeline.cohort.account import roles_in_short
from radiomics_pipeline.commands.arguments import column_options, input_tables
from radiomics_pipeline.commands.calling import command
from radiomics_pipeline.commands.options.training import TrainOptions
from radiomics_pipeline.commands.outputs.record_file import remember
from radiomics_pipeline.commands.outputs.study_files import claim_study, write_study
from radiomics_pipeline.commands.study_inputs import checked_tables, gather, recipe_for
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.errors import at_fault
from radiomics_pipeline.runtime.events import Note
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.apply.patient_record import record_patients
from radiomics_pipeline.study.cohort import build_cohort
from radiomics_pipeline.study.results import Results
from radiomics_pipeline.study.train import run_study


@command(TrainOptions, positional=("tables",))
def train(options: TrainOptions, run: Run) -> Results:
    """Fit, cross-validate and test the recipe's models.

    `tables` are paths or DataFrames of clinical values, features, or scans (`Image` and `Mask`), joined on their IDs;
    a folder of scans counts as its manifest.
    `outcome` names a column. `recipe` is a shipped recipe's name, a YAML file, a dict of what such a file holds, or
    the `recipe` of earlier results. With `output`, the report, the nomogram and `model.zip` are written to that folder.
    `final` names the model to save for the clinic, in place of the recipe's.
    A summary of the columns' roles goes to the listener of `run` before anything is fitted.

    The results hold `metrics`, `predictions`, every other table in `tables`, and the `predictor` that `predict` takes.

    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> size = rng.integers(10, 70, 80)
    >>> patients = pd.DataFrame({"ID": range(80), "Size": size, "LN": rng.binomial(1, size / 80)})
    >>> results = train(patients, outcome="LN", jobs=1)
    >>> [item.name for item in results.predictor.inputs], results.test_sets
    (['Size'], ('test',))
    """
    return run_training(options, run)


def run_training(options: TrainOptions, run: Run) -> Results:
    """Do the work of `train` with the workers of this very run."""
    recipe, roles = _recipe(options), column_options(options)
    run.begin("Reading tables")
    read = checked_tables(options, recipe)
    # An unusable folder should not wait for the extraction.
    if options.output is not None:
        claim_study(options.output, input_tables(options), options.recipe, recipe)
    gathered = gather(read, options, recipe, run)
    run.emit_failures(gathered.problems | gathered.second_reader_problems)
    run.begin("Checking the cohort")
    # The matrices are small, and threads that wait for a busy core make their products many times slower.
    with threadpool_limits(1):
        cohort = build_cohort(gathered, roles, recipe)
        for line in [*roles_in_short(cohort.predictors), *skipped_parameters(options.params)]:
            run.emit(Note(line, "summary"))
        results = run_study(cohort, recipe, run=run, hold_out=options.split != "none")
    assert results.fitted is not None
    remember(results.predictor, record_patients(cohort, results.fitted.train, results.predictor))
    if options.output is not None:
        run.begin("Writing the report")
        write_study(results, options.output, run)
    return results


def _recipe(options: TrainOptions) -> Recipe:
    recipe = recipe_for(
        options.recipe, thorough=options.thorough, seed=options.seed, keep_rows=options.keep_rows, final=options.final
    )
    if options.permutations is None:
        return recipe
    settings = recipe.model_dump()
    settings["evaluation"]["permutations"] = options.permutations
    with at_fault("permutations"):
        return Recipe.from_mapping(settings, source="--permutations")
