"""The survival of the groups that a binary model predicts."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg

from radiomics_pipeline import InputError, train, validate
from radiomics_pipeline.report.answer import findings

QUICK = {"design": {"folds": 2}, "final": "nomogram", "evaluation": {"bootstraps": 100}}
FOLLOW_UP = ["T (months)", "E"]


def cohort(seed, patients=200):
    """Synthetic patients. The headers of their follow-up do not give it away."""
    rng = np.random.default_rng(seed)
    score = rng.normal(size=patients)
    death, last = rng.exponential(40 * np.exp(-score)), rng.uniform(1, 90, patients)
    return pd.DataFrame({
        "ID": [f"{seed}-{row}" for row in range(patients)],
        "Size": (40 + 10 * score).round(2),
        "LN": (2 * score + rng.logistic(size=patients) > 0).astype(int),
        "T (months)": np.minimum(death, last).round(1),
        "E": (death <= last).astype(int),
    })  # fmt: skip


def fit(tables, **options):
    return train(tables, outcome="LN", recipe=QUICK, jobs=1, **options)


@pytest.fixture(scope="module")
def study():
    table = cohort(0)
    return fit([table[["ID", "Size", "LN"]], table[["ID", *FOLLOW_UP]][30:]], follow_up=FOLLOW_UP)


def test_follow_up_changes_no_risk_and_loses_no_patient(study):
    plain = fit(cohort(0).drop(columns=FOLLOW_UP))
    pd.testing.assert_frame_equal(study.predictions, plain.predictions)
    assert study.predictor.fingerprint == plain.predictor.fingerprint


def test_the_held_out_groups_are_compared_as_scipy_and_statsmodels_do(study):
    held = study.predictions.query("model == 'final' and set == 'test'").merge(cohort(0)[30:], on="ID")
    high = held["risk"] >= study.predictor.model("final").cutoff
    time, event = (held[column] for column in FOLLOW_UP)
    arms = (stats.CensoredData.right_censored(time[rows], event[rows] == 0) for rows in (high, ~high))
    (found,) = study.tables["log-rank"].to_dict("records")
    assert found["set"] == "test" and found["p"] == pytest.approx(stats.logrank(*arms).pvalue)
    reference = PHReg(time, high.to_frame().astype(float), event, ties="efron").fit()
    assert found["hazard_ratio"] == pytest.approx(np.exp(reference.params[0]), rel=1e-5)
    assert study.tables["follow-up"][["patients", "followed"]].to_numpy().tolist() == [[60, len(held)]]


def test_a_validation_keeps_patients_without_follow_up(study):
    new = cohort(1, 80)
    results = validate(
        study.predictor, [new[["ID", "Size", "LN"]], new[["ID", *FOLLOW_UP]][10:]], outcome="LN", follow_up=FOLLOW_UP
    )
    assert results.tables["follow-up"][["patients", "followed"]].to_numpy().tolist() == [[80, 70]]
    # A table that holds an input too is not one of follow-up alone.
    results = validate(
        study.predictor, [new[["ID", "LN"]], new[["ID", "Size", *FOLLOW_UP]][10:]], outcome="LN", follow_up=FOLLOW_UP
    )
    assert dict(results.tables["flow"].to_numpy())["Not in every table"] == 10


def test_doubtful_follow_up_is_refused_with_its_own_remedy():
    table = cohort(0, 60)
    for changed, columns in [(table.assign(E=table["E"] + 1), FOLLOW_UP), (table, FOLLOW_UP[::-1])]:
        with pytest.raises(InputError, match="Give --follow-up a column of times") as refusal:
            fit(changed, follow_up=columns)
        assert "--positive" not in str(refusal.value) and "--time" not in str(refusal.value)


def test_a_status_of_1_and_2_is_read_once_its_event_is_named(study):
    plain = cohort(1, 80)

    def log_rank(table, status):
        return validate(study.predictor, table, outcome="LN", follow_up=["T (months)", status]).tables["log-rank"]

    with pytest.raises(InputError, match=r'--follow-up "T \(months\)" "E=VALUE"'):
        log_rank(plain.assign(E=plain["E"] + 1), "E")
    expected = log_rank(plain, "E")
    pd.testing.assert_frame_equal(log_rank(plain.assign(E=plain["E"] + 1), "E=2"), expected)
    pd.testing.assert_frame_equal(log_rank(plain.assign(E=2 - plain["E"]), "E=1"), expected)
    pd.testing.assert_frame_equal(log_rank(plain.rename(columns={"E": "Dead=1"}), "Dead=1"), expected)


@pytest.mark.slow
def test_without_held_out_patients_the_groups_are_marked_as_cross_validated():
    results = fit(cohort(0), follow_up=FOLLOW_UP, split="none")
    assert [item.name for item in results.predictor.inputs] == ["Size"]
    assert set(results.tables["kaplan-meier"]["set"]) == {"cv-selected"}
    assert findings(results)["Survival of the predicted groups"][0].startswith("In cross-validation, since no patient")
