"""Fitting habitats to a scan as even tissues that the scanner has blurred.

Averages over a window lose a layer of a few millimetres, such as the enhancing shell around a necrotic core. Here the
blur is part of the model, so such a layer is found from the voxels' own values.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.subregions.core import FEWEST_VOXELS_EACH, Mask
from segmentation_io.volume import Spacing

BLURS_MM = (0, 0.4, 0.6, 0.8, 1.1)  # the standard deviations that are tried
LAYERS_MM = (2, 2.5, 3, 4, 5)
HOPELESS = 0.3  # a start that fits so much worse for each voxel, in log likelihood, is given up
LEAST_GAIN = 0.01  # on the same scale; chance gives less, and is not to shrink a uniform tumour's habitat away
OUTSIDE_REACH_MM = 4.0  # over which the tissue outside is taken to be even
ROUNDS = 6
SWEEPS = 3  # over the edges, in each round
COHESION = 0.25  # the log odds that a voxel gains from a neighbour 1 mm away in the same habitat
_REACH = 2  # of the blur, in voxels
_OUTSIDE = -1


class _Fit(NamedTuple):
    blur: float
    means: NDArray
    variances: NDArray
    residuals: NDArray  # of the tumour's voxels
    trust: NDArray  # under 1 on the surface, where the tissue outside is unlikely to be even
    misfit: float  # the negative log likelihood
    grain: float = 1  # so many pixels share their noise, and count as one


def unblur(image: NDArray, inside: Mask, labels: NDArray, count: int, spacing: Spacing) -> NDArray:
    """Habitats from 0 that explain the scan at least as well as `labels`. Both run as in `image[inside]`.

    The search starts from those labels and from layers under the surface.
    """
    tumour = _Tumour(image, inside, count, spacing)
    first = tumour.fit(labels, BLURS_MM)
    if first is None:
        return labels
    needed = first.misfit - LEAST_GAIN * len(labels)
    starts = [(labels, first), *tumour.layers(first.misfit + HOPELESS * len(labels))]
    found = [(one, fit) for one, fit in (tumour.settle(*start) for start in starts) if fit.misfit < needed]
    found.append((labels, first))
    # Ragged edges count by half, or a thin layer would cost more than it explains.
    grain = min(fit.grain for _, fit in found)
    return min(found, key=lambda pair: pair[1].misfit / grain + tumour.raggedness(pair[0]) / 2)[0]


class _Tumour:
    def __init__(self, image: NDArray, inside: Mask, count: int, spacing: Spacing) -> None:
        self._inside, self._count, self._spacing = np.pad(inside, _REACH), count, spacing
        self._values, self._places = image[inside].astype(float), np.flatnonzero(self._inside)
        self._surface = ~ndimage.binary_erosion(self._inside)[self._inside]
        self._rows = np.flatnonzero(self._places[2:] - self._places[:-2] == 2)  # each starts three voxels in a row
        self._least = np.square(np.ptp(self._values) / 200)
        offsets = np.argwhere(np.ones((2 * _REACH + 1,) * 3)) - _REACH
        self._steps = offsets @ (self._inside[0].size, self._inside.shape[2], 1)
        touching = np.abs(offsets).max(axis=1) == 1
        self._neighbours = self._steps[touching]
        self._bonds = COHESION / np.square(offsets[touching] * np.divide(spacing, min(spacing))).sum(axis=1) ** 0.5

    def layers(self, worst: float) -> list[tuple[NDArray, _Fit]]:
        """The equally thick layers that fit best, unless their misfit is above `worst`."""
        depth = ndimage.distance_transform_edt(self._inside, self._spacing)[self._inside] - min(self._spacing) / 2
        tried = [(depth / width).clip(0, self._count - 1).astype(np.int8) for width in LAYERS_MM]
        fits = [(labels, fit) for labels in tried if (fit := self.fit(labels, (0.6,))) and fit.misfit < worst]
        return sorted(fits, key=lambda pair: pair[1].misfit)[:2]

    def settle(self, labels: NDArray, fit: _Fit) -> tuple[NDArray, _Fit]:
        """Move the edges and fit the model in turn."""
        for _ in range(ROUNDS):
            spread = np.einsum("i,j,k->ijk", *self._taps(fit.blur)).ravel()
            felt = spread > 1e-3
            grid = self._laid_out(labels)
            residuals, trust = np.zeros((2, grid.size))
            residuals[self._places], trust[self._places] = fit.residuals, fit.trust
            blur, bonds = (self._steps[felt], spread[felt]), (self._neighbours, self._bonds * fit.grain)
            moved = _move_edges(grid, self._places, residuals, trust, fit.means, fit.variances, *blur, *bonds)
            at = BLURS_MM.index(fit.blur)
            if not (better := self.fit(grid[self._places], BLURS_MM[max(at - 1, 0) : at + 2])):
                break
            labels, fit = grid[self._places], better
            if moved < len(labels) / 1000:
                break
        return labels, fit

    def fit(self, labels: NDArray, blurs: tuple[float, ...]) -> _Fit | None:
        """The best of the blurs, with the habitats' means by least squares. None if a habitat is too small."""
        sizes = np.bincount(labels, minlength=self._count)
        if sizes.min() < FEWEST_VOXELS_EACH:
            return None
        grid = self._laid_out(labels).reshape(self._inside.shape)
        best = min((self._fit(grid, labels, sizes, blur) for blur in blurs), key=lambda fit: fit.misfit)
        return best._replace(grain=self._grain(best.residuals / np.sqrt(best.variances)[labels]))

    def _grain(self, noise: NDArray) -> float:
        """The area of the noise's autocorrelation, taken as Gaussian, from its steps over one and two pixels."""
        if not len(self._rows):
            return 1
        near, far = (np.median(np.square(noise[self._rows + step] - noise[self._rows])) for step in (1, 2))
        likeness = np.linspace(0, 0.9, 19)
        areas = np.square(sum(likeness ** (lag * lag) for lag in range(-6, 7)))
        ratios = (1 - likeness**4) / (1 - likeness)
        return round(float(np.interp(far / near, ratios, areas)), 2) if near else 1

    def raggedness(self, labels: NDArray) -> float:
        """The bonds between neighbours that the edges cut."""
        grid = self._laid_out(labels)
        others = (grid[self._places + step] for step in self._neighbours[:13])  # the rest point the opposite way
        return math.fsum(self._bonds[:13] * [np.sum((other != labels) & (other != _OUTSIDE)) for other in others])

    def _fit(self, grid: NDArray, labels: NDArray, sizes: NDArray, blur: float) -> _Fit:
        shares = np.empty((self._count + 1, len(labels)))
        for number in range(self._count):
            share = (grid == number).astype(np.float32)
            for axis, taps in enumerate(self._taps(blur) if blur else ()):
                share = ndimage.correlate1d(share, taps, axis)
            shares[number] = share.take(self._places)
        shares[-1] = 1 - shares[:-1].sum(axis=0)
        products = np.einsum("in,jn->ij", shares, shares) + 1e-6 * np.eye(len(shares))
        # Rounding keeps the last digits, in which processors differ, from deciding a voxel.
        means = np.linalg.solve(products, np.einsum("in,n->i", shares, self._values)).astype(np.float32).astype(float)
        residuals = self._values - np.einsum("i,in->n", means, shares)
        if blur:  # fat may lie on one side of the tumour and liver on another
            outside = shares[-1]
            residuals -= outside * self._around(residuals * outside) / (self._around(np.square(outside)) + 1e-3)
        squares, trust = np.square(residuals) + self._least, np.ones(len(labels))
        if not self._surface.all():
            trust[self._surface] = min(squares[~self._surface].mean() / squares[self._surface].mean(), 1)
        variances = np.bincount(labels, squares * trust) / sizes
        misfit = (math.fsum(sizes * np.log(variances)) - np.log(trust).sum()) / 2
        return _Fit(blur, means[:-1], variances, residuals, trust, round(misfit, 3))

    def _around(self, values: NDArray) -> NDArray:
        image = np.zeros(self._inside.shape, np.float32)
        image[self._inside] = values
        sides = [2 * int(OUTSIDE_REACH_MM / step) + 1 for step in self._spacing]
        return ndimage.uniform_filter(image, sides, mode="constant").take(self._places)

    def _taps(self, blur: float) -> list[NDArray]:
        """A Gaussian along each axis."""
        taps = np.exp(-np.square(np.outer(self._spacing, np.arange(-_REACH, _REACH + 1)) / max(blur, 1e-3)) / 2)
        return list((taps / taps.sum(axis=1, keepdims=True)).round(9))

    def _laid_out(self, labels: NDArray) -> NDArray:
        grid = np.full(self._inside.size, _OUTSIDE, np.int8)
        grid[self._places] = labels
        return grid


