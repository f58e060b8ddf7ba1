"""Each of the user's tables by itself: its sheets, its size, and the columns that could hold its IDs."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.store.results import stamp
from radiomics_pipeline.workbench.table.choices import Choices, Source


@dataclass(frozen=True)
class Contents:
    """What a table holds, as far as it can be read."""

    sheets: tuple[str, ...] = ()
    rows: int | None = None
    columns: int = 0
    possible_ids: tuple[str, ...] = ()


def contents(study: Study, choices: Choices, source: Source) -> Contents:
    """Look into one table. Whatever is wrong with it is for `inspect` to say."""
    if not source.was_chosen(study):
        return Contents()
    return _contents(source.argument(study), choices.encoding or None, stamp(source.file(study)))


@lru_cache(maxsize=32)
def _contents(argument: str, encoding: str | None, _stamp: str) -> Contents:
    from radiomics_pipeline.tables import read_table
    from radiomics_pipeline.tables.files.reading import file_and_sheet, is_workbook
    from radiomics_pipeline.tables.files.workbooks import sheet_names
    from radiomics_pipeline.tables.join.identifiers import possible_ids

    path, sheets = file_and_sheet(argument)[0], tuple[str, ...]()
    with suppress(InputError, OSError):
        sheets = tuple(sheet_names(path)) if is_workbook(path) else ()
        table = read_table(argument, encoding=encoding)
        return Contents(sheets, len(table), len(table.columns), tuple(possible_ids(table)))
    return Contents(sheets)
