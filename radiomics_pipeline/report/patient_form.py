"""What a saved model asks of one patient, as the fields of a form, and that patient's result in words."""

from collections.abc import Mapping
from dataclasses import dataclass

from radiomics_pipeline.batch.needed import given_by_scans
from radiomics_pipeline.predictor import FINAL, NOMOGRAM, Input, Predictor
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.calculator.fields import choices_of, label_without_unit, range_text
from radiomics_pipeline.report.description import ModelDescription, describe

_MOST_TYPED_MEASUREMENTS = 12


@dataclass(frozen=True)
class ValueField:
    """One value to type or choose, in the calculator's words."""

    name: str  # the column that `predict` reads
    label: str
    unit: str
    range: str | None  # of the training patients
    choices: tuple[str, ...]
    measured: bool  # It comes from the scan.
    required: bool  # It cannot be marked as not done.


@dataclass(frozen=True)
class PatientForm:
    """All that is asked of one patient."""

    model: str  # the name to give `predict`
    regions: tuple[str, ...]  # Each needs a scan and a mask. A patient's only region is named "".
    fields: tuple[ValueField, ...]


def form_with_scans(predictor: Predictor) -> PatientForm | None:
    """Return the form of a patient whose scans are at hand. There is none unless scans give all its features."""
    needed = predictor.sources(predictor.model(FINAL).input_names)
    measured, from_elsewhere = given_by_scans(predictor, needed)
    if (protocol := predictor.scan_protocol) is None or not measured or from_elsewhere:
        return None
    typed = [item for item in needed if not predictor.is_measured(item)]
    return PatientForm(FINAL, protocol.listed_regions or ("",), _fields(predictor, FINAL, typed))


def form_without_scans(predictor: Predictor) -> PatientForm | None:
    """Return the form on which any imaging scores are typed.

    The nomogram stands in for a final model that takes more features than anybody would type.
    """
    scores = {score.name for score in predictor.rad_scores}
    for name in (FINAL, NOMOGRAM) if NOMOGRAM in predictor.models else (FINAL,):
        taken = predictor.model(name).input_names
        ready = [predictor.by_name[one] for one in taken if one in scores]
        needed = [*ready, *predictor.sources(one for one in taken if one not in scores)]
        if sum(item.radiomic for item in needed) <= _MOST_TYPED_MEASUREMENTS:
            return PatientForm(name, (), _fields(predictor, name, needed))
    return None


def _fields(predictor: Predictor, model: str, inputs: list[Input]) -> tuple[ValueField, ...]:
    description, site = describe(predictor, model), predictor.harmoniser and predictor.harmoniser.site
    return tuple(
        ValueField(
            name=item.name,
            label=label_without_unit(item, description),
            unit=description.unit(item.name),
            range=range_text(item),
            choices=tuple(text for _, text in choices_of(predictor, item)),
            measured=item.radiomic,
            required=item.radiomic or item.name == site,
        )
        for item in {item.name: item for item in inputs}.values()
    )


@dataclass(frozen=True)
class PatientResult:
    """One patient's risk as a page states it, in the words of the sheet."""

    risk: float
    figure: str  # such as "37%", or the most probable level
    sentences: tuple[str, ...]
    rows: list[tuple[str, str, str]]  # under the description's `table_heads`


def patient_result(predictor: Predictor, description: ModelDescription, row: Mapping[str, str]) -> PatientResult | None:
    """Put a row of the file that `predict` wrote into words. A patient without a risk has no result."""
    if not row["risk"]:
        return None
    risk = float(row["risk"])
    risks = [float(row[f"risk{suffix}"]) for suffix in predictor.outcome.suffixes]
    interval = (float(row["risk_lower"]), float(row["risk_upper"])) if row["risk_lower"] else None
    stated = description.result(risk, interval)
    if description.levels:
        sentences = (description.most_probable(risks), stated)
        return PatientResult(risk, description.likeliest_level(risks), sentences, description.table_rows(risks))
    rows = description.table_rows(risks) if description.table_heads else []
    return PatientResult(risk, wording.risk_percent(risk), (stated,), rows)
