"""A small synthetic scan and mask, in which any flip, swap or shift shows."""

import nibabel as nib
import numpy as np
import SimpleITK as sitk

from segmentation_io import MaskSource, read_case

SPACING, ORIGIN = (0.7, 0.9, 2.5), (-31.5, -120.25, 40.0)
IMAGE = np.random.default_rng(0).integers(-200, 300, (12, 26, 30)).astype(np.int16)
MASK = np.zeros(IMAGE.shape, np.uint8)
MASK[3:8, 6:17, 8:14] = MASK[4:7, 13:17, 14:21] = 1
MASK[5, 9, 10] = 0
AFFINE = nib.affines.from_matvec(np.diag(np.multiply(SPACING, (-1, -1, 1))), np.multiply(ORIGIN, (-1, -1, 1)))


def placed(array, spacing=SPACING, origin=ORIGIN, direction=None):
    image = sitk.GetImageFromArray(array)
    image.SetSpacing(spacing)
    image.SetOrigin(origin)
    if direction is not None:
        image.SetDirection(np.ravel(direction))
    return image


def save(image, path, compress=True):
    if isinstance(image, nib.spatialimages.SpatialImage):
        nib.save(image, path)
    else:
        sitk.WriteImage(placed(image) if isinstance(image, np.ndarray) else image, str(path), compress)
    return path


def read(folder, image=IMAGE, mask=MASK, *, label=None, margin=None, suffix=".nii.gz"):
    """Read a case from arrays, library images or paths."""
    image, mask = (
        item if hasattr(item, "exists") else save(item, folder / f"{name}{suffix}")
        for name, item in [("image", image), ("mask", mask)]
    )
    return read_case(image, [MaskSource(mask, label)], margin=lambda spacing: margin)


def full_mask(case, number=0):
    region, mask = case.regions[number], np.zeros(case.volume.scan_shape, bool)
    mask[box(region.start, region.inside.shape)] = region.inside
    return mask


def box(start, shape):
    return tuple(slice(first, first + size) for first, size in zip(start, shape, strict=True))


def assert_is_phantom(case):
    volume = case.volume
    assert volume.scan_shape == IMAGE.shape
    assert volume.spacing == tuple(float(np.float32(step)) for step in SPACING[::-1])
    assert volume.voxels.flags.c_contiguous and case.regions[0].inside.flags.c_contiguous
    np.testing.assert_array_equal(volume.voxels, IMAGE[box(volume.start, volume.voxels.shape)], strict=True)
    np.testing.assert_array_equal(full_mask(case), MASK)
    assert (case.regions[0].start, case.regions[0].inside.shape) == ((3, 6, 8), (5, 11, 13))
