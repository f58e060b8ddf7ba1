from itertools import permutations

import numpy as np
import pytest

from radiomics_pipeline.stats.metrics import roc
from radiomics_pipeline.stats.survival.concordance import harrell, lead_over_chance, uno

KINDS = {
    "harrell": (harrell, np.inf),
    "harrell_to_36": (harrell, 36),
    "uno": (uno, np.inf),
    "uno_to_36": (uno, 36),
    "uno_to_60": (uno, 60),
}


def tied_cohort(n, seed=0):
    rng = np.random.default_rng(seed)
    return rng.integers(0, 8, n).astype(float), rng.integers(0, 2, n).astype(float), rng.integers(0, 11, n) / 3


@pytest.mark.parametrize("name", ["train", "external"])
def test_c_indices_errors_and_paired_tests_equal_r(from_r, name):
    rows = from_r("survival/in_survival_predictions.csv").query("set == @name")
    expected = from_r("survival/concordance.json")["sets"][name]
    time, event = rows["time"].to_numpy(float), rows["event"].to_numpy(float)
    for kind, (index, until) in KINDS.items():
        found = {model: index(time, event, rows[f"lp_{model}"].to_numpy(), until=until) for model in ("full", "base")}
        for model, c in found.items():
            r = expected[kind][model]
            counts = [r["counts"][count] for count in ("concordant", "discordant", "tied.x")]
            assert [c.value, c.error(), *c[2:5]] == pytest.approx([r["c"], r["se"], *counts], abs=1e-8, rel=0)
        test, r = found["full"].minus(found["base"]), expected[kind]
        assert test.difference == pytest.approx(roc.Estimate.normal(r["difference"], r["se_difference"]), abs=1e-8)
        assert test.p == pytest.approx(r["p"], abs=1e-8)
    c = harrell(time, event, rows["lp_full"].to_numpy())
    assert [c.value, 2 * c.error()] == pytest.approx(list(expected["rcorr_cens"].values()), abs=1e-8)


@pytest.mark.parametrize("n", [7, 64, 150])
def test_the_c_index_equals_a_count_over_all_pairs(n):
    time, event, score = tied_cohort(n)
    first = (event[:, None] == 1) & ((time[:, None] < time) | ((time[:, None] == time) & (event == 0)))
    right = first * (1 + np.sign(score[:, None] - score)) / 2
    value = right.sum() / first.sum()
    excess = right - value * first
    found = harrell(time, event, score)
    assert found.value == pytest.approx(value)
    assert found.influence == pytest.approx((excess + excess.T).sum(axis=1) / first.sum())


def test_the_interval_covers_in_small_test_sets():
    rng = np.random.default_rng(0)
    time, score = np.arange(36.0), rng.normal(size=(600, 36))
    found = [harrell(time, rng.integers(0, 2, 36), row).estimate() for row in score]
    assert 0.935 <= np.mean([lower <= 0.5 <= upper for _, lower, upper in found]) <= 0.975


def test_copies_of_a_patient_add_no_certainty():
    cohort, twice = tied_cohort(60), np.repeat(np.arange(60), 2)
    assert harrell(*(part[twice] for part in cohort)).estimate(twice) == pytest.approx(harrell(*cohort).estimate())


def test_two_levels_give_the_auc_and_a_constant_gives_a_half():
    time, y, score = tied_cohort(80)
    assert harrell(-y, np.ones(80), score).value == pytest.approx(roc.area(y, score))
    assert harrell(time, y, np.ones(80)).estimate() == uno(time, y, np.ones(80)).estimate() == (0.5, 0.5, 0.5)
    assert np.isnan(harrell(time, np.zeros(80), score).estimate()).all()


def test_perfect_order_is_tested_by_the_spread_over_all_permutations():
    time, event, score = np.array([1.0, 2, 2, 3, 4]), np.array([1.0, 1, 0, 0, 1]), np.array([3.0, 2, 1, 1, 0])
    spread = np.std([harrell(time, event, np.array(order)).value for order in permutations(score)])
    assert lead_over_chance(time, event, score) == pytest.approx((0.5, spread))
