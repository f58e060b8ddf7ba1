import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from radiomics_pipeline import InputError
from radiomics_pipeline.tables import read_table
from radiomics_pipeline.tables.cells.categories import find_levels, read_levels
from radiomics_pipeline.tables.cells.numbers import read_numbers
from radiomics_pipeline.tables.cells.values import parse_cell
from radiomics_pipeline.tables.headers.analytes import analyte_of
from radiomics_pipeline.tables.headers.names import split_header
from radiomics_pipeline.tables.headers.units import same_unit

NAN = np.nan


def table_of(cells, header="CEA", **others):
    return read_table(pd.DataFrame({"ID": [f"P{i}" for i in range(len(cells))], header: cells, **others}))


def numbers(cells, header="CEA", unit=None, **others):
    return read_numbers(table_of(cells, header, **others), header, unit)


@given(
    hundredths=st.integers(-(10**9), 10**9),
    marks=st.sampled_from([(".", ""), (",", ""), (".", ","), (",", "."), (",", "\u00a0"), (".", "'")]),
    limit=st.sampled_from(["", "<", ">", "≤", ">= ", "＜", "大于"]),
    unit=st.sampled_from(["", " ng/mL", "ng/ml", " µg/L"]),
    flag=st.sampled_from(["", "↑", " ↓", " H", " L", "(H)", "*", " 偏高"]),
    wide=st.booleans(),
)
def test_any_printed_result_reads_as_its_number(hundredths, marks, limit, unit, flag, wide):
    digits = f"{hundredths / 100:,.2f}".translate({ord("."): marks[0], ord(","): marks[1]})
    if wide:
        digits = digits.translate({code: code + 0xFEE0 for code in range(ord("0"), ord("9") + 1)})
    read = numbers([f" {limit}{digits}{unit}{flag}\t", "1"], "CEA (ng/mL)")
    assert (read.values[0], read.at_limit) == (hundredths / 100, bool(limit))


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_the_slow_way_is_as_exact_as_the_quick(value):
    assert numbers([repr(value), "1"]).values[0] == numbers([repr(value), "<1"]).values[0] == value


@given(st.text("0123456789.,-+eE <>/Lg²", max_size=8))
def test_a_cell_is_read_or_refused_and_never_dropped(cell):
    try:
        value = numbers([cell, "1"]).values[0]
    except InputError as error:
        assert "row 1, column CEA" in str(error)
    else:
        assert np.isfinite(value) == any(map(str.isdigit, cell))


@pytest.mark.parametrize(
    "cell",
    ["3-5", "1/2", "120/80", "5 6", "1.2.3", "1,23,4", "see note 2", "~5", "inf", "1e999", "1_0", "10²", "5+", "阴性"],
)
def test_what_is_no_number_is_refused(cell):
    assert parse_cell(cell) is None
    with pytest.raises(InputError, match=r"row 2, column CEA: .* is not a number"):
        numbers(["1", cell, "3"])


def test_missing_in_any_spelling():
    spellings = ["", " ", "/", "-", "N/A", "not done", "Not Done", "#N/A", "NULL", "未查", "无", "不详", "－", "nan"]
    np.testing.assert_array_equal(numbers(["2", *spellings]).values, [2] + [NAN] * len(spellings))


@pytest.mark.parametrize(
    ("cells", "neighbours", "expected"),
    [
        (["1,234", "12.5"], ["1", "1"], [1234, 12.5]),
        (["1,234", "12,5"], ["1", "1"], [1.234, 12.5]),
        (["1,234", "7"], ["2,5", "1"], [1.234, 7]),
        (["1,234", "7"], ["2.5", "1"], [1234, 7]),
        (["1.234", "1.000,5"], ["2,5", "1"], [1234, 1000.5]),
        (["1.234", "2.5"], ["2,5", "1"], [1.234, 2.5]),
        (["1,234", "7"], ["1", "1"], None),
        (["1.234", "7"], ["2,5", "1"], None),
        (["1.234", "12,5"], ["1", "1"], None),
    ],
)
def test_three_digits_after_a_mark_are_never_guessed(cells, neighbours, expected):
    if expected:
        assert numbers(cells, other=neighbours).values.tolist() == expected
    else:
        with pytest.raises(InputError, match="decimal mark or a thousands separator"):
            numbers(cells, other=neighbours)


