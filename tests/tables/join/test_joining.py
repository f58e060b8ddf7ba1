import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline import InputError
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.tables import read_table
from radiomics_pipeline.tables.join.matching import join


def joined(*tables, **options):
    return join([read_table(pd.DataFrame(table)) for table in tables], **options)


def values(result, column, **kind):
    return result.read(column, Input(name=column, **kind)).values.tolist()


def test_ids_match_exactly_and_near_misses_are_pointed_out():
    result = joined({"ID": ["P1", "P10", "007", "X"], "a": [1, 2, 3, 4]}, {"id": ["P10", "7", "P1"], "b": [20, 30, 10]})
    assert result.ids == ["P1", "P10", "007", "X", "7"]
    assert values(result, "b")[:2] == [10, 20]
    assert result.unmatched == {
        "007": 'not in table 2, which has "7"',
        "X": "not in table 2",
        "7": 'not in table 1, which has "007"',
    }
    with pytest.raises(InputError, match=r'No ID is in every one .* "007" against "7"'):
        joined({"ID": ["007"], "a": [1]}, {"ID": [7], "b": [1]})


def test_a_column_in_two_tables_must_agree():
    first = {"ID": ["A", "B"], "Age": ["61", ""], "LN": ["yes", "no"], "a": [1, 2]}
    result = joined(first, {"ID": ["A", "B"], "AGE (years)": [61.0, 70.0], "LN": [1, 0], "b": [1, 2]})
    assert (values(result, "Age"), result.text("LN")) == ([61, 70], ["yes", "no"])
    with pytest.raises(InputError, match=r'A: .*column Age \("61"\) differs from .*\("62"\)'):
        values(joined(first, {"ID": ["A"], "Age": [62]}), "Age")


def test_two_names_under_one_id_are_refused_without_printing_them():
    with pytest.raises(InputError, match="column Name differs") as refusal:
        joined({"ID": ["A"], "Name": ["First"], "a": [1]}, {"ID": ["A"], "Name": ["Second"], "b": [1]})
    assert "First" not in str(refusal.value)


def test_like_tables_are_stacked(tmp_path):
    (tmp_path / "north.csv").write_text("ID,CEA (ng/mL),Age\n1,2.5,50\n,3.5,51\n")
    (tmp_path / "south.csv").write_text("age;id;CEA (µg/L)\n60;1;4,5\n61;S2;5,5\n", encoding="utf-8")
    result = join([read_table(tmp_path / name) for name in ("north.csv", "south.csv")])
    assert result.labels.to_numpy().tolist() == [["1", "north"], ["row-2", "north"], ["1", "south"], ["S2", "south"]]
    assert values(result, "CEA (ng/mL)") == [2.5, 3.5, 4.5, 5.5]
    assert result.text("source") == ["north", "north", "south", "south"]


def test_stacks_join_with_other_tables():
    result = joined({"ID": ["A"], "a": [1]}, {"ID": ["B", "A"], "b": [5, 6]}, {"ID": ["B"], "a": [2]})
    assert (values(result, "a"), values(result, "b"), result.unmatched) == ([1, 2], [6, 5], {})


def test_stacking_refuses_other_units_and_the_same_patients():
    with pytest.raises(InputError, match="are in g/dL, where g/L"):
        values(joined({"ID": ["A"], "Alb (g/L)": [41]}, {"ID": ["B"], "Alb (g/dL)": [4.1]}), "Alb (g/L)")
    table = {"ID": ["A", "B"], "a": [1, 2]}
    with pytest.raises(InputError, match="2 identical rows"):
        joined(table, table)


def test_repeated_results_are_averaged_only_on_request():
    table = {"ID": ["A", "A", "A", "B"], "CEA": [1, np.nan, 4, 7], "Sex": ["M", "", "F", "F"], "LN": [1, 0, 1, 1]}
    with pytest.raises(InputError, match="repeated: average"):
        joined(table)
    result = joined(table, repeats=True)
    assert values(result, "CEA") == [2.5, 7]
    for read in (lambda: values(result, "Sex", levels=("F", "M")), lambda: result.text("LN")):
        with pytest.raises(InputError, match=r"A: .* differs from"):
            read()
    with pytest.raises(InputError, match="Fill the ID down"):
        joined({"ID": ["A", "", "B", ""], "CEA": [1, 2, 3, 4]}, repeats=True)
