"""Small TrueType copies of installed fonts, which a PDF can embed quickly.

Journals refuse Type 3 fonts. But Matplotlib reads a whole TrueType font again for each PDF, which takes longer than the
figure itself, and it embeds fonts with PostScript outlines, such as Noto's Chinese ones, wrongly.
"""

import hashlib
import os
import re
import tempfile
import unicodedata
from typing import Any

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont, newTable
from fontTools.ttLib.tables._k_e_r_n import KernTable_format_0
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.ft2font import FT2Font, Kerning, LoadFlags
from matplotlib.path import Path

from radiomics_pipeline.runtime.scratch import scratch_folder

_WEIGHTS = {"Regular": 400, "Bold": 700}


def small_copy(family: str, characters: str) -> str:
    """Return the name of a font family that has only these characters of `family`. It is the same in every process."""
    name = f"{family} {hashlib.sha256(characters.encode()).hexdigest()[:12]}"
    if not any(font.name == name for font in fontManager.ttflist):
        for style in _WEIGHTS:
            handle, path = tempfile.mkstemp(".ttf", dir=scratch_folder())
            with os.fdopen(handle, "wb") as file:
                _copy(get_font(_find(family, style)), characters, name, style).save(file)
            fontManager.addfont(path)
    return name


def embeddable(family: str, characters: str) -> str:
    """Return the family in which to draw these characters of `family`.

    A TrueType font for a script such as Thai is used whole, since a copy lacks the rules that join its letters.
    """
    if all(unicodedata.east_asian_width(letter) in "WF" for letter in characters):
        return small_copy(family, characters)
    # Only a font with TrueType outlines counts their points.
    limits = get_font(_find(family, "Regular")).get_sfnt_table("maxp")
    return family if limits and limits["maxPoints"] else small_copy(family, characters)


def _find(family: str, style: str) -> Any:
    return fontManager.findfont(FontProperties(family=[family], weight=_WEIGHTS[style]))


def _copy(source: FT2Font, characters: str, family: str, style: str) -> TTFont:
    em = source.units_per_EM
    source.set_size(em, 72)  # One pixel is then one unit of the font.
    indices = {".notdef": 0} | {f"u{ord(letter):04X}": source.get_char_index(ord(letter)) for letter in characters}
    outlines, metrics = {}, {}
    for name, index in indices.items():
        glyph = source.load_glyph(index, LoadFlags.NO_HINTING)  # type: ignore[arg-type]
        outlines[name] = _outline(source)
        outlines[name].recalcBounds(None)
        metrics[name] = round(glyph.linearHoriAdvance / 65536), outlines[name].xMin
    builder = FontBuilder(em)
    # A fixed date keeps a PDF the same from run to run.
    builder.updateHead(created=2**31, modified=2**31)
    builder.font.recalcTimestamp = False
    builder.setupGlyphOrder(list(indices))
    builder.setupCharacterMap({ord(letter): f"u{ord(letter):04X}" for letter in characters})
    builder.setupGlyf(outlines, calcGlyphBounds=False)
    builder.setupHorizontalMetrics(metrics)
    builder.setupHorizontalHeader(ascent=source.ascender, descent=source.descender)
    postscript = re.sub(r"[^A-Za-z0-9]", "", family.rpartition(" ")[0])
    builder.setupNameTable({"familyName": family, "styleName": style, "psName": f"{postscript}-{style}"})
    # Matplotlib spaces lines by these.
    spacing: dict[str, Any] = dict(source.get_sfnt_table("OS/2") or {})
    lines = {key: spacing[key] for key in ("sTypoAscender", "sTypoDescender", "sTypoLineGap") if key in spacing}
    builder.setupOS2(usWeightClass=_WEIGHTS[style], fsType=0, **lines)
    builder.setupPost(keepGlyphNames=False)
    _copy_kerning(source, builder.font, {name: index for name, index in indices.items() if "u0041" <= name <= "u007A"})
    return builder.font


def _outline(source: FT2Font) -> Any:
    """The glyph that was loaded last, in the quadratic curves of TrueType."""
    glyph = TTGlyphPen(None)
    pen = Cu2QuPen(glyph, max_err=1)
    vertices, codes = source.get_path()
    steps = iter(zip(map(tuple, vertices.tolist()), codes.tolist(), strict=True))
    for point, code in steps:
        if code == Path.MOVETO:
            pen.moveTo(point)
        elif code == Path.LINETO:
            pen.lineTo(point)
        elif code == Path.CURVE3:
            pen.qCurveTo(point, next(steps)[0])
        elif code == Path.CURVE4:
            pen.curveTo(point, next(steps)[0], next(steps)[0])
        else:
            pen.closePath()
    return glyph.glyph(dropImpliedOnCurves=True)


def _copy_kerning(source: FT2Font, font: TTFont, letters: dict[str, Any]) -> None:
    pairs = KernTable_format_0()
    pairs.coverage, pairs.kernTable = 1, {}
    for left, first in letters.items():
        for right, second in letters.items():
            if shift := source.get_kerning(first, second, Kerning.UNSCALED):
                pairs.kernTable[left, right] = shift
    if pairs.kernTable:
        font["kern"] = table = newTable("kern")
        table.version, table.kernTables = 0, [pairs]
