"""Full-size synthetic abdominal CT scans with one tumour, noisy enough to compress no better than real ones."""

from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter, zoom

from radiomics_pipeline.batch.synthetic import save_synthetic

PIXELS, PIXEL_MM = 512, 0.75
TUMOUR_CENTRE_MM = (5.0, -20.0, 45.0)
TUMOUR_PROPORTIONS = (1.0, 0.8, 1.25)
# Centre [y, x] and half-widths in mm, then Hounsfield units; later ones lie on top.
ORGANS = [
    ((0, 0), (125, 170), -100),  # fat
    ((0, 0), (108, 150), 50),  # muscle
    ((-5, 0), (92, 136), -90),
    ((-15, -70), (70, 60), 110),  # liver
    ((-25, 50), (50, 55), 20),  # stomach
    ((-58, 50), (14, 32), -1000),
    ((30, 5), (12, 12), 190),  # aorta
    ((68, 0), (20, 22), 450),  # spine
]


def write_case(folder: Path, *, slices: int, thickness: float, millilitres: float) -> tuple[Path, Path]:
    """The paths of a scan and its mask, which are made unless the folder has them."""
    name = f"synthetic-{slices}x{thickness:g}mm-{millilitres:g}mL"
    image_path, mask_path = folder / f"{name}.nii.gz", folder / f"{name}-mask.nii.gz"
    if not mask_path.exists():
        spacing = (thickness, PIXEL_MM, PIXEL_MM)
        image, mask = _scan((slices, PIXELS, PIXELS), spacing, millilitres)
        save_synthetic(image, spacing, image_path)
        save_synthetic(mask, spacing, mask_path)
    return image_path, mask_path


def _scan(shape, spacing, millilitres):
    rng = np.random.default_rng(0)
    axes = [(np.arange(size) - size / 2) * step for size, step in zip(shape, spacing, strict=True)]
    y, x = np.meshgrid(*axes[1:], indexing="ij", sparse=True)
    anatomy = np.full(shape[1:], -1000, np.float32)
    for (centre_y, centre_x), (half_y, half_x), units in ORGANS:
        anatomy[((y - centre_y) / half_y) ** 2 + ((x - centre_x) / half_x) ** 2 < 1] = units
    box, inside, tumour = _tumour(axes, spacing, millilitres, rng)
    mask = np.zeros(shape, np.uint8)
    mask[box] = inside
    image = np.empty(shape, np.int16)
    beyond_field = np.hypot(y, x) > PIXELS * PIXEL_MM / 2
    for z in range(shape[0]):
        plane = anatomy.copy()
        if box[0].start <= z < box[0].stop:
            np.copyto(plane[box[1:]], tumour[z - box[0].start], where=inside[z - box[0].start])
        # Blurring white noise leaves the grain of a soft reconstruction kernel, at about 18 HU.
        plane = gaussian_filter(plane + 45 * rng.standard_normal(shape[1:], np.float32), 0.7)
        image[z] = np.where(beyond_field, -1024, np.maximum(np.rint(plane), -1024))
    return image, mask


def _tumour(axes, spacing, millilitres, rng):
    """A lumpy, mottled ellipsoid of the given volume: its box in the scan, its mask and its Hounsfield units."""
    radius = (millilitres * 1000 * 3 / (4 * np.pi)) ** (1 / 3)
    scaled = [
        (axis - centre) / (radius * proportion)
        for axis, centre, proportion in zip(axes, TUMOUR_CENTRE_MM, TUMOUR_PROPORTIONS, strict=True)
    ]
    box = tuple(slice(near[0], near[-1] + 1) for near in (np.flatnonzero(np.abs(axis) < 1.4) for axis in scaled))
    z, y, x = np.meshgrid(*(axis[part] for axis, part in zip(scaled, box, strict=True)), indexing="ij", sparse=True)
    distance = np.sqrt(z**2 + y**2 + x**2)
    distance += 0.07 * zoom(rng.normal(size=(7, 7, 7)), np.divide(distance.shape, 7), order=2)
    inside = distance <= np.quantile(distance, millilitres * 1000 / np.prod(spacing) / distance.size)
    mottle = gaussian_filter(rng.normal(size=distance.shape), np.divide(2.5, spacing))
    return box, inside, (85 + 25 * mottle / mottle.std()).astype(np.float32)
