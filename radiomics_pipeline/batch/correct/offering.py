"""The series and outlines among which a person chooses, for one scan."""

from dataclasses import dataclass
from pathlib import Path

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import counted
from segmentation_io import ScanError, identify, series_in, source_files
from segmentation_io.structures import structures_in


@dataclass(frozen=True)
class OfferedOutline:
    """One structure of one mask."""

    mask: Path
    label: str  # empty if the mask's structures cannot be listed
    title: str


def masks_within(folder: Path) -> list[Path]:
    """Return the SEG and RTSTRUCT files at any depth. Any other file could be a scan as well as a mask."""
    return [file for file in source_files(folder) if identify(file) == "dicom-mask"]


def offered_outlines(masks: list[Path]) -> list[OfferedOutline]:
    """Return every structure of these masks. Where there are several masks, a title names its file too."""
    offered = []
    for mask in masks:
        try:
            found = [(one.label, one.title) for one in structures_in(mask)]
        except ScanError:  # Reading it with its scan says what is wrong, if anything is.
            found = []
        for label, title in found or [("", "All that is drawn")]:
            offered.append(OfferedOutline(mask, label, f"{title}, in {mask.name}" if masks[1:] else title))
    return offered


def offered_series(scan: Path, masks: list[Path]) -> dict[str, str]:
    """Return the title of each CT series or phase by its name. A scan that is not DICOM has none."""
    try:
        found = series_in(scan)
    except ScanError as error:
        raise InputError(f"The scan {error}") from None
    titles = {}
    for one in found:
        parts = [f"Series {one.name}", one.description, counted(one.slices, "slice")]
        if found[1:] and any(map(one.is_cited_by, masks)):
            parts.append("an outline was drawn on it")
        titles[one.name] = ", ".join(filter(None, parts))
    return titles
