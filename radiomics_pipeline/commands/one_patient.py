"""One patient's tables for `predict`, and the checks that can be made before it runs."""

from collections.abc import Mapping, Sequence
from math import isnan
from pathlib import Path

import pandas as pd

from radiomics_pipeline.batch.gathering import join_patients
from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.commands.arguments import read_tables
from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.apply.reading.inputs import read_patients
from radiomics_pipeline.study.apply.reading.one_patient import ValueFault, value_faults
from radiomics_pipeline.tables import write_csv
from radiomics_pipeline.tables.cells.table import ID
from radiomics_pipeline.tables.join.joined import Joined


def write_values(case: str, values: Mapping[str, str], path: Path) -> None:
    """Write the patient's cells as they were typed. An empty one is a test that was not done."""
    write_csv(pd.DataFrame([{ID: case, **values}]), path)


def write_scans(entries: Sequence[Entry], path: Path) -> None:
    """Write the patient's manifest, with a row for each region."""
    rows = pd.DataFrame(
        [(one.id, one.image, one.mask, one.series, one.label, one.region or None) for one in entries],
        columns=[ID, "Image", "Mask", "Series", "Label", "Region"],
    )
    write_csv(rows.dropna(axis="columns", how="all"), path)


def check_values(
    predictor: Predictor, path: Path, names: Sequence[str], missing: Sequence[str] = ()
) -> dict[str, ValueFault]:
    """Return, by input, why `predict` would refuse a cell of the file that `write_values` wrote."""
    return value_faults(predictor, names, _read_values(predictor, path, missing))


def unknown_values(predictor: Predictor, path: Path, names: Sequence[str], missing: Sequence[str] = ()) -> set[str]:
    """Return those of these inputs whose cell in that file `predict` reads as unknown, as it may 999."""
    given = read_patients(predictor, list(names), _read_values(predictor, path, missing)).given
    return {name for name in names if name in given and isnan(given[name][0])}


def _read_values(predictor: Predictor, path: Path, missing: Sequence[str]) -> Joined:
    tables = read_tables([path], ID, encoding=None, missing=missing, repeats=True, predictor=predictor)
    return join_patients(tables, ID, repeats=predictor.average_repeats)


def require_one_patient(scans: Sequence[Path]) -> None:
    """Refuse scans whose DICOM headers give different record numbers. Other files say nothing of whose they are."""
    from segmentation_io import identity_of

    if len({identity.record for scan in set(scans) if (identity := identity_of(scan)) and identity.record}) > 1:
        raise InputError("These scans belong to different patients, by their DICOM headers. Choose one patient's.")
