"""What a saved model is, in plain words, for the pages that a clinic holds. It says only what the file records."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from radiomics_pipeline.outcomes.endpoint_words import (
    TOO_FEW,
    EndpointWords,
    endpoint_words,
    full_event,
    had,
    short_event,
    spared,
)
from radiomics_pipeline.predictor import FINAL, NOMOGRAM, Model, Predictor
from radiomics_pipeline.predictor.links import level_probabilities
from radiomics_pipeline.predictor.performance import Performance
from radiomics_pipeline.recipe.about import About
from radiomics_pipeline.recipe.regions import BodyMeasure
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.terms import terms_for
from radiomics_pipeline.report.track_record import performance_text, warning_text, who_had_it
from radiomics_pipeline.runtime.phrases import counted, listed
from radiomics_pipeline.study.known.reasons import outlines_behind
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
    cutoff: float  # of the main endpoint's risk. Ordered levels have no use for it.
    endpoints: tuple[EndpointWords, ...]  # from the earliest horizon or the lowest level
    _predictor: Predictor = field(repr=False)

    @property
    def levels(self) -> tuple[str, ...]:
        """The levels of an ordered outcome, from the lowest. Other kinds have none."""
        return self._predictor.outcome.levels or ()

    @property
    def main(self) -> EndpointWords:
        """The endpoint that the cut-off and the interval belong to."""
        return min(self.endpoints, key=lambda endpoint: endpoint.index)

    @property
    def table_heads(self) -> tuple[str, ...]:
        """The headings of a patient's table of horizons or levels. A binary outcome has no such table."""
        predictor = self._predictor
        if predictor.outcome.follow_up:
            return "Time", f"Risk of {short_event(predictor)} by then", f"Chance of being {spared(predictor)} then"
        return ("Level", "Probability of this level", "Risk of this level or more") if self.levels else ()

    @property
    def score_scale(self) -> str:
        """The unit of the model's score, and so of Shapley values."""
        return terms_for(self._predictor.outcome).scale

    def label(self, input_name: str) -> str:
        """Return the name to print for an input. An imaging score's also shows the column that `predict` writes."""
        item = self._predictor.by_name[input_name]
        given = (self._predictor.about or About()).labels.get(input_name)
        if plain := wording.score_name(item):
            return f"{given or plain} ({input_name})"
        if not given and (body := self._body(input_name)):
            return f"{body[0]} {body[1].words}"
        return given or input_name

    def _body(self, input_name: str) -> tuple[str, BodyMeasure] | None:
        protocol = self._predictor.extraction
        return protocol.body_columns.get(input_name) if protocol else None

    def unit(self, input_name: str) -> str:
        """Return an input's unit, from `about` or else from its header. It is empty if neither states one."""
        given = (self._predictor.about or About()).units.get(input_name)
        if not given and (body := self._body(input_name)):
            return body[1].unit
        return given or self._predictor.by_name[input_name].unit or ""

    def label_has_unit(self, input_name: str) -> bool:
        """Tell whether the label already ends in a unit, as headers such as "CEA (ng/mL)" and "LYM%" do."""
        label = self.label(input_name)
        return split_header(label)[1] is not None or label.endswith("%")

    def label_with_unit(self, input_name: str) -> str:
        """Return the label with its unit, once, for a place that has no other room for the unit."""
        label, unit = self.label(input_name), self.unit(input_name)
        return f"{label} ({unit})" if unit and not self.label_has_unit(input_name) else label

    def table_rows(self, risks: Sequence[float]) -> list[tuple[str, str, str]]:
        """Return the rows under `table_heads`. `risks` holds each endpoint's, in the link's order."""
        percent = wording.risk_percent
        if self.levels:
            own = map(percent, level_probabilities(np.array(risks)))
            return list(zip(self.levels, own, [wording.UNDEFINED, *map(percent, risks)], strict=True))
        return [
            (f"{one.name}: {TOO_FEW}" if one.untested else one.name, percent(risk), percent(1 - risk))
            for one in self.endpoints
            for risk in [risks[one.index]]
        ]

    def likeliest_level(self, risks: Sequence[float]) -> str:
        """Name a patient's most probable level, from the risk of reaching each."""
        return self.levels[level_probabilities(np.array(risks)).argmax()]

    def most_probable(self, risks: Sequence[float]) -> str:
        """Write a patient's most probable level, from the risk of reaching each."""
        own = level_probabilities(np.array(risks))
        return f"The most probable level is {self.likeliest_level(risks)}, at {wording.risk_percent(own.max())}."

    def result(self, risk: float, interval: tuple[float, float] | None = None) -> str:
        """Write one patient's main risk, its 95% interval if there is one, and its side of any cut-off."""
        shown, cutoff = wording.risk_percent(risk), wording.risk_percent(self.cutoff)
        side = "at or above" if risk >= self.cutoff else "just below" if shown == cutoff else "below"
        if interval is not None and all(map(math.isfinite, interval)):
            shown += f" (95% interval {wording.risk_percent(interval[0])} to {wording.risk_percent(interval[1])})"
        stated = f"The {self.main.risk()} is {shown}"
        if self.levels:
            return f"{stated}."
        group = f": the {'high' if risk >= self.cutoff else 'low'}-risk group" if self.main.name else ""
        return f"{stated}, {side} the cut-off of {cutoff}{group}."


