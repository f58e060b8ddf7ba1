"""A saved model's measured performance, in words for a reader who has no manual."""

from collections.abc import Iterator, Sequence

from radiomics_pipeline.outcomes.endpoint_words import EndpointWords, had
from radiomics_pipeline.predictor import Model, Predictor
from radiomics_pipeline.predictor.performance import Measurement, Performance
from radiomics_pipeline.report import wording
from radiomics_pipeline.runtime.phrases import counted, listed

# For each figure at the cut-off: its name, who is counted, and what is true of that many of them.
_FREQUENCIES = {
    "sensitivity": ("sensitivity", "with the outcome", "reached the cut-off"),
    "specificity": ("specificity", "without it", "stayed below"),
    "ppv": ("PPV", "who reached the cut-off", "had the outcome"),
    "npv": ("NPV", "below it", "did not"),
}
_ROUGH = 0.25  # how far below a figure its 95% interval may reach without a word


def performance_text(predictor: Predictor, measured: Performance | None, endpoints: Sequence[EndpointWords]) -> str:
    """Say in whom the model was tested, how it ranked them, and how it did at its cut-off or at each endpoint."""
    if measured is None:
        return "The model file does not record how well the model did. See the study's report."
    sentences = [_in_whom(predictor, measured)]
    outcome = predictor.outcome
    if concordance := measured.metrics.get(outcome.concordance_metric):
        sentences.append(
            f"Its {outcome.concordance_name} was {_with_interval(concordance)}, "
            "where 0.5 is a coin toss and 1 is perfect."
        )
        if outcome.kind != "binary":
            worse = f"{had(predictor)} first" if outcome.follow_up else "had the higher level"
            sentences.append(f"That is how often, of two patients, it gave the higher risk to the one who {worse}.")
    if not _shown_to_predict(predictor, measured):
        sentences.append("The study did not show that it does better than chance.")
    if outcome.kind != "binary":
        return " ".join([*sentences, *_by_endpoint(predictor, measured, endpoints)])
    for key, (name, who, what) in _FREQUENCIES.items():
        if found := measured.metrics.get(key):
            sentences.append(f"Of 100 patients {who}, {_of_100(found.value)} {what} ({name}).")
    sentences += _roughest(measured)
    if {"ppv", "npv"} & set(measured.metrics):
        sentences.append("PPV and NPV will differ where the outcome is more or less common.")
    return " ".join(sentences)


def _roughest(measured: Performance) -> Iterator[str]:
    """Five right calls out of five read as 100 of 100, so say how low the least certain figure could be."""
    lows = [
        (found.value - found.lower, name, found.lower)
        for key, (name, _, _) in _FREQUENCIES.items()
        if (found := measured.metrics.get(key)) and found.lower is not None
    ]
    if lows and (roughest := max(lows))[0] > _ROUGH:
        yield f"These rest on few patients: the {roughest[1]} could be as low as {_of_100(roughest[2])} of 100."


def who_had_it(predictor: Predictor, events: int) -> str:
    """Write the clause that follows a number of patients, as in "of whom 63 had the outcome"."""
    outcome = predictor.outcome
    if outcome.levels:
        return f"of whom {events:,} had {outcome.endpoints[0]}"
    return f"of whom {events:,} {had(predictor) if outcome.follow_up else 'had the outcome'}"


def _by_endpoint(predictor: Predictor, measured: Performance, endpoints: Sequence[EndpointWords]) -> Iterator[str]:
    outcome = predictor.outcome
    aucs = [
        f"{wording.number(auc.value)} {'at' if outcome.follow_up else 'for'} {endpoint.name}"
        for endpoint in endpoints
        if not endpoint.untested and (auc := measured.metrics.get(f"auc{outcome.suffixes[endpoint.index]}"))
    ]
    if aucs:
        yield f"Its AUC was {listed(aucs)}."
    for endpoint in endpoints:
        ratio = measured.metrics.get(f"observed_expected{outcome.suffixes[endpoint.index]}")
        # Recalibration has since moved the risks that were measured.
        if ratio and ratio.lower and ratio.upper and not (ratio.lower <= 1 <= ratio.upper or predictor.recalibration):
            yield (
                f"Its risks by {endpoint.name} were too {'high' if ratio.value < 1 else 'low'}: for every 100 patients "
                f"whom it expected to have {had(predictor)}, {100 * ratio.value:.0f} had."
            )
    if untested := [endpoint.name for endpoint in endpoints if endpoint.untested]:
        yield f"Too few patients were followed, or {had(predictor)}, to test the risk by {listed(untested)}."


def warning_text(predictor: Predictor, model: Model, measured: Performance | None) -> str | None:
    """Return the warning for a model that was not shown to predict, or None if it was or nothing is recorded."""
    if not model.codings:
        return "This model does not predict: it gives every patient the same risk."
    if measured is None or _shown_to_predict(predictor, measured):
        return None
    where = "in cross-validation" if measured.cross_validated else "in held-out patients"
    return f"This model was not shown to predict better than chance {where}. Do not rely on its risk."


def _shown_to_predict(predictor: Predictor, measured: Performance) -> bool:
    """The study's own verdict, or where the file has none, whether the concordance's interval lies above 0.5."""
    if measured.beats_chance is not None:
        return measured.beats_chance
    found = measured.metrics.get(predictor.outcome.concordance_metric)
    return found is not None and found.lower is not None and found.lower > 0.5


def _in_whom(predictor: Predictor, measured: Performance) -> str:
    patients, events = counted(measured.patients, "patient"), who_had_it(predictor, measured.events)
    if predictor.recalibration:
        return f"It was tested in the {patients} on whom it was then recalibrated, {events}."
    if measured.cross_validated:
        return f"It was tested only by cross-validation in its own {patients}, {events}, and may do worse in new ones."
    named = "" if measured.set == "test" else f" ({wording.set_name(measured.set)})"
    return f"It was tested in {patients} held out from training{named}, {events}."


def _with_interval(found: Measurement) -> str:
    if found.lower is None or found.upper is None:
        return f"{wording.number(found.value)} (too few patients for an interval)"
    return wording.interval((found.value, found.lower, found.upper), prefix="95% interval ")


def _of_100(share: float) -> str:
    """Rounding must not turn a few into none, or most into all."""
    return "fewer than 1" if 0 < share <= 0.005 else "more than 99" if 0.995 <= share < 1 else f"{100 * share:.0f}"
