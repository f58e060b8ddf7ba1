"""Spoil the masks and scans of held-out real patients, and count how many of them a model gives no risk.

python benchmarks/accuracy/unknown_scans.py      about two minutes on one core; needs ../shared
"""

import numpy as np
import pandas as pd
from known_range import SCANS, WORK, fitted, read_cohort
from scipy import ndimage, signal
from threadpoolctl import threadpool_limits

from radiomics_pipeline import predict
from radiomics_pipeline.batch.manifest import read_manifest
from radiomics_pipeline.batch.synthetic import save_synthetic
from radiomics_pipeline.cohort.roles import ColumnOptions
from radiomics_pipeline.tables import read_table
from segmentation_io import MaskSource, read_case

# By cohort: the outcome, and every how many patients one is held out.
COHORTS = {"lidc-nodules": ("malignant", 7), "sarcoma": ("lung_mets", 4)}
TISSUES = {"fat": (-130, -70), "bone": (300, 2000), "air": (-1100, -930)}


def spoiled(image, mask, spacing):
    """Yield each kind of fault that this scan allows, with its image, mask and spacing, all [z, y, x]."""
    yield "untouched", image, mask, spacing
    yield "swollen by 20 mm", image, ndimage.distance_transform_edt(~mask, spacing) <= 20, spacing
    widest = np.arange(len(mask)) == mask.sum(axis=(1, 2)).argmax()
    yield "single slice", image, mask & widest[:, None, None], spacing
    speck = np.zeros_like(mask)
    speck[tuple(slice(at, at + 2) for at in np.argwhere(mask)[mask.sum() // 2])] = True
    yield "speck of 8 voxels", image, speck, spacing
    step = round(10 / spacing[0])
    if whole := len(mask) // step * step:
        thick, share = (array[:whole].reshape(-1, step, *mask.shape[1:]).mean(axis=1) for array in (image, mask))
        yield "slices of 10 mm", thick, share > share.max() / 2, (step * spacing[0], *spacing[1:])
    # A large tumour fits into no other tissue, so at most its central 20 mm are moved.
    shape = mask[ndimage.find_objects(mask.astype(int))[0]]
    reach = [round(10 / step) for step in spacing]
    shape = shape[tuple(slice(max(n // 2 - r, 0), n // 2 + r) for n, r in zip(shape.shape, reach, strict=True))]
    means = signal.correlate(image.astype(float), shape / max(shape.sum(), 1), mode="valid", method="fft")
    for tissue, (low, high) in TISSUES.items():
        if len(places := np.argwhere((means > low) & (means < high))):
            moved = np.zeros_like(mask)
            moved[tuple(map(slice, places[len(places) // 2], places[len(places) // 2] + shape.shape, strict=True))] = (
                shape
            )
            yield f"moved to the density of {tissue}", image, moved, spacing


def spoiled_manifest(name, ids):
    rows, folder = [], WORK / "spoiled" / name
    for entry in read_manifest(read_table(SCANS / name / "manifest.csv")):
        if entry.id in ids:
            case = read_case(entry.image, [MaskSource(entry.mask)])
            region, mask = case.regions[0], np.zeros(case.volume.voxels.shape, bool)
            start = np.subtract(region.start, case.volume.start)
            mask[tuple(map(slice, start, start + region.inside.shape, strict=True))] = region.inside
            for kind, image, outline, spacing in spoiled(case.volume.voxels, mask, case.volume.spacing):
                paths = [folder / f"{len(rows)}{ending}.nii" for ending in ("", "-mask")]
                save_synthetic(image.astype(np.int16), spacing, paths[0])
                save_synthetic(outline.astype(np.uint8), spacing, paths[1])
                rows.append([f"{entry.id} {kind}", *map(str, paths), kind])
    return pd.DataFrame(rows, columns=["ID", "Image", "Mask", "kind"])


@threadpool_limits.wrap(limits=1)
def main():
    for name, (outcome, every) in COHORTS.items():
        clinical = pd.read_csv(SCANS / name / "clinical.csv")[["ID", outcome]]
        WORK.mkdir(exist_ok=True)
        clinical.to_csv(WORK / "outcome.csv", index=False)
        cohort = read_cohort([SCANS / name / "manifest.csv", WORK / "outcome.csv"], ColumnOptions(outcome), None)
        predictor = fitted(cohort, np.flatnonzero(np.arange(len(cohort.ids)) % every))
        manifest = spoiled_manifest(name, cohort.ids[::every])
        risks = predict(predictor, manifest.drop(columns="kind"), cache=WORK / "cache", jobs=1)
        print(f"\n| {name} | Scans | Unlike training | Not measurable |\n|---|--:|--:|--:|")
        for kind, causes in risks["withheld"].groupby(manifest["kind"], sort=False):
            print(f"| {kind} | {len(causes)} | {sum(causes == 'unlike-training')} | {sum(causes == 'bad-input')} |")


if __name__ == "__main__":
    main()