def describe(predictor: Predictor, model_name: str = FINAL) -> ModelDescription:
    """Describe one of the saved models. The name "final" stands for the chosen one."""
    name = predictor.final if model_name == FINAL else model_name
    model, about = predictor.model(name), predictor.about or About()
    measured = (predictor.performance or {}).get(name)
    event, endpoints = _event(predictor), endpoint_words(predictor, name)
    return ModelDescription(
        title=f"Risk {event}{' over time' if predictor.outcome.follow_up else ''}"
        + (" (recalibrated)" if predictor.recalibration else ""),
        predicts=_predicts(predictor, event, endpoints),
        population=_population(about),
        scan=" ".join([_scan(predictor, name), *_body_composition(predictor, name)]),
        performance=performance_text(predictor, measured, endpoints),
        meaning=_meaning(predictor, model, endpoints),
        provenance=_provenance(predictor, name),
        stand_in=None if name == predictor.final else _stand_in(predictor, name, measured),
        warning=warning_text(predictor, model, measured),
        cutoff=model.cutoff,
        endpoints=endpoints,
        _predictor=predictor,
    )


def _event(predictor: Predictor) -> str:
    """The words that follow "risk". A column's name stands for the event only if its values are a yes and a no."""
    about, outcome = predictor.about or About(), predictor.outcome
    if outcome.follow_up:
        return f"of {full_event(predictor)}"
    if outcome.levels:
        return f"of each level of {(about.outcome or about.labels.get(outcome.name, outcome.name)).rstrip('.。')}"
    if about.outcome:
        return f"of {about.outcome.rstrip('.。')}"
    name = about.labels.get(outcome.name, outcome.name)
    if outcome.positive.casefold() in _YES and outcome.negative.casefold() in _NO:
        return f"of {name}"
    return f"that {name} is “{outcome.positive}”"


