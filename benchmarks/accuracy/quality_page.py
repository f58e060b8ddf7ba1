"""The CPU time that the quality page adds to `extract --jobs 1` with the default preset, on real cohorts.

python benchmarks/accuracy/quality_page.py      needs ../shared, and Linux or macOS
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from radiomics_pipeline.batch.extraction import extract_table
from radiomics_pipeline.batch.manifest import read_manifest
from radiomics_pipeline.batch.measure import preview
from radiomics_pipeline.batch.measure.cases import measure_entry
from radiomics_pipeline.batch.protocols import ExtractionOptions
from radiomics_pipeline.batch.quality.page import write_quality_page
from radiomics_pipeline.features.sources.registry import sources_of
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import read_table

SCANS = Path(__file__).resolve().parents[3] / "shared/data/scans"
SPENT = []


def timed(function):
    def call(*arguments):
        start = time.process_time()
        result = function(*arguments)
        SPENT.append(time.process_time() - start)
        return result

    return call


def seconds(entries, folder):
    """The CPU time of the whole command, and that of the page's share of the same work, repeated in this process."""
    manifest, protocol = folder / "manifest.csv", ExtractionOptions().protocol()
    rows = [f"{entry.id},{entry.image},{entry.mask},{entry.mask2 or ''}" for entry in entries]
    manifest.write_text("\n".join(["ID,Image,Mask,Mask2", *rows]))
    command = [sys.executable, "-m", "radiomics_pipeline", "extract", manifest, "-o", folder / "f.csv", "--jobs", "1"]
    before = sum(os.times()[2:4])
    subprocess.run(command, check=True, capture_output=True, cwd=folder)
    whole = sum(os.times()[2:4]) - before
    cache = folder / ".radiomics-cache"
    found = extract_table(read_table(manifest), protocol, run=Run(1), cache=cache, second_reader=True)
    SPENT.clear()
    sources = sources_of(protocol)
    for entry in entries:
        measure_entry(entry, protocol, sources)
    timed(write_quality_page)(found, [], folder / "timed.html")
    return whole, sum(SPENT)


def main():
    preview.make_preview, preview.compare_readers = timed(preview.make_preview), timed(preview.compare_readers)
    nodules, sarcomas = (
        read_manifest(read_table(SCANS / name / "manifest.csv")) for name in ("lidc-nodules", "sarcoma")
    )
    cohorts = {
        "LIDC, two readers": nodules,
        "LIDC, one reader": [replace(entry, mask2=None) for entry in nodules],
        "Sarcomas": sarcomas,
    }
    missed = False
    for name, entries in cohorts.items():
        with tempfile.TemporaryDirectory() as folder:
            whole, page = seconds(entries, Path(folder))
        print(f"{name}: {page:.2f} s of {whole:.1f} s, which adds {page / (whole - page):.1%}")
        missed |= page / (whole - page) >= 0.15
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
