import io
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image
from pypdf import PdfReader
from scipy.special import expit, logit

from radiomics_pipeline import predict, train
from radiomics_pipeline.batch.synthetic import write_synthetic_cohort
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.recipe.about import About
from radiomics_pipeline.report.description import describe
from radiomics_pipeline.report.figures.fonts import unusual_characters
from radiomics_pipeline.report.figures.style import house_style
from radiomics_pipeline.report.nomogram.entries import entry_text
from radiomics_pipeline.report.nomogram.patient_sheet import file_names, patient_pages
from radiomics_pipeline.study.apply.sheets import Entry, Patient

MARKER = "<script>alert(1)</script>"
CEA, STAGE = Input(name="CEA"), Input(name="cT", kind="ordered", levels=("T3", "T4"))


def page_of(path):
    (page,) = PdfReader(path).pages
    return page, " ".join(page.extract_text().split())


def sheets_of(predictor, patients, folder, **options):
    risks = predict(predictor, patients, sheets=folder, jobs=1, **options)
    return risks, [page_of(folder / name)[1] for name in file_names(list(risks["ID"]))]


def stated_risk(text):
    (found,) = re.findall(r"The risk is (under |over )?([\d.]+)%", text)
    return float(found[1]) / 100


def assert_agree(predictor, risks, texts):
    for row, text in zip(risks.itertuples(), texts, strict=True):
        assert f"Patient {row.ID}" in text and f"Model: {row.model}." in text
        assert "".join(row.note.split()) in "".join(text.split())
        if np.isnan(row.risk):
            assert "The risk cannot be estimated" in text and "The risk is" not in text and "cut-off" not in text
            continue
        assert stated_risk(text) == pytest.approx(np.clip(row.risk, 0.001, 0.999), abs=0.0005)
        assert ("at or above the cut-off" in text) == bool(row.predicted)
        assert ("95% interval" in text.partition("the cut-off of")[0]) == (
            predictor.model(row.model).covariance is not None
        )
        if ends := re.search(r"The risk is [^(]*\(95% interval \D*([\d.]+)% to \D*([\d.]+)%", text):
            expected = np.clip([row.risk_lower, row.risk_upper], 0.001, 0.999)
            assert [float(end) / 100 for end in ends.groups()] == pytest.approx(expected, abs=0.0005)
        for on_rulers in re.findall(r"a risk of (?:under |over )?([\d.]+)%", text):
            assert float(on_rulers) / 100 == stated_risk(text)


def test_a_sheet_gives_the_risk_of_one_model(results, table, tmp_path):
    patients = table[:3].assign(ID=["P1", "../<b>$x^$", "P3"])
    patients.loc[2, patients.filter(like="original").columns] = np.nan
    patients.loc[1, MARKER] = np.nan
    risks, texts = sheets_of(results.predictor, patients, tmp_path)
    assert len(list(tmp_path.iterdir())) == 3 and risks["risk"].isna().tolist() == [False, False, True]
    assert_agree(results.predictor, risks, texts)
    assert "Model: blend" in texts[0] and "a risk of" in texts[0] and "simpler model" not in texts[0]
    assert texts[0].count("Imaging score (dense_score)") and "rad_score" not in texts[0]
    assert "not done" not in texts[0] and "Imaging score" not in texts[2]
    (fill,) = [coding.fill for coding in results.predictor.model("final").codings if coding.input == MARKER]
    assert f"not done, filled in as {fill:.6g}" in texts[1]


def test_the_rulers_are_labelled_as_the_table_is(results, table, tmp_path):
    for label, on_the_ruler in (("Marker", "Marker (U/mL)"), ("Marker [U/mL]", "Marker [U/mL]")):
        predictor = results.predictor.model_copy(
            update={"about": About(labels={MARKER: label}, units={MARKER: "U/mL"})}
        )
        values, rulers = sheets_of(predictor, table[:1], tmp_path)[1][0].split("The same model as a nomogram")
        assert label in values and on_the_ruler in rulers
        assert values.count("U/mL") == rulers.count("U/mL") == 1
        assert "Imaging score (dense_score)" in values and "Imaging score (dense_score)" in rulers


