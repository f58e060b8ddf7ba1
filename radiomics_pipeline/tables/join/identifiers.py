"""Which column identifies the rows, where none is headed ID and the user names none."""

import re
from collections.abc import Sequence
from dataclasses import replace

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.table import ID, Table, as_text, is_made_up
from radiomics_pipeline.tables.headers.names import header_key, is_date, is_feature, numbers_patients
from radiomics_pipeline.tables.headers.privacy import codes_hold_names
from radiomics_pipeline.tables.headers.vocabulary import mentions, says_only

_REMEDY = "Tables with different columns join on their ID column: name it with --id."
_ROWS_SAMPLED, _MOST_ROWS_A_PATIENT = 200, 20
_FRACTION_OR_DATE = re.compile(r"-?\d*\.\d+(e.*)?$|\d{4}([-/.])\d\d?\2\d\d?\b|\d\d?([-/.])\d\d?\3\d{4}\b")


def with_ids(tables: Sequence[Table], id_column: str | None, *, repeats: bool = False) -> list[Table]:
    """Return the tables, each with the ID column that was found for it.

    With `repeats`, a patient may have several rows.
    """
    if id_column is not None or all(table.find(ID) for table in tables):
        return list(tables)
    candidates = [_candidates(table, repeats=repeats) for table in tables]
    best = [table.find(ID) or next(iter(own.values()), None) for table, own in zip(tables, candidates, strict=True)]
    if len(tables) > 1 and not _share_codes(tables, best):
        for key in (key for key in candidates[0] if all(key in own for own in candidates)):
            shared = [own[key] for own in candidates]
            if all(map(_may_replace, tables, shared, best, strict=True)):
                return [replace(table, found_id=column) for table, column in zip(tables, shared, strict=True)]
    return [table if table.find(ID) else replace(table, found_id=own) for table, own in zip(tables, best, strict=True)]


def _share_codes(tables: Sequence[Table], columns: Sequence[str | None]) -> bool:
    """Whether these columns have a code such as P017 in common, which no two tables would have by accident."""
    cells = [set(table.text(column)) if column else set() for table, column in zip(tables, columns, strict=True)]
    return any(code and not (code.isdigit() or is_made_up(code)) for code in set.intersection(*cells))


def _may_replace(table: Table, shared: str, best: str | None) -> bool:
    """Each sheet may count its own rows under the same header, so such a column never displaces a true ID."""
    cells = table.text(shared)
    return best is None or cells == table.text(best) or set(cells) != set(_running(table))


def _running(table: Table) -> list[str]:
    return [str(number) for number in range(1, len(table) + 1)]


def _candidates(table: Table, *, repeats: bool) -> dict[str, str]:
    """Return, by their keys, the columns that both header and cells show to be IDs, the likeliest first."""
    headed = [column for column in table.columns if not is_feature(column) and _could_head_ids(column)]
    # A manifest has a row for each of a patient's regions.
    repeats = repeats or bool(table.find("Region") and table.find("Mask"))
    found = {}
    headed.sort(
        key=lambda c: (table.text(c) == _running(table), not numbers_patients(c), not mentions(c, "identifier"))
    )
    for column in headed:
        cells = list(filter(None, table.text(column)))
        distinct = len(set(cells)) == len(cells) and 2 * len(cells) > len(table)
        if (distinct or (cells and repeats and numbers_patients(column))) and not codes_hold_names(cells):
            found[header_key(column)] = column
    return found


def _could_head_ids(header: str) -> bool:
    """A hospital's own record numbers identify the patient, so they reach the outputs only through --id."""
    if mentions(header, "record number", "name", "same patient") or says_only(header, "entry"):
        return False
    if says_only(header, "patient", "entry", "number"):
        return says_only(header, "own number") or not says_only(header, "number")
    return says_only(header, "own number") or (mentions(header, "patient") and mentions(header, "identifier"))


def require_ids(tables: Sequence[Table], id_column: str | None) -> None:
    """Refuse a join that could pair different patients."""
    columns = [table.id_column(id_column) or table.require(ID, _REMEDY) for table in tables]
    numbered = {}
    for table, column in zip(tables, columns, strict=True):
        typed = table.text(column)
        if "" in typed:
            raise InputError(f"{table.where(typed.index(''), column)}: the ID is empty. A join needs one in every row.")
        if made_up := next(filter(is_made_up, typed), None):
            raise InputError(
                f'{table.where(typed.index(made_up), column)}: "{made_up}" only names a row that had no ID, so it '
                "cannot be joined. Extract again with --id COLUMN, or give every row of the manifest an ID."
            )
        if id_column is None and all(case.isdigit() for case in typed):
            numbered[header_key(column)] = (table, column)
    # Any two numberings have most of their numbers in common.
    if len(numbered) > 1:
        (one, first), (other, second), *_ = numbered.values()
        raise InputError(
            f"{one.name} numbers its rows in {first}, and {other.name} in {second}. These may be different "
            "numberings. If they are the same, give the columns one header; otherwise choose the column with --id."
        )


def unnamed_rows_note(table: Table, id_column: str | None) -> list[str]:
    """Return what to tell the user of outputs whose rows carry no ID."""
    if table.id_column(id_column):
        return []
    return [
        f"{table.name} has no ID column, so its rows are named row-1, row-2 and so on. "
        "To name them by a column, give --id COLUMN."
    ]


def possible_ids(table: Table) -> list[str]:
    """List the columns that a user could be offered as IDs: those of many different cells, but no names or dates."""
    columns = [name for name in table.columns if not (is_feature(name) or is_date(name) or mentions(name, "name"))]
    offered = []
    for column in columns:
        sampled = {as_text(cell) for cell in table.cells[column][:_ROWS_SAMPLED].to_pylist()} - {""}
        many = _MOST_ROWS_A_PATIENT * len(sampled) >= min(len(table), _ROWS_SAMPLED)
        if many and not any(map(_FRACTION_OR_DATE.match, sampled)) and not codes_hold_names(sorted(sampled)):
            offered.append(column)
    return offered
