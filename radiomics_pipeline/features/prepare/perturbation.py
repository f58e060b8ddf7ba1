"""A scan and its regions as they might have been acquired and drawn on another day."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse

from radiomics_pipeline.features.parameters.checking import Parameters
from radiomics_pipeline.features.prepare import resampling
from radiomics_pipeline.features.prepare.outlines import Outline, cropped
from radiomics_pipeline.recipe.regions import Perturbations
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io.volume import Region, Volume, as_index

_SPLINE_GAIN = 0.5**1.5  # the SD, at the voxels, of a cubic spline whose coefficients are white noise of SD 1
_MEDIAN_OF_HALF_NORMAL = 0.6745
_SURROUNDINGS = 40  # voxels that are perturbed around a region when the filters see the whole scan
_SPARE = 8  # voxels, over which the influence of the window's edge on the spline falls to 3e-5


@dataclass(frozen=True)
class Perturbation:
    """One change of a scan and its outline: a shift, a turn, growth or shrinkage, and added noise."""

    shift: NDArray[np.float64]  # voxels [z, y, x]
    angle: float  # radians
    growth: float  # mm
    noise: float
    seed: int

    @classmethod
    def draw(cls, limits: Perturbations, *, seed: int, number: int) -> Perturbation:
        """The same for every patient, as a reader's habits are."""
        rng = np.random.default_rng([seed, number])
        return cls(
            shift=rng.uniform(-1, 1, 3) * limits.shift,
            angle=math.radians(rng.uniform(-1, 1) * limits.rotation),
            growth=(-1) ** number * rng.uniform() * limits.growth,
            noise=limits.noise,
            seed=int(rng.integers(2**63)),
        )

    def redraw(self, outline: Outline) -> Region:
        """Shrinkage is halved until it leaves half of the mask, so that a thin wall survives it."""
        distance = self.growth
        while abs(distance) > 0.01:
            region = outline.grown(distance)
            if 2 * np.count_nonzero(region.inside) >= np.count_nonzero(outline.region.inside):
                return region
            distance /= 2
        return outline.region


