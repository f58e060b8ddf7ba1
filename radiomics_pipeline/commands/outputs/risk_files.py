"""The files that `predict` writes."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from radiomics_pipeline.batch.gathering import JoinedTables
from radiomics_pipeline.commands.arguments import PathLike, protect_inputs
from radiomics_pipeline.commands.outputs.earlier_study import is_our_pdf
from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.runtime.outputs import Replacement, claiming, replacing_in
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import TableSource, write_csv

_NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet")


@at_fault("output")
def claim_risks(output: Path, inputs: Sequence[TableSource]) -> None:
    """Find out now, and not after the extraction, whether the risks can be written."""
    if output.suffix.lower() in _NOT_CSV:
        raise InputError(f"The risks are written as CSV, so {output} would not open. Name a file such as risks.csv.")
    protect_inputs([output], inputs)
    with claiming(output.parent) as change:
        change.earlier = {output.name}
        change.check([output.name])


@at_fault("sheets")
def claim_sheets(folder: Path, ids: Sequence[str]) -> None:
    """Find out now, and not after the extraction, whether these patients' sheets can be written."""
    from radiomics_pipeline.report.nomogram.patient_sheet import file_names

    with claiming(folder) as change:
        _supersede_sheets(change, file_names(ids))


def write_risks(
    risks: pd.DataFrame,
    output: PathLike | None,
    sheets: PathLike | None,
    predictor: Predictor,
    gathered: JoinedTables,
    run: Run,
) -> None:
    """Replace the table of risks and these patients' sheets together. Other patients' sheets stay."""
    folders = [] if output is None else [Path(output).parent]
    if sheets is not None:
        folders.append(Path(sheets))
    with replacing_in(*folders) as changes:
        if output is not None:
            table, name = changes[0], Path(output).name
            table.earlier, table.main = {name}, name
            write_csv(risks, table.new / name)
        if sheets is not None:
            from radiomics_pipeline.report.nomogram.patient_sheet import file_names, write_sheets
            from radiomics_pipeline.study.apply.sheets import describe_patients

            patients = describe_patients(predictor, risks, gathered)
            write_sheets(predictor, patients, changes[-1].new, run)
            _supersede_sheets(changes[-1], file_names([patient.id for patient in patients]))


def _supersede_sheets(change: Replacement, names: Sequence[str]) -> None:
    for name in names:
        # Of our PDFs, a patient's sheet alone has no title.
        if is_our_pdf(change.folder / name) and b"/Title" not in (change.folder / name).read_bytes():
            change.earlier.add(name)
    change.check(names)
