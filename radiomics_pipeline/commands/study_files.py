"""The folders that `train` and `validate` write."""

import os
from collections.abc import Sequence
from pathlib import Path

import yaml

from radiomics_pipeline.commands.arguments import (
    protect_inputs,
)
from radiomics_pipeline.commands.inputs import inputs_template
from radiomics_pipeline.errors import InputError
from radiomics_pipeline.files import earlier_outputs, replacing_outputs
from radiomics_pipeline.predictor import save
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.study.results import Results
from radiomics_pipeline.tables import TableSource, write_csv
from radiomics_pipeline.workers import Workers


def claim_study(output: Path, tables: Sequence[TableSource], source: object, recipe: Recipe) -> None:
    record = output / "recipe.yaml"
    protect_inputs([output / name for name in earlier_outputs(output)], tables)
    # Repeating a run from its own record loses nothing.
    if (
        isinstance(source, str | os.PathLike)
        and record.is_file()
        and record.read_text("utf-8", "replace") != _as_yaml(recipe)
    ):
        protect_inputs([record], [source])
    output.mkdir(parents=True, exist_ok=True)


def _as_yaml(recipe: Recipe) -> str:
    return yaml.safe_dump(recipe.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def write_study(results: Results, output: Path, workers: Workers) -> None:
    from radiomics_pipeline.report import write_report
    from radiomics_pipeline.report.calculator import write_calculator

    with replacing_outputs(output) as folder:
        save(results.predictor, folder / "model.zip")
        (folder / "recipe.yaml").write_text(_as_yaml(results.trained_by), encoding="utf-8")
        write_csv(inputs_template(results.predictor), folder / "inputs-template.csv")
        write_calculator(results.predictor, folder / "calculator.html")
        write_report(results, folder, workers)


def claim_validation(output: Path, inputs: Sequence[TableSource]) -> None:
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


def write_validation(results: Results, output: Path, inputs: Sequence[TableSource]) -> None:
    from radiomics_pipeline.report import write_report
    from radiomics_pipeline.report.calculator import write_calculator

    with replacing_outputs(output) as folder:
        write_report(results, folder)
        if results.recalibrated is not None:
            save(results.recalibrated, folder / "model-recalibrated.zip")
            write_calculator(results.recalibrated, folder / "calculator-recalibrated.html")
        protect_inputs([output / path.relative_to(folder) for path in folder.rglob("*")], inputs)
