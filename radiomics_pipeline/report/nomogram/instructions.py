"""What the printed page tells its reader to do, so that the paper treats each value as `predict` does."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from radiomics_pipeline.outcomes.endpoint_words import EndpointWords, spared
from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.predictor.model import ingredients, lineage
from radiomics_pipeline.predictor.points import Axis, Nomogram
from radiomics_pipeline.predictor.steps.derived import Derived
from radiomics_pipeline.predictor.steps.limits import NO_LIMIT
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.description import ModelDescription
from radiomics_pipeline.report.nomogram.extent import ScaleExtent
from radiomics_pipeline.report.nomogram.rulers import Caption, plain
from radiomics_pipeline.runtime.phrases import listed

# The page never says "no risk", which a reader takes for a risk of zero.
BEYOND_HEADER = ("Measurement", "Points", "First limit the value to", "Do not use this page if it is")
# In points. A value that enters a formula needs more digits than one that only says where to stop.
_VALUE_ROUNDING, _BOUND_ROUNDING = 0.05, 2
_FORMULAS = {
    "ratio": "the first divided by the second of",
    "sum": "the sum of",
    "mean": "the mean of",
    "sd": "the standard deviation of",
    "log": "the natural logarithm of",
    "bands": "the band of",
    "threshold": "the band of",
    "any": "yes for a yes in any of",
}


def caption_of(predictor: Predictor, words: ModelDescription, axis: Axis) -> Caption:
    """Name a scale, and mark the points that `predict` gives a missing value."""
    item = axis.input
    name = words.label_with_unit(item.name)
    if item.radiomic:
        return Caption(name)
    behind = lineage([item.name], ingredients(predictor.derived, ()))
    if predictor.imputer and set(behind) & set(predictor.imputer.inputs):
        # The value that is filled in depends on the patient's other values.
        return Caption(name, "if missing, use the software")
    points = float(axis.points(np.nan)[0])
    unseen = "".join(f" or {item.levels[level]}" for level in axis.coding.unseen if level not in axis.unseen)
    return Caption(name, f"△ missing{unseen} [{points:z.1f}]", points)


def steps(predictor: Predictor, name: str, nomogram: Nomogram) -> list[str]:
    """Return the numbered steps from a patient's values to the risk."""
    first = "1. Find the patient's value on each scale, and read its points straight above, on the Points scale."
    if any(axis.categories or not axis.input.radiomic for axis in nomogram.axes):
        first += " Numbers in [brackets] are points. For a value that is missing, take the points under its name."
    gaps = predictor.known.gaps.get(name) if predictor.known else None
    if gaps and gaps.most < len(gaps.inputs):
        first += f" Do not use this page if {f'more than {gaps.most} are' if gaps.most else 'any is'} missing."
    if any(axis.input.levels for axis in nomogram.axes):
        first += " If a scale has no category that fits, the model is not for this patient."
    which = "each risk" if len(nomogram.endpoints) > 1 else "the risk"
    second = f"2. Add up the points. Find the sum on Total points, and read {which} straight below it."
    return [first, second, *(f"3. {step}" for step in last_step(predictor))]


def last_step(predictor: Predictor) -> list[str]:
    """Return the sentences, if any, on what a reader works out from the risks."""
    outcome = predictor.outcome
    if outcome.follow_up:
        return [f"The chance of being {spared(predictor)} at that time is 100% minus the risk."]
    if not outcome.levels:
        return []
    (lowest, second, *_), reached = outcome.levels, outcome.endpoints
    if len(reached) == 1:
        return [f"The probability of {lowest} is 100% minus the risk."]
    return [
        f"For one level alone, subtract the next scale's risk: the probability of {second} is the risk of "
        f"{reached[0]} minus that of {reached[1]}. That of {lowest} is 100% minus the risk of {reached[0]}."
    ]


def risks_at(
    nomogram: Nomogram, endpoints: Sequence[EndpointWords], total: float, write: Callable[[float], str]
) -> str:
    """Write each risk at a total, as in "the risk of N2 or more is 40% and the risk of N3 is 9%"."""
    return listed([f"the {one.risk()} is {write(float(nomogram.risk(total, one.index)))}" for one in endpoints])


def without_predictors(nomogram: Nomogram, endpoints: Sequence[EndpointWords], write: Callable[[float], str]) -> str:
    """Say what a model without inputs gives. `write` turns a risk into text."""
    risks = risks_at(nomogram, endpoints, 0, write).removeprefix("the ")
    return f"No predictor was kept, so there are no points to add. The {risks} for everyone."


