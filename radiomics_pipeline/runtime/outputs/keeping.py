"""Copies of files that a run replaces, where they may hold work that it does not make again."""

import shutil
from collections.abc import Iterable

from xxhash import xxh3_64

from radiomics_pipeline.runtime.events import notify
from radiomics_pipeline.runtime.outputs.record import digest
from radiomics_pipeline.runtime.outputs.replacement import Replacement


def differing(change: Replacement, names: Iterable[str]) -> list[str]:
    """Those of these files whose content the change would lose. Call this once the new files are written."""
    return [
        name
        for name in sorted(change.earlier.intersection(names))
        if (change.folder / name).is_file()
        and not ((change.new / name).is_file() and digest(change.new / name) == digest(change.folder / name))
    ]


def keep_copies(change: Replacement, names: Iterable[str], what: str) -> None:
    """Add copies of these files to the change, in a folder that is named after their content and is the user's."""
    digests = {name: digest(change.folder / name) for name in sorted(names)}
    if not digests:
        return
    place = f"earlier-{xxh3_64(ascii(digests).encode()).hexdigest()[:8]}"
    for name in digests:
        if not (change.folder / place / name).exists():
            (change.new / place / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(change.folder / name, change.new / place / name)
    notify(f"Keeping {what} in {change.folder / place}. Delete that folder if you do not need it.")
