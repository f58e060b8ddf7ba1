"""Which rows are one patient's: like tables are stacked, and unlike ones joined on the exact ID."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.table import ID, Table
from radiomics_pipeline.tables.headers.names import (
    MANIFEST_COLUMNS,
    header_key,
    is_diagnostic,
    is_feature,
    is_identifying,
    quantity_key,
    spelling_key,
)
from radiomics_pipeline.tables.headers.privacy import code_for
from radiomics_pipeline.tables.join.embeddings import with_distinct_embeddings
from radiomics_pipeline.tables.join.identifiers import require_ids
from radiomics_pipeline.tables.join.joined import ColumnSource, Joined

SOURCE = "source"


def join(tables: Sequence[Table], id_column: str | None = None, *, repeats: bool = False) -> Joined:
    """Stack and join the tables by their patients' IDs. With `repeats`, an ID may have several rows in a table."""
    tables = with_distinct_embeddings(tables, id_column)
    stacks = _stacks(tables)
    if len(stacks) > 1:
        require_ids(tables, id_column)
    sources = _source_names(tables)
    typed = [table.ids(id_column, repeats=repeats) for table in tables]
    # A folder that was called by a name has a code for its ID. A table that lists the name takes that code too.
    codes = {case for own in typed for case in own if case.startswith("case-")}
    coded = {case: code for own in typed for case in own if codes and (code := code_for(case)) in codes}
    renamed = [{case: coded.get(case, case) for case in own} for own in typed]
    for stack in stacks:
        counts = Counter(case for at in stack for case in renamed[at])
        if shared := [case for case, count in counts.items() if count > 1]:
            _check_shared_ids([tables[at] for at in stack], shared, id_column, joining=len(stacks) > 1)
            for at in stack:
                renamed[at] |= {case: f"{sources[at]}/{case}" for case in shared if case in renamed[at]}
    as_typed = {key: coded.get(case, case) for own in renamed for case, key in own.items()}
    positions = {key: position for position, key in enumerate(as_typed)}
    patients = [np.array([positions[own[case]] for case in cases]) for own, cases in zip(renamed, typed, strict=True)]

    cells = _holders(tables, patients, id_column)
    labels = pd.DataFrame({ID: list(as_typed.values())})
    if stacked := next((stack for stack in stacks if len(stack) > 1), []):
        if any(table.find(SOURCE) for table in tables):
            raise InputError(f"Stacked tables gain a column {SOURCE}, and these have one already. Rename it.")
        marked = {at: tables[at].with_columns({SOURCE: pa.repeat(sources[at], len(tables[at]))}) for at in stacked}
        cells[SOURCE] = [ColumnSource(table, SOURCE, patients[at]) for at, table in marked.items()]
        source_of = {key: sources[at] for at in stacked for key in renamed[at].values()}
        labels[SOURCE] = [source_of.get(key, "") for key in as_typed]

    members = {
        " or ".join(_shown(tables, at) for at in s): {k for at in s for k in renamed[at].values()} for s in stacks
    }
    unmatched, hints = _unmatched(list(as_typed), members)
    notes = (*(note for table in tables for note in table.notes), *hints)
    joined = Joined(" + ".join(t.name for t in tables), cells, list(as_typed), labels, renamed, unmatched, notes)
    if len(unmatched) == len(as_typed):
        raise _nothing_in_common(tables, stacks, hints)
    for column in filter(is_identifying, cells if len(stacks) > 1 else ()):
        joined.text(column)  # two names under one ID are two people
    return joined


def _stacks(tables: Sequence[Table]) -> list[list[int]]:
    """The tables' positions, grouped by the columns that they have."""
    groups = defaultdict(list)
    for at, table in enumerate(tables):
        groups[frozenset(_column_keys(table).values()) if len(tables) > 1 else None].append(at)
    return list(groups.values())


def _column_keys(table: Table) -> dict[str, str]:
    """Headers that differ in their unit are one column, so that the difference is noticed."""
    for likeness in (quantity_key, header_key, spelling_key):
        keys = {column: likeness(column) for column in table.columns}
        if len(set(keys.values())) == len(keys):
            return keys
    return {column: column for column in table.columns}


