"""Where the record of a study's patients is kept: beside the model file, or with the predictor in memory."""

import json
import weakref
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path

import numpy as np

from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.study.apply.patient_record import PatientRecord, RecordedColumn

RECORD_FILE, RECALIBRATED_RECORD_FILE = "patient-digests.npz", "patient-digests-recalibrated.npz"
_FORMAT = 1
_OF_ROWS = ("ids", "outcomes", "patients", "trained", "scans")
# By the predictor's identity. The record is no part of the predictor, so it can never be saved with it.
_IN_MEMORY: dict[int, PatientRecord] = {}


def remember(predictor: Predictor, record: PatientRecord | None) -> None:
    """Keep the record for as long as this predictor lives."""
    if record is not None:
        _IN_MEMORY[id(predictor)] = record
        weakref.finalize(predictor, _IN_MEMORY.pop, id(predictor), None)


def find_record(predictor: Predictor, model_file: Path | None) -> PatientRecord | None:
    """Return this model's record. That of another model is never used."""
    if model_file is None:
        return _IN_MEMORY.get(id(predictor))
    folders = dict.fromkeys([model_file.parent, model_file.resolve().parent])
    records = (read_record_file(at / name) for at in folders for name in (RECORD_FILE, RECALIBRATED_RECORD_FILE))
    return next((record for record in records if record and record.fingerprint == predictor.fingerprint), None)


def write_record_file(record: PatientRecord | None, path: Path) -> None:
    """Write the record, if there is one, as plain arrays."""
    if record is None:
        return
    header = {"format": _FORMAT, "fingerprint": record.fingerprint, "columns": list(map(asdict, record.columns))}
    arrays = {name: getattr(record, name) for name in _OF_ROWS}
    arrays |= {f"column-{at}": digests for at, digests in enumerate(record.digests)}
    np.savez(path, header=np.frombuffer(json.dumps(header).encode(), dtype=np.uint8), **arrays)


def read_record_file(path: Path) -> PatientRecord | None:
    """Return the record in this file, or None if it is absent, damaged or of another format."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["format"] != _FORMAT:
                return None
            columns = [RecordedColumn(**column) for column in header["columns"]]
            digests = [arrays[f"column-{at}"] for at in range(len(columns))]
            return PatientRecord(header["fingerprint"], columns, digests, *(arrays[name] for name in _OF_ROWS))
    except OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile, zlib.error:
        return None
