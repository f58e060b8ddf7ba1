"""The folders that `train`, `validate` and `compare` write."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import yaml

from radiomics_pipeline.commands.arguments import protect_inputs
from radiomics_pipeline.commands.outputs.earlier_study import earlier_outputs, keep_earlier_work
from radiomics_pipeline.commands.outputs.input_template import inputs_template
from radiomics_pipeline.commands.outputs.record_file import (
    RECALIBRATED_RECORD_FILE,
    RECORD_FILE,
    find_record,
    write_record_file,
)
from radiomics_pipeline.files import read_settings
from radiomics_pipeline.predictor import save
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.runtime.outputs import Replacement, claiming, files_in, replacing_in, write_record
from radiomics_pipeline.runtime.outputs.single import opening_text
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.compare.comparison import Comparison
from radiomics_pipeline.study.results import Results
from radiomics_pipeline.tables import TableSource, write_csv

# The files that every run writes can be checked before the work. The others depend on its results.
_EVERY_REPORT = (
    *("report.html", "answer.json", "legends.txt", "tables/tables.docx"),
    *(f"tables/{name}.csv" for name in ("metrics", "predictions", "confusion", "sets", "flow", "left-out")),
)
EVERY_TRAINING = (
    *(*_EVERY_REPORT, "model.zip", "recipe.yaml", "inputs-template.csv", "calculator.html", "nomogram.pdf"),
    RECORD_FILE,
    *(f"tables/{name}.csv" for name in ("columns", "nomogram-points", "baseline-by-outcome")),
    "tables/printed-points.csv",
    *(f"figures/{name}.{kind}" for name in ("nomogram", "roc-cv", "calibration-cv") for kind in ("pdf", "png")),
)
_EVERY_COMPARISON = (
    "report.html",
    *(f"tables/{name}.csv" for name in ("metrics", "predictions", "recipes", "recipe-comparisons", "sets", "flow")),
    "tables/left-out.csv",
)
_EVERY_VALIDATION = (*_EVERY_REPORT, "tables/shift.csv", "figures/roc-external.pdf", "figures/roc-external.png")


@at_fault("output")
def claim_study(output: Path, tables: Sequence[TableSource], source: object, recipe: Recipe) -> None:
    """Find out now, and not after the training, whether its files can be written. `source` is the recipe as given."""
    _require_folder(output)
    with claiming(output) as change:
        change.earlier = earlier_outputs(output, EVERY_TRAINING)
        protect_inputs([output / name for name in {*change.earlier, *EVERY_TRAINING}], tables)
        # Repeating a run from its own record loses nothing.
        if _holds_recipe(output, recipe):
            change.earlier.add("recipe.yaml")
        elif isinstance(source, str | os.PathLike):
            protect_inputs([output / "recipe.yaml"], [source])
        change.check(EVERY_TRAINING)


def _as_yaml(settings: object) -> str:
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)


def _holds_recipe(folder: Path, recipe: Recipe) -> bool:
    """Whether recipe.yaml says what this recipe does, without a user's comments. Older releases wrote fewer keys."""
    path = folder / "recipe.yaml"
    try:
        return opening_text(path) == _as_yaml(read_settings(path, "models")) and Recipe.load(path) == recipe
    except InputError:
        return False


def write_study(results: Results, output: Path, run: Run) -> None:
    """Replace the study in `output` with this one."""
    from radiomics_pipeline.report import write_report
    from radiomics_pipeline.report.calculator.page import write_calculator

    with _replacing_study(output) as change:
        save(results.predictor, change.new / "model.zip")
        write_record_file(find_record(results.predictor, None), change.new / RECORD_FILE)
        (change.new / "recipe.yaml").write_text(_as_yaml(results.trained_by.model_dump(mode="json")), encoding="utf-8")
        write_csv(inputs_template(results.predictor), change.new / "inputs-template.csv")
        write_calculator(results.predictor, change.new / "calculator.html")
        write_report(results, change.new, run)
        if _holds_recipe(output, results.trained_by):
            change.earlier.add("recipe.yaml")


@at_fault("output")
def claim_validation(output: Path, inputs: Sequence[TableSource]) -> None:
    """Find out now, and not after the extraction, whether a validation's files can be written."""
    _require_folder(output)
    with claiming(output) as change:
        change.earlier = earlier_outputs(output)
        _protect_training_and_inputs(change, inputs)
        change.check(_EVERY_VALIDATION)


def write_validation(results: Results, output: Path, inputs: Sequence[TableSource], run: Run) -> None:
    """Replace the validation in `output` with this one."""
    from radiomics_pipeline.report import write_report
    from radiomics_pipeline.report.calculator.page import write_calculator
    from radiomics_pipeline.report.nomogram.printed_page import write_nomogram

    with _replacing_study(output) as change:
        write_report(results, change.new, run)
        if results.recalibrated is not None:
            save(results.recalibrated, change.new / "model-recalibrated.zip")
            write_calculator(results.recalibrated, change.new / "calculator-recalibrated.html")
            write_nomogram(results.recalibrated, change.new / "nomogram-recalibrated.pdf")
            write_record_file(find_record(results.recalibrated, None), change.new / RECALIBRATED_RECORD_FILE)
        change.earlier = earlier_outputs(output, files_in(change.new))
        _protect_training_and_inputs(change, inputs)


@at_fault("output")
def claim_comparison(output: Path, inputs: Sequence[TableSource]) -> None:
    """Find out now, and not after the fitting, whether a comparison's files can be written."""
    _require_folder(output)
    with claiming(output) as change:
        _protect_from_comparison(change, inputs)
        change.check(_EVERY_COMPARISON)


def write_comparison(comparison: Comparison, output: Path, inputs: Sequence[TableSource]) -> None:
    """Replace the comparison in `output` with this one."""
    from radiomics_pipeline.report.comparison.page import write_comparison_report

    with _replacing_study(output) as change:
        write_comparison_report(comparison, change.new)
        _protect_from_comparison(change, inputs)


def _protect_from_comparison(change: Replacement, inputs: Sequence[TableSource]) -> None:
    change.earlier = earlier_outputs(change.folder, _EVERY_COMPARISON)
    _protect_training_and_inputs(change, inputs, instead="comparison")
    if "tables/shift.csv" in change.earlier:
        raise InputError(f"{change.folder} holds a validation, which would be overwritten. Give -o another folder.")


def _protect_training_and_inputs(
    change: Replacement, inputs: Sequence[TableSource], *, instead: str = "validation"
) -> None:
    """A validation or a comparison replaces whatever the last run wrote, which must be no training run or input."""
    output = change.folder
    if {"model.zip", "nomogram.pdf", "calculator.html"} & change.earlier:
        raise InputError(
            f"{output} holds a training run, which would be overwritten. Give -o another folder, such as "
            f"{output / instead}."
        )
    protect_inputs([output / name for name in change.earlier], inputs)


def _require_folder(output: Path) -> None:
    if output.is_file():
        raise InputError(f"{output} is a file. Give -o a folder.")


@contextmanager
def _replacing_study(output: Path) -> Iterator[Replacement]:
    """Files that the earlier run wrote and this one does not are removed, so that none passes for a new one."""
    with replacing_in(output) as (change,):
        yield change
        change.earlier |= earlier_outputs(output, files_in(change.new))
        change.main = "model.zip"
        write_record(change.new)
        keep_earlier_work(change)
