"""The two files of a NIfTI or Analyze pair: .hdr and .img, each of which may be gzipped."""

import re
from pathlib import Path

PAIR_SUFFIX = re.compile(r"\.(hdr|img)(\.gz)?$", re.IGNORECASE)


def holds_voxels(path: Path) -> bool:
    """Whether a file is named as the voxels of a pair are."""
    return path.name.lower().endswith((".img", ".img.gz"))


def header_beside(path: Path) -> Path | None:
    """The header that goes with a file of voxels, if `path` is an .img and has one."""
    if not holds_voxels(path):
        return None
    header = beside(path, ".hdr")
    return header if header.is_file() else None


def beside(path: Path, suffix: str) -> Path:
    """The pair's file with this suffix: the one that exists, and by preference the one that is named like `path`."""
    match = PAIR_SUFFIX.search(path.name)
    stem, own, zipped = (path.name[: match.start()], match[1], match[2] or "") if match else (path.stem, "", "")
    cases = [suffix.upper(), suffix] if own.isupper() else [suffix, suffix.upper()]
    candidates = [path.with_name(stem + case + end) for end in (zipped, "", ".gz") for case in cases]
    return next(filter(Path.is_file, candidates), candidates[0])
