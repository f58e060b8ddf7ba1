"""Which rows of a manifest a person should look at before anything is measured, and why."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from os.path import exists, join
from pathlib import Path
from typing import NamedTuple

from radiomics_pipeline.batch.correct.rows import Pairing, Row
from radiomics_pipeline.runtime.phrases import abridged, listed

_NOUNS = {"Image": "scan", "Mask": "mask", "Mask2": "second reader's mask"}
_STRUCTURES_SHOWN = 6


class Doubt(NamedTuple):
    """What is amiss in a row."""

    column: str  # the cell that mends it
    reason: str
    blocks: bool = False  # whether the whole manifest would be refused


def doubts(pairing: Pairing, study: Path) -> dict[str, Doubt]:
    """By a row's key, the gravest of its doubts. No scan is opened."""
    rows = pairing.kept
    cohort = _Cohort(rows)
    found = {}
    for row in rows:
        own = [*cohort.naming(row), *_files(row, study), *_structure(row, pairing), *cohort.sharing(row)]
        if row.doubt and not row.checked:
            own.append(Doubt("Mask", row.doubt))
        if own:
            found[row.key] = own[0]
    return found


class _Cohort:
    """What a row can only be judged by beside the others."""

    def __init__(self, rows: list[Row]) -> None:
        self._places = Counter((row["ID"], row["Region"].casefold()) for row in rows)
        self._phases = list(dict.fromkeys(row["Region"].casefold() for row in rows if row["Region"]))
        self._owners: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for row in rows:
            self._owners[_outline(row)].append(f"{row['ID']} {row['Region']}".strip())

    def naming(self, row: Row) -> Iterator[Doubt]:
        if not row["ID"]:
            yield Doubt("ID", "the row has no patient ID. Give it one.", blocks=True)
        if self._phases and not row["Region"]:
            yield Doubt("Region", "other rows have a phase, and this has none. Give all a phase, or none.", blocks=True)
        if self._places[row["ID"], row["Region"].casefold()] > 1:
            same = "ID and phase" if row["Region"] else "ID"
            yield Doubt("ID", f"another row has the same {same}. Correct one, or leave one out.", blocks=True)

    def sharing(self, row: Row) -> Iterator[Doubt]:
        if lacking := [phase for phase in self._phases if (row["ID"], phase) not in self._places]:
            remedy = "Every patient is measured in the same phases: add the row, or leave the patient out."
            yield Doubt("Region", f"the patient has no row for {listed(lacking)}. {remedy}")
        if len(owners := self._owners[_outline(row)]) > 1:
            yield Doubt("Mask", f"the same scan and mask are given for {abridged(owners, 3)}. Check whose they are.")


def _outline(row: Row) -> tuple[str, ...]:
    return row["Image"], row["Series"], row["Mask"], row["Label"]


def _files(row: Row, study: Path) -> Iterator[Doubt]:
    for column, noun in _NOUNS.items():
        if not row[column] and column != "Mask2":
            yield Doubt(column, row.unpaired or f"no {noun} is chosen. Choose one, or leave the row out.")
        # Strings are three times as quick as paths, which counts at thousands of patients.
        elif row[column] and not exists(join(study, row[column])):  # noqa: PTH110, PTH118
            yield Doubt(column, f"the {noun} is not where it was. Connect its drive, or choose the file again.")
    if row["Mask"] and row["Mask"] == row["Mask2"]:
        yield Doubt("Mask2", "both readers have the same mask, so they would agree perfectly. Choose another, or none.")


def _structure(row: Row, pairing: Pairing) -> Iterator[Doubt]:
    label = row["Label"].casefold()
    for column in ("Mask", "Mask2"):
        named = pairing.structures.get(row[column], {})
        held = f"the {_NOUNS[column]} holds {abridged(named.values(), _STRUCTURES_SHOWN)}"
        if len(named) > 1 and not label:
            yield Doubt("Label", f"{held}. Choose the structure to measure.")
        elif named and label and not label.isdecimal() and label not in map(str.casefold, named):
            yield Doubt("Label", f'{held}, but no "{row["Label"]}". Choose the structure to measure.')
