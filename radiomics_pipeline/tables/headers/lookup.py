"""Finding a column by its name, however that is spelt."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.headers.analytes import analyte_of, is_stage_for
from radiomics_pipeline.tables.headers.names import header_key, quantity_key, spelling_key

# From the closest likeness to the loosest.
_LIKENESSES: tuple[Callable[[str], str | None], ...] = (spelling_key, header_key, quantity_key, analyte_of)


class ColumnLookup:
    """Anything with a name and named columns."""

    name: str
    cells: Mapping[str, Any]

    @property
    def columns(self) -> list[str]:
        """The columns' names, in their order."""
        return list(self.cells)

    @cached_property
    def _indices(self) -> dict[Callable[[str], str | None], dict[str | None, list[str]]]:
        return {}

    def alike(self, name: str, likeness: Callable[[str], str | None]) -> list[str]:
        """Return the columns to which `likeness` gives the same key as to this name. A key of None matches nothing."""
        if (key := likeness(name)) is None:
            return []
        if likeness not in self._indices:
            self._indices[likeness] = defaultdict(list)
            for column in self.cells:
                self._indices[likeness][likeness(column)].append(column)
        return self._indices[likeness].get(key, [])

    def find(self, name: str) -> str | None:
        """Return the column of this name, whatever its letter case, spacing or unit, or else of a synonym."""
        if name in self.cells:
            return name
        likely = ([c for c in self.alike(name, likeness) if not is_stage_for(c, name)] for likeness in _LIKENESSES)
        found = next(filter(None, likely), [])
        if len(found) > 1:
            raise InputError(
                f'{self.name}: both "{found[0]}" and "{found[1]}" could be "{name}". Rename or remove one.'
            )
        return found[0] if found else None

    def require(self, name: str, remedy: str, *, option: str | None = None) -> str:
        """Return the column of this name, or raise InputError with the nearest names and the remedy."""
        column = self.find(name)
        if column is None:
            by_key = {spelling_key(column): column for column in self.cells}
            close = get_close_matches(spelling_key(name), by_key, n=3)
            hint = f" (nearest: {', '.join(by_key[key] for key in close)})" if close else ""
            raise InputError(f'{self.name} has no column "{name}"{hint}. {remedy}', option=option)
        return column
