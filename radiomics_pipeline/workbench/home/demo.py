"""The job that fills a study with the synthetic demo."""

import pkgutil
from pathlib import Path

import pandas as pd

import radiomics_pipeline
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables.files.writing import write_csv
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.store.scan_stamps import SCANS

_RUN = "runs/demo"
_COHORT = f"{_RUN}/synthetic-cohort"


def fill_study(study: Study, run: Run) -> None:
    """Run `demo`, and make its scans and its table the study's own, so that every step has something to show."""
    outcome = "LN"
    radiomics_pipeline.demo(_RUN, run=run)
    manifest = pd.read_csv(f"{_COHORT}/manifest.csv", dtype=str)
    for column in ("Image", "Mask"):
        manifest[column] = f"{_COHORT}/" + manifest[column]
    write_csv(manifest, Path("manifest.csv"))
    # The demo has measured these scans, so they all come from its cache.
    options = {"manifest": "manifest.csv", "output": "features.csv", "cache": f"{_RUN}/.radiomics-cache"}
    radiomics_pipeline.extract(**options, run=run)
    study.record("features", "extract", options, ["manifest.csv", SCANS])
    study.record(_RUN, "demo", {"output": _RUN}, [f"{_COHORT}/manifest.csv", f"{_COHORT}/clinical.csv"])
    # The application imports this step, so it is looked up by name.
    for step in pkgutil.resolve_name("radiomics_pipeline.workbench.app:load_steps")():
        for hook in step.demo_hooks:
            hook(study, study.folder / _COHORT / "clinical.csv", outcome)
