"""The report of a survival or an ordered study says only what is true of its kind."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from radiomics_pipeline import train
from radiomics_pipeline.learn.scores.volume import stated_volume
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.report import answer, write_report
from radiomics_pipeline.report.contents import sections
from radiomics_pipeline.report.figures.style import house_style
from radiomics_pipeline.report.output.answer_data import answer_of
from radiomics_pipeline.report.output.terminal import training_summary
from radiomics_pipeline.report.sections.endpoints import curve_plots, levels, risk_groups
from radiomics_pipeline.report.sections.paper.equation import equation_blocks

OF_BINARY_OUTCOMES = re.compile(r"(?i)logistic|binomial|youden|hosmer|confusion|log loss|\bodds|delong|prevalence")


@pytest.fixture(scope="module")
def cohort():
    """A synthetic cohort. The test patients fare three times as badly, and are followed for under 1,000 days."""
    rng, n = np.random.default_rng(0), 300
    age, marker = rng.normal(size=(2, n))
    tested = np.arange(n) >= 180
    days = rng.exponential(1200 * np.exp(-0.8 * marker - 0.4 * age) / np.where(tested, 3, 1))
    seen = rng.uniform(0, np.where(tested, 1000, 5000))
    surgery = pd.Timestamp("2011-03-01") + pd.to_timedelta(rng.integers(0, 900, n), "D")
    return pd.DataFrame({
        "ID": [f"SYNTHETIC-{k}" for k in range(n)],
        "age": (60 + 9 * age).round(),
        "marker": marker,
        "surgery": surgery.strftime("%Y-%m-%d"),
        "last seen": (surgery + pd.to_timedelta(np.minimum(days, seen).round(), "D")).strftime("%Y-%m-%d"),
        "died": (days <= seen).astype(int),
        "N": np.array(["N0", "N1", "N2"])[np.digitize(1.5 * marker + rng.logistic(size=n), [-1, 1])],
        "set": np.where(tested, "test", "train"),
    })  # fmt: skip


@pytest.fixture(scope="module")
def survival(cohort):
    options = {"time": ["surgery", "last seen"], "horizon": [12, 48], "split": "set", "ignore": ["N"]}
    return train(cohort, outcome="died", jobs=1, **options)


@pytest.fixture(scope="module")
def ordered(cohort):
    return train(cohort, outcome="N", ordered=True, split="set", predictors=["age", "marker"], jobs=1)


def verdicts(results):
    return " ".join(sentence for sentences in answer.findings(results).values() for sentence in sentences)


def prose(results):
    own = sections(results)
    texts = [f"{section.id} {section.title} {section.guide} {section.make_blocks(results)}" for section in own]
    return " ".join([*training_summary(results, Path()), answer.choice(results), verdicts(results), *texts])


def texts_of(chart):
    return [text.get_text() for text in chart.figure.findobj(Text)]


def test_a_survival_report_names_no_binary_method_and_no_date(survival):
    text = prose(survival)
    assert not OF_BINARY_OUTCOMES.findall(text) and not re.findall(r"201\d-\d\d", text)
    assert all(
        words in text for words in ("Cox regression", "Uno's C", "Efron", "reverse Kaplan-Meier", "Multivariable HR")
    )


def test_the_answer_calls_out_risks_that_are_too_low(survival, ordered):
    assert "Its risks are miscalibrated in the test set." in answer.headline(survival)
    assert "too low on average at 12 months" in verdicts(survival)
    for results in (survival, ordered):  # Without a test set, the verdicts are those of cross-validation.
        at_home = replace(results, test_sets=())
        assert "miscalibrated" not in answer.headline(at_home) and "no clear miscalibration" in verdicts(at_home)


def test_a_horizon_beyond_the_follow_up_gets_no_verdict_and_says_why(survival):
    said = verdicts(survival)
    assert "There is no verdict at 48 months: too few patients were still at risk then (0," in said
    assert said.count("48 months") == 1 and re.search(r"Its AUC is [^A-Z]* at 12 months\.", said)


@pytest.mark.parametrize(("overall", "own", "cautions"), [(0.01, 0.2, 1), (0.2, 0.01, 1), (0.06, 0.06, 0)])
def test_hazards_that_are_not_proportional_bring_a_caution(survival, overall, own, cautions):
    tests = survival.tables["proportional-hazards"].assign(p=[0.5, own / 2, overall], p_holm=[0.5, own, np.nan])
    found = answer.cautions(replace(survival, tables=survival.tables | {"proportional-hazards": tests}))
    failed = [caution for caution in found if "fails the test of proportional hazards" in caution]
    assert len(failed) == cautions and all(("marker" in caution) == (own < 0.05) for caution in failed)


def test_the_numbers_at_risk_are_those_of_the_patients(survival):
    with house_style():
        (axes,) = next(risk_groups.group_charts(survival)).figure.axes
    own = survival.predictions.query("set == 'test' and model == 'final'")
    high = own["risk"] >= survival.predictor.model("final").cutoff
    expected = [str((own["time"][group] >= tick).sum()) for group in (~high, high) for tick in axes.get_xticks()]
    assert [text.get_text() for text in axes.texts if text.get_text().isdigit()] == expected


@pytest.mark.parametrize("kind", ["survival", "ordered"])
def test_the_printed_equation_gives_the_risks(kind, cohort, request):
    results = request.getfixturevalue(kind)
    table = next(equation_blocks(results))
    terms = {row[0]: float(row[1].replace("−", "-")) for row in table.rows}
    own = results.predictions.query("set == 'test' and model == 'final'").merge(cohort, on="ID")
    total = terms["Intercept"] + terms["age"] * own["age"] + terms["marker"] * own["marker"]
    if kind == "survival":
        assert "1 − S₀ ^ exp(sum)" in table.note
        risk, column = 1 - terms["Baseline survival S₀: event by 48 months"] ** np.exp(total), "risk_48"
    else:
        assert "1 / (1 + exp(−(sum + t)))" in table.note
        risk, column = 1 / (1 + np.exp(-total - terms["Threshold t: N2"])), "risk_N2"
    assert np.allclose(risk, own[column], atol=1e-5)


def test_the_predicted_levels_are_those_of_the_risks(ordered):
    own = ordered.predictions.query("set == 'test' and model == 'final'")
    chances = pd.DataFrame({"N0": 1 - own["risk_N1"], "N1": own["risk_N1"] - own["risk_N2"], "N2": own["risk_N2"]})
    expected = pd.crosstab(own["outcome"], chances.idxmax(axis=1)).to_numpy().astype(str).tolist()
    assert [row[2:] for row in next(levels.level_listings(ordered)).rows[:3]] == expected


def test_each_threshold_has_its_own_panel_and_auc(ordered):
    with house_style():
        panels = next(curve_plots.endpoint_charts(ordered)).figure.axes
    aucs = ordered.metrics.query("set == 'test' and model == 'final'").set_index("metric")["value"]
    shown = [(axes.get_title(), axes.texts[-1].get_text()) for axes in panels]
    assert shown == [("N1 or more", f"{aucs['auc_N1']:.2f}"), ("N2", f"{aucs['auc_N2']:.2f}")]


def test_a_gap_in_a_decision_curve_does_not_cut_off_its_top(survival):
    gapped = {
        key: replace(
            curves, decision=curves.decision.assign(net_benefit=[*curves.decision["net_benefit"][:-1], np.nan])
        )
        for key, curves in survival.endpoint_curves.items()
    }
    with house_style():
        charts = curve_plots.endpoint_charts(replace(survival, endpoint_curves=gapped))
        axes = next(chart for chart in charts if chart.name == "decision-test").figure.axes[0]
    assert axes.get_ylim()[1] > gapped["test", "blend", "event by 12 months"].decision["net_benefit"].max() > 0.1


@pytest.mark.parametrize(
    ("name", "is_tumour"),
    [("volume_ml", True), ("Tumour volume (cm3)", True), ("volume", False), ("Blood loss volume (mL)", False)],
)
def test_only_the_tumours_volume_is_a_rival(name, is_tumour):
    assert (stated_volume([Input(name=name), Input(name="glcm", radiomic=True)]) == name) == is_tumour


@pytest.mark.slow
def test_the_whole_survival_report_is_written_in_its_own_words(survival, tmp_path):
    write_report(survival, tmp_path)
    with house_style():
        drawn = [chart for section in sections(survival) for chart in section.make_charts(survival)]
    assert not OF_BINARY_OUTCOMES.findall(" ".join(text for chart in drawn for text in texts_of(chart)))
    legends = (tmp_path / "legends.txt").read_text(encoding="utf-8")
    assert not OF_BINARY_OUTCOMES.findall(legends)
    assert re.search(r"Figure \d\. Kaplan-Meier curves by risk group in the test set", legends)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["lung1", "lung1-wide", "colorectal-liver"])
def test_the_answer_says_that_radiomics_does_not_beat_volume(data, name):
    table = data / "tables" / "survival" / f"{name}.csv.gz"
    missing = ["cea=-999"] if name == "colorectal-liver" else []
    results = train(table, outcome="event", time="time", missing=missing, jobs=1)
    said = answer.headline(results)
    assert re.search(r"Neither the final model .*nor the rad-score beats tumour volume alone beyond chance\.", said)
    clear_wins = results.tables["comparisons"].assign(auc_difference=0.1, p_holm=0.01)
    assert "volume alone" not in answer.headline(replace(results, tables=results.tables | {"comparisons": clear_wins}))


@pytest.mark.parametrize("kind", ["survival", "ordered"])
def test_runs_are_set_side_by_side_by_the_c_index_and_the_main_endpoint(kind, request):
    results = request.getfixturevalue(kind)
    figures = answer_of(results).cross_validated.figures
    (row,) = results.metrics.query("model == 'final' and set == 'cv' and metric == 'c_index'").itertuples()
    assert figures["C-index"].startswith(f"{row.value:.3f} (")
    assert len(figures) == 4 and "–" not in figures.values()
