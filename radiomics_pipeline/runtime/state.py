"""Where the program keeps what belongs to one user on one machine, outside every study."""

import os
from pathlib import Path


def state_folder() -> Path:
    """The folder, which only its user can read. An OSError or a RuntimeError means that there can be none."""
    base = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".local/state"
    folder = Path(base, "radiomics-pipeline")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