def _predicts(predictor: Predictor, event: str, endpoints: Sequence[EndpointWords]) -> str:
    outcome, sentence = predictor.outcome, f"The model estimates the risk {event}."
    if outcome.levels:
        return f"{sentence} From the lowest to the highest, the levels are {listed(outcome.levels)}."
    if follow_up := outcome.follow_up:
        first, *last = (f"“{column}”" for column in follow_up.columns)
        counted_as = f"from the date in {first}" if last else f"as in its column {first}"
        unit = "" if follow_up.unit else ", whose unit it did not state"
        return (
            f"The model estimates the risk {event} by {listed([endpoint.name for endpoint in endpoints])}. The study "
            f"recorded the event as “{outcome.positive}” in its column “{outcome.name}”, and counted time "
            f"{counted_as}{unit}."
        )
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
        predictor.is_measured(item) or wording.score_name(item)
        for item in predictor.sources(predictor.model(name).input_names)
    )
    if predictor.about and predictor.about.scan:
        return _sentence(f"The scan: {predictor.about.scan}")
    if not scanned:
        return "It takes no imaging score from a scan."
    outlines = outlines_behind(predictor, predictor.final if name == FINAL else name)
    phases = [" or ".join(outline.phases) for outline in outlines.values()]
    if phases and all(phases):
        named = list(dict.fromkeys(phases))
        scans = f"scans of the {listed(named)} phases" if len(named) > 1 else f"a scan of the {named[0]} phase"
        return f"It takes measurements from {scans}. Its makers did not record the protocol."
    return "It takes measurements from a scan. Its makers did not record the phase or the protocol."


def _body_composition(predictor: Predictor, name: str) -> list[str]:
    """Whoever types an area must know which voxels it counts."""
    if (protocol := predictor.extraction) is None:
        return []
    columns, taken = protocol.body_columns, predictor.sources(predictor.model(name).input_names)
    regions = dict.fromkeys(columns[item.name][0] for item in taken if item.name in columns)
    return [f"The values of {region} are of {protocol.body_composition[region]}." for region in regions]


def _meaning(predictor: Predictor, model: Model, endpoints: Sequence[EndpointWords]) -> str:
    """No example is given as a percentage, which a reader could take for the patient's own risk."""
    interval = " A 95% interval shows how uncertain a risk is." if model.covariance is not None else ""
    if predictor.outcome.levels:
        return (
            f"The {endpoints[0].risk()} is how many of 100 such patients are expected to be at that level or any "
            "higher one. A level's own probability counts that level alone. Even the most probable level can be less "
            f"likely than the others together, so it is not a diagnosis or a rule for treatment.{interval}"
        )
    if predictor.outcome.follow_up:
        main = next(endpoint for endpoint in endpoints if endpoint.index == 0)
        return (
            f"Each risk is how many of 100 such patients are expected to have {had(predictor)} by that time; the "
            f"others are expected to be {spared(predictor)} then. It does not say how long one patient has. The "
            f"cut-off of {wording.risk_percent(model.cutoff)} by {main.name} is where the study divided its high-risk "
            f"from its low-risk group. It is not a rule for treatment.{interval}"
        )
    return (
        "The risk is how many of 100 such patients are expected to have the outcome. "
        f"The cut-off of {wording.risk_percent(model.cutoff)} is where the study divided higher from lower risk. "
        f"It is not a diagnosis or a rule for treatment, and a risk below it does not rule the outcome out.{interval}"
    )


def _provenance(predictor: Predictor, name: str) -> str:
    had_it = who_had_it(predictor, predictor.events)
    sentences = [f"Trained on {predictor.trained} with {counted(predictor.patients, 'patient')}, {had_it}."]
    if update := predictor.recalibration:
        had_it = who_had_it(predictor, update.events).replace("had the outcome", "had it")
        sentences.append(f"Recalibrated on {counted(update.patients, 'patient')}, {had_it}.")
    sentences.append(f"Model: {name}. Fingerprint: {predictor.fingerprint}.")
    if predictor.synthetic:
        sentences.append(wording.SYNTHETIC)
    return " ".join(sentences)


def _stand_in(predictor: Predictor, name: str, measured: Performance | None) -> str:
    kind = "a simpler model" if name == NOMOGRAM else "another model"
    opening = f"This is {kind}, the {name}. It stands in for the study's final model ({predictor.final})"
    if measured is None or measured.opposite_to_final is None or predictor.outcome.levels:
        return f"{opening}, whose risk can differ."
    noun = "patient" if predictor.recalibration else "training patient" if measured.cross_validated else "test patient"
    return (
        f"{opening}. The two disagreed for {measured.opposite_to_final:,} of {counted(measured.patients, noun)}: "
        "one gave a risk below its cut-off, and the other did not."
    )
