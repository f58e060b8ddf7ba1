"""What a path says of its file: scan or mask, and of which case."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

Role = Literal["scan", "mask", "second mask"]


def _words(*words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{'|'.join(words)})(?![a-z])", re.IGNORECASE)


_SECOND_MASK = _words(r"(?:reader|rater|observer)[ _-]?2(?!\d)")
_MASK = _words(
    "masks?", "labels?(?:tr|ts|map)?", "seg(?:mentation)?s?", "[rv]ois?", "gt", "annotations?", "contours?",
    "rtstructs?", r"(?:reader|rater|observer)[ _-]?1(?!\d)", "掩膜", "勾画",
)  # fmt: skip
_SCAN = _words("images?(?:tr|ts)?", "imaging", "imgs?", "ct", "scans?", "volumes?", "图像")
_FORMAT = _words("nifti", "nii", "nrrd", "dicom", "dcm")
# These also occur in the names of cases, so they mark a mask only at the end of a name.
_DRAWN = re.compile(r"(?<![a-z])(?:tumou?r|lesion|gtv|untitled)$", re.IGNORECASE)
_EXTENSION = re.compile(r"\.(?:nii|nrrd|nhdr|mha|mhd|hdr|dcm)(?:\.gz)?$", re.IGNORECASE)
_NNUNET_CHANNEL = re.compile(r"_000\d$")
_SEPARATORS = re.compile(r"([ _.-])[ _.-]+")


@dataclass(frozen=True)
class Named:
    path: PurePosixPath  # relative to the folder searched
    role: Role
    case: tuple[str, ...]  # the path's parts without the words that tell the role
    dicom: bool


def name_of(path: PurePosixPath, *, dicom: Role | None = None) -> Named:
    """`dicom` is the role that a DICOM file's content gives it; a series is named by its folder."""
    folders, name = path.parent.parts, stem(path)
    folder_role = next(filter(None, (_role(folder) for folder in reversed(folders) if not _residue(folder))), None)
    if _is_nnunet_scan(path):
        name = _NNUNET_CHANNEL.sub("", name)
    roles = [_role(name), folder_role]
    role: Role = "mask" if folder_role is None and _DRAWN.search(name) else "scan"
    role = "second mask" if "second mask" in roles else "mask" if "mask" in roles else role
    if dicom and (dicom == "scan") != (role == "scan"):
        role = dicom
    kept = [*(folder for folder in folders if _residue(folder)), _residue(name)]
    return Named(path, role, tuple(dict.fromkeys(filter(None, kept))), dicom is not None)


def is_later_channel(path: PurePosixPath) -> bool:
    return _is_nnunet_scan(path) and not stem(path).endswith("_0000")


def _is_nnunet_scan(path: PurePosixPath) -> bool:
    return path.parent.name.lower() in ("imagestr", "imagests") and bool(_NNUNET_CHANNEL.search(stem(path)))


def stem(path: PurePosixPath) -> str:
    return _EXTENSION.sub("", path.name)


def _role(name: str) -> Role | None:
    patterns: dict[Role, re.Pattern[str]] = {"second mask": _SECOND_MASK, "mask": _MASK, "scan": _SCAN}
    return next((role for role, pattern in patterns.items() if pattern.search(name)), None)


def _residue(name: str) -> str:
    for pattern in (_SECOND_MASK, _MASK, _SCAN, _FORMAT, _DRAWN):
        name = _SEPARATORS.sub(r"\1", pattern.sub("", name)).strip(" _.-")
    return name
