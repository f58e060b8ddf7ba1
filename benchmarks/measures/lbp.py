"""Compare the features of LBP2D and LBP3D with PyRadiomics', in value and in CPU time.

    python benchmarks/measures/lbp.py MANIFEST [--cases N] [--setting '{resampledPixelSpacing: [1, 1, 1]}']

Values are compared with the tests' oracle. Times are those of the two engines on a scan that is already in memory.
Exits with 1 if a feature is off by more than 1e-6, relative.
"""

import argparse
import csv
import sys
import time
from pathlib import Path

import numpy as np
import yaml
from threadpoolctl import threadpool_limits

from radiomics_pipeline.features import Parameters, extract_features
from radiomics_pipeline.features.sources.pyradiomics import extract_with_pyradiomics

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))
from features import oracle

CLASSES = dict.fromkeys(["firstorder", "glcm", "glrlm", "glszm", "gldm", "ngtdm"])


def compare(scans: list, image_type: str, setting: dict) -> bool:
    mapping = {"imageType": {image_type: {}}, "featureClass": CLASSES, "setting": setting}
    parameters = Parameters.from_mapping(mapping)
    engines = (extract_features, extract_with_pyradiomics)
    for engine in engines:  # neither loading nor compiling is timed
        engine(*oracle.as_case(*min(scans, key=lambda scan: scan[1].sum())), parameters)
    seconds, worst, failed = np.zeros(2), 0.0, 0
    for scan in scans:
        case, found = oracle.as_case(*scan), []
        for place, engine in enumerate(engines):
            start = time.process_time()
            found.append(engine(*case, parameters))
            seconds[place] += time.process_time() - start
        reference = oracle.reference_features(*scan, mapping) if parameters.resamples else found[1]
        worst = max(worst, *oracle.relative_errors(found[0], reference).values())
        if wrong := oracle.disagreements(found[0], reference):
            failed += 1
            print(f"{len(wrong)} features differ, such as {list(wrong.items())[:2]}", flush=True)
    ours, theirs = seconds / len(scans)
    print(f"{image_type}: {failed} of {len(scans)} cases differ; largest relative error {worst:.1e}")
    print(f"  {ours:.4f} s a case, PyRadiomics {theirs:.3f} s: {theirs / ours:.1f} times faster")
    return failed == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--cases", type=int, help="only the first so many")
    parser.add_argument("--setting", type=yaml.safe_load, default={}, help="added to bins of width 1")
    arguments = parser.parse_args()
    rows = list(csv.DictReader(arguments.manifest.read_text(encoding="utf-8").splitlines()))[: arguments.cases]
    folder = arguments.manifest.parent
    scans = [oracle.read_canonical(folder / row["Image"], folder / row["Mask"]) for row in rows]
    with threadpool_limits(1):
        agreed = [compare(scans, image_type, {"binWidth": 1} | arguments.setting) for image_type in ("LBP2D", "LBP3D")]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
