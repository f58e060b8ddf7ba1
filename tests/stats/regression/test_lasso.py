import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit

from radiomics_pipeline.stats.regression.lasso import cross_validate_lasso, lambda_grid, lasso_path
from radiomics_pipeline.stats.screening.univariate import t_test


def cohort(seed, n=80, p=30, effect=1.5):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    return x, (rng.random(n) < expit(effect * (x[:, 0] - x[:, 1]))).astype(int), np.arange(n) % 5


def significant(x, y):
    return np.flatnonzero(t_test(x, y)[1] < 0.05)


def assert_optimal(x, y, path):
    """The Karush-Kuhn-Tucker conditions, which hold at the minimum and nowhere else."""
    varying = np.ptp(x, axis=0) > 0
    z = (x - x.mean(axis=0))[:, varying] / x.std(axis=0)[varying]
    assert not path.coefficients[:, ~varying].any()
    for penalty, intercept, beta in zip(path.lambdas, path.intercepts, path.coefficients, strict=True):
        error = y - expit(intercept + x @ beta)
        pull, signs = error @ z / len(y), np.sign(beta[varying])
        assert abs(error.mean()) < 1e-7
        assert np.abs(pull).max() < penalty + 1e-7
        assert_allclose(pull[signs != 0], penalty * signs[signs != 0], rtol=0, atol=1e-7)


@pytest.mark.parametrize(("shape", "file"), [("wide", "in_glmnet_wide.csv.gz"), ("tall", "in_glmnet_tall.csv")])
def test_matches_glmnet(from_r, shape, file):
    table, expected = from_r(file), from_r(f"glmnet_binomial_{shape}.json")["fixed_lambda"]
    features = table.drop(columns=["y", "foldid"])
    x, y = features.to_numpy(), table.y.to_numpy()
    result = cross_validate_lasso(x, y, table.foldid.to_numpy())
    assert_allclose(result.path.lambdas, expected["lambda"], rtol=1e-10)
    assert_allclose(result.cvm, expected["cvm"], rtol=0, atol=2e-4)
    assert_allclose(result.cvsd, expected["cvsd"], rtol=0, atol=2e-4)
    for index, chosen in ((result.index_min, expected["at_min"]), (result.index_1se, expected["at_1se"])):
        assert index + 1 == chosen["index_1based"]
        beta = result.path.coefficients[index]
        assert set(features.columns[beta != 0]) == set(chosen["coef"])
        standardised = [chosen["coef_standardised"].get(name, 0) for name in features]
        assert_allclose(beta * x.std(axis=0), standardised, rtol=0, atol=1e-5)
        assert_allclose(result.path.intercepts[index] + x @ beta, chosen["linear_predictor"], rtol=0, atol=1e-4)
    assert_optimal(x, y, result.path)

    early = cross_validate_lasso(x, y, table.foldid.to_numpy(), stop_early=True)
    assert (early.index_min, early.index_1se) == (result.index_min, result.index_1se)
    assert len(early.cvm) == len(early.path.lambdas) < 100
    assert_array_equal(early.cvm, result.cvm[: len(early.cvm)])


@pytest.mark.parametrize("seed", [*range(5), pytest.param(5, marks=pytest.mark.slow), *range(6, 12)])
def test_optimal_under_separation_twins_outliers_and_any_scale(seed):
    x, y, _ = cohort(seed, n=[12, 40, 150][seed % 3], p=[5, 60][seed % 2], effect=[1, 1000][seed // 6])
    x[0, 2] = 1e6
    x[:, 3] = x[:, 1] + 1e-4 * x[:, 3]
    x = np.column_stack([x, 3 - 2 * x[:, 0], np.full(len(y), 0.1)])
    x *= 10.0 ** np.random.default_rng(seed).integers(-9, 13, x.shape[1])
    path = lasso_path(x, y, lambda_grid(x, y, ratio=1e-4, count=[100, 7][seed % 4 // 2]))
    assert_optimal(x, y, path)
    assert not path.coefficients[:, -2].any()


def test_the_grid_starts_where_the_model_is_just_empty():
    x, y, _ = cohort(0)
    first = lambda_grid(x, y)[0]
    path = lasso_path(x, y, np.array([first, first * 0.9999]))
    assert np.count_nonzero(path.coefficients, axis=1).tolist() == [0, 1]
    assert path.intercepts[0] == pytest.approx(logit(y.mean()))


def test_the_screen_is_fitted_again_in_every_fold():
    x, y, folds = cohort(1)
    result = cross_validate_lasso(x, y, folds, screen=lambda rows: significant(x[rows], y[rows]))
    risks = np.empty((len(y), 100))
    for fold in range(5):
        train = folds != fold
        columns = significant(x[train], y[train])
        path = lasso_path(x[train][:, columns], y[train], result.path.lambdas)
        risks[~train] = expit(path.intercepts + x[~train][:, columns] @ path.coefficients.T)
        risks[~train, 0] = y[train].mean()
    assert_allclose(result.cvm, -2 * np.log(np.where(y[:, None], risks, 1 - risks)).mean(axis=0), atol=1e-4)
    assert set(np.flatnonzero(result.path.coefficients.any(axis=0))) <= set(significant(x, y))
    assert result.path.coefficients.shape == (100, 30)


@pytest.mark.parametrize("case", ["empty screen", "no columns", "constant columns"])
def test_nothing_to_fit_gives_the_prevalence(case):
    x, y, folds = cohort(2)
    x = {"empty screen": x, "no columns": x[:, :0], "constant columns": np.full_like(x, 0.1)}[case]
    result = cross_validate_lasso(x, y, folds, screen=(lambda rows: []) if case == "empty screen" else None)
    assert (result.index_min, result.index_1se) == (0, 0)
    assert not result.path.coefficients.any()
    assert_allclose(expit(result.path.intercepts), y.mean())


def test_a_fold_may_hold_the_only_event():
    x, _, folds = cohort(3)
    assert np.isfinite(cross_validate_lasso(x, np.arange(80) == 0, folds).cvm).all()


def test_noise_mostly_gives_the_empty_model():
    results = [
        cross_validate_lasso(x, y, folds, screen=lambda rows, x=x, y=y: significant(x[rows], y[rows]), stop_early=True)
        for x, y, folds in (cohort(seed, n=120, p=400, effect=0) for seed in range(20))
    ]
    assert sum(result.index_1se == 0 for result in results) >= 16


def test_bad_input_is_refused():
    x, y, folds = cohort(4)
    with pytest.raises(ValueError, match="falling order"):
        lasso_path(x, y, np.array([0.1, 0.2]))
    with pytest.raises(ValueError, match="other than 0 and 1"):
        lambda_grid(x, y + 1)
    with pytest.raises(ValueError, match="two folds"):
        cross_validate_lasso(x, y, folds * 0)
    with pytest.raises(ValueError, match="NaN or infinity"):
        cross_validate_lasso(np.where(x > 2, np.nan, x), y, folds)


@pytest.mark.slow
def test_the_run_that_compiles_gives_the_digits_of_later_runs(tmp_path):
    script = """
import numpy as np
from radiomics_pipeline.stats.regression.lasso import lambda_grid, lasso_path
x = np.random.default_rng(0).normal(size=(203, 40))
y = x[:, 0] + x[:, -1] > 0
print(lasso_path(x[:, :-1], y, lambda_grid(x[:, :-1], y)).coefficients.tolist())
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, later = (subprocess.check_output([sys.executable, "-c", script], env=environment) for _ in range(2))
    assert list(tmp_path.rglob("*.nbc"))
    assert first == later
