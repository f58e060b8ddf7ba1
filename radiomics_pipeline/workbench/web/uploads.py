"""Keeping a copy of an uploaded file in the study."""

import ntpath
import re
import shutil
from pathlib import Path, PureWindowsPath
from uuid import uuid4

from starlette.datastructures import UploadFile

from radiomics_pipeline.runtime.outputs.single import replacing

UPLOAD_LIMIT = 10**9
UPLOAD_LIMIT_TEXT = "1 GB"
_LONGEST_NAME = 60


def safe_name(name: str) -> str:
    """The last part of a name, as any system can store it. Its ending is kept, as that tells the format.

    >>> safe_name("../../labs <2024>.xlsx"), safe_name("CON.csv")
    ('labs _2024_.xlsx', '_CON.csv')
    """
    plain = re.sub(r'[\x00-\x1f<>:"|?*]', "_", PureWindowsPath(name).name)[-_LONGEST_NAME:].strip(". ") or "upload"
    return f"_{plain}" if ntpath.isreserved(plain) else plain


def keep_upload(folder: Path, upload: UploadFile) -> Path:
    """Copy an upload to a new folder below this one, so that it replaces nothing."""
    path = folder / uuid4().hex[:8] / safe_name(upload.filename or "")
    upload.file.seek(0)
    with replacing(path) as scratch, scratch.open("wb") as copy:
        shutil.copyfileobj(upload.file, copy)
    return path
