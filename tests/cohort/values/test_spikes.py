"""Codes for unknown, each beside the ordinary column that looks most like it. All columns are synthetic."""

import numpy as np
import pytest

from radiomics_pipeline.cohort.values.spikes import find_codes

N = 160
COLUMNS = {
    "size": lambda r: r.normal(45, 12, N).clip(8).round(1),
    "age": lambda r: r.integers(35, 85, N),
    "old age": lambda r: r.normal(78, 9, N).round().clip(50, 97),
    "bmi": lambda r: r.normal(24, 3.5, N).round(1),
    "cea": lambda r: r.lognormal(1, 0.6, N).round(2),
    "marker": lambda r: r.lognormal(4, 2.2, N).round(1),
    "platelets": lambda r: r.normal(230, 70, N).clip(20).round(),
    "yes or no": lambda r: r.integers(0, 2, N),
    "ecog": lambda r: r.choice(3, N, p=[0.45, 0.35, 0.2]),
    "cycles": lambda r: r.choice([0, 1, 2, 3, 4, 6, 8], N),
    "per cent": lambda r: r.choice([0, 1, 2, 5, 50, 80, 90, 95, 99], N),
    "skewed size": lambda r: r.lognormal(3.5, 0.5, N).round(),
    "blood loss": lambda r: (r.lognormal(5, 0.8, N) / 50).round() * 50,
    "two groups": lambda r: np.where(r.random(N) < 0.7, r.normal(30, 8, N), r.normal(900, 90, N)).round(),
    "stage": lambda r: r.integers(1, 5, N),
    "score to 9": lambda r: r.integers(0, 10, N),
    "product score": lambda r: r.integers(0, 4, N) * r.integers(0, 4, N),
    "gleason": lambda r: r.choice([6, 7, 8, 9], N, p=[0.4, 0.45, 0.02, 0.13]),
    "count": lambda r: r.negative_binomial(1, 0.4, N) * (r.random(N) < 0.5),
    "nodes": lambda r: r.negative_binomial(1, 0.12, N) * (r.random(N) < 0.6),
    "pack years": lambda r: r.normal(30, 10, N).clip(2).round() * (r.random(N) < 0.5),
    "three ways": lambda r: r.integers(-1, 2, N),
    "two ways": lambda r: r.choice([-1, 1], N),
    "change": lambda r: r.normal(2, 3, N).round(),
    "base excess": lambda r: r.normal(0, 3, N).round(1),
    "fat": lambda r: r.normal(-90, 12, N).round(),
    "saturation": lambda r: (100 - r.poisson(2.5, N)).clip(max=99),
}


def column(name, seed, *codes):
    values = COLUMNS[name](np.random.default_rng(seed)).astype(float)
    added = [value for value, count in codes for _ in range(count)]
    values[: len(added)] = added
    return values


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        *(("size", [(code, count)]) for code in (999, 9999, 888, 999.9, -1, -9, -99) for count in (1, 2, 20, 130)),
        ("size", [(999, 10), (888, 5)]),
        ("size", [(999, 10), (-1, 5)]),
        ("bmi", [(99, 12)]),
        ("bmi", [(99, 1)]),
        ("cea", [(999, 20)]),
        ("cea", [(9999, 1)]),
        ("marker", [(-999, 29)]),
        ("yes or no", [(9, 1)]),
        ("yes or no", [(9, 120)]),
        ("yes or no", [(8, 4), (9, 10)]),
        ("yes or no", [(99, 10)]),
        ("stage", [(9, 15)]),
        ("stage", [(9, 5), (99, 5)]),
        ("stage", [(-1, 15)]),
        ("three ways", [(-9, 6)]),
        ("base excess", [(-99, 6)]),
        ("base excess", [(999, 6)]),
        ("nodes", [(999, 12)]),
    ],
)
def test_unmistakable_codes(name, codes):
    for seed in range(5):
        found = find_codes(column(name, seed, *codes))
        assert {(code.value, code.sure) for code in found} == {(value, True) for value, _ in codes}


