"""A label map to the region of one label, on the mask's own grid."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmentation_io.errors import ScanError
from segmentation_io.grid import as_index
from segmentation_io.labels import EMPTY, listed
from segmentation_io.stored import VoxelFile
from segmentation_io.volume import Region, bounding_box

LABEL_ROUNDING = 0.01  # writers that rescale to 8 or 16 bits leave labels slightly off whole numbers
MAX_LABELS_LISTED = 12
MAX_LABELS = 200  # with more, and none chosen, the file is taken for a scan


@dataclass(frozen=True)
class MaskSource:
    """A mask file, and which of its labels to take: a number, or a name in any letter case."""

    path: str | os.PathLike[str]
    label: int | str | None = None


def read_region(mask: VoxelFile, label: int | str | None) -> Region:
    chosen = _label_number(label)
    if region := find_region(mask, chosen):
        return region
    raise ScanError(f"has no label {chosen}; it holds {_list_labels(mask)}. Correct the manifest's Label column.")


def find_region(mask: VoxelFile, chosen: int | None) -> Region | None:
    """The region of a label, or of the sole label if none is chosen."""
    must_be_sole = chosen is None
    pieces = []
    for start, labels in _drawn_parts(mask):
        if chosen is None:
            chosen = int(labels.flat[np.argmax(labels != 0)])
        inside = labels == chosen
        if must_be_sole and np.count_nonzero(inside) != np.count_nonzero(labels):
            raise ScanError(f"holds {_list_labels(mask)}. Choose one in the manifest's Label column.")
        if piece := tight_region(inside, start):
            pieces.append(piece)
    return joined(pieces) if pieces else None


def tight_region(inside: NDArray[np.bool_], start: tuple[int, ...]) -> Region | None:
    """The region cropped to its bounding box, or None if it is empty."""
    if not inside.any():
        return None
    box = bounding_box(inside)
    return Region(inside[box].copy(), as_index(np.add(start, [part.start for part in box])))


def _label_number(label: int | str | None) -> int | None:
    if label is None or not str(label).strip():
        return None
    try:
        number = float(label)
    except ValueError:
        number = np.nan
    if not number.is_integer() or number == 0:
        raise ScanError(
            f'has no label "{label}": its labels have no names, and are whole numbers other than 0. '
            "Correct the manifest's Label column."
        )
    return int(number)


def _drawn_parts(mask: VoxelFile) -> Iterator[tuple[tuple[int, int, int], NDArray[Any]]]:
    """The start and the labels of each run of rows in which anything is drawn."""
    for first, slab in mask.slabs():
        as_bytes = slab.view(np.uint8)  # the quickest way to pass over empty slices of any type
        if not as_bytes.max():
            continue
        rows = np.flatnonzero(as_bytes.max(axis=(0, 2)))
        labels = _whole(slab[:, rows[0] : rows[-1] + 1])
        if labels.any():
            yield (first, int(rows[0]), 0), labels


def _whole(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind != "f":
        return values
    labels = np.rint(values)
    with np.errstate(invalid="ignore"):
        is_label = np.abs(values - labels) <= LABEL_ROUNDING
    if not is_label.all():
        raise ScanError(
            f"holds values such as {values[~is_label][0]:g}, which are not labels. If it is a probability map or "
            "was interpolated, threshold it; if it is the scan, swap Image and Mask."
        )
    return labels


def _list_labels(mask: VoxelFile) -> str:
    counts: Counter[int] = Counter()
    for _, labels in _drawn_parts(mask):
        values, voxels = np.unique(labels[labels != 0], return_counts=True)
        counts.update({int(value): int(count) for value, count in zip(values, voxels, strict=True)})
        if len(counts) > MAX_LABELS:
            raise ScanError(
                f"holds over {MAX_LABELS} different values, as a scan does. Check whether Image and Mask are "
                "swapped; if they are not, choose a label in the manifest's Label column."
            )
    if not counts:
        raise ScanError(EMPTY)
    names = [f"{label} ({_millilitres(count * mask.grids[0].voxel_ml)})" for label, count in sorted(counts.items())]
    return f"label{'s' * (len(names) > 1)} {listed(names, MAX_LABELS_LISTED)}"


def _millilitres(volume: float) -> str:
    return f"{volume:.1f} mL" if volume >= 0.1 else f"{volume:.1g} mL"


def joined(pieces: list[Region]) -> Region:
    low = np.min([piece.start for piece in pieces], axis=0)
    high = np.max([np.add(piece.start, piece.inside.shape) for piece in pieces], axis=0)
    inside = np.zeros(high - low, bool)
    for piece in pieces:
        (z, y, x), (depth, height, width) = piece.start - low, piece.inside.shape
        inside[z : z + depth, y : y + height, x : x + width] = piece.inside
    return Region(inside, as_index(low))
