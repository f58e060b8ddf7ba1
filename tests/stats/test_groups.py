import numpy as np
import pandas as pd
import pytest
from scipy.stats import kstest, zscore

from radiomics_pipeline.predictor import Input
from radiomics_pipeline.stats.groups import chi_square, compare_counts, compare_numbers, looks_normal
from radiomics_pipeline.study.evaluate.baseline import baseline_table


@pytest.mark.parametrize(
    ("counts", "p"), [([[81, 29, 39], [170, 64, 51]], 0.1277), ([[202, 69, 80], [49, 24, 10]], 0.0398)]
)
def test_published_chi_square_p(counts, p):
    assert compare_counts(np.array(counts))[:2] == ("Chi-square", pytest.approx(p, abs=5e-5))


def test_published_chi_square_statistic():
    assert chi_square(np.array([[278, 106], [57, 439]]))[0] == pytest.approx(340.521, abs=5e-4)


def test_small_counts_take_fishers_test():
    # Fisher's tea tasting: 34 of the 70 tables are as extreme.
    assert compare_counts(np.array([[3, 1], [1, 3]])) == (
        "Fisher",
        pytest.approx(34 / 70),
        pytest.approx(0.5 / 0.1875**0.5),
    )
    # Of the 90 ways to deal three pairs into three groups of two, 6 keep every pair together.
    assert compare_counts(2 * np.eye(3, dtype=int)).p == pytest.approx(6 / 90, abs=0.01)


def test_two_groups_match_r(data):
    table = pd.read_csv(data / "r-reference/in_glmnet_wide.csv.gz")
    reference = pd.read_csv(data / "r-reference/univariate.csv", index_col=0).iloc[::7]
    for name, row in reference.iterrows():
        groups = [table[name][table["y"] == outcome].to_numpy() for outcome in (1, 0)]
        assert compare_numbers(groups, normal=True).p == pytest.approx(row["welch_p"], rel=1e-8)
        assert compare_numbers(groups, normal=False).p == pytest.approx(row["mw_p"], rel=1e-8)


def test_normality_follows_lilliefors():
    rng = np.random.default_rng(0)
    samples = [rng.gamma(rng.uniform(2, 30), size=rng.integers(20, 300)) for _ in range(200)]
    # Stephens (1974): the modified distance passes 0.895 in 5% of normal samples.
    distances = [kstest(zscore(x, ddof=1), "norm")[0] * (len(x) ** 0.5 - 0.01 + 0.85 / len(x) ** 0.5) for x in samples]
    judged = [(looks_normal(x), d < 0.895) for x, d in zip(samples, distances, strict=True) if abs(d - 0.895) > 0.02]
    assert all(ours == theirs for ours, theirs in judged)
    assert {ours for ours, _ in judged} == {True, False}


def test_a_baseline_table_by_hand():
    inputs = [Input(name="Age"), Input(name="Sex", kind="categorical", levels=("F", "M"))]
    values = {
        "Age": np.array([1, 2, 3, 4, 5, 3, 4, 5, 6, 7, np.nan]),
        "Sex": np.array([0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 0.0]),
    }
    table = baseline_table(inputs, values, {"a": np.arange(5), "b": np.arange(5, 11)})
    assert table.iloc[:, :4].to_numpy().tolist() == [
        ["Age", "mean (SD)", "3 (1.58)", "5 (1.58)"],
        ["Sex", "F", "4 (80.0%)", "1 (16.7%)"],
        ["Sex", "M", "1 (20.0%)", "5 (83.3%)"],
    ]
    assert table.loc[0, ["missing", "test", "smd"]].tolist() == [1, "Welch's t", pytest.approx(2 / 2.5**0.5)]
