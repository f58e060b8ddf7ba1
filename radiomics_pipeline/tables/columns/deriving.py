"""A recipe's derived columns, tied to the columns of the tables at hand."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cache
from importlib import resources

import numpy as np
import yaml

from radiomics_pipeline.predictor import Derived, Input
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import Derivation, Recipe
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.headers.analytes import analyte_of, could_be
from radiomics_pipeline.tables.headers.lookup import ColumnLookup
from radiomics_pipeline.tables.headers.units import counts_cells, same_unit

# Medians that a percentage has, and that a count has neither in 10^9/L nor per microlitre.
_PERCENTAGES = {"neutrophil count": (30, 100), "lymphocyte count": (8, 100), "monocyte count": (2.5, 100)}


@dataclass
class Columns(ColumnLookup):
    """Inputs with their values. Deriving adds to them."""

    name: str
    cells: dict[str, Floats] = field(default_factory=dict)
    inputs: dict[str, Input] = field(default_factory=dict)
    derived: list[Derived] = field(default_factory=list)
    auxiliary: set[str] = field(default_factory=set)  # needed, but not predictors
    skipped: dict[str, str] = field(default_factory=dict)  # the extras that could not be made, and why

    def add(self, item: Input, values: Floats) -> None:
        """Add or replace an input, with its values of shape [patients]."""
        self.inputs[item.name], self.cells[item.name] = item, values
        self._indices.clear()


class _Unavailable(InputError):
    """A derived column's inputs are not to be had."""


def derive(columns: Columns, recipe: Recipe, fetch: Callable[[str], None], wanted: Collection[str] = ()) -> None:
    """Add the recipe's derived columns to `columns`.

    `fetch(name)` adds a column that is no predictor, if the tables have it.

    Only the user's own formulas may fetch, and the extras that the user names, which are those in `wanted`.
    """
    for name, derivation in recipe.derived.items():
        for source in derivation.sources:
            if not columns.find(source):
                fetch(source)
        if name in columns.cells:  # checked after fetching, or a column could be derived from itself
            raise InputError(f'The recipe derives "{name}", which {columns.name} has already. Rename one of them.')
        try:
            _add(columns, name, derivation)
        except _Unavailable as error:
            raise InputError(f'The recipe cannot derive "{name}": {error}. Correct its `derived` section.') from None
    for name, derivation in (entry for extra in recipe.extras for entry in _extras()[extra].items()):
        try:
            if columns.find(name):
                raise _Unavailable("it is in the table already")
            for source in derivation.sources if name in wanted else ():
                if not columns.find(source):
                    fetch(source)
            _add(columns, name, derivation)
        except InputError as error:
            columns.skipped[name] = str(error).rstrip(".")


def derived_names(recipe: Recipe) -> list[str]:
    """Return the columns that the recipe derives where it can."""
    return [*recipe.derived, *(name for extra in recipe.extras for name in _extras()[extra])]


def edges_of(recipe: Recipe) -> set[float]:
    """Return every value at which one of the recipe's bands or thresholds changes."""
    extras = (derivation for extra in recipe.extras for derivation in _extras()[extra].values())
    return {edge for derivation in (*recipe.derived.values(), *extras) for edge in derivation.edges}


@cache
def _extras() -> dict[str, dict[str, Derivation]]:
    sets = yaml.safe_load(resources.files(__package__).joinpath("extras.yaml").read_bytes())
    return {extra: {name: Derivation(**entry) for name, entry in entries.items()} for extra, entries in sets.items()}


def _add(columns: Columns, name: str, derivation: Derivation) -> None:
    sources = [_source(columns, source, derivation) for source in derivation.sources]
    derived = Derived(name=name, operation=derivation.operation, of=tuple(sources), edges=derivation.edges)
    counts = [unit for source in sources if (unit := columns.inputs[source].unit) and counts_cells(unit)]
    if other := next((unit for unit in counts if not same_unit(unit, counts[0])), None):
        raise _Unavailable(f"one count is in {counts[0]}, and another in {other}")
    values = derived.compute(columns.cells)
    if derivation.at_most is not None and (values > derivation.at_most).any():
        raise _Unavailable(f"it would reach {np.nanmax(values):g}, and cannot be over {derivation.at_most:g}")
    columns.add(derived.as_input(), values)
    columns.derived.append(derived)
    columns.auxiliary.update([name] * (not derivation.predictor), sources * derivation.replace)


def _source(columns: Columns, name: str, derivation: Derivation) -> str:
    column, analyte = columns.find(name), analyte_of(name) or name
    if column is None:
        vague = [other for other in columns.cells if could_be(other, analyte)]
        raise _Unavailable(f"{vague[0]} could be a count or a percentage" if vague else f"no {name}")
    item, values = columns.inputs[column], columns.cells[column]
    if derivation.operation == "any" and (len(item.levels) > 2 or not np.isin(values[~np.isnan(values)], (0, 1)).all()):
        raise _Unavailable(f"{column} is not a yes or a no")
    if derivation.operation != "any" and item.levels:
        raise _Unavailable(f"{column} holds categories, not numbers")
    if derivation.unit and item.unit and not same_unit(derivation.unit, item.unit):
        raise _Unavailable(f"{column} is in {item.unit}, and its limits are in {derivation.unit}")
    low, high = _PERCENTAGES.get(analyte, (0, 0))
    if column != name and low < np.nanmedian(values) < high:
        raise _Unavailable(f"{column} holds what look like percentages, not counts")
    return column
