"""A patient's values, from the form. Fields go by position, so that no column's name becomes a field's."""

from typing import TYPE_CHECKING

from radiomics_pipeline.workbench.clinic.patients import Patient
from radiomics_pipeline.workbench.web import Visit

if TYPE_CHECKING:
    from radiomics_pipeline.report.patient_form import PatientForm


def read_values(visit: Visit, form: PatientForm, patient: Patient) -> None:
    """Replace the patient's values. A field that was passed over is a fault, and never counts as not done."""
    patient.values, patient.true_values, patient.faults = {}, [], {}
    for number, field in enumerate(form.fields):
        typed, not_done = visit.text(f"value-{number}"), bool(visit.text(f"not-done-{number}")) and not field.required
        fault = ""
        if typed or not_done:
            patient.values[field.name] = typed
        if typed and not_done:
            fault = "This has a value, and was marked as not done. Keep the value, or empty it and mark it again."
        elif not not_done and (not typed or (field.choices and typed not in field.choices)):
            action = "Choose one" if field.choices else "Enter a number"
            fault = f"{action}." if field.required else f"{action}, or mark it as not done."
        if fault:
            patient.faults[field.name] = {"message": fault, "if_true": None}
        # The declaration holds the number, so it does not vouch for another that is typed later.
        if typed and (declared := visit.text(f"true-{number}")).startswith(f"{field.name}!="):
            patient.true_values.append(declared)
