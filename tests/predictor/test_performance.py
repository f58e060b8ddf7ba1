"""The performance that a model carries, against scikit-learn and the study's own table."""

import pytest
from cohorts import signal_cohort
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from radiomics_pipeline import predict, train, validate
from radiomics_pipeline.predictor import load, save

QUICK = {"design": {"folds": 2}, "evaluation": {"bootstraps": 100}}


def cohort(seed=0):
    return signal_cohort(seed).filter(regex="^(?!original)")


@pytest.fixture(scope="module")
def results():
    table = cohort().assign(set=["train"] * 120 + ["a"] * 30 + ["b"] * 50)
    return train(table, outcome="LN", split="set", recipe=QUICK, jobs=1)


def assert_measured_in(predictor, table):
    assert set(predictor.performance) == set(predictor.models)
    for name, stored in predictor.performance.items():
        y, found = table["LN"], predict(predictor, table, model=name, jobs=1)
        called = found["predicted"].to_numpy(int)
        assert (stored.patients, stored.events, stored.cross_validated) == (len(y), y.sum(), False)
        assert {
            metric: figure.value for metric, figure in stored.metrics.items() if "calibration" not in metric
        } == pytest.approx(
            {
                "auc": roc_auc_score(y, found["risk"]),
                "sensitivity": recall_score(y, called),
                "specificity": recall_score(y, called, pos_label=0),
                "ppv": precision_score(y, called),
                "npv": precision_score(y, called, pos_label=0),
            }
        )


def assert_as_reported(results, *sets):
    reported = results.metrics.query("model == 'nomogram' and set in @sets").set_index("metric")
    stored = results.predictor.performance["nomogram"]
    assert stored.set == sets[0]
    for metric, figure in stored.metrics.items():
        assert [figure.value, figure.lower, figure.upper] == reported.loc[metric, ["value", "lower", "upper"]].tolist()


def test_the_largest_test_set_is_stored(results, tmp_path):
    save(results.predictor, tmp_path / "model.zip")
    assert_measured_in(load(tmp_path / "model.zip"), cohort()[150:])
    assert_as_reported(results, "b")


def test_without_a_test_set_cross_validation_is_stored_and_undefined_metrics_are_not():
    recipe = QUICK | {"evaluation": {"bootstraps": 100, "cutoff": 0.99999}}
    results = train(cohort(), outcome="LN", split="none", recipe=recipe, jobs=1)
    stored = results.predictor.performance["nomogram"]
    assert (stored.cross_validated, stored.patients) == (True, 200)
    assert set(stored.metrics) == {
        "auc",
        "sensitivity",
        "specificity",
        "npv",
        "calibration_slope",
        "calibration_intercept",
    }
    assert_as_reported(results, "cv", "cv-selected")


def test_recalibration_replaces_it(results):
    assert_measured_in(validate(results.predictor, cohort(1), outcome="LN", recalibrate=True).recalibrated, cohort(1))


def test_a_model_that_recalibration_flattens_has_none(results):
    backwards = cohort(1).assign(LN=lambda table: 1 - table["LN"])
    assert validate(results.predictor, backwards, outcome="LN", recalibrate=True).recalibrated.performance is None
