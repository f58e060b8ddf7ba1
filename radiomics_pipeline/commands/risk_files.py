"""The files that `predict` writes."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from radiomics_pipeline.batch.gathering import Gathered
from radiomics_pipeline.commands.arguments import (
    PathLike,
    protect_inputs,
)
from radiomics_pipeline.errors import InputError
from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.tables import TableSource, write_csv
from radiomics_pipeline.workers import Workers

_NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet")


def claim_risks(output: Path, inputs: Sequence[TableSource]) -> None:
    if output.suffix.lower() in _NOT_CSV:
        raise InputError(f"The risks are written as CSV, so {output} would not open. Name a file such as risks.csv.")
    protect_inputs([output], inputs)


def write_risks(
    risks: pd.DataFrame,
    output: PathLike | None,
    sheets: PathLike | None,
    predictor: Predictor,
    gathered: Gathered,
    workers: Workers,
) -> None:
    if output is not None:
        write_csv(risks, Path(output))
    if sheets is not None:
        from radiomics_pipeline.report.patient import write_sheets
        from radiomics_pipeline.study.patients import describe_patients

        write_sheets(predictor, describe_patients(predictor, risks, gathered), Path(sheets), workers)
