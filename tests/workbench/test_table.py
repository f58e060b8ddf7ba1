"""The Table step without a browser. `save` posts the page's form as a browser would."""

import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from radiomics_pipeline.workbench.table.choices import Choices, Source, record_table
from radiomics_pipeline.workbench.table.inputs import study_inputs

COUNT = 80


@pytest.fixture
def patients():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "ID": [f"P{number:03}" for number in range(COUNT)],
            "Name": [f"Jane Doe{chr(97 + number % 26)}{chr(97 + number // 26)}" for number in range(COUNT)],
            "Born": pd.date_range("1951-03-04", periods=COUNT, freq="37D").strftime("%Y-%m-%d"),
            "Size": rng.normal(40, 9, COUNT).round(1),
            "Postoperative CRP": rng.gamma(4, 9, COUNT).round(1),
            "LN": rng.integers(0, 2, COUNT),
        }
    )


def soup(answer):
    assert answer.status == 200
    page = BeautifulSoup(answer.text, "html.parser")
    assert not re.search(r"--[a-z]|`", page.select_one("#table-form").get_text())
    return page


def save(server, toggle=(), **changes):
    form, fields = soup(server.get("/table/")).select_one("#table-form"), {}
    for control in form.select("input[name], select, textarea"):
        if control.name == "select":
            value = (control.select_one("[selected]") or control.option)["value"]
        else:
            value = (
                control.text
                if control.name == "textarea"
                else control.get("value", "on" if control["type"] == "checkbox" else "")
            )
        is_box = control.get("type") in ("checkbox", "radio")
        if control.get("type") != "file" and (
            not is_box or control.has_attr("checked") != (control.parent.text in toggle)
        ):
            fields.setdefault(control["name"], []).append(value)
    return soup(server.post("/table/save", fields | changes, page="/table/"))


def add(server, table, name="labs.csv", **how):
    table.to_csv(server.study.folder / name, index=False, **how)
    return save(server, table=name, add="yes")


def refusals(page):
    return {box["data-place"]: box.get_text(" ", strip=True) for box in page.select(".refusal")}


def test_names_and_dates_are_never_shown_and_a_changed_file_is_noticed(server, patients):
    assert study_inputs(server.study).lacking == ["Add a table and choose the outcome, under Table."]
    add(server, patients)
    page = save(server, outcome="LN")
    assert "Doe" not in str(page) and "1951" not in str(page)
    assert [option["value"] for option in page.select("[name=id] option")] == ["", "ID"]
    assert "has changed" not in page.text and "80 patients of 80" in page.text
    patients[:70].to_csv(server.study.folder / "labs.csv", index=False)
    page = soup(server.get("/table/"))
    assert "labs.csv has changed" in page.text and "70 patients of 70" in page.text
    (server.study.folder / "labs.csv").unlink()
    assert list(refusals(soup(server.get("/table/")))) == ["tables"]
    save(server, remove="0")
    assert study_inputs(server.study).lacking == ["Add a table and choose the outcome, under Table."]


def test_ticking_one_column_vouches_for_no_other(server, patients):
    add(server, patients.assign(Marker=patients["LN"] * 50 + patients["Size"] / 10))
    assert "all but equals" in refusals(save(server, outcome="LN"))["predictors"]
    assert "all but equals" in refusals(save(server, toggle=["Postoperative CRP"]))["predictors"]
    assert study_inputs(server.study).lacking
    assert not refusals(save(server, vouch="Marker"))
    assert set(study_inputs(server.study).options["predictors"]) == {"Size", "Postoperative CRP", "Marker"}
    assert not refusals(save(server, toggle=["Postoperative CRP", "Marker"]))
    assert study_inputs(server.study).options == {"outcome": "LN", "ignore": ["Postoperative CRP", "Marker"]}


def test_each_refusal_stands_at_its_field_and_is_mended_there(server, patients):
    table = patients.assign(LN=patients["LN"].map({0: "A", 1: "B"}), Centre=[None, *"XY" * 39, "X"])
    table["Size"] = ["see note", *table["Size"][1:]]
    add(server, table)
    page = save(server, outcome="LN", about_outcome="x" * 200)
    assert set(refusals(page)) == {"about", "values", "column Size"}
    code = page.select_one("[name=code]")["value"]
    page = save(server, code=code, about_outcome="nodes", site="Centre", **{"meaning-1": "event"})
    assert set(refusals(page)) == {"site"}
    assert not refusals(save(server, site=""))
    assert study_inputs(server.study).options == {"outcome": "LN", "positive": ["B"], "missing": ["Size=see note"]}


def test_a_sheet_and_an_id_column_are_asked_for_where_they_are_in_doubt(server, patients):
    with pd.ExcelWriter(server.study.folder / "book.xlsx") as book:
        patients.rename(columns={"ID": "Code"}).to_excel(book, sheet_name="Clinic", index=False)
        pd.DataFrame({"Code": patients["ID"], "CEA": patients["Size"] / 7}).to_excel(
            book, sheet_name="Lab", index=False
        )
    assert "Choose one." in refusals(save(server, table="book.xlsx"))["tables"]
    save(server, table="book.xlsx", **{"sheet-0": "Clinic"})
    assert list(refusals(save(server, **{"sheet-1": "Lab"}))) == ["id"]
    assert not refusals(save(server, id="Code"))


def test_features_are_joined_with_the_exclusions_and_need_no_clinical_column(server, patients):
    rng, folder = np.random.default_rng(1), server.study.folder
    features = {name: rng.normal(size=COUNT) for name in ("original_firstorder_Mean", "original_glcm_Contrast")}
    patients[["ID"]].assign(**features)[1:].to_csv(folder / "features.csv", index=False)
    (folder / "exclusions.csv").write_text("ID,reason\nP005,Motion\n")
    patients[:-1].to_csv(folder / "labs.csv", index=False)
    record_table(server.study, folder / "labs.csv", "LN")
    page = save(server, ticks="none")
    assert {box.summary.text: box.p.text for box in page.select(".absent")} == {
        "Motion: 1 patient": "P005",
        "No measured scan: 1 patient": "P000",
        "No row in labs.csv: 1 patient": "P079",
    }
    inputs = study_inputs(server.study)
    assert (inputs.lacking, inputs.has_features) == ([], True)
    assert inputs.options == {"outcome": "LN", "ignore": ["Size"], "exclude": str(folder / "exclusions.csv")}


def test_a_column_that_is_gone_does_not_tick_the_others_again(server, patients):
    add(server, patients.assign(Age=patients["Size"][::-1].to_numpy(), Weight=np.roll(patients["Size"], 3) + 30))
    save(server, toggle=["Age", "Size"], outcome="LN")
    without_age = patients.assign(Weight=np.roll(patients["Size"], 3) + 30)
    without_age.to_csv(server.study.folder / "labs.csv", index=False)
    assert 'no column "Age"' in study_inputs(server.study).lacking[0]
    assert not refusals(save(server))
    assert study_inputs(server.study).options == {"outcome": "LN", "ignore": ["Size"]}


def test_a_table_that_this_user_never_chose_is_not_read(server, patients, tmp_path_factory):
    file = tmp_path_factory.mktemp("elsewhere") / "private.csv"
    patients.to_csv(file, index=False)
    Choices(tables=[Source(str(file))]).save(server.study)
    page = server.get("/table/").text
    assert "was not chosen on this computer" in page and "Postoperative CRP" not in page
    server.study.allow(file)
    assert "Postoperative CRP" in server.get("/table/").text