class Perturber:
    """Holds what all perturbations of one volume share.

    Regions may reach `beyond` voxels [z, y, x] past `region`. Around each, the scan is perturbed as far as `parameters`
    look, and for at least `least_margin` voxels. With `direct`, it may go straight to the grid that they resample to.
    """

    def __init__(
        self,
        volume: Volume,
        region: Region,
        parameters: Parameters,
        *,
        beyond: NDArray[np.intp],
        direct: bool,
        least_margin: tuple[int, int, int] = (0, 0, 0),
    ) -> None:
        self._volume, self._region, self._parameters = volume, region, parameters
        self._least_margin = least_margin
        # Going straight to the grid that is measured interpolates once, as the unperturbed reading does.
        spline = parameters.resamples and parameters.setting("interpolator") == "sitkBSpline"
        self._direct = direct and spline and not parameters.normalizes
        self._pad = _SURROUNDINGS if parameters.crop_pad is None else parameters.crop_pad
        start = np.subtract(region.start, volume.start)
        margin = beyond + self._margin(_SURROUNDINGS + _SPARE)
        low = np.maximum(start - margin, 0)
        self._window = volume.voxels[tuple(map(slice, low, start + region.inside.shape + margin, strict=True))]
        self._start = low + volume.start
        self._centre = np.add(region.start, np.subtract(region.inside.shape, 1) / 2)

    def _margin(self, for_whole_scan: int) -> NDArray[np.intp]:
        """The voxels [z, y, x] that matter around a region; `for_whole_scan` stands in where the filters see all."""
        return np.maximum(self._parameters.margin(self._volume.spacing) or for_whole_scan, self._least_margin)

    @cached_property
    def _coefficients(self) -> NDArray[np.float32]:
        return ndimage.spline_filter(self._window, output=np.float32, mode="mirror")

    @cached_property
    def _noise(self) -> float:
        """The scan's own, from the finest diagonal detail in the region's box."""
        start = self._region.start - self._start
        box = self._window[
            tuple(map(slice, np.maximum(start - 1, 0), start + self._region.inside.shape + 1, strict=True))
        ]
        detail = np.diff(np.diff(box.astype(float), axis=1), axis=2) / 2
        return float(np.median(np.abs(detail))) / _MEDIAN_OF_HALF_NORMAL if detail.size else 0.0

    def apply(self, change: Perturbation, region: Region) -> tuple[Volume, Region, Parameters]:
        """What to give the engine in place of the volume, the region and the parameters."""
        volume, parameters = self._volume, self._parameters
        target = np.array(parameters.target_spacing(volume.spacing) or volume.spacing)
        measured = np.where(np.array(region.inside.shape) == 1, volume.spacing, target)
        direct = self._direct and not np.allclose(measured, volume.spacing)
        frame = self._turned_box(region, change.angle)
        if direct:
            grid = resampling.grid_positions(volume, frame, measured, pad=self._pad)
        else:
            margin = self._margin(_SURROUNDINGS) + 1
            low = np.maximum(frame.start - margin, volume.start)
            high = np.minimum(margin + frame.start + frame.inside.shape, np.add(volume.start, volume.voxels.shape))
            grid = [np.arange(*ends, dtype=float) for ends in zip(low, high, strict=True)]
        shift = change.shift * measured / volume.spacing
        z = grid[0] + shift[0]
        y, x = self._turned(grid[1][:, None] + shift[1], grid[2] + shift[2], change.angle)
        voxels, inside = self._sample(z, y, x, change), _sample_mask(region, z, y, x)
        if not inside.any():
            raise InputError("the region vanishes when it is moved.")
        if direct:  # the grid is the whole of what the filters are to see
            whole = Volume(voxels, (0, 0, 0), as_index(voxels.shape), tuple(measured.tolist()))
            settings = {"resampledPixelSpacing": None, "preCrop": True, "padDistance": max(voxels.shape)}
            return (
                whole,
                cropped(inside, np.zeros(3, int)),
                replace(parameters, settings=parameters.settings | settings),
            )
        pasted = volume.voxels.copy()
        pasted[tuple(map(slice, low - volume.start, high - volume.start, strict=True))] = voxels
        if parameters.margin(volume.spacing) is not None and not self._covers(moved := cropped(inside, low)):
            whole = replace(volume, voxels=pasted, start=(0, 0, 0), scan_shape=as_index(pasted.shape))
            return whole, _from(moved, volume), parameters
        return replace(volume, voxels=pasted), cropped(inside, low), parameters

    def _covers(self, region: Region) -> bool:
        """Whether the volume holds all that the engine reads around a region that has turned."""
        volume, margin = self._volume, self._margin(_SURROUNDINGS)
        low = np.maximum(region.start - margin, 0)
        high = np.minimum(margin + region.start + region.inside.shape, volume.scan_shape)
        return bool((low >= volume.start).all() and (high - volume.start <= volume.voxels.shape).all())

    def _turned(self, y: NDArray, x: NDArray, angle: float) -> tuple[NDArray, NDArray]:
        aspect, cos, sin = self._volume.spacing[1] / self._volume.spacing[2], math.cos(angle), math.sin(angle)
        y, x = y - self._centre[1], x - self._centre[2]
        return self._centre[1] + cos * y - sin * x / aspect, self._centre[2] + sin * y * aspect + cos * x

    def _turned_box(self, region: Region, angle: float) -> Region:
        """A filled box around where the region will lie."""
        rows, columns = np.nonzero(region.inside.any(axis=0))
        y, x = np.rint(self._turned(rows + region.start[1], columns + region.start[2], -angle)).astype(int)
        shape = (len(region.inside), int(np.ptp(y)) + 1, int(np.ptp(x)) + 1)
        return Region(np.broadcast_to(True, shape), as_index([region.start[0], y.min(), x.min()]))

    def _sample(self, z: NDArray, y: NDArray, x: NDArray, change: Perturbation) -> NDArray:
        """The spline, with noise, on the slices `z` at the points (y, x)."""
        knots, weights, box = [], [], []
        for along, first, length in zip((z, y.ravel(), x.ravel()), self._start, self._window.shape, strict=True):
            cells, shares = resampling.spline_support(along - first, length)
            box.append(slice(cells.min(), cells.max() + 1))
            knots.append(cells - cells.min())
            weights.append(shares.astype(np.float32))
        source = self._coefficients[tuple(box)]
        noise = np.random.default_rng(change.seed).standard_normal(source.shape, np.float32)
        source = source + noise * np.float32(change.noise * self._noise / _SPLINE_GAIN)
        pixels = knots[1][:, :, None] * source.shape[2] + knots[2][:, None, :]
        in_plane = _matrix(pixels, weights[1][:, :, None] * weights[2][:, None, :], source[0].size)
        planes = (in_plane @ source.reshape(len(source), -1).T).T
        values = (_matrix(knots[0], weights[0], len(source)) @ planes).reshape(len(z), *y.shape)
        # Rounded first, as float32's error would otherwise take 1 from a flat region's values.
        return resampling.stored_as(values.astype(float).round(3) if self._whole else values, self._window.dtype)

    @property
    def _whole(self) -> bool:
        return self._window.dtype.kind != "f"


def _from(region: Region, volume: Volume) -> Region:
    return replace(region, start=as_index(np.subtract(region.start, volume.start)))


def _matrix(cells: NDArray, weights: NDArray, length: int) -> sparse.csr_array:
    starts = np.arange(len(cells) + 1) * cells[0].size
    return sparse.csr_array((weights.ravel(), cells.ravel(), starts), shape=(len(cells), length))


def _sample_mask(region: Region, z: NDArray, y: NDArray, x: NDArray) -> NDArray[np.bool_]:
    mask = np.pad(region.inside, 1)
    slices, rows, columns = (
        np.clip(resampling.nearest(along) - first + 1, 0, length - 1)
        for along, first, length in zip((z, y, x), region.start, mask.shape, strict=True)
    )
    return mask[:, rows, columns][slices]