@pytest.mark.parametrize(
    ("name", "value"),
    [("age", 99), ("size", 99), ("platelets", 999), ("marker", 999), ("age", 1000), ("bmi", 0), ("nodes", -1)],
)
def test_a_heap_that_may_be_a_code_is_never_passed_over(name, value):
    for seed in range(5):
        assert [code.value for code in find_codes(column(name, seed, (value, 20)))] == [value]


def test_a_typing_error_above_a_code_does_not_hide_it():
    assert [code.value for code in find_codes(column("size", 0, (999, 20), (4500, 1)))] == [999]


def test_two_small_negative_codes_in_a_count_are_doubted():
    assert [code.value for code in find_codes(column("nodes", 0, (-1, 10), (-2, 5)))] == [-2, -1]


def test_a_short_column_of_changes_keeps_its_negative_values():
    assert not [seed for seed in range(20) if find_codes(column("change", seed)[:30])]


def test_zero_is_a_code_only_where_nobody_has_none():
    assert [code.sure for code in find_codes(column("age", 0, (0, 1)), never_zero=True)] == [True]
    assert not find_codes(np.arange(N) % 17.0, never_zero=True)


@pytest.mark.parametrize("name", COLUMNS)
def test_ordinary_columns_hold_no_code(name):
    assert not [seed for seed in range(40) if find_codes(column(name, seed))]


@pytest.mark.parametrize("ceiling", [999, 1000, 9999])
def test_a_ceiling_is_a_measurement(ceiling):
    assert not [seed for seed in range(40) if find_codes(column("marker", seed).clip(2, ceiling))]


@pytest.mark.parametrize(("name", "count"), [("age", 1), ("age", 2), ("old age", 3), ("platelets", 3)])
def test_a_true_99_is_a_measurement(name, count):
    assert not [seed for seed in range(20) if find_codes(column(name, seed, (99, count)))]


@pytest.mark.parametrize(
    ("name", "codes", "slips"),
    [
        *(("size", [(999, 12)], slips) for slips in ([450], [120, 300, 700], [450, 460, 520, 610], [1200, 2500, 4500])),
        ("size", [(999, 2)], [450]),
        ("size", [(999, 12), (990, 1)], []),
        ("size", [(999, 12), (991, 6)], []),
        ("size", [(989, 2), (990, 2), (998, 1)], []),
        ("size", [(777, 8), (999, 8), (-7, 5), (-50, 5)], [450]),
        ("size", [(-1, 12)], [-45, -30]),
        *(("size", [(code, 8)], [450]) for code in (666, 777, 1000, -7, -100)),
        ("skewed size", [(999, 12)], [450]),
        ("skewed size", [(1000, 12)], []),
        ("age", [(200, 8), (300, 4)], [650]),
        ("age", [(99, 20)], [650]),
        ("bmi", [(0, 12)], [-24, 2.2]),
        ("cea", [(999, 20)], [450]),
        *(("ecog", [(code, 8)], slips) for code in (6, 7, 8, 9, 88, 98) for slips in ([], [22])),
        ("stage", [(8, 10)], []),
    ],
)
def test_other_far_cells_hide_no_code(name, codes, slips):
    for seed in range(5):
        found = find_codes(column(name, seed, *codes, *((slip, 1) for slip in slips)))
        assert {code.value for code in found} == {value for value, _ in codes}


def test_a_marker_that_is_seldom_raised_keeps_its_ceiling():
    for seed in range(20):
        assert not find_codes(column("cea", seed, (60, 1), (400, 1), (1000, 4)), marker=True)


def test_a_product_score_without_a_4_holds_no_code():
    assert not find_codes(np.repeat([0.0, 1, 2, 3, 6, 9], [20, 4, 8, 7, 6, 5]))
