"""Files to a volume and its regions, on one grid."""

from segmentation_io.case import Case, read_case
from segmentation_io.errors import ScanError
from segmentation_io.listing import SeriesListing, series_in
from segmentation_io.masks.labelled import MaskSource
from segmentation_io.scanner import Scanner
from segmentation_io.sources import Identity, identify, identity_of, source_files
from segmentation_io.volume import Region, Volume

__all__ = [
    "Case",
    "Identity",
    "MaskSource",
    "Region",
    "ScanError",
    "Scanner",
    "SeriesListing",
    "Volume",
    "identify",
    "identity_of",
    "read_case",
    "series_in",
    "source_files",
]
