import datetime
import struct

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from radiomics_pipeline import InputError
from radiomics_pipeline.outcomes.kinds import read_outcome
from radiomics_pipeline.tables import read_table
from radiomics_pipeline.tables.join.matching import join


def save(path, columns, labels=None):
    """Stata files are written by pandas, which shares no code with the reader."""
    frame = pd.DataFrame(columns)
    if path.suffix == ".dta":
        frame.to_stata(path, write_index=False, version=118, value_labels=labels)
    else:
        pyreadstat.write_sav(frame, path, variable_value_labels=labels, compress=path.suffix == ".zsav")
    return path


@pytest.mark.parametrize("suffix", [".sav", ".zsav", ".dta"])
@pytest.mark.parametrize(
    ("values", "labels", "expected"),
    [
        ([1, 2, 2, 9], {1: "男", 2: "女", 9: "不详"}, "男,女,女,"),
        ([0, 1, 0, 1], {0: "-", 1: "+"}, "-,+,-,+"),
        ([-1, 1, 0, 1], {-1: "worse", 0: "same", 1: "better"}, "worse,better,same,better"),
        ([1, 2, 3, 4], {1: "Upper", 2: "Middle", 3: "Lower"}, "Upper,Middle,Lower,4"),
        ([3.5, 999, 4, 12], {999: "unknown"}, "3.5,,4,12"),
        ([3.5, 998, -9, 12], {998: "sample clotted", -9: "lost"}, "3.5,,,12"),
        ([1, 9, 4, 2], {9: "Don't know"}, "1,,4,2"),
        ([60, 99, 71, 45], {99: "99 or older"}, "60,99,71,45"),
        ([0, 20, 5, 0], {0: "none"}, "0,20,5,0"),
        ([0, 0, 0, 0], {0: "none"}, "0,0,0,0"),
        ([0, 10, 5, 0], {0: "no pain", 10: "worst pain"}, "0,10,5,0"),
    ],
)
def test_value_labels(tmp_path, suffix, values, labels, expected):
    path = save(tmp_path / f"胃癌{suffix}", {"ID": ["007", "b", "c", "d"], "变量": values}, {"变量": labels})
    table = read_table(path, encoding="gbk")
    assert (table.ids(), table.text("变量")) == (["007", "b", "c", "d"], expected.split(","))


@pytest.mark.parametrize("suffix", [".sav", ".dta"])
@pytest.mark.parametrize(
    "labels", [{1: "Yes", 0: "No"}, {1: "Yes", 2: "No"}, {2: "阳性", 1: "阴性"}, {0: "Yes", 1: "No"}]
)
def test_an_outcome_follows_its_labels(tmp_path, suffix, labels):
    yes, no = labels
    table = read_table(save(tmp_path / f"t{suffix}", {"LN": [yes, no, no]}, {"LN": labels}))
    assert read_outcome(join([table]), "LN").as_binary().tolist() == [1, 0, 0]


def test_what_spss_declares(tmp_path):
    columns = {"size": [2.5, 99, 950, 7], "site": ["a", "zz", "b", "a"], "wall": [3, 1, 2, 1]}
    pyreadstat.write_sav(
        pd.DataFrame(columns | {"seen": [datetime.date(2021, 3, 4)] * 4}),
        tmp_path / "t.sav",
        missing_ranges={"size": [99, {"lo": 900, "hi": 999}], "site": ["zz"]},
        variable_value_labels={"site": {"a": "Antrum", "b": "Body"}, "wall": {2: "muscle", 1: "mucosa", 3: "fat"}},
        variable_measure={"wall": "ordinal"},
        variable_format={"seen": "SDATE10"},
        column_labels={"size": "Size after surgery"},
    )
    table = read_table(tmp_path / "t.sav")
    assert table.text("size") == ["2.5", "", "", "7"]
    assert table.text("site") == ["Antrum", "", "Body", "Antrum"]
    assert table.text("seen")[0] == "2021-03-04"
    assert table.orders == {"wall": ("mucosa", "muscle", "fat")}
    assert table.descriptions == {"size": "Size after surgery"}


def test_statas_missing_codes(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"n": [1, 2, 3, 4], "size": [2.5, "a", "z", 7.0]}),
        tmp_path / "t.dta",
        missing_user_values={"size": ["a", "z"]},
        variable_value_labels={"size": {"a": "clotted"}},
    )
    assert read_table(tmp_path / "t.dta").text("size") == ["2.5", "", "", "7"]


@pytest.mark.parametrize("version", [114, 117, 118])
def test_statas_dates_and_short_floats(tmp_path, version):
    steps = ["td", "tc", "tm", "tq", "th"]
    frame = pd.DataFrame(dict.fromkeys(steps, pd.to_datetime(["2021-07-01", None])))
    frame = frame.assign(CEA=np.float32([1.2, 1234.56]), site=["Région", "Größe"])
    frame.to_stata(tmp_path / "t.dta", write_index=False, version=version, convert_dates={s: s for s in steps})
    table = read_table(tmp_path / "t.dta")
    assert [table.text(step) for step in steps] == [["2021-07-01", ""]] * 5
    assert (table.text("CEA"), table.text("site")) == (["1.2", "1234.56"], ["Région", "Größe"])


def test_chinese_in_a_stata_file_from_before_unicode(tmp_path):
    sites = [site.encode("gbk").decode("latin-1") for site in ("胃窦", "贲门")]
    pd.DataFrame({"site": sites}).to_stata(tmp_path / "t.dta", write_index=False, version=114)
    with pytest.raises(InputError, match="--encoding"):
        read_table(tmp_path / "t.dta")
    assert read_table(tmp_path / "t.dta", encoding="gbk").text("site") == ["胃窦", "贲门"]


@pytest.mark.parametrize(
    ("rows", "finding"), [(2 * 10**8, "over 100,000,000 cells"), (10**7, "too short"), (5, "SPSS")]
)
def test_a_file_that_states_more_rows_than_it_holds(tmp_path, rows, finding):
    path = save(tmp_path / "t.sav", {"x": [1.5, 2.5]})
    content = path.read_bytes()
    path.write_bytes(content[:80] + struct.pack("<i", rows) + content[84:])
    with pytest.raises(InputError, match=finding):
        read_table(path)


def test_a_stata_file_that_lost_its_labels_is_refused(tmp_path):
    path = save(tmp_path / "t.dta", {"LN": [0, 1]}, {"LN": {0: "Yes", 1: "No"}})
    path.write_bytes(path.read_bytes().partition(b"<lbl>")[0])
    with pytest.raises(InputError, match="its end is missing"):
        read_table(path)
