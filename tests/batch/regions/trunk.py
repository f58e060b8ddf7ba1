"""A synthetic trunk with a tumour, two muscles and fat, in one label map."""

import nibabel as nib
import numpy as np
import pandas as pd

SPACING = (1.5, 2.0, 5.0)
TUMOUR, LEFT_MUSCLE, RIGHT_MUSCLE, FAT = 1, 2, 3, 4
PARAMETERS = "featureClass:\n  firstorder: [Mean, Skewness, Variance]\n  shape: [VoxelVolume]\n"


def trunk(rng, *, tumour_hu=60, tumour_width=6, muscle_width=7):
    """The scan and its labels, [x, y, z]. Some voxels of each tissue lie outside its range."""
    labels = np.zeros((36, 30, 8), np.uint8)
    labels[4 : 4 + tumour_width, 4:10, 2:6] = TUMOUR
    labels[2 : 2 + muscle_width, 16:22, 3:5] = LEFT_MUSCLE
    labels[22:30, 16:22, 3:6] = RIGHT_MUSCLE
    labels[18:34, 3:12, 4] = FAT
    means, spreads = np.array([[0, tumour_hu, 40, 40, -100], [30, 12, 45, 45, 45]])
    return rng.normal(means[labels], spreads[labels]).round().astype(np.int16), labels


def save(voxels, path, affine=None):
    nib.save(nib.Nifti1Image(voxels, np.diag([*SPACING, 1]) if affine is None else affine), path)
    return str(path)


def rows(case, folder, scan, labels, regions, affine=None):
    """A manifest of one patient. `regions` gives each region's label."""
    image, mask = save(scan, folder / f"{case}.nii", affine), save(labels, folder / f"{case}-labels.nii", affine)
    cells = [(case, region, image, mask, str(label)) for region, label in regions.items()]
    return pd.DataFrame(cells, columns=["ID", "Region", "Image", "Mask", "Label"])


def params(folder):
    (folder / "few.yaml").write_text(PARAMETERS)
    return folder / "few.yaml"
