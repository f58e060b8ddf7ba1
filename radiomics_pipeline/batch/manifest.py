"""A table of scans and masks to a list of cases."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from radiomics_pipeline.errors import InputError

if TYPE_CHECKING:
    from radiomics_pipeline.tables import Table


@dataclass(frozen=True)
class Entry:
    """One row of a manifest. An empty cell is None."""

    id: str
    image: Path | None
    mask: Path | None
    label: str | None


def is_manifest(table: "Table") -> bool:
    """Whether the table names scans and masks, and does not hold their features already."""
    from radiomics_pipeline.tables.names import is_feature

    return bool(table.find("Image") and table.find("Mask")) and not any(map(is_feature, table.columns))


def read_manifest(table: "Table", id_column: str | None = None) -> list[Entry]:
    remedy = "A manifest needs the columns ID, Image and Mask."
    images, masks = (table.text(table.require(name, remedy)) for name in ("Image", "Mask"))
    if any(_optional(table, "Region")):
        raise InputError(
            f"{table.name} has a Region column, which is not supported. Write one manifest for each region."
        )
    folder = table.folder.absolute()  # a worker that is reused may have started in another folder
    return [
        Entry(case, _locate(image, folder), _locate(mask, folder), label or None)
        for case, image, mask, label in zip(table.ids(id_column), images, masks, _optional(table, "Label"), strict=True)
    ]


def _optional(table: "Table", name: str) -> list[str]:
    column = table.find(name)
    return table.text(column) if column else [""] * len(table)


def _locate(cell: str, folder: Path) -> Path | None:
    # Backslashes are separators everywhere, so that a manifest written on Windows works on a cluster.
    # Unlike Path.expanduser, os.path's leaves a name such as "~scan.nii" alone.
    return folder / os.path.expanduser(cell.replace("\\", "/")) if cell else None  # noqa: PTH111
