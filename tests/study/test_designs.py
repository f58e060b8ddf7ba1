import numpy as np
import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup
from cohorts import metric, risks, signal_cohort
from drawing import drawing_only
from sklearn.metrics import roc_auc_score

from radiomics_pipeline import InputError, train
from radiomics_pipeline.report.figures.style import _MODEL_LINES
from radiomics_pipeline.report.sections.evaluation.comparisons import ensemble_verdict
from radiomics_pipeline.report.sections.evaluation.reruns import split_verdict


@pytest.fixture
def table():
    return signal_cohort()[["ID", "LN", "Age", "Sex", "cT", "CEA (ng/mL)"]].copy()


@pytest.fixture
def fit(tmp_path):
    def run(table, settings, **options):
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))
        return train(table, outcome="LN", recipe=tmp_path / "mine.yaml", jobs=1, **options)

    return run


def test_a_validation_set_is_held_out_and_chooses_nothing(fit, table):
    results = fit(table, {"design": {"test_share": 0.2, "validation_share": 0.2}})
    sets = results.tables["sets"].set_index("set")
    assert sets["patients"].to_dict() == {"train": 120, "test": 40, "validation": 40}
    assert np.ptp(sets["events"] / sets["patients"]) < 0.04
    alone = fit(table[table["ID"].isin(risks(results, "nomogram", "cv").index)], {}, split="none")
    assert alone.predictor.models["nomogram"].model_dump() == results.predictor.models["nomogram"].model_dump()


@pytest.mark.slow
def test_each_repeated_split_is_a_study_of_its_own(fit, table):
    settings = {"design": {"split_seeds": [3, 8]}}
    results, alone = fit(table, settings), [fit(table, {}, seed=seed) for seed in (3, 8)]
    assert results.predictor.fingerprint == fit(table, {}).predictor.fingerprint
    for name, source in [("splits", "metrics"), ("splits-confusion", "confusion")]:
        expected = alone[1].tables[source]
        found = results.tables[name].query("seed == 8")[list(expected)].reset_index(drop=True)
        pd.testing.assert_frame_equal(found, expected)
    aucs = [metric(run, "final") for run in alone]
    row = results.tables["splits-summary"].set_index(["model", "set", "metric"]).loc["final", "test", "auc"]
    assert row.tolist() == pytest.approx([np.mean(aucs), np.std(aucs, ddof=1), 2])
    assert f"averages {np.mean(aucs):.2f}" in split_verdict(results, "test")[0]
    fixed = fit(table, settings, split="none")
    assert "splits" not in fixed.tables and any("--split fixes" in note for note in fixed.notes)


def test_repeats_average_figures_and_never_risks(fit, table):
    results = fit(table, {"design": {"repeats": 3}})
    rows = results.tables["predictions-by-repeat"].query("model == 'nomogram'")
    aucs = [roc_auc_score(part["outcome"], part["risk"]) for _, part in rows.groupby("repeat")]
    assert len(set(aucs)) == 3
    assert metric(results, "nomogram", within="cv") == pytest.approx(np.mean(aucs))
    assert risks(results, "nomogram", "cv").equals(risks(fit(table, {}), "nomogram", "cv"))
    by_fold = [roc_auc_score(part["outcome"], part["risk"]) for _, part in rows.groupby(["repeat", "fold"])]
    curve = results.tables["mean-roc"].query("model == 'nomogram'")
    assert curve["sensitivity"].mean() == pytest.approx(np.mean(by_fold), abs=0.01)
    assert (curve["lower"] < curve["upper"])[:50].all()
    assert results.tables["selection-frequency"].set_index("input").loc["cT"].tolist() == [15, 1, True]


def test_variants_are_run_and_choose_nothing(fit, table):
    half = {"design": {"test_share": 0.5}}
    results = fit(table, {"variants": {"half": half}})
    assert results.predictor.fingerprint == fit(table, {}).predictor.fingerprint
    found = results.tables["variants"].query("variant == 'half'")["value"]
    assert found.tolist() == pytest.approx(fit(table, half).metrics["value"].tolist(), nan_ok=True)
    with pytest.raises(InputError, match=r'variant "few": The training set has .* at least 5'):
        fit(table, {"variants": {"few": {"design": {"test_share": 0.98}}}})


@pytest.mark.parametrize("rule", ["prevalence", 0.3])
def test_the_cutoff_is_fixed_in_training(fit, table, rule):
    results = fit(table, {"evaluation": {"cutoff": rule}})
    cutoff = results.predictor.events / results.predictor.patients if rule == "prevalence" else rule
    assert results.predictor.model("final").cutoff == pytest.approx(cutoff)
    rows = results.predictions.query("model == 'final' and set == 'test'")
    found = results.tables["confusion"].query("model == 'final' and set == 'test'")[["tn", "fp", "fn", "tp"]]
    assert found.to_numpy().ravel().tolist() == [*pd.crosstab(rows["outcome"], rows["risk"] >= cutoff).stack()]


