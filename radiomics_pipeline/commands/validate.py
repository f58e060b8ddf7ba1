"""The `validate` command."""

from pathlib import Path

from radiomics_pipeline.batch.gathering import gather_for_model, join_patients
from radiomics_pipeline.cohort.roles import ColumnOptions
from radiomics_pipeline.commands.arguments import (
    Names,
    PathLike,
    Tables,
    cache_folder,
    column_name,
    listed_names,
    listed_tables,
    opened_model,
    read_tables,
)
from radiomics_pipeline.commands.outputs.study_files import claim_validation, write_validation
from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.apply.validate import check_request, validate_models
from radiomics_pipeline.study.results import Results


def validate(
    model_file: PathLike | Predictor,
    tables: Tables,
    *,
    outcome: str,
    output: PathLike | None = None,
    id: str | None = None,
    positive: Names = None,
    negative: Names = None,
    missing: Names = None,
    patient: str | None = None,
    subgroup: Names = None,
    recalibrate: bool = False,
    encoding: str | None = None,
    any_units: bool = False,
    cache: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Results:
    """Judge a saved model, unchanged, on new patients: the set `external` of the results.

    `tables` are those that `predict` takes, with the outcome. With `output`, the report is written to that folder.
    With `recalibrate`, the results' `recalibrated` is the model with a new intercept and slope. The other arguments
    mean what the command line's options of the same names mean.
    """
    sources = listed_tables(tables)
    inputs = sources if isinstance(model_file, Predictor) else [model_file, *sources]
    predictor = opened_model(model_file)
    roles = ColumnOptions(column_name(outcome), listed_names(positive), listed_names(negative), patient=patient)
    subgroups = listed_names(subgroup)
    repeats = predictor.average_repeats and patient is None
    read = read_tables(
        sources, id, encoding=encoding, missing=listed_names(missing), predictor=predictor, repeats=repeats
    )
    # A mistyped option or an unusable folder should not wait for the extraction.
    unmeasured = join_patients(read, id, repeats=predictor.average_repeats)
    check_request(predictor, unmeasured, roles, subgroups, recalibrate=recalibrate)
    if output is not None:
        claim_validation(Path(output), inputs)

    with Run(jobs, scheduler) as run:
        folder = cache_folder(cache, output)
        gathered = gather_for_model(read, predictor, run=run, id_column=id, cache=folder, any_units=any_units)
    results = validate_models(predictor, gathered, roles, subgroups, recalibrate=recalibrate)
    if output is not None:
        write_validation(results, Path(output), inputs)
    return results
