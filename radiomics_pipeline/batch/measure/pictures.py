"""A region in three planes and through its slices: grey JPEG sheets, with outlines as SVG paths to lay over them."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from radiomics_pipeline.batch.measure.measurement import Sheet
from segmentation_io import Region, Volume

WINDOWS = {"soft tissue": (-160, 240), "lung": (-1150, 250)}
MOST_SLICES, COLUMNS = 12, 6
_SURROUNDINGS = 16  # mm to either side of the region's longest extent
_PLANE_PIXELS, _SLICE_PIXELS, _FEWEST_PIXELS = 176, 112, 48
_BEYOND_SCAN = 40  # a flat grey, so that the end of a scan is not taken for air

Indices = NDArray[np.intp]


class View:
    """Square tiles centred on a region: three planes at one scale, and slices at one that suits their outlines.

    On LPS axes they lie as radiologists expect: the patient's right on the left, the front or the head at the top, and
    in the sagittal plane the front on the left.
    """

    def __init__(self, volume: Volume, region: Region) -> None:
        self._volume, self._region = volume, region
        widths = np.multiply(region.inside.shape, volume.spacing) + 2 * _SURROUNDINGS
        self.width = float(widths.max())
        self._widest = [
            region.start[axis] + _widest(region.inside.sum(axis=others))
            for axis, others in enumerate([(1, 2), (0, 2), (0, 1)])
        ]
        first, last = region.start[0], region.start[0] + len(region.inside) - 1
        within = np.linspace(last, first, min(len(region.inside), MOST_SLICES - 2)).round().astype(int).tolist()
        # The slice beyond each end shows whether the lesion goes on.
        self.slices = [level for level in (last + 1, *within, first - 1) if 0 <= level < volume.scan_shape[0]]
        self._plane_grid = self._grid(self.width, _PLANE_PIXELS)
        self._slice_grid = self._grid(widths[1:].max(), _SLICE_PIXELS)

    def _grid(self, width: float, most_pixels: int) -> list[Indices]:
        """For each axis, the scan's voxel under each pixel. Where there is room, a pixel is a voxel of the slice."""
        spacing, region = self._volume.spacing, self._region
        across = int(np.ceil(width / min(spacing[1:])))
        pixels = min(across * -(-_FEWEST_PIXELS // across), most_pixels)
        millimetres = (np.arange(pixels) - (pixels - 1) / 2) * across * min(spacing[1:]) / pixels
        # The small addition settles pixels that fall exactly between two voxels, all in the same way.
        z, y, x = (
            np.floor(start + size / 2 + millimetres / step + 1e-6).astype(np.intp)
            for start, size, step in zip(region.start, region.inside.shape, spacing, strict=True)
        )
        return [z[::-1], y, x]

    def _tiles(self, array: NDArray[Any], start: tuple[int, ...], beyond: float) -> list[NDArray[Any]]:
        """The planes and the slices [tiles, rows, columns] of an array that begins at `start` in the scan."""
        (z, y, x), (axial, coronal, sagittal) = self._plane_grid, np.array(self._widest)[:, None]
        planes = [
            _take(array, start, indices, beyond).reshape(len(x), len(x))
            for indices in ([axial, y, x], [z, coronal, x], [z, y, sagittal])
        ]
        return [np.stack(planes), _take(array, start, [np.array(self.slices), *self._slice_grid[1:]], beyond)]

    def outlines(self, region: Region) -> list[str]:
        """Any region's outline on the planes and on the slices."""
        return [_path(_sheet(tiles)) for tiles in self._masks(region)]

    def _masks(self, region: Region) -> list[NDArray[np.bool_]]:
        return self._tiles(region.inside, region.start, False)

    def draw(self, *, hounsfield: bool) -> tuple[str, list[Sheet]]:
        """The window's name, and the sheets of planes and of slices."""
        images, masks = self._tiles(self._volume.voxels, self._volume.start, np.nan), self._masks(self._region)
        window, limits = _window(images[0][0], masks[0][0], hounsfield=hounsfield)
        return window, [_drawn(tiles, mask, limits) for tiles, mask in zip(images, masks, strict=True)]

    def draw_planes(self, window: str, outlined: Region) -> Sheet:
        """The planes alone, in a window that `draw` has named, with any region's outline."""
        [planes, _], [mask, _] = self._tiles(self._volume.voxels, self._volume.start, np.nan), self._masks(outlined)
        return _drawn(planes, mask, WINDOWS.get(window) or _window(planes[0], mask[0], hounsfield=False)[1])


def _drawn(tiles: NDArray[Any], mask: NDArray[np.bool_], limits: tuple[float, float]) -> Sheet:
    low, high = limits
    levels = np.clip((tiles - low) * (255 / (high - low)), 0, 255)
    levels[np.isnan(levels)] = _BEYOND_SCAN
    return Sheet(_jpeg(_sheet(levels.astype(np.uint8))), _path(_sheet(mask)), tiles.shape[1], *_layout(len(tiles)))


def _widest(areas: NDArray[Any]) -> int:
    """The middle one of the largest sections."""
    largest = np.flatnonzero(areas == areas.max())
    return int(largest[len(largest) // 2])


def _take(array: NDArray[Any], start: tuple[int, ...], indices: list[Indices], beyond: float) -> NDArray[Any]:
    """The voxels at every combination of the indices, each of which runs in one direction."""
    taken = np.full([len(index) for index in indices], beyond, bool if array.dtype == bool else np.float32)
    box = []
    # The axis with the fewest indices goes first, so that little is copied.
    for axis in sorted(range(3), key=lambda axis: len(indices[axis])):
        index = indices[axis] - start[axis]
        [present] = ((index >= 0) & (index < array.shape[axis])).nonzero()
        if not len(present):
            return taken
        array = array[(*[slice(None)] * axis, index[present])]
        box.append((axis, slice(present[0], present[-1] + 1)))
    taken[tuple(part for _, part in sorted(box))] = array
    return taken


def _window(
    plane: NDArray[np.float32], inside: NDArray[np.bool_], *, hounsfield: bool
) -> tuple[str, tuple[float, float]]:
    """Fixed windows, so that the same grey is the same tissue from one case to the next."""
    values = plane[np.isfinite(plane)]
    if not hounsfield:
        low, high = np.percentile(values, [1, 99]) if len(values) else (0, 1)
        return "own range", (float(low), float(high if high > low else low + 1))
    # A soft-tissue mass beside a lung base or a gas bubble keeps its own window.
    lung_around = np.count_nonzero((values > -950) & (values < -400)) > 0.15 * len(values)
    lung_within = np.count_nonzero(plane[inside] < -160) > 0.03 * np.count_nonzero(inside)
    name = "lung" if lung_around and lung_within else "soft tissue"
    return name, WINDOWS[name]


def _layout(tiles: int) -> tuple[int, int]:
    columns = min(tiles, COLUMNS)
    return columns, -(-tiles // columns)


def _sheet(tiles: NDArray[Any]) -> NDArray[Any]:
    """The tiles in rows, each within a blank frame that parts it from the next."""
    (columns, rows), side = _layout(len(tiles)), tiles.shape[1]
    framed = np.zeros((rows * columns, side, side), tiles.dtype)
    framed[: len(tiles), 1:, 1:] = tiles[:, 1:, 1:]
    return framed.reshape(rows, columns, side, side).swapaxes(1, 2).reshape(rows * side, columns * side)


def _path(mask: NDArray[np.bool_]) -> str:
    """An SVG path along the borders of a mask's pixels.

    Along any row or column, the corners of the border pair up into its straight stretches.
    """
    padded = np.zeros(np.add(mask.shape, 2), bool)
    padded[1:-1, 1:-1] = mask
    changes = padded[1:] ^ padded[:-1]
    rows, columns = np.divmod(np.flatnonzero(changes[:, 1:] ^ changes[:, :-1]), mask.shape[1] + 1)
    corners, by_column = np.arange(len(rows)), np.argsort(columns, kind="stable")
    partners = np.empty_like(corners)
    partners[by_column] = by_column[corners ^ 1]
    x, y, above_or_below = columns.tolist(), rows.tolist(), partners.tolist()
    drawn, parts = [False] * len(x), []
    for corner in range(0, len(x), 2):
        if not drawn[corner]:
            parts.append(f"M{x[corner]} {y[corner]}")
        while not drawn[corner]:
            beside = corner ^ 1
            drawn[corner] = drawn[beside] = True
            following = above_or_below[beside]
            parts.append(f"h{x[beside] - x[corner]}v{y[following] - y[beside]}")
            corner = following
    return "".join(parts)


def _jpeg(grey: NDArray[np.uint8]) -> bytes:
    Image.fromarray(grey).save(file := io.BytesIO(), "JPEG", quality=75)
    return file.getvalue()
