"""What a path says of its file: scan or mask, of which case, phase and reader."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Literal

from radiomics_pipeline.tables.headers.phases import split_phase
from radiomics_pipeline.tables.headers.vocabulary import phrases

Role = Literal["scan", "mask", "second mask"]


def _words(*words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{'|'.join(words)})(?![a-z])", re.IGNORECASE)


_READER = f"(?:{'|'.join(phrases('reader'))})[ _-]?"
_SECOND_MASK = _words(rf"{_READER}(?:0?2(?!\d)|b|two|二|乙)", "(?:second|2nd)[ _-]?(?:reader|rater|observer)")
_MASK = _words(
    "masks?", "labels?(?:tr|ts|map)?", "seg(?:mentation)?s?", "[rv]ois?", "gt", "annotations?", "contours?",
    "rtstructs?", rf"{_READER}(?:0?1(?!\d)|a|one|一|甲)", "(?:first|1st)[ _-]?(?:reader|rater|observer)",
    "掩膜", "勾画", "标注", "分割",
)  # fmt: skip
_SCAN = _words("images?(?:tr|ts)?", "imaging", "imgs?", "ct", "scans?", "volumes?", "图像")
_FORMAT = _words("nifti", "nii", "nrrd", "dicom", "dcm")
# These also occur in the names of cases, so they mark a mask only at the end of a name.
_DRAWN = re.compile(r"(?<![a-z])(?:tumou?r|lesion|gtv|untitled)$", re.IGNORECASE)
_EXTENSION = re.compile(r"\.(?:nii|nrrd|nhdr|mha|mhd|hdr|dcm)(?:\.gz)?$", re.IGNORECASE)
_NNUNET_CHANNEL = re.compile(r"_000\d$")
_LETTERED_READER = _words(f"{_READER}a")
# These may as well number patients, so only the other files can show that they mean a reader.
_SHORT_READER = re.compile(r"(?<![a-z])(?:r(?=[12])|(?:masks?|seg|labels?)[ _-]?(?=2))([12])(?![a-z\d])", re.IGNORECASE)
_SEPARATORS = re.compile(r"([ _.-])[ _.-]+")


@dataclass(frozen=True)
class Named:
    """A file, or a folder of DICOM slices, with what its path says."""

    path: PurePosixPath  # relative to the folder searched
    role: Role
    case: tuple[str, ...]  # the path's parts without the words that tell the role or the phase
    spelt: tuple[str, ...]  # the same with the phase left in, as a cohort of one phase has it in its IDs
    phase: str  # "" if the path names none
    dicom: bool
    letters: bool  # whether A and V were read as phases

    @property
    def key(self) -> tuple[str, ...]:
        """Equal for the files of one case."""
        return key_of(self.case)


def key_of(case: tuple[str, ...]) -> tuple[str, ...]:
    """Equal for names that differ only in letter case."""
    return tuple(part.casefold() for part in case)


def name_of(
    path: PurePosixPath, *, dicom: Role | None = None, letters: bool = False, short_readers: bool = False
) -> Named:
    """`dicom` is the role that a DICOM file's content gives it; a series is named by its folder.

    With `letters`, A and V are phases. With `short_readers`, R2 and mask2 are the second reader.
    """
    text = _SHORT_READER.sub(r"_reader\1", str(path)) if short_readers else str(path)
    # The A of "reader A" is no phase.
    text = _LETTERED_READER.sub("reader1", text)
    phase, rest = split_phase(text, letters=letters)
    tidied = "/".join(part.strip(" _-") for part in rest.split("/"))
    role, case = _role_and_case(tidied if phase else text)
    if dicom and (dicom == "scan") != (role == "scan"):
        role = dicom
    return Named(path, role, case, _role_and_case(text)[1] if phase else case, phase, dicom is not None, letters)


def _role_and_case(text: str) -> tuple[Role, tuple[str, ...]]:
    *folders, file = text.split("/")
    name = _EXTENSION.sub("", file)
    folder_roles = list(filter(None, (_role(folder) for folder in reversed(folders) if not _residue(folder))))
    folder_role = folder_roles[0] if folder_roles else None
    if _is_nnunet_scan(PurePosixPath(text)):
        name = _NNUNET_CHANNEL.sub("", name)
    drawn = "mask" in (_role(name), folder_role) or (folder_role is None and _DRAWN.search(name.strip(" _.-")))
    role: Role = "mask" if drawn else "scan"
    if "second mask" in (_role(name), folder_role) or (drawn and "second mask" in folder_roles):
        role = "second mask"
    kept = [*(folder for folder in folders if _residue(folder)), _residue(name)]
    return role, tuple(dict.fromkeys(filter(None, kept)))


def is_later_channel(path: PurePosixPath) -> bool:
    """Whether this is one of nnU-Net's further channels, such as P1_0001."""
    return _is_nnunet_scan(path) and not stem(path).endswith("_0000")


def _is_nnunet_scan(path: PurePosixPath) -> bool:
    return path.parent.name.lower() in ("imagestr", "imagests") and bool(_NNUNET_CHANNEL.search(stem(path)))


def stem(path: PurePosixPath) -> str:
    """The file's name without its format's extension."""
    return _EXTENSION.sub("", path.name)


def _role(name: str) -> Role | None:
    patterns: dict[Role, re.Pattern[str]] = {"second mask": _SECOND_MASK, "mask": _MASK, "scan": _SCAN}
    return next((role for role, pattern in patterns.items() if pattern.search(name)), None)


@lru_cache(maxsize=2**14)
def _residue(name: str) -> str:
    for pattern in (_SECOND_MASK, _MASK, _SCAN, _FORMAT, _DRAWN):
        name = _SEPARATORS.sub(r"\1", pattern.sub("", name)).strip(" _.-")
    return name
