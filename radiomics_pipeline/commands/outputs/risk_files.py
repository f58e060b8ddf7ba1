"""The files that `predict` writes."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from radiomics_pipeline.batch.gathering import JoinedTables
from radiomics_pipeline.batch.quality.recognising import is_quality_page
from radiomics_pipeline.commands.arguments import PathLike, protect_inputs
from radiomics_pipeline.commands.outputs.earlier_study import is_our_pdf
from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.runtime.outputs import Replacement, claiming, replacing_in
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.apply.predict import UNLIKE_TRAINING, WITHHELD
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


def quality_page(output: PathLike) -> Path:
    """Return where the quality page of these risks lies."""
    return Path(output).with_suffix(".qc.html")


@at_fault("output")
def claim_quality_page(output: Path, inputs: Sequence[TableSource]) -> None:
    """Find out now, and not after the extraction, whether the quality page can be written."""
    protect_inputs([quality_page(output)], inputs)
    with claiming(output.parent) as change:
        change.earlier = _earlier_page(output)
        change.check([quality_page(output).name])


def _earlier_page(output: PathLike) -> set[str]:
    """A page with parameters beside it is that of `extract`, and belongs to its table of features."""
    page = quality_page(output)
    ours = is_quality_page(page) and not Path(output).with_suffix(".params.yaml").exists()
    return {page.name} if ours else set()


def _write_quality_page(risks: pd.DataFrame, gathered: JoinedTables, path: Path) -> None:
    from radiomics_pipeline.batch.quality.merging import merged
    from radiomics_pipeline.batch.quality.page import write_quality_page

    found = merged(gathered.extractions, gathered.joined.renamed)
    unlike = zip(gathered.joined.ids, risks["note"], risks[WITHHELD] == UNLIKE_TRAINING, strict=True)
    reasons = {case: note for case, note, withheld in unlike if withheld}
    write_quality_page(found, list(gathered.problems.items()), path, withheld=reasons)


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
    """Replace the table of risks, its quality page and these patients' sheets together. Other patients' sheets stay."""
    folders = [] if output is None else [Path(output).parent]
    if sheets is not None:
        folders.append(Path(sheets))
    with replacing_in(*folders) as changes:
        if output is not None:
            table, name = changes[0], Path(output).name
            table.earlier, table.main = {name, *_earlier_page(output)}, name
            write_csv(risks, table.new / name)
            if gathered.extractions:
                _write_quality_page(risks, gathered, table.new / quality_page(output).name)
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
