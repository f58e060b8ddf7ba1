"""A process's own temporary folder.

A worker is ended by killing it, so its parent names its folder beforehand, and removes it afterwards.
"""

import atexit
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path
from uuid import uuid4

SCRATCH_VARIABLE = "RADIOMICS_WORKER_SCRATCH"


@cache
def scratch_folder() -> Path:
    """Return this process's folder. It is made at the first call, and removed when the process ends."""
    folder = Path(os.environ.pop(SCRATCH_VARIABLE, "") or new_scratch_path())
    folder.mkdir(mode=0o700)
    atexit.register(remove_scratch, folder)
    return folder


def new_scratch_path() -> Path:
    """Return a path for one process's folder, without making it."""
    return Path(tempfile.gettempdir(), f"radiomics-{uuid4().hex}")


def remove_scratch(folder: Path) -> None:
    """Remove the folder, if it was ever made."""
    shutil.rmtree(folder, ignore_errors=True)
