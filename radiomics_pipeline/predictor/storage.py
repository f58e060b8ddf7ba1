"""model.zip: JSON plus plain arrays. Nothing in it can run.

A later release may add optional keys and new kinds of record within a format, and writes them only where they are
used. Any other change raises `FORMAT_VERSION` and adds a migration. So a file with a higher version, or with a key
or a kind that is unknown here, comes from a later release, and is refused with the advice to upgrade.
"""

import io
import json
import os
import zipfile
import zlib
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from radiomics_pipeline.predictor.migrations import Description, format_1_fingerprint, from_format_1
from radiomics_pipeline.predictor.model import Predictor
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.outputs.single import replacing

FORMAT_VERSION = 2
LARGEST_UNPACKED_BYTES = 512 * 2**20
_DESCRIPTION = "model.json"
_DAMAGE = (OSError, EOFError, KeyError, TypeError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)
# These are pydantic's names for an unknown key, an unknown kind of record and an unknown choice.
_UNKNOWN_HERE = ("extra_forbidden", "union_tag_invalid", "literal_error")


def save(predictor: Predictor, path: str | os.PathLike[str]) -> None:
    """Write the predictor in the present format. An existing file is replaced only once the new one is whole."""
    arrays: dict[str, np.ndarray] = {}
    fields = predictor.model_dump(mode="json", context=arrays, exclude_none=True)
    description = {"format_version": FORMAT_VERSION, **fields}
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
    """Open and validate a model file of this or any earlier format.

    Raises InputError if the file is damaged, or needs a later release.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive)
    except _LaterReleaseError as error:
        raise InputError(f"{path} comes from a later release: {error}. Upgrade radiomics-pipeline.") from None
    except ValidationError as error:
        first = error.errors()[0]
        finding = f"{_place(first['loc'])}: {first['msg']}"
    except _DAMAGE as error:
        finding = str(error)
    raise InputError(f"{path} is not a whole model file ({finding}). Give the model.zip that `train` wrote.")


class _LaterReleaseError(Exception):
    """The file uses something that this release does not know."""


def _read(archive: zipfile.ZipFile) -> Predictor:
    # The version is read before the arrays, which a later format may store in another way.
    _check_size([archive.getinfo(_DESCRIPTION)])
    description = dict(json.loads(_member(archive, _DESCRIPTION)))
    version = description.pop("format_version")
    if type(version) is not int or version < 1:
        raise ValueError("format_version is not a positive whole number")
    if version > FORMAT_VERSION:
        raise _LaterReleaseError(f"it has format version {version}, and this release reads up to {FORMAT_VERSION}")
    _check_size(archive.infolist())
    arrays = {name: _array(name, _member(archive, name)) for name in archive.namelist() if name.endswith(".npy")}
    if version == 1:
        predictor = Predictor.model_validate(from_format_1(description), context=arrays)
        return predictor.known_as(format_1_fingerprint(description, arrays))
    return _validated(description, arrays)


def _validated(description: Description, arrays: dict[str, np.ndarray]) -> Predictor:
    try:
        return Predictor.model_validate(description, context=arrays)
    except ValidationError as error:
        if unknown := [fault["loc"] for fault in error.errors() if fault["type"] in _UNKNOWN_HERE]:
            raise _LaterReleaseError(f"this one does not know its {_place(unknown[0])}") from None
        raise


def _place(keys: tuple[int | str, ...]) -> str:
    return ".".join(map(str, keys)) or _DESCRIPTION


def _check_size(members: list[zipfile.ZipInfo]) -> None:
    if sum(member.file_size for member in members) > LARGEST_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to over {LARGEST_UNPACKED_BYTES // 2**20} MB")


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
