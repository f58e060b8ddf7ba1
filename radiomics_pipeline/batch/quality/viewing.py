"""A manifest's row as a viewer shows it: the voxels and masks that extraction reads, the tumour's slices first."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.batch.manifest import region_of
from radiomics_pipeline.batch.measure.cases import read_entry
from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.batch.measure.windows import margin_for
from radiomics_pipeline.features.sources.registry import sources_of
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io import Case, Region, ScanError, Volume

_WHOLE_SLICES = (16, 2**20, 2**20)  # voxels [z, y, x] around the masks

# Only one whole scan is read or kept at a time, however many are open.
_whole: dict[ViewedScan, Volume] = {}
_whole_lock = Lock()


class ViewedScan:
    """One row, read only as far as it is asked for. Several threads may ask at once."""

    def __init__(self, entry: Entry, protocol: Protocol) -> None:
        region = region_of(entry.region, protocol) or entry.region
        self._entry = replace(entry, region=region, label=entry.label or protocol.label_of(region))
        # The file's own axes would change no voxel, but would leave the directions unknown.
        self._protocol = protocol.model_copy(update={"as_stored": False})
        self._near: Case | None = None
        self._lock = Lock()

    def near(self) -> Case:
        """Return the masks with the slices that hold them. A row that cannot be read raises InputError."""
        with self._lock:
            if self._near is None:
                try:
                    self._near = self._read_near()
                except ScanError as error:
                    if self._entry.mask2 is None:
                        raise InputError(str(error)) from None
                    self._near = self._without_second_reader(error)
            return self._near

    def slices(self, first: int, stop: int) -> NDArray[Any]:
        """Return these whole slices [z, y, x]. What cannot be read of the tumour's own slices is NaN."""
        volume = self.near().volume
        if not volume.start[0] <= first < stop <= volume.start[0] + len(volume.voxels):
            volume = self._read_whole()
        z, y, x = volume.start
        part = volume.voxels[first - z : stop - z]
        if part.shape[1:] == volume.scan_shape[1:]:
            return part
        padded = np.full((len(part), *volume.scan_shape[1:]), np.nan, np.result_type(part.dtype, np.float32))
        padded[:, y : y + part.shape[1], x : x + part.shape[2]] = part
        return padded

    def parts(self, kind: str) -> dict[str, Region]:
        """Return the first reader's rims, or the parts of the added source of this name, by their titles."""
        from radiomics_pipeline.batch.measure.preview import parts_by_kind
        from radiomics_pipeline.features.prepare.outlines import Outline

        protocol = self._protocol
        added = dict(zip(protocol.added_sources, sources_of(protocol)[1:], strict=True))
        added = {name: source for name, source in added.items() if name == kind}
        margin = partial(margin_for, list(added.values()), beyond=protocol.beyond_mask)
        try:
            case = read_entry(replace(self._entry, mask2=None), protocol, margin)
        except ScanError as error:
            raise InputError(str(error)) from None
        rims = {}
        if kind == "rims":
            outline = Outline(case.regions[0], case.volume)
            rims = {rim: outline.rim(rim.width, rim.hu_range)[0] for rim in protocol.named_rims.values()}
        return parts_by_kind(case.volume, case.regions[0], rims, added).get(kind, {})

    def _read_near(self) -> Case:
        with suppress(ScanError):
            return read_entry(self._entry, self._protocol, lambda _: _WHOLE_SLICES)
        # Damage far from the tumour does not stop an extraction, so it must not hide the outline.
        return read_entry(self._entry, self._protocol, lambda spacing: margin_for([], spacing))

    def _without_second_reader(self, problem: ScanError) -> Case:
        alone = ViewedScan(replace(self._entry, mask2=None), self._protocol)
        case = alone.near()
        self._entry = alone._entry
        return replace(case, notes=(f"The second reader's outline cannot be shown: {problem}", *case.notes))

    def _read_whole(self) -> Volume:
        with _whole_lock:
            if (whole := _whole.get(self)) is None:
                _whole.clear()
                try:
                    whole = _whole[self] = read_entry(self._entry, self._protocol, None).volume
                except ScanError as error:
                    raise InputError(str(error)) from None
            return whole
