import openpyxl
import pytest

from radiomics_pipeline import InputError
from radiomics_pipeline.tables import read_table

BODY = "".join(f"P{n},{50 + n},{n}.5,{n}.25,{n + 1}.5,{n + 1}.25,{'MF'[n % 2]}\n" for n in range(1, 7))
PLAIN = "Code,Age,CEA,AFP,CRP,ALB,Sex\n"
NAMES = PLAIN.strip().split(",")


def read(folder, text):
    (folder / "t.csv").write_bytes(text.encode())
    return read_table(folder / "t.csv")


def save(path, merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for line in text.splitlines():
            sheet.append([float(cell) if cell[:1].isdigit() else cell or None for cell in line.split(",")])
    for cells in merged:
        sheet.merge_cells(cells)
    book.save(path)
    return path


def assert_body(table, names, first_row):
    assert table.columns == names
    assert [",".join(row) for row in zip(*map(table.text, names), strict=True)] == BODY.splitlines()
    assert table.row_numbers[0] == first_row


@pytest.mark.parametrize("case", ["ID", "Patient ID", "住院号", "Code"])
@pytest.mark.parametrize("title", ["", "Gastric cohort,,,,,,\n", "Gastric cohort\n\n"])
@pytest.mark.parametrize(
    ("header", "merged"),
    [
        ("{0},Age,Pre,,术后,,Sex\n,,CEA,AFP,CEA,ALB,\n", "A1:A2 B1:B2 G1:G2 C1:D1 E1:F1"),
        ("{0},Age,Pre,Pre,术后,术后,Sex\n{0},Age,CEA,AFP,CEA,ALB,Sex\n", ""),
        (",,Pre,,术后,,Sex\n{0},Age,CEA,AFP,CEA,ALB,\n", "C1:D1 E1:F1"),
    ],
)
def test_group_titles_over_names(tmp_path, case, title, header, merged):
    text, above = title + header.format(case) + BODY, title.count("\n")
    merged = merged.translate({ord("1"): str(1 + above), ord("2"): str(2 + above)}).split()
    for table in (read(tmp_path, text), read_table(save(tmp_path / "t.xlsx", merged, Data=text))):
        assert_body(table, [case, "Age", "Pre CEA", "AFP", "术后 CEA", "ALB", "Sex"], above + 3)
        assert table.groups == {"Pre CEA": "Pre", "AFP": "Pre", "术后 CEA": "术后", "ALB": "术后"}


def test_a_merged_title_covers_only_its_own_columns(tmp_path):
    table = read_table(save(tmp_path / "t.xlsx", ["C1:D1"], Data=",,Postoperative\n" + PLAIN + BODY))
    assert table.groups == {"CEA": "Postoperative", "AFP": "Postoperative"}


@pytest.mark.parametrize(
    ("header", "names", "groups"),
    [
        ("ID,Age,CEA,,,,Sex\n,,1,3,7,14,\n", "ID,Age,CEA 1,CEA 3,CEA 7,CEA 14,Sex", {"CEA"}),
        ("ID,Age,Labs,,,,Sex\n,years,A,B,DM,PS,\n", "ID,Age (years),A,B,DM,PS,Sex", {"Labs"}),
        ("ID,Age,Labs,,,,Sex\n,,A,B,C,D,\n,,g/L,g/L,,,\n", "ID,Age,A (g/L),B (g/L),C,D,Sex", {"Labs"}),
        (",Pre,Pre,Pre,Post,Post,Post\n,A,B,C,D,E,G\nID,,,,,,\n", "ID,A,B,C,D,E,G", {"Pre", "Post"}),
        (
            "ID,Age,Pre,Post,Labs,B,Sex\n,at surgery,CEA,CEA,A,0-5,\n",
            "ID,Age,Pre CEA,Post CEA,A,B,Sex",
            {"Pre", "Post", "Labs"},
        ),
        ("编号,年龄,甲,乙,丙,丁,性别\nID,Age,A,B,C,D,Sex\n", "ID,Age,A,B,C,D,Sex", set()),
        ("ID,Age,A,B,C,D,Sex\n# exported on Monday\n", "ID,Age,A,B,C,D,Sex", set()),
        ("序号,Age,术前,术后,A,B,Sex\n,,CEA,CEA,,,\n", "序号,Age,术前 CEA,术后 CEA,A,B,Sex", {"术前", "术后"}),
        ("ID,Pre,,,Post,,\n,A,B,C,A,B,C\n", "ID,Pre A,Pre B,Pre C,Post A,Post B,Post C", {"Pre", "Post"}),
        ("ID,Age,Labs,,,,Sex\n,,Pre,,Post,,\n,,A,B,C,E,\n", "ID,Age,A,B,C,E,Sex", {"Labs Pre", "Labs Post"}),
    ],
)
def test_other_stacked_headers(tmp_path, header, names, groups):
    table = read(tmp_path, header + BODY)
    assert_body(table, names.split(","), header.count("\n") + 1)
    assert set(table.groups.values()) == groups and set(table.groups) <= set(table.columns)


def test_a_table_of_text_under_two_rows(tmp_path):
    table = read(tmp_path, "PatientID,Files,\n,Image,Mask\na,a.nii,am.nii\nb,b.nii,bm.nii\n")
    assert (table.columns, len(table)) == (["PatientID", "Image", "Mask"], 2)


@pytest.mark.parametrize("case", [("record_id", "Record ID"), ("code", "Study number"), ("id", "ID"), ("id", "id")])
@pytest.mark.parametrize("step", [1, -1])
def test_codes_and_labels(tmp_path, case, step):
    codes = f"{case[0]},age,cea,afp,crp,alb,sex"
    labels = f"{case[1]},Age at surgery,CEA after surgery,AFP,C-reactive protein,Serum albumin,Sex"
    table = read(tmp_path, "\n".join([codes, labels][::step]) + "\n" + BODY)
    assert_body(table, codes.split(","), 3)
    assert {**table.groups, **table.descriptions}["cea"] == "CEA after surgery"


@pytest.mark.parametrize("title", ["Postoperative results,,,,,,", "Postoperative results", "Ward:,Postoperative"])
def test_a_title_is_no_group(tmp_path, title):
    table = read(tmp_path, f"{title}\n{PLAIN}{BODY}")
    assert_body(table, NAMES, 3)
    assert not table.groups


@pytest.mark.parametrize("header", [PLAIN, PLAIN.replace("Code", "ID"), PLAIN.replace("ALB", "")])
@pytest.mark.parametrize(
    "first", ["P0,old,clotted,lost,pending,refused,X", "Pilot,old,clotted,lost,pending,low,M", "Pilot,NA,/,-,?,ND,X"]
)
def test_a_first_patient_of_text_is_kept(tmp_path, header, first):
    table = read(tmp_path, f"{header}{first}\n{BODY}")
    assert len(table) == 7 and table.columns[:3] == header.split(",")[:3]


def test_one_word_among_numbers_is_no_row_of_labels(tmp_path):
    assert len(read(tmp_path, "Who,CEA\nAda,negative\nBo,3.5\nCy,4.5\nDi,1.5\n")) == 4


CBIOPORTAL = (
    "#Patient Identifier,Diagnosis Age,CEA level,AFP level,CRP level,Albumin,Sex\n" * 2
    + "#STRING,NUMBER,NUMBER,NUMBER,NUMBER,NUMBER,STRING\n#1,1,1,1,1,1,1\n"
)


@pytest.mark.parametrize("separator", ",\t;")
@pytest.mark.parametrize("comments", [CBIOPORTAL, '# a 5" disk, and, so, on\n\n' * 70, "# a,b,c,d,e,f,g\n", ""])
@pytest.mark.parametrize(
    ("first", "name"), [("PATIENT_ID",) * 2, ("Code",) * 2, ("#",) * 2, ("# of nodes",) * 2, ("#ID", "ID")]
)
def test_comments_and_headers_that_look_like_them(tmp_path, separator, comments, first, name):
    text = comments + PLAIN.replace("Code", first) + BODY
    assert_body(read(tmp_path, text.replace(",", separator)), [name, *NAMES[1:]], comments.count("\n") + 2)
    if separator == ",":
        table = read_table(save(tmp_path / "t.xlsx", Data=text))
        assert_body(table, [name, *NAMES[1:]], comments.count("\n") + 2)


@pytest.mark.parametrize("header", ["#ID,Image,Mask", "# made by a script\nID,Image,Mask", "#,Image,Mask"])
@pytest.mark.parametrize("mark", ["", "#"])
def test_comments_over_a_table_of_text(tmp_path, header, mark):
    table = read(tmp_path, f"{header}\n{mark}1,a.nii,am.nii\n{mark}2,b.nii,bm.nii\n")
    assert table.text("Image") == ["a.nii", "b.nii"]


def test_faults_under_comments_name_the_line_of_the_file(tmp_path):
    with pytest.raises(InputError, match="row 68 has 2 cells"):
        read(tmp_path, "# note\n" * 60 + PLAIN + BODY + "P9,4\n")


@pytest.mark.parametrize("case", ["PatientID", "record_id", "住院号"])
def test_the_sheet_of_patients_is_chosen(tmp_path, case):
    patients, codes = PLAIN.replace("Code", case) + BODY, "Code,Meaning\nM,male\nF,female"
    assert len(read_table(save(tmp_path / "t.xlsx", Codes=codes, Data=patients))) == 6
    for other in (PLAIN + BODY, PLAIN.replace("Code", "ID") + BODY, "Who,a,b,c,d,e,f\n" + BODY * 4):
        with pytest.raises(InputError, match="sheets Early, Late"):
            read_table(save(tmp_path / "t.xlsx", Codes=codes, Early=patients, Late=other))