def test_a_sheet_says_when_the_nomogram_stands_in(results, table, tmp_path):
    score = predict(results.predictor, table[:1], model="nomogram")["rad_score"]
    ready = table[:1].drop(columns=table.filter(like="original").columns).assign(rad_score=score)
    risks, texts = sheets_of(results.predictor, ready, tmp_path)
    assert_agree(results.predictor, risks, texts)
    assert "This is a simpler model" in texts[0] and "Imaging score (rad_score)" in texts[0]
    assert "(dense_score)" not in texts[0]


@pytest.mark.parametrize(
    ("item", "entry", "expected"),
    [
        (CEA, Entry(("3.20",), 3.2, 3.2, False), "3.2 ng/mL"),
        (CEA, Entry(("<0.5",), 0.5, 0.5, False), "<0.5, counted as 0.5 ng/mL"),
        (CEA, Entry(("900",), 900, 250, False), "900 ng/mL, counted as 250 ng/mL"),
        (CEA, Entry(("2", "4"), 3, 3, False), "2 and 4, counted as 3 ng/mL"),
        (CEA, Entry((), np.nan, 3.6, True), "not done, filled in as 3.6 ng/mL"),
        (CEA, Entry(("-99",), np.nan, 3.6, True), "not done (“-99”), filled in as 3.6 ng/mL"),
        (CEA, Entry((), np.nan, np.nan, False), "not done"),
        (STAGE, Entry(("t3",), 0, 0, False), "T3"),
        (STAGE, Entry(("T4b",), 1, 1, False), "T4b, counted as T4"),
        (STAGE, Entry(("T4",), 1, 0, True), "T4, not used, filled in as T3"),
        (STAGE, Entry((), np.nan, 0.5, True), "not known, filled in as between T3 and T4"),
    ],
)
def test_a_value_is_shown_as_typed_and_as_used(item, entry, expected):
    assert entry_text(item, entry, "ng/mL", scored=True) == expected
    unscored = "“-99”" if entry.typed == ("-99",) else expected.partition(", ")[0]
    assert entry_text(item, entry, "ng/mL", scored=False) == unscored


def test_free_text_in_a_cell_is_not_printed():
    entry = Entry(("ask Mrs Li",), np.nan, 3.6, True)
    assert [entry_text(item, entry, "", scored=False) for item in (CEA, STAGE)] == ["no usable value"] * 2
    assert entry_text(CEA, entry, "", scored=True) == "not done, filled in as 3.6"


