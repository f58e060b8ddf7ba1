"""Finding installed fonts for the characters that Matplotlib's own font lacks."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.text import Text

from radiomics_pipeline.report.figures.truetype import embeddable, small_copy
from radiomics_pipeline.runtime.events import notify
from radiomics_pipeline.runtime.phrases import abridged

HOUSE_FONT = "DejaVu Sans"
# Japanese and Korean fonts hold Chinese characters too, in other shapes, so these are tried before all others.
_TRIED_FIRST = ("Noto Sans CJK SC", "Source Han Sans SC", "Microsoft YaHei", "PingFang SC")
# These claim every character, and draw a box or nothing.
_PLACEHOLDERS = re.compile(r"last ?resort|blank|notdef", re.IGNORECASE)
_CHARACTERS_SHOWN = 5
# Most figures need no other character of the house font.
_COMMON = "".join(map(chr, range(32, 127))) + "−–—±×·…“”‘’≤≥°²³µλχ√†→•"


@dataclass(frozen=True)
class Fonts:
    """Font families in the order in which to try them, and the characters that none of them has."""

    families: tuple[str, ...]
    lacking: frozenset[str]
    supplied: tuple[str, ...] = ()  # by each family after the house font, its characters

    def embedded(self) -> list[str]:
        """The families to draw with: where possible, small copies that a PDF can embed as TrueType."""
        others = map(embeddable, self.families[1:], self.supplied, strict=True)
        return [small_copy(HOUSE_FONT, _COMMON), HOUSE_FONT, *others]

    def boxes_in(self, figure: Figure) -> set[str]:
        """The characters that the figure shows as boxes."""
        if not self.lacking:
            return set()
        return set("".join(text.get_text() for text in figure.findobj(Text))) & self.lacking


def unusual_characters(texts: Iterable[str]) -> str:
    """Those that the house font lacks, each once. Control characters are not drawn, and need no font."""
    lacking = {letter for letter in set("".join(texts)) if not letter.isascii()}
    if lacking:
        lacking -= _characters_of(HOUSE_FONT)
    return "".join(sorted(letter for letter in lacking if unicodedata.category(letter) not in ("Cc", "Cf")))


@lru_cache(maxsize=256)
def fonts_for(characters: str) -> Fonts:
    """The house font, then as many installed fonts as these `unusual_characters` need."""
    families, lacking, supplied = [HOUSE_FONT], frozenset(characters), []
    for family in _installed_families() if lacking else ():
        if found := lacking & _characters_of(family):
            families.append(family)
            supplied.append("".join(sorted(found)))
            lacking -= found
        if not lacking:
            break
    return Fonts(tuple(families), lacking, tuple(supplied))


def mention_boxes(characters: set[str]) -> None:
    """Say in one sentence that these characters could not be drawn, if there are any."""
    if characters:
        notify(
            f"No installed font has {abridged(sorted(characters), _CHARACTERS_SHOWN)}, so the figures show boxes "
            "instead: install a font for that script, such as one of the free Noto fonts, and run again."
        )


@cache
def _installed_families() -> list[str]:
    # Matplotlib lists the fonts once and keeps that list on disk, so it does not know those installed since.
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):  # The file is damaged, or holds only bitmaps.
            fontManager.addfont(path)
    names = {font.name for font in fontManager.ttflist if not _PLACEHOLDERS.search(font.name)}
    return sorted(names, key=lambda name: (name not in _TRIED_FIRST, "Sans" not in name, len(name), name))


@lru_cache(maxsize=8)
def _characters_of(family: str) -> frozenset[str]:
    try:
        path = fontManager.findfont(
            FontProperties(family=[family]), fallback_to_default=False, rebuild_if_missing=False
        )
        return frozenset(map(chr, font_manager.get_font(path).get_charmap()))
    except OSError, RuntimeError, ValueError:  # The font has been removed, or cannot be read.
        return frozenset()
