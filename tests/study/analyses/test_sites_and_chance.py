import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup
from cohorts import FEW_FOLDS, feature_names, metric, noise_cohort, signal_cohort
from drawing import drawing_only
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from radiomics_pipeline import InputError, train, validate
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.report import answer
from radiomics_pipeline.report.section import TRAINING_CHECKS
from radiomics_pipeline.stats.metrics.concordance import auc_within, gain_from_strata
from radiomics_pipeline.stats.metrics.roc import auc
from radiomics_pipeline.study.analyses.optimism import resampled
from radiomics_pipeline.study.analyses.permutations import shuffled_outcomes

PLAIN = {"blend": None, "final": None}
CHECKS = ("sites", "within-sites", "predictions-site-left-out", "permutations", "permutation-test", "optimism")


@pytest.fixture
def fit(tmp_path):
    def run(table, settings=PLAIN, **options):
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump(settings))
        return train(
            table,
            outcome="LN",
            recipe=tmp_path / "mine.yaml",
            **(options if "scheduler" in options else {"jobs": 1} | options),
        )

    return run


@pytest.fixture
def table():
    return signal_cohort()[["ID", "LN", "Age", "cT"]].assign(site=np.resize(["A", "B", "C"], 200))


def confounded(seed=0, patients=400):
    rng = np.random.default_rng([seed, 2])
    table, site = noise_cohort(seed, patients, 20), np.arange(patients) % 4
    table[feature_names(20)] += rng.normal(size=(4, 20))[site]
    return table.assign(LN=rng.binomial(1, np.array([0.12, 0.3, 0.7, 0.88])[site]), site=[f"H{s}" for s in site])


def within(results, name):
    return results.tables["within-sites"].set_index(["set", "model"]).loc[name, "final"]


