import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline.stats.estimate import Estimate
from radiomics_pipeline.stats.survival.kaplan_meier import kaplan_meier, median_follow_up, risks_by
from radiomics_pipeline.stats.survival.log_rank import best_cut, log_rank


def near(expected):
    values = np.array([np.nan if value == "NA" else value for value in expected], dtype=float)
    return pytest.approx(values, abs=1e-8, rel=0, nan_ok=True)


def test_curves_medians_and_restricted_means_equal_r(from_r, gastric):
    name, time, event, columns = gastric
    reference = from_r("survival/kaplan_meier.json")
    high = columns["lp_full"] > reference["median_cut"] + 1e-12
    for group, rows in {"all": high | ~high, "low": ~high, "high": high}.items():
        r, curve = reference["sets"][name][group], kaplan_meier(time[rows], event[rows])
        table = pd.DataFrame(r["table"])
        found = [*vars(curve).values(), *curve.limits("log"), *curve.limits()]
        assert curve.at_risk[0] == r["n"]
        for column, values in zip(table, found, strict=True):
            assert values == near(table[column]), (group, column)
        assert np.array(curve.median()) == near(r["median"]["loglog"].values())
        assert np.array(curve.median("log")) == near(r["median"]["log"].values())
        assert np.array(curve.restricted_mean(60)) == near(Estimate.normal(r["rmst_60"], r["rmst_60_se"]))
    assert median_follow_up(time, event) == reference["sets"][name]["median_follow_up"]
    for test, arm in {"log_rank": high, "log_rank_four_stages": columns["stage"]}.items():
        assert np.hstack(log_rank(time, event, arm)) == near(np.hstack(list(reference["sets"][name][test].values())))


def test_the_best_cut_equals_maxstat(from_r):
    rows = from_r("survival/in_survival_predictions.csv").query("set == 'train'")
    r = from_r("survival/kaplan_meier.json")["maxstat"]
    found = best_cut(*rows[["time", "event", "lp_full"]].to_numpy().T)
    assert np.hstack(found) == near(np.hstack(list(r.values())))
    assert found.p == pytest.approx(r["p_lau94"], rel=0.01, abs=0)


def test_copies_of_a_patient_add_no_certainty(gastric):
    _, time, event, columns = gastric
    twice, male = np.repeat(np.arange(len(time)), 2), columns["sex"] == "Male"
    assert kaplan_meier(time[twice], event[twice], groups=twice).error == near(kaplan_meier(time, event).error)
    clustered = log_rank(time[twice], event[twice], male[twice], groups=twice)
    assert clustered.chi_square == pytest.approx(log_rank(time, event, male, groups=np.arange(len(time))).chi_square)
    assert clustered.chi_square == pytest.approx(log_rank(time, event, male).chi_square, rel=0.15)


def test_a_risk_is_given_only_as_far_as_the_patients_are_followed():
    time, everyone = np.array([0.0, 2, 5]), np.ones((1, 3), dtype=bool)
    assert risks_by(time, np.array([1.0, 0, 0]), 5, everyone)[0] == pytest.approx([1 / 3])
    assert np.isnan(risks_by(time, np.array([1.0, 0, 0]), 6, everyone)[0])
    assert risks_by(time, np.array([1.0, 0, 1]), 6, everyone)[0] == [1]


def test_one_group_or_no_event_gives_no_test():
    time = np.arange(4.0)
    assert np.isnan(log_rank(time, np.ones(4), np.zeros(4)).p)
    assert np.isnan(log_rank(time, np.zeros(4), time > 1).p)
