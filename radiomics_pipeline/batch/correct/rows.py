"""The rows of a manifest, each beside what the search had found."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

COLUMNS = ("ID", "Image", "Mask", "Mask2", "Series", "Region", "Label")
FILE_COLUMNS = ("Image", "Mask", "Mask2")

Cells = dict[str, str]


@dataclass
class Row:
    """One patient in one phase. `row["Mask"]` is a cell, and is empty where there is none."""

    cells: Cells
    found: Cells | None = None  # as the search gave them; None if a person added the row
    key: str = field(default_factory=lambda: uuid4().hex[:12])  # it stays the same, and says nothing of the patient
    left_out: bool = False
    unpaired: str = ""  # why the search could not pair the patient
    doubt: str = ""  # what the search passed over beside the pair
    checked: bool = False  # whether a person has looked at the row since the search raised its doubt
    corrected_at: float = 0  # in seconds since 1970; a failure before then may be mended
    scans: list[str] = field(default_factory=list)  # the files that seem to be this patient's
    masks: list[str] = field(default_factory=list)

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def correct(self, cells: Cells) -> None:
        """Put these cells in place of the row's own."""
        if any(self[column] != cell for column, cell in cells.items()):
            self.cells |= cells
            self.corrected_at = time.time()

    @property
    def corrections(self) -> Cells:
        """The cells that differ from what was found."""
        found = self.found or {}
        return {column: self[column] for column in found | self.cells if self[column] != found.get(column, "")}


@dataclass
class Pairing:
    """All that is known of a study's manifest."""

    rows: list[Row] = field(default_factory=list)
    source: str = ""  # the folder that was searched, or the manifest that was brought
    notes: list[str] = field(default_factory=list)
    structures: dict[str, dict[str, str]] = field(default_factory=dict)  # by mask and label, the structure's title
    structure: str = ""  # the one chosen for everyone, which patients found later are given too

    @property
    def kept(self) -> list[Row]:
        """The rows of the manifest."""
        return [row for row in self.rows if not row.left_out]

    def patient(self, row: Row) -> list[Row]:
        """Every row with this one's ID."""
        return [other for other in self.rows if other["ID"] == row["ID"]]

    def rename(self, row: Row, case: str) -> None:
        """Give the patient another ID, in each of their phases. A row that repeats a phase is somebody else's."""
        own = self.patient(row)
        phases = [other["Region"].casefold() for other in own]
        for other in own if row["ID"] and len(set(phases)) == len(phases) else [row]:
            other.correct({"ID": case})

    def choose_structure(self, label: str) -> None:
        """Measure this structure in everyone."""
        self.structure = label
        for row in self.rows:
            row.correct({"Label": label})

    def keep_corrections(self, earlier: Pairing) -> None:
        """Carry a person's work over to this, a newer search. Another folder or manifest starts afresh."""
        if earlier.source != self.source:
            return
        self.structure = earlier.structure
        # An ID comes after the files, as it can change when patients are added.
        files = ("Image", "Mask", "Series")
        rules = [(*files, "Region"), files, ("ID", "Region"), ("Image", "Series"), ("Mask",)]
        searched = [row for row in earlier.rows if row.found is not None]
        before = match(self.rows, searched, rules, lambda row: row.found or {})
        renamed = {old.found["ID"]: old["ID"] for old in before.values() if old.found and "ID" in old.corrections}
        for row in self.rows:
            if (old := before.get(row.key)) is None:
                row.cells |= {"ID": renamed.get(row["ID"], row["ID"]), "Label": row["Label"] or self.structure}
                continue
            row.cells |= old.corrections
            row.key, row.left_out, row.corrected_at = old.key, old.left_out, old.corrected_at
            row.checked = old.checked and old.doubt == row.doubt
        matched = {old.key for old in before.values()}
        # A row whose files a person chose does not depend on the search.
        self.rows += [
            old for old in earlier.rows if old.key not in matched and old.corrections.keys() & {"Image", "Mask"}
        ]

    def follow(self, manifest: Iterable[Cells]) -> None:
        """Take over a manifest that was edited in another program. It has the last word."""
        typed = [Row(cells) for cells in manifest]
        rules = [("ID", "Image", "Mask", "Region"), ("Image", "Mask", "Series"), ("ID", "Region")]
        before, rows = match(typed, self.rows, rules, lambda row: row.cells), []
        for row in typed:
            own = before.get(row.key, row)
            own.cells, own.left_out = row.cells, False
            rows.append(own)
        keys = {row.key for row in rows}
        for row in self.rows:
            if row.key not in keys and row.found is not None:
                row.left_out = True
                rows.append(row)
        self.rows = rows


def match(
    rows: list[Row], others: list[Row], rules: Iterable[tuple[str, ...]], cells: Callable[[Row], Cells]
) -> dict[str, Row]:
    """By a row's key, the one other row that shares its cells in the columns of a rule. Earlier rules come first."""
    matches: dict[str, Row] = {}
    for columns in rules:
        taken = {other.key for other in matches.values()}
        sides: dict[Hashable, tuple[list[Row], list[Row]]] = defaultdict(lambda: ([], []))
        for side, (candidates, done) in enumerate([(rows, matches), (others, taken)]):
            for row in candidates:
                values = tuple(cells(row).get(column, "") for column in columns)
                if row.key not in done and any(values[:2]):
                    sides[values][side].append(row)
        matches |= {own[0].key: other[0] for own, other in sides.values() if len(own) == len(other) == 1}
    return matches


def cell_for(path: Path, study: Path) -> str:
    """A path as the study's manifest holds it: relative inside the study, so that the folder can be moved."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name, which may tell the format)
    return f"./{path.relative_to(study).as_posix()}" if path.is_relative_to(study) else path.as_posix()
