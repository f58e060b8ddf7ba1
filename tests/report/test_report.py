import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from docx import Document
from drawing import drawing_only
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image
from pypdf import PdfReader

from radiomics_pipeline.commands.train import train
from radiomics_pipeline.report import write_report
from radiomics_pipeline.report.answer import cautions, findings
from radiomics_pipeline.report.figures.style import house_style
from radiomics_pipeline.report.sections.evaluation.curve_plots import curve_charts
from radiomics_pipeline.report.sections.evaluation.cutoffs import call_charts, radar_charts
from radiomics_pipeline.report.sections.inputs import input_charts
from radiomics_pipeline.report.sections.rad_score import correlation_charts, selection_charts
from radiomics_pipeline.report.wording import p_statement, ratio_interval
from radiomics_pipeline.runtime.outputs.answer import read_answer


def read_page(folder):
    return BeautifulSoup((folder / "report.html").read_text(encoding="utf-8"), "html.parser")


def pdf_text(path):
    return " ".join(PdfReader(path).pages[0].extract_text().split())


@pytest.fixture(scope="module")
def folder(results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_report(results, folder)
    return folder


def test_every_file_is_written_and_says_that_the_data_are_synthetic(results, folder):
    curves = [f"{kind}-{name}" for kind in ("roc", "calibration", "decision") for name in ("cv", "u-x_-u", "apparent")]
    curves += ["precision-recall-apparent", "sets-roc"]
    held_out = [f"{kind}-u-x_-u" for kind in ("precision-recall", "radar", "scores", "risk-waterfall", "confusion")]
    fitted = ["funnel", "lasso-deviance", "lasso-path", "correlations", "selection-frequency", "nomogram", "flow"]
    names = {path.stem for path in (folder / "figures").iterdir()}
    assert {name for name in names if not name.startswith("shap")} == {*curves, *held_out, *fitted}
    assert len(read_page(folder).select("img")) == len(names)
    for name in names:
        assert "Synthetic data" in pdf_text(folder / "figures" / f"{name}.pdf")
        assert not PdfReader(folder / "figures" / f"{name}.pdf").pages[0].images
        with Image.open(folder / "figures" / f"{name}.png") as image:
            assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    for name, table in results.tables.items():
        written = pd.read_csv(folder / "tables" / f"{name}.csv")
        assert (list(written), len(written)) == (list(table), len(table))
    assert "Synthetic data" in read_page(folder).header.text


def test_users_text_stays_text_and_the_page_is_offline(folder):
    page = read_page(folder)
    assert not page.find_all(["script", "i", "u"])
    assert "<script>alert(1)</script>" in page.find(id="nomogram").text
    assert page.h1.text == "Predicting $y^$ <b> = 1"
    assert all(tag.get("src", tag.get("href")).startswith(("data:", "#")) for tag in page.select("[src], [href]"))
    assert "$5 to $_" in pdf_text(folder / "nomogram.pdf")


def test_the_page_shows_each_auc_under_its_model_and_set(results, folder):
    aucs = results.metrics.query("metric == 'auc'").set_index(["set", "model"])
    tables = [table for table in read_page(folder).select("table") if table.caption.text.startswith("Performance in")]
    for name, table in zip([*results.test_sets, "cv"], tables, strict=False):
        models, cells = table.select("td:nth-child(1)"), table.select("td:nth-child(2)")
        assert len(models) == len(results.models)
        for model, cell in zip(models, cells, strict=True):
            row = aucs.loc[name, model.text.removesuffix(" (final)")]
            assert cell.text == f"{row.value:.3f} ({row.lower:.3f} to {row.upper:.3f})"


def test_the_printed_formula_gives_the_rad_score(results, table, folder):
    terms = re.findall(r"([+-] \S+) × \((\S+) ([+-] \S+)\) / (\S+)", read_page(folder).find(id="formula").text)
    by_hand = sum(
        float(weight.replace(" ", "")) * (table[name] + float(shift.replace(" ", ""))) / float(sd)
        for weight, name, shift, sd in terms
    )
    (score,) = [score for score in results.predictor.rad_scores if score.name == "rad_score"]
    assert np.abs(by_hand - score.score(table[list(score.features)].to_numpy())).max() < 1e-4


def test_the_nomogram_is_one_a4_page_that_says_what_it_is(results, folder):
    (page,) = PdfReader(folder / "nomogram.pdf").pages
    assert [round(float(side) * 25.4 / 72) for side in page.mediabox.upper_right] == [210, 297]
    auc = results.metrics.query("metric == 'auc' and model == 'blend' and set in @results.test_sets").value.item()
    predictor, text = results.predictor, pdf_text(folder / "nomogram.pdf")
    facts = ["Model: blend", "Risk of $y^$ <b>", "160 patients", f"AUC was {auc:.2f}", "research use", "Synthetic data"]
    assert [fact for fact in [*facts, str(predictor.trained), predictor.fingerprint] if fact not in text] == []


@pytest.mark.parametrize(
    ("metric", "estimate", "verdict"),
    [
        ("auc", (0.8, 0.7, 0.9), "is better than chance: AUC 0.80 (95% CI 0.70 to 0.90)"),
        ("auc", (0.6, 0.45, 0.75), "not clearly better than chance"),
        ("auc", (0.3, 0.2, 0.4), "worse than chance"),
        ("auc", (1, 1, 1), "too few to give it an interval"),
        ("auc", (np.nan,) * 3, "There is no AUC"),
        ("calibration_slope", (0.5, 0.3, 0.7), "too extreme"),
        ("calibration_slope", (2, 1.5, 2.5), "too close to the average"),
        ("calibration_intercept", (-1, -1.5, -0.5), "too high on average"),
        ("calibration_intercept", (1, 0.5, 1.5), "too low on average"),
    ],
)
def test_verdicts_follow_the_intervals(results, metric, estimate, verdict):
    metrics = results.metrics.copy()
    metrics.loc[metrics.metric == metric, ["value", "lower", "upper"]] = estimate
    (sentences,) = findings(replace(results, tables=results.tables | {"metrics": metrics})).values()
    assert verdict in " ".join(sentences)


def test_odds_ratios_keep_their_digits():
    assert ratio_interval((1.000021, 1.000004, 1.000038)) == "1.000021 (1.000004 to 1.000038)"
    assert ratio_interval((0.004, 0.00012, np.inf)) == "0.004 (0.00012 to ∞)"


def test_sets_with_like_names_get_their_own_files(results):
    names = ("A/B", "a b", "CV", "?")
    curves = {(name, "nomogram"): results.curves["cv", "nomogram"] for name in (*names, "cv")}
    tables = results.tables | {"sets": pd.DataFrame({"set": [*names, "train"], "patients": 80, "events": 40})}
    charts = curve_charts(replace(results, test_sets=names, curves=curves, tables=tables))
    assert len({chart.name for chart in charts}) == 19


@pytest.mark.slow
def test_a_run_that_finds_nothing_and_tests_nothing_says_so(tmp_path):
    table = pd.DataFrame({"y": np.arange(60) % 2, "original_glcm_Contrast": np.arange(60) // 2})
    write_report(train(table, outcome="y", split="none", jobs=1), tmp_path)
    text = read_page(tmp_path).text
    assert "Nothing was found to predict y = 1" in text
    assert "No patients were held out" in text
    assert not re.search(r"\bnan\b|synthetic", text + pdf_text(tmp_path / "nomogram.pdf"), re.IGNORECASE)


def test_a_test_set_of_one_class(table, tmp_path):
    table = table.rename(columns={"$y^$ <b>": "y"}).query("centre == 'train' or y == 0")
    with drawing_only("*-u-x_-u", "sets-roc"):
        write_report(train(table[["y", "centre", "肿瘤部位"]], outcome="y", split="centre", jobs=1), tmp_path)
    assert "all of these patients had the same outcome" in read_page(tmp_path).text


def test_no_figure_cuts_off_its_text_or_prints_a_title_over_its_numbers(results):
    faint = replace(results.lasso, coefficients=results.lasso.coefficients / -50)
    with house_style():
        others = [
            chart for make in (call_charts, radar_charts, input_charts, correlation_charts) for chart in make(results)
        ]
        for chart in (*curve_charts(results), *selection_charts(replace(results, lasso=faint)), *others):
            figure, axes = chart.figure, chart.figure.axes[0]
            renderer = FigureCanvasAgg(figure).get_renderer()
            ink = figure.get_tightbbox(renderer)
            assert figure.bbox_inches.contains(*ink.p0) and figure.bbox_inches.contains(*ink.p1), chart.name
            for axis in (axis for axis in (axes.xaxis, axes.yaxis) if axis.get_label_text()):
                numbers = [label.get_window_extent(renderer) for label in axis.get_ticklabels()]
                assert not axis.label.get_window_extent(renderer).count_overlaps(numbers), chart.name


def test_the_word_file_holds_the_pages_tables_cell_for_cell(folder):
    document, page = Document(folder / "tables" / "tables.docx"), read_page(folder)
    assert [[[cell.text for cell in row.cells] for row in table.rows] for table in document.tables] == [
        [[cell.text for cell in row.select("th, td")] for row in table.select("tr")] for table in page.select("table")
    ]
    captions = [paragraph.text for paragraph in document.paragraphs if paragraph.style.name == "Caption"]
    assert captions == [summary.text for summary in page.select("summary")]
    assert "Synthetic data" in document.paragraphs[0].text


def test_the_contents_list_every_section_and_the_page_fits_an_email(folder):
    page = read_page(folder)
    assert [link["href"] for link in page.select("nav li a")] == [
        f"#{part['id']}" for part in page.select("section")[1:]
    ]
    assert not page.find(id="subgroups") and not page.find(id="reruns")
    assert (folder / "report.html").stat().st_size < 2e6


def test_the_answer_compares_the_final_model_with_the_simple_ones(results):
    (name,), (sentences,) = results.test_sets, findings(results).values()
    aucs = results.metrics[(results.metrics.metric == "auc") & (results.metrics.set == name)].set_index("model").value
    for rival, opening, words in [
        ("clinical-blend", "With radiomics, the final model", "clinical variables alone"),
        ("volume", "The final model", "volume alone"),
    ]:
        (sentence,) = [s for s in sentences if s.startswith(opening) and words in s]
        assert f"difference in AUC {aucs['blend'] - aucs[rival]:.3f} (" in sentence


def test_too_few_patients_are_a_caution(results):
    size = results.tables["sample-size"]
    assert set(size.parameters) == {4}  # a marker, three sites, and the features as one
    assert f"at least {size.needed.max()} patients" in " ".join(cautions(results))
    enough = replace(results, tables=results.tables | {"sample-size": size.assign(patients=size.needed.max())})
    assert "Riley" not in " ".join(cautions(enough))


def test_correlations_are_those_of_the_training_patients(results, table):
    found = results.tables["correlations"].set_index("feature")
    assert np.allclose(found, np.corrcoef(table.query("centre == 'train'")[found.index].T))


def test_the_methods_say_what_ran_and_the_checklist_what_is_left(results, folder):
    page = read_page(folder)
    text, kept = page.find(id="methods").text, len(results.tables["rad-score"])
    facts = ["240 patients", "The 13 features", f"which left {kept}.", "5-fold", "seed 0", f"numpy {np.__version__}"]
    assert [fact for fact in facts if fact not in text] == []
    assert not re.search("ICC|xgboost|random search|SMOTEENN", text)
    shown = [[cell.text for cell in row.select("td")] for row in page.select("#checklist tbody")[0].select("tr")]
    written = pd.read_csv(folder / "tables/checklist-clear.csv", dtype=str, keep_default_na=False)
    assert shown == written.to_numpy().tolist() and (shown[32][2], shown[21][2]) == ("Yes", "Authors")


@pytest.mark.slow
def test_repeats_splits_variants_and_subgroups_are_shown(table, tmp_path):
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text(
        "design: {repeats: 2, folds: 3, split_seeds: [1, 2]}\n"
        "variants: {half: {design: {test_share: 0.5}}}\n"
        "evaluation: {bootstraps: 100, comparators: [marker], subgroups: {antrum: {column: site, values: [胃窦]}}}",
        encoding="utf-8",
    )
    table = table.iloc[:, 1:4].set_axis(["y", "marker", "site"], axis=1)
    with drawing_only("mean-roc"):
        results = train(table, outcome="y", recipe=recipe, output=tmp_path / "out", jobs=1)
    page = read_page(tmp_path / "out")
    aucs = results.tables["splits"].query("model == 'final' and set == 'test' and metric == 'auc'").value
    assert f"{aucs.mean():.3f} ± {aucs.std():.3f}" in page.find(id="reruns").text
    assert "half" in page.find(id="reruns").text
    auc = results.tables["subgroups"].query("metric == 'auc'").value.item()
    assert f"{auc:.3f} (" in page.find(id="subgroups").table.text
    assert page.find("img", alt="Mean ROC curve over the folds")
    assert "drawn at random" in page.find(id="methods").text


def test_a_p_value_is_not_rounded_across_the_level():
    assert [p_statement(p) for p in (0.0002, 0.0498, 0.0502)] == ["p < 0.001", "p < 0.05", "p = 0.050"]


def test_figures_and_tables_are_numbered_in_each_part_and_their_legends_are_in_a_file(folder):
    page, legends = read_page(folder), (folder / "legends.txt").read_text(encoding="utf-8")
    supplement = page.find(id="supplement").extract()
    for part, prefix in [(page, ""), (supplement, "S")]:
        for kind, titles in [("Figure", part.select("figcaption b")), ("Table", part.select("summary"))]:
            labels = [title.text.split(".")[0] for title in titles]
            assert labels and labels == [f"{kind} {prefix}{k + 1}" for k in range(len(labels))]
        for figure in part.select("figure"):
            title, caption = figure.b.text, figure.figcaption.text.removeprefix(figure.b.text).strip()
            files = f"Files: figures/{figure['id'].removeprefix('figure-')}.pdf and .png"
            assert caption and f"{title.removesuffix('.')}\n{files}\n{caption}" in legends, title
    assert len(page.select("figure")) <= 8 and len(page.select("table")) <= 6
    assert page.find(id="methods") and page.find(id="performance")


def test_every_font_of_every_pdf_is_truetype(folder):
    for path in folder.rglob("*.pdf"):
        for font in PdfReader(path).pages[0]["/Resources"]["/Font"].values():
            (inner,) = font.get_object()["/DescendantFonts"]
            assert inner.get_object()["/FontDescriptor"]["/FontFile2"].get_data()[:4] == b"\0\1\0\0", path.name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("left_out", "words"),
    [
        ("^original_", r"radiomic|rad.score|\bscans?\b|scanner|dense score"),
        ("script|肿瘤", "clinical (variable|regression)"),
    ],
)
def test_a_report_does_not_speak_of_inputs_that_its_run_lacked(table, tmp_path, left_out, words):
    table = table.drop(columns=table.filter(regex=left_out))
    with drawing_only():
        train(table, outcome="$y^$ <b>", split="centre", output=tmp_path, jobs=1)
    page = read_page(tmp_path)
    # The checklists ask about scans whatever the study, and the methods name this program.
    page.find(id="checklist").decompose()
    text = page.body.get_text(" ").replace("radiomics-pipeline", "")
    assert re.findall(f".{{0,60}}(?:{words.replace('(', '(?:')}).{{0,40}}", text, re.IGNORECASE) == []


def test_the_answer_is_also_written_as_data(folder):
    answer, shown = read_answer(folder), read_page(folder).find(id="answer")
    assert answer.headline == shown.find(class_="headline").text
    sentences = [sentence for own in answer.findings.values() for sentence in own]
    assert [*sentences, *answer.cautions] == [item.text for item in shown.select("li")]
    assert answer.figures and all((folder / "figures" / f"{own.name}.png").is_file() for own in answer.figures)
