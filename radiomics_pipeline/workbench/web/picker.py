"""Browsing the computer's folders by name. No file's content is read here."""

import os
import sys
from pathlib import Path
from typing import Any

from radiomics_pipeline.runtime.errors import InputError

_MOST_ENTRIES = 500


def typed_path(text: str, start: Path) -> Path:
    """A path as people type or paste it: perhaps in quotes, from the home folder, or from the folder `start`."""
    try:
        return (start / Path(text.strip().strip('"')).expanduser()).resolve()
    except OSError, RuntimeError, ValueError:
        raise InputError("That is not a path on this computer. Check it, or use Browse.") from None


def listing(text: str, study: Path, *, files: bool, search: str = "") -> dict[str, Any]:
    """The entries of the folder nearest to a typed path, folders first, and the places to jump to."""
    path = typed_path(text, study) if text.strip() else study.parent
    folder = next((place for place in (path, *path.parents) if place.is_dir()), study)
    problem, found = "", []
    try:
        with os.scandir(folder) as entries:
            named = [entry for entry in entries if entry.name[0] != "." and search.casefold() in entry.name.casefold()]
        found = [(not Path(entry).is_dir(), entry.name) for entry in named]
    except OSError as error:
        problem = f"This folder cannot be opened ({error.strerror})."
    shown = sorted((item for item in found if files or not item[0]), key=lambda item: (item[0], item[1].casefold()))
    drives = ["/"]
    if sys.platform == "win32":
        drives = os.listdrives()
    return {
        "folder": str(folder),
        "parent": str(folder.parent),
        "entries": [
            {"name": name, "path": str(folder / name), "file": is_file} for is_file, name in shown[:_MOST_ENTRIES]
        ],
        "more": max(len(shown) - _MOST_ENTRIES, 0),
        "files": sum(is_file for is_file, _ in found),
        "problem": problem,
        "places": [["This study", str(study)], ["Home", str(Path.home())], *([drive, drive] for drive in drives)],
    }
