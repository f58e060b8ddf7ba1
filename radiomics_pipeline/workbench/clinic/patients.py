"""What is kept of each patient, in a folder whose name says nothing of them."""

import re
import shutil
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

from starlette.exceptions import HTTPException

from radiomics_pipeline.workbench import jobs
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.store.disk import read_json, write_json

FOLDER = "clinic/patients"
_RECORD = "patient.json"
_KEY = re.compile(r"[0-9a-f]{16}")
_GONE = "This patient's files have been deleted. Go to “In a clinic” to start a new patient."


@dataclass
class Patient:
    """One patient under one model. Neither the ID nor the model ever changes."""

    id: str
    model: str
    with_scans: bool
    key: str = field(default_factory=lambda: uuid4().hex[:16])
    started: str = field(default_factory=lambda: time.strftime("%Y-%m-%d %H:%M:%S"))
    revision: int = 0
    regions: list[dict[str, Any]] = field(default_factory=list)  # as `scans.offer` gives them
    files_version: str = ""  # of the scans and masks, when they were chosen
    places: list[str] = field(default_factory=list)  # what pages may read for this patient's sake
    values: dict[str, str] = field(default_factory=dict)  # by input. An empty one is a test that was not done.
    true_values: list[str] = field(default_factory=list)  # for the option `missing`
    faults: dict[str, dict[str, Any]] = field(default_factory=dict)  # by input, a `ValueFault`

    @property
    def url(self) -> str:
        """The address of the patient's page."""
        return f"/{FOLDER}/{self.key}"

    @property
    def folder(self) -> str:
        """The patient's folder, from the study's. It is also the name of the result."""
        return f"{FOLDER}/{self.key}"

    @property
    def outlined(self) -> bool:
        """Whether every region has its series and structure."""
        return bool(self.regions) and all("chosen" in region for region in self.regions)

    def save(self, study: Study) -> None:
        """Write the record as its next revision."""
        self.revision += 1
        write_json(study.folder / self.folder / _RECORD, asdict(self))

    def discard_result(self, study: Study) -> None:
        """Remove the risk and the sheet, so that neither outlasts the values behind it."""
        with study.editing() as state:
            state["results"].pop(self.folder, None)
        _remove(study.folder / self.folder / "result")
        jobs.forget(study, self.url)

    def delete(self, study: Study) -> None:
        """Remove all that is kept of the patient. Scans that were read where they lie are not touched."""
        self.discard_result(study)
        shared = {place for other in all_patients(study) if other.key != self.key for place in other.places}
        with study.editing() as state:
            state["allowed"] = [place for place in state["allowed"] if place not in set(self.places) - shared]
        _remove(study.folder / self.folder)


def read_patient(study: Study, key: str) -> Patient:
    """The patient of this key."""
    if not _KEY.fullmatch(key):
        raise HTTPException(404)
    if (record := read_json(study.folder / FOLDER / key / _RECORD)) is None:
        raise HTTPException(410, _GONE)
    return Patient(**record | {"key": key})


def all_patients(study: Study) -> list[Patient]:
    """Every patient who is kept, the latest first."""
    keys = [path.parent.name for path in study.folder.glob(f"{FOLDER}/*/{_RECORD}")]
    patients = [read_patient(study, key) for key in keys if _KEY.fullmatch(key)]
    return sorted(patients, key=lambda patient: patient.started, reverse=True)


def _remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