def test_auc_within_counts_pairs_and_is_delong_in_one_stratum():
    rng = np.random.default_rng(0)
    y, score, strata = rng.binomial(1, 0.4, 90), rng.integers(12, size=90) * 1.0, rng.integers(7, size=90)
    pairs = (y[:, None] > y) & (strata[:, None] == strata)
    assert auc_within(y, score, strata).value == pytest.approx((np.sign(score[:, None] - score)[pairs].mean() + 1) / 2)
    for groups in (None, np.arange(90) // 2):
        assert auc_within(y, score, 0 * strata, groups=groups) == pytest.approx(auc(y, score, groups=groups))
    assert np.isnan(auc_within(y, score, y)).all()


def test_intervals_within_strata_cover():
    rng, strata, covered = np.random.default_rng(1), np.arange(200) % 10, []
    for _ in range(300):
        y, score = rng.binomial(1, 0.2 + 0.06 * strata), rng.normal(size=200)
        found, gain = auc_within(y, score + strata, strata), gain_from_strata(y, score, strata)
        covered.append([found.lower < 0.5 < found.upper, gain.lower < 0 < gain.upper])
    assert (np.mean(covered, axis=0) > 0.92).all()


@pytest.mark.slow
def test_noise_shifted_by_site_is_shown_up(fit, tmp_path):
    with drawing_only("sites-*"):
        results = fit(confounded(), FEW_FOLDS, site="site", output=tmp_path / "out")
    assert metric(results, "final") > 0.7
    aucs = results.tables["sites"].query("model == 'final' and metric == 'auc' and set != 'test'")
    # Up to eight intervals, so each is widened from 1.96 standard errors to 2.73.
    enough = np.minimum(aucs["events"], aucs["patients"] - aucs["events"]) >= 5
    assert len(aucs) == 8 and aucs["lower"].notna().equals(enough)
    aucs = aucs[enough]
    assert (abs(aucs["value"] - 0.5) < 1.4 * (aucs["upper"] - aucs["lower"]) / 2).all()
    for name in ("cv", "test", "site-left-out"):
        assert within(results, name)["lower"] < 0.5 < within(results, name)["upper"]
    pooled = within(results, "cv")["value"] + within(results, "cv")["from_sites"]
    assert pooled == pytest.approx(metric(results, "final", within="cv"))
    text = BeautifulSoup((tmp_path / "out/report.html").read_text(encoding="utf-8"), "html.parser").get_text()
    assert "its AUC owes itself to differences between sites" in text
    assert (tmp_path / "out/figures/sites-site-left-out.png").exists()


@pytest.mark.parametrize("sites", [["H0", "H1", "H2", "H3"], ["H1", "H2"]])
def test_combat_meets_each_left_out_site_as_new(fit, sites):
    table = confounded(patients=240).query("site in @sites")
    settings = PLAIN | FEW_FOLDS | {"final": "nomogram", "combat": {"reference": "H1"}}
    results = fit(table, settings | {"evaluation": {"permutations": 1, "optimism_draws": 2}}, site="site", split="none")
    assert within(results, "site-left-out")["sites"] == len(sites)
    assert results.tables["optimism"]["draws"].item() == 2 and results.tables["permutations"]["auc"].notna().all()
    table.loc[table.index[:6], "site"] = "tiny"
    with pytest.raises(InputError, match='"tiny" has 6 training patients'):
        fit(table, settings, site="site", split="none")


def test_a_left_out_site_is_scored_by_the_others_alone(fit, table):
    results = fit(table[["ID", "LN", "Age", "site"]], {"final": "nomogram"}, site="site", split="none")
    theirs, others = table[table["site"] == "B"], table[table["site"] != "B"]
    model = LogisticRegression(alpha=0, tol=1e-10).fit(others[["Age"]], others["LN"])
    expected = model.predict_proba(theirs[["Age"]])[:, 1]
    rows = results.tables["predictions-site-left-out"].query("site == 'B' and model == 'final'")
    assert rows["risk"].tolist() == pytest.approx(expected, abs=1e-5)
    row = (
        results.tables["sites"].set_index(["set", "site", "model", "metric"]).loc["site-left-out", "B", "final", "auc"]
    )
    figures = [len(theirs), theirs["LN"].mean(), roc_auc_score(theirs["LN"], expected)]
    assert row[["patients", "prevalence", "value"]].tolist() == pytest.approx(figures)


def test_true_signal_is_not_put_down_to_sites_and_test_patients_change_nothing(fit, table):
    table["marker"] = 1.5 * table["LN"] + np.random.default_rng(0).normal(size=200)
    table["set"] = np.where(np.arange(200) < 150, "train", "test")
    settings = PLAIN | {"evaluation": {"permutations": 19, "optimism_draws": 5}}
    results = fit(table, settings, site="site", split="set")
    assert "between sites" not in answer.headline(results) and within(results, "site-left-out")["lower"] > 0.5
    test = results.tables["permutation-test"].iloc[0]
    assert (test["p"], test["auc"]) == pytest.approx((1 / 20, metric(results, "final", within="cv-selected")))
    assert "beyond what the recipe finds by chance" in " ".join(answer.findings(results)[TRAINING_CHECKS])
    table.loc[150:, "LN"] = 1 - table.loc[150:, "LN"]
    again = fit(table[::-1], settings, site="site", split="set")
    for name in CHECKS[2:]:
        pd.testing.assert_frame_equal(again.tables[name], results.tables[name])


def test_awkward_sites_give_notes(fit, table, tmp_path):
    assert any("from one site" in note for note in fit(table.assign(site="A"), site="site").notes)
    split = table.assign(set=np.where(table["site"] == "A", "train", "test"))
    assert any("training set has one site" in note for note in fit(split, site="site", split="set").notes)
    tied = fit(table.assign(site=table["LN"].map({0: "Clinic", 1: "Ward"})), site="site", permutations=2)
    assert any("Not evaluated" in note and "Clinic, Ward" in note for note in tied.notes)
    assert "may only tell the sites apart" in str(answer.findings(tied))
    leaked = table.assign(site=table["LN"].map({0: "Clinic", 1: "Ward"}), Age=table["Age"] + 25 * table["LN"])
    assert "may only tell the sites apart" in answer.headline(fit(leaked, site="site"))
    assert tied.tables["permutation-test"]["p"].item() == 1
    table.loc[0, "site"], table.loc[1:6, "site"] = "<b>$lone$</b> hospital with a very long name", "small"
    with drawing_only("sites-*"):
        notes = " ".join(fit(table, site="site", split="none", output=tmp_path / "out").notes)
    assert "no AUC: <b>$lone$" in notes and "no interval: small" in notes


def test_shuffles_and_draws_keep_patients_whole():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), rng.integers(1, 4, 40))
    site = Input(name="site", kind="categorical", levels=("A", "B"))
    outcome = Binary(rng.binomial(1, 0.5, 40)[groups] * 1.0)
    sample = Sample((site,), (groups[:, None] % 2) * 1.0, outcome, groups, site="site")

    def patterns(y):
        return sorted((patient % 2, *y[groups == patient]) for patient in range(40))

    y = shuffled_outcomes(sample, rng).y
    assert (y != outcome.y).any() and all(len(set(row[1:])) == 1 for row in patterns(y))
    assert [row[:2] for row in patterns(y)] == [row[:2] for row in patterns(outcome.y)]
    mixed = replace(sample, outcome=Binary(rng.binomial(1, 0.5, len(groups)) * 1.0))
    assert patterns(shuffled_outcomes(mixed, rng).y) == patterns(mixed.outcome.y)
    copies = np.bincount(resampled(sample, rng).groups, minlength=40) / np.bincount(groups)
    assert copies.sum() == 40 and copies.max() > 1 and (copies % 1 == 0).all()


