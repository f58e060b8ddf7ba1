"""Opening DICOM files, and reading their values without pydicom's costly conversions."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.dataelem import RawDataElement
from pydicom.filereader import read_partial
from pydicom.tag import BaseTag, Tag

from segmentation_io.errors import ScanError
from segmentation_io.geometry.grid import Vector

CLASS_PREFIX = "1.2.840.10008.5.1.4.1.1."
MODALITY_OF_CLASS = {
    "2": "CT", "2.1": "CT", "2.2": "CT", "4": "MR", "4.1": "MR", "4.4": "MR", "128": "PT", "130": "PT",
    "66.4": "SEG", "66.7": "SEG", "481.3": "RTSTRUCT",
}  # fmt: skip
FIRST_PIXEL_TAG = 0x7FE00008
PIXEL_GROUP = b"\xe0\x7f"
USUAL_HEADER_BYTES = 16_384


@contextmanager
def refusing_damage(finding: str = "is damaged or incomplete") -> Iterator[None]:
    """pydicom's errors and warnings are of many kinds and quote the header, so none of their text is passed on."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except ScanError, MemoryError:
        raise
    except Exception:
        raise ScanError(f"{finding}. Copy or export it again.") from None


class BoundedFile(io.BufferedReader):
    """Python sets aside all the bytes that a read asks for, and a damaged length asks for gigabytes."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(os.fspath(path)))
        self._size = os.fstat(self.fileno()).st_size

    def read(self, size: int | None = -1, /) -> bytes:
        """At most what the file holds."""
        return super().read(-1 if size is None or size > self._size else size)


def read_header(path: Path) -> Dataset:
    """Everything before the pixels."""
    return read_to_pixels(path)[0]


def read_to_pixels(path: Path) -> tuple[Dataset, int | None]:
    """Everything before the pixels, and where they begin in a file of the usual kind."""
    with BoundedFile(path) as file:
        # pydicom makes hundreds of small reads, which are quicker from memory, and most headers are short.
        start = io.BytesIO(file.read(USUAL_HEADER_BYTES))
        with suppress(Exception):
            header = read_partial(start, _is_pixels, force=True)
            if start.read(2) == PIXEL_GROUP:
                return header, start.tell() - 2
        file.seek(0)
        return read_partial(file, _is_pixels, force=True), None


def _is_pixels(tag: BaseTag, vr: str | None, length: int) -> bool:
    return int(tag) >= FIRST_PIXEL_TAG


def read_whole(path: Path) -> Dataset:
    """The file's header and pixel data, with or without a preamble."""
    with BoundedFile(path) as file:
        dataset = pydicom.dcmread(file, force=True)
    if not dataset.file_meta.get("TransferSyntaxUID"):
        implicit, little_endian = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little_endian else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return dataset


@cache
def _tag(keyword: str) -> BaseTag:
    return Tag(keyword)


def text(dataset: Dataset, keyword: str) -> str:
    """A value that is stored as text, for comparing rather than showing. Empty if it is absent."""
    element = dataset.get_item(_tag(keyword), keep_deferred=True)
    if element is None:
        return ""
    value = element.value
    if isinstance(value, bytes):
        return value.decode("latin-1").strip("\0 ")
    if isinstance(value, pydicom.multival.MultiValue):
        return "\\".join(map(str, value))
    return "" if value is None else str(value)


def words(dataset: Dataset, keyword: str) -> str:
    """A text value in the file's character set."""
    plain = text(dataset, keyword)
    return plain if plain.isascii() and "\x1b" not in plain else str(dataset.get(keyword))


def numbers(dataset: Dataset, keyword: str) -> Vector:
    """All of an attribute's numbers, written with either decimal mark. There are none if it is absent."""
    values = text(dataset, keyword)
    return np.array(values.replace(",", ".").split("\\") if values else [], float)


def number(dataset: Dataset, keyword: str, default: float) -> float:
    """An attribute's first number, or the default if it is absent or empty."""
    value = text(dataset, keyword).partition("\\")[0]
    return float(value.replace(",", ".")) if value else default


