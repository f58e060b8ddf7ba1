"""What the explanation figures share: a frame of labelled rows, and the inputs that get a row. Lengths are points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.figure import Figure

from radiomics_pipeline.explain import Explanation
from radiomics_pipeline.report.figures.chart import TITLE_SIZE
from radiomics_pipeline.report.figures.lettering import LEADING, text_width, wrap
from radiomics_pipeline.report.figures.style import BLUE, GREY, INK, VERMILION, WARNING
from radiomics_pipeline.runtime.phrases import counted

NARROW, WIDE = 340, 504
LABEL_SIZE, NOTE_SIZE, MARGIN, GAP = 7.5, 7, 10, 18
RAISES, LOWERS = VERMILION, BLUE
LOW_TO_HIGH = LinearSegmentedColormap.from_list("low to high", [LOWERS, "#b9a9b4", RAISES])
MOST_ROWS = 15
_LABEL_WIDTH, _MOST_LINES, _AXIS_ROOM, _KEY_ROOM = 135, 3, 34, 20


@dataclass(frozen=True)
class Heading:
    """The text above a figure."""

    title: str
    note: str
    synthetic: bool


@dataclass(frozen=True)
class Shown:
    """An explanation with the words for it."""

    model: str
    explanation: Explanation
    names: list[str]  # of the inputs
    levels: list[tuple[str, ...]]  # of each input that has them
    unordered: list[bool]  # whether an input's values have no low and high


def folded(label: str, width: float = _LABEL_WIDTH, most_lines: int = _MOST_LINES) -> str:
    """A name too long for its lines loses its middle, since names differ at their ends."""
    keep, shortened = min(len(label) // 2, 100), label
    while len(lines := wrap(shortened, width, LABEL_SIZE)) > most_lines and keep > 1:
        keep -= 1
        shortened = f"{label[:keep]}…{label[-keep:]}"
    return "\n".join(lines)


def widest(labels: Sequence[str]) -> float:
    """Return the width of the longest line of any label, in points."""
    return max((text_width(line, LABEL_SIZE) for label in labels for line in label.split("\n")), default=0)


def row_height(labels: Sequence[str]) -> float:
    """Return the height of a row that fits the label with the most lines, in points."""
    return max(15, 5 + 1.2 * LABEL_SIZE * max(label.count("\n") + 1 for label in labels))


def leading_rows(shapley: np.ndarray, names: Sequence[str], most: int) -> tuple[np.ndarray, list[str], np.ndarray]:
    """Pick at most `most` rows from Shapley values of shape [patients, inputs].

    Returns the positions of the inputs that get a row, the rows' labels, and their values of shape [patients, rows],
    with any other inputs summed last.
    """
    order = np.argsort(-np.abs(shapley).mean(axis=0), kind="stable")
    if len(order) <= most:
        return order, [names[at] for at in order], shapley[:, order]
    own, rest = order[: most - 1], order[most - 1 :]
    labels = [*(names[at] for at in own), counted(len(rest), "other input")]
    return own, labels, np.column_stack([shapley[:, own], shapley[:, rest].sum(axis=1)])


def frame(
    heading: Heading,
    *,
    height: float,
    left: float,
    width: float = NARROW,
    panels: int = 1,
    above: float = 0,
    below: float = _AXIS_ROOM,
) -> tuple[Figure, list[Axes]]:
    """Return panels of this height side by side, under a title and a note."""
    room = width - 2 * MARGIN
    lines = [(line, TITLE_SIZE, "bold", INK) for line in wrap(heading.title, room, TITLE_SIZE, bold=True)]
    lines += [(line, NOTE_SIZE, "normal", GREY) for line in wrap(heading.note, room, NOTE_SIZE)]
    if heading.synthetic:
        lines.append(("Synthetic data", 8, "normal", WARNING))
    depths = 4 + LEADING * np.cumsum([size for _, size, _, _ in lines])
    total = below + height + above + depths[-1] + 10
    figure = Figure(figsize=(width / 72, total / 72))
    for (line, size, weight, colour), depth in zip(lines, depths, strict=True):
        figure.text(0.5, 1 - depth / total, line, ha="center", size=size, weight=weight, color=colour)
    each = (width - left - MARGIN - 4 - GAP * (panels - 1)) / panels
    boxes = [((left + at * (each + GAP)) / width, below / total, each / width, height / total) for at in range(panels)]
    made = [figure.add_axes(box) for box in boxes]
    for axes in made:
        axes.xaxis.set_label_coords(0.5, -20 / height)
        axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    return figure, made


def row_frame(
    heading: Heading, labels: Sequence[str], *, panels: int = 1, above: float = 0, keyed: bool = False
) -> tuple[Figure, list[Axes]]:
    """Return panels with a row for each label, the first at the top. `keyed` leaves room for a colour key."""
    labels = [folded(label) for label in labels]
    figure, made = frame(
        heading,
        height=row_height(labels) * (len(labels) + 0.2),
        left=widest(labels) + MARGIN + 6,
        width=NARROW if panels == 1 else WIDE,
        panels=panels,
        above=above,
        below=_AXIS_ROOM + _KEY_ROOM if keyed else _AXIS_ROOM,
    )
    for axes in made:
        axes.set(ylim=(len(labels) - 0.4, -0.6), yticks=[])
        axes.spines["left"].set_visible(False)
    label_rows(made[0], labels)
    return figure, made


def label_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Label the rows with plain text, which draws several times as fast as ticks."""
    for row, label in enumerate(labels):
        beside = {"xycoords": axes.get_yaxis_transform(), "xytext": (-5, 0), "textcoords": "offset points"}
        axes.annotate(label, (0, row), ha="right", va="center", size=LABEL_SIZE, **beside)  # type: ignore[arg-type]


def add_key(figure: Figure, low: str, high: str, colours: Colormap = LOW_TO_HIGH) -> None:
    """Add a strip of colour at the foot of a `keyed` frame."""
    width, height = figure.get_size_inches() * 72
    strip = figure.add_axes((0.5 - 30 / width, 8 / height, 60 / width, 6 / height))
    strip.pcolormesh([np.linspace(0, 1, 24)], cmap=colours)
    strip.set_axis_off()
    figure.text(0.5 - 34 / width, 8.5 / height, low, ha="right", size=NOTE_SIZE)
    figure.text(0.5 + 34 / width, 8.5 / height, high, size=NOTE_SIZE)


def points_wide(axes: Axes) -> float:
    """Return the width of the axes, in points."""
    return axes.bbox.width * 72 / axes.figure.dpi


def fit_range(axes: Axes, low: float, high: float, *, before: float = 4, after: float = 4) -> None:
    """Show this range, with so many points to spare on either side."""
    low, high = (low, high) if high - low > 1e-9 else (low, low + 1)
    unit = (high - low) / (points_wide(axes) - before - after)
    axes.set_xlim(low - before * unit, high + after * unit)
