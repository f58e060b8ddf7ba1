"""Extracting the features of the study's manifest."""

import csv
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from starlette.responses import Response

from radiomics_pipeline.batch.correct.doubts import doubts
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.workbench.jobs import Task
from radiomics_pipeline.workbench.scans.features import FEATURES, MANIFEST, RESULT
from radiomics_pipeline.workbench.scans.options import extraction_options, typed_choices
from radiomics_pipeline.workbench.scans.step import STEP, pairing_of
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.store.scan_stamps import SCANS
from radiomics_pipeline.workbench.web import Visit

PRESETS = [
    (
        "ct-1130",
        "The full set: 1,130 features",
        "Shape, intensity and texture of the scan itself, and of its wavelet and Laplacian-of-Gaussian filterings.",
    ),
    ("ct-107", "The basic set: 107 features", "The scan itself, without filters. Quicker, and easier to explain."),
]


@STEP.post("/extract")
def start_extraction(visit: Visit) -> Response:
    """Measure every row of the manifest, as a job."""
    study = visit.study
    _require_sound_rows(study)
    options, files = extraction_options(visit)
    earlier = study.result(RESULT)
    fixed = {
        "manifest": MANIFEST,
        "output": FEATURES,
        "no_paths": True,
        "cache": earlier and earlier.options.get("cache"),
    }
    inputs = [MANIFEST, SCANS, *files]
    visit.start("Measuring the scans", Task("extract", fixed | options, RESULT, inputs), page=STEP.url)
    study.choose(STEP.name, **typed_choices(visit))
    return visit.redirect(STEP.url)


def _require_sound_rows(study: Study) -> None:
    pairing = pairing_of(study)
    if not pairing.kept:
        raise InputError("There is no patient to measure. Choose a folder of scans, or bring back a row.")
    doubted = doubts(pairing, study.folder)
    for row in pairing.kept:
        if (doubt := doubted.get(row.key)) and doubt.blocks:
            raise InputError(f"Nothing can be measured yet. {row['ID'] or 'One row'}: {doubt.reason}")


def table_size(features: Path) -> tuple[int, int]:
    """The numbers of patients and of features in the table."""
    return _table_size(features, features.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _table_size(features: Path, version: int) -> tuple[int, int]:
    from radiomics_pipeline.batch.protocols import read_protocol
    from radiomics_pipeline.features.sources.registry import feature_origins
    from radiomics_pipeline.tables.headers.names import is_feature

    recorded: set[str] = set()
    # Only the record tells some features, such as a network's, from the manifest's own columns.
    with suppress(InputError):
        protocol = read_protocol(features.with_suffix(".params.yaml"))
        recorded = feature_origins(protocol).keys() - protocol.body_columns.keys()
    with features.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.reader(file)
        columns = sum(name in recorded or is_feature(name) for name in next(rows, []))
        return sum(1 for _ in rows), columns
