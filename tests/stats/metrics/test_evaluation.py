import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logit
from scipy.stats import binomtest
from sklearn import metrics

from radiomics_pipeline.stats.metrics import calibration, classification
from radiomics_pipeline.stats.metrics.bootstrap import Bootstrap
from radiomics_pipeline.stats.metrics.decision import net_benefits
from radiomics_pipeline.stats.metrics.reclassification import idi, nri
from radiomics_pipeline.stats.metrics.roc import auc, delong_test, sensitivity_at
from radiomics_pipeline.stats.metrics.significance import corrected_t_test, holm
from radiomics_pipeline.study.analyses.reruns import summarise_splits

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def resamples(count, draws=200):
    return Bootstrap(np.arange(count), draws=draws, seed=0)


def at_cutoff(y, called):
    return classification.cutoff_metrics(y, called, resamples(len(y)), clustered=False)


def from_counts(counts):
    return np.repeat([0, 0, 1, 1], counts), np.repeat([0, 1, 0, 1], counts)


@pytest.fixture(params=["train", "external"])
def within(request):
    return request.param


@pytest.fixture
def risks(from_r, within):
    table = from_r("in_predictions.csv")
    return table[table["set"] == within][["y", "p_full", "p_base"]].to_numpy().T


def test_hosmer_lemeshow_matches_desctools(from_r, within, risks):
    expected = from_r("hosmer_lemeshow.json")[within]
    assert_allclose(calibration.hosmer_lemeshow(*risks[:2]), [expected["chisq"], 10, expected["p_df10"]])


def test_reclassification_matches_hmisc(from_r, within, risks):
    expected, (y, *both) = from_r("nri_idi.json")[within], risks
    for found, reference, name in [
        (nri(*risks), expected["improveProb"], "nri"),
        (idi(*risks), expected["improveProb"], "idi"),
        (nri(y, *np.digitize(both, [0.3, 0.7])), expected["categorical_cuts_0.3_0.7"], "nri"),
    ]:
        assert_allclose(found, [reference[name], *stats.norm.interval(0.95, reference[name], reference[f"se.{name}"])])


def test_net_benefits_match_r(from_r, within, risks):
    expected = from_r("dca.csv").query("set == @within")
    found = net_benefits(*risks[:2], expected.threshold.to_numpy(), resamples(risks.shape[1]))
    assert_allclose([estimate.value for estimate in found], expected.nb_full, atol=1e-12)


def test_metrics_equal_scikit_learns(risks):
    y, risk = risks[0], risks[1].round(2)
    called = (risk >= 0.4).astype(float)
    macro = metrics.precision_recall_fscore_support(y, called, average="macro")
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(y, called)
    expected = {
        "accuracy": metrics.accuracy_score(y, called), "balanced_accuracy": metrics.balanced_accuracy_score(y, called),
        "sensitivity": recall[1], "specificity": recall[0], "ppv": precision[1], "npv": precision[0], "f1": f1[1],
        "macro_precision": macro[0], "macro_recall": macro[1], "macro_f1": macro[2],
        "fpr": 1 - recall[0], "fnr": 1 - recall[1],
    }  # fmt: skip
    assert {name: found.value for name, found in at_cutoff(y, called).items()} == pytest.approx(expected)
    assert_allclose(classification.confusion_counts(y, called), metrics.confusion_matrix(y, called).ravel())
    precision, recall, _ = metrics.precision_recall_curve(y, risk)
    assert_allclose(classification.precision_recall_curve(y, risk), [recall[-2::-1], precision[-2::-1]])
    found = classification.average_precision(y, risk, resamples(len(y)))
    assert found.value == pytest.approx(metrics.average_precision_score(y, risk))


def test_the_bootstrap_agrees_with_scipys(risks):
    y, risk, _ = risks[:, ::3]
    plain = stats.bootstrap(
        (y, risk), metrics.average_precision_score, paired=True, method="percentile", n_resamples=600, random_state=0
    )
    found = classification.average_precision(y, risk, resamples(len(y), 20_000))
    assert_allclose(found[1:], plain.confidence_interval, atol=0.02)


def test_the_published_screening_figures():
    found = at_cutoff(*from_counts([439, 106, 57, 278]))
    assert [round(found[name].value, 3) for name in ("sensitivity", "specificity")] == [0.830, 0.806]
    assert_allclose(found["sensitivity"][1:], binomtest(278, 335).proportion_ci(method="wilson"))


