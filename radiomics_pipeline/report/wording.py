"""Numbers and names as readers see them."""

import math

from radiomics_pipeline.predictor import RAD_SCORE, Input, Outcome
from radiomics_pipeline.predictor.radscore import DENSE_SCORE
from radiomics_pipeline.study.results import CV, CV_SELECTED, Results

Interval = tuple[float, float, float]

UNDEFINED = "–"
SYNTHETIC = "Synthetic data: no real patient is behind these numbers."
RESEARCH_USE = "For research use only. Not a medical device."


def number(value: float, decimals: int = 2) -> str:
    if math.isnan(value):
        return UNDEFINED
    text = f"{value:z.{decimals}f}" if abs(value) < 1e5 else f"{value:.2g}"
    return text.replace("-", "−").replace("inf", "∞")


def interval(estimate: Interval, decimals: int = 2, *, prefix: str = "") -> str:
    value, lower, upper = (number(part, decimals) for part in estimate)
    return value if UNDEFINED in (value, lower, upper) else f"{value} ({prefix}{lower} to {upper})"


def ratio_interval(estimate: Interval) -> str:
    """With enough digits to tell a ratio from 0, and from 1 as that for one cubic millimetre needs."""
    distance = max(abs(part - 1) for part in estimate)
    near_one = 1 - math.floor(math.log10(distance)) if 0 < distance < 0.1 else 2
    value, lower, upper = (f"{part:.2g}" if part < 0.1 else number(part, near_one) for part in estimate)
    return f"{value} ({lower} to {upper})"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, 3)


def p_statement(p: float) -> str:
    return f"p {'' if p < 0.001 else '= '}{p_value(p)}"


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def set_name(name: str) -> str:
    """To follow "in" or "on"."""
    known = {
        CV: "cross-validation",
        CV_SELECTED: "cross-validation, choices included",
        "train": "the training set",
        "test": "the test set",
        "validation": "the validation set",
    }
    return known.get(name, f"test set “{name}”")


def set_heading(name: str) -> str:
    text = set_name(name).removeprefix("the ")
    return text[0].upper() + text[1:]


def input_name(item: Input) -> str:
    return {RAD_SCORE: "Rad-score", DENSE_SCORE: "Dense score"}.get(item.name, item.name)


def event_name(outcome: Outcome) -> str:
    return f"{outcome.name} = {outcome.positive}"


def metric(results: Results, model: str, patients: str, name: str) -> Interval:
    """One row of the metrics table, for the set `patients`."""
    table = results.metrics
    rows = table[(table["model"] == model) & (table["set"] == patients) & (table["metric"] == name)]
    value, lower, upper = rows[["value", "lower", "upper"]].iloc[0] if len(rows) else [math.nan] * 3
    return value, lower, upper


def set_size(results: Results, name: str) -> str:
    row = results.tables["sets"].set_index("set").loc["train" if name in (CV, CV_SELECTED) else name]
    return f"{counted(row['patients'], 'patient')}, {counted(row['events'], 'event')}"


def counted(count: object, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
