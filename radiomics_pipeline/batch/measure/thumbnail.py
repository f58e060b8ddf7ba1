"""The largest slice with its outline drawn in, for a patient's sheet."""

import io
import re

from PIL import Image, ImageDraw

_PIXELS = 176
_OUTLINE = (255, 72, 40)  # shows on bone and on air


def draw_thumbnail(jpeg: bytes, outline: str, side: int) -> bytes:
    """A JPEG of a sheet's first tile, which is `side` pixels wide. `outline` is the sheet's SVG path."""
    tile = Image.open(io.BytesIO(jpeg)).crop((0, 0, side, side))
    picture = tile.resize((_PIXELS, _PIXELS), Image.Resampling.BILINEAR).convert("RGB")
    pen, scale = ImageDraw.Draw(picture), _PIXELS / side
    for loop in outline.split("M")[1:]:
        x, y, *moves = map(int, re.findall(r"-?\d+", loop))
        corners = [(x, y)]
        for across, down in zip(moves[::2], moves[1::2], strict=True):
            corners += [(x + across, y), (x + across, y + down)]
            x, y = corners[-1]
        pen.line([(column * scale, row * scale) for column, row in corners], _OUTLINE)
    picture.save(file := io.BytesIO(), "JPEG", quality=80, subsampling=0)
    return file.getvalue()
