"""A DataFrame's columns to a model's inputs: one value for each row, and quickly enough for thousands of calls."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from radiomics_pipeline.predictor import Input, Predictor
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged
from radiomics_pipeline.tables.cells.categories import level_key, read_levels
from radiomics_pipeline.tables.cells.missing_codes import without_model_codes
from radiomics_pipeline.tables.cells.numbers import exact_numbers, read_numbers
from radiomics_pipeline.tables.cells.table import Table
from radiomics_pipeline.tables.files.reading import frame_column

_NAME = "the table"


def read_frame(predictor: Predictor, inputs: Sequence[Input], frame: pd.DataFrame) -> dict[str, Floats]:
    """Return these inputs' values by name, read as the study read its own tables."""
    places = _places(inputs, frame)
    numeric = [kind.kind in "fiu" for kind in frame.dtypes]
    plain = [item for item in inputs if item.radiomic and not item.codes and numeric[places[item.name]]]
    block = frame.iloc[:, [places[item.name] for item in plain]].to_numpy(float, na_value=np.nan)
    finite = ~np.isinf(block).any(axis=0)
    values = {item.name: column for item, column, fits in zip(plain, block.T, finite, strict=True) if fits}
    if others := [item for item in inputs if item.name not in values]:
        cells = {item.name: frame_column(frame.iloc[:, places[item.name]].infer_objects()) for item in others}
        table = Table(_NAME, cells, np.arange(len(frame)) + 1)
        (table,) = without_model_codes([table], predictor, (), None)
        values |= {item.name: _read(predictor, item, table) for item in others}
    return values


def _places(inputs: Sequence[Input], frame: pd.DataFrame) -> dict[str, int]:
    """Return the position of each input's column. A header is spelt as in training, but for its spaces."""
    titles = [" ".join(str(title).split()) for title in frame.columns.tolist()]
    places = {title: place for place, title in enumerate(titles)}
    if absent := [f'"{item.name}"' for item in inputs if item.name not in places]:
        raise InputError(
            f"The table has no column {abridged(absent, 5)}, which the model needs. The estimator's "
            "feature_names_in_ lists its columns."
        )
    if len(places) < len(titles) and (twice := [item.name for item in inputs if titles.count(item.name) > 1]):
        raise InputError(f'The table has two columns named "{twice[0]}". Rename or remove one.')
    return places


def _read(predictor: Predictor, item: Input, table: Table) -> Floats:
    if predictor.harmoniser and item.name == predictor.harmoniser.site:
        return _sites(item, table)
    if item.levels:
        return _levels(item, table)
    edges = {edge for column in predictor.derived for edge in column.edges}
    values = read_numbers(table, item.name, item.unit, edges).values
    return np.where(np.isin(exact_numbers(table, item.name), item.codes), np.nan, values) if item.codes else values


def _levels(item: Input, table: Table) -> Floats:
    """A category that training never saw counts as missing, as it does in a study's own folds."""
    try:
        return read_levels(table, item.name, item.levels, item.codes)
    except InputError:
        cells, first, row_of = np.unique(table.text(item.name), return_index=True, return_inverse=True)
    positions = np.full(len(cells), np.nan)
    for at, row in enumerate(first):
        try:
            positions[at] = read_levels(table.take([row]), item.name, item.levels, item.codes)[0]
        except InputError:
            finding = f'Column {item.name}: training saw no "{cells[at]}", so it counts as missing.'
            warnings.warn(f"{finding} The categories are {', '.join(item.levels)}.", stacklevel=2)
    return positions[row_of]


def _sites(item: Input, table: Table) -> Floats:
    """New sites are numbered after the known ones, and ComBat decides what becomes of them."""
    cells = table.text(item.name)
    if "" in cells:
        raise InputError(f"{table.where(cells.index(''), item.name)}: there is no site. ComBat needs it: fill it in.")
    codes = {level_key(level): code for code, level in enumerate(item.levels)}
    return np.array([codes.setdefault(level_key(cell), len(codes)) for cell in cells], dtype=float)
