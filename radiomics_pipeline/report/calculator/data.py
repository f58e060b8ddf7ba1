"""What the calculator holds of a predictor. Inputs go by position, so that no user's name becomes a key in a script."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any

import numpy as np

from radiomics_pipeline.predictor import FINAL, NOMOGRAM, Coding, Input, Predictor
from radiomics_pipeline.predictor.background import Background
from radiomics_pipeline.predictor.model import ingredients, lineage
from radiomics_pipeline.predictor.parts import Calibrated, HardVote, Part, SoftVote, Stack, Trees
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.report import wording
from radiomics_pipeline.tables.headers.names import split_header

_LARGEST = np.finfo(float).max


def why_left_out(predictor: Predictor) -> str | None:
    """Return the end of a sentence that says what keeps the final model out of the page, if anything does."""
    part = predictor.model(FINAL).part
    if part.needs_rows:
        return "needs the training patients’ rows, which a file for sharing must not hold."
    return "counts votes, and their share is no risk." if isinstance(part, HardVote) and not part.correction else None


def page_data(predictor: Predictor) -> dict[str, Any]:
    """Return the inputs and the models as the page's script reads them, ready to be written as JSON."""
    held = [NOMOGRAM] if why_left_out(predictor) else list(dict.fromkeys([predictor.final, NOMOGRAM]))
    needed = _needs(predictor, [name for model in held for name in predictor.model(model).input_names])
    names = [item.name for item in predictor.inputs if item.name in needed]
    return {
        "inputs": [_input(predictor, predictor.by_name[name], names) for name in names],
        "models": [_model(predictor, name, names) for name in held],
    }


def _needs(predictor: Predictor, names: Sequence[str]) -> list[str]:
    """Scores are typed and gaps are refused, so neither the scores' features nor the imputer's columns are needed."""
    return lineage(names, ingredients(predictor.derived, ()))


def _input(predictor: Predictor, item: Input, names: list[str]) -> dict[str, Any]:
    label = wording.input_name(item)
    unit = None if split_header(item.name)[1] else item.unit
    score = any(score.name == item.name for score in predictor.rad_scores)
    derived = next((column for column in predictor.derived if column.name == item.name), None)
    return item.model_dump(include={"name", "levels", "radiomic", "low", "high"}) | {
        "label": label,
        "unit": unit,
        "heading": f"{label} ({unit})" if unit else label,
        "range": _range(item),
        "limits": predictor.limits.of(item.name) if predictor.limits else None,
        "codes": item.codes,
        "score": score,
        "signed": score or item.low is None or item.low < 0,
        "yes_or_no": item.zero_or_one
        or any(column.operation == "any" and item.name in column.of for column in predictor.derived),
        "derived": derived and derived.model_dump(exclude={"name"}) | {"of": list(map(names.index, derived.of))},
    }


def _range(item: Input) -> str | None:
    """Rounded inwards, so that no value within the printed range is flagged as outside it."""
    if item.low is None or item.high is None:
        return None
    for digits in range(4, 13):
        low, high = _rounded(item.low, digits, ROUND_CEILING), _rounded(item.high, digits, ROUND_FLOOR)
        if high - low >= 0.99 * (item.high - item.low):
            break
    return f"{low:z.12g} to {high:z.12g}".replace("-", "−")


def _rounded(value: float, digits: int, rounding: str) -> float:
    whole_digits = len(f"{abs(value):.0f}")
    return float(Context(max(digits, whole_digits), rounding).plus(Decimal(f"{value:.12g}")))


def _model(predictor: Predictor, name: str, names: list[str]) -> dict[str, Any]:
    model, outcome = predictor.model(name), predictor.outcome
    title = f"{name} (the final model)" if name == predictor.final else name
    needs = _needs(predictor, model.input_names)
    typed = [item for item in names if item in needs and item not in ingredients(predictor.derived, ())]
    return {
        "title": title,
        "caption": f"Risk of {wording.event_name(outcome)}, by {title}",
        "above": wording.event_name(outcome),
        "below": f"{outcome.name} = {outcome.negative}",
        "link": model.link.model_dump(),
        "cutoff": model.cutoff,
        "needs": [names.index(item) for item in dict.fromkeys([*typed, *needs])],
        "codings": [coding.model_dump() | {"input": names.index(coding.input)} for coding in model.codings],
        "part": _part(model.part, [coding for coding in model.codings for _ in range(coding.width)]),
        "background": _background(predictor.background, model.input_names, names) if predictor.background else [],
    }


def _background(background: Background, taken: list[str], names: list[str]) -> list[dict[str, Any]]:
    return [
        {"weight": weight, "values": {names.index(name): float(background.values[name][row]) for name in taken}}
        for row, weight in enumerate(background.weights.tolist())
    ]


def _part(part: Part, columns: Sequence[Coding]) -> dict[str, Any]:
    """`columns` holds the coding behind each column of the design matrix."""
    if isinstance(part, HardVote | SoftVote | Stack):
        members = [_part(member, columns) for member in part.members.values()]
        return part.model_dump(exclude={"members"}) | {"members": members}
    if isinstance(part, Calibrated):
        return part.model_dump(exclude={"part"}) | {"part": _part(part.part, columns)}
    if isinstance(part, Trees):
        threshold = part.threshold.astype(float)
        for column, coding in enumerate(columns):
            if coding.log_offset is not None:
                threshold[part.column == column] = _before_logarithm(threshold[part.column == column], coding)
        return part.model_dump() | {"threshold": threshold.tolist()}
    return part.model_dump()


def _before_logarithm(thresholds: Floats, coding: Coding) -> Floats:
    """The largest values that go left. A browser's logarithm may differ in its last bit, and take the other branch."""
    # Floats that are not negative have the order of their bits, so bisection on those ends at neighbours.
    left, right = np.zeros(len(thresholds), np.int64), np.full(len(thresholds), _LARGEST).view(np.int64)
    while (right - left > 1).any():
        middle = left + (right - left) // 2
        goes_left = coding.columns(middle.view(float))[:, 0] <= thresholds
        left, right = np.where(goes_left, middle, left), np.where(goes_left, right, middle)
    return np.where(coding.columns(np.zeros(1))[:, 0] <= thresholds, left.view(float), -_LARGEST)
