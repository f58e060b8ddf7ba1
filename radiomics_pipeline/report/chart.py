"""A figure with its name and caption, and the frame that the small figures share."""

from dataclasses import dataclass
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from radiomics_pipeline.report.lettering import LEADING, wrap
from radiomics_pipeline.report.style import WARNING

DPI = 300
# In points. The whole is one journal column wide.
WIDTH, LEFT, RIGHT, BOTTOM, PLOT_HEIGHT, LEGEND_ROW, TITLE_SIZE = 252, 51, 12, 36, 180, 12, 9


@dataclass(frozen=True)
class Picture:
    """A saved chart, as a page shows it."""

    section: str
    description: str
    png: bytes


@dataclass(frozen=True)
class Chart:
    name: str  # of its files
    section: str  # of the report
    description: str
    figure: Figure
    crop: Bbox | None = None  # in inches, the part of a page that is drawn on

    def save(self, folder: Path) -> Picture:
        self.save_pdf(folder / f"{self.name}.pdf")
        png = folder / f"{self.name}.png"
        self.figure.savefig(png, dpi=DPI, bbox_inches=self.crop, pil_kwargs={"compress_level": 3})
        return Picture(self.section, self.description, png.read_bytes())

    def save_pdf(self, path: Path, *, whole_page: bool = False) -> None:
        metadata = {"Title": self.description, "CreationDate": None}
        self.figure.savefig(path, bbox_inches=None if whole_page else self.crop, metadata=metadata)


def framed(title: str, *, synthetic: bool, legend_rows: int = 0, left: float = LEFT) -> tuple[Figure, Axes]:
    """Axes under a title, with room below for a legend. The margins are known, so no trial drawing is needed."""
    lines = wrap(title, WIDTH - 2 * RIGHT, TITLE_SIZE, bold=True)
    bottom = BOTTOM + LEGEND_ROW * legend_rows
    height = bottom + PLOT_HEIGHT + LEADING * TITLE_SIZE * (len(lines) + synthetic) + 16
    figure = Figure(figsize=(WIDTH / 72, height / 72))
    for row, line in enumerate(lines):
        y = 1 - (14 + LEADING * TITLE_SIZE * row) / height
        figure.text(0.5, y, line, ha="center", size=TITLE_SIZE, weight="bold")
    if synthetic:
        figure.text(0.5, (bottom + PLOT_HEIGHT + 13) / height, "Synthetic data", ha="center", color=WARNING)
    box = (left / WIDTH, bottom / height, (WIDTH - left - RIGHT) / WIDTH, PLOT_HEIGHT / height)
    axes = figure.add_axes(box)
    # Fixed places spare Matplotlib from measuring every tick label at each drawing.
    axes.xaxis.set_label_coords(0.5, -20 / PLOT_HEIGHT)
    axes.yaxis.set_label_coords(-38 / (WIDTH - left - RIGHT), 0.5)
    return figure, axes


def add_legend(figure: Figure) -> None:
    """Below the axes, where it can hide no curve."""
    figure.legend(loc="lower left", bbox_to_anchor=(RIGHT / WIDTH, 0), borderaxespad=0.2)
