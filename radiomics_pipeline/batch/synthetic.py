"""A synthetic cohort for the demo: gastric-like CT crops, masks and blood tests. No real patient is in it."""

import gzip
import zlib
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from radiomics_pipeline.runtime.outputs.single import opening_text
from radiomics_pipeline.tables import write_csv

PATIENTS, WITH_EVENT = 150, 63
FIELD_MM = (66, 76, 76)
FAT_HU, WALL_HU, FLUID_HU, GAS_HU = -95, 65, 12, -1000
WALL_MM = 4.5
# How far each trait's mean moves with the outcome, in standard deviations. A fitted model reaches an AUC near 0.85.
EFFECTS = {"texture": 1.7, "size": 0.5, "stage": 0.7, "cea": 0.8, "ca19-9": 0.35, "albumin": -0.3}
# Each trait's log hazard ratio for one standard deviation. A fitted model reaches a C-index near 0.8.
HAZARDS = {"texture": 0.95, "size": 0.1, "stage": 0.4, "cea": 0.3, "albumin": -0.2}
MEDIAN_SURVIVAL_MONTHS, FOLLOW_UP_MONTHS = 42, (30, 96)
TIME, STATUS = "OS (months)", "Status"
_IDS = [f"SYNTHETIC-{number:03d}" for number in range(1, PATIENTS + 1)]
_DESCRIPTION = b"SYNTHETIC: not a patient"
COHORT_FILES = (
    "manifest.csv",
    "clinical.csv",
    *(f"{kind}/{case}.nii.gz" for kind in ("images", "masks") for case in _IDS),
)

Floats = NDArray[np.floating]


def write_synthetic_cohort(folder: str | Path, *, seed: int = 0, survival: bool = False) -> tuple[Path, Path]:
    """Write the scans, the masks and two tables. Returns the paths of the manifest and of the clinical table.

    With `survival`, the clinical table holds each patient's follow-up in place of the nodes.
    """
    folder, rng = Path(folder), np.random.default_rng(seed)
    outcome = rng.permutation(np.arange(PATIENTS) < WITH_EVENT)
    traits = _traits(outcome, rng)
    manifest = pd.DataFrame(
        {
            "ID": _IDS,
            "Image": [f"images/{case}.nii.gz" for case in _IDS],
            "Mask": [f"masks/{case}.nii.gz" for case in _IDS],
        }
    )
    for row, (image_file, mask_file) in enumerate(zip(manifest["Image"], manifest["Mask"], strict=True)):
        pixel = round(rng.uniform(0.75, 0.95), 2)
        spacing = (float(rng.choice([2.5, 3.0])), pixel, pixel)
        image, mask = _stomach(spacing, texture=traits["texture"][row], size=traits["size"][row], rng=rng)
        save_synthetic(image, spacing, folder / image_file)
        save_synthetic(mask, spacing, folder / mask_file)
    paths = folder / "manifest.csv", folder / "clinical.csv"
    write_csv(manifest, paths[0])
    clinical = _clinical(_IDS, outcome, traits, rng)
    write_csv(clinical.drop(columns="LN").assign(**_follow_up(traits, rng)) if survival else clinical, paths[1])
    return paths


def is_synthetic_file(path: Path) -> bool:
    """Whether a file is one of the synthetic cohort's: a table of its patients alone, or a scan that says so."""
    if path.suffix == ".csv":
        return [line.partition(",")[0] for line in opening_text(path).splitlines()] == ["ID", *_IDS]
    try:
        with gzip.open(path) as scan:
            return _DESCRIPTION in scan.read(nib.Nifti1Header.sizeof_hdr)
    except OSError, EOFError, zlib.error:
        return False


def save_synthetic(voxels: NDArray[np.integer], spacing: tuple[float, float, float], path: Path) -> None:
    """Write [z, y, x] voxels as NIfTI with LPS axes and a header that calls them synthetic."""
    depth, height, width = spacing
    image = nib.Nifti1Image(voxels.T, np.diag([-width, -height, depth, 1]))
    image.header["descrip"] = _DESCRIPTION
    image.header.set_xyzt_units("mm")
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.save(image, path)


