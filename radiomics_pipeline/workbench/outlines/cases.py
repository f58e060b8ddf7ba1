"""The study's patients in the order of review, with what extraction found of each."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.workbench.scans.features import MANIFEST

if TYPE_CHECKING:
    from radiomics_pipeline.recipe.protocol import Protocol

_DOUBTS, _PROBLEMS, _PARAMETERS = "features.doubts.csv", "features.problems.csv", "features.params.yaml"


@dataclass
class Patient:
    """One patient's rows of the manifest. A decision covers them all, as a study excludes whole patients."""

    id: str
    rows: list[int] = field(default_factory=list)  # counted from 0, the most doubtful first
    doubts: list[str] = field(default_factory=list)
    checked: bool = False  # whether the extraction has judged every row
    look_first: bool = False
    failure: str | None = None  # why nothing was measured


@dataclass(frozen=True)
class Cases:
    """The manifest's rows, and their patients: the doubtful first, and those who could not be measured last."""

    entries: list[Entry]
    patients: dict[str, Patient]
    protocol: Protocol | None  # that of the extraction, if there was one
    ranked: bool


def cases_of(folder: Path) -> Cases:
    """Read the study's cases, unless none of their files has changed since the last time."""
    return _read(folder, tuple(file_state(folder / name) for name in (MANIFEST, _DOUBTS, _PROBLEMS, _PARAMETERS)))


def file_state(path: Path) -> tuple[int, int] | None:
    """Return a file's size and time of change, or None if it cannot be found."""
    try:
        state = path.stat()
    except OSError, ValueError:
        return None
    return state.st_size, state.st_mtime_ns


def rows_of(path: Path, *columns: str) -> list[tuple[str, ...]]:
    """Return these columns of each row. A table that is missing or empty has no rows."""
    if not path.exists():
        return []
    from radiomics_pipeline.tables import read_table
    from radiomics_pipeline.tables.files.layout import NoRows

    try:
        table = read_table(path)
    except NoRows:
        return []
    remedy = f"It needs the columns {', '.join(columns)}."
    return list(zip(*(table.text(table.require(name, remedy)) for name in columns), strict=True))


@lru_cache(1)
def _read(folder: Path, states: object) -> Cases:
    if not (folder / MANIFEST).exists():
        return Cases([], {}, None, ranked=False)
    from radiomics_pipeline.batch.manifest import read_manifest
    from radiomics_pipeline.batch.protocols import read_protocol
    from radiomics_pipeline.tables import read_table
    from radiomics_pipeline.tables.join.identifiers import with_ids

    entries = read_manifest(with_ids([read_table(folder / MANIFEST)], None)[0])
    unranked = {(entry.id, entry.region): row for row, entry in enumerate(entries)}
    doubts = rows_of(folder / _DOUBTS, "ID", "region", "look_first", "reasons")
    patients: dict[str, Patient] = {}
    for case, region, look_first, reasons in doubts:
        if (row := unranked.pop((case, region), None)) is not None:
            patient = patients.setdefault(case, Patient(case, checked=True))
            patient.rows.append(row)
            patient.look_first |= look_first == "1"
            if reasons:
                patient.doubts.append(f"{region}: {reasons}" if region else reasons)
    for (case, _), row in unranked.items():
        patient = patients.setdefault(case, Patient(case))
        patient.rows.append(row)
        patient.checked = False
    for case, problem in rows_of(folder / _PROBLEMS, "ID", "problem"):
        if case in patients and problem.startswith("Mask2:"):
            patients[case].doubts.append(problem.replace("Mask2:", "The second reading failed:", 1))
        elif case in patients:
            patients[case].failure = problem
    ordered = dict(sorted(patients.items(), key=lambda item: item[1].failure is not None))
    protocol = read_protocol(folder / _PARAMETERS) if (folder / _PARAMETERS).exists() else None
    return Cases(entries, ordered, protocol, ranked=bool(doubts))
