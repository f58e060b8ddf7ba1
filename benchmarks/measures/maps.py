"""Voxel maps beside PyRadiomics' voxelBased=True: CPU time from arrays to maps, and the voxels that differ.

python benchmarks/measures/maps.py IMAGE MASK [PARAMETERS]  (all classes, in 3D with radius 1, without PARAMETERS)
"""

import argparse
import logging
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))
from features import map_oracle, oracle

from radiomics_pipeline.files import read_settings


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image")
    parser.add_argument("mask")
    parser.add_argument("parameters", nargs="?")
    given = parser.parse_args()
    mapping = read_settings(given.parameters, "params") if given.parameters else {"voxelSetting": {"voxelBatch": 1000}}
    case = (*oracle.read_canonical(given.image, given.mask), mapping)
    import radiomics.featureextractor

    radiomics.setVerbosity(logging.CRITICAL)
    ours = map_oracle.our_maps(*case)  # loads the kernels
    # Finding the mask's box in the whole scan is part of reading, on our side, so both get a cropped scan.
    where = np.argwhere(case[1])
    box = tuple(map(slice, np.maximum(where.min(0) - 8, 0), where.max(0) + 9, strict=True))
    case = (case[0][box], case[1][box], *case[2:])
    seconds = np.median([timed(map_oracle.our_maps, *case)[1] for _ in range(3)])
    reference, theirs = timed(map_oracle.reference_maps, *case)
    print(f"{len(ours)} maps of {len(where):,} voxels: {seconds:.4f} s, PyRadiomics {theirs:.2f} s")
    print(f"{theirs / seconds:.0f} times faster")
    print("Differing voxels:", {name: len(at) for name, at in map_oracle.differing(ours, reference).items()})


if __name__ == "__main__":
    main()
