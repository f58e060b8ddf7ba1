"""A label map to the region of one label, on the mask's own grid."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmentation_io.errors import ScanError
from segmentation_io.formats.stored import VoxelFile
from segmentation_io.labels import EMPTY, listed
from segmentation_io.volume import Region, joined, tight_region

LABEL_ROUNDING = 0.01  # writers that rescale to 8 or 16 bits leave labels slightly off whole numbers
MAX_LABELS_LISTED = 12
MAX_LABELS = 200  # with more, and none chosen, the file is taken for a scan
MAX_LABELS_AMID_NAN = 20  # with more, it is a scan that was blanked outside the tumour


@dataclass(frozen=True)
class MaskSource:
    """A mask file, and which of its labels to take: a number, or a name in any letter case.

    `voxel_value` is a parameter file's `label`. It serves where no label is given, and only in a label map.
    """

    path: str | os.PathLike[str]
    label: int | str | None = None
    voxel_value: int | None = None


@dataclass(frozen=True)
class Labelled:
    """The voxels of one value in a label map."""

    region: Region
    value: float
    is_sole: bool  # whether nothing else is drawn


class NotLabelsError(ScanError):
    """The file holds values that are no labels."""


def read_label(mask: VoxelFile, label: int | str | None) -> Labelled:
    """The chosen or the sole label of a label map without names."""
    chosen = _label_number(label)
    found = find_label(mask, chosen)
    if found and (found.is_sole or chosen is not None):
        return found
    if chosen is None:
        raise ScanError(f"holds {_list_labels(mask)}. Choose one in the manifest's Label column.")
    raise ScanError(f"has no label {chosen}; it holds {_list_labels(mask)}. Correct the manifest's Label column.")


def find_label(mask: VoxelFile, chosen: int | None) -> Labelled | None:
    """A label, or the first that is met if none is chosen. A mask of one fractional value counts as label 1."""
    may_be_fraction = chosen in (None, 1)
    try:
        found = _find_whole(mask, chosen)
    except NotLabelsError:
        if may_be_fraction and (found := _find_fraction(mask)):
            return found
        raise
    return _find_fraction(mask) if found is None and may_be_fraction else found


def _find_whole(mask: VoxelFile, chosen: int | None) -> Labelled | None:
    pieces, is_sole = [], True
    for start, labels in _drawn_parts(mask):
        if chosen is None:
            chosen = int(labels.flat[np.argmax(labels != 0)])
        inside = labels == chosen
        is_sole = is_sole and bool(np.count_nonzero(inside) == np.count_nonzero(labels))
        if piece := tight_region(inside, start):
            pieces.append(piece)
    return Labelled(joined(pieces), chosen, is_sole) if pieces and chosen else None


def _find_fraction(mask: VoxelFile) -> Labelled | None:
    """What is drawn, if all of it has one value that is no whole number, as when a mask was divided by 255."""
    pieces, value = [], 0.0
    for first, slab in mask.slabs():
        if slab.dtype.kind != "f":
            return None
        inside = (slab != 0) & ~np.isnan(slab)
        if piece := tight_region(inside, (first, 0, 0)):
            values = slab[inside]
            value = value or float(values[0])
            if not np.isfinite(value) or (values != value).any():
                return None
            pieces.append(piece)
    is_other_label = round(value) != 0 and abs(value - round(value)) <= LABEL_ROUNDING
    return Labelled(joined(pieces), value, is_sole=True) if pieces and not is_other_label else None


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
    if is_label.all():
        return labels
    blank = np.isnan(values)
    is_label |= blank
    labels[blank] = 0
    if not is_label.all():
        raise NotLabelsError(
            f"holds values such as {values[~is_label][0]:g}, which are not labels. If it is a probability map or "
            "was interpolated, threshold it; if it is the scan, swap Image and Mask."
        )
    if len(np.unique(labels)) > MAX_LABELS_AMID_NAN:
        raise ScanError("holds many values amid NaN, as a blanked scan does. Give the mask that it was blanked with.")
    return labels


def count_labels(mask: VoxelFile) -> Counter[int]:
    """The number of voxels of each label that is drawn."""
    counts: Counter[int] = Counter()
    for _, labels in _drawn_parts(mask):
        values, voxels = np.unique(labels[labels != 0], return_counts=True)
        counts.update({int(value): int(count) for value, count in zip(values, voxels, strict=True)})
        if len(counts) > MAX_LABELS:
            raise ScanError(
                f"holds over {MAX_LABELS} different values, as a scan does. Check whether Image and Mask are "
                "swapped; if they are not, choose a label in the manifest's Label column."
            )
    return counts


def _list_labels(mask: VoxelFile) -> str:
    counts = count_labels(mask)
    if not counts:
        raise ScanError(EMPTY)
    names = [f"{label} ({_millilitres(count * mask.grids[0].voxel_ml)})" for label, count in sorted(counts.items())]
    return f"label{'s' * (len(names) > 1)} {listed(names, MAX_LABELS_LISTED)}"


def _millilitres(volume: float) -> str:
    return f"{volume:.1f} mL" if volume >= 0.1 else f"{volume:.1g} mL"
