"""The models that were opened. Each is a copy, so that training again changes no patient's model."""

import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from starlette.exceptions import HTTPException

from radiomics_pipeline.runtime.outputs.record import digest
from radiomics_pipeline.runtime.outputs.single import replacing
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.store.results import stamp

if TYPE_CHECKING:
    from radiomics_pipeline.predictor import Predictor

_FOLDER = "clinic/models"
_KEY = re.compile(r"[0-9a-f]{12}")


def model_path(key: str) -> str:
    """Where a model's copy lies, from the study's folder."""
    return f"{_FOLDER}/{key}/model.zip"


def keep_model(study: Study, path: Path) -> str:
    """Copy a model file that opens, and return the copy's key."""
    from radiomics_pipeline.predictor import load

    load(path)
    key = digest(path)[:12]
    with replacing(study.folder / model_path(key)) as scratch:
        scratch.write_bytes(path.read_bytes())
    return key


def model_keys(study: Study) -> list[str]:
    """The keys of the opened models, the latest first."""
    copies = sorted(study.folder.glob(model_path("*")), key=lambda path: path.stat().st_mtime, reverse=True)
    return [path.parent.name for path in copies if _KEY.fullmatch(path.parent.name)]


def opened_model(study: Study, key: str) -> Predictor:
    """The model of this key."""
    path = study.folder / model_path(key)
    if not _KEY.fullmatch(key) or not path.is_file():
        raise HTTPException(404)
    return _loaded(path, stamp(path))


def trained_models(study: Study) -> dict[str, Path]:
    """The model file of each of the study's runs, by the run's name."""
    return {path.parent.name: path for path in sorted(study.folder.glob("runs/*/model.zip"))}


@lru_cache(maxsize=16)
def _loaded(path: Path, version: str) -> Predictor:
    from radiomics_pipeline.predictor import load

    return load(path)