def notes(predictor: Predictor, words: ModelDescription, nomogram: Nomogram, extent: ScaleExtent) -> list[str]:
    """Return sentences on totals beyond their scale, and on the inputs that are worked out from others."""
    low, high = extent.low_total, extent.high_total
    ends = [nomogram.risk([low, high], endpoint.index) for endpoint in words.endpoints]
    # The risks are rounded outwards, so that the sentence stays true.
    below = listed([f"{plain(max(math.ceil(1000 * least), 1) / 10)}%" for least, _ in ends])
    above = listed([f"{plain(min(math.floor(1000 * most), 999) / 10)}%" for _, most in ends])
    order = ", in the order of the scales" if len(ends) > 1 else ""
    sentences = [
        f"A total under {plain(low)} means a risk below {below}, "
        f"and one over {plain(high)} a risk above {above}{order}."
    ]
    names = [axis.input.name for axis in nomogram.axes]
    behind = lineage(names, ingredients(predictor.derived, ()))
    sentences += [_derivation(column, words) for column in predictor.derived if column.name in behind]
    if any(axis.input.radiomic for axis in nomogram.axes):
        sentences.append(
            "Ask radiology for what is measured on the scan: it comes from radiomics-pipeline predict, with the model "
            "that has this page's fingerprint. Do not use this page without it."
        )
    return sentences


def _derivation(column: Derived, words: ModelDescription) -> str:
    return f"{words.label(column.name)} is {_FORMULAS[column.operation]} {listed([*map(words.label, column.of)])}."


def uncertainty(predictor: Predictor, name: str, main: EndpointWords) -> str:
    """Give one patient's interval as an example. A total of points has none, as it depends on each value."""
    model = predictor.model(name)
    typical = {input_name: np.array([np.nan]) for input_name in model.input_names}
    interval = model.risk_interval(typical, 1)
    if interval is None:
        return "Every risk is an estimate, and this page gives no interval for it."
    risk, lower, upper = (wording.risk_percent(float(each[0])) for each in (model.risk(typical, 1), *interval))
    stated = f"{risk} {main.of}".rstrip()
    return (
        f"This page cannot give your patient's interval. As an example, a patient with typical values has a risk of "
        f"{stated} and an interval of {lower} to {upper}; with unusual values it can be much wider."
    )


def beyond_row(predictor: Predictor, axis: Axis, name: str) -> tuple[str, str, str, str]:
    """Return a measurement's cells under BEYOND_HEADER."""
    limits = (predictor.limits.of(axis.input.name) if predictor.limits else None) or {}
    least, floor = (limits.get(key, -NO_LIMIT) for key in ("least", "floor"))
    most, cap = (limits.get(key, NO_LIMIT) for key in ("most", "cap"))
    if axis.logarithmic:
        floor = max(floor, 0)
    if bounds := predictor.known.bounds.get(axis.input.name) if predictor.known else None:
        least = least if bounds.low is None else max(least, bounds.low)
        most = most if bounds.high is None else min(most, bounds.high)

    held = [f"at least {_rounded(axis, floor)}"] if floor > least else []
    held += [f"at most {_rounded(axis, cap)}"] if cap < most else []
    refused = [f"under {_rounded(axis, least, _BOUND_ROUNDING)}"] if least > -NO_LIMIT else []
    refused += [f"over {_rounded(axis, most, _BOUND_ROUNDING)}"] if most < NO_LIMIT else []
    return name, _formula(axis), ", ".join(held) or wording.UNDEFINED, " or ".join(refused) or wording.UNDEFINED


def _formula(axis: Axis) -> str:
    """The points of any value, to within about a tenth of a point."""
    (slope,) = axis.weights
    if (offset := axis.coding.log_offset) is not None:
        term = f"{plain(float(f'{abs(slope):.4g}'))} × ln(value + {plain(float(f'{offset:.4g}'))})"
        constant = plain(round(-axis.zero, 1))
        if slope < 0:
            return f"{constant} − {term}"
        return f"{term} {'−' if axis.zero > 0 else '+'} {constant.removeprefix('−')}"
    low, high = (_rounded(axis, end) for end in axis.anchors)
    from_low = f"value + {low.removeprefix('−')}" if low.startswith("−") else f"value − {low}"
    return f"{plain(float(f'{abs(slope):.4g}'))} × ({from_low if slope >= 0 else f'{high} − value'})"


def _rounded(axis: Axis, value: float, points: float = _VALUE_ROUNDING) -> str:
    """The value with the fewest digits, from three up, that move it by no more than these points."""
    for digits in range(3, 13):
        short = float(f"{value:.{digits}g}")
        if np.ptp(axis.points([value, short])) <= points:
            break
    return plain(short)
