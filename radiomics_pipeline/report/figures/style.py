"""The one palette and typeface of every figure."""

import logging
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib

from radiomics_pipeline.recipe.learner_registry import LEARNERS
from radiomics_pipeline.report.figures.fonts import Fonts, fonts_for

INK, GREY, FAINT, WARNING = "#1a1a1a", "#666666", "#dddddd", "#a33b00"
# Okabe and Ito's colours, which stay apart for colour-blind readers. Dashes keep them apart in black and white.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY)
_MODEL_LINES = {
    "nomogram": (BLUE, "-"),
    "rad-score": (VERMILION, "--"),
    "clinical": (GREEN, "-."),
    "volume": (ORANGE, ":"),
    # No palette keeps so many apart for every reader, so like colours differ in their dashes.
    "blend": (PURPLE, "-"),
    "clinical-blend": ("#4d7c0f", ":"),
    "stacking": (INK, "-"),
    "soft-vote": ("#882255", "--"),
    "greedy": ("#004488", "-."),
    "hard-vote": ("#777777", "-."),
}
_REGION_COLOURS = ("#661100", "#aa4466", "#44aa99", "#888888", "#6644aa")
_DEFAULTS: dict[Any, Any] = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}


def model_line(model: str) -> dict[str, Any]:
    """A model looks the same in every figure of every run."""
    line = LEARNERS[model].line if model in LEARNERS else _MODEL_LINES.get(model)
    # Any other model, such as one region's rad-score, takes its look from its name.
    number = zlib.crc32(model.encode())
    colour, dashes = line or (_REGION_COLOURS[number % 5], (0, (1 + number % 4, 1, 1, 1)))
    # Dashes lie on top, so that two models with one curve both show.
    return {"color": colour, "linestyle": dashes, "zorder": 2 if dashes == "-" else 2.5}


@contextmanager
def house_style(characters: str = "") -> Iterator[Fonts]:
    """Figures are both built and saved inside this. The user's own Matplotlib settings neither count nor change.

    `characters` are the `unusual_characters` of the figures' text. Matplotlib's warnings about fonts, one for each
    character and size, are left to `mention_boxes`.
    """
    log = logging.getLogger("matplotlib.font_manager")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        fonts = fonts_for(characters)
        with matplotlib.rc_context(_settings(fonts)), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            yield fonts
    finally:
        log.setLevel(level)


def _settings(fonts: Fonts) -> dict[Any, Any]:
    return _DEFAULTS | {
        "font.family": fonts.embedded(),
        "font.size": 8,
        "text.parse_math": False,  # A $ in a column's name is a dollar sign.
        "text.hinting": "no_hinting",  # Text is then as wide in a PNG as in a PDF.
        "text.color": INK,
        "pdf.fonttype": 42,  # TrueType
        "ps.fonttype": 42,  # Matplotlib's PDFs read this too, and otherwise embed a font in several parts.
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "lines.linewidth": 1.3,
        "legend.frameon": False,
        "legend.fontsize": 7.5,
        "legend.handlelength": 2.6,
    }