def test_the_published_means_over_five_splits():
    splits = [(257, 94, 21, 28), (270, 87, 11, 32), (264, 101, 10, 25), (267, 99, 12, 22), (271, 89, 11, 29)]
    rows = [(name, 100 * found.value) for counts in splits for name, found in at_cutoff(*from_counts(counts)).items()]
    summary = summarise_splits(pd.DataFrame(rows, columns=["metric", "value"]).assign(model="kan", set="test"))
    found = summary.set_index("metric").loc[["macro_precision", "balanced_accuracy", "macro_f1"], ["mean", "sd"]]
    assert found.round(2).to_numpy().tolist() == [[58.91, 1.92], [70.96, 4.00], [58.46, 2.73]]


def test_the_published_auc_of_the_kyoto_score():
    counts = [23, 25, 39, 49, 39, 18, 9, 1, 0, 593, 567, 329, 177, 68, 48, 13, 0, 1]
    y, score = np.repeat([1] * 9 + [0] * 9, counts), np.repeat([*range(9)] * 2, counts)
    assert round(auc(y, score).value, 6) == 0.750218


def test_copies_of_a_patient_narrow_no_interval(risks):
    patients = np.arange(risks.shape[1])
    copies, groups = np.tile(risks, 3), np.tile(patients, 3)
    for figure in (auc, calibration.brier_score, calibration.log_loss):
        assert_allclose(figure(*copies[:2], groups=groups), figure(*risks[:2]))
    for figure in (nri, idi):
        assert_allclose(figure(*copies, groups=groups), figure(*risks))
    assert delong_test(*copies, groups=groups).p == pytest.approx(delong_test(*risks).p)
    once, bootstrap = at_cutoff(risks[0], risks[1] > 0.5), Bootstrap(groups, draws=200, seed=0)
    thrice = classification.cutoff_metrics(copies[0], copies[1] > 0.5, bootstrap, clustered=True)
    assert_allclose(thrice["f1"], once["f1"])
    assert_allclose(thrice["accuracy"], once["accuracy"], atol=0.012)


def test_clustered_calibration_matches_statsmodels(risks):
    y, risk, _ = risks
    groups = np.arange(len(y)) // 3
    robust = {"disp": False, "cov_type": "cluster", "cov_kwds": {"groups": groups, "use_correction": False}}
    slope = sm.Logit(y, sm.add_constant(logit(risk))).fit(**robust)
    shift = sm.Logit(y, np.ones(len(y)), offset=logit(risk)).fit(**robust)
    assert_allclose(calibration.calibration_slope(y, risk, groups=groups)[1:], slope.conf_int()[1])
    assert_allclose(calibration.calibration_in_the_large(y, risk, groups=groups)[1:], shift.conf_int()[0])


def test_holm_by_hand():
    p = np.array([0.03, 0.001, 0.6, 0.02, 0.02, 0.9])
    assert_allclose(holm(np.r_[np.nan, p]), [np.nan, 0.1, 0.006, 1, 0.1, 0.1, 1])


def test_the_corrected_t_is_students_with_a_wider_error():
    differences = np.random.default_rng(0).normal(0.02, 0.04, 30)
    t = stats.ttest_1samp(differences, 0).statistic / np.sqrt(30 / 10 + 30 / 9)
    assert corrected_t_test(np.r_[differences, np.nan], folds=10).p == pytest.approx(2 * stats.t.sf(abs(t), 29))
    assert corrected_t_test(np.zeros(5), folds=5).p == 1
    assert np.isnan(corrected_t_test(np.full(2, 0.25), folds=2).p)


def test_heights_of_a_curve_enclose_its_area(risks):
    y, risk = risks[0], risks[1].round(1)
    assert sensitivity_at(y, risk, np.linspace(0, 1, 20_001)).mean() == pytest.approx(auc(y, risk).value, abs=1e-4)


def test_what_has_no_denominator_is_undefined():
    y, nobody = np.zeros(6), np.zeros(6)
    found = at_cutoff(y, nobody)
    assert np.isnan([found[name] for name in ("sensitivity", "ppv", "f1", "macro_f1")]).all()
    assert found["specificity"].value == 1 > found["specificity"].lower
    assert np.isnan([classification.average_precision(y, nobody, resamples(6)), nri(y, nobody, nobody)]).all()
