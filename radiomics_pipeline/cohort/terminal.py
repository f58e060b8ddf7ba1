"""The columns' roles, as lines for the terminal."""

import shutil
import textwrap
from collections import Counter
from collections.abc import Iterator

import pandas as pd
from rich.cells import cell_len

from radiomics_pipeline.runtime.phrases import abridged

_NAMES_SHOWN, _WIDEST_NAME, _NARROWEST_TEXT = 3, 32, 30
_MOST_LISTED = 8  # of the columns that are left out for one reason
_ROLE_WIDTH = len("left out")


def column_lines(columns: pd.DataFrame) -> Iterator[str]:
    """Yield one entry for each column, except that features, and many columns left out for one reason, share one."""
    entries: dict[tuple[str, str, str], list[str]] = {}
    alike = Counter(columns["reason"])
    for row in columns.to_dict("records"):
        together = row["role"] == "feature" or (row["role"] == "left out" and alike[row["reason"]] > _MOST_LISTED)
        key = ("" if together else row["column"], row["role"], row["reason"] if together else _details(row))
        entries.setdefault(key, []).append(row["column"])
    width = min(max(cell_len(name) for name, _, _ in entries), _WIDEST_NAME)
    width = max(width, len("1,000 columns"))
    indent = " " * (width + _ROLE_WIDTH + 4)
    room = max(shutil.get_terminal_size((120, 24)).columns - len(indent) - 1, _NARROWEST_TEXT)
    yield f"{'column':{width}}  {'role':{_ROLE_WIDTH}}  why"
    for (_, role, text), names in entries.items():
        name = names[0] if len(names) == 1 else f"{len(names):,} columns"
        shown = text if len(names) == 1 else f"{abridged(names, _NAMES_SHOWN)}. Of each: {text}"
        lines = f"\n{indent}".join(textwrap.wrap(shown, room, break_long_words=False, break_on_hyphens=False))
        yield f"{name}{' ' * (width - cell_len(name))}  {role:{_ROLE_WIDTH}}  {lines}"


def _details(row: dict) -> str:
    if pd.isna(row["values"]):
        return str(row["reason"])
    unit = "" if pd.isna(row["unit"]) else f" {row['unit']}"
    gaps = f"; {row['missing']:,} missing" if row["missing"] else ""
    return f"{row['reason']} Values: {row['values']}{unit}{gaps}."
