"""The `demo` command."""

import os
from pathlib import Path

from radiomics_pipeline.batch.synthetic import write_synthetic_cohort
from radiomics_pipeline.commands.train import train
from radiomics_pipeline.study.results import Results


def demo(output: str | os.PathLike[str] = "radiomics-demo") -> Results:
    """Write a synthetic cohort of CT scans, masks and blood tests to `output`/synthetic-cohort, and train on it."""
    manifest, clinical = write_synthetic_cohort(Path(output) / "synthetic-cohort")
    return train([manifest, clinical], outcome="LN", output=output)
