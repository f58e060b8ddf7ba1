import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit

from radiomics_pipeline.stats.regression.lasso import cross_validate_lasso, lambda_grid, lasso_path
from radiomics_pipeline.stats.regression.lasso.ordinal import ProportionalOdds


def cohort(seed, n=80, p=6, effect=1.0, levels=4):
    """Synthetic patients, whose levels are of unequal sizes."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    latent = effect * (x[:, 0] - x[:, 1]) + rng.logistic(size=n)
    return x, ((latent.argsort().argsort() / n) ** 1.5 * levels).astype(int), np.arange(n) % 5


def cumulative(level, intercepts, score):
    """The chances of each row's level or more, and of more."""
    padded = np.r_[np.inf, intercepts, -np.inf]
    return expit(padded[level] + score), expit(padded[level + 1] + score)


def log_loss(level, intercepts, score):
    return -np.log(np.subtract(*cumulative(level, intercepts, score))).mean()


def test_matches_a_general_optimiser():
    x, level, _ = cohort(0)
    z, penalty = (x - x.mean(axis=0)) / x.std(axis=0), 0.03

    def unpacked(values):
        """The first intercept, two gaps, and the coefficients' positive and negative parts."""
        return values[0] - np.r_[0, values[1:3].cumsum()], z @ (values[3:9] - values[9:])

    found = minimize(
        lambda values: log_loss(level, *unpacked(values)) + penalty * values[3:].sum(),
        np.r_[np.ones(3), np.zeros(12)],
        bounds=[(None, None)] + [(0.01, None)] * 2 + [(0, None)] * 12,
        jac="3-point",
        tol=1e-14,
    ).x
    path = lasso_path(z, ProportionalOdds(level), np.array([penalty]))
    assert 1 < np.count_nonzero(path.coefficients) < 6
    assert_allclose(path.coefficients[0], found[3:9] - found[9:], rtol=0, atol=1e-5)
    assert_allclose(path.intercepts[0], unpacked(found)[0], rtol=0, atol=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_optimal_under_separation_and_outliers(seed):
    n, levels = [14, 40, 150][seed % 3], [3, 4, 5, 7][seed % 4]
    x, level, _ = cohort(seed, n, p=[5, 40][seed % 2], effect=[1, 1000][seed // 6], levels=levels)
    x[0, 2] = 1e6
    y, z = ProportionalOdds(level), (x - x.mean(axis=0)) / x.std(axis=0)
    path = lasso_path(x, y, lambda_grid(x, y, count=7, ratio=1e-3))
    for penalty, intercepts, beta in zip(path.lambdas, path.intercepts, path.coefficients, strict=True):
        at_least, more = cumulative(level, intercepts, x @ beta)
        own, following = at_least * (1 - at_least) / (at_least - more), more * (1 - more) / (at_least - more)
        assert_allclose(np.bincount(level, own)[1:] / n, np.bincount(level, following)[:-1] / n, rtol=0, atol=1e-7)
        pull = (own - following) @ z / n
        assert np.abs(pull).max() < penalty + 1e-7
        assert_allclose(pull[beta != 0], penalty * np.sign(beta[beta != 0]), rtol=0, atol=1e-7)


def test_two_levels_give_the_binomial_lasso():
    x, level, folds = cohort(1, levels=2)
    ordinal, binomial = cross_validate_lasso(x, ProportionalOdds(level), folds), cross_validate_lasso(x, level, folds)
    assert_allclose(ordinal.cvm, binomial.cvm, rtol=0, atol=1e-8)
    assert_allclose(ordinal.path.coefficients, binomial.path.coefficients, rtol=0, atol=1e-8)
    assert_allclose(ordinal.path.intercepts[:, 0], binomial.path.intercepts, rtol=0, atol=1e-8)


def test_the_deviance_is_that_of_the_held_out_rows():
    x, level, folds = cohort(2)
    lambdas, losses = np.array([0.1, 0.02]), np.zeros(2)
    for held in (folds == fold for fold in range(5)):
        path = lasso_path(x[~held], ProportionalOdds(level[~held]), lambdas)
        losses += [log_loss(level[held], path.intercepts[at], x[held] @ path.coefficients[at]) for at in range(2)]
    assert_allclose(cross_validate_lasso(x, ProportionalOdds(level), folds, lambdas=lambdas).cvm, 2 * losses / 5, 1e-6)


@pytest.mark.parametrize("rare", [-1, 1.5, 9])
def test_a_level_that_a_fold_lacks_leaves_the_signal(rare):
    x, level, folds = cohort(3, effect=2)
    result = cross_validate_lasso(x, ProportionalOdds(np.r_[rare, level[1:]]), folds, stop_early=True)
    first, second = result.path.coefficients[result.index_min, :2]
    assert np.isfinite(result.cvm).all() and first > 0 > second


def test_one_level_gives_the_empty_model():
    x, level, folds = cohort(3)
    assert not cross_validate_lasso(x, ProportionalOdds(level * 0), folds).path.coefficients.any()
