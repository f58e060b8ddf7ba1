"""Whether a reversible JPEG 2000 stream was cut to a size, which only its packet headers tell (ITU-T T.800, B.10).

Each block of wavelet coefficients is coded in passes, three for each bit plane. An encoder that aims at a size
leaves out the last passes, and the packet headers count those that it kept.
"""

import struct
from dataclasses import dataclass, field
from itertools import product

from segmentation_io.dicom.compression.streams import COD, QCD, SIZ, SOD, START_OF_JPEG_2000, segments

SOT = 0x90
LAYERS_FIRST = 0  # with one precinct, every other progression goes through the resolutions first
START_OF_TILE, START_OF_PACKET, END_OF_PACKET_HEADER = b"\xff\x90", b"\xff\x91", b"\xff\x92"
OTHER_LAYOUTS = {0x53, 0x5D, 0x5E, 0x5F, 0x60, 0x61}  # the markers COC, QCC, RGN, POC, PPM and PPT
SEGMENTED_BLOCKS = 0b0100_0101  # the styles in which a block states several lengths in one packet
# Lossless encoders may leave out passes that change nothing, such as a last pass or those of a tiny block.
MAX_SHORT_SHARE = 0.1  # of the coded bytes


class _Bits:
    def __init__(self, data: bytes) -> None:
        self.data, self.position = data, 0
        self._byte = self._left = 0

    def read(self, count: int = 1) -> int:
        value = 0
        for _ in range(count):
            if not self._left:
                self._left = 7 if self._byte == 0xFF else 8  # a zero is stuffed in after 0xFF
                self._byte = self.data[self.position]
                self.position += 1
            self._left -= 1
            value = value << 1 | self._byte >> self._left & 1
        return value

    def end_header(self) -> None:
        if self._byte == 0xFF:
            self.position += 1
        self._byte = self._left = 0

    def skip_marker(self, marker: bytes, length: int) -> None:
        if self.data.startswith(marker, self.position):
            self.position += length


class _TagTree:
    """A number for each block, coded from the minima of ever smaller squares of blocks."""

    def __init__(self, rows: int, columns: int) -> None:
        self._levels = range((max(rows, columns) - 1).bit_length(), -1, -1)
        self._nodes: dict[tuple[int, int, int], tuple[int, bool]] = {}

    def read(self, bits: _Bits, row: int, column: int, limit: int) -> int:
        """The block's number, or `limit` if it is no less."""
        value = 0
        for level in self._levels:
            node = level, row >> level, column >> level
            at_least, is_known = self._nodes.get(node, (0, False))
            value = max(value, at_least)
            while not is_known and value < limit:
                if bits.read():
                    is_known = True
                else:
                    value += 1
            self._nodes[node] = value, is_known
        return value


@dataclass
class _Block:
    missing_passes: int
    length_bits: int = 3
    length: int = 0  # bytes


@dataclass
class _Band:
    rows: int  # of blocks
    columns: int
    planes: int
    blocks: dict[tuple[int, int], _Block] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._first_layer, self._empty_planes = _TagTree(self.rows, self.columns), _TagTree(self.rows, self.columns)

    def read_header(self, bits: _Bits, layer: int) -> int:
        """Count this band's passes in one packet, and return the number of bytes that they take."""
        length = 0
        for place in product(range(self.rows), range(self.columns)):
            if place in self.blocks:
                if not bits.read():
                    continue
            elif self._first_layer.read(bits, *place, layer + 1) > layer:
                continue
            else:
                planes = self.planes - self._empty_planes.read(bits, *place, self.planes + 1)
                self.blocks[place] = _Block(3 * planes - 2)
            block, passes = self.blocks[place], _read_passes(bits)
            block.missing_passes -= passes
            while bits.read():
                block.length_bits += 1
            added = bits.read(block.length_bits + passes.bit_length() - 1)
            block.length += added
            length += added
        return length


def _read_passes(bits: _Bits) -> int:
    passes = 1
    for width in (1, 1, 2, 5, 7):
        step = bits.read(width)
        passes += step
        if step < 2**width - 1:
            break
    return passes


