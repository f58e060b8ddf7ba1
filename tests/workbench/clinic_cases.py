"""A small synthetic study of phantoms."""

import numpy as np
import pandas as pd
from scans import phantom

from radiomics_pipeline import train


def scan(rng, brightness):
    return (rng.normal(40, 20, phantom.MASK.shape) + brightness * phantom.MASK).astype(np.int16)


def write_cohort(folder, patients, seed=0):
    """Write scans, masks and their manifest. Return each tumour's brightness."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, ids = np.random.default_rng(seed), [f"P{number:02}" for number in range(patients)]
    brightness = rng.uniform(10, 70, patients)
    for number, case in enumerate(ids):
        mask = phantom.MASK.copy()
        mask[3:8, 6:17, 5 + number % 5 : 10] = number % 2
        phantom.save(scan(rng, brightness[number]), folder / f"{case}_image.nii.gz")
        phantom.save(mask, folder / f"{case}_mask.nii.gz")
    files = {column: [f"{case}_{column.lower()}.nii.gz" for case in ids] for column in ("Image", "Mask")}
    pd.DataFrame({"ID": ids} | files).to_csv(folder / "manifest.csv", index=False)
    return pd.Series(brightness, ids)


def scan_model(folder):
    """Train on scans, a number with a unit and a category."""
    brightness, rng = write_cohort(folder, 60), np.random.default_rng(1)
    cea, stage = rng.gamma(3, 2, 60).round(1), rng.choice(["T1", "T2", "T3"], 60)
    score = (brightness.to_numpy() - 40) / 10 + (cea - 6) / 2 + 2 * (stage == "T3") + rng.logistic(size=60)
    table = pd.DataFrame({"ID": brightness.index, "CEA (ng/mL)": cea, "Stage": stage, "LN": (score > 0.5) * 1})
    return train([folder / "manifest.csv", table], outcome="LN", params="ct-107", split="none", jobs=1).predictor
