"""A figure's pixels as PNG: whole for its file, and in few colours for the page. Images are in Pillow's mode RGBX."""

import struct
from io import BytesIO

import numpy as np
from isal import isal_zlib
from PIL import Image

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_RGB, _MINUS_ROW_ABOVE, _PER_METRE = 2, 2, 1
_WHITE, _OTHER_COLOURS = 0xFFFFFFFF, 127


def png_of(image: Image.Image, dpi: int) -> bytes:
    """Return the image without loss. Pillow takes four times as long, as it tries five filters on every row."""
    width, height = image.size
    rows = np.frombuffer(image.tobytes("raw", "RGB"), np.uint8).reshape(height, -1)
    filtered = np.empty((height, 1 + 3 * width), np.uint8)
    filtered[:, 0], filtered[0, 1:] = _MINUS_ROW_ABOVE, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    dots = round(dpi / 0.0254)
    chunks = [
        b"IHDR" + struct.pack(">2I5B", width, height, 8, _RGB, 0, 0, 0),
        b"pHYs" + struct.pack(">2IB", dots, dots, _PER_METRE),
        b"IDAT" + isal_zlib.compress(filtered.data, 2),
        b"IEND",
    ]
    return _SIGNATURE + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", isal_zlib.crc32(chunk)) for chunk in chunks
    )


def palette_png_of(image: Image.Image) -> bytes:
    """Return the image in 128 colours. Most of a figure is white, so only the rest is searched for its colours."""
    pixels = np.frombuffer(image.tobytes(), np.uint32)
    inked, indices, palette = np.flatnonzero(pixels != _WHITE), np.zeros(len(pixels), np.uint8), [255, 255, 255]
    if len(inked):
        ink = Image.frombytes("RGB", (len(inked), 1), pixels[inked].tobytes(), "raw", "RGBX")
        ink = ink.quantize(_OTHER_COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        indices[inked] = np.asarray(ink)[0] + 1
        palette += ink.getpalette() or []
    reduced = Image.frombytes("P", image.size, indices.tobytes())
    reduced.putpalette(palette)
    reduced.save(file := BytesIO(), "png")
    return file.getvalue()
