"""The header of a JPEG, JPEG-LS or JPEG 2000 stream, which may disagree with the DICOM header around it."""

import struct
from dataclasses import dataclass

START_OF_JPEG, START_OF_JPEG_2000 = b"\xff\xd8", b"\xff\x4f\xff\x51"
# The second byte of each marker, under its name in ITU-T T.81, T.87 and T.800.
SOF3, SOF55, SOS = 0xC3, 0xF7, 0xDA
SIZ, COD, QCD, SOD = 0x51, 0x52, 0x5C, 0x93
FRAME_MARKERS = {*range(0xC0, 0xD0), SOF55} - {0xC4, 0xC8, 0xCC}


@dataclass(frozen=True)
class StreamHeader:
    """What a compressed frame says of itself, which may differ from its DICOM header."""

    codec: str  # "jpeg", "jpegls" or "jpeg2k"
    shape: tuple[int, int]
    bits: int
    lossy: bool  # by its method; a reversible JPEG 2000 stream may still have been cut to a size


def read_stream_header(stream: bytes) -> StreamHeader:
    """The header of a JPEG, JPEG-LS or JPEG 2000 stream. No pixel is decoded."""
    if not stream.startswith(START_OF_JPEG):
        found, _ = segments(stream, stream.index(START_OF_JPEG_2000) + 2, SOD)
        right, bottom, left, top = struct.unpack_from(">4I", found[SIZ], 2)
        is_irreversible, is_quantised = found[COD][9] == 0, found[QCD][0] & 0x1F != 0
        bits = (found[SIZ][36] & 0x7F) + 1
        return StreamHeader("jpeg2k", (bottom - top, right - left), bits, is_irreversible or is_quantised)
    found, _ = segments(stream, 2, SOS)
    (frame,) = FRAME_MARKERS & found.keys()
    bits, rows, columns = struct.unpack_from(">BHH", found[frame])
    near, _, point_transform = found[SOS][-3:]
    drops_low_bits = point_transform & 0x0F != 0
    if frame == SOF55:
        return StreamHeader("jpegls", (rows, columns), bits, near > 0 or drops_low_bits)
    return StreamHeader("jpeg", (rows, columns), bits, frame != SOF3 or drops_low_bits)


def segments(stream: bytes, start: int, last: int) -> tuple[dict[int, bytes], int]:
    """The content of each marker segment from `start` to the marker `last`, and where the coded data begin."""
    found: dict[int, bytes] = {}
    while last not in found:
        start = stream.index(b"\xff", start)
        while stream[start + 1] == 0xFF:  # JPEG allows fill bytes before a marker
            start += 1
        marker = stream[start + 1]
        length = 0 if marker == SOD else int.from_bytes(stream[start + 2 : start + 4])
        found[marker] = stream[start + 4 : start + 2 + length]
        start += 2 + length
    return found, start
