"""A folder of DICOM files, or one multi-frame file, as a scan."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmentation_io.dicom import interleaving
from segmentation_io.dicom.choice import choose, provenance
from segmentation_io.dicom.phases import alternates, has_repeats, slices_overlap, stacks
from segmentation_io.dicom.reader import SliceReader
from segmentation_io.dicom.slices import Slice, find_slices, rescaled_padding, rescaled_range, rescaled_type
from segmentation_io.errors import ScanError
from segmentation_io.formats.opening import files_under
from segmentation_io.geometry.stack import Stack
from segmentation_io.provenance import Provenance
from segmentation_io.scan import Scan

INTERLEAVED = (
    "holds slices of different phases in turn: its values swing back and forth from slice to slice, and nothing in "
    "the headers tells the phases apart. Export each phase to a folder of its own."
)
LOSSY = "has been through lossy compression, which changes texture. Export the original, uncompressed or lossless."


@dataclass(frozen=True)
class SeriesVoxels:
    """The values of a sorted series, decoded one slice at a time."""

    slices: list[Slice]

    @property
    def _is_whole(self) -> bool:
        return all(rescaled_type(part) is np.int32 for part in self.slices)

    @property
    def itk_type(self) -> np.dtype[Any]:
        """The smallest type that holds whatever the rescaled bits could."""
        if not self._is_whole:
            return np.dtype(np.float64)
        ends = [end for part in self.slices for end in rescaled_range(part)]
        kinds = (np.int8, np.int16, np.int32) if min(ends) < 0 else (np.uint8, np.uint16, np.uint32)
        return np.dtype(next(k for k in kinds if np.iinfo(k).min <= min(ends) and max(ends) <= np.iinfo(k).max))

    def slabs(self, wanted: slice | None = None) -> Iterator[tuple[int, NDArray[Any]]]:
        """Each slice's index with its rescaled values [1, y, x]. Slices outside `wanted` may be left out."""
        return ((index, slab) for index, slab, _ in self.slabs_for([wanted or slice(None)]))

    def slabs_for(self, runs: Sequence[slice]) -> Iterator[tuple[int, NDArray[Any], list[bool]]]:
        """As `slabs` for several runs of slices, with which of them want each slice. None is decoded twice."""
        reader, whole, everything = SliceReader(), self._is_whole, range(len(self.slices))
        focused = [everything[run] for run in runs]
        # With a fractional slope, only all the slices can tell whether the values are whole numbers.
        wanted = focused if whole else [everything] * len(runs)
        compared = [interleaving.around((focus.start + focus.stop) // 2, len(self.slices)) for focus in focused]
        unchecked, kept = dict.fromkeys(zip(compared, wanted, strict=True)), {}
        for index in sorted(set[int]().union(*wanted)):
            values = reader.values(self.slices[index])
            if reader.is_lossy(self.slices[index]):
                raise ScanError(LOSSY)
            slab = values[None] if whole else values[None].astype(np.float64, copy=False)
            yield index, slab, [index in run for run in wanted]
            # Each run is checked as soon as its middle has passed, so that few slices are kept.
            kept[index] = values
            for middle, run in [(middle, run) for middle, run in unchecked if index == min(middle[-1], run[-1])]:
                self._require_one_acquisition(middle, {at: kept[at] for at in middle if at in run}, reader)
                del unchecked[middle, run]
            kept = {at: plane for at, plane in kept.items() if any(at in middle for middle, _ in unchecked)}

    def _require_one_acquisition(self, compared: range, kept: dict[int, NDArray[Any]], reader: SliceReader) -> None:
        if self.slices[0].modality != "CT":
            return  # MR acquires every second slice of one volume in a pass of its own
        # Slices that the region does not need are decoded only where the headers leave room for a second phase.
        if slices_overlap(self.slices[compared.start : compared.stop]):
            with suppress(ScanError):
                kept |= {index: reader.values(self.slices[index]) for index in compared if index not in kept}
        if interleaving.alternate([kept[index] for index in sorted(kept)]):
            raise ScanError(INTERLEAVED)


def open_series(path: Path, series: str | None, masks: Sequence[Provenance], headers: dict | None = None) -> Scan:
    """The scan in a folder or a multi-frame file. Of several, `series` chooses, or else the `masks` do.

    Calls that share a dict of `headers` read a folder's headers once.
    """
    headers = {} if headers is None else headers
    if path not in headers:
        headers[path] = find_slices(files_under(path))
    found, damaged = headers[path]
    if not found:
        _refuse_empty(path, damaged=any(one.is_slice for one in damaged))
    chosen, notes = choose(stacks(found), series, masks)
    slices = chosen.slices
    if has_repeats(slices):
        raise ScanError(
            "has different slices at one position, and nothing in their headers tells the phases apart. "
            "Export each phase to a folder of its own."
        )
    if any(part.lossy for part in slices):
        raise ScanError(LOSSY)
    first = slices[0]
    lost = [one for one in damaged if one.may_be_lost_from(slices)]
    if lost:
        notes.append(f"Damaged or empty files were passed over: {len(lost)}.")
    positions = np.array([part.position for part in slices])
    stack = Stack.of(positions, first.steps, first.shape, first.scanner.slice_thickness or 1)
    # Phases whose slices lie close to each other's leave what looks like a gap after every pair.
    if stack.missing.sum() >= len(slices) / 4 and first.modality == "CT" and alternates(slices):
        raise ScanError(INTERLEAVED)
    suspect = stack.missing & bool(lost)
    suspect[[0, -1]] = any(one.is_slice for one in lost)  # a slice lost from either end leaves no gap
    return Scan(
        SeriesVoxels(slices),
        stack.grid,
        stack,
        provenance=provenance(slices),
        notes=tuple(notes),
        not_hounsfield=next((part.not_hounsfield for part in slices if part.not_hounsfield), None),
        suspect_slices=tuple(np.flatnonzero(suspect).tolist()),
        padding=frozenset(rescaled_padding(part) for part in slices if part.padding),
        scanner=slices[len(slices) // 2].scanner,
        series=chosen.title,
    )


def _refuse_empty(path: Path, *, damaged: bool) -> None:
    if damaged:
        raise ScanError("is damaged, or its slices do not state their position and pixel size. Export it again.")
    if path.is_dir():
        raise ScanError(
            "is a folder with no DICOM scan in it (scouts, reports and masks do not count). "
            "Give the folder of the CT series, or a NIfTI, NRRD or MetaImage file."
        )
    raise ScanError(
        "is a DICOM file but not a scan. Give the folder of the CT series, and check that Image and Mask are not "
        "swapped."
    )
