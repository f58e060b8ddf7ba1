"""Proportional odds against R's rms and ordinal, and on data that have no ordinary fit."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, xlogy
from scipy.stats import spearmanr

from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.outcomes.ordered import Ordered
from radiomics_pipeline.predictor import OutcomeLabels
from radiomics_pipeline.stats.estimate import Z95
from radiomics_pipeline.stats.metrics.bootstrap import Bootstrap
from radiomics_pipeline.stats.ordinal.proportional_odds import fit_proportional_odds
from radiomics_pipeline.stats.ordinal.proportionality import proportional_odds_tests

LABELS = OutcomeLabels(name="N", positive="N3", negative="N0", levels=("N0", "N1", "N2", "N3"))
RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 3))
LEVEL = np.digitize(X[:, 0] + RNG.logistic(size=200), [-1, 0, 1]).astype(float)


@pytest.fixture
def gastric(from_r):
    table = from_r("survival/in_gastric_ordinal.csv")
    x = pd.get_dummies(table[["age", "sex", "t_stage", "lauren"]], drop_first=True).to_numpy(float)
    return x, Ordered(table["n_stage"].str[1].to_numpy(float), LABELS), from_r("survival/ordinal.json")


def predicted(outcome, x, new=None):
    part = outcome.regress(x).part
    return outcome.link(part.score(x)).prediction(part.score(x if new is None else new))


def metrics(outcome, prediction, groups=None):
    bootstrap = Bootstrap(np.arange(len(outcome)), draws=20, seed=0)
    return outcome.metrics(prediction, bootstrap, groups=groups, cutoff=0.5, is_risk=True)


def test_the_fit_and_its_ratios_are_those_of_orm(gastric):
    x, outcome, r = gastric
    fitted, expected = outcome.regress(x), pd.DataFrame(r["orm"]["coefficients"])
    assert_allclose(np.r_[fitted.fit.thresholds, fitted.fit.coefficients], expected["coef"], atol=1e-6, rtol=0)
    assert_allclose(np.sqrt(np.diag(fitted.fit.covariance)), expected["se"], atol=1e-6, rtol=0)
    assert_allclose(np.transpose(fitted.ratios()), expected[["or", "or_lo", "or_hi", "p"]][3:], atol=1e-6, rtol=0)
    assert -2 * fitted.log_likelihood == pytest.approx(r["orm"]["minus_2_loglik"], abs=1e-6)
    assert -2 * outcome.regress(x[:, :0]).log_likelihood == pytest.approx(r["orm"]["minus_2_loglik_null"], abs=1e-6)


def test_probabilities_and_metrics_are_those_of_r(gastric, from_r):
    x, outcome, r = gastric
    prediction, expected = predicted(outcome, x), from_r("survival/ordinal_probabilities.csv")
    assert_allclose(-np.diff(prediction[:, 1:], prepend=1, append=0), expected.filter(like="p_N"), atol=1e-6, rtol=0)
    assert_allclose(prediction[:, 0], expected["lp"] - expected["lp"].mean(), atol=1e-6, rtol=0)
    found = metrics(outcome, prediction)
    # The lead over a constant score has the C-index's own error.
    lead, lower, _ = outcome.compare_concordance(prediction, 0 * prediction).difference
    assert found["c_index"].value == pytest.approx(r["c_index"]["c"], abs=1e-6)
    assert (lead - lower) / Z95 == pytest.approx(r["c_index"]["se"], abs=1e-6)
    assert {level: found[f"auc_{level}"].value for level in LABELS.levels[1:]} == pytest.approx(r["auc_at_least"])
    assert found["brier"].value == pytest.approx(r["ranked_probability_score"], abs=1e-6)
    assert found["log_loss"].value == pytest.approx(r["orm"]["minus_2_loglik"] / 600)
    assert found["calibration_slope"].value == pytest.approx(1)
    pairs = [np.isin(outcome.level, [int(pair["lower"][1]), int(pair["higher"][1])]) for pair in r["pairwise_auc"]]
    aucs = [outcome.take(rows).concordance(prediction[rows]).value for rows in pairs]
    assert aucs == pytest.approx([pair["auc"] for pair in r["pairwise_auc"]])


def test_the_test_of_proportional_odds_is_that_of_clm(gastric):
    x, outcome, r = gastric
    found = proportional_odds_tests(x, outcome.level, [slice(0, 1), slice(1, 2), slice(2, 4), slice(4, 6)])
    assert_allclose(found, pd.DataFrame(r["proportional_odds_test"])[["chisq", "df", "p"]], atol=1e-6, rtol=0)


@pytest.mark.parametrize("absent", range(4))
def test_a_category_with_nobody_at_one_level_is_still_tested(absent):
    category = (np.arange(200) < 40) & (absent != LEVEL)
    counts = pd.crosstab(category, LEVEL).to_numpy()
    saturated = xlogy(counts, counts / counts.sum(axis=1, keepdims=True)).sum()
    [(statistic, freedom, _)] = proportional_odds_tests(category[:, None], LEVEL, [slice(None)])
    expected = 2 * (saturated - fit_proportional_odds(category[:, None], LEVEL).log_likelihood)
    assert (statistic, freedom) == pytest.approx((expected, 2), abs=0.005)


def test_with_two_levels_it_is_logistic_regression():
    y, groups = (LEVEL > 1).astype(float), np.arange(200) // 2
    for ridge in (None, np.array([1.0, 5.0, 20.0])):
        ordinal, logistic = Ordered(y, LABELS).regress(X, ridge), Binary(y).regress(X, ridge)
        assert_allclose(ordinal.part.weights, logistic.part.weights, atol=1e-6)
        assert_allclose(ordinal.covariance(groups), logistic.covariance(groups), atol=1e-6)


def test_the_saved_covariance_is_that_of_the_first_threshold_and_the_weights():
    fitted = Ordered(LEVEL, LABELS).regress(X + 5)
    kept = [0, 3, 4, 5]
    assert_allclose(fitted.covariance(np.arange(200)), fitted.fit.covariance[np.ix_(kept, kept)], atol=1e-8)


@pytest.mark.parametrize("column", [LEVEL, LEVEL == 3, np.arange(200) == np.argmax(LEVEL), 1e6 * (LEVEL + X[:, 1] / 9)])
def test_separated_levels_get_a_finite_shrunk_fit(column):
    x = np.c_[column, X[:, 0]]
    fitted = Ordered(LEVEL, LABELS).regress(x)
    assert fitted.shrunk and np.isfinite(fitted.ratios()).all() and fitted.part.weights[0] > 0


def test_a_category_all_at_one_end_leaves_the_test_of_the_other_terms_to_the_other_rows():
    category = (np.arange(200) < 20) & (LEVEL == 3)
    beside = proportional_odds_tests(np.c_[X, category], LEVEL, [slice(0, 1)])
    assert_allclose(beside, proportional_odds_tests(X[~category], LEVEL[~category], [slice(0, 1)]), atol=0.005)


def test_a_strong_column_or_a_wild_value_is_no_separation():
    assert fit_proportional_odds((LEVEL + X[:, 1] / 3)[:, None], LEVEL).penalties is None
    x = X.copy()
    x[np.argmax(LEVEL), 0] = 1e4
    assert_allclose(
        fit_proportional_odds(x, LEVEL).coefficients, fit_proportional_odds(X, LEVEL).coefficients, atol=0.05
    )


@pytest.mark.parametrize("absent", range(4))
def test_a_level_that_training_lacks_keeps_a_small_risk(absent):
    everyone, kept = Ordered(LEVEL, LABELS), absent != LEVEL
    training = everyone.take(kept)
    prediction = predicted(training, X[kept], X)
    probability = -np.diff(prediction[:, 1:], prepend=1, append=0)[:, absent]
    assert probability.min() > 0 and probability.mean() < 0.01
    assert everyone.loss(prediction).max() < 10
    assert (np.diff(everyone.recentred(prediction, training)[:, 1:]) < 0).all()
    found = metrics(training, predicted(everyone, X)[kept])
    assert np.isfinite([found[name] for name in ("c_index", "brier", "log_loss", "calibration_slope")]).all()


def test_thresholds_are_found_for_scores_of_any_spread():
    for spread in (0, 1, 30):
        score = spread * X[:, 0]
        edges = np.r_[np.inf, Ordered(LEVEL, LABELS).link(score).intercepts, -np.inf]
        own, following = (expit(score + edges[LEVEL.astype(int) + step]) for step in (0, 1))
        assert np.sum(1 - own - following) == pytest.approx(0, abs=1e-6)


def test_the_screen_by_ranks_is_spearmans():
    assert_allclose(Ordered(LEVEL, LABELS).screen(X, by_ranks=True).p, [spearmanr(x, LEVEL).pvalue for x in X.T])
