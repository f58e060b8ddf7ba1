"""Reading the pixels of one file after another without parsing each header a second time."""

import sys
from pathlib import Path
from typing import NamedTuple

from pydicom import Dataset
from pydicom.filereader import data_element_generator
from pydicom.tag import Tag

from segmentation_io.dicom.files import BoundedFile, text

_FORMAT = [
    Tag(keyword)
    for keyword in (
        "SamplesPerPixel", "PhotometricInterpretation", "PlanarConfiguration", "NumberOfFrames", "Rows", "Columns",
        "BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation", "ExtendedOffsetTable",
        "ExtendedOffsetTableLengths",
    )
]  # fmt: skip
_PIXELS = [Tag(keyword) for keyword in ("FloatPixelData", "DoubleFloatPixelData", "PixelData")]
_TAG_BYTES = 4
# Read as the start of a length, each would make it odd, which no length is.
_PIXEL_VRS = (b"OB", b"OW", b"OF", b"OD", b"UN")


class PixelData(NamedTuple):
    """Where a file's pixels begin, and all that its header says of how they are stored."""

    offset: int
    format: str

    @classmethod
    def of(cls, header: Dataset, offset: int) -> PixelData:
        """Those of a file with this header."""
        elements = (header.get_item(tag, keep_deferred=True) for tag in _FORMAT)
        values = [None if element is None else element.value for element in elements]
        described = text(header.file_meta, "TransferSyntaxUID"), header.original_encoding, values
        return cls(offset, sys.intern(repr(described)))

    def put_in(self, dataset: Dataset, path: Path) -> None:
        """Put them in place of those of a dataset of the same format."""
        for tag in _PIXELS:
            dataset.pop(tag, None)
        with BoundedFile(path) as file:
            # Some files state the wrong syntax, so the element itself is asked.
            file.seek(self.offset + _TAG_BYTES)
            is_implicit = file.read(2) not in _PIXEL_VRS
            file.seek(self.offset)
            for element in data_element_generator(file, is_implicit, is_little_endian=True):
                dataset[element.tag] = element
