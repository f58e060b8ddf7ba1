import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest

from radiomics_pipeline import InputError
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.tables import read_table, write_csv
from radiomics_pipeline.tables.cells.numbers import read_numbers
from radiomics_pipeline.tables.columns.kinds import describe
from radiomics_pipeline.tables.join.matching import join

CLEAN = "ID,Site,CEA (ng/mL)\n007,Fundus,1.25\n010,Antrum,\nP1,Fundus,1000.5\n"
HEADER, *ROWS = CLEAN.splitlines()


def assert_clean(table):
    assert table.ids() == ["007", "010", "P1"]
    assert table.text(table.find("Site")) == ["Fundus", "Antrum", "Fundus"]
    read = read_numbers(table, table.find("CEA (ng/mL)"))
    np.testing.assert_array_equal(read.values, [1.25, np.nan, 1000.5])
    assert read.unit.lower() == "ng/ml"


TEXTS = {
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "unit repeated in a row": CLEAN.replace("\n", "\n,,ng/mL\n", 1),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal comma": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "spaces": 'ID Site "CEA (ng/mL)"\n007 Fundus 1.25\n010  Antrum NA\nP1 Fundus 1000.5\n',
    "padded and quoted": '"ID", "Site", "CEA (ng/mL)"\n"007", "Fundus", "1.25"\n010 , Antrum , \nP1,Fundus,"1,000.5"',
    "titles": "Results, 2024\nExported by:,lab,\n\n" + CLEAN,
    "groups above": "Patient,,Laboratory\n" + CLEAN,
    "units row": "ID,Site,CEA\n,,ng/mL\n" + "\n".join(ROWS),
    "dashes for units": "\n".join([HEADER, ",-,-", *ROWS]),
    "gaps": "\n".join([HEADER, "", ROWS[0], ",,", "  ", *ROWS[1:], ",,", "", ""]),
    "footer": CLEAN + "Total,,1001.75\n* as measured before surgery\n",
    "header again": "\n".join([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "index": "\n".join(f"{index},{line}," for index, line in zip(["", 5, 6, 7], CLEAN.splitlines(), strict=True)),
    "trailing separator": "\n".join([HEADER, *(f"{row}," for row in ROWS)]),
    "other spelling": CLEAN.replace(HEADER, " id ,ＳＩＴＥ,cea（NG/ML）"),
}


@pytest.mark.parametrize("form", TEXTS)
def test_text_as_people_save_it(tmp_path, form):
    (tmp_path / "labs.txt").write_bytes(TEXTS[form].encode())
    assert_clean(read_table(tmp_path / "labs.txt"))


@pytest.mark.parametrize(
    ("encoding", "word", "named"),
    [
        ("utf-8-sig", "胃窦", None),
        ("utf-16", "胃窦", None),
        ("gbk", "胃窦", None),
        ("cp1252", "Région pylorique", None),
        ("cp1252", "Größe", "cp1252"),
        ("shift_jis", "胃角", "shift_jis"),
    ],
)
def test_encodings(tmp_path, monkeypatch, encoding, word, named):
    monkeypatch.setattr("locale.getencoding", lambda: "UTF-8")
    (tmp_path / "labs.CSV.GZ").write_bytes(gzip.compress(CLEAN.replace("Antrum", word).encode(encoding)))
    table = read_table(tmp_path / "labs.CSV.GZ", encoding=named)
    assert (table.columns[0], table.text("Site")[1]) == ("ID", word)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1.25", "1,25"), "row 2 has 4 cells, and the header has 3"),
        (CLEAN.replace("010,Antrum,", "010,4.5"), "row 3 has 2 cells"),
        (CLEAN.replace("1.25", '"1.25'), "line 2: a quotation mark"),
        (CLEAN.replace("Site", "ID"), 'two columns named "ID"'),
        (HEADER, "holds no rows"),
        ("", "holds no rows"),
        ("Title\n\n" + CLEAN.replace("\nP1", "\n\n007"), 'row 7, column ID: the ID "007" is also in row 4'),
    ],
)
def test_broken_tables_name_the_place(tmp_path, text, message):
    (tmp_path / "labs.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "labs.csv").ids()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_workbooks_and_parquet(tmp_path):
    rows = [["Results"], [], [None, *HEADER.split(",")], [None, "007", "Fundus", 1.25], [None, "010", "Antrum", "/"]]
    rows.append([None, "P1", "Fundus", 1000.5])
    path = tmp_path / "labs.xlsx"
    workbook(path, Notes=[["Exported from the laboratory"]], Labs=rows, Codes=[["Code", "Meaning"], ["F", "Fundus"]])
    assert_clean(read_table(path))
    assert read_table(path).where(0, "Site") == "labs.xlsx, row 4, column Site"
    workbook(path, Early=rows, Late=rows)
    assert_clean(read_table(f"{path}:late"))
    with pytest.raises(InputError, match=r"sheets Early, Late\. Choose one, as in labs\.xlsx:Early"):
        read_table(path)
    frame = pd.DataFrame(
        {"ID": ["007", "010", "P1"], "Site": ["Fundus", "Antrum", "Fundus"], "CEA (ng/mL)": [1.25, None, 1000.5]}
    )
    frame.set_index("ID").astype({"Site": "category"}).to_parquet(tmp_path / "labs.parquet")
    assert_clean(read_table(tmp_path / "labs.parquet"))
    path.write_bytes(b"PK not a workbook")
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read_table(path)


def test_opendocument_is_refused_by_name(tmp_path):
    (tmp_path / "labs.ods").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"labs\.ods is an OpenDocument file.* \.xlsx"):
        read_table(tmp_path / "labs.ods")


