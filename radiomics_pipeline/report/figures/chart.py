"""A figure with its name and caption, and the frame that the small figures share."""

import re
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

from radiomics_pipeline.report.figures.lettering import LEADING, wrap
from radiomics_pipeline.report.figures.png import palette_png_of, png_of
from radiomics_pipeline.report.figures.style import WARNING
from radiomics_pipeline.study.results import CV

DPI = 300
# In points. The whole is one journal column wide.
WIDTH, LEFT, RIGHT, BOTTOM, PLOT_HEIGHT, LEGEND_ROW, TITLE_SIZE = 252, 51, 12, 36, 180, 12, 9


@dataclass(frozen=True)
class Picture:
    """A saved chart, as a page shows it."""

    description: str
    png: bytes
    inches: float  # wide
    name: str  # of its files
    caption: str
    main: bool


@dataclass(frozen=True)
class Chart:
    """A figure that is drawn but not yet saved. The report gives it its number."""

    name: str  # of its files
    description: str  # its title
    figure: Figure
    crop: Bbox | None = None  # in inches, the part of a page that is drawn on
    caption: str = ""  # whole sentences that follow the title, and explain every mark
    main: bool = False  # it is one of the paper's own figures, and not of the supplement

    def save(self, folder: Path) -> Picture:
        """Save the figure as PDF and PNG in the folder, and return a smaller picture for the page."""
        self.save_pdf(folder / f"{self.name}.pdf")
        canvas = FigureCanvasAgg(self.figure)
        self.figure.savefig(raw := BytesIO(), format="raw", dpi=DPI, bbox_inches=self.crop)
        height, width, _ = np.shape(canvas.buffer_rgba())
        image = Image.frombuffer("RGBX", (width, height), raw.getvalue(), "raw", "RGBX", 0, 1)
        (folder / f"{self.name}.png").write_bytes(png_of(image, DPI))
        # Half the resolution and a palette keep the page small enough to e-mail.
        page = palette_png_of(image.reduce(2))
        return Picture(self.description, page, width / DPI, self.name, self.caption, self.main)

    def save_pdf(self, path: Path) -> None:
        """Save the figure as a vector PDF."""
        metadata = {"Title": self.description, "CreationDate": None}
        self.figure.savefig(path, bbox_inches=self.crop, metadata=metadata)


def framed(
    title: str,
    *,
    synthetic: bool,
    legend_rows: int = 0,
    left: float = LEFT,
    width: float = WIDTH,
    plot_height: float = PLOT_HEIGHT,
) -> tuple[Figure, Axes]:
    """Return axes under a title, with room below for a legend. Sizes are in points.

    The margins are known, so no trial drawing is needed.
    """
    lines = wrap(title, width - 2 * RIGHT, TITLE_SIZE, bold=True)
    bottom = BOTTOM + LEGEND_ROW * legend_rows
    title_rows = len(lines) + 1 if synthetic else len(lines)
    height = bottom + plot_height + LEADING * TITLE_SIZE * title_rows + 16
    figure = Figure(figsize=(width / 72, height / 72))
    for row, line in enumerate(lines):
        y = 1 - (14 + LEADING * TITLE_SIZE * row) / height
        figure.text(0.5, y, line, ha="center", size=TITLE_SIZE, weight="bold")
    if synthetic:
        figure.text(0.5, (bottom + plot_height + 13) / height, "Synthetic data", ha="center", color=WARNING)
    box = (left / width, bottom / height, (width - left - RIGHT) / width, plot_height / height)
    axes = figure.add_axes(box)
    # Fixed places spare Matplotlib from measuring every tick label at each drawing.
    axes.xaxis.set_label_coords(0.5, -20 / plot_height)
    axes.yaxis.set_label_coords(-38 / (width - left - RIGHT), 0.5)
    return figure, axes


def add_legend(figure: Figure, *, columns: int = 1) -> None:
    """Put the legend below the axes, where it can hide no curve."""
    figure.legend(loc="lower left", bbox_to_anchor=(RIGHT / WIDTH, 0), borderaxespad=0.2, ncols=columns)


def legend_label(text: str) -> str:
    """Break a label into as many lines as it needs to fit a legend of one column."""
    room = WIDTH - RIGHT - 34
    lines, (name, _, figure) = wrap(text, room, 7.5), text.rpartition(": ")
    if len(lines) > 1 and name:  # A figure stays on one line with its interval.
        lines = [*wrap(f"{name}:", room, 7.5), *wrap(figure, room, 7.5)]
    return "\n".join(lines)


def file_suffixes(sets: tuple[str, ...]) -> dict[str, str]:
    """Return each set's part of a file name. Users' names may be unfit for one, or differ only in letter case."""
    suffixes = {CV: CV}
    for name in sets:
        suffix = stem = re.sub(r"\W+", "-", name.lower())[:40].strip("-") or "set"
        copy = 1
        while name != CV and suffix in suffixes.values():
            copy += 1
            suffix = f"{stem}-{copy}"
        suffixes[name] = suffix
    return {name: suffixes[name] for name in sets}
