"""A region's largest slice with its outline, and the figures that give a wrong mask away."""

import io
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from radiomics_pipeline.batch.measurement import Preview
from segmentation_io import Case, Region, Volume

CONTEXT_VOXELS = 22  # around the region, in its slice
PIXELS = 176
OUTLINE = (255, 72, 40)  # shows on bone and on air
WINDOWS = {"soft tissue": (-160, 240), "lung": (-1150, 250)}


def make_preview(case: Case, volume: Volume, region: Region, settings: dict[str, Any]) -> Preview:
    start = np.subtract(region.start, volume.start)
    values = volume.voxels[tuple(map(slice, start, start + region.inside.shape))][region.inside]
    level = int(np.argmax(np.count_nonzero(region.inside, axis=(1, 2))))
    plane = volume.voxels[start[0] + level]
    inside = np.zeros(plane.shape, bool)
    inside[tuple(map(slice, start[1:], start[1:] + region.inside.shape[1:]))] = region.inside[level]
    box = _view(inside, volume.spacing[1:])
    plane, inside = np.nan_to_num(plane[box].astype(np.float32)), inside[box]
    window, limits = _window(plane, inside, hounsfield=not case.not_hounsfield)
    millimetres = np.multiply(plane.shape, volume.spacing[1:])
    return Preview(
        millilitres=float(len(values) * np.prod(volume.spacing) / 1000),
        mean=float(values.mean(dtype=float)),
        spacing=[float(step) for step in volume.spacing[::-1]],
        components=int(ndimage.label(region.inside, np.ones((3, 3, 3)))[1]),
        grey_levels=_grey_levels(values, settings),
        notes=list(dict.fromkeys(case.notes)),
        window=window,
        width=float(millimetres.max()),
        picture=_draw(plane, inside, limits, millimetres),
        scanner=asdict(case.scanner),
    )


def _view(inside: NDArray[np.bool_], spacing: tuple[float, ...]) -> tuple[slice, ...]:
    """A square around the outline, as far as the scan was read."""
    spans = [np.flatnonzero(inside.any(axis=axis))[[0, -1]] for axis in (1, 0)]
    longest = max((last - first + 1) * step for (first, last), step in zip(spans, spacing, strict=True))
    half = longest / 2 + max(CONTEXT_VOXELS * min(spacing), longest / 4)
    return tuple(
        slice(max(round(span.mean() - half / step), 0), round(span.mean() + half / step) + 1)
        for span, step in zip(spans, spacing, strict=True)
    )


def _window(
    plane: NDArray[np.float32], inside: NDArray[np.bool_], *, hounsfield: bool
) -> tuple[str, tuple[float, float]]:
    """Fixed windows, so that the same grey is the same tissue from one case to the next."""
    if not hounsfield:
        low, high = np.percentile(plane, [1, 99])
        return "own range", (float(low), float(high if high > low else low + 1))
    # A soft-tissue mass beside a lung base or a gas bubble keeps its own window.
    in_lung = np.mean((plane > -950) & (plane < -400)) > 0.15 and np.mean(plane[inside] < -160) > 0.03
    name = "lung" if in_lung else "soft tissue"
    return name, WINDOWS[name]


def _grey_levels(values: NDArray[Any], settings: dict[str, Any]) -> int | None:
    if settings.get("normalize") or settings.get("binCount"):
        return None
    width = settings.get("binWidth", 25)
    return int(float(values.max()) // width - float(values.min()) // width) + 1


def _draw(
    plane: NDArray[np.float32], inside: NDArray[np.bool_], limits: tuple[float, float], millimetres: NDArray[Any]
) -> bytes:
    height, width = (max(round(side * PIXELS / millimetres.max()), 1) for side in millimetres)
    grey = Image.fromarray(np.interp(plane, limits, (0, 255)).astype(np.uint8))
    picture = grey.resize((width, height), Image.Resampling.BILINEAR).convert("RGB")
    # The box filter keeps a region that is thinner than a pixel of the picture.
    filled = np.asarray(Image.fromarray(inside.astype(np.float32)).resize((width, height), Image.Resampling.BOX)) > 0
    around = np.pad(filled, 1)
    interior = around[:-2, 1:-1] & around[2:, 1:-1] & around[1:-1, :-2] & around[1:-1, 2:]
    picture.paste(OUTLINE, mask=Image.fromarray(filled & ~interior))
    picture.save(file := io.BytesIO(), "JPEG", quality=80, subsampling=0)
    return file.getvalue()
