"""The blend's score for each region, its table, and the saved models' intervals, on one synthetic study."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from cohorts import signal_cohort
from pydantic import ValidationError

from radiomics_pipeline import predict, train
from radiomics_pipeline.predictor import Coding, Linear, Model, load, save
from radiomics_pipeline.predictor.updating import updated

SCORES = ["dense_score", "dense_score_rim"]
QUICK = {"extends": "default", "design": {"folds": 2}, "evaluation": {"bootstraps": 100}}


@pytest.fixture(scope="module")
def table():
    rng, table = np.random.default_rng(0), signal_cohort(features=6)
    table["original_glcm_Tied"] = np.where(np.arange(len(table)) % 20, rng.integers(3, size=len(table)), np.nan)
    return table.assign(**{f"rim_original_glcm_F{at}": rng.normal(size=len(table)) for at in range(6)})


@pytest.fixture(scope="module")
def results(table):
    return train(table, outcome="LN", recipe=QUICK, jobs=1)


@pytest.fixture(scope="module")
def predicted(results, table):
    return predict(results.predictor, table, extrapolate=True, jobs=1)


def test_each_region_has_its_own_score_and_a_useless_one_counts_for_little(results, predicted):
    blend, scores = results.predictor.model("final"), {score.name: score for score in results.predictor.rad_scores}
    assert blend.input_names[:2] == SCORES
    assert [{feature.startswith("rim_") for feature in scores[name].features} for name in SCORES] == [{False}, {True}]
    tumour, rim = blend.part.weights[:2] * predicted[SCORES].std()
    assert 0 < rim < tumour / 4


def test_the_scores_can_be_computed_from_their_table(results, table, predicted, tmp_path):
    results.tables["dense-score"].to_csv(tmp_path / "dense-score.csv", index=False)
    totals = dict.fromkeys(SCORES, 0)
    for _, row in pd.read_csv(tmp_path / "dense-score.csv").iterrows():
        knots = np.unique(row.filter(like="knot_").to_numpy(float))
        value = table[row["feature"]].fillna(row["fill"])
        place = np.interp(value, knots, np.arange(len(knots)))
        totals[row["score"]] += row["weight"] * (place - row["mean"]) / row["sd"]
        if pd.notna(limit := row["linear_limit"]):
            standardised = (value - row["linear_mean"]) / row["linear_sd"]
            totals[row["score"]] += row["linear_weight"] * standardised.clip(-limit, limit).to_numpy()
    assert pd.DataFrame(totals).to_numpy() == pytest.approx(predicted[SCORES].to_numpy(), abs=1e-9)


@pytest.mark.parametrize(("decimals", "tolerance"), [(15, 1e-12), (3, 0.001)])
def test_ready_scores_give_the_risk_that_the_features_give(results, table, predicted, decimals, tolerance):
    clinical = table.loc[:, ~table.columns.str.contains("original_")]
    again = predict(results.predictor, clinical.join(predicted[SCORES].round(decimals)), extrapolate=True, jobs=1)
    columns = ["risk", "risk_lower", "risk_upper"]
    assert again[columns].to_numpy() == pytest.approx(predicted[columns].to_numpy(), abs=tolerance)


def test_intervals_are_saved_and_go_when_a_model_is_recalibrated(results, predicted, tmp_path):
    assert ((predicted["risk_lower"] < predicted["risk"]) & (predicted["risk"] < predicted["risk_upper"])).all()
    save(results.predictor, tmp_path / "model.zip")
    for name, model in load(tmp_path / "model.zip").models.items():
        assert model.covariance is not None
        assert np.array_equal(model.covariance, results.predictor.models[name].covariance)
        assert updated(model, 0.3, 0.8).covariance is None


def test_a_plain_nomograms_interval_equals_statsmodels():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"Age": rng.integers(40, 80, 200), "cT": rng.integers(1, 5, 200)})
    # The second stage is made worse than the third, so that the two are pooled.
    table["LN"] = rng.binomial(1, np.array([0.1, 0.65, 0.35, 0.85])[table["cT"] - 1])
    design = np.column_stack([np.ones(200), table["Age"], table["cT"].isin([2, 3]), table["cT"] == 4])
    table["cT"] = "T" + table["cT"].astype(str)
    predictor = train(table, outcome="LN", split="none", recipe=QUICK, jobs=1).predictor
    expected = sm.GLM(table["LN"], design, family=sm.families.Binomial()).fit().get_prediction().conf_int()
    found = predict(predictor, table, model="nomogram", jobs=1)
    assert found[["risk_lower", "risk_upper"]].to_numpy() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("covariance", [np.eye(3), [[1, 0.5], [0, 1]], [[1, 2], [2, 1]], [[-1, 0], [0, 1]]])
def test_a_damaged_covariance_is_refused(covariance):
    fields = {"codings": (Coding(input="Age", fill=0),), "part": Linear(intercept=0, weights=np.ones(1))}
    assert Model(**fields, covariance=np.ones((2, 2))).risk_interval({"Age": np.zeros(1)}, 1)
    with pytest.raises(ValidationError, match="covariance is damaged"):
        Model(**fields, covariance=covariance)
