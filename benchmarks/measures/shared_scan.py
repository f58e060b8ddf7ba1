"""CPU time and memory of one region of a scan, and of four. Run as: python benchmarks/measures/shared_scan.py

The scan is synthetic: 160 slices of 512 x 512 with spheres of 29, 2, 2 and 7 mL, as compressed NIfTI, as DICOM and
as DICOM in JPEG Lossless.
"""

import sys
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from radiomics_pipeline.batch.measure.cases import measure_entry
from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.batch.measure.sharing import measure_together
from radiomics_pipeline.batch.protocols import ExtractionOptions
from radiomics_pipeline.batch.synthetic import save_synthetic
from radiomics_pipeline.features.sources.registry import sources_of

sys.path += [str(Path(__file__).resolve().parents[1] / folder) for folder in ("speed", "peers")]
from dicom import write_dicom
from dicom_folders import write_compressed

SHAPE, SPACING = (160, 512, 512), (2.5, 0.75, 0.75)
SPHERES = {(80, 250, 250): 19, (70, 300, 200): 8, (95, 220, 320): 8, (60, 330, 330): 12}  # centre: radius in mm
PROTOCOL = ExtractionOptions().protocol()


def write_rows(folder: Path) -> list[Entry]:
    """Write the scan and its masks."""
    image = np.random.default_rng(0).integers(0, 80, SHAPE, dtype=np.int16)
    image[:, :90] -= 1000
    save_synthetic(image, SPACING, folder / "ct.nii.gz")
    rows = []
    for number, (centre, radius) in enumerate(SPHERES.items()):
        axes = zip(np.indices(SHAPE, np.float32, sparse=True), centre, SPACING, strict=True)
        inside = sum(((axis - middle) * step) ** 2 for axis, middle, step in axes) < radius**2
        save_synthetic(inside.astype(np.uint8), SPACING, folder / f"{number}.nii.gz")
        rows.append(Entry("A", folder / "ct.nii.gz", folder / f"{number}.nii.gz"))
    return rows


def measure(groups: list[list[Entry]]) -> float:
    """The CPU seconds that these jobs take."""
    start = time.process_time()
    for group in groups:
        measure_together(group, measure_entry, PROTOCOL, sources_of(PROTOCOL))
    return time.process_time() - start


def compare(title: str, rows: list[Entry]) -> None:
    """Print the time and the memory of the largest region alone, and of all four."""
    seconds, megabytes = [], []
    for groups in ([rows[:1]], [rows]):
        seconds.append(min(measure(groups) for _ in range(3)))
        tracemalloc.start()
        measure(groups)
        megabytes.append(f"{tracemalloc.get_traced_memory()[1] / 2**20:.0f}")
        tracemalloc.stop()
    print(f"| {title} | {seconds[0]:.2f} | {seconds[1]:.2f} | {seconds[1] / seconds[0]:.2f} | {', '.join(megabytes)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        rows = write_rows(Path(scratch))
        series, _ = write_dicom(rows[0].image, rows[0].mask, Path(scratch))
        images = {"NIfTI": rows[0].image, "DICOM": series, "JPEG": write_compressed(series, Path(scratch, "jpeg"))}
        print("| Format | One region (s) | Four (s) | Ratio | Memory of one and of four (MB) |\n|---|--:|--:|--:|--:|")
        for title, image in images.items():
            compare(title, [replace(row, image=image) for row in rows])