def _holders(
    tables: Sequence[Table], patients: Sequence[np.ndarray], id_column: str | None
) -> dict[str, list[ColumnSource]]:
    cells: dict[str, list[ColumnSource]] = {}
    titles: dict[str, str] = {}
    for table, rows in zip(tables, patients, strict=True):
        own_id, own_titles = table.id_column(id_column), {}
        for column, key in _column_keys(table).items():
            # An ID that the user did not name stays a column, since --patient or --ignore may name it.
            if column != own_id or table.found_id:
                title = own_titles[key] = column if column in cells else titles.get(key, column)
                cells.setdefault(title, []).append(ColumnSource(table, column, rows))
        titles = own_titles | titles
    return cells


def _source_names(tables: Sequence[Table]) -> list[str]:
    stems = [table.stem or f"table {at + 1}" for at, table in enumerate(tables)]
    placed = [f"{table.folder.resolve().name}/{stem}" for table, stem in zip(tables, stems, strict=True)]
    names = [stem if stems.count(stem) == 1 else path for stem, path in zip(stems, placed, strict=True)]
    return [name if names.count(name) == 1 else f"{name} {at + 1}" for at, name in enumerate(names)]


def _shown(tables: Sequence[Table], at: int) -> str:
    name = tables[at].name
    return name if [table.name for table in tables].count(name) == 1 else _source_names(tables)[at]


def _check_shared_ids(stack: Sequence[Table], shared: list[str], id_column: str | None, *, joining: bool) -> None:
    """Two hospitals may both have a patient 1. One patient in two files would train and test at once."""
    names = " and ".join(table.name for table in stack)
    if joining:
        raise InputError(
            f'The ID "{shared[0]}" is in more than one of {names}, so it cannot be joined. Make IDs distinct.'
        )
    seen, wanted = set[tuple[str, ...]](), set(shared)
    for table in stack:
        if not (own_id := table.id_column(id_column)):
            continue
        kept = [c for c in table.columns if not is_diagnostic(c) and spelling_key(c) not in MANIFEST_COLUMNS]
        columns = [table.text(c) for c in sorted(kept, key=lambda c: (is_feature(c), quantity_key(c)))[:40]]
        rows = {row for case, row in zip(table.text(own_id), zip(*columns, strict=True), strict=True) if case in wanted}
        # A few coded columns can coincide by chance; most of the shared rows cannot.
        twins = rows & seen
        if len(columns) > 1 and twins and (2 * len(twins) > len(rows) or len(columns) > 8):
            raise InputError(f"{names} hold {len(twins)} identical rows under the same IDs. Give each patient once.")
        seen |= rows


def _unmatched(ids: list[str], members: dict[str, set[str]]) -> tuple[dict[str, str], list[str]]:
    lacking = {case: names for case in ids if (names := [name for name, own in members.items() if case not in own])}
    lookalikes = defaultdict(list)
    for case in lacking:
        lookalikes[re.sub(r"[\W_]|(?<!\d)0+(?=\d)", "", spelling_key(case).removesuffix(".0"))].append(case)
    reasons = {case: f"not in {', '.join(names)}" for case, names in lacking.items()}
    pairs = [cases for cases in lookalikes.values() if len({tuple(lacking[case]) for case in cases}) > 1]
    for cases in pairs:
        for case in cases:
            reasons[case] += f', which has "{next(other for other in cases if lacking[other] != lacking[case])}"'
    examples = ", ".join(f'"{one}" against "{other}"' for one, other, *_ in pairs[:3])
    return reasons, [f"Unmatched IDs differ only in zeros, letter case or punctuation: {examples}."] if pairs else []


def _nothing_in_common(tables: Sequence[Table], stacks: list[list[int]], hints: list[str]) -> InputError:
    one, other = (tables[stack[0]] for stack in stacks[:2])
    odd = [column for a, b in [(one, other), (other, one)] for column in a.columns if not b.find(column)]
    same_features = any(is_feature(column) and other.find(column) for column in one.columns)
    if not hints and odd and (same_features or 2 * len(odd) < len(one.columns)):
        hints = [f"To be stacked instead, they need the same columns; they differ in {', '.join(odd[:5])}."]
    names = ", ".join(_shown(tables, at) for at in range(len(tables)))
    return InputError(" ".join([f"No ID is in every one of {names}.", *hints, "IDs must match exactly, as text."]))
