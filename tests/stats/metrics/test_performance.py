import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logit
from scipy.stats import binomtest
from sklearn import metrics

from radiomics_pipeline.stats.metrics import calibration
from radiomics_pipeline.stats.metrics.decision import net_benefit
from radiomics_pipeline.stats.metrics.roc import auc, delong_test, roc_curve, youden_cutoff

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def external(from_r):
    table = from_r("in_predictions.csv").query("set == 'external'")
    return table.y.to_numpy(), table.p_full.to_numpy()


@pytest.mark.parametrize("marker", ["s100b", "ndka", "wfns"])
def test_roc_matches_proc(from_r, marker):
    table, expected = from_r("in_asah.csv"), from_r("proc.json")["markers"][marker]
    assert_allclose(auc(table.y, table[marker]), [expected["auc"], *expected["ci95"]])
    assert auc(table.y, -table[marker]).value == pytest.approx(1 - expected["auc"])
    curve = [np.array(expected["curve"][key], dtype=float) for key in ("threshold", "sensitivity", "specificity")]
    assert_allclose(roc_curve(table.y, table[marker]), curve)
    assert youden_cutoff(table.y, table[marker]) == pytest.approx(expected["youden"][0]["threshold"])


def test_delong_test_matches_proc(from_r):
    table = from_r("in_asah.csv")
    for pair, expected in from_r("proc.json")["paired"].items():
        difference, p = delong_test(table.y, *(table[name] for name in pair.split("_vs_")))
        assert_allclose([difference.lower, difference.upper, p], [*expected["ci95_difference"], expected["p"]])
    assert delong_test(table.y, table.wfns, 2 * table.wfns) == ((0, 0, 0), 1)


def test_calibration_matches_val_prob(from_r, external):
    expected = from_r("calibration.json")["external"]
    assert calibration.brier_score(*external).value == pytest.approx(expected["val_prob"]["Brier"])
    assert calibration.calibration_slope(*external).value == pytest.approx(expected["val_prob"]["Slope"])
    assert calibration.calibration_in_the_large(*external).value == pytest.approx(expected["calibration_in_the_large"])


def test_calibration_intervals_match_other_libraries(external):
    y, risk = external
    slope = sm.Logit(y, sm.add_constant(logit(risk))).fit(disp=False)
    shift = sm.Logit(y, np.ones(len(y)), offset=logit(risk)).fit(disp=False)
    assert_allclose(calibration.calibration_slope(y, risk)[1:], slope.conf_int()[1])
    assert_allclose(calibration.calibration_in_the_large(y, risk)[1:], shift.conf_int()[0])
    assert_allclose(calibration.brier_score(y, risk)[1:], stats.ttest_1samp((y - risk) ** 2, 0).confidence_interval())
    assert calibration.log_loss(y, risk).value == pytest.approx(metrics.log_loss(y, risk))


def test_calibration_groups_give_the_hosmer_lemeshow_statistic(from_r):
    table = from_r("in_predictions.csv").query("set == 'train'")
    predicted, observed, lower, upper, patients = calibration.calibration_points(table.y, table.p_full)
    statistic = (patients * (observed - predicted) ** 2 / (predicted * (1 - predicted))).sum()
    assert statistic == pytest.approx(11.93993, abs=1e-5)
    limits = [
        binomtest(round(share * n), n).proportion_ci(method="wilson")
        for share, n in zip(observed, patients, strict=True)
    ]
    assert_allclose(np.c_[lower, upper], limits, atol=1e-12)


def test_net_benefit_matches_r(from_r, external):
    (y, risk), expected = external, from_r("dca.csv").query("set == 'external'")
    assert_allclose(net_benefit(y, risk, expected.threshold), expected.nb_full, atol=1e-12)
    assert_allclose(net_benefit(y, np.ones(len(y)), expected.threshold), expected.nb_all, atol=1e-12)


def test_one_class_is_undefined():
    y, risk = np.zeros(5), np.linspace(0, 1, 5)
    for figure in (auc, calibration.calibration_slope, calibration.calibration_in_the_large):
        assert np.isnan(figure(y, risk)).all()
    assert np.isnan([delong_test(y, risk, -risk).p, youden_cutoff(y, risk)]).all()
    assert np.isfinite(calibration.log_loss(y, risk)).all()


def test_constant_risks():
    y, risk = np.arange(10) < 3, np.full(10, 0.3)
    assert auc(y, risk).value == 0.5
    assert youden_cutoff(y, risk) == 0.3
    assert np.isnan(calibration.calibration_slope(y, risk)).all()
    assert calibration.calibration_in_the_large(y, risk).value == pytest.approx(0)
    assert calibration.calibration_points(y, risk).patients.tolist() == [10]


def test_one_event_has_an_auc_but_no_interval_or_slope():
    y, risk = np.array([0, 0, 1]), np.array([0.1, 0.2, 0.3])
    assert_allclose(auc(y, risk), [1, np.nan, np.nan])
    assert np.isnan(calibration.calibration_slope(y, risk)).all()
