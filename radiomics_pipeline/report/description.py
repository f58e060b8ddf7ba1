"""What a saved model is, in plain words, for the pages that a clinic holds. It says only what the file records."""

import math
from dataclasses import dataclass, field

from radiomics_pipeline.predictor import FINAL, NOMOGRAM, Model, Predictor
from radiomics_pipeline.predictor.performance import Performance
from radiomics_pipeline.recipe.about import About
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.track_record import performance_text, warning_text
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.tables.headers.names import split_header

# Pairs of values that say no more than "it happened" and "it did not".
_YES = {"1", "1.0", "true", "yes", "y", "positive", "pos", "present", "+", "是", "有", "阳性"}
_NO = {"0", "0.0", "false", "no", "n", "negative", "neg", "absent", "-", "否", "无", "阴性"}


@dataclass(frozen=True)
class ModelDescription:
    """Plain text about one model. Each field but the title is one or more whole sentences."""

    title: str
    predicts: str
    population: str
    scan: str
    performance: str
    meaning: str
    provenance: str
    stand_in: str | None  # Set for any model but the final one. It belongs at the top of a page.
    warning: str | None  # Set if the model was not shown to predict. It belongs at the top of a page.
    cutoff: float
    _predictor: Predictor = field(repr=False)

    def label(self, input_name: str) -> str:
        """Return the name to print for an input. An imaging score's also shows the column that `predict` writes."""
        item = self._predictor.by_name[input_name]
        given = (self._predictor.about or About()).labels.get(input_name)
        if plain := wording.score_name(item):
            return f"{given or plain} ({input_name})"
        return given or input_name

    def unit(self, input_name: str) -> str:
        """Return an input's unit, from `about` or else from its header. It is empty if neither states one."""
        given = (self._predictor.about or About()).units.get(input_name)
        return given or self._predictor.by_name[input_name].unit or ""

    def label_has_unit(self, input_name: str) -> bool:
        """Tell whether the label already ends in a unit, as headers such as "CEA (ng/mL)" and "LYM%" do."""
        label = self.label(input_name)
        return split_header(label)[1] is not None or label.endswith("%")

    def label_with_unit(self, input_name: str) -> str:
        """Return the label with its unit, once, for a place that has no other room for the unit."""
        label, unit = self.label(input_name), self.unit(input_name)
        return f"{label} ({unit})" if unit and not self.label_has_unit(input_name) else label

    def result(self, risk: float, interval: tuple[float, float] | None = None) -> str:
        """Write one patient's risk, its 95% interval if there is one, and its side of the cut-off."""
        shown, cutoff = wording.risk_percent(risk), wording.risk_percent(self.cutoff)
        side = "at or above" if risk >= self.cutoff else "just below" if shown == cutoff else "below"
        if interval is not None and all(map(math.isfinite, interval)):
            shown += f" (95% interval {wording.risk_percent(interval[0])} to {wording.risk_percent(interval[1])})"
        return f"The risk is {shown}, {side} the cut-off of {cutoff}."


def describe(predictor: Predictor, model_name: str = FINAL) -> ModelDescription:
    """Describe one of the saved models. The name "final" stands for the chosen one."""
    name = predictor.final if model_name == FINAL else model_name
    model, about = predictor.model(name), predictor.about or About()
    measured = (predictor.performance or {}).get(name)
    event = _event(predictor)
    return ModelDescription(
        title=f"Risk {event}" + (" (recalibrated)" if predictor.recalibration else ""),
        predicts=_predicts(predictor, event),
        population=_population(about),
        scan=_scan(predictor, name),
        performance=performance_text(predictor, measured),
        meaning=_meaning(model),
        provenance=_provenance(predictor, name),
        stand_in=None if name == predictor.final else _stand_in(predictor, name, measured),
        warning=warning_text(model, measured),
        cutoff=model.cutoff,
        _predictor=predictor,
    )


def _event(predictor: Predictor) -> str:
    """The words that follow "risk". A column's name stands for the event only if its values are a yes and a no."""
    about, outcome = predictor.about or About(), predictor.outcome
    if about.outcome:
        return f"of {about.outcome.rstrip('.。')}"
    name = about.labels.get(outcome.name, outcome.name)
    if outcome.positive.casefold() in _YES and outcome.negative.casefold() in _NO:
        return f"of {name}"
    return f"that {name} is “{outcome.positive}”"


def _predicts(predictor: Predictor, event: str) -> str:
    outcome, sentence = predictor.outcome, f"The model estimates the risk {event}."
    if event.startswith("that ") or (predictor.about and predictor.about.outcome):
        return sentence
    return f"{sentence} The study recorded this outcome as “{outcome.positive}” in its column “{outcome.name}”."


def _sentence(text: str) -> str:
    return text if text.endswith((".", "。", "!", "?")) else f"{text}."


def _population(about: About) -> str:
    if about.population:
        return _sentence(f"It is meant for: {about.population}")
    return "Its makers did not record which patients it is meant for, so check that with them."


def _scan(predictor: Predictor, name: str) -> str:
    scanned = any(
        item.radiomic or wording.score_name(item) for item in predictor.sources(predictor.model(name).input_names)
    )
    if predictor.about and predictor.about.scan:
        return _sentence(f"The scan: {predictor.about.scan}")
    if not scanned:
        return "It takes no imaging score from a scan."
    return "It takes measurements from a scan. Its makers did not record the phase or the protocol."


def _meaning(model: Model) -> str:
    """No example is given as a percentage, which a reader could take for the patient's own risk."""
    interval = " A 95% interval shows how uncertain a risk is." if model.covariance is not None else ""
    return (
        "The risk is how many of 100 such patients are expected to have the outcome. "
        f"The cut-off of {wording.risk_percent(model.cutoff)} is where the study divided higher from lower risk. "
        f"It is not a diagnosis or a rule for treatment, and a risk below it does not rule the outcome out.{interval}"
    )


def _provenance(predictor: Predictor, name: str) -> str:
    sentences = [
        f"Trained on {predictor.trained} with {counted(predictor.patients, 'patient')}, "
        f"of whom {predictor.events:,} had the outcome."
    ]
    if update := predictor.recalibration:
        sentences.append(f"Recalibrated on {counted(update.patients, 'patient')}, of whom {update.events:,} had it.")
    sentences.append(f"Model: {name}. Fingerprint: {predictor.fingerprint}.")
    if predictor.synthetic:
        sentences.append(wording.SYNTHETIC)
    return " ".join(sentences)


def _stand_in(predictor: Predictor, name: str, measured: Performance | None) -> str:
    kind = "a simpler model" if name == NOMOGRAM else "another model"
    opening = f"This is {kind}, the {name}. It stands in for the study's final model ({predictor.final})"
    if measured is None or measured.opposite_to_final is None:
        return f"{opening}, whose risk can differ."
    noun = "patient" if predictor.recalibration else "training patient" if measured.cross_validated else "test patient"
    return (
        f"{opening}. The two disagreed for {measured.opposite_to_final:,} of {counted(measured.patients, noun)}: "
        "one gave a risk below its cut-off, and the other did not."
    )
