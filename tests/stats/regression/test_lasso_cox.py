import numpy as np
import pytest
from numpy.testing import assert_allclose

from radiomics_pipeline.stats.regression.lasso import cross_validate_lasso, lambda_grid, lasso_path
from radiomics_pipeline.stats.regression.lasso.cox import Cox


def cohort(seed, n=80, p=12, effect=1.0, times=8):
    """Synthetic patients, whose times take only a few values."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    log_time = np.log(rng.exponential(size=n)) - effect * (x[:, 0] - x[:, 1])
    return x, log_time.argsort().argsort() * times // n, rng.random(n) < 0.7, np.arange(n) % 5


def martingale_residuals(score, time, event, ties):
    """From the definition, one death at a time."""
    residuals = event.astype(float)
    for moment in np.unique(time[event]):
        dying = event & (time == moment)
        hazard = np.exp(np.where(time >= moment, score - score[time >= moment].max(), -np.inf))
        for k in range(dying.sum()):
            weights = hazard * (1 - dying * k / dying.sum() * (ties == "efron"))
            residuals -= weights / weights.sum()
    return residuals


def violation(x, time, event, ties, penalty, beta):
    """How far the Karush-Kuhn-Tucker conditions, which hold at the minimum and nowhere else, are from holding."""
    pull = martingale_residuals(x @ beta, time, event, ties) @ (x - x.mean(axis=0)) / x.std(axis=0) / len(x)
    return np.where(beta == 0, np.abs(pull) - penalty, np.abs(pull - penalty * np.sign(beta))).max()


@pytest.mark.parametrize("shape", ["tall", "wide"])
@pytest.mark.parametrize(("ties", "of_deviance", "of_beta"), [("breslow", 2e-5, 1e-5), ("efron", 1e-3, 1e-4)])
def test_matches_glmnet(from_r, shape, ties, of_deviance, of_beta):
    table, reference = from_r(f"survival/in_coxnet_{shape}.csv.gz"), from_r(f"survival/glmnet_cox_{shape}_{ties}.json")
    features, expected = table.iloc[:, 3:], reference["from_definition"]
    x, y, lambdas = features.to_numpy(float), Cox(table.time, table.event, ties), reference["fixed_lambda"]["lambda"]
    assert lambda_grid(x, y)[0] == pytest.approx(lambdas[0], abs=1e-8)
    result = cross_validate_lasso(x, y, table.foldid.to_numpy(), lambdas=lambdas)
    assert_allclose(result.cvm, expected["cvm"], rtol=0, atol=of_deviance)
    assert_allclose(result.cvsd, expected["cvsd"], rtol=0, atol=of_deviance)
    assert (result.index_min + 1, result.index_1se + 1) == (expected["index_min_1based"], expected["index_1se_1based"])
    assert set(features.columns[result.path.coefficients[result.index_min] != 0]) == set(expected["coef_min"])
    assert not result.path.coefficients[result.index_1se].any()

    cells, path = from_r(f"survival/glmnet_cox_{shape}_{ties}_path.csv.gz"), np.zeros_like(result.path.coefficients)
    path[cells.index_1based - 1, features.columns.get_indexer(cells.term)] = cells.coef
    gaps = np.abs((result.path.coefficients - path) * x.std(axis=0)).max(axis=1)
    assert gaps[: result.index_min + 1].max() < of_beta
    # At three of Efron's last lambdas glmnet stopped short of the minimum, which the definition shows.
    assert (gaps > of_beta).sum() <= (2 if ties == "efron" else 0) and gaps.max() < 1.2 * of_beta
    for at in np.flatnonzero(gaps > of_beta):
        data = x, table.time.to_numpy(), table.event.to_numpy() == 1, ties, lambdas[at]
        assert violation(*data, result.path.coefficients[at]) < 1e-8 < 1e-6 < violation(*data, path[at])


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("seed", range(12))
def test_optimal_under_ties_separation_and_outliers(seed, ties):
    n, times = [12, 40, 90][seed % 3], [1, 3, 10, 90][seed % 4]
    x, time, event, _ = cohort(seed, n, p=[5, 30][seed % 2], effect=[1, 1000][seed // 6], times=times)
    x[0, 2] = 1e6
    y = Cox(time, event, ties)
    path = lasso_path(x, y, lambda_grid(x, y, count=7, ratio=1e-3))
    for penalty, beta in zip(path.lambdas, path.coefficients, strict=True):
        assert violation(x, time, event, ties, penalty, beta) < 1e-7


def test_the_order_of_rows_changes_nothing():
    x, time, event, folds = cohort(0)
    rows = np.random.default_rng(1).permutation(len(x))
    first = cross_validate_lasso(x, Cox(time, event), folds, stop_early=True)
    second = cross_validate_lasso(x[rows], Cox(time, event)[rows], folds[rows], stop_early=True)
    assert_allclose(second.cvm, first.cvm, rtol=0, atol=1e-10)
    assert_allclose(second.path.coefficients, first.path.coefficients, rtol=0, atol=1e-7)


@pytest.mark.parametrize("wild", [7e6, -7e6, 1e100])
def test_a_wild_held_out_value_does_not_overflow(wild):
    x, time, event, folds = cohort(0)
    x[3, 0] = wild
    with np.errstate(all="raise"):
        result = cross_validate_lasso(x, Cox(time, event), folds, stop_early=True)
    assert (result.cvm > 0).all() and (result.cvm < 50).all() and np.isfinite(result.cvsd).all()


@pytest.mark.parametrize("deaths", [0, 1])
def test_folds_without_a_death_give_the_empty_model(deaths):
    x, time, _, folds = cohort(0)
    result = cross_validate_lasso(x, Cox(time, np.arange(len(x)) < deaths), folds, stop_early=True)
    assert np.isfinite(result.cvm).all() and not result.path.coefficients[result.index_1se].any()
