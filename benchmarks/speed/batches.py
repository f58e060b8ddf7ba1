"""Time whole runs of `extract` on synthetic scans, preset ct-1130: workers, the cache, the quality page and memory.

    python benchmarks/speed/batches.py              about 4 minutes on two cores, and 7 GB of scratch space
    python benchmarks/speed/batches.py --cases 10   a quick look; the targets are meant for 300

The timed cases are full-size: 80 slices of 512 x 512 with a 30 mL tumour, each with its own pixel size, so that no
two share a file or a feature. Memory is measured on small scans, ten times as many of which fit in the time.
Needs psutil, which comes with the extra `dask`.
"""

import argparse
import gzip
import io
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import nibabel
import numpy as np
import psutil
from synthetic_scans import write_case

from radiomics_pipeline.batch.extraction import extract_table
from radiomics_pipeline.batch.measure.preview import make_preview
from radiomics_pipeline.batch.protocols import ExtractionOptions
from radiomics_pipeline.batch.quality.page import write_quality_page
from radiomics_pipeline.batch.synthetic import save_synthetic
from radiomics_pipeline.features import Parameters
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import read_table
from segmentation_io import MaskSource, read_case

HEADER_BYTES = 352


def write_cohort(image, mask, folder, count):
    """Copies of one case, each with its own pixel size. The header is a gzip member of its own, which is quick."""
    folder.mkdir()
    for role, path in {"image": image, "mask": mask}.items():
        content = gzip.decompress(path.read_bytes())
        voxels = gzip.compress(content[HEADER_BYTES:], 6 if role == "mask" else 1)
        for number in range(count):
            header = nibabel.Nifti1Header.from_fileobj(io.BytesIO(content[:HEADER_BYTES]))
            scale = 0.95 + 0.1 * number / count
            affine = header.get_best_affine() @ np.diag([scale, scale, 1, 1])
            header.set_sform(affine)
            header.set_qform(affine)
            (folder / f"{role}{number}.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(4)) + voxels)
    rows = [f"SYNTHETIC-{number},image{number}.nii.gz,mask{number}.nii.gz" for number in range(count)]
    (folder / "manifest.csv").write_text("\n".join(["ID,Image,Mask", *rows]), encoding="utf-8")
    return folder / "manifest.csv"


def small_case(folder):
    mask = np.zeros((8, 48, 48), np.uint8)
    mask[2:6, 19:29, 19:29] = 1
    image = (np.random.default_rng(0).normal(0, 20, mask.shape) + 80 * mask).astype(np.int16)
    paths = folder / "small.nii.gz", folder / "small-mask.nii.gz"
    for voxels, path in zip((image, mask), paths, strict=True):
        save_synthetic(voxels, (2.0, 0.75, 0.75), path)
    return paths


def command(manifest, output, jobs):
    return [sys.executable, "-m", "radiomics_pipeline", "extract", manifest, "-o", output, "--jobs", str(jobs)]


def seconds(manifest, output, jobs):
    start = time.perf_counter()
    subprocess.run(command(manifest, output, jobs), check=True, capture_output=True)
    return time.perf_counter() - start


def peak_megabytes(manifest, output):
    """Of the main process, and of the largest worker."""
    main = worker = 0
    with psutil.Popen(command(manifest, output, 2), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(psutil.Error):
                main = max(main, run.memory_info().rss)
                # Until it has started its own program, a child shows its parent's memory.
                started = [child for child in run.children() if child.cmdline() != run.cmdline()]
                worker = max([worker, *(child.memory_info().rss for child in started)])
            time.sleep(0.05)
    if not output.exists():
        sys.exit(f"The run on {manifest} failed.")
    return main / 1e6, worker / 1e6


def quality_page_seconds(manifest, case, cache):
    """What the page costs a run with one worker: a preview for each case, and the writing."""
    protocol = ExtractionOptions().protocol()
    found = extract_table(read_table(manifest), protocol, run=Run(1), cache=cache)
    read = read_case(case[0], [MaskSource(case[1])], margin=Parameters.from_mapping(protocol.parameters).margin)
    start = time.perf_counter()
    for _ in found.previews:
        make_preview(read, read.volume, read.regions[0], protocol)
    write_quality_page(found, [], cache.parent / "timed.html")
    return time.perf_counter() - start


def rows(folder, case, count):
    """Each row's title, what was found, the target and whether it was met."""
    small = small_case(folder)
    seconds(write_cohort(*small, folder / "warm-up", 2), folder / "warm-up/features.csv", 1)
    manifest = write_cohort(*case, folder / "scans", count)
    one, two = (seconds(manifest, folder / f"{jobs}/features.csv", jobs) for jobs in (1, 2))
    yield "Two workers against one", f"{two:.1f} s against {one:.1f} s: {one / two:.2f}x", "1.8x", one / two >= 1.8
    again = seconds(manifest, folder / "2/features.csv", 2)
    yield "Cached rerun", f"{again:.1f} s: {again / two:.1%} of the first run", "under 10%", again / two < 0.1
    page = quality_page_seconds(manifest, case, folder / "1/.radiomics-cache")
    yield "Quality page", f"{page:.1f} s: adds {page / (one - page):.1%}", "under 15%", page / (one - page) < 0.15
    few, many = (
        peak_megabytes(write_cohort(*small, folder / f"small{size}", size), folder / f"out{size}/features.csv")
        for size in (count, 10 * count)
    )
    span = f"{count:,} to {10 * count:,} small cases"
    yield f"A worker's memory, {span}", f"{few[1]:.0f} to {many[1]:.0f} MB", "within 5%", many[1] < 1.05 * few[1]
    # The main process holds the table that it returns and the page's pictures: about 15 kB a case.
    before, after = (main + 2 * worker for main, worker in (few, many))
    yield f"All processes' memory, {span}", f"{before:.0f} to {after:.0f} MB", "within 15%", after < 1.15 * before


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=int, default=300)
    scratch = Path(tempfile.gettempdir()) / "radiomics-benchmark"
    parser.add_argument("--folder", type=Path, default=scratch, help="where the synthetic scans are made")
    options = parser.parse_args()
    case = write_case(options.folder, slices=80, thickness=5.0, millilitres=30)
    print(f"| {options.cases} synthetic cases | Measured | Target |\n|---|---|---|")
    all_met = True
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        for title, found, target, met in rows(Path(folder), case, options.cases):
            print(f"| {title} | {found} | {target}: {'met' if met else 'MISSED'} |", flush=True)
            all_met &= met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
