import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from scipy.special import expit, logit

from radiomics_pipeline.stats.regression.logistic import aliased_columns, fit_logistic, odds_ratios


@pytest.mark.parametrize("units", [np.ones(8), 10.0 ** np.array([12, -9, 0, 3, -3, 6, 0, 1])])
def test_matches_rms(from_r, units):
    table, reference = from_r("in_gastric_lnm.csv").query("set == 'train'"), from_r("lrm_nomogram.json")
    x = pd.get_dummies(table.drop(columns=["set", "lnm"]), drop_first=True).to_numpy(float) * units
    expected = pd.DataFrame(reference["coefficients"])
    fit = fit_logistic(x, table.lnm)
    assert not fit.firth
    assert_allclose(np.r_[fit.intercept, fit.coefficients * units], expected.coef, rtol=1e-8)
    assert_allclose(np.sqrt(np.diag(fit.covariance)) * np.r_[1, units], expected.se, rtol=1e-7)
    assert fit.log_likelihood == pytest.approx(reference["loglik"])
    ratios = np.array(odds_ratios(fit, x, table.lnm))[:, units == 1]
    assert_allclose(ratios.T, expected[["or", "or_lo", "or_hi", "p"]][1:][units == 1], rtol=1e-6, atol=1e-14)


@pytest.mark.parametrize(
    ("name", "file"), [("endometrial", "in_firth_endometrial.csv"), ("complete_separation", "in_firth_complete.csv")]
)
def test_matches_logistf(from_r, name, file):
    table, expected = from_r(file).to_numpy(), pd.DataFrame(from_r("firth_logistf.json")[name]["coefficients"])
    x, y = table[:, :-1], table[:, -1]
    fit = fit_logistic(x, y)
    assert fit.firth
    assert_allclose(np.r_[fit.intercept, fit.coefficients], expected.coef, rtol=1e-7)
    assert_allclose(np.sqrt(np.diag(fit.covariance)), expected.se, rtol=1e-7)
    ratios = odds_ratios(fit, x, y)
    assert_allclose(np.log([ratios.lower, ratios.upper]).T, expected[["profile_lo95", "profile_hi95"]][1:], rtol=1e-6)
    assert_allclose(ratios.p, expected.p_penalised_lr[1:], rtol=1e-6)


def test_firth_is_used_exactly_when_the_classes_do_not_overlap():
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(200):
        n = rng.integers(8, 40)
        x = np.column_stack([rng.normal(size=n).round(1), rng.random(n) < 0.2, rng.integers(0, 4, n)])
        y = rng.random(n) < expit(x @ rng.normal(size=3))
        if aliased_columns(x).any():
            continue
        # The classes overlap if positive weights can make their sums equal.
        signed = np.column_stack([np.ones(n), x]).T * (2 * y - 1)
        overlap = linprog(np.zeros(n), A_eq=signed, b_eq=np.zeros(4), bounds=(1, None)).success
        fit = fit_logistic(x * 10.0 ** rng.integers(-6, 7, 3), y)
        assert fit.firth != overlap
        verdicts.append(overlap)
    assert 40 < sum(verdicts) < len(verdicts) - 40


@pytest.mark.parametrize("seed", range(8))
def test_profile_limits_and_p_agree_under_separation(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(30, 3))
    y = x @ [2, 1, 0] > 0
    ratios = odds_ratios(fit_logistic(x, y), x, y)
    assert (ratios.lower < ratios.estimate).all() and (ratios.estimate < ratios.upper).all()
    assert ((ratios.p < 0.05) == ((ratios.lower > 1) | (ratios.upper < 1))).all()


@pytest.mark.parametrize("wild", [1e3, 1e8, 4e13])
def test_a_wild_value_on_the_right_side_changes_nothing(wild):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(100, 2))
    y = rng.random(100) < expit(2 * x[:, 0])
    fit = fit_logistic(np.vstack([x, [wild, 0]]), np.r_[y, 1])
    assert not fit.firth
    assert_allclose(fit.coefficients, fit_logistic(x, y).coefficients, rtol=1e-7)


def test_no_columns():
    x, y = np.empty((10, 0)), np.arange(10) < 3
    fit = fit_logistic(x, y)
    assert (fit.intercept, fit.covariance[0, 0]) == pytest.approx((logit(0.3), 1 / 2.1))
    assert odds_ratios(fit, x, y).p.shape == (0,)
    assert expit(fit_logistic(x, np.zeros(10)).intercept) == pytest.approx(0.5 / 11)


def test_aliased_columns():
    a, b, c = np.random.default_rng(2).normal(size=(3, 20))
    x = np.column_stack([np.full(20, 0.1), a * 1e12, b * 1e-9, 5 + a - b, c > 0, c <= 0, a + 1e-4 * c])
    assert aliased_columns(x).tolist() == [True, False, False, True, False, True, False]
    with pytest.raises(ValueError, match=r"Columns \[0, 3, 5\] are aliased"):
        fit_logistic(x, a > 0)
