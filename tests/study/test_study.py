import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from cohorts import metric, risks, signal_cohort
from sklearn.metrics import brier_score_loss, roc_auc_score

from radiomics_pipeline import InputError, train
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.predictor.points import nomogram_of
from radiomics_pipeline.study.evaluate.choice import choose_final


def fit(table, **options):
    return train(table, outcome="LN", jobs=1, **options)


def clinical(seed=0, patients=200):
    return signal_cohort(seed, patients)[["ID", "LN", "Age", "Sex", "cT"]].copy()


def test_the_nomogram_is_that_of_rms(data):
    reference = json.loads((data / "r-reference/lrm_nomogram.json").read_text())
    table = pd.read_csv(data / "r-reference/in_gastric_lnm.csv")
    predictor = train(table, outcome="lnm", split="set", jobs=1).predictor
    part = predictor.model("nomogram").part
    assert [part.intercept, *part.weights] == pytest.approx([c["coef"] for c in reference["coefficients"]], abs=1e-9)

    nomogram, expected = nomogram_of(predictor), reference["nomogram"]
    assert nomogram.points_per_score == pytest.approx(expected["points_per_unit_lp"], abs=1e-7)
    assert nomogram.score_at_zero == pytest.approx(expected["lp_at_zero_points"], abs=1e-9)
    totals = 0
    for axis in nomogram.axes:
        code = axis.input.levels.index if axis.input.levels else float
        ticks = expected["axes"][axis.input.name]
        assert axis.points([code(t["value"]) for t in ticks]) == pytest.approx([t["points"] for t in ticks], abs=1e-7)
        totals += axis.points([code(value) for value in table.query("set == 'train'")[axis.input.name]])
    assert totals[: len(expected["patient_total_points"])] == pytest.approx(expected["patient_total_points"], abs=1e-7)
    for tick in expected["total_points_to_risk"]:
        assert nomogram.total_points(tick["risk"]) == pytest.approx(tick["total_points"], abs=1e-3)


def test_metrics_follow_from_the_predictions():
    results = fit(signal_cohort())
    assert results.models == ("volume", "clinical", "rad-score", "nomogram", "clinical-blend", "blend")
    assert results.tables["sets"]["patients"].tolist() == [140, 60]
    for (model, within), rows in results.predictions.groupby(["model", "set"]):
        assert metric(results, model, "auc", within) == pytest.approx(roc_auc_score(rows["outcome"], rows["risk"]))
        assert metric(results, model, "brier", within) == pytest.approx(brier_score_loss(rows["outcome"], rows["risk"]))
    assert results.predictor.final == "blend"
    assert metric(results, "nomogram") > metric(results, "volume") + 0.1


def test_a_skewed_marker_enters_as_its_logarithm():
    table = signal_cohort()[["ID", "LN", "Age", "CEA (ng/mL)"]].rename(columns={"CEA (ng/mL)": "CEA"})
    results = fit(table, split="none")
    offset = results.predictor.model("nomogram").codings[1].log_offset
    expected = smf.logit(f"LN ~ Age + np.log(CEA + {offset})", table).fit(disp=0)
    assert results.test_sets == ()
    assert results.tables["odds-ratios"]["odds_ratio"].tolist() == pytest.approx(np.exp(expected.params[1:]).tolist())


def test_the_simplest_model_near_the_best_is_final():
    rng = np.random.default_rng(0)
    truth = rng.uniform(0.05, 0.95, 400)
    y = rng.binomial(1, truth).astype(float)
    nudged = truth + 1e-4 * rng.normal(size=400)
    flat = np.full(400, 0.5)
    assert choose_final(Binary(y), {"volume": [flat], "clinical": [truth], "nomogram": [nudged]}) == "clinical"
    assert choose_final(Binary(y), {"volume": [flat], "clinical": [flat], "nomogram": [truth]}) == "nomogram"


