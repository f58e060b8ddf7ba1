"""Which rows are one patient's."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from radiomics_pipeline.cohort.repeats.cells import Pairs, Rows, equally_rounded, merged, nearly_all_repeat, read_cells
from radiomics_pipeline.cohort.repeats.confirming import Comparison
from radiomics_pipeline.cohort.repeats.labels import shared_labels
from radiomics_pipeline.cohort.repeats.near_copies import near_copies
from radiomics_pipeline.cohort.repeats.shared_values import Evidence, doubled_rows, sharing_values, weigh_columns
from radiomics_pipeline.predictor import Input, Values
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged, counted
from radiomics_pipeline.tables.headers.names import numbers_patients, spelling_key
from radiomics_pipeline.tables.headers.vocabulary import says_only
from radiomics_pipeline.tables.join.joined import Joined
from radiomics_pipeline.tables.join.matching import SOURCE

TRAIN = "train"
_MOST_GROUPS = 12
_EXAMPLES, _COLUMNS_NAMED, _ROWS_NAMED, _PAIRS_LISTED = 3, 5, 4, 30


@dataclass(frozen=True)
class Patients:
    """Which rows belong to one patient, with the notes that say how this was found."""

    groups: Rows  # the rows of one patient share a number
    notes: list[str]


@dataclass(frozen=True)
class _Finding:
    pairs: Pairs  # of rows that nothing before had put together
    reason: str  # to follow "because"


def find_patients(
    joined: Joined,
    rows: Rows,
    inputs: Sequence[Input],
    values: Values,
    marks: list[str] | None,
    *,
    outcome: Floats | None = None,
    sets: Sequence[str] | None = None,
) -> Patients:
    """Group these `rows` of the tables by --patient, and by what the data show.

    `values` and `outcome` hold every row. `marks` and `sets` are the cells of --patient and --split in `rows`. The
    outcome never decides who is who: it is only checked for contradictions.
    """
    ids = [joined.ids[row] for row in rows]
    groups = np.unique(marks or ids, return_inverse=True)[1]
    notes = _shared_marks_notes(joined, rows, groups)
    # The search sees the rows in the order of their IDs, so that the order of a table's rows changes nothing.
    order = np.argsort(ids)
    for finding in _search(joined, rows[order], inputs, values, groups[order], marked=bool(marks)):
        pairs = order[finding.pairs]
        if sets is not None:
            _refuse_both_sides(pairs, finding.reason, ids, sets)
        groups = merged(groups, pairs)
        notes.append(_note(pairs, finding.reason, ids, None if outcome is None else outcome[rows], marked=bool(marks)))
    return Patients(groups, notes)


def _search(
    joined: Joined, rows: Rows, inputs: Sequence[Input], values: Values, groups: Rows, *, marked: bool
) -> list[_Finding]:
    cells, findings = read_cells(inputs, values, rows), []
    evidence = weigh_columns(cells)

    def add(pairs: Pairs, reason: str) -> None:
        nonlocal groups
        if len(pairs := pairs[groups[pairs[:, 0]] != groups[pairs[:, 1]]]):
            findings.append(_Finding(pairs, reason))
            groups = merged(groups, pairs)

    comparison = Comparison(cells, evidence)
    for label in shared_labels(joined, rows, {item.name for item in inputs}):
        confirmation = "" if label.certain else ", and their values are more alike than chance allows"
        add(comparison.confirmed(label, groups), f"they share {label.shared}{confirmation}")
    copies = near_copies(cells, groups)
    add(copies.pairs, f"they are copies or near copies in {cells.measured.sum():,} measurements")
    all_apart = groups.max() + 1 == len(groups)
    add(*_agreements(evidence, inputs, groups))
    if all_apart and not nearly_all_repeat(groups) and (rounded := equally_rounded(inputs, values, rows)):
        clinical = [item for item in inputs if not item.radiomic]
        add(*_agreements(weigh_columns(read_cells(clinical, {**values, **rounded}, rows)), clinical, groups))
    if all_apart and not nearly_all_repeat(groups):
        add(
            doubled_rows(cells),
            "their clinical values are identical, and too few rows are unique for that to be chance",
        )
    if copies.incomplete and not marked and not nearly_all_repeat(groups):
        raise _too_faint(copies.pairs, [joined.ids[row] for row in rows])
    return _by_reason(findings)


def _agreements(evidence: Evidence, inputs: Sequence[Input], groups: Rows) -> tuple[Pairs, str]:
    pairs = sharing_values(evidence, groups)
    agree, differ = (part.sum(axis=0) for part in evidence.compare(pairs))
    names = [inputs[column].name for column in evidence.columns[agree >= np.maximum(differ, 1)][::-1]]
    return pairs, f"they agree beyond chance in their values of {abridged(names, _COLUMNS_NAMED)}"


def _too_faint(pairs: Pairs, ids: list[str]) -> InputError:
    examples = "; ".join(f"{ids[one]}, {ids[other]}" for one, other in pairs[:_EXAMPLES])
    return InputError(
        f"{len(np.unique(pairs)):,} rows are near copies of one another (such as {examples}), as if the same patients "
        "were measured twice, and others are likely to be but cannot be told from the data. Add a column that says "
        "whose each row is and name it with --patient, or give each patient's rows one ID and average them with "
        "`tables: {repeated: average}` in a recipe."
    )


def _by_reason(findings: list[_Finding]) -> list[_Finding]:
    reasons = dict.fromkeys(finding.reason for finding in findings)
    return [_Finding(np.vstack([f.pairs for f in findings if f.reason == reason]), reason) for reason in reasons]


def _note(pairs: Pairs, reason: str, ids: list[str], outcome: Floats | None, *, marked: bool) -> str:
    together = merged(np.arange(len(ids)), pairs)
    members = defaultdict(list)
    for row in sorted(np.unique(pairs), key=ids.__getitem__):
        members[together[row]].append(row)

    def examples(patients: list[list[int]]) -> str:
        return "; ".join(abridged((ids[row] for row in own), _ROWS_NAMED) for own in patients[:_EXAMPLES])

    patients = list(members.values())
    note = (
        f"{sum(map(len, patients)):,} rows were taken for {counted(len(patients), 'patient')}, because {reason} "
        f"(such as {examples(patients)}). Each patient's rows stay together in every split and interval."
    )
    if outcome is not None and (torn := [own for own in patients if np.ptp(outcome[own])]):
        note += f" The outcome differs within {counted(len(torn), 'patient')} ({examples(torn)}): check it."
    if marked:
        return f"{note} The --patient column tells these rows apart: check it."
    return f"{note} If you know whose rows are whose, name that column with --patient."


def _refuse_both_sides(pairs: Pairs, reason: str, ids: list[str], sets: Sequence[str]) -> None:
    trains = np.array([spelling_key(name) == TRAIN for name in sets])
    if len(apart := pairs[trains[pairs[:, 0]] != trains[pairs[:, 1]]]):
        one, other = apart[0]
        count = len(np.unique(merged(np.arange(len(ids)), pairs)[apart]))
        raise InputError(
            f'{ids[one]} is marked "{sets[one]}" and {ids[other]} "{sets[other]}", but they seem to be the same '
            f"patient, because {reason}. --split has {counted(count, 'such patient')} on both sides "
            f"({abridged((f'{ids[a]} = {ids[b]}' for a, b in apart), _PAIRS_LISTED)}), and a test on them would "
            "flatter the model. Keep each patient's rows on one side, or remove the repeated rows."
        )


def _shared_marks_notes(joined: Joined, rows: Rows, groups: Rows) -> list[str]:
    labels = joined.labels.iloc[rows]
    if SOURCE in labels and (shared := int((labels[SOURCE].groupby(groups).nunique() > 1).sum())):
        return [
            f"{shared:,} values of --patient occur in several tables, and each was taken for one patient. If each "
            "table numbers its own patients, give them a prefix."
        ]
    return []


def _names_patients(joined: Joined, column: str) -> bool:
    """A column headed Case or Subject may also hold a few groups, such as case and control."""
    if says_only(column, "patient"):
        cells = list(filter(None, joined.typed(column)))
        return len(set(cells)) > max(_MOST_GROUPS, len(cells) / _MOST_GROUPS) and any(map(str.isdigit, "".join(cells)))
    return numbers_patients(column)


def refuse_unmarked_repeats(joined: Joined, ignored: Collection[str] = ()) -> None:
    """Refuse a table that seems to hold several rows of one patient without saying so.

    Rows of one patient on both sides of a split would make any model look good.
    """
    for column in (column for column in joined.columns if column not in ignored):
        for holder in joined.cells[column] if _names_patients(joined, column) else ():
            pairs = {pair for pair in zip(holder.table.text(holder.column), holder.patients, strict=True) if pair[0]}
            if len({cell for cell, _ in pairs}) < len(pairs):
                raise InputError(
                    f"{holder.table.name}: by the column {column}, some patients have several rows. Keep those "
                    f'together with --patient "{column}", or average them: --id "{column}", and '
                    "`tables: {repeated: average}` in a recipe."
                )
