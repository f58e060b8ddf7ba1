"""Pairing masks with the series of a DICOM study, whose phases are in their descriptions."""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from radiomics_pipeline.batch.discover.codes import Neighbours, codes_differ
from radiomics_pipeline.batch.discover.pairing import Pair, sole_masks
from radiomics_pipeline.batch.discover.roles import Named
from radiomics_pipeline.tables.headers.phases import sole_phase, split_enhanced
from segmentation_io import ScanError
from segmentation_io.listing import SeriesListing, series_in

# A folder with more series than one study has holds several patients.
_MOST_SERIES = 30


class _Series(NamedTuple):
    scan: Named
    name: str  # for the manifest's Series column; "" if the folder holds no other
    phase: str
    listing: SeriesListing


class Studies:
    """The DICOM series below a folder. Their headers are read only where names leave a question open."""

    def __init__(self, folder: Path, items: list[Named], neighbours: Neighbours) -> None:
        self._folder, self._items, self._neighbours = folder, items, neighbours
        self._series = cache(self._read_series)

    def pair_the_rest(self, pairs: list[Pair]) -> list[Pair]:
        """Each unpaired mask goes with the one series that it cites or, failing that, that has its phase."""
        taken = {item for pair in pairs for item in pair.members}
        free = [item for item in self._items if item not in taken]
        scans = [item for item in free if item.dicom and item.role == "scan"]
        drawn: dict[tuple[PurePosixPath, str], list[tuple[_Series, Named]]] = defaultdict(list)
        for mask in free:
            if mask.role != "scan" and (series := self._drawn_on(mask, _scans_near(mask, scans))):
                drawn[series.scan.path, series.name].append((series, mask))
        found = []
        for group in drawn.values():
            series, masks = group[0][0], [mask for _, mask in group]
            members, phase = [series.scan, *masks], series.phase or masks[0].phase
            phase = phase or split_enhanced(series.listing.description)[0]
            home = _shared_start(series.scan, masks[0])
            strange = codes_differ(members) or any(self._neighbours.is_stranger(mask, home) for mask in masks)
            if phase and sole_masks(masks) and not strange:
                found.append(Pair(home, home, phase, series.scan.path, members, series.name))
        return found

    def with_series(self, pair: Pair, *, need_phase: bool) -> Pair:
        """The pair with the series that its mask's phase chooses or, if needed, the phase of its series."""
        scans = [item for item in pair.members if item.dicom and item.role == "scan"]
        if pair.series or (len(scans) == 1 and scans[0].phase) or not (pair.phase or need_phase):
            return pair
        series = self._drawn_on(next(item for item in pair.members if item.role == "mask"), scans)
        if series is None and len(scans) == 1 and len(self._series(scans[0])) == 1:
            [series] = self._series(scans[0])
        if series is None:
            return pair
        return replace(pair, image=series.scan.path, series=series.name, phase=series.phase or pair.phase)

    def _drawn_on(self, mask: Named, scans: list[Named]) -> _Series | None:
        if not (mask.dicom or mask.phase):
            return None
        every = [series for scan in scans for series in self._series(scan)]
        if mask.dicom and (cited := [one for one in every if one.listing.is_cited_by(self._folder / mask.path)]):
            return cited[0] if len(cited) == 1 else None
        alike = [one for one in every if one.phase == mask.phase] if mask.phase else []
        return alike[0] if len(alike) == 1 else None

    def _read_series(self, scan: Named) -> list[_Series]:
        try:
            listings = series_in(self._folder / scan.path)
        except ScanError, OSError:
            return []  # its patient is listed as unpaired, and the others go on
        if len(listings) == 1:
            return [_Series(scan, "", scan.phase or sole_phase(listings[0].description), listings[0])]
        return [_Series(scan, one.name, sole_phase(one.description), one) for one in listings]


def _scans_near(mask: Named, scans: list[Named]) -> list[Named]:
    """The scans that share the mask's case or, for a mask that can cite its series, its nearest folder."""
    near = [scan for scan in scans if all(a == b for a, b in zip(scan.key, mask.key, strict=False))]
    for folder in mask.path.parents if mask.dicom else ():
        near = near or [scan for scan in scans if scan.path.is_relative_to(folder)]
    return near if len(near) <= _MOST_SERIES else []


def _shared_start(scan: Named, mask: Named) -> tuple[str, ...]:
    shared = takewhile(lambda parts: parts[0] == parts[1], zip(scan.key, mask.key, strict=False))
    return scan.case[: len(list(shared))]
