"""Whether a slice has been through lossy compression, now or earlier in its life."""

import re
from pathlib import Path

from pydicom import Dataset

from segmentation_io.dicom.compression.packets import is_truncated
from segmentation_io.dicom.compression.streams import read_stream_header
from segmentation_io.dicom.files import number, short, text

JPEG_FAMILY = "1.2.840.10008.1.2.4."
ALWAYS_LOSSY = {f"{JPEG_FAMILY}{process}" for process in (*range(50, 57), *range(59, 65))}
# Some writers name the method on lossless files of these transfer syntaxes too.
SYNTAXES_OF_METHOD = {
    "ISO_10918_1": ("57", "70"),
    "ISO_14495_1": ("80", "81"),
    "ISO_15444_1": ("90", "91"),
    "ISO_15444_15": ("201", "202", "203"),
}
MAX_LOSSLESS_RATIO = 5  # CT's noise keeps lossless ratios between about 2 and 4
SAYS_LOSSY = re.compile(r"(?<!no[nt][- ])(?<!no )\b(lossy|irreversible|near[- ]lossless)", re.IGNORECASE)


def header_tells_of_loss(header: Dataset, path: Path) -> bool:
    """The flag is optional, so the other traces that compression leaves count too."""
    flag, syntax = text(header, "LossyImageCompression"), text(header.file_meta, "TransferSyntaxUID")
    if flag in ("01", "1") or syntax in ALWAYS_LOSSY or SAYS_LOSSY.search(text(header, "DerivationDescription")):
        return True
    ratios = re.findall(r"\d+\.?\d*(?:[eE][-+]?\d+)?", text(header, "LossyImageCompressionRatio").partition(":")[0])
    ratio = max(map(float, ratios), default=0)
    if ratio > MAX_LOSSLESS_RATIO:
        # A nearly empty slice does shrink that much without loss, and then its file is that small.
        pixels = short(header, "Rows") * short(header, "Columns") * number(header, "NumberOfFrames", 1)
        if ratio > 2 * pixels * short(header, "BitsAllocated") / 8 / path.stat().st_size:
            return True
    if flag == "00" or ratio == 1:
        return False
    methods = SYNTAXES_OF_METHOD.keys() & text(header, "LossyImageCompressionMethod").split("\\")
    return any(syntax.removeprefix(JPEG_FAMILY) not in SYNTAXES_OF_METHOD[method] for method in methods)


def stream_is_lossy(stream: bytes) -> bool:
    """Whether a frame's JPEG, JPEG-LS or JPEG 2000 stream shows that it has lost information."""
    header = read_stream_header(stream)
    return header.lossy or (header.codec == "jpeg2k" and is_truncated(stream))
