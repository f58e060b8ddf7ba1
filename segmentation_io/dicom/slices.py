"""The slices of a folder, from their headers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset

from segmentation_io.dicom import files
from segmentation_io.dicom.compression.loss import header_tells_of_loss
from segmentation_io.dicom.files import group, number, short, text
from segmentation_io.dicom.pixel_data import PixelData
from segmentation_io.dicom.units import image_type, not_hounsfield
from segmentation_io.errors import ScanError
from segmentation_io.formats.opening import is_dicom
from segmentation_io.geometry.grid import Vector
from segmentation_io.scanner import Scanner

MAX_FILES = 50_000


@dataclass(frozen=True, eq=False)
class Slice:
    """One frame of one file: where it lies, in mm, and how its stored values are to be read."""

    path: Path
    frame: int
    pixels: PixelData | None  # None if only reading the whole file finds them
    position: Vector
    steps: Vector  # to the next row and the next column
    shape: tuple[int, int]
    scanner: Scanner
    slope: float
    intercept: float
    stored_range: tuple[int, int]
    padding: tuple[int, ...]  # none, one stored value, or the ends of a range
    lossy: bool  # as far as the DICOM header tells
    capture: bool
    modality: str
    not_hounsfield: str | None
    patient: str
    identity: str  # words that must not be shown
    frame_of_reference: str
    series: str
    series_number: str
    description: str
    instance: str
    acquisition: tuple[float, ...]
    reconstruction: tuple[str, ...]
    order: tuple[str, float, int]


@dataclass
class Damaged:
    """A file that is, or may have been, a slice. Either UID is cut short or empty if the damage reaches it."""

    is_slice: bool = False
    series: str = ""
    instance: str = ""

    def may_be_lost_from(self, stack: list[Slice]) -> bool:
        """Whether this damaged file could be a slice that the stack now lacks."""
        has_copy = bool(self.instance) and any(part.instance.startswith(self.instance) for part in stack)
        return stack[0].series.startswith(self.series) and not has_copy


def find_slices(paths: list[Path]) -> tuple[list[Slice], list[Damaged]]:
    """The slices of scans among these files, and the files that are damaged."""
    if len(paths) > MAX_FILES:
        raise ScanError(f"holds {len(paths):,} files; the limit is {MAX_FILES:,}. Give the folder of one study.")
    slices, damaged = [], []
    for path in paths:
        known = Damaged()
        try:
            with files.refusing_damage():
                if is_dicom(path):
                    slices += _read(path, known)
                elif not path.name.startswith(".") and _is_blank(path):
                    raise EOFError
        except ScanError:
            damaged.append(known)
    return slices, damaged


def _is_blank(path: Path) -> bool:
    """Whether a file is empty or begins with zeros only, as an interrupted copy leaves it."""
    with path.open("rb") as file:
        return not any(file.read(4096))


def _read(path: Path, known: Damaged) -> list[Slice]:
    """A file's slices. `known` collects what has been learned, in case the rest cannot be read."""
    header, offset = files.read_to_pixels(path)
    known.instance = text(header.file_meta, "MediaStorageSOPInstanceUID") or text(header, "SOPInstanceUID")
    known.series = text(header, "SeriesInstanceUID")
    known.is_slice = files.role(header) == "dicom-image"
    if not known.is_slice and not header.keys():
        raise EOFError
    return _slices(path, header, offset) if known.is_slice else []


def _slices(path: Path, header: Dataset, offset: int | None) -> list[Slice]:
    bits = short(header, "BitsStored")
    if short(header, "SamplesPerPixel") > 1:
        return []
    frames = files.frame_groups(header)
    if not 0 < bits <= 32 or len(frames) != number(header, "NumberOfFrames", 1):
        raise ValueError
    pixels = None if offset is None else PixelData.of(header, offset)
    return [_slice(path, header, frame, groups, bits, pixels) for frame, groups in enumerate(frames)]


