"""Opening a model, reading what it is, and starting or deleting patients."""

import shutil
from contextlib import suppress

from starlette.responses import Response

from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.workbench.clinic.models import keep_model, model_keys, opened_model, trained_models
from radiomics_pipeline.workbench.clinic.patients import FOLDER, Patient, all_patients
from radiomics_pipeline.workbench.clinic.step import STEP
from radiomics_pipeline.workbench.scans.network import network_lack
from radiomics_pipeline.workbench.store.disk import holding
from radiomics_pipeline.workbench.web import Visit

_LONGEST_ID = 60


@STEP.get("/")
def start_page(visit: Visit) -> Response:
    """The models at hand, and the patients who are kept."""
    study, models = visit.study, {}
    for key in model_keys(study):
        from radiomics_pipeline.report.description import describe

        with suppress(InputError):  # A damaged copy is replaced when its model is opened again.
            predictor = opened_model(study, key)
            models[key] = (describe(predictor).title, predictor)
    kept = all_patients(study)
    patients, keys = visit.paged(kept, lambda patient: patient.id, 20), [patient.key for patient in kept]
    runs, folder = list(trained_models(study)), study.folder / FOLDER
    return visit.render("clinic/start.html", models=models, runs=runs, folder=folder, patients=patients, keys=keys)


@STEP.post("/models")
def open_model(visit: Visit) -> Response:
    """Open a run's model, or one that was chosen or uploaded."""
    with at_fault("run" if "run" in visit.form else "model_file"):
        path = trained_models(visit.study).get(visit.text("run")) if "run" in visit.form else visit.chosen("model_file")
        if path is None:
            raise InputError("That run has no model any more. Choose another.")
        try:
            key = keep_model(visit.study, path)
        except InputError as error:
            raise InputError(str(error).replace("`train`", "training")) from None
    return visit.redirect(f"/clinic/models/{key}")


@STEP.get("/models/{model}")
def model_page(visit: Visit) -> Response:
    """What the model is, and the empty form that starts a patient."""
    from radiomics_pipeline.report.description import describe
    from radiomics_pipeline.report.patient_form import form_with_scans, form_without_scans

    predictor = opened_model(visit.study, visit.path["model"])
    return visit.render(
        "clinic/model.html",
        predictor=predictor,
        about=describe(predictor),
        lack=network_lack(predictor),
        with_scans=form_with_scans(predictor),
        without_scans=form_without_scans(predictor),
    )


@STEP.post("/models/{model}/patients")
def new_patient(visit: Visit) -> Response:
    """Start a patient, with nothing but an ID."""
    from radiomics_pipeline.commands.one_patient import check_values, write_values
    from radiomics_pipeline.report.patient_form import form_with_scans, form_without_scans

    study, case = visit.study, " ".join(visit.text("id").split())
    predictor = opened_model(study, visit.path["model"])
    if not 0 < len(case) <= _LONGEST_ID:
        raise InputError(f"Give the patient an ID of up to {_LONGEST_ID} characters.", option="id")
    patient = Patient(case, visit.path["model"], with_scans=visit.text("source") == "scans")
    if (form := (form_with_scans if patient.with_scans else form_without_scans)(predictor)) is None:
        raise InputError("Choose what you have of the scan.", option="source")
    table = study.folder / patient.folder / "values.csv"
    write_values(case, {field.name: "" for field in form.fields}, table)
    try:
        check_values(predictor, table, [])
    except InputError:
        shutil.rmtree(table.parent)
        raise InputError("That would be read as no ID at all. Give another.", option="id") from None
    patient.save(study)
    return visit.redirect(patient.url)


@STEP.post("/delete")
def delete_patients(visit: Visit) -> Response:
    """Delete the patients that the form names. One who was started since it was shown stays."""
    with holding(visit.study.workspace / "clinic.lock"):
        keys = set(visit.text("patients").split())
        patients = [patient for patient in all_patients(visit.study) if patient.key in keys]
        if visit.job and visit.job.running and visit.job.page in {patient.url for patient in patients}:
            raise InputError("A risk is being estimated. Wait for that or cancel it, and then delete.")
        for patient in patients:
            patient.delete(visit.study)
    return visit.redirect("/clinic/", f"The files of {counted(len(patients), 'patient')} were deleted.")