def test_separation_brings_firths_correction():
    table = clinical()
    table["Sign"] = np.where((table["LN"] == 1) & (table.index % 4 == 0), "seen", "absent")
    results = fit(table)
    assert any("Firth" in note for note in results.notes)
    assert np.isfinite(results.tables["odds-ratios"][["odds_ratio", "lower", "upper"]]).all(axis=None)


def test_aliased_columns_are_dropped_and_reported():
    table = clinical()
    results = fit(table.assign(Months=table["Age"] * 12, Ward="A"))
    assert any("Months, Ward" in note for note in results.notes)
    assert risks(results).to_numpy() == pytest.approx(risks(fit(table)).to_numpy())


def test_a_level_absent_from_training_is_imputed_and_counted():
    table = clinical().assign(set=["train"] * 150 + ["test"] * 50)
    table.loc[0, "cT"], table.loc[199, "Sex"] = "T0", "Other"
    results = fit(table, split="set")
    assert any("cT (1)" in note for note in results.notes)
    table.loc[199, "Sex"] = table["Sex"][:150].mode()[0]
    assert risks(results)["P199"] == pytest.approx(risks(fit(table, split="set"))["P199"])


def test_too_many_variables_for_the_events_are_thinned():
    rng = np.random.default_rng(99)
    table = clinical(patients=400).join(pd.DataFrame(rng.normal(size=(400, 30))).add_prefix("lab "))
    kept = fit(table).predictor.model("nomogram").input_names
    assert "cT" in kept
    assert len(kept) <= 4


def test_patients_left_out_are_counted():
    table = signal_cohort()
    features, labs = table.filter(regex="ID|original"), table[["ID", "LN", "Age"]].astype({"LN": float})
    labs.loc[3, "LN"] = np.nan
    features.iloc[4, 1:] = np.nan
    results = fit([features, labs.drop(index=[0, 1])])
    assert dict(results.tables["flow"].to_numpy()) == {
        "In the tables": 200, "Not in every table": 2, "No features": 1, "No outcome": 1, "Analysed": 196,
    }  # fmt: skip
    assert set(results.tables["left-out"]["ID"]) == {"P000", "P001", "P003", "P004"}


def test_few_events_still_run():
    table = signal_cohort(patients=40)
    table["LN"] = [1] * 7 + [0] * 33
    assert risks(fit(table)).between(0, 1).all()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"LN": [1] * 4 + [0] * 196}, {}, "3 patients with the event .* at least 5"),
        ({"LN": 1}, {}, "needs patients with the event and patients without"),
        ({"LN": ["N0", "N1"] * 100}, {}, "Say with --positive"),
        ({"LN": ["N0", "N1"] * 100}, {"positive": "N2"}, 'but not "N2"'),
        ({"LN": ["N0", "N1", "N2", "N3"] * 50}, {"positive": "N1"}, "--negative"),
        ({}, {"ignore": "Agee"}, r'no column "Agee" \(nearest: Age'),
        ({}, {"ignore": "*"}, "holds no predictor"),
        ({}, {"split": "Sex"}, 'no "train"'),
        ({}, {"seed": -1}, "seed"),
        ({}, {"recipe": "defualt"}, "not a file, nor one of"),
    ],
)
def test_bad_calls_name_their_cause(change, options, message):
    with pytest.raises(InputError, match=message):
        fit(clinical().assign(**change), **options)


def test_the_named_value_is_the_event():
    table = clinical().assign(set=["train"] * 150 + ["test"] * 50)
    plain = risks(fit(table, split="set")).to_numpy()
    assert risks(fit(table, split="set", positive=0)).to_numpy() == pytest.approx(1 - plain)
    staged = table.assign(LN=np.where(table["LN"] == 0, "I", np.where(table.index % 2, "II", "III")))
    assert risks(fit(staged, split="set", positive=["II", "III"])).to_numpy() == pytest.approx(plain)


def test_a_misspelt_setting_is_named(tmp_path):
    (tmp_path / "mine.yaml").write_text("rad_score: {rul: min}")
    with pytest.raises(InputError, match=r"mine\.yaml: rad_score\.rul is not a setting"):
        fit(clinical(), recipe=tmp_path / "mine.yaml")
