"""What a worker is handed. It needs no table library."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Entry:
    """One row of a manifest. An empty cell is None."""

    id: str
    image: Path | None
    mask: Path | None
    label: str | None = None  # the row's own, or else the protocol's
    series: str | None = None
    mask2: Path | None = None
    region: str = ""
