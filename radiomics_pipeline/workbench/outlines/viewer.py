"""The viewer's data routes, for any step that has a manifest's row to show.

    add_viewer(STEP, "/scan/{number:int}", lambda visit: (entry, protocol))

A template then holds `{% from "outlines/viewer.html" import viewer %}` and `{{ viewer("/clinic/scan/3") }}`.
"""

import math
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from starlette.responses import JSONResponse, Response

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.web import Step, Visit, reworded

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from radiomics_pipeline.batch.measure.entry import Entry
    from radiomics_pipeline.batch.quality.viewing import ViewedScan
    from radiomics_pipeline.recipe.protocol import Protocol
    from segmentation_io import Case, Region

type Finder = Callable[[Visit], tuple[Entry, Protocol | None]]

_SCANS_KEPT = 4  # the one shown, its neighbours and another phase, each with the tumour's slices alone
_MOST_SLICES = 64  # in one answer


def add_viewer(step: Step, path: str, find: Finder, maps: Callable[[Study], Path | None] = lambda _: None) -> None:
    """Serve the row that `find` gives, with the protocol that measures it, under this path of the step.

    `maps` gives the folder of the row's voxel maps, if there is one.
    """

    def about(visit: Visit) -> Response:
        from radiomics_pipeline.workbench.outlines.overlays import overlays_of

        entry, protocol = find(visit)
        scan, version = _opened(visit, entry, protocol)
        overlays = overlays_of(entry, protocol, maps(visit.study))
        return JSONResponse(_description(scan.near()) | {"version": version, "overlays": overlays})

    def slices(visit: Visit) -> Response:
        scan = _unchanged(visit, *find(visit))
        first, stop = (
            int(text) if (text := visit.query.get(name, "")).isdecimal() else -1 for name in ("first", "stop")
        )
        if not 0 <= first < stop <= min(first + _MOST_SLICES, scan.near().volume.scan_shape[0]):
            raise InputError("the scan has no such slices. Reload the page.")
        voxels = scan.slices(first, stop)
        if voxels.dtype == "int64":  # A browser has no plain array of these.
            voxels = voxels.astype(float)
        return _voxels(voxels)

    def overlay(visit: Visit) -> Response:
        from radiomics_pipeline.batch.maps.reading import read_map
        from radiomics_pipeline.batch.quality.layers import part_colours
        from radiomics_pipeline.workbench.outlines.overlays import MAP_KEY, maps_of, overlays_of

        (entry, protocol), key, folder = find(visit), visit.query.get("key", ""), maps(visit.study)
        scan = _unchanged(visit, entry, protocol)
        if key.startswith(MAP_KEY) and (file := maps_of(entry, protocol, folder).get(key.removeprefix(MAP_KEY))):
            return _voxels(read_map(visit.study.allowed(file), scan.near()))
        if key not in {offered["key"] for offered in overlays_of(entry, protocol, None)}:
            raise InputError("it is no longer among the measurements. Reload the page.")
        if not (parts := scan.parts(key)):
            raise InputError("this tumour is too small or too uniform to divide.")
        colours, voxel = part_colours(key, list(parts), protocol), math.prod(scan.near().volume.spacing)
        drawn = [_outline(part, voxel) | {"name": title, "colour": colours[title]} for title, part in parts.items()]
        return JSONResponse({"parts": drawn})

    step.get(f"{path}/about")(_explaining(about))
    step.get(f"{path}/slices")(_explaining(slices))
    step.get(f"{path}/overlay")(_explaining(overlay))


def _voxels(voxels: NDArray[Any]) -> Response:
    headers = {"X-Voxel-Type": voxels.dtype.name, "Cache-Control": "no-store"}
    return Response(voxels.data.cast("B"), headers=headers, media_type="application/octet-stream")


def _explaining(handler: Callable[[Visit], Response]) -> Callable[[Visit], Response]:
    """A scan that cannot be read is an ordinary answer, which the viewer shows in place of the pictures."""

    def answer(visit: Visit) -> Response:
        try:
            return handler(visit)
        except InputError as error:
            return JSONResponse({"problem": reworded(str(error))})
        except MemoryError:
            return JSONResponse({"problem": "there is not enough memory. Close other programs, and reload the page."})

    return answer


_opening = Lock()


def _opened(visit: Visit, entry: Entry, protocol: Protocol | None) -> tuple[ViewedScan, str]:
    """The row's scan, and a version that changes with any of its files."""
    from xxhash import xxh3_64_hexdigest

    from radiomics_pipeline.batch.protocols import read_protocol

    paths = [path for path in (entry.image, entry.mask, entry.mask2) if path]
    settings = (protocol or read_protocol("ct-107")).model_dump_json()
    states = [_state(visit, path) for path in paths]
    version = xxh3_64_hexdigest(repr((entry, settings, states)).encode())
    with _opening:
        return _scan(entry, settings, version), version


def _unchanged(visit: Visit, entry: Entry, protocol: Protocol | None) -> ViewedScan:
    scan, version = _opened(visit, entry, protocol)
    if visit.query.get("version") != version:
        raise InputError("the files have changed since this page was opened. Reload it.")
    return scan


def _state(visit: Visit, path: Path) -> list[tuple[int, int]]:
    from segmentation_io import ScanError, source_files

    visit.study.allowed(path)
    with suppress(ScanError, OSError):  # The reading says what is wrong with the file.
        # A header may name its voxels' file, and a folder may hold links.
        files = source_files(path)
        for place in {file.parent if path in file.parents and not file.is_symlink() else file for file in files}:
            visit.study.allowed(place)
        return [(state.st_size, state.st_mtime_ns) for state in map(Path.stat, files)]
    return []


@lru_cache(_SCANS_KEPT)
def _scan(entry: Entry, settings: str, version: str) -> ViewedScan:
    from radiomics_pipeline.batch.quality.viewing import ViewedScan
    from radiomics_pipeline.recipe.protocol import Protocol

    return ViewedScan(entry, Protocol.model_validate_json(settings))


def _description(case: Case) -> dict[str, Any]:
    volume = case.volume
    return {
        "shape": volume.scan_shape,
        "spacing": volume.spacing,
        "near": [volume.start[0], volume.start[0] + len(volume.voxels)],
        "outlines": [_outline(region, math.prod(volume.spacing)) for region in case.regions],
        "hounsfield": not case.not_hounsfield,
        "series": case.series,
        "notes": [*([f"The scan {case.not_hounsfield}."] if case.not_hounsfield else []), *case.notes],
    }


def _outline(region: Region, voxel_volume: float) -> dict[str, Any]:
    import numpy as np

    # The viewer opens on the largest slice, at a voxel that is inside even if the outline is a ring.
    level = int(region.inside.sum(axis=(1, 2)).argmax())
    inside = np.argwhere(region.inside[level])
    central = inside[np.square(inside - inside.mean(axis=0)).sum(axis=1).argmin()]
    return {
        "name": region.name,
        "start": region.start,
        "shape": region.inside.shape,
        "centre": np.add(region.start, [level, *central]).tolist(),
        "millilitres": int(region.inside.sum()) * voxel_volume / 1000,
        "bits": b64encode(np.packbits(region.inside).tobytes()).decode(),
    }
