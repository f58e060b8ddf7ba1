"""A page of text and lines, laid out from the top down in points, and drawn on A4."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from io import BytesIO

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from radiomics_pipeline.report.figures.lettering import LEADING, wrap
from radiomics_pipeline.report.figures.style import INK

A4_WIDTH, A4_HEIGHT = 595.276, 841.89
MARGIN = 40

Point = tuple[float, float]


@dataclass(frozen=True)
class _Words:
    x: float
    baseline: float
    text: str
    size: float
    bold: bool
    colour: str
    align: str


@dataclass
class Sheet:
    """A sheet `zoom` times the size of A4 holds more, and is drawn that much smaller."""

    zoom: float = 1
    y: float = MARGIN  # how far down it is filled
    words: list[_Words] = field(default_factory=list)
    strokes: list[tuple[list[Point], str, float]] = field(default_factory=list)

    @property
    def right(self) -> float:
        """The position of the right margin, in points."""
        return A4_WIDTH * self.zoom - MARGIN

    @property
    def room(self) -> float:
        """The height left above the bottom margin, in points. It is negative once the sheet overflows."""
        return A4_HEIGHT * self.zoom - MARGIN - self.y

    def write(
        self,
        lines: list[str],
        x: float,
        top: float,
        size: float,
        *,
        bold: bool = False,
        colour: str = INK,
        align: str = "left",
    ) -> None:
        """Place lines of text at `x`, from `top` down, without moving `y`."""
        for row, line in enumerate(lines):
            self.words.append(_Words(x, top + size * (1 + LEADING * row), line, size, bold, colour, align))

    def paragraph(
        self, text: str, size: float, *, bold: bool = False, colour: str = INK, width: float | None = None
    ) -> None:
        """Add text across the sheet, or `width` points of it, and move `y` below it."""
        lines = wrap(text, width or self.right - MARGIN, size, bold=bold)
        self.write(lines, MARGIN, self.y, size, bold=bold, colour=colour)
        self.y += size * (LEADING * len(lines) + 0.3)

    def stroke(self, *points: Point, colour: str = INK, width: float = 0.6) -> None:
        """Add a line through the points."""
        self.strokes.append((list(points), colour, width))

    def figure(self) -> Figure:
        """Draw everything that was added on one A4 page."""
        figure = Figure(figsize=(A4_WIDTH / 72, A4_HEIGHT / 72))
        to_page = Affine2D().scale(1 / (A4_WIDTH * self.zoom), -1 / (A4_HEIGHT * self.zoom)).translate(0, 1)
        transform = to_page + figure.transFigure
        if self.strokes:
            lines, colours, widths = zip(*self.strokes, strict=True)
            widths = tuple(width / self.zoom for width in widths)
            figure.add_artist(LineCollection(lines, colors=colours, linewidths=widths, transform=transform, zorder=1))
        for words in self.words:
            style = {"size": words.size / self.zoom, "weight": "bold" if words.bold else "normal", "ha": words.align}
            figure.text(words.x, words.baseline, words.text, style, color=words.colour, transform=transform)
        return figure


def pdf_of(pages: Sequence[Figure], title: str | None = None) -> bytes:
    """Return the pages as one PDF, which bears no date."""
    with PdfPages(pdf := BytesIO(), metadata={"Title": title, "CreationDate": None}) as document:
        for page in pages:
            document.savefig(page)
    return pdf.getvalue()
