"""Small files that claim or unfold to far more than they hold, or say two things at once.

Each function gives a reading, and words that its refusal must hold.
"""

import gzip
import io
import struct
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from robustness.corruptions import unzipped, zipped
from robustness.samples import MODELS, cells, workbook
from scans import phantom

from radiomics_pipeline.batch.protocols import read_protocol
from radiomics_pipeline.predictor import load
from radiomics_pipeline.recipe import Recipe

MULTIPLYING = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))
MERGING = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}, *a{n}]}}\n" for n in range(30))
SHEET = "xl/worksheets/sheet1.xml"


def _file(name, read, content, finding, folder):
    (folder / name).write_bytes(content() if callable(content) else content.encode())
    return partial(read, folder / name), finding


def _zeros(gigabytes):
    return gzip.compress(bytes(2**24)) * 64 * gigabytes


def _with_sheet(old, new):
    members = unzipped(workbook())
    assert old in members[SHEET]
    return zipped(members | {SHEET: members[SHEET].replace(old, new)})


def _claiming_gigabytes(content):
    """The first member's size in the archive's directory."""
    at = content.index(b"PK\1\2") + 24
    return content[:at] + struct.pack("<I", 2**32 - 2) + content[at + 4 :]


def _long_parquet():
    block = pa.table({f"x{slot}": pa.nulls(2**20, pa.float64()) for slot in range(8)})
    with pq.ParquetWriter(buffer := io.BytesIO(), block.schema) as writer:
        for _ in range(16):
            writer.write_table(block)
    return buffer.getvalue()


def _model_with(name, content):
    return zipped(unzipped((MODELS / "demo.zip").read_bytes()) | {name: content})


def _huge_array():
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return _model_with("arrays/0.npy", buffer.getvalue())


def _padded_scan(folder):
    path = phantom.save(phantom.IMAGE, folder / "padded.nii.gz")
    path.write_bytes(path.read_bytes() + _zeros(8))
    mask = phantom.save(phantom.MASK, folder / "mask.nii.gz")
    return partial(phantom.read, folder, path, mask), "far more data than its header"


def _distant_mask(folder):
    return partial(
        phantom.read,
        folder,
        phantom.save(phantom.IMAGE, folder / "scan.mha"),
        phantom.save(phantom.placed(phantom.MASK, origin=(1e308, 0, 0)), folder / "mask.mha"),
    ), "origin over 1,000 km away"


_recipe = partial(partial, _file, "recipe.yaml", Recipe.load)
_parameters = partial(partial, _file, "parameters.yaml", read_protocol)
_workbook = partial(partial, _file, "table.xlsx", cells)
_model = partial(partial, _file, "model.zip", load)

OVERSIZED = {
    "multiplying-anchors": _recipe(MULTIPLYING + "thorough: *a30", "over 100,000 values"),
    "multiplying-merges": _parameters(MERGING, "over 100,000 values"),
    "circular-anchor": _recipe("design: &a {design: *a}\nthorough: {design: *a}", "over 100,000 values"),
    "deep-yaml": _recipe("seed: " + "[" * 700 + "]" * 700, "not valid YAML"),
    "long-yaml": _recipe("# comment\n" * 200_000, "over 1 MB"),
    "impossible-date": _recipe("seed: 2024-13-45", "not valid YAML"),
    "wrong-tag": _recipe("seed: !!bool maybe", "not valid YAML"),
    "unnameable-parent": _recipe("extends: " + "x" * 5000, "is not a file"),
    "repeated-key": _parameters("setting:\n  binWidth: 25\n  binWidth: 5", "line 3: binWidth is given twice"),
    "repeated-section": _recipe("design: {repeats: 2}\ndesign: {test_share: 0.2}", "line 2: design is given twice"),
    "deep-options": _parameters("setting: {}\n# radiomics-pipeline: " + "[" * 200_000, "cannot be understood"),
    "inflating-table": partial(_file, "table.csv.gz", cells, partial(_zeros, 8), "over 1,024 MB"),
    "inflating-workbook": _workbook(lambda: _claiming_gigabytes(workbook()), "over 1,024 MB"),
    "distant-cell": _workbook(partial(_with_sheet, b'r="D31"', b'r="XFD1048576"'), "XFD1048576"),
    "long-parquet": partial(_file, "table.parquet", cells, _long_parquet, "over 100,000,000 cells"),
    "inflating-model": _model(lambda: _claiming_gigabytes((MODELS / "demo.zip").read_bytes()), "over 512 MB"),
    "huge-array": _model(_huge_array, "not a whole model file"),
    "deep-json": _model(partial(_model_with, "model.json", "[" * 200_000), "not a whole model file"),
    "padded-scan": _padded_scan,
    "distant-mask": _distant_mask,
}
