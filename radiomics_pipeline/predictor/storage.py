"""model.zip: JSON plus plain arrays. Nothing in it can run."""

import io
import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from radiomics_pipeline.predictor.model import Predictor
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.outputs.single import replacing

FORMAT_VERSION = 1
LARGEST_UNPACKED_BYTES = 512 * 2**20
_DESCRIPTION = "model.json"
_DAMAGE = (OSError, EOFError, KeyError, TypeError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


def save(predictor: Predictor, path: str | os.PathLike[str]) -> None:
    arrays: dict[str, np.ndarray] = {}
    description = {"format_version": FORMAT_VERSION, **predictor.model_dump(mode="json", context=arrays)}
    members = {_DESCRIPTION: json.dumps(description, indent=1, ensure_ascii=False).encode()}
    for name, array in arrays.items():
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        members[name] = buffer.getvalue()
    with replacing(Path(path)) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo carries no clock time, so equal models are equal files.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def load(path: str | os.PathLike[str]) -> Predictor:
    try:
        description, arrays = _unpack(Path(path))
        version = description.pop("format_version")
        if version != FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this release reads version {FORMAT_VERSION}. "
                "Upgrade radiomics-pipeline."
            )
        return Predictor.model_validate(description, context=arrays)
    except InputError:
        raise
    except ValidationError as error:
        first = error.errors()[0]
        finding = f"{'.'.join(map(str, first['loc'])) or _DESCRIPTION}: {first['msg']}"
    except _DAMAGE as error:
        finding = str(error)
    raise InputError(f"{path} is not a whole model file ({finding}). Give the model.zip that `train` wrote.")


def _unpack(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to over {LARGEST_UNPACKED_BYTES // 2**20} MB")
        arrays = {name: _array(name, _member(archive, name)) for name in archive.namelist() if name.endswith(".npy")}
        return dict(json.loads(_member(archive, _DESCRIPTION))), arrays


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Inflated no further than the size that it states, which zipfile can promise only for these two methods."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is compressed in an unusual way")
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _array(name: str, content: bytes) -> np.ndarray:
    file = io.BytesIO(content)
    try:
        array = np.lib.format.read_array(file, allow_pickle=False)
    except Exception:  # a header is parsed as a Python literal, and may claim any shape: errors are of every kind
        raise ValueError(f"{name} is damaged") from None
    if file.read(1):
        raise ValueError(f"{name} is longer than its header states")
    return array
