import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from report.nomogram.paper import MILLIMETRE, Paper
from report.nomogram.test_nomogram import AWKWARD, MODELS, USUAL, category, measure, with_model

from radiomics_pipeline import predict, train
from radiomics_pipeline.predictor import load
from radiomics_pipeline.predictor.points import printed_model
from radiomics_pipeline.report.figures.fonts import unusual_characters
from radiomics_pipeline.report.figures.style import house_style
from radiomics_pipeline.report.nomogram.printed_page import printed_pages, write_nomogram

FORMAT_1 = Path(__file__).parents[2] / "predictor/format-1"
SLIP = 0.25 * MILLIMETRE
SMOKER, *SMOKING = measure("Smoker", 0, 1, 0.7)
TIED = [(SMOKER.ranging_over(np.array([0.0, 1])), *SMOKING), category("cN", ["N0", "N1", "N2", "N3"], [0, 0.8, 0.8])]


def printed(predictor, folder):
    write_nomogram(predictor, folder / "page.pdf")
    return Paper(folder / "page.pdf", len(predictor.outcome.endpoints))


def as_written(item, cell):
    """A table's cell as a reader takes it: a category's name, a number, or None if the test was not done."""
    text = "" if pd.isna(cell) else str(cell).strip()
    if text in ("", "/"):
        return None
    if item.zero_or_one or item.levels == ("0", "1"):
        return "Yes (1)" if float(text) else "No (0)"
    return text if item.levels else float(text.lstrip("<>"))


def assert_the_ruler_agrees(predictor, source, cells, folder, **options):
    """`cells` has a row for each patient, in the order of the tables in `source`."""
    name, paper, rng = printed_model(predictor), printed(predictor, folder), np.random.default_rng(0)
    predicted = predict(predictor, source, model=name, **options)
    cells = cells.join(predicted.filter([score.name for score in predictor.rad_scores]).round(3))
    inputs = [predictor.by_name[each] for each in predictor.model(name).input_names]
    patients = [[as_written(item, row[item.name]) for item in inputs] for row in cells.to_dict("records")]
    scored = predicted["risk"].notna().to_numpy()
    for row, scale in enumerate(paper.risks):
        # The scale's own name says which column it stands for.
        endpoint = re.search(r"\(%\) of (?:.* by )?(\S+)", paper.name_of(scale))
        read = np.array([paper.risk_of(values, lambda: rng.uniform(-SLIP, SLIP), row) for values in patients])
        errors = np.abs(read - predicted[f"risk_{endpoint[1]}" if endpoint else "risk"].to_numpy())[scored]
        assert scored.mean() > 0.95 and errors.max() < 0.02
    return paper


def test_the_page_draws_the_blend(results, table, tmp_path):
    paper = assert_the_ruler_agrees(results.predictor, table, table, tmp_path)
    assert "Model: blend" in paper.text and "simpler model" not in paper.text and "Patient ___" in paper.text
    assert "no risk" not in paper.text.lower(), "a reader takes that for a risk of zero"
    assert paper.risks[0].value_at(paper.risks[0].pointer) == pytest.approx(
        100 * results.predictor.model("final").cutoff, abs=1
    )
    drawn = set(results.tables["printed-points"]["input"]) - {"Risk (total points)"}
    assert drawn == set(results.predictor.model("final").input_names)


@pytest.mark.parametrize("name", [pytest.param("demo", marks=pytest.mark.slow), "stack"])
def test_a_model_of_the_first_release_is_drawn(name, tmp_path):
    patients = pd.read_csv(FORMAT_1 / f"{name}-patients.csv.gz")
    predictor = load(FORMAT_1 / f"{name}.zip")
    text = printed(predictor, tmp_path).text
    assert ("simpler model" in text[:200]) == (name == "stack") and predictor.fingerprint in text
    if name == "demo":
        assert_the_ruler_agrees(predictor, patients, patients, tmp_path)


def test_twelve_inputs_are_drawn_and_thirteen_are_not(results):
    for count, drawn in ((12, "blend"), (13, "nomogram")):
        predictor = with_model(results, 0, [measure(f"x{k}", 0, 9, 0.1) for k in range(count)]).predictor
        models = predictor.models | {"blend": predictor.model("nomogram")}
        assert printed_model(predictor.model_copy(update={"models": models, "final": "blend"})) == drawn


def test_tied_levels_share_a_tick_and_noughts_and_ones_are_words(results, tmp_path):
    smoker, nodes = printed(with_model(results, -1, TIED).predictor, tmp_path).scales
    assert list(smoker.labels) == ["No (0) [0.0]", "Yes (1) [87.5]"]
    assert list(nodes.labels) == ["N0 or N1 [0.0]", "N2 or N3 [100.0]"]


