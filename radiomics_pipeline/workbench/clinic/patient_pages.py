"""One patient's page, which shows the stage that they have reached, and the forms that lead on from each stage."""

import csv
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.responses import Response

from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.workbench.clinic import scans
from radiomics_pipeline.workbench.clinic.models import model_path, opened_model
from radiomics_pipeline.workbench.clinic.patients import Patient, all_patients, read_patient
from radiomics_pipeline.workbench.clinic.step import STEP
from radiomics_pipeline.workbench.clinic.values import read_values
from radiomics_pipeline.workbench.jobs import Task
from radiomics_pipeline.workbench.outlines.viewer import add_viewer
from radiomics_pipeline.workbench.scans.network import network_lack
from radiomics_pipeline.workbench.store.disk import holding
from radiomics_pipeline.workbench.web import Visit

if TYPE_CHECKING:
    from radiomics_pipeline.batch.measure.entry import Entry
    from radiomics_pipeline.predictor import Predictor
    from radiomics_pipeline.recipe.protocol import Protocol
    from radiomics_pipeline.report.patient_form import PatientForm

type Change = Callable[[Visit, Patient, Predictor], None]

_STALE = "That form was out of date, so nothing was changed. This is the patient as they stand."


@STEP.get("/patients/{key}")
def patient_page(visit: Visit) -> Response:
    """The patient at their stage."""
    from radiomics_pipeline.commands.one_patient import unknown_values
    from radiomics_pipeline.report.description import describe
    from radiomics_pipeline.report.patient_form import patient_result

    study = visit.study
    with holding(study.workspace / "clinic.lock"):
        patient = read_patient(study, visit.path["key"])
        stage, row = _stage(visit, patient), None
        if stage == "result":
            with (study.folder / patient.folder / "result/risks.csv").open(encoding="utf-8-sig", newline="") as file:
                row = next(csv.DictReader(file))
    predictor = opened_model(study, patient.model)
    asked = _form(patient, predictor)
    about = describe(predictor, row["model"] if row else asked.model)
    shown: dict[str, Any] = {"patient": patient, "predictor": predictor, "asked": asked, "about": about, "stage": stage}
    shown |= {"row": row, "result": row and patient_result(predictor, about, row)}
    shown |= {"record": study.result(patient.folder), "files_changed": _files_changed(visit, patient)}
    if row:
        typed, values = [name for name, value in patient.values.items() if value], f"{patient.folder}/values.csv"
        shown["unknown"] = unknown_values(predictor, study.folder / values, typed, patient.true_values) if typed else ()
    shown["lack"] = network_lack(predictor) if stage == "values" and patient.with_scans else None
    return visit.render("clinic/patient.html", **shown)


@STEP.get("/patients/{key}/sheet.pdf")
def sheet(visit: Visit) -> Response:
    """The sheet of the patient's present result."""
    patient = read_patient(visit.study, visit.path["key"])
    if _stage(visit, patient) == "result":
        for path in (visit.study.folder / patient.folder / "result/sheets").glob("*.pdf"):
            return visit.file(path)
    raise HTTPException(404)


def _viewed(visit: Visit) -> tuple[Entry, Protocol | None]:
    patient = read_patient(visit.study, visit.path["key"])
    if not patient.outlined or visit.path["number"] >= len(patient.regions):
        raise InputError("the patient's files were chosen again since this page was opened. Reload it.")
    entry = scans.entry_of(visit.study, patient.id, patient.regions[visit.path["number"]])
    return entry, opened_model(visit.study, patient.model).extraction


add_viewer(STEP, "/patients/{key}/scan/{number:int}", _viewed)


def _changing(path: str, *stages: str) -> Callable[[Change], Change]:
    """Register a form that counts only at these stages, and only if it showed the patient's present revision."""

    def register(change: Change) -> Change:
        def handler(visit: Visit) -> Response:
            with holding(visit.study.workspace / "clinic.lock"):
                patient = read_patient(visit.study, visit.path["key"])
                if visit.text("revision") != str(patient.revision) or _stage(visit, patient) not in stages:
                    visit.form = FormData()  # What the stale form held must not fill the present one.
                    raise InputError(_STALE)
                change(visit, patient, opened_model(visit.study, patient.model))
            return visit.redirect(patient.url)

        STEP.post(f"/patients/{{key}}/{path}")(handler)
        return change

    return register