@pytest.mark.slow
@pytest.mark.parametrize(("inputs", "pictures"), [(4, 1), (24, 3)])
def test_long_labels_neither_overlap_nor_leave_the_page(chinese_font, inputs, pictures):
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.normal(size=(150, inputs))).add_prefix("Test ")
    labels = {name: f"{name} " + ("血清癌胚抗原" * 15 if k % 2 else "long words " * 8) for k, name in enumerate(values)}
    about = {
        "outcome": "淋巴结转移" * 30,
        "population": "some adults " * 41,
        "scan": "门静脉期" * 125,
        "labels": labels,
    }
    cohort = values.assign(LN=(values.sum(axis=1) + rng.normal(size=150) > 0).astype(int))
    predictor = train(cohort, outcome="LN", recipe={"about": about}, jobs=1).predictor
    names = predictor.model("final").input_names
    Image.new("L", (64, 64)).save(jpeg := io.BytesIO(), "JPEG")
    entries = dict.fromkeys(names, Entry(("<0.5",), 0.5, 0.25, False))
    effects = dict(zip(names, rng.normal(size=len(names)), strict=True))
    slices = {f"venous_rim_{k}" * 3: jpeg.getvalue() for k in range(pictures)}
    patient = Patient("P" * 60, "blend", 0.4, (0.2, 0.6), "a note " * 40, entries, effects, slices)
    with house_style(unusual_characters([predictor.model_dump_json(context={})])):
        (figure,) = patient_pages(predictor, describe(predictor), patient)
        renderer = FigureCanvasAgg(figure).get_renderer()
        boxes = [part.get_window_extent(renderer).padded(-0.5) for part in [*figure.texts, *figure.axes]]
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    lefts = [axes.get_position().x0 for axes in figure.axes if axes.images]
    assert len(lefts) == pictures and lefts == sorted(lefts)
    printed = "".join("".join(text.get_text().split()) for text in figure.texts)
    assert all("".join(labels[name].split()) in printed for name in names)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("gastric-lymph-nodes.csv", {"outcome": "LNM"}),
        ("ovarian-labs/raw_data.xlsx", {"outcome": "TYPE", "positive": 0, "id": "SUBJECT_ID"}),
    ],
)
def test_sheets_agree_with_predict_on_hospital_tables(data, tmp_path, file, options):
    path = data / "tables" / file
    predictor = train(path, **options, jobs=1).predictor
    cells = pd.read_csv(path, dtype=str) if path.suffix == ".csv" else pd.read_excel(path, dtype=str, engine="openpyxl")
    used = cells[[item.name for item in predictor.sources(predictor.model("final").input_names)]]
    gaps, limits = used.isna().any(axis=1), used.map(lambda cell: str(cell)[0] in "<>").any(axis=1)
    chosen = pd.concat([cells[gaps][:2], cells[limits & ~gaps][:2], cells[~limits & ~gaps][:1]])
    risks, texts = sheets_of(predictor, chosen, tmp_path, id=options.get("id"))
    assert_agree(predictor, risks, texts)
    for (_, row), text in zip(used.loc[chosen.index].iterrows(), texts, strict=True):
        assert len(re.findall("not done|not known", text)) == row.isna().sum()
        assert all(f"{cell.strip()}, counted as" in text for cell in row.dropna() if cell[0] in "<>")


def test_file_names_are_safe_and_distinct():
    names = file_names(["P1", "p1", "a/b", "a_b", "..", "CON", "-rf", "胃-1"])
    assert len({name.casefold() for name in names}) == 8
    assert (names[3], names[7]) == ("a_b.pdf", "胃-1.pdf")
    assert not any("/" in name or name.startswith((".", "-")) or name == "CON.pdf" for name in names)


def test_the_points_table_gives_the_risk(results):
    table, predictor = results.tables["nomogram-points"], results.predictor
    model = predictor.model("nomogram")
    rows = pd.concat([table[table["input"] == name].iloc[[1]] for name in model.input_names])
    items = [predictor.by_name[name] for name in rows["input"]]
    values = {
        i.name: np.array([i.levels.index(v) if i.levels else v], float)
        for i, v in zip(items, rows["value"], strict=True)
    }
    totals = table[table["input"] == "Risk (total points)"]
    line = np.polyfit(totals["points"], logit(totals["value"].str.rstrip("%").astype(float) / 100), 1)
    assert expit(np.polyval(line, rows["points"].sum())) == pytest.approx(model.risk(values, 1)[0])


@pytest.mark.slow
def test_a_sheet_from_a_scan_shows_its_slice(tmp_path):
    manifest, clinical = write_synthetic_cohort(tmp_path / "cohort")
    results = train([manifest, clinical], outcome="LN", params="ct-107", jobs=1)
    pd.read_csv(manifest)[:1].to_csv(manifest, index=False)
    risks = predict(results.predictor, [manifest, pd.read_csv(clinical)[:1]], sheets=tmp_path / "sheets")
    page, text = page_of(tmp_path / "sheets/SYNTHETIC-001.pdf")
    assert len(page.images) == 1 and "Synthetic data" in text
    assert_agree(results.predictor, risks, [text])
