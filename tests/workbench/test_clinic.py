import html
import re

import hand_made
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scans import exports, phantom
from workbench import clinic_cases

from radiomics_pipeline import predict, train
from radiomics_pipeline.commands.one_patient import check_values, require_one_patient, unknown_values, write_values
from radiomics_pipeline.predictor import save
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.report.description import describe
from radiomics_pipeline.report.patient_form import form_without_scans, patient_result
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.workbench.clinic import scans
from radiomics_pipeline.workbench.clinic.models import model_keys
from radiomics_pipeline.workbench.clinic.patients import all_patients, read_patient
from radiomics_pipeline.workbench.store import Study


def dicom_export(folder):
    """Two series, and a structure set with two structures that cites neither series."""
    rng = np.random.default_rng(2)
    exports.write_all(
        exports.ct(clinic_cases.scan(rng, 20), SeriesNumber=2, SeriesDescription="Early"), folder / "early"
    )
    exports.write_all(exports.ct(clinic_cases.scan(rng, 50), SeriesNumber=3, SeriesDescription="Late"), folder / "late")
    other = np.roll(phantom.MASK, 6, axis=1)
    structures = {"Node": exports.outlines(other), "GTV <b>": exports.outlines(phantom.MASK)}
    return folder, exports.write(exports.rtstruct(structures), folder / "RS.dcm")


def start(server, folder, case="A1", model=None, source="scores"):
    save(model or hand_made.survival_model(), folder / "model.zip")
    server.post("/clinic/models", {"model_file": folder / "model.zip"})
    server.post(f"/clinic/models/{model_keys(server.study)[0]}/patients", {"id": case, "source": source})
    return next(patient for patient in all_patients(server.study) if patient.id == case)


def send(server, patient, action, fields=None, revision=None):
    revision = revision or read_patient(server.study, patient.key).revision
    return server.post(f"{patient.url}/{action}", {"revision": revision, **(fields or {})}, page=patient.url).text


def beside(text, number):
    return html.unescape(re.search(rf'id="about-value-{number}">(.*?)</div>', text, re.DOTALL)[1])


@pytest.mark.parametrize(("cell", "unknown"), [("999", {"Age"}), ("69", set())])
def test_a_code_that_was_typed_is_shown_as_unknown(tmp_path, cell, unknown):
    model = hand_made.survival_model()
    inputs = tuple(item.model_copy(update={"codes": (999,)}) for item in model.inputs)
    model = model.model_copy(update={"inputs": inputs})
    write_values("A1", {"Age": cell, "Size": "20"}, tmp_path / "values.csv")
    assert unknown_values(model, tmp_path / "values.csv", ["Age", "Size"]) == unknown


@pytest.mark.parametrize("cell", ["52", "<50", "52,5", "not done", "old", "52 or 53", "999", "-99", "1,234", "=1+1"])
def test_a_value_is_at_fault_just_where_predict_refuses_it(tmp_path, cell):
    model, path = hand_made.survival_model(), tmp_path / "values.csv"
    write_values("A1", {"Age": cell, "Size": "20"}, path)
    faults = check_values(model, path, ["Age", "Size"])
    assert list(faults) == (["Age"] if predict(model, path, jobs=1)["withheld"][0] == "bad-input" else [])
    assert all("--" not in fault.message for fault in faults.values())


def test_results_of_survival_and_of_levels_are_put_in_words(tmp_path):
    def result_of(model, row):
        predict(model, pd.DataFrame({"ID": ["a", "b"], "Age": [60, None], "Size": [20, None]}), tmp_path / "risks.csv")
        written = pd.read_csv(tmp_path / "risks.csv", dtype=str, keep_default_na=False)
        return patient_result(model, describe(model), written.iloc[row].to_dict())

    # At 60 years and 20 mm the score is 0, so the risks are the links' own.
    survival = result_of(hand_made.survival_model(), 0)
    assert survival.risk == pytest.approx(0.3)
    assert [float(row[1].rstrip("%")) for row in survival.rows] == [10, 30, 45]
    assert result_of(hand_made.ordered_model(), 0).figure == "N2"
    assert result_of(hand_made.ordered_model(), 1) is None


