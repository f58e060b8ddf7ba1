"""Compare every ct-1130 feature with PyRadiomics on whole cohorts.

    python benchmarks/accuracy/parity.py MANIFEST... [--cache DIR]

PyRadiomics is handed the one form, with its snapped spacing. Exits with 1 if a feature other than the four mesh
features is off by more than 1e-6, relative.
"""

import argparse
import csv
import json
import sys
from pathlib import Path

import numpy as np
import radiomics

from radiomics_pipeline.features import Parameters, extract_features

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))
from features import oracle


def compare(manifest: Path, cache: Path) -> bool:
    mapping = oracle.preset("ct-1130")
    parameters = Parameters.from_mapping(mapping)
    worst, worst_mesh, compared, failed, incomplete = [], [], 0, 0, 0
    for row in csv.DictReader(manifest.read_text(encoding="utf-8").splitlines()):
        scan = oracle.read_canonical(manifest.parent / row["Image"], manifest.parent / row["Mask"])
        stored = cache / f"{row['ID']} {scan[2]}.json"  # the last digit of the spacing changes the values
        if not stored.exists():
            stored.write_text(json.dumps(oracle.reference_features(*scan, mapping)))
        reference = json.loads(stored.read_text())
        ours = extract_features(*oracle.as_case(*scan, parameters.margin(scan[2])), parameters)
        errors = oracle.relative_errors(ours, reference)
        worst_mesh.append(max(errors.pop(name) for name in oracle.MESH_FEATURES))
        worst.append(max(errors.values()))
        compared += len(errors)
        incomplete += len(reference) < len(ours)
        if wrong := oracle.disagreements(ours, reference):
            failed += 1
            print(f"{row['ID']}: {len(wrong)} features differ, such as {list(wrong.items())[:2]}", flush=True)
    print(f"{manifest}: {len(worst)} cases, {compared:,} values, {failed} cases differ")
    print(f"  largest relative error: {max(worst):.1e}")
    print(f"  mesh features, worst per case: median {np.median(worst_mesh):.2%}, largest {max(worst_mesh):.2%}")
    print(f"  cases for which PyRadiomics drops columns: {incomplete}")
    return failed == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, default=Path(".radiomics-cache/parity"), help="PyRadiomics' values by ID")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    radiomics.setVerbosity(60)
    agreed = [compare(manifest, arguments.cache) for manifest in arguments.manifests]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