@_changing("files", "files")
def give_files(visit: Visit, patient: Patient, predictor: Predictor) -> None:
    """Take a scan and a mask for each region."""
    from radiomics_pipeline.commands.one_patient import require_one_patient

    study, names = visit.study, _form(patient, predictor).regions
    assert predictor.extraction is not None
    visit.uploads = study.folder / patient.folder / "uploads"
    of_study = set(study.state()["allowed"]) - {place for one in all_patients(study) for place in one.places}
    fields = [f"{kind}-{number}" for number in range(len(names)) for kind in ("image", "mask")]
    try:
        paths = [visit.chosen(name, required=name.startswith("image")) for name in fields]
    finally:
        typed = {str((study.folder / visit.text(name).strip('"')).resolve()) for name in fields}
        patient.places = sorted({*patient.places, *typed.intersection(study.state()["allowed"])} - of_study)
        patient.save(study)
    images = [path for path in paths[::2] if path]
    require_one_patient(images)
    patient.regions = [
        scans.offer(study, predictor.extraction, number, *given)
        for number, given in enumerate(zip(names, images, paths[1::2], strict=True))
    ]
    patient.files_version = scans.files_version(study, patient)
    patient.save(study)


@_changing("structures", "structures")
def choose_structures(visit: Visit, patient: Patient, predictor: Predictor) -> None:
    """Take the series and the structure of each region that has several."""
    assert predictor.extraction is not None
    for number, region in enumerate(patient.regions):
        if "chosen" in region:
            continue
        series = visit.text(f"series-{number}")
        if len(region["series"]) > 1 and series not in region["series"]:
            raise InputError("Choose the series to measure.", option=f"series-{number}")
        with at_fault(f"outline-{number}"):
            outlines = {str(place): one for place, one in enumerate(region["outlines"])}
            if (outline := outlines.get(visit.text(f"outline-{number}"))) is None:
                raise InputError("Choose the structure to measure.")
            patient.regions[number] = scans.settled(visit.study, predictor.extraction, region, outline, series)
    patient.save(visit.study)


@_changing("values", "values")
def estimate(visit: Visit, patient: Patient, predictor: Predictor) -> None:
    """Keep the values and, if none is at fault, start `predict`."""
    from radiomics_pipeline.commands.one_patient import check_values, write_scans, write_values

    study, form, folder = visit.study, _form(patient, predictor), patient.folder
    if _files_changed(visit, patient):
        raise InputError("Nothing was estimated, because the scan or the mask has changed.")
    patient.discard_result(study)
    read_values(visit, form, patient)
    tables = [f"{folder}/values.csv"]
    write_values(
        patient.id, {one.name: patient.values.get(one.name, "") for one in form.fields}, study.folder / tables[0]
    )
    given = [name for name, value in patient.values.items() if value]
    faults = check_values(predictor, study.folder / tables[0], given, patient.true_values)
    patient.faults = {name: asdict(fault) for name, fault in faults.items()} | patient.faults
    patient.save(study)
    if patient.faults:
        return
    if patient.with_scans:
        if not visit.text("checked"):
            raise InputError("Look at the outline above, and then tick this.", option="checked")
        tables = [f"{folder}/scans.csv", *(tables if form.fields else ())]
        write_scans([scans.entry_of(study, patient.id, one) for one in patient.regions], study.folder / tables[0])
    model = model_path(patient.model)
    options = {"model_file": model, "tables": tables, "output": f"{folder}/result/risks.csv", "model": form.model}
    more = {"sheets": f"{folder}/result/sheets", "id": "ID", "missing": patient.true_values, "jobs": 1}
    if network := visit.chosen("deep", required=False):
        more["deep"] = str(network)
    visit.start("Estimating the risk", Task("predict", options | more, folder, [model, *tables]), page=patient.url)


@_changing("correct", "result")
def correct_values(visit: Visit, patient: Patient, predictor: Predictor) -> None:
    """Go back to the values. The result goes at once."""
    patient.discard_result(visit.study)
    patient.save(visit.study)


@_changing("other-files", "structures", "values", "result")
def choose_other_files(visit: Visit, patient: Patient, predictor: Predictor) -> None:
    """Go back to the files. The values go too, since the next scan could be somebody else's."""
    patient.discard_result(visit.study)
    patient.regions, patient.values, patient.true_values, patient.faults = [], {}, [], {}
    patient.save(visit.study)


def _form(patient: Patient, predictor: Predictor) -> PatientForm:
    from radiomics_pipeline.report.patient_form import form_with_scans, form_without_scans

    if form := (form_with_scans if patient.with_scans else form_without_scans)(predictor):
        return form
    raise InputError("The copy of this patient's model was replaced. Start the patient again.")


def _stage(visit: Visit, patient: Patient) -> str:
    study = visit.study
    if visit.job and visit.job.running and visit.job.page == patient.url:
        return "running"
    if study.result(patient.folder) and (study.folder / patient.folder / "result/risks.csv").exists():
        return "result"
    if patient.with_scans and not patient.outlined:
        return "structures" if patient.regions else "files"
    return "values"


def _files_changed(visit: Visit, patient: Patient) -> bool:
    return bool(patient.regions) and scans.files_version(visit.study, patient) != patient.files_version