def _slice(
    path: Path, header: Dataset, frame: int, groups: list[Dataset], bits: int, pixels: PixelData | None
) -> Slice:
    position, steps = files.frame_place(header, groups)
    rescale = group(header, groups, "PixelValueTransformationSequence")
    content = group(header, groups, "FrameContentSequence")
    lowest = -(2 ** (bits - 1)) if short(header, "PixelRepresentation") else 0
    kind = image_type(header, groups)
    counters = [content.get(name) for name in ("TemporalPositionIndex", "FrameAcquisitionNumber")] if groups else []
    time = text(header, "AcquisitionTime") or text(header, "AcquisitionDateTime")[8:] or text(header, "ContentTime")
    scanner = _scanner(header, groups)
    return Slice(
        path=path,
        frame=frame,
        pixels=pixels,
        position=position,
        steps=steps,
        shape=(short(header, "Rows"), short(header, "Columns")),
        scanner=scanner,
        slope=number(rescale, "RescaleSlope", 1) or 1,
        intercept=number(rescale, "RescaleIntercept", 0),
        stored_range=(lowest, lowest + 2**bits - 1),
        padding=_padding(header, signed=lowest < 0),
        lossy=header_tells_of_loss(header, path),
        capture=files.is_capture(header),
        modality=files.modality(header),
        not_hounsfield=not_hounsfield(header, groups, rescale, kind),
        patient=text(header, "PatientID"),
        identity=" ".join(files.words(header, name) for name in ("PatientName", "PatientID", "InstitutionName")),
        frame_of_reference=text(header, "FrameOfReferenceUID"),
        series=text(header, "SeriesInstanceUID"),
        series_number=text(header, "SeriesNumber").lstrip("0"),
        description=files.words(header, "SeriesDescription"),
        instance=text(header, "SOPInstanceUID"),
        acquisition=(number(header, "AcquisitionNumber", 0), *(float(count or 0) for count in counters)),
        reconstruction=(kind, scanner.kernel or "", str(scanner.kvp or "")),
        order=(time, number(header, "InstanceNumber", 0), frame),
    )


def _scanner(header: Dataset, groups: list[Dataset]) -> Scanner:
    kernel = text(group(header, groups, "CTReconstructionSequence"), "ConvolutionKernel")
    return Scanner(
        maker=files.words(header, "Manufacturer") or None,
        model=files.words(header, "ManufacturerModelName") or None,
        kvp=_positive(group(header, groups, "CTXRayDetailsSequence"), "KVP"),
        kernel=kernel or None,
        slice_thickness=_positive(group(header, groups, "PixelMeasuresSequence"), "SliceThickness"),
    )


def _positive(dataset: Dataset, keyword: str) -> float | None:
    """A value that only describes the scan, so that a slice is still read if it is garbled."""
    try:
        value = number(dataset, keyword, 0)
    except ValueError:
        return None
    return value if 0 < value < np.inf else None


def _padding(header: Dataset, *, signed: bool) -> tuple[int, ...]:
    """The stored values at the ends of the padding's range. Their sign is the pixels', whatever their VR says."""
    stated = [name for name in ("PixelPaddingValue", "PixelPaddingRangeLimit") if files.has_value(header, name)]
    values = [short(header, name) % 2**16 for name in stated]
    return tuple(value - 2**16 if signed and value >= 2**15 else value for value in values)


def rescaled_range(part: Slice) -> list[float]:
    """The two ends of what the slice's bits can hold, after its slope and intercept."""
    return [value * part.slope + part.intercept for value in part.stored_range]


def rescaled_padding(part: Slice) -> tuple[float, float]:
    """The lowest and highest padding value, after the slice's slope and intercept."""
    ends = [value * part.slope + part.intercept for value in part.padding]
    return min(ends), max(ends)


def rescaled_type(part: Slice) -> type[Any]:
    """The number type that holds the slice's rescaled values exactly."""
    whole = float(part.slope).is_integer() and float(part.intercept).is_integer()
    return np.int32 if whole and max(map(abs, [*rescaled_range(part), part.intercept])) < 2**30 else np.float64
