"""How well habitats recover the subregions of synthetic tumours, and how long a large one takes.

python benchmarks/measures/habitats.py
"""

import sys
import time
from itertools import product
from pathlib import Path

import numpy as np

from radiomics_pipeline.features.subregions.habitats import find_habitats

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))
from features.habitat_phantom import KINDS, labelled, phantom, spheres, worst_dice

SCANS = {
    "0.8 x 0.8 x 2.5 mm": {},
    "0.7 x 0.7 x 5 mm, grainy noise": {"spacing": (5, 0.7, 0.7), "grain": 0.5},
    "1 mm, 17 mL": {"spacing": (1, 1, 1), "radius": 16, "blur": 0},
    "blurred, grainy, in air": {"spacing": (2, 0.8, 0.8), "outside": -1000, "blur": 0.9, "grain": 0.8},
}


def recovered(kind: str, **scan: object) -> tuple[float, float]:
    """The worst habitat's Dice, and the seconds of CPU."""
    volume, region, truth = phantom(kind, **scan)
    start = time.process_time()
    habitats = find_habitats(volume, region, len(KINDS[kind]))
    seconds = time.process_time() - start
    return worst_dice(labelled(habitats, region), truth), seconds


def concentric() -> None:
    """A core within a shell of 3 or 5 mm, and three equally thick layers."""
    found = {}
    for radius, spacing, blur in product((10, 15, 25), ((1, 1, 1), (2.5, 0.8, 0.8)), (0, 0.8)):
        designs = [((radius - width, radius), (20, 90)) for width in (3, 5)]
        for radii, means in [*designs, ((radius / 3, radius * 2 / 3, radius), (10, 60, 110))]:
            volume, region, truth = spheres(radii, means, spacing, blur, seed=7)
            found[radii, spacing, blur] = worst_dice(labelled(find_habitats(volume, region, len(radii)), region), truth)
    dice = np.array(list(found.values()))
    print(f"spheres: {np.sum(dice > 0.9)} of {len(dice)} over 0.9; median {np.median(dice):.2f}")
    print({design: f"{value:.2f}" for design, value in found.items() if value <= 0.9})


def main() -> None:
    concentric()
    for layout in ("slabs", "wedges", "shells"):
        # The seed is not the one with which the method was tuned.
        found = {
            (kind, name): recovered(kind, layout=layout, seed=7, **scan)[0]
            for kind in KINDS
            for name, scan in SCANS.items()
        }
        dice = np.array(list(found.values()))
        print(f"{layout}: {np.sum(dice > 0.9)} of {len(dice)} over 0.9; median {np.median(dice):.2f}")
        for (kind, name), value in found.items():
            if value <= 0.9:
                print(f"  {kind}; {name}: {value:.2f}")
    for spacing in ((2.5, 0.8, 0.8), (1, 0.7, 0.7)):
        worst, seconds = recovered("three with texture", radius=49.5, spacing=spacing)
        print(f"500 mL at {spacing[::-1]} mm: Dice {worst:.2f} in {seconds:.1f} s")


if __name__ == "__main__":
    main()
