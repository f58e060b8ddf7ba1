"""Spoil some masks of real cohorts, and count how many the quality page puts first. No second reading helps.

python benchmarks/accuracy/spoiled_masks.py [SEEDS]      needs ../shared
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from radiomics_pipeline.batch.manifest import read_manifest
from radiomics_pipeline.batch.measure.preview import make_preview
from radiomics_pipeline.batch.protocols import ExtractionOptions
from radiomics_pipeline.batch.quality.review import review
from radiomics_pipeline.tables import read_table
from segmentation_io import MaskSource, Region, read_case
from segmentation_io.volume import bounding_box

SCANS = Path(__file__).resolve().parents[3] / "shared/data/scans"
# The masks spoiled, the places that count as first, and how many must be found there.
COHORTS = {"lidc-nodules": (30, 45, 24), "sarcoma": (6, 9, 0)}


def shifted(case, others, rng):
    """By 5 to 15 mm, in any direction."""
    direction = rng.normal(size=3)
    shift = direction / np.linalg.norm(direction) * rng.uniform(5, 15)
    return voxels_of(case) + np.round(shift / case.volume.spacing).astype(int)


def swapped(case, others, rng):
    """Another patient's shape, centred on this lesion."""
    shape = voxels_of(others[rng.integers(len(others))])
    return shape + np.round(voxels_of(case).mean(axis=0) - shape.mean(axis=0)).astype(int)


def truncated(case, others, rng):
    """Without 30 to 60% of its slices, or as much of one side."""
    voxels = voxels_of(case)
    places = voxels[:, rng.choice([0, 0, 1, 2])] * rng.choice([-1, 1])
    return voxels[places - places.min() >= max(1, round((np.ptp(places) + 1) * rng.uniform(0.3, 0.6)))]


def voxels_of(case):
    return np.argwhere(case.regions[0].inside) + case.regions[0].start


def spoil(how, case, others, rng):
    """A spoiled region that could still be measured."""
    while True:
        voxels, mask = how(case, others, rng), np.zeros(case.volume.scan_shape, bool)
        mask[tuple(voxels[((voxels >= 0) & (voxels < mask.shape)).all(axis=1)].T)] = True
        if np.count_nonzero(mask) >= 8:
            box = bounding_box(mask)
            return Region(mask[box], tuple(part.start for part in box))


def trials(manifest, count, first, seeds):
    """The untouched masks that the page puts first, and for each seed the spoiled ones among the `first`, by kind."""
    protocol = ExtractionOptions().protocol()
    cases = {(row.id, ""): read_case(row.image, [MaskSource(row.mask)]) for row in read_manifest(read_table(manifest))}
    sound = {place: make_preview(case, case.volume, case.regions[0], protocol) for place, case in cases.items()}
    places, found = list(cases), []
    for seed in seeds:
        rng, previews, kinds = np.random.default_rng(seed), dict(sound), {}
        for number, index in enumerate(rng.choice(len(places), count, replace=False)):
            place, how = places[index], (shifted, swapped, truncated)[number % 3]
            case = cases[place]
            region = spoil(how, case, [other for other in cases.values() if other is not case], rng)
            previews[place], kinds[place[0]] = make_preview(case, case.volume, region, protocol), how.__name__
        found.append(Counter(kinds[card.id] for card in review(previews)[:first] if card.id in kinds))
    return [card for card in review(sound) if card.urgent], found


def main(seeds=20):
    missed = False
    for name, (count, first, target) in COHORTS.items():
        flagged, found = trials(SCANS / name / "manifest.csv", count, first, range(seeds))
        totals = [kinds.total() for kinds in found]
        print(f"{name}: {np.mean(totals):.1f} of {count} among the first {first} ({min(totals)} to {max(totals)})")
        for kind, number in sorted(sum(found, Counter()).items()):
            print(f"  {kind}: {number / (seeds * count / 3):.0%}")
        reasons = Counter(" ".join(flag.split()[:3]) for card in flagged for flag in card.flags)
        print(f"  put first with nothing spoiled: {len(flagged)}", dict(reasons))
        missed |= min(totals) < target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