def _traits(outcome: NDArray[np.bool_], rng: np.random.Generator) -> dict[str, Floats]:
    """Each trait differs between the groups by exactly its effect, so that every seed gives a like cohort."""
    traits: dict[str, Floats] = {}
    for name, effect in EFFECTS.items():
        values = rng.normal(size=PATIENTS)
        for group in (outcome, ~outcome):
            values[group] = (values[group] - values[group].mean()) / values[group].std()
        traits[name] = values + effect * (outcome - outcome.mean())
    return traits


def _clinical(
    ids: list[str], outcome: NDArray[np.bool_], traits: dict[str, Floats], rng: np.random.Generator
) -> pd.DataFrame:
    tests = {
        "CEA (ng/mL)": np.round(3.6 * np.exp(0.6 * traits["cea"]), 2),
        "CA19-9 (U/mL)": np.round(19 * np.exp(0.7 * traits["ca19-9"]), 1),
        "Albumin (g/L)": np.round(39.5 + 4 * traits["albumin"], 1),
    }
    for values in tests.values():
        values[rng.choice(PATIENTS, 4, replace=False)] = np.nan
    return pd.DataFrame(
        {
            "ID": ids,
            "Age": np.clip(rng.normal(63, 10, PATIENTS), 30, 88).astype(int),
            "Sex": rng.choice(["Male", "Female"], PATIENTS, p=[0.67, 0.33]),
            "cT": np.array(["T2", "T3", "T4"])[np.digitize(traits["stage"], [-0.55, 0.55])],
            **tests,
            "LN": outcome.astype(int),
        }
    )


def _follow_up(traits: dict[str, Floats], rng: np.random.Generator) -> dict[str, NDArray[np.generic]]:
    """Deaths come at a constant hazard, and whoever is alive at the last contact is censored."""
    hazard = np.log(2) / MEDIAN_SURVIVAL_MONTHS * np.exp(sum(ratio * traits[name] for name, ratio in HAZARDS.items()))
    death, last_contact = rng.exponential(1 / hazard), rng.uniform(*FOLLOW_UP_MONTHS, PATIENTS)
    return {TIME: np.minimum(death, last_contact).round(1), STATUS: np.where(death <= last_contact, "Dead", "Alive")}


def _stomach(
    spacing: tuple[float, float, float], *, texture: float, size: float, rng: np.random.Generator
) -> tuple[NDArray[np.int16], NDArray[np.uint8]]:
    """A stomach in fat, with gas above fluid and an enhancing thickening of its back wall; and that tumour's mask."""
    axes = [
        np.arange(-field / 2, field / 2, step, dtype=np.float32) for field, step in zip(FIELD_MM, spacing, strict=True)
    ]
    z, y, x = np.meshgrid(*axes, indexing="ij", sparse=True)
    shape = (z.size, y.size, x.size)

    def mottle(grain_mm: float) -> Floats:
        noise = gaussian_filter(rng.standard_normal(shape, np.float32), np.divide(grain_mm, spacing), truncate=2.5)
        return noise / noise.std()

    radius, angle = rng.uniform(28, 32), rng.uniform(-0.9, 0.9)
    lumps = mottle(3.0)
    beneath_surface = radius - np.sqrt((0.6 * z) ** 2 + y**2 + x**2) + 0.5 * lumps
    from_centre = np.sqrt(z**2 + (y - radius * np.cos(angle)) ** 2 + (x - radius * np.sin(angle)) ** 2)
    reach = 20 * np.exp(0.11 * np.clip(size, -3, 3))
    bulge = np.clip(1 - (from_centre / reach) ** 2, 0, None)
    in_wall = (beneath_surface > -3 * bulge) & (beneath_surface < WALL_MM + bulge * (0.9 * reach + 1.5 * lumps))
    tumour = in_wall & (bulge > 0)

    lumen = np.where(y < rng.uniform(-16, -6), GAS_HU, FLUID_HU)
    enhanced = rng.normal(98, 6) + 17 * np.exp(0.33 * texture) * mottle(1.5)
    tissue = np.select([tumour, in_wall, beneath_surface > 0], [enhanced, WALL_HU, lumen], FAT_HU + 5 * lumps)
    image = gaussian_filter(tissue, (0, 0.7, 0.7)) + rng.uniform(8, 11) * mottle(0.5)
    return np.rint(np.maximum(image, -1024)).astype(np.int16), tumour.astype(np.uint8)
