"""Sorting slices into stacks: one for each series, or for each phase where a series holds several."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from segmentation_io.dicom import interleaving
from segmentation_io.dicom.reader import SliceReader
from segmentation_io.dicom.slices import Slice
from segmentation_io.errors import ScanError
from segmentation_io.geometry.grid import Vector
from segmentation_io.geometry.stack import normal_of

SAME_PLACE_MM = 0.01
MAX_PHASES = 4  # that instance numbers alone may tell apart
PAUSE_SECONDS, DAY_SECONDS = 5, 86_400
SAME_PLANE_PIXELS = 0.1  # the drift across a slice up to which two orientations and pixel sizes are one


def stacks(slices: list[Slice]) -> list[list[Slice]]:
    """Each stack is in order of position. One whose phases cannot be told apart keeps its repeated positions."""
    found = []
    for series in _grouped(slices, _series_key):
        for parallel in _by_orientation(series):
            found += _phases(_without_copies(parallel))
    return found


def has_repeats(stack: list[Slice]) -> bool:
    """Whether two of the slices lie at one position."""
    return len(_by_position(stack)) < len(stack)


def slices_overlap(stack: list[Slice]) -> bool:
    """Whether slices lie much closer than they are thick, as interleaved phases and overlapping reconstructions do."""
    thickness = stack[0].scanner.slice_thickness or np.inf
    return bool(np.ptp(_heights(stack)) < 0.75 * thickness * (len(stack) - 1))


def _series_key(part: Slice) -> Hashable:
    series = part.series or part.description
    return part.patient, part.frame_of_reference, series, part.series_number, part.modality, part.shape, part.capture


def _grouped(slices: Iterable[Slice], key: Callable[[Slice], Any]) -> list[list[Slice]]:
    groups = defaultdict(list)
    for part in slices:
        groups[key(part)].append(part)
    return [groups[name] for name in sorted(groups)]


def _by_orientation(series: list[Slice]) -> list[list[Slice]]:
    groups: list[list[Slice]] = []
    for same in _grouped(series, lambda part: part.steps.tobytes()):
        steps = same[0].steps
        limit = SAME_PLANE_PIXELS * np.linalg.norm(steps[0]) / max(*same[0].shape, 1)
        if near := next((group for group in groups if np.abs(group[0].steps - steps).max() < limit), None):
            near += same
        else:
            groups.append(same)
    return groups


def _heights(stack: list[Slice]) -> Vector:
    return np.array([part.position for part in stack]) @ normal_of(stack[0].steps)


def _by_position(stack: list[Slice]) -> list[list[Slice]]:
    heights = _heights(stack)
    order = np.argsort(heights, kind="stable")
    breaks = [0, *np.flatnonzero(np.diff(heights[order]) > SAME_PLACE_MM) + 1, len(stack)]
    return [[stack[index] for index in order[start:stop]] for start, stop in pairwise(breaks)]


def _without_copies(stack: list[Slice]) -> list[Slice]:
    """Of the copies of one instance, the best: lossless, and not cut short. One with other pixels is no copy."""
    kept = []
    for here in _by_position(stack):
        for copies in _grouped(here, lambda part: (part.instance or str(part.path), part.acquisition, part.order)):
            best = copies if len(copies) == 1 else sorted(copies, key=lambda c: (c.lossy, -c.path.stat().st_size))
            kept += [best[0], *(other for other in best[1:] if _contradicts(other, best[0]))]
    return kept


def _contradicts(copy: Slice, best: Slice) -> bool:
    """Anonymisers and processing tools can leave one UID on different pixels."""
    try:
        return not SliceReader().is_lossy(copy) and not _are_copies([[copy, best]])
    except ScanError:
        return False


def _phases(stack: list[Slice]) -> list[list[Slice]]:
    places = _by_position(stack)
    repeats = len(places) < len(stack)
    if repeats and _are_copies(places):
        return _phases([here[0] for here in places])
    keys: list[Callable[[Slice], Any]] = [
        lambda part: (part.description, part.reconstruction),
        lambda part: part.acquisition,
        lambda part: part.path.parent if repeats or not part.series else None,
        lambda part: part.scanner.slice_thickness or 0,
    ]
    for parts in [*(_grouped(stack, key) for key in keys), _between_pauses(stack)]:
        # Phases need not repeat positions: their slices may fall between each other's.
        if len(parts) > 1 and (repeats or min(map(len, parts)) > 2) and len(passes := _passes(parts)) > 1:
            return [phase for one in passes for phase in _phases(one)]
    if not repeats and len(runs := _instance_runs(stack)) > 1 and len(passes := _passes(runs)) > 1:
        # One scan may be numbered in two sweeps as well, so the voxels have the last word.
        return passes if alternates(stack) else [stack]
    if all(len({part.order for part in here}) == len(here) == len(places[0]) for here in places):
        ranked = [sorted(here, key=lambda part: part.order) for here in places]
        return [list(phase) for phase in zip(*ranked, strict=True)]
    return [stack]


def _between_pauses(stack: list[Slice]) -> list[list[Slice]]:
    """CT alone: MR acquires every second slice of one volume in a pass of its own."""
    times = [re.match(r"(\d\d):?(\d\d):?(\d\d)", part.order[0]) for part in stack]
    seconds = [3600 * int(time[1]) + 60 * int(time[2]) + int(time[3]) for time in times if time]
    if len(seconds) < len(stack) or stack[0].modality != "CT":
        return [stack]
    elapsed = (np.array(seconds) - seconds[0] + DAY_SECONDS // 2) % DAY_SECONDS  # across midnight too
    order = np.argsort(elapsed, kind="stable")
    pauses = np.flatnonzero(np.diff(elapsed[order]) > PAUSE_SECONDS) + 1
    return [[stack[index] for index in run] for run in np.split(order, pauses)]


def _instance_runs(stack: list[Slice]) -> list[list[Slice]]:
    """The sweeps through the patient that the instance numbers make, if they make a few long ones."""
    numbers = np.array([part.order[1:] for part in stack])
    order = np.lexsort(numbers.T[::-1])
    moves = np.diff(order)
    backwards = np.flatnonzero(moves * np.sign(np.median(moves) if len(moves) else 0) < 0)
    runs = np.split(order, backwards + 1)
    if len(runs) > MAX_PHASES or min(map(len, runs)) < 3 or stack[0].modality != "CT":
        return [stack]
    return [[stack[index] for index in run] for run in runs]


def alternates(stack: list[Slice]) -> bool:
    """Whether the voxels of a stack's middle slices show interleaved phases."""
    reader = SliceReader()
    compared = interleaving.around(len(stack) // 2, len(stack))
    try:
        return interleaving.alternate([reader.values(stack[index]) for index in compared])
    except ScanError:
        return False  # the damage is reported if this series is the one chosen


def _are_copies(places: list[list[Slice]]) -> bool:
    """Whether every repeated position repeats its pixels too, as when an export gives copies new UIDs."""
    reader = SliceReader()
    return all(
        np.array_equal(reader.values(one), reader.values(other)) for here in places for one, other in pairwise(here)
    )


def _passes(parts: list[list[Slice]]) -> list[list[Slice]]:
    """Successive parts joined until one covers ground again, since an axial scan numbers each rotation anew."""
    passes: list[list[Slice]] = []
    for part in parts:
        if passes and not _overlap(passes[-1], part):
            passes[-1] = passes[-1] + part
        else:
            passes.append(part)
    return [[part for here in _by_position(one) for part in here] for one in passes]


def _overlap(one: list[Slice], other: list[Slice]) -> bool:
    first, second = np.split(_heights(one + other), [len(one)])
    return bool(max(first.min(), second.min()) <= min(first.max(), second.max()) + SAME_PLACE_MM)
