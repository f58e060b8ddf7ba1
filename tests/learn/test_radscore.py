import numpy as np
import pytest
from cohorts import feature_names, signal_cohort
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from radiomics_pipeline.learn.folds import stratified_folds, stratified_holdout
from radiomics_pipeline.learn.radscore import RadScoreTransformer


@pytest.fixture(scope="module")
def cohort():
    table = signal_cohort()
    return table[feature_names(30)].to_numpy(), table["LN"].to_numpy()


def test_the_score_is_centred_lasso_log_odds(cohort):
    x, y = cohort
    fitted = RadScoreTransformer().fit(x, y)
    log_odds = x @ fitted.lasso_.path.coefficients[fitted.lambda_index_]
    assert {0, 1, 2} <= set(fitted.support_)
    assert fitted.transform(x)[:, 0] == pytest.approx(log_odds - log_odds.mean())


def test_cross_fitted_scores_come_from_the_other_folds(cohort):
    x, y = cohort
    transformer = RadScoreTransformer()
    held = stratified_folds(y, np.arange(len(y)), 5, 0) == 2
    expected = clone(transformer).fit(x[~held], y[~held]).transform(x[held])
    assert transformer.fit_transform(x, y)[held] == pytest.approx(expected)


def test_units_constants_and_copies_change_nothing(cohort):
    x, y = cohort
    rounding_error = 5 + 1e-15 * y[:, None]
    awkward = np.hstack([x * np.geomspace(1e-9, 1e13, 30), x[:, :3], rounding_error, np.full((len(y), 1), np.nan)])
    plain = RadScoreTransformer().fit(x, y).transform(x)
    assert RadScoreTransformer().fit(awkward, y).transform(awkward) == pytest.approx(plain, abs=1e-5)


@given(st.integers(2, 40), st.integers(2, 40), st.integers(2, 10), st.integers(0, 1000))
def test_folds_are_stratified(events, others, count, seed):
    y = np.repeat([1.0, 0.0], [events, others])
    folds = stratified_folds(y, np.arange(len(y)), count, seed)
    assert folds.max() + 1 == min(count, events, others)
    assert all(np.ptp(np.bincount(folds[y == outcome], minlength=folds.max() + 1)) <= 1 for outcome in (0, 1))


def test_the_holdout_is_stratified():
    y = np.repeat([1.0, 0.0], [100, 64])
    held = stratified_holdout(y, np.arange(164), 0.3, 0)
    assert (held.sum(), y[held].sum()) == (49, 30)


def test_a_holdout_takes_its_share_of_each_of_several_strata():
    strata = np.repeat([0, 1, 2, 3], [50, 30, 10, 20])
    held = stratified_holdout(strata, np.arange(len(strata)), 0.3, 0)
    assert np.bincount(strata[held]).tolist() == [15, 9, 3, 6]