def test_subgroups_hold_held_out_patients_and_a_stage_is_no_predictor(fit, table):
    stages = np.resize(["IA", "Stage IB", "II", "IIIA", "IV"], len(table))
    table["Stage"] = np.where(table["LN"] == 1, stages, "")
    subgroups = {
        "early": {"column": "stage", "values": ["I"], "against_all_controls": True},
        "negative": {"column": "CEA raised", "values": [False]},
        "men": {"column": "sex", "values": ["M"]},
        "absent": {"column": "site", "values": ["antrum"]},
    }
    results = fit(table, {"extras": ["marker-limits"], "evaluation": {"subgroups": subgroups}})
    assert dict(results.tables["columns"].iloc[:, :2].to_numpy())["Stage"] == "not a predictor: describes cases only"
    assert "no such column" in dict(results.tables["skipped"].to_numpy())["site"]
    held = table.set_index("ID").join(risks(results), how="inner")
    found = results.tables["subgroups"].query("metric == 'auc'").set_index("subgroup")
    assert set(found["set"]) == {"test"}
    for name, part in {
        "early": held[held["Stage"].isin(["IA", "Stage IB", ""])],
        "negative": held[held["CEA (ng/mL)"] <= 5.2],
        "men": held[held["Sex"] == "Male"],
    }.items():
        expected = [len(part), roc_auc_score(part["LN"], part["risk"])]
        assert found.loc[name, ["patients", "value"]].tolist() == pytest.approx(expected)


def test_what_is_derived_from_a_column_of_cases_is_no_predictor(fit, table):
    table["depth"] = table["LN"] * (1 + table.index % 4)
    subgroups = {"deep": {"column": "deep", "values": ["yes"], "against_all_controls": True}}
    derived = {"deep": {"threshold": "depth", "at": 2}, "per year": {"ratio": ["depth", "Age"]}}
    results = fit(table, {"derived": derived, "evaluation": {"subgroups": subgroups}})
    assert risks(results).equals(risks(fit(table.drop(columns="depth"), {})))


def test_comparators_keep_their_direction_and_their_own_patients(fit, table):
    table["youth"] = (100 - table["Age"]).mask(table.index % 5 == 0)
    settings = {"extras": ["marker-limits"], "evaluation": {"comparators": ["Youth", "CEA raised", "Sex", "AFP"]}}
    results = fit(table, settings, ignore="youth")
    held = table.set_index("ID").join(risks(results), how="inner")
    known = held.dropna()
    own, final = (roc_auc_score(known["LN"], known[column]) for column in ("youth", "risk"))
    row = results.tables["comparators"].set_index(["set", "comparator"]).loc["test", "Youth"]
    assert own < 0.5 and [row["patients"], row["auc_difference"]] == pytest.approx([len(known), final - own])
    alone = results.tables["comparator-metrics"].set_index(["set", "comparator", "model", "metric"])["value"]
    raised = (held.query("LN == 1")["CEA (ng/mL)"] > 5.2).mean()
    assert alone["test", "CEA raised", "comparator", "sensitivity"] == pytest.approx(raised)
    assert {"Sex", "AFP"} <= set(results.tables["skipped"]["column"])


@pytest.mark.slow
def test_the_hard_vote_is_ranked_but_is_no_risk(fit, table, tmp_path):
    learners = {"use": ["logistic", "decision-tree", "knn", "svm"], "ensembles": ["hard-vote", "soft-vote", "stacking"]}
    with drawing_only("*-test", "shap-stack"):
        results = fit(table, {"learners": learners, "design": {"folds": 3}}, output=tmp_path / "out")
    assert results.predictor.final in ("nomogram", "logistic", "decision-tree")
    for within in ("cv", "test"):
        shares = risks(results, "hard-vote", within)
        assert 4 * shares.to_numpy() == pytest.approx((4 * shares).round().to_numpy())
        assert shares.nunique() <= 5 and metric(results, "hard-vote", within=within) > 0.5
        assert np.isnan(metric(results, "hard-vote", "brier", within))
    counts = results.tables["confusion"].set_index(["model", "set"]).loc["hard-vote", "test"]
    assert counts["tp"] + counts["fp"] == (shares > 0.6).sum()
    answer = BeautifulSoup((tmp_path / "out/report.html").read_text(encoding="utf-8"), "html.parser").find(id="answer")
    assert ensemble_verdict(results, "test")[0] in answer.text

    comparisons = results.tables["comparisons"]
    comparisons["p_holm"] = 0.4
    assert ensemble_verdict(results, "test")[0].startswith("These patients cannot tell stacking, soft-vote, hard-vote")
    comparisons.loc[comparisons["against"] == "soft-vote", ["auc_difference", "p_holm"]] = [-0.1, 0.01]
    assert "stacking is worse than soft-vote by 0.100" in ensemble_verdict(results, "test")[0]


def test_each_model_has_its_own_colour():
    assert len({colour for colour, _ in _MODEL_LINES.values()}) == len(_MODEL_LINES)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learners": {"use": ["knn"]}, "final": "knn"}, "--keep-rows"),
        ({"design": {"test_share": 0.5, "validation_share": 0.5}}, "nobody to train on"),
        ({"design": {"split_seeds": [1, 1]}}, "a seed twice"),
        ({"evaluation": {"cutoff": "best"}}, "evaluation.cutoff: give youden, prevalence, or a risk"),
        ({"evaluation": {"cutoff": 50}}, "between 0 and 1"),
    ],
)
def test_bad_designs_name_their_cause(fit, table, settings, message):
    with pytest.raises(InputError, match=message):
        fit(table, settings)