def test_short_logarithmic_scales_are_read_to_half_a_point(results, tmp_path):
    """With labels at 0 and 1.7 alone, the eye puts 0.3 near 0, although it lies past the middle."""
    short = [measure("Basophils", 0, 1.7, 0.06, log_offset=0.02), measure("TNF", 4, 168, -0.25, log_offset=4)]
    paper = printed(with_model(results, -5, [measure("Size", 0, 100, 0.1), *short]).predictor, tmp_path)
    for scale, (item, coding, (weight,)) in zip(paper.scales[1:], short, strict=True):
        values = np.geomspace(item.low + coding.log_offset, item.high + coding.log_offset, 40) - coding.log_offset
        points = 10 * weight * np.log(values + coding.log_offset)
        read = [paper.points_of(scale, value, lambda: 0) for value in values]
        np.testing.assert_allclose(read, points - points.min(), rtol=0, atol=0.5)


def test_values_beyond_the_scales_are_limited_or_refused_as_in_predict(results, table, tmp_path):
    marker, predictor = "<script>alert(1)</script>", results.predictor
    paper = printed(predictor, tmp_path)
    values = [-3.7, 0, np.nan, *table[marker].max() * 2.0 ** np.arange(0, 40, 2)]
    patients = table.iloc[: len(values)].assign(**{marker: values})
    predicted = predict(predictor, patients)
    cells = patients.assign(**{score.name: predicted[score.name] for score in predictor.rad_scores})
    inputs = [predictor.by_name[name] for name in predictor.model("final").input_names]
    read = [paper.risk_of([as_written(item, row[item.name]) for item in inputs]) for row in cells.to_dict("records")]
    assert 2 <= predicted["risk"].isna().sum() < len(values) - 4
    assert read == pytest.approx(predicted["risk"].tolist(), abs=0.02, nan_ok=True)


@pytest.mark.parametrize(
    "model", [(-4.5, USUAL + AWKWARD + TIED), *(pytest.param(m, marks=pytest.mark.slow) for m in MODELS.values())]
)
def test_no_text_collides_or_leaves_the_page(results, model):
    predictor = with_model(results, *model).predictor
    with house_style(unusual_characters([predictor.model_dump_json(context={})])):
        (figure,) = printed_pages(predictor)
        figure.set_dpi(288)
        renderer = FigureCanvasAgg(figure).get_renderer()
        texts = [(text.get_text(), text.get_window_extent(renderer)) for text in figure.texts]
    inside = figure.bbox.padded(-72)
    assert [text for text, box in texts if not (inside.contains(*box.p0) and inside.contains(*box.p1))] == []
    assert [(a, b) for (a, one), (b, other) in combinations(texts, 2) if one.overlaps(other)] == []


def assert_both_pages_agree(predictor, source, cells, folder, **options):
    for final in (predictor.final, "nomogram"):
        assert_the_ruler_agrees(predictor.model_copy(update={"final": final}), source, cells, folder, **options)


@pytest.mark.slow
def test_every_patient_of_the_gastric_tables(data, tmp_path):
    path, few = data / "tables/gastric-lymph-nodes.csv", {"design": {"folds": 3}}
    predictor = train(path, outcome="LNM", recipe=few, jobs=1).predictor
    assert_both_pages_agree(predictor, path, pd.read_csv(path, dtype=str), tmp_path)
    markers = pd.read_excel(data / "tables/gastric-markers.xlsx", dtype=str, engine="openpyxl")
    # The sheet has no outcome, so a synthetic one follows its markers.
    ranks = markers.iloc[:, 1:4].apply(pd.to_numeric, errors="coerce").rank(pct=True).fillna(0.5).mean(axis=1)
    markers = markers.drop(columns="cohort").assign(event=np.random.default_rng(0).binomial(1, ranks))
    markers = markers[(markers.iloc[:, 1:4] != "/").any(axis=1)].reset_index(drop=True)
    predictor = train(markers, outcome="event", id="orinumber", recipe=few, jobs=1).predictor
    assert_the_ruler_agrees(predictor, markers, markers, tmp_path, id="orinumber")


@pytest.mark.slow
def test_every_patient_of_the_ovarian_table_on_a_stand_in(data, tmp_path):
    path = data / "tables/ovarian-labs/raw_data.xlsx"
    results = train(path, outcome="TYPE", positive=0, id="SUBJECT_ID", jobs=1)
    cells = pd.read_excel(path, dtype=str, engine="openpyxl")
    paper = assert_the_ruler_agrees(results.predictor, path, cells, tmp_path, id="SUBJECT_ID")
    tested = results.tables["predictions"].query("set == 'test'").pivot(index="ID", columns="model", values="risk")
    blend, nomogram = (tested[name] >= results.predictor.model(name).cutoff for name in ("blend", "nomogram"))
    assert "simpler model" in paper.text[:100]
    assert f"disagreed for {(blend != nomogram).sum()} of {len(tested)} test patients" in paper.text[:300]