def is_truncated(stream: bytes) -> bool:
    """Whether a stream lacks coding passes. False for the rare layouts that are not followed here."""
    blocks = [block for tile, (found, data) in _tiles(stream).items() for block in _coded_blocks(tile, found, data)]
    short = sum(block.length for block in blocks if block.missing_passes > 1)
    return short > MAX_SHORT_SHARE * sum(block.length for block in blocks)


def _coded_blocks(tile: int, found: dict[int, bytes], data: bytes) -> list[_Block]:
    style, progression, layers, _, levels, _, _, block_style = struct.unpack_from(">BBH5B", found[COD])
    has_precincts = style & 1 and set(found[COD][10:]) != {0xFF}
    if has_precincts or block_style & SEGMENTED_BLOCKS or OTHER_LAYOUTS & found.keys():
        return []
    resolutions = _bands_by_resolution(tile, found, levels)
    if progression == LAYERS_FIRST:
        order = ((bands, layer) for layer in range(layers) for bands in resolutions)
    else:
        order = ((bands, layer) for bands in resolutions for layer in range(layers))
    bits = _Bits(data)
    for bands, layer in order:
        if bits.position >= len(data):
            break  # an archive may drop whole layers
        bits.skip_marker(START_OF_PACKET, 6)
        length = sum(band.read_header(bits, layer) for band in bands) if bits.read() else 0
        bits.end_header()
        bits.skip_marker(END_OF_PACKET_HEADER, 2)
        bits.position += length
    return [block for bands in resolutions for band in bands for block in band.blocks.values()]


def _tiles(stream: bytes) -> dict[int, tuple[dict[int, bytes], bytes]]:
    """For each tile, the marker segments that hold for it, and the packets of all its parts."""
    main, after = segments(stream, stream.index(START_OF_JPEG_2000) + 2, SOT)
    start = after - 12
    tiles: dict[int, tuple[dict[int, bytes], bytes]] = {}
    while stream.startswith(START_OF_TILE, start):
        own, first = segments(stream, start, SOD)
        tile, length = struct.unpack_from(">HI", own[SOT])
        start = start + length if length else len(stream)
        found, data = tiles.get(tile, (main, b""))
        tiles[tile] = found | own, data + stream[first:start]
    return tiles


def _bands_by_resolution(tile: int, found: dict[int, bytes], levels: int) -> list[list[_Band]]:
    """From coarse to fine, without the resolutions at which a small tile has no pixel."""
    right, bottom, left, top, width, height, tiles_left, tiles_top = struct.unpack_from(">8I", found[SIZ], 2)
    row, column = divmod(tile, _divide_up(right - tiles_left, width))
    y = max(tiles_top + row * height, top), min(tiles_top + (row + 1) * height, bottom)
    x = max(tiles_left + column * width, left), min(tiles_left + (column + 1) * width, right)
    block_width, block_height = (4 << exponent for exponent in found[COD][6:8])
    guard_bits = found[QCD][0] >> 5
    planes = (guard_bits + (exponent >> 3) - 1 for exponent in found[QCD][1:])

    def band(level: int, high_x: int, high_y: int) -> _Band:
        return _Band(_blocks(y, level, high_y, block_height), _blocks(x, level, high_x, block_width), next(planes))

    resolutions = [[band(levels, 0, 0)]]
    resolutions += [[band(level, 1, 0), band(level, 0, 1), band(level, 1, 1)] for level in range(levels, 0, -1)]
    return [
        bands
        for level, bands in zip(range(levels, -1, -1), resolutions, strict=True)
        if _blocks(y, level, 0, 1) and _blocks(x, level, 0, 1)
    ]


def _blocks(span: tuple[int, int], level: int, high: int, size: int) -> int:
    """How many blocks of a size cover a tile's span, in the low or the high band of a level."""
    first, stop = (_divide_up(end - high * 2**level // 2, 2**level) for end in span)
    return _divide_up(stop, size) - first // size if stop > first else 0


def _divide_up(size: int, step: int) -> int:
    return -(-size // step)
