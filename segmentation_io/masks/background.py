"""Telling a label that is a mask's background from a tumour that fills a tightly cropped file."""

import numpy as np
from numpy.typing import NDArray

from segmentation_io.errors import ScanError
from segmentation_io.geometry.grid import Grid
from segmentation_io.volume import Region

BODY_WIDTH_MM = 150  # no tumour fills a rectangle that is this long on both sides
MAX_HOLE_SHARE = 0.1  # of a cropped file; with more, the hole is as likely to be what was drawn


def require_foreground(region: Region, value: float, mask: Grid, scan: Grid) -> None:
    """Refuse the region of a voxel value, on the mask's grid, if it runs around the file as a background does."""
    spans = np.equal(region.inside.shape, mask.shape)
    if spans.sum() < 2:
        return
    is_wide = np.count_nonzero(np.multiply(mask.shape, mask.spacing)[spans] > BODY_WIDTH_MM) >= 2
    is_crop = np.prod(mask.shape) * mask.voxel_ml < 0.9 * np.prod(scan.shape) * scan.voxel_ml
    edges = _share_of_edges(region.inside)
    hollow = 1 - np.count_nonzero(region.inside) / region.inside.size
    if is_wide or value < 0:
        is_background = edges > 0.5
    elif not hollow:
        # A box of ones is how a whole patch is marked for measuring.
        is_background = value != 1 and not is_crop
    elif value == 1 and is_crop and hollow < MAX_HOLE_SHARE:
        is_background = False
    else:
        is_background = edges > 0.75 and bool(region.inside[np.ix_([0, -1], [0, -1], [0, -1])].all())
    if is_background:
        raise ScanError(
            f"has the value {value:g} all around its edges, so that is its background and not a tumour. Save the mask "
            "with 0 outside the tumour and 1 inside or, if the tumour has a label of its own, put that in the "
            "manifest's Label column."
        )


def _share_of_edges(inside: NDArray[np.bool_]) -> float:
    """How much of its box's twelve edges a region holds. Anything rounded holds next to none."""
    edges = [np.moveaxis(inside, axis, -1)[np.ix_([0, -1], [0, -1])].ravel() for axis in range(3)]
    return float(np.concatenate(edges).mean())