@kernel
def _move_edges(
    labels: NDArray,
    places: NDArray,
    residuals: NDArray,
    trust: NDArray,
    means: NDArray,
    variances: NDArray,
    steps: NDArray,
    spread: NDArray,
    neighbours: NDArray,
    bonds: NDArray,
) -> int:
    """Iterated conditional modes: each voxel on an edge joins the likeliest neighbour. Returns the number of moves."""
    moved, pull, own_share = 0, np.zeros(len(means)), spread.max()
    for _ in range(SWEEPS):
        for place in places:
            own, on_edge = labels[place], False
            pull[:] = 0
            for k in range(len(bonds)):
                other = labels[place + neighbours[k]]
                if other != _OUTSIDE:
                    pull[other] += bonds[k]
                    on_edge |= other != own
            if not on_edge:
                continue
            slope = curvature = 0.0
            for k in range(len(steps)):
                near = place + steps[k]
                weight = spread[k] * trust[near] / variances[labels[near]]  # there is no trust outside
                slope += weight * residuals[near]
                curvature += weight * spread[k]
            best, most = own, 0.0
            for other in range(len(means)):
                if other != own and pull[other] > 0:
                    rise, left = means[other] - means[own], residuals[place] - (means[other] - means[own]) * own_share
                    gain = pull[other] - pull[own] + rise * slope - rise * rise * curvature / 2
                    gain -= trust[place] * left * left * (1 / variances[other] - 1 / variances[own]) / 2
                    gain -= math.log(variances[other] / variances[own]) / 2
                    if gain > most:
                        best, most = other, gain
            if best != own:
                for k in range(len(steps)):
                    residuals[place + steps[k]] -= (means[best] - means[own]) * spread[k]
                labels[place] = best
                moved += 1
    return moved
