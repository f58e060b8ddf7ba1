"""What a DICOM scan's first header says that its folder's name may repeat or contradict."""

from contextlib import suppress
from pathlib import Path

from radiomics_pipeline.batch.discover.pairing import Pair
from radiomics_pipeline.tables.headers.phases import PHASES, spelt_out_phase
from segmentation_io import ScanError, identify, source_files
from segmentation_io.listing import series_in


def dates_of(scan: Path) -> list[str]:
    """The dates of the study and of the patient's birth, as YYYYMMDD."""
    return [date for date in _texts(scan, "StudyDate", "SeriesDate", "PatientBirthDate") if date.isdigit()]


def contradicting_phase(folder: Path, pair: Pair) -> str:
    """The phase in the series' description if the path gives another, and otherwise ""."""
    if pair.series or pair.phase not in PHASES:
        return ""
    scan = folder / pair.image
    if all(spelt_out_phase(text) in ("", pair.phase) for text in _texts(scan, "SeriesDescription")):
        return ""
    # Only now is every header read: the folder may hold the right series as well.
    with suppress(ScanError, OSError):
        described = [spelt_out_phase(one.description) for one in series_in(scan)]
        if described and all(described) and pair.phase not in described:
            return described[0]
    return ""


def _texts(scan: Path, *keywords: str) -> list[str]:
    if not scan.is_dir():
        return []
    from segmentation_io.dicom import files

    with suppress(ScanError, OSError, ValueError, StopIteration), files.refusing_damage():
        header = files.read_header(next(file for file in source_files(scan) if identify(file) == "dicom-image"))
        return [files.words(header, keyword) for keyword in keywords]
    return []
