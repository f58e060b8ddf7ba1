"""A saved model's measured performance, in words for a reader who has no manual."""

from radiomics_pipeline.predictor import Model, Predictor
from radiomics_pipeline.predictor.performance import Measurement, Performance
from radiomics_pipeline.report import wording
from radiomics_pipeline.runtime.phrases import counted

# For each figure at the cut-off: its name, who is counted, and what is true of that many of them.
_FREQUENCIES = {
    "sensitivity": ("sensitivity", "with the outcome", "reached the cut-off"),
    "specificity": ("specificity", "without it", "stayed below"),
    "ppv": ("PPV", "who reached the cut-off", "had the outcome"),
    "npv": ("NPV", "below it", "did not"),
}


def performance_text(predictor: Predictor, measured: Performance | None) -> str:
    """Say in whom the model was tested, its AUC, and what its cut-off did, as so many of 100 patients."""
    if measured is None:
        return "The model file does not record how well the model did. See the study's report."
    sentences = [_in_whom(predictor, measured)]
    if auc := measured.metrics.get("auc"):
        sentences.append(f"Its AUC was {_auc(auc)}, where 0.5 is a coin toss and 1 is perfect.")
    if not _shown_to_predict(measured):
        sentences.append("The study did not show that it does better than chance.")
    for key, (name, who, what) in _FREQUENCIES.items():
        if found := measured.metrics.get(key):
            sentences.append(f"Of 100 patients {who}, {_of_100(found.value)} {what} ({name}).")
    if {"ppv", "npv"} & set(measured.metrics):
        sentences.append("PPV and NPV will differ where the outcome is more or less common.")
    return " ".join(sentences)


def warning_text(model: Model, measured: Performance | None) -> str | None:
    """Return the warning for a model that was not shown to predict, or None if it was or nothing is recorded."""
    if not model.codings:
        return "This model does not predict: it gives every patient the same risk."
    if measured is None or _shown_to_predict(measured):
        return None
    where = "in cross-validation" if measured.cross_validated else "in held-out patients"
    return f"This model was not shown to predict better than chance {where}. Do not rely on its risk."


def _shown_to_predict(measured: Performance) -> bool:
    """The study's own verdict, or where the file has none, whether the AUC's interval lies above 0.5."""
    if measured.beats_chance is not None:
        return measured.beats_chance
    auc = measured.metrics.get("auc")
    return auc is not None and auc.lower is not None and auc.lower > 0.5


def _in_whom(predictor: Predictor, measured: Performance) -> str:
    patients, events = counted(measured.patients, "patient"), f"of whom {measured.events:,} had the outcome"
    if predictor.recalibration:
        return f"It was tested in the {patients} on whom it was then recalibrated, {events}."
    if measured.cross_validated:
        return f"It was tested only by cross-validation in its own {patients}, {events}, and may do worse in new ones."
    named = "" if measured.set == "test" else f" ({wording.set_name(measured.set)})"
    return f"It was tested in {patients} held out from training{named}, {events}."


def _auc(auc: Measurement) -> str:
    if auc.lower is None or auc.upper is None:
        return f"{wording.number(auc.value)} (too few patients for an interval)"
    return wording.interval((auc.value, auc.lower, auc.upper), prefix="95% interval ")


def _of_100(share: float) -> str:
    """Rounding must not turn a few into none, or most into all."""
    return "fewer than 1" if 0 < share <= 0.005 else "more than 99" if 0.995 <= share < 1 else f"{100 * share:.0f}"
