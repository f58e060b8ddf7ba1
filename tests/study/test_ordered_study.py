"""A whole study of ordered levels is honest, and bears rare levels."""

import numpy as np
import pandas as pd
import pytest
from cohorts import feature_names, noise_cohort, signal_cohort
from pandas.testing import assert_frame_equal

from radiomics_pipeline import train
from radiomics_pipeline.runtime.errors import InputError

pytestmark = pytest.mark.slow

QUICK = {"extends": "default", "design": {"folds": 3}, "evaluation": {"bootstraps": 100}}
LEVELS = np.array(["N0", "N1", "N2", "N3"])
COHORT = signal_cohort(patients=160, features=6).drop(columns="LN")
SEVERITY = COHORT[feature_names(2)] @ [1.2, -1] + np.random.default_rng(3).logistic(size=160)
COHORT["N"] = LEVELS[np.digitize(SEVERITY, [-1, 0.3, 1.5])]
COHORT["Set"] = np.where(np.arange(160) < 120, "train", "test")


def study(table, **changes):
    return train(table, outcome="N", ordered=True, split="Set", recipe=QUICK | changes, jobs=1)


def predictions(results):
    return results.tables["predictions"].sort_values(["model", "ID"], ignore_index=True)


def c_index(results, within):
    return results.tables["metrics"].set_index(["model", "set", "metric"]).loc["final", within, "c_index"]


@pytest.fixture(scope="module")
def results():
    return study(COHORT)


def test_it_finds_the_signal_and_describes_every_level(results):
    assert c_index(results, "cv")["lower"] > 0.5 and results.predicting
    groups = results.tables["baseline-by-outcome"].filter(like="N = ").columns
    assert groups.tolist() == [f"N = {level} (n = {(COHORT['N'] == level).sum()})" for level in LEVELS]


def test_the_order_of_rows_changes_nothing(results):
    shuffled = study(COHORT.sample(frac=1, random_state=0))
    assert_frame_equal(predictions(shuffled), predictions(results), check_exact=True)


def test_scrambled_test_patients_move_no_other_risk(results):
    table, scrambled = COHORT.copy(), COHORT.index >= 140
    table.loc[scrambled, "N"] = "N3"
    table.loc[scrambled, feature_names(6)] *= -3
    before, after = (found[found["ID"] < "P140"] for found in map(predictions, (results, study(table))))
    assert_frame_equal(after, before, check_exact=True)


def test_noise_gives_chance():
    table = noise_cohort(0, patients=600, features=100).drop(columns="LN")
    table["N"], table["Set"] = (
        np.random.default_rng(1).choice(LEVELS, 600),
        np.where(table.index < 150, "train", "test"),
    )
    found = study(table)
    assert c_index(found, "test")["value"] == pytest.approx(0.5, abs=0.05)
    assert c_index(found, "cv")["lower"] <= 0.5 and not found.predicting


@pytest.mark.parametrize(("rare", "row"), [("N0", 0), ("N3", 150)])
def test_a_level_of_one_patient_gives_finite_figures(rare, row):
    table = COHORT.assign(N=COHORT["N"].replace(rare, "N1"))
    table.loc[row, "N"] = rare
    found = study(table)
    assert any(f"rough: {rare} ({int(row < 120)})" in note for note in found.notes)
    risks = predictions(found)[["risk_N1", "risk_N2", "risk_N3"]].to_numpy()
    assert (np.diff(risks, prepend=1, append=0) < 0).all()
    overall = found.tables["metrics"].query("model == 'final' and metric in ('c_index', 'log_loss', 'brier')")
    assert np.isfinite(overall[["value", "lower", "upper"]]).all(axis=None) and overall["value"].max() < 1.5


def test_a_recipe_gives_an_order_that_cannot_be_known(results):
    names = dict(zip(LEVELS, ["CR", "PR", "SD", "PD"], strict=True))
    table = COHORT.assign(N=COHORT["N"].map(names))
    with pytest.raises(InputError, match="whose order is not known"):
        study(table)
    listed = study(table, tables={"types": {"N": list(names.values())}})
    assert predictions(listed)["risk_SD"].tolist() == predictions(results)["risk_N2"].tolist()


def test_in_acrg_what_gives_the_nodes_away_is_left_out_under_any_name(data):
    table = pd.read_csv(data / "tables/survival/gastric-acrg.csv")
    options = {"outcome": "n_stage_ajcc7", "ordered": True, "recipe": QUICK, "jobs": 1}
    found = train(table.assign(count=table["nodes_positive"]), **options)
    roles = found.tables["columns"].set_index("column")["role"]
    assert set(roles[["nodes_positive", "count", "stage", "n_stage"]]) == {"left out"}
    assert 0.55 < c_index(found, "cv")["value"] < 0.72
