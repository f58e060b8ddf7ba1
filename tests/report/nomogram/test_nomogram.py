import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from scipy.special import expit, logit

from radiomics_pipeline.predictor import Coding, Input, Linear, Model, Predictor
from radiomics_pipeline.report.figures.style import house_style
from radiomics_pipeline.report.nomogram.report_figure import nomogram_chart


def measure(name, low, high, weight, log_offset=None):
    return Input(name=name, low=low, high=high), Coding(input=name, fill=low, log_offset=log_offset), [weight]


def category(name, levels, weights):
    coding = Coding(input=name, fill=0, indicators=tuple(range(1, len(levels))))
    return Input(name=name, kind="categorical", levels=tuple(levels)), coding, list(weights)


USUAL = [
    measure("Age (years)", 26, 88, -0.02),
    measure("CA19-9 (U/mL)", 0.6, 12000, 0.35, log_offset=0.3),
    measure("Score", -2.31, 1.87, 0.9),
    category("T category", ["T1", "T2", "T3", "T4"], [1.4, 2.5, 2.55]),
    category("Sex", ["Female", "Male"], [0.02]),
]
LONG_LEVELS = [
    "Poorly cohesive carcinoma, signet-ring cell type",
    "Tubular adenocarcinoma",
    "Mixed",
    "低分化腺癌伴印戒细胞癌",
]
AWKWARD = [
    measure("wavelet-LLH_gldm_LargeDependenceHighGrayLevelEmphasis", 1.2e9, 4e13, 3e-14),
    measure("术前血清癌胚抗原水平（参考范围零至五纳克每毫升）", 0, 950, 0.2, log_offset=0.1),
    measure("Next to no effect", 1000.25, 1000.75, 1e-3),
    measure("Tiny", 1e-7, 9e-7, -1e6),
    category("Histology", LONG_LEVELS, [-0.05, 0.01, 0.6]),
]
MODELS = {
    "usual": (-2.5, USUAL),
    "ten": (-4.5, USUAL + AWKWARD),
    "weak": (-0.3, [measure("Rating", 1, 5, 0.03)]),
    "rare": (-6, [measure("Albumin", 100, 180, 0.4, log_offset=1)]),
    "steep": (-40, [measure("Size", 0, 100, 1), USUAL[3]]),
    "overfull": (
        -3,
        [*USUAL, *AWKWARD, category("Centre", [f"Teaching hospital {k}" for k in range(20)], np.arange(19) / 30)],
    ),
}


def with_model(results, intercept, terms):
    weights = np.array([weight for *_, weights in terms for weight in weights], dtype=float)
    model = Model(codings=[coding for _, coding, _ in terms], part=Linear(intercept=intercept, weights=weights))
    kept = {
        name: getattr(results.predictor, name) for name in ("outcome", "patients", "events", "trained", "synthetic")
    }
    predictor = Predictor(inputs=[item for item, *_ in terms], models={"nomogram": model}, final="nomogram", **kept)
    return replace(results, predictor=predictor)


class Printout:
    """The ink on the page, and nothing of how it got there."""

    def __init__(self, results):
        with house_style():
            figure = nomogram_chart(results).figure
            figure.set_dpi(288)
            renderer = FigureCanvasAgg(figure).get_renderer()
            self.texts = [(text.get_text(), text.get_window_extent(renderer)) for text in figure.texts]
        self.page, lines = figure.bbox, figure.artists[0]
        self.strokes = [lines.get_transform().transform(segment) for segment in lines.get_segments()]

    def scales(self):
        """From the top down, each scale's labels and where their ticks stand."""
        level = [stroke for stroke in self.strokes if stroke[0, 1] == stroke[-1, 1]]
        return [self.labelled_ticks(height) for height in sorted((line[0, 1] for line in level), reverse=True)[:-1]]

    def labelled_ticks(self, height):
        ticks = [s for s in self.strokes if s[0, 1] == height != s[-1, 1] and abs(s[1, 1] - height) < 30]
        longest = max(abs(tick[1, 1] - height) for tick in ticks)
        found = {}
        for tick in ticks:
            if abs(tick[1, 1] - height) > 0.9 * longest:
                (x, y), upward = tick[-1], tick[-1, 1] > height
                centred = [(text, box) for text, box in self.texts if abs((box.x0 + box.x1) / 2 - x) < 1.5]
                lines = []
                for text, box in sorted(centred, key=lambda label: label[1].y0, reverse=not upward):
                    near, far = (box.y0, box.y1) if upward else (box.y1, box.y0)
                    if abs(near - y) < 20:
                        lines, y = [text, *lines] if upward else [*lines, text], far
                found["".join(lines).replace(" ", "")] = tick[0, 0]
        return found


def numbers(scale):
    """The values and the places of a scale's labels, from left to right."""
    labels = sorted(scale, key=scale.get)
    values = [float(label.replace("−", "-").replace(",", "")) for label in labels]
    return np.array(values), np.array([scale[label] for label in labels])


@pytest.mark.parametrize("name", MODELS)
def test_a_ruler_recovers_the_risk(results, name):
    results = with_model(results, *MODELS[name])
    points, *scales, total, risk = Printout(results).scales()
    (points, points_at), (totals, totals_at), (risks, risks_at) = map(numbers, (points, total, risk))
    assert len(risks) >= 3
    rng, count, values, sums = np.random.default_rng(0), 300, {}, 0
    for item, scale in zip(results.predictor.inputs, scales, strict=True):
        if item.levels:
            labels = [(*label.rstrip("]").split("["), place) for label, place in scale.items()]
            # Levels with the same points share a label, as "T3 or T4".
            levels = [(name, own, place) for tied, own, place in labels for name in re.split(r"(?<=\d)or", tied)]
            names, printed, places = map(np.array, zip(*levels, strict=True))
            known = np.array([[level.replace(" ", "") for level in item.levels].index(name) for name in names], float)
            assert sorted(known) == list(range(len(item.levels)))
            assert np.array(printed, float) == pytest.approx(np.interp(places, points_at, points), abs=0.0501)
        else:
            known, places = numbers(scale)
            assert len(known) >= 2
        picks = rng.integers(len(known), size=count)
        values[item.name] = known[picks]
        sums += np.interp(places[picks], points_at, points)
    read = expit(np.interp(np.interp(sums, totals, totals_at), risks_at, logit(risks / 100)))
    assert np.abs(read - results.predictor.model("nomogram").risk(values, count)).max() < 0.01


def test_a_column_of_noughts_and_ones_has_nothing_between(results):
    smoker, coding, weight = measure("Smoker", 0, 1, 2)
    for seen, count in (([0, 1, 1, np.nan], 2), ([0, 0.4, 1], 11)):
        model = with_model(results, -1, [(smoker.ranging_over(np.array(seen)), coding, weight)])
        assert len(Printout(model).scales()[1]) == count


@pytest.mark.parametrize("name", MODELS)
def test_no_text_collides_or_leaves_the_page(results, name):
    printout = Printout(with_model(results, *MODELS[name]))
    inside = printout.page.padded(-72)
    assert [text for text, box in printout.texts if not (inside.contains(*box.p0) and inside.contains(*box.p1))] == []
    assert [(a, b) for (a, one), (b, other) in combinations(printout.texts, 2) if one.overlaps(other)] == []


def test_no_predictors(results):
    text = " ".join(text for text, _ in Printout(with_model(results, logit(0.25), [])).texts)
    assert "The risk is 25% for everyone" in text
    assert "Points" not in text
