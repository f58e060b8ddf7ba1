"""A synthetic tumour with known subregions."""

import numpy as np
from features.oracle import as_case
from scipy import ndimage

# Each habitat's mean and noise in HU, and its share of the tumour.
KINDS = {
    "two": [(30, 12, 0.15), (70, 12, 0.85)],
    "texture alone": [(60, 25, 0.25), (60, 8, 0.75)],
    "three": [(10, 10, 0.1), (110, 10, 0.65), (60, 10, 0.25)],
    "three with texture": [(60, 30, 0.2), (60, 8, 0.55), (120, 8, 0.25)],
    "four": [(0, 12, 0.1), (40, 12, 0.45), (120, 12, 0.3), (80, 12, 0.15)],
    "four with texture": [(10, 8, 0.15), (130, 8, 0.2), (70, 8, 0.45), (70, 28, 0.2)],
}


def phantom(kind, *, layout="slabs", spacing=(2.5, 0.8, 0.8), radius=24, outside=-100, blur=0.6, grain=0, seed=0):
    """The volume, the region, and the true habitat from 1 of each voxel in the region's box.

    The habitats are oblique slabs, nested shells or wedges. Edges are blurred by `blur` mm and the noise by `grain`.
    """
    means, noises, shares = np.transpose(KINDS[kind])
    z, y, x = np.meshgrid(*(np.arange(-1.3 * radius, 1.3 * radius, step) for step in spacing), indexing="ij")
    depth = np.sqrt((z / 0.9) ** 2 + y**2 + (x / 1.1) ** 2)
    mask = depth <= radius
    along = {"slabs": x + 0.5 * y + 0.3 * z, "shells": depth, "wedges": np.arctan2(y, x + 0.2 * z)}[layout]
    cuts = np.quantile(along[mask], np.cumsum(shares)[:-1])
    if layout == "shells":  # equally thick, and so of very unequal volumes
        cuts = np.linspace(radius / 5, radius, len(shares) + 1)[1:-1]
    truth = np.digitize(along, cuts)
    noise = np.random.default_rng(seed).standard_normal(mask.shape)
    noise = ndimage.gaussian_filter(noise, (0, grain / spacing[1], grain / spacing[2]))
    image = ndimage.gaussian_filter(np.where(mask, means[truth], outside), np.divide(blur, spacing))
    voxels = np.rint(image + noise / noise.std() * noises[truth]).astype(np.int16)
    volume, region = as_case(voxels, mask, spacing)
    return volume, region, (truth + 1)[box(region)] * region.inside


def spheres(radii, means, spacing, blur, noise=10, seed=0):
    """As `phantom`, of concentric spheres from the core out, with fat on one side and soft tissue on the other."""
    rng, far = np.random.default_rng(seed), radii[-1] + 4
    z, y, x = np.meshgrid(*(np.arange(-far, far, step) + rng.uniform(0, step) for step in spacing), indexing="ij")
    truth = np.digitize(np.sqrt(z**2 + y**2 + x**2), radii)
    mask = truth < len(radii)
    image = np.where(mask, np.take(means, truth, mode="clip"), np.where(x > 0, -100.0, 50.0))
    voxels = np.rint(rng.normal(ndimage.gaussian_filter(image, np.divide(blur, spacing)), noise)).astype(np.int16)
    volume, region = as_case(voxels, mask, spacing)
    return volume, region, (truth + 1)[box(region)] * region.inside


def box(region, origin=(0, 0, 0)):
    start = np.subtract(region.start, origin)
    return tuple(map(slice, start, start + region.inside.shape, strict=True))


def labelled(habitats, region):
    """The habitats' numbers in the region's box."""
    labels = np.zeros(region.inside.shape, int)
    for number, habitat in enumerate(habitats, 1):
        if habitat:
            labels[box(habitat, region.start)] += number * habitat.inside
    return labels


def worst_dice(labels, truth):
    """Of the true habitats, each against the found one that fits it best."""
    both = np.histogram2d(truth[truth > 0], labels[truth > 0], np.arange(truth.max() + 1) + 0.5)[0]
    return (2 * both / (both.sum(axis=0) + both.sum(axis=1)[:, None])).max(axis=1).min()
