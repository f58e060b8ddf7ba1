"""Small tasks for the tests of jobs."""

import os
import time
from pathlib import Path

from radiomics_pipeline import InputError
from radiomics_pipeline.workbench.store.disk import holding


def count(study, run):
    with run.counting("Counting", 2) as advance:
        advance()
        advance()
    run.emit_failures({"P2": "The mask is empty."})


def refuse(study, run):
    raise InputError("No such place. Give --folder DIR another, or set --rim-range.", option="folder")


def crash(study, run):
    os._exit(3)


def occupy_a_worker(study, run):
    list(run.finish(_hold, [study.folder / "worker.lock"], description="Waiting"))


def ignore_cancelling(study, run):
    _hold(study.folder / "worker.lock")


def _hold(path: Path):
    with holding(path):
        path.with_suffix(".held").touch()
        time.sleep(100)