def test_every_bad_value_has_its_message_beside_its_field(server, tmp_path):
    patient = start(server, tmp_path)
    text = send(server, patient, "values", {"value-0": "old"})
    assert "is not a number" in beside(text, 0)
    assert "or mark it as not done" in beside(text, 1)
    text = send(server, patient, "values", {"value-0": "<50", "value-1": "20", "not-done-1": "on"})
    assert "field-error" not in beside(text, 0)
    assert "marked as not done" in beside(text, 1)
    assert server.finish() is None


def test_a_doubtful_code_can_be_vouched_for_by_its_own_number_alone(server, tmp_path):
    patient = start(server, tmp_path)
    assert 'value="Age!=999"' in beside(send(server, patient, "values", {"value-0": "999"}), 0)
    assert "field-error" not in beside(send(server, patient, "values", {"value-0": "999", "true-0": "Age!=999"}), 0)
    assert "field-error" in beside(send(server, patient, "values", {"value-0": "999", "true-0": "Age!=99"}), 0)


def test_a_stale_form_changes_nothing_and_the_next_patient_starts_empty(server, tmp_path):
    first = start(server, tmp_path)
    send(server, first, "values", {"value-0": "61.25"})
    text = send(server, first, "values", {"value-0": "77.75", "value-1": "20"}, revision=first.revision)
    assert "out of date" in text
    assert "61.25" in text
    assert "77.75" not in text
    assert server.finish() is None
    second = start(server, tmp_path, "A2", hand_made.ordered_model())
    assert "61.25" not in server.get(second.url).text
    assert "over time" in server.get(first.url).text


def test_deleting_one_patient_keeps_the_other(server, tmp_path):
    first, second = start(server, tmp_path), start(server, tmp_path, "A2")
    server.post("/clinic/delete", {"patients": first.key})
    assert [server.get(patient.url).status for patient in (first, second)] == [410, 200]
    assert not (server.study.folder / first.folder).exists()


def test_a_file_that_is_no_model_is_refused_at_its_field(server, tmp_path):
    (tmp_path / "model.zip").write_text("words")
    text = server.post("/clinic/models", {"model_file": tmp_path / "model.zip"}).text
    assert re.search(r'id="about-model_file">\s*<p class="field-error"[^>]*>[^<]*not a whole model file', text)
    assert model_keys(server.study) == []


def test_scans_of_two_patients_are_refused(tmp_path):
    records = {"a": "MRN1", "b": "MRN1", "c": "MRN2"}
    a, b, c = (exports.write_all(exports.ct(PatientID=one)[:2], tmp_path / name) for name, one in records.items())
    require_one_patient([a, b])
    with pytest.raises(InputError, match="different patients"):
        require_one_patient([a, c])


@pytest.mark.parametrize(("name", "settled"), [("GTV", True), ("BODY", False)])
def test_a_lone_structure_is_taken_unasked_only_if_predict_would_take_it(tmp_path, name, settled):
    folder = exports.write_all(exports.ct(), tmp_path / "export")
    exports.write(exports.rtstruct({name: exports.outlines(phantom.MASK)}), folder / "RS.dcm")
    region = scans.offer(Study.open(tmp_path), Protocol(parameters={}), 0, "", folder, None)
    assert ("chosen" in region) == settled