@pytest.mark.slow
def test_permutations_on_noise(fit, table, tmp_path):
    table["LN"] = np.random.default_rng(0).permutation(table["LN"])
    with drawing_only("permutations"):
        results = fit(table, permutations=30, output=tmp_path / "out")
    null, test = results.tables["permutations"]["auc"], results.tables["permutation-test"].iloc[0]
    assert test["p"] == (1 + (null >= test["auc"]).sum()) / 31 > 0.05 and abs(null.mean() - 0.5) < 0.04
    assert yaml.safe_load((tmp_path / "out/recipe.yaml").read_text())["evaluation"]["permutations"] == 30
    assert (tmp_path / "out/figures/permutations.png").exists()
    with pytest.raises(InputError, match=r"--permutations: .* greater than or equal to 0"):
        fit(table, permutations=-1)


@pytest.mark.slow
def test_optimism_agrees_with_rms(fit, data):
    reference = json.loads((data / "r-reference/lrm_nomogram.json").read_text())
    dxy = reference["validate"]["table"][0]
    table = pd.read_csv(data / "r-reference/in_gastric_lnm.csv").rename(columns={"lnm": "LN"})
    row = fit(table, {"evaluation": {"optimism_draws": 400}}, split="set").tables["optimism"].iloc[0]
    assert row["apparent"] == pytest.approx(0.5 + dxy["index.orig"] / 2, abs=1e-4)
    # A draw's optimism has an SD of 0.019, so 400 draws against R's 1,000 differ by an SD of 0.0011.
    assert row["value"] == pytest.approx(0.5 + dxy["index.corrected"] / 2, abs=0.003)


def test_final_against_the_simple_models_is_added_value(fit):
    rows = fit(signal_cohort(features=5), FEW_FOLDS).tables["comparisons"].query("set == 'test' and model == 'blend'")
    assert set(rows.query("question == 'added value'")["against"]) == {"clinical-blend", "volume"}


@pytest.mark.slow
def test_any_workers_give_the_same_numbers(fit):
    distributed = pytest.importorskip("distributed")
    table, settings = confounded(patients=120), FEW_FOLDS | {"evaluation": {"permutations": 2, "optimism_draws": 3}}
    runs = [fit(table, settings, site="site", jobs=jobs) for jobs in (1, 2)]
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as cluster:
        runs.append(fit(table, settings, site="site", scheduler=cluster.scheduler_address))
    for run in runs[1:]:
        for name in CHECKS:
            pd.testing.assert_frame_equal(run.tables[name], runs[0].tables[name], check_exact=True)


@pytest.mark.parametrize("stacked", [True, False])
def test_sites_that_nobody_named_are_still_told_apart(stacked):
    table = confounded(patients=200).rename(columns={"site": "Hospital"})
    tables = [part.drop(columns="Hospital") for _, part in table.groupby("Hospital")] if stacked else table
    results = train(tables, outcome="LN", recipe=FEW_FOLDS, jobs=1)
    test = results.predictions.query("set == 'test' and model == 'final'").merge(table[["ID", "Hospital"]])
    y, risk, site = (test[name].to_numpy() for name in ("outcome", "risk", "Hospital"))
    pairs = (y[:, None] > y) & (site[:, None] == site)
    assert within(results, "test")["value"] == pytest.approx((np.sign(risk[:, None] - risk)[pairs].mean() + 1) / 2)
    assert "differences between sites" in answer.headline(results)
    assert "predictions-site-left-out" not in results.tables
    if stacked:
        tested = [part[part["ID"].isin(test["ID"])] for part in tables]
        assert "between sites" in answer.headline(validate(results.predictor, tested, outcome="LN", jobs=1))


def test_stacked_tables_that_are_the_sets_give_no_results_by_site(table, tmp_path):
    paths = [tmp_path / "train.csv", tmp_path / "test.csv"]
    for path, part in zip(paths, (table[:140], table[140:]), strict=True):
        part.to_csv(path, index=False)
    assert "sites" not in train(paths, outcome="LN", split="source", recipe=FEW_FOLDS, jobs=1).tables
