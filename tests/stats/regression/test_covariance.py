import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from radiomics_pipeline.stats.regression.covariance import coefficient_covariance
from radiomics_pipeline.stats.regression.shrinkage import fit_ridge
from radiomics_pipeline.stats.regression.truncation import positive_means


def cohort(count=150):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(count, 3)) * [1, 10, 300] + [0, 60, 2000]
    return x, rng.binomial(1, expit(x[:, 0])).astype(float)


def reference(x, y, **how):
    return sm.GLM(y, sm.add_constant(x), family=sm.families.Binomial()).fit(tol=1e-13, **how)


def found(x, y, groups):
    return coefficient_covariance(x, sm.add_constant(x) @ reference(x, y).params, y, groups)


@pytest.mark.parametrize("rare", [4, 50])
def test_a_plain_fit_has_walds_covariance(rare):
    x, y = cohort()
    x, y[:2] = np.column_stack([x, np.arange(150) < rare]), (0, 1)
    assert found(x, y, np.arange(150)) == pytest.approx(reference(x, y).cov_params(), rel=1e-6)


def test_a_shrunk_fit_has_the_posteriors():
    x, y = cohort()
    penalties = 20 * x.var(axis=0)
    fit = fit_ridge(x, y, penalties)
    log_odds = fit.intercept + x @ fit.coefficients
    assert coefficient_covariance(x, log_odds, y, np.arange(150), 1 / penalties) == pytest.approx(fit.covariance)


def test_the_rows_of_a_patient_count_once():
    groups = np.repeat(np.arange(150), 3)
    x, y = (column[groups] for column in cohort())
    sandwich = reference(x, y, cov_type="cluster", cov_kwds={"groups": groups, "use_correction": False})
    assert found(x, y, 7 * groups) == pytest.approx(sandwich.cov_params() * 150 / 149, rel=1e-6)


@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize("level", [np.arange(150) == 0, np.arange(150) != 0], ids=["indicator", "reference"])
def test_the_only_patient_with_a_level_leaves_no_row_behind(level, rows):
    groups = np.repeat(np.arange(150), rows)
    x, y = cohort()
    design = np.column_stack([x, level])
    covariance = coefficient_covariance(design[groups], x[groups, 0], y[groups], groups)
    # This combination of the intercept and the level is 1 for that patient, and 0 for all others.
    alone = np.array([0, 0, 0, 0, 1]) if level[0] else np.array([1, 0, 0, 0, -1])
    exposed = np.linalg.solve(covariance, alone)
    assert exposed[1:4] == pytest.approx(0, abs=1e-3)


def test_with_about_a_column_for_each_patient_there_is_none():
    x = np.random.default_rng(0).normal(size=(20, 25))
    assert coefficient_covariance(x, np.zeros(20), np.arange(20) % 2.0, np.arange(20), np.ones(25)) is None


@pytest.mark.parametrize("correlation", [-0.9, 0, 0.6])
def test_several_slopes_are_the_mean_of_the_draws_above_zero(correlation):
    means, covariance = np.array([1.0, -0.3]), 0.25 * np.array([[1, correlation], [correlation, 1]])
    draws = np.random.default_rng(0).multivariate_normal(means, covariance, 200_000)
    assert positive_means(means, covariance) == pytest.approx(draws[(draws > 0).all(axis=1)].mean(axis=0), abs=0.01)
