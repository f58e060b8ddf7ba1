"""The flow diagram: the rows read, each exclusion, and the sets."""

from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from radiomics_pipeline.cohort.exclusions import EXCLUDED
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.figures.chart import RIGHT, Chart, framed
from radiomics_pipeline.report.figures.lettering import wrap
from radiomics_pipeline.report.figures.style import INK
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.study.results import Results

# In points.
_WIDTH, _BOX, _SIZE, _LINE, _PAD, _GAP = 400, 150, 8, 11, 6, 14
_MOST_SIDE_BY_SIDE = 3

_Box = list[tuple[str, bool]]  # its lines, and whether each is bold


def flow_charts(results: Results) -> Iterator[Chart]:
    """Yield the diagram, from the tables `flow` and `sets`."""
    if (flow := results.tables.get("flow")) is None:
        return
    unit = "row" if "rows" in results.tables["sets"] else "patient"
    (_, read), *exclusions, (_, analysed) = flow.itertuples(index=False, name=None)
    top = _box("In the tables", [counted(read, unit)], _BOX)
    middle = _box("Analysed", [counted(analysed, unit)], _BOX)
    reasons = [f"{step.removeprefix(EXCLUDED)}: {count:,}" for step, count in exclusions]
    side = _box(f"Excluded: {read - analysed:,}", reasons, _WIDTH / 2 - 2 * _GAP)
    sizes = [(wording.set_heading(name), wording.set_size(results, name)) for name in results.tables["sets"]["set"]]
    if len(sizes) > _MOST_SIDE_BY_SIDE:
        width, sets = float(_WIDTH), [_box("Sets", [f"{name}: {size}" for name, size in sizes], _WIDTH)]
    else:
        width = min(_BOX, (_WIDTH + _GAP) / len(sizes) - _GAP)
        sets = [_box(name, [size], width) for name, size in sizes]

    side_y = _height(top) + _GAP / 2
    middle_y = side_y + _height(side) + _GAP / 2
    sets_y = middle_y + _height(middle) + 2 * _GAP
    height = sets_y + max(map(_height, sets))
    title = "Flow of patients"
    figure, axes = framed(title, synthetic=results.synthetic, left=RIGHT, width=_WIDTH + 2 * RIGHT, plot_height=height)
    axes.set(xlim=(0, _WIDTH), ylim=(height, 0))
    axes.set_axis_off()
    centre, level = _WIDTH / 2, side_y + _height(side) / 2
    _draw(axes, top, centre - _BOX / 2, 0, _BOX)
    _arrow(axes, (centre, _height(top)), (centre, middle_y))
    _arrow(axes, (centre, level), (centre + 2 * _GAP, level))
    _draw(axes, side, centre + 2 * _GAP, side_y, centre - 2 * _GAP)
    _draw(axes, middle, centre - _BOX / 2, middle_y, _BOX)
    for at, box in enumerate(sets):
        x, fork = centre + (at - (len(sets) - 1) / 2) * (width + _GAP), sets_y - _GAP
        axes.plot([centre, centre, x], [fork - _GAP, fork, fork], color=INK, linewidth=0.8)
        _arrow(axes, (x, fork), (x, sets_y))
        _draw(axes, box, x - width / 2, sets_y, width)
    outcome = results.predictor.outcome
    meaning = (
        f"the levels are those of {outcome.name}" if outcome.levels else f"an event is {wording.event_name(outcome)}"
    )
    caption = (
        f"The boxes count {unit}s, from the tables to the sets, in which {meaning}. Each exclusion counts under the "
        "first reason that applies. Patients who were excluded before the tables were made are not shown."
    )
    yield Chart("flow", title, figure, caption=caption, main=True)


def _box(heading: str, texts: list[str], width: float) -> _Box:
    parts = [(heading, True), *((text, False) for text in texts)]
    return [(line, bold) for text, bold in parts for line in wrap(text, width - 2 * _PAD, _SIZE, bold=bold)]


def _height(box: _Box) -> float:
    return len(box) * _LINE + 2 * _PAD


def _draw(axes: Axes, box: _Box, left: float, top: float, width: float) -> None:
    axes.add_patch(Rectangle((left, top), width, _height(box), fill=False, edgecolor=INK, lw=0.8, clip_on=False))
    for row, (line, bold) in enumerate(box):
        y = top + _PAD + (row + 0.75) * _LINE
        axes.text(left + width / 2, y, line, ha="center", size=_SIZE, weight="bold" if bold else "normal")


def _arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    style = {"arrowstyle": "-|>", "color": INK, "linewidth": 0.8, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", end, start, arrowprops=style, annotation_clip=False)
