import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import rankdata

from radiomics_pipeline.stats.screening.presorted import Presorted
from radiomics_pipeline.stats.screening.univariate import prune_correlated, t_test


def test_t_tests_match_r(from_r):
    table, expected = from_r("in_glmnet_wide.csv.gz"), from_r("univariate.csv")
    x, y = table[expected.term].to_numpy(), table.y.to_numpy()
    assert_allclose(t_test(x, y), [expected.welch_t, expected.welch_p], rtol=1e-8)
    assert_allclose(t_test(x, y, equal_variance=True)[1], expected.student_p, rtol=1e-8)


@pytest.mark.parametrize("equal_variance", [False, True])
def test_columns_without_variance(equal_variance):
    y = np.arange(10) < 3
    t, p = t_test(np.column_stack([np.full(10, 0.1), np.zeros(10), y]), y, equal_variance=equal_variance)
    assert t.tolist() == [0, 0, np.inf]
    assert p.tolist() == [1, 1, 0]


@pytest.mark.parametrize("limit", [0.3, 0.8, 0.95])
def test_pruning_matches_the_plain_greedy_loop(limit):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 4)) @ rng.normal(size=(4, 400)) + 0.3 * rng.normal(size=(60, 400))
    strength, r = rng.random(400), np.abs(np.corrcoef(x.T))
    kept = []
    for column in np.argsort(-strength):
        if (r[column, kept] <= limit).all():
            kept.append(column)
    assert prune_correlated(x, strength, limit).tolist() == kept


def test_pruning_no_columns():
    assert prune_correlated(np.empty((5, 0)), np.empty(0), 0.9).tolist() == []


@pytest.mark.parametrize("others", [0, 200])
@pytest.mark.parametrize(("excess", "kept"), [(-1e-10, True), (1e-10, False)])
def test_a_pair_at_the_limit_is_judged_in_double_precision(excess, kept, others):
    x = np.random.default_rng(0).normal(size=(500, others + 2))
    x[:, -1] = x[:, -1] / 2 - x[:, 0]
    limit = abs(np.corrcoef(x[:, 0], x[:, -1])[0, 1]) - excess
    assert (others + 1 in prune_correlated(x, -np.arange(others + 2), limit)) == kept


def test_presorted_ranks_are_those_of_the_subset_alone():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=40), rng.integers(0, 4, 40), np.ones(40), rng.normal(size=40)])
    rows, columns = rng.random(40) < 0.7, np.array([2, 0, 1])
    assert Presorted(x).ranks(rows, columns).tolist() == rankdata(x[rows][:, columns], axis=0).tolist()