def test_written_text_stays_text_and_reads_back(tmp_path):
    ids = ["=cmd()", "@SUM(A1)", "-A1", "+86 1", "++", "-5"]
    values = [0.1 + 0.2, 1.0, np.nan, 1e22, -5e-324, 1 / 3]
    write_csv(pd.DataFrame({"ID": ids, "=x": values}), tmp_path / "out.csv")
    written = pd.read_csv(
        tmp_path / "out.csv", dtype={"ID": str}, converters={"'=x": lambda cell: float(cell or "nan")}
    )
    assert written["ID"].tolist() == [f"'{case}" for case in ids[:4]] + ids[4:]
    np.testing.assert_array_equal(written["'=x"], values)
    assert read_table(tmp_path / "out.csv").ids() == ids


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("Patient name", ["A", "B"] * 15, "identifies patients"),
        ("住院号", range(30), "identifies patients"),
        ("Ref", [4100000 + 37 * i for i in range(30)], "identifies patients"),
        ("Ref", range(1, 31), "labels"),
        ("Scan ID", [1, 5] * 15, "labels"),
        ("Seen", ["2021-03-04", "31/01/2024", "3 Jan 2020"] * 10, "dates"),
        ("Seen", [20210304, 20191231] * 15, "dates"),
        ("Surgery date", [44259, 44260] * 15, "dates"),
        ("File", ["a/b.nii.gz", "C:\\scans\\b"] * 15, "paths"),
        ("Who", [f"Person {chr(65 + i % 18)}" for i in range(30)], "free text"),
        ("original_glcm_Id", [0.2, 0.3] * 15, "continuous"),
        ("凝血酶原时间", [11.2, 13.0] * 15, "continuous"),
        ("Platelets", [150000 + 7000 * i for i in range(30)], "continuous"),
        ("Comorbidity index", [1, 5] * 15, "continuous"),
        ("CEA", ["1", "2", "see note"] * 10, "continuous"),
        ("CEA", ["normal"] * 20 + [str(5.5 + i) for i in range(10)], "continuous"),
        ("HER2", ["0", "0", "0", "1+", "3+"] * 6, "ordered"),
        ("Site", ["Upper", "Lower"] * 15, "categorical"),
    ],
)
def test_kinds_of_column(header, cells, expected):
    found = describe(join([read_table(pd.DataFrame({header: list(cells), "x": 1}))]), header)
    assert (found.kind if isinstance(found, Input) else found) == expected


def read_by_hand(cell):
    return np.nan if pd.isna(cell) or cell == "/" else float(str(cell).strip().lstrip("<>"))


@pytest.mark.parametrize(
    ("name", "sheet", "text"),
    [("ovarian-labs/raw_data.xlsx", "All Raw Data", []), ("gastric-markers.xlsx", "Sheet1", ["orinumber", "cohort"])],
)
def test_real_workbooks_cell_by_cell(data, name, sheet, text):
    cells = pd.read_excel(data / "tables" / name, sheet, dtype=object, engine="openpyxl")
    table = read_table(f"{data / 'tables' / name}:{sheet}")
    assert table.columns == list(cells)
    for column in cells.drop(columns=text):
        read = read_numbers(table, column)
        np.testing.assert_array_equal(read.values, cells[column].map(read_by_hand).astype(float))
        assert read.at_limit == cells[column].astype(str).str.contains("[<>]").sum()


@pytest.mark.slow
def test_merged_ids_and_repeated_results(data):
    path = data / "tables/repeated-labs-chinese.xlsx"
    cells = pd.read_excel(path, engine="openpyxl")
    means = cells.groupby(cells["PATIENT_ID"].ffill()).mean(numeric_only=True).drop(columns="PATIENT_ID")
    joined = join([read_table(path)], "patient_id", repeats=True)
    assert joined.ids == [str(number) for number in range(1, 376)]
    for column in means:
        np.testing.assert_allclose(joined.read(column, Input(name=column)).values, means[column], rtol=1e-12)