def short(dataset: Dataset, keyword: str) -> int:
    """An unsigned 16-bit value, or 0 if it is absent."""
    element = dataset.get_item(_tag(keyword))
    if isinstance(element, RawDataElement):
        return int.from_bytes(element.value or b"", "little" if element.is_little_endian else "big")
    return 0 if element is None else int(element.value or 0)


def has_value(dataset: Dataset, keyword: str) -> bool:
    """Whether the attribute is present and not empty. Its value is not read."""
    element = dataset.get_item(_tag(keyword), keep_deferred=True)
    return element is not None and element.value not in (None, b"", "")


def storage_class(dataset: Dataset) -> str:
    """The kind of object that the file holds, from its SOP class."""
    stated, announced = text(dataset, "SOPClassUID"), text(dataset.file_meta, "MediaStorageSOPClassUID")
    if announced.startswith(stated):  # empty, or cut short
        stated = announced
    return stated.removeprefix(CLASS_PREFIX)


def modality(dataset: Dataset) -> str:
    """The modality that the SOP class implies, or else the one that the header states."""
    return MODALITY_OF_CLASS.get(storage_class(dataset)) or text(dataset, "Modality")


def is_capture(dataset: Dataset) -> bool:
    """Whether the file is a secondary capture, such as a screenshot or a dose report."""
    return storage_class(dataset).partition(".")[0] == "7"


def role(dataset: Dataset) -> Literal["dicom-image", "dicom-mask"] | None:
    """None for scouts, reports, screen captures, doses, DICOMDIR and the like."""
    kind = modality(dataset)
    if kind in ("SEG", "RTSTRUCT"):
        return "dicom-mask"
    if kind not in ("CT", "MR", "PT") or "LOCALIZER" in text(dataset, "ImageType").upper():
        return None
    is_scan_class = storage_class(dataset) in MODALITY_OF_CLASS
    return "dicom-image" if is_scan_class or text(dataset, "ImagePositionPatient") else None


def frame_groups(dataset: Dataset) -> list[list[Dataset]]:
    """For each frame, its own functional groups and then the shared ones."""
    if _tag("PerFrameFunctionalGroupsSequence") not in dataset:
        return [[]]
    shared = list(dataset.get("SharedFunctionalGroupsSequence") or [])
    return [[own, *shared] for own in dataset.PerFrameFunctionalGroupsSequence]


def group(dataset: Dataset, groups: list[Dataset], sequence: str) -> Dataset:
    """Where one frame's values of a functional group are. Classic files hold them at the top level."""
    tag = _tag(sequence)
    return next((holder[tag][0] for holder in groups if tag in holder and holder[tag].value), dataset)


def frame_place(dataset: Dataset, groups: list[Dataset]) -> tuple[Vector, Vector]:
    """A frame's first pixel in the patient, and the moves to the next row and the next column."""
    position = numbers(group(dataset, groups, "PlanePositionSequence"), "ImagePositionPatient").reshape(3)
    cosines = text(group(dataset, groups, "PlaneOrientationSequence"), "ImageOrientationPatient")
    steps = _pixel_steps(cosines, text(group(dataset, groups, "PixelMeasuresSequence"), "PixelSpacing"))
    if not np.isfinite(position).all():
        raise ValueError
    return position, steps


@lru_cache(maxsize=64)
def _pixel_steps(cosines: str, spacing: str) -> Vector:
    along, sizes = (np.array(values.replace(",", ".").split("\\"), float) for values in (cosines, spacing))
    directions = along.reshape(2, 3)[::-1]
    with np.errstate(all="raise"):
        return directions / np.linalg.norm(directions, axis=1, keepdims=True) * sizes.reshape(2, 1)


def items(dataset: Dataset, *path: str) -> list[Any]:
    """The items at the end of a path of nested sequences."""
    found = [dataset]
    for sequence in path:
        found = [item for holder in found for item in holder.get(sequence) or []]
    return found
