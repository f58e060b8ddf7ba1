"""The `validate` command."""

from collections.abc import Sequence
from pathlib import Path

from radiomics_pipeline.batch.gathering import gather_for_model, join_patients
from radiomics_pipeline.commands.arguments import (
    Names,
    PathLike,
    Tables,
    cache_folder,
    column_name,
    listed_names,
    listed_tables,
    opened_model,
    protect_inputs,
)
from radiomics_pipeline.errors import InputError
from radiomics_pipeline.files import earlier_outputs, replacing_outputs
from radiomics_pipeline.predictor import Predictor, save
from radiomics_pipeline.study.cohort import Roles
from radiomics_pipeline.study.results import Results
from radiomics_pipeline.study.validation import check_request, validate_models
from radiomics_pipeline.tables import TableSource, read_table
from radiomics_pipeline.workers import Workers


def validate(
    model_file: PathLike | Predictor,
    tables: Tables,
    *,
    outcome: str,
    output: PathLike | None = None,
    id: str | None = None,
    positive: Names = None,
    negative: Names = None,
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
    roles = Roles(column_name(outcome), listed_names(positive), listed_names(negative), patient=patient)
    subgroups = listed_names(subgroup)
    read = [read_table(source, encoding=encoding) for source in sources]
    # A mistyped option or an unusable folder should not wait for the extraction.
    unmeasured = join_patients(read, id, repeats=predictor.average_repeats)
    check_request(predictor, unmeasured, roles, subgroups, recalibrate=recalibrate)
    if output is not None:
        _claim(Path(output), inputs)

    with Workers(jobs, scheduler) as workers:
        folder = cache_folder(cache, output)
        gathered = gather_for_model(read, predictor, workers=workers, id_column=id, cache=folder, any_units=any_units)
    results = validate_models(predictor, gathered, roles, subgroups, recalibrate=recalibrate)
    if output is not None:
        _write(results, Path(output), inputs)
    return results


def _claim(output: Path, inputs: Sequence[TableSource]) -> None:
    """Writing here replaces whatever the last run wrote, so that must be neither a training run nor an input."""
    if output.is_file():
        raise InputError(f"{output} is a file. Give -o a folder.")
    earlier = earlier_outputs(output)
    # A copy of a training run may have lost its hidden record.
    if "model.zip" in earlier or all((output / name).exists() for name in ("report.html", "nomogram.pdf")):
        raise InputError(
            f"{output} holds a training run, which would be overwritten. Give -o another folder, such as "
            f"{output / 'validation'}."
        )
    protect_inputs([output / name for name in earlier], inputs)
    output.mkdir(parents=True, exist_ok=True)


def _write(results: Results, output: Path, inputs: Sequence[TableSource]) -> None:
    from radiomics_pipeline.report import write_report
    from radiomics_pipeline.report.calculator import write_calculator

    with replacing_outputs(output) as folder:
        write_report(results, folder)
        if results.recalibrated is not None:
            save(results.recalibrated, folder / "model-recalibrated.zip")
            write_calculator(results.recalibrated, folder / "calculator-recalibrated.html")
        protect_inputs([output / path.relative_to(folder) for path in folder.rglob("*")], inputs)
