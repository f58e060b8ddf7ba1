"""Compare the largest slice's features with PyRadiomics on that slice, in value and in CPU time.

    python benchmarks/measures/largest_slice.py MANIFEST... [--cases N]

Both start from arrays in memory; our time includes finding the slice. Exits with 1 if a value is off by over 1e-6.
"""

import argparse
import csv
import sys
import time
from pathlib import Path

import numpy as np
import radiomics
from radiomics.featureextractor import RadiomicsFeatureExtractor
from threadpoolctl import threadpool_limits

from radiomics_pipeline.features.sources.builtin import BuiltinEngine
from radiomics_pipeline.features.sources.largest_slice import LargestSlice

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))
from features import oracle


def on_whole_scan(voxels: np.ndarray, mask: np.ndarray, spacing: tuple, level: int, mapping: dict) -> float:
    """PyRadiomics' seconds as it is usually run: with force2D, on the 3D scan and a mask of the one slice."""
    outline = np.zeros(mask.shape, np.uint8)
    outline[level] = mask[level]
    extractor = RadiomicsFeatureExtractor(**mapping["setting"] | {"force2D": True, "additionalInfo": False})
    extractor.enabledImagetypes = mapping["imageType"]
    extractor.enabledFeatures = {
        "shape2D" if name == "shape" else name: own for name, own in mapping["featureClass"].items()
    }
    images = oracle.as_image(voxels, spacing), oracle.as_image(outline, spacing)
    start = time.process_time()
    extractor.execute(*images)
    return time.process_time() - start


def compare(manifest: Path, preset: str, cases: int | None) -> bool:
    mapping = oracle.preset(preset)
    source = LargestSlice({}, BuiltinEngine(mapping))
    rows = list(csv.DictReader(manifest.read_text(encoding="utf-8").splitlines()))[:cases]
    seconds, worst, differing = [], 0.0, 0
    for row in [rows[0], *rows]:  # the first round warms both up
        voxels, mask, spacing = oracle.read_canonical(manifest.parent / row["Image"], manifest.parent / row["Mask"])
        case = oracle.as_case(voxels, mask, spacing, source.margin(spacing))
        level = source.parts(*case)["Largest slice"].start[0]
        start = time.process_time()
        ours = source.measure(*case)
        middle = time.process_time()
        reference = oracle.reference_slice_features(voxels[level], mask[level], spacing[1:], mapping)
        seconds.append(
            (middle - start, time.process_time() - middle, on_whole_scan(voxels, mask, spacing, level, mapping))
        )
        if wrong := oracle.disagreements(ours, reference):
            differing += 1
            print(f"{row['ID']}: {len(wrong)} features differ, such as {list(wrong.items())[:2]}")
        else:
            worst = max(worst, *oracle.relative_errors(ours, reference).values())
    own, theirs, whole = np.mean(seconds[1:], axis=0) * 1000
    print(f"{manifest.parent.name}, {preset}: {differing} of {len(rows)} cases differ; the others by {worst:.1e}")
    print(f"  {own:.1f} ms a case, against {theirs:.0f} ms: {theirs / own:.1f} times faster")
    print(f"  against {whole:.0f} ms with force2D on the 3D scan: {whole / own:.1f} times faster")
    return differing == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", nargs="+", type=Path)
    parser.add_argument("--cases", type=int, help="only the first so many of each manifest")
    parser.add_argument("--params", nargs="+", default=["ct-107", "ct-1130"])
    arguments = parser.parse_args()
    radiomics.setVerbosity(60)
    with threadpool_limits(1):
        agreed = [compare(one, name, arguments.cases) for one in arguments.manifests for name in arguments.params]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
