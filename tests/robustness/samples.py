"""Small valid files of every format, how each is read, and how each can be damaged."""

import gzip
import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyreadstat
from robustness import corruptions as damage
from scans import exports
from scans.phantom import IMAGE, MASK, save

from radiomics_pipeline import InputError, extract, predict
from radiomics_pipeline.batch.protocols import read_protocol
from radiomics_pipeline.files import shipped
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.tables import read_table
from segmentation_io import MaskSource, read_case

MODELS = Path(__file__).parents[1] / "predictor" / "format-1"
NEW_MODELS = MODELS.with_name("format-2")
TABLE = pd.DataFrame(
    {
        "ID": [f"P{row}" for row in range(30)],
        "CEA (ng/mL)": np.arange(30) / 7,
        "Sex": ["男", "女"] * 15,
        "Age": range(30),
    }
)


class Sample(NamedTuple):
    path: Path  # the file to damage
    read: Callable[[], object]
    checked: list  # damage that a checksum reveals: whatever is read must equal the clean file's
    unchecked: list  # damage that may leave another valid file


def _case(image, mask):
    case = read_case(image, [MaskSource(mask)], margin=lambda spacing: (2, 2, 2))
    volume, [region] = case.volume, case.regions
    assert np.isfinite(volume.voxels).all() and np.isfinite(volume.spacing).all() and region.inside.any()
    return volume.voxels.tobytes(), volume.start, volume.spacing, region.start, region.inside.tobytes()


def _volume(role, suffix, folder, *, compress=False):
    files = {
        name: save(array, folder / f"{name}{suffix}", compress) for name, array in [("scan", IMAGE), ("mask", MASK)]
    }
    read = partial(_case, files["scan"], files["mask"])
    if suffix == ".nii.gz":
        return Sample(files[role], read, damage.BYTES, [damage.within_gzip])
    return Sample(files[role], read, [damage.truncate] * (suffix not in (".mhd", ".nhdr")), damage.BYTES[1:])


def _dicom(role, folder):
    slices = exports.ct()
    series = exports.write_all(slices, folder / "ct")
    drawn = exports.seg(slices, {"GTV": MASK}) if role == "seg" else exports.rtstruct({"GTV": exports.outlines(MASK)})
    mask = exports.write(drawn, folder / "mask.dcm")
    path = series / "005" if role == "series" else mask
    return Sample(path, partial(_case, series, mask), [damage.truncate], [*damage.BYTES[1:], damage.absurd_dicom_value])


def _measured(build, folder):
    """The same files, through the whole of `extract`."""
    sample = build(folder)
    image, mask = map(str, sample.read.args)

    def measure():
        manifest = pd.DataFrame({"ID": ["P1"], "Image": [image], "Mask": [mask]})
        try:
            found = extract(manifest, params="ct-107", jobs=1)
        except InputError as refusal:  # it quotes the problem of the only case
            assert "unexpectedly" not in str(refusal) and "not enough memory" not in str(refusal), refusal
            raise
        values = found.features.filter(like="original_").to_numpy(float)
        assert values.size >= 107 and np.isfinite(values).all()
        return values.tolist()

    return sample._replace(read=measure)


def cells(path):
    table = read_table(path)
    return {column: table.text(column) for column in table.columns}


def workbook(frame=TABLE):
    frame.to_excel(buffer := io.BytesIO(), index=False)
    return buffer.getvalue()


def _table(suffix, folder):
    text = TABLE.to_csv(index=False).encode()
    content, checked, unchecked = {
        "csv": lambda: (text, [], damage.BYTES),
        "csv.gz": lambda: (gzip.compress(text, mtime=0), damage.BYTES, [damage.within_gzip]),
        "xlsx": lambda: (workbook(), [*damage.BYTES, damage.move_member], [damage.within_member] * 3),
        "parquet": lambda: (TABLE.to_parquet(), [damage.truncate], damage.BYTES[1:]),
    }[suffix]()
    path = folder / f"table.{suffix}"
    path.write_bytes(content)
    return Sample(path, partial(cells, path), checked, unchecked)


def _spss_or_stata(suffix, folder):
    path = folder / f"table.{suffix}"
    write = pyreadstat.write_dta if suffix == "dta" else partial(pyreadstat.write_sav, compress=suffix == "zsav")
    write(TABLE.rename(columns={"CEA (ng/mL)": "CEA"}), path, variable_value_labels={"Age": {9: "unknown"}})
    return Sample(path, partial(cells, path), [damage.truncate], damage.BYTES[1:])


def _settings(shelf, name, read, folder):
    path = folder / "settings.yaml"
    path.write_bytes(shipped(shelf)[name].read_bytes())
    return Sample(path, partial(read, path), [], [damage.any_bytes, damage.wrong_yaml_type])


def risks(model, patients):
    found = predict(model, patients, jobs=1)
    assert (found["risk"].between(0, 1) | (found["risk"].isna() & (found["note"] != ""))).all()
    return found["risk"].fillna(-1).tolist()


def _model(model, patients, folder):
    path = folder / "model.zip"
    path.write_bytes(model.read_bytes())
    checked = [damage.any_bytes, damage.move_member]
    return Sample(path, partial(risks, path, patients), checked, [damage.within_member, *[damage.wrong_json_type] * 3])


SAMPLES = {
    **{
        f"{role}{suffix}": partial(_volume, role, suffix)
        for role in ("scan", "mask")
        for suffix in (".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd")
    },
    **{f"packed{suffix}": partial(_volume, "scan", suffix, compress=True) for suffix in (".nrrd", ".mha")},
    **{role: partial(_dicom, role) for role in ("series", "rtstruct", "seg")},
    **{suffix: partial(_table, suffix) for suffix in ("csv", "csv.gz", "xlsx", "parquet")},
    **{suffix: partial(_spss_or_stata, suffix) for suffix in ("sav", "zsav", "dta")},
    **{name: partial(_settings, "models", name, Recipe.load) for name in ("default", "stage-catboost", "egc-kan")},
    "parameters": partial(_settings, "params", "ct-1130", read_protocol),
    "demo": partial(_model, MODELS / "demo.zip", MODELS / "demo-patients.csv.gz"),
    "stack": partial(_model, MODELS / "stack.zip", MODELS / "stack-patients.csv.gz"),
    "blend": partial(_model, NEW_MODELS / "blend.zip", NEW_MODELS / "patients.csv"),
}
MEASURED = {
    f"measured-{name}": partial(_measured, SAMPLES[name])
    for name in ("scan.nii", "mask.nii", "scan.nrrd", "mask.mha", "series", "rtstruct", "seg")
}