def test_units_must_agree():
    assert numbers(["4 g/L", "5 g/l", "6"], "Albumin").unit == "g/L"
    assert numbers(["4.5×10⁹/L", "5 x10^9/L"], "WBC (10*9/L)").values.tolist() == [4.5, 5]
    for cells, header, unit, message in [
        (["41", "4.1 g/dL"], "Albumin (g/L)", None, "row 2.* is in g/dL, where g/L is expected"),
        (["41 g/L", "42 g/L", "4.1 g/dL"], "Albumin", None, "row 3.* is in g/dL"),
        (["41", "40", "4.1 g/dL"], "Albumin", None, "row 3.* most of its column has none"),
        (["4.1"], "Albumin [g/dL]", "g/L", "are in g/dL, where g/L is expected"),
    ]:
        with pytest.raises(InputError, match=message):
            numbers(cells, header, unit)


def test_units_of_one_size_are_one_unit():
    assert same_unit("ng/mL", "μg/L") and same_unit("U/mL", "kIU/L") and same_unit("10^9/L", "10³/µL")
    assert not (same_unit("mg/L", "mg/dL") or same_unit("mmol/L", "µmol/L") or same_unit("mm", "cm"))


@pytest.mark.parametrize(
    ("header", "parts"),
    [
        ("CEA（ng/mL）", ("CEA", "ng/mL")),
        ("CEA,（0-5）", ("CEA", None)),
        ("CEA [ng/mL] (<5.2)", ("CEA", "ng/mL")),
        ("CA19-9 (0-27 U/mL)", ("CA19-9", "U/mL")),
        ("Age, years", ("Age", "years")),
        ("BMI kg/m²", ("BMI", "kg/m2")),
        ("Death (180 days)", ("Death (180 days)", None)),
        ("T category, broad", ("T category, broad", None)),
    ],
)
def test_headers_give_their_unit(header, parts):
    assert split_header(header) == parts


def test_analytes_are_known_by_their_synonyms():
    expected = {
        "CA19-9": ["CA199", "ca 19-9 (U/mL)", "CA199（0-27）", "糖类抗原19-9(CA199)"],
        "neutrophil count": ["NEU#", "Neutrophils", "NEU (10^9/L)", "中性粒细胞(#)"],
        "neutrophil percentage": ["NEU%", "Neutrophils (%)", "中性粒细胞(%)"],
        "HCT": ["Hematocrit (%)"],
        None: ["NEU", "pT", "AG", "Albumin (urine)"],
    }
    assert {name: analyte_of(name) for names in expected.values() for name in names} == {
        name: analyte for analyte, names in expected.items() for name in names
    }


@pytest.mark.parametrize(
    "levels",
    [
        ("Tis", "T1", "T1a", "T2", "T3", "T4a", "T4b"),
        ("ypN0", "ypN1", "ypN3b"),
        ("0", "IA", "IB", "Ⅱ", "IIIC", "IV", "IX"),
        ("Stage I", "Stage II", "Stage IV"),
        ("-", "±", "+", "++", "3+"),
        ("low", "medium", "high"),
    ],
)
def test_stages_and_scales_are_ordered(levels):
    assert find_levels([*sorted(levels, reverse=True), "", "Nx"]) == (levels, True)


def test_a_minus_is_negative_only_beside_a_plus():
    assert find_levels(["+", "-", "/"])[0] == ("-", "+")
    assert find_levels(["Upper", "Lower", "-"]) == (("Lower", "Upper"), False)
    np.testing.assert_array_equal(read_levels(table_of(["-", "/"]), "CEA", ("-", "+")), [0, NAN])


def test_one_category_in_many_spellings():
    cells = ["Male", "Male", "MALE ", "Ｍａｌｅ", "M", "男", "male.", "Female", "Female", "f"]
    assert find_levels(cells) == (("Female", "Male"), False)
    assert read_levels(table_of(cells), "CEA", ("Female", "Male")).tolist() == [1] * 7 + [0] * 3
    with pytest.raises(InputError, match=r'row 1, column CEA: "1" is a category that the model never saw'):
        read_levels(table_of(["1"]), "CEA", ("Female", "Male"))