@pytest.mark.slow
def test_a_dicom_export_gives_the_risk_of_predict(page, server, tmp_path):
    model = clinic_cases.scan_model(tmp_path / "cohort")
    save(model, tmp_path / "model.zip")
    export, structures = dicom_export(tmp_path / "export")
    page.goto("/clinic/")
    page.locator("input[type=file]").set_input_files(tmp_path / "model.zip")
    page.get_by_role("button", name="Open the model").click()
    page.get_by_label("Patient ID").fill("CASE-0417")
    page.get_by_role("button", name="Start this patient").click()
    page.get_by_label("Scan", exact=True).fill(str(export))
    page.get_by_role("button", name="Open the scan").click()
    page.get_by_label("Series").select_option("3")
    page.get_by_label("Structure").select_option(label="GTV <b>")
    page.get_by_role("button", name="Show the outline").click()
    expect(page.locator("[data-says=facts]")).to_contain_text("mL")
    page.locator("#value-0").fill("<2.5")
    page.get_by_label("Not done: Stage").check()
    page.get_by_role("button", name="Estimate the risk").click()
    expect(page.locator("#about-checked")).to_contain_text("Look at the outline")
    page.get_by_label("I have looked at the outline").check()
    page.get_by_role("button", name="Estimate the risk").click()
    shown = float(page.locator("#result").get_attribute("data-risk", timeout=180_000))

    row = {"ID": "a", "Image": str(export), "Mask": str(structures), "Series": "3", "Label": "GTV <b>"}
    expected = predict(model, pd.DataFrame([row | {"CEA (ng/mL)": "<2.5", "Stage": "not done"}]), jobs=1).iloc[0]
    assert np.isfinite(shown)
    assert shown == expected["risk"]
    interval = (expected["risk_lower"], expected["risk_upper"])
    expect(page.locator("#result")).to_contain_text(describe(model).result(shown, interval))
    expect(page.locator(".command")).to_contain_text("radiomics-pipeline predict")
    [patient] = all_patients(server.study)
    assert server.get(f"{patient.url}/sheet.pdf").body.startswith(b"%PDF")
    assert "CASE-0417" not in page.url + page.title()

    page.get_by_role("link", name="New patient").click()
    expect(page.get_by_label("Patient ID")).to_have_value("")
    # The next patient's export lands in the same folder.
    exports.write_all(exports.ct(), export / "late")
    page.go_back()
    expect(page.get_by_text("may now be somebody else’s")).to_be_visible()
    expect(page.locator("[data-viewer]")).to_have_count(0)
    page.get_by_role("button", name="Choose other files").click()
    expect(page.get_by_role("button", name="Open the scan")).to_be_visible()
    assert read_patient(server.study, patient.key).values == {}
    assert server.get(f"{patient.url}/sheet.pdf").status == 404

    page.get_by_text("Delete this patient’s files").click()
    page.get_by_role("button", name="Delete them").click()
    expect(page.get_by_text("The files of 1 patient were deleted")).to_be_visible()
    left = b"".join(path.read_bytes() for path in server.study.folder.rglob("*") if path.is_file())
    assert b"CASE-0417" not in left
    assert str(export).encode() not in left
    assert structures.exists()


@pytest.mark.slow
def test_two_regions_and_their_ready_scores_give_one_risk(server, tmp_path):
    brightness = clinic_cases.write_cohort(tmp_path, 40)
    early = pd.read_csv(tmp_path / "manifest.csv").assign(Region="early")
    clinic_cases.write_cohort(tmp_path / "late", 40, seed=5)
    late = early.assign(Region="late", Image="late/" + early["Image"])
    pd.concat([early, late]).to_csv(tmp_path / "both.csv", index=False)
    outcomes = pd.DataFrame({"ID": brightness.index, "LN": (brightness.to_numpy() > brightness.median()) * 1})
    model = train([tmp_path / "both.csv", outcomes], outcome="LN", params="ct-107", split="none", jobs=1).predictor
    expected = predict(model, tmp_path / "both.csv", jobs=1).set_index("ID").loc["P03"]

    def shown(patient):
        assert server.finish().state == "done"
        return float(re.search(r'data-risk="(.*?)"', server.get(patient.url).text)[1])

    scanned = start(server, tmp_path, "A1", model, "scans")
    files = {"image-0": tmp_path / "P03_image.nii.gz", "image-1": tmp_path / "late/P03_image.nii.gz"}
    text = send(server, scanned, "files", files | dict.fromkeys(["mask-0", "mask-1"], tmp_path / "P03_mask.nii.gz"))
    assert text.count("data-viewer=") == 2
    send(server, scanned, "values", {"checked": "on"})
    assert shown(scanned) == pytest.approx(expected["risk"], rel=1e-12)

    typed, fields = start(server, tmp_path, "A2", model), form_without_scans(model).fields
    send(server, typed, "values", {f"value-{at}": float(expected[one.name]) for at, one in enumerate(fields)})
    assert shown(typed) == pytest.approx(expected["risk"], rel=1e-12)
