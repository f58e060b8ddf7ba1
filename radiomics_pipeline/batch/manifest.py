"""A table of scans and masks to a list of cases."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.recipe.protocol import UNNAMED, Protocol
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables import Table
from radiomics_pipeline.tables.headers.names import (
    MANIFEST_COLUMNS,
    is_diagnostic,
    is_extracted,
    is_feature,
    spelling_key,
)
from radiomics_pipeline.tables.headers.privacy import private_words

PATH_COLUMNS = ["Image", "Mask", "Mask2"]
_FEWEST_FOR_AN_EXTRACTION = 10


@dataclass(frozen=True)
class InferredManifest(Table):
    """The manifest of a folder. An unpaired patient has a row with an empty Image or Mask, and so fails."""

    unpaired: Mapping[str, str] = field(default_factory=dict)  # by ID, why


def unpaired_in(table: Table) -> dict[str, str]:
    """By ID, why a folder's patient could not be paired. It says more than the failure of their row does."""
    return dict(table.unpaired) if isinstance(table, InferredManifest) else {}


def is_manifest(table: Table) -> bool:
    """Whether the table names scans and masks, and does not hold their features already."""
    return bool(table.find("Image") and table.find("Mask")) and not holds_features(table)


def holds_features(table: Table) -> bool:
    """A few columns that are only named like features, such as a hand-measured shape_diameter, do not count."""
    named = list(filter(is_feature, table.columns))
    return len(named) >= _FEWEST_FOR_AN_EXTRACTION or any(map(is_extracted, named))


def read_manifest(table: Table, id_column: str | None = None) -> list[Entry]:
    """One entry for each row, with absolute paths. No scan is opened."""
    folder = table.folder.absolute()  # a worker may have started in another folder
    for name in ("Image", "Mask"):
        table.require(name, "A manifest needs the columns ID, Image and Mask.")
    images, masks, seconds = ([locate(cell, folder) for cell in _cells(table, n)] for n in PATH_COLUMNS)
    labels, series = ([cell or None for cell in _cells(table, name)] for name in ("Label", "Series"))
    ids, regions = _ids_and_regions(table, id_column)
    return list(map(Entry, ids, images, masks, labels, series, seconds, regions, strict=True))


def private_paths(table: Table, id_column: str | None) -> dict[tuple[str, str], list[tuple[str, set[str]]]]:
    """By ID and region, each path as typed with its words that could identify somebody."""
    ids, regions = _ids_and_regions(table, id_column)
    columns = [_cells(table, name) for name in PATH_COLUMNS]
    by_column = [zip(paths, private_words(paths, ids), strict=True) for paths in columns]
    places = zip(ids, map(spelling_key, regions), strict=True)
    return dict(zip(places, map(list, zip(*by_column, strict=True)), strict=True))


def region_names(table: Table) -> tuple[str, ...]:
    """In the order first met, each as it is first spelt."""
    return tuple(dict.fromkeys(filter(None, _regions(table))))


def region_of(name: str, protocol: Protocol) -> str | None:
    """A row's Region as the protocol spells it, or None if that does not measure it."""
    spelt = {spelling_key(region): region for region in protocol.regions or [""]}
    if "" in protocol.regions:
        spelt[UNNAMED] = ""
    return spelt.get(spelling_key(name))


def regions_and_labels(table: Table) -> list[tuple[str, str]]:
    """Each row's Region and Label, which may be empty."""
    return list(zip(_regions(table), _cells(table, "Label"), strict=True))


def one_row_per_patient(table: Table, id_column: str | None = None) -> Table:
    """The rows of a patient's regions as one, without the columns that describe a single region."""
    if not region_names(table):
        return table
    rows: dict[str, list[int]] = {}
    for row, case in enumerate(_ids_and_regions(table, id_column)[0]):
        rows.setdefault(case, []).append(row)
    cells = {}
    for column in table.columns:
        if not (spelling_key(column) in MANIFEST_COLUMNS or is_extracted(column) or is_diagnostic(column)):
            cells[column] = table.cells[column].take(_telling_rows(table, column, rows))
    return replace(table, cells=cells, row_numbers=table.row_numbers[[own[0] for own in rows.values()]])


def _telling_rows(table: Table, column: str, rows: dict[str, list[int]]) -> list[int]:
    """For each patient, a row that holds the value; the others must repeat it or be empty."""
    text, chosen = table.text(column), []
    for case, own in rows.items():
        first, *others = [row for row in own if text[row]] or own
        for row in others:
            if text[row] != text[first]:
                raise InputError(
                    f"{case}: {table.where(first, column)} differs from {table.where(row)}. The regions of a "
                    "patient become one row: give them one value, or remove the column."
                )
        chosen.append(first)
    return chosen


def _ids_and_regions(table: Table, id_column: str | None) -> tuple[list[str], list[str]]:
    regions = _regions(table)
    if not any(regions):
        return table.ids(id_column), regions
    remedy = "With a Region column, it tells which rows are one patient's: name it with --id."
    column = table.id_column(id_column) or table.require("ID", remedy)
    ids, region_column = table.text(column), table.require("Region", "")
    seen: dict[tuple[str, str], int] = {}
    for row, (case, region) in enumerate(zip(ids, regions, strict=True)):
        place = table.where(row, region_column if case else column)
        if not (case and region):
            raise InputError(f"{place} is empty. With a Region column, every row needs an ID and a region's name.")
        if not is_feature(f"{region}_original_shape_VoxelVolume"):
            raise InputError(f'{place}: columns that begin "{region}" would not count as features. Rename the region.')
        if seen.setdefault((case, region), row) != row:
            raise InputError(
                f'{place}: {case} has the region "{region}" in {table.where(seen[case, region])} too. '
                "Keep one row for each ID and region."
            )
    return ids, regions


def _regions(table: Table) -> list[str]:
    spellings: dict[str, str] = {}
    return [spellings.setdefault(spelling_key(cell), cell) for cell in _cells(table, "Region")]


def _cells(table: Table, name: str) -> list[str]:
    column = table.find(name)
    return table.text(column) if column else [""] * len(table)


def locate(cell: str, folder: Path) -> Path | None:
    """The file that a cell of a manifest in this folder names, or None if the cell is empty."""
    # Backslashes are separators everywhere, so that a manifest written on Windows works on a cluster.
    # Unlike Path.expanduser, os.path's leaves a name such as "~scan.nii" alone.
    return folder / os.path.expanduser(cell.replace("\\", "/")) if cell else None  # noqa: PTH111
