"""No figure may be better than new patients would give."""

import numpy as np
import pandas as pd
import pytest
from cohorts import feature_names, metric, noise_cohort, risks, signal_cohort

from radiomics_pipeline import InputError, train


def fit(table, **options):
    return train(table, outcome="LN", jobs=1, **options)


@pytest.mark.slow
def test_noise_gives_chance_and_mostly_no_rad_score():
    runs = [fit(noise_cohort(seed), seed=seed) for seed in range(40)]
    for within in ("cv", "test"):
        for model in ("nomogram", "final"):
            aucs = np.array([metric(run, model, within=within) for run in runs])
            assert abs(aucs.mean() - 0.5) <= 2.5 * aucs.std(ddof=1) / np.sqrt(len(aucs))
    assert np.mean([run.tables["funnel"]["features"].iloc[-1] == 0 for run in runs]) > 0.5


def test_a_model_that_knows_nothing_scores_one_half():
    table = noise_cohort(0, patients=103, features=3)
    table[feature_names(3)] = 1.0
    results = fit(table)
    assert metric(results, "nomogram", within="cv") == metric(results, "nomogram") == 0.5
    assert risks(results).to_numpy() == pytest.approx(results.predictor.events / results.predictor.patients)
    assert any("no rad-score" in note and "prevalence" in note for note in results.notes)


def test_test_patients_change_no_fitted_number():
    table = signal_cohort().assign(set=["train"] * 140 + ["held"] * 60)
    changed = table.copy()
    changed.loc[140:, "LN"] = 1 - changed.loc[140:, "LN"]
    changed.loc[140:, [*feature_names(30), "Age", "CEA (ng/mL)"]] *= 7
    changed.loc[140:, "cT"] = "T4"
    one, other = fit(table, split="set"), fit(changed, split="set")
    assert one.test_sets == ("held",)
    assert one.predictor.model_dump(exclude={"performance"}) == other.predictor.model_dump(exclude={"performance"})
    assert risks(one, "nomogram", "cv").equals(risks(other, "nomogram", "cv"))


@pytest.mark.slow
def test_row_order_and_workers_change_nothing():
    table = signal_cohort()
    one = fit(table)
    other = train(table.sample(frac=1, random_state=1), outcome="LN", jobs=2)
    assert one.predictor.fingerprint == other.predictor.fingerprint
    assert risks(one).sort_index().to_numpy() == pytest.approx(risks(other).sort_index().to_numpy(), abs=1e-14)
    assert fit(table, seed=1).predictor.fingerprint != one.predictor.fingerprint


@pytest.mark.slow
def test_risks_stay_calibrated_among_many_useless_features():
    table = signal_cohort(patients=3200, features=400).assign(set=["train"] * 200 + ["test"] * 3000)
    assert 0.7 < metric(fit(table, split="set"), "nomogram", "calibration_slope") < 1.3


def test_rows_of_one_patient_stay_together():
    once = noise_cohort(1, patients=60, features=40).assign(person=range(60))
    table = pd.concat([once.assign(ID=once["ID"] + side) for side in "abc"], ignore_index=True)
    results = fit(table, patient="person")
    trained, tested = ({case[:-1] for case in risks(results, "nomogram", name).index} for name in ("cv", "test"))
    assert tested and not trained & tested
    # Copies on both sides of a fold would be recognised, and give an AUC near 1.
    assert metric(results, "nomogram", within="cv") < 0.7
    with pytest.raises(InputError, match=r"P000c is marked .* another row of that patient"):
        fit(table.assign(set=["train"] * 120 + ["test"] * 60), patient="person", split="set")


def test_figures_that_include_a_choice_are_marked(tmp_path):
    (tmp_path / "chosen.yaml").write_text("final: null")
    listed = fit(signal_cohort(), recipe=tmp_path / "chosen.yaml").metrics
    assert set(listed.query("model == 'final'")["set"]) == {"cv-selected", "test"}
    assert set(listed.query("metric == 'sensitivity'")["set"]) == {"cv-selected", "test"}
    assert listed[["value", "lower", "upper"]].notna().all(axis=None)
