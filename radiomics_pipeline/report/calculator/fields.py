"""One input as a field of the calculator: its words, its choices, and all that decides how an entry is read."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from radiomics_pipeline.cohort.values.codes import codes_beyond_range
from radiomics_pipeline.predictor import Input, Predictor
from radiomics_pipeline.predictor.known import Bounds
from radiomics_pipeline.report.description import ModelDescription
from radiomics_pipeline.tables.cells.missing_codes import (
    Declaration,
    emptied_numbers,
    real_numbers,
    without_model_codes,
)
from radiomics_pipeline.tables.cells.table import Table
from radiomics_pipeline.tables.headers.names import split_header
from radiomics_pipeline.tables.join.joined import USUAL_PERCENTAGE


def field_data(predictor: Predictor, item: Input, names: list[str], description: ModelDescription) -> dict[str, Any]:
    """Return what the page needs to know of an input. It refers to others by their position in `names`."""
    score = any(score.name == item.name for score in predictor.rad_scores)
    derived = next((column for column in predictor.derived if column.name == item.name), None)
    site = predictor.harmoniser is not None and predictor.harmoniser.site == item.name
    return (
        item.model_dump(include={"name", "levels", "low", "high"})
        | _codes(predictor, item)
        | {
            "label": label_without_unit(item, description),
            "unit": description.unit(item.name),
            "range": range_text(item),
            "choices": choices_of(predictor, item),
            "measured": predictor.is_measured(item),
            "score": score,
            "required": item.radiomic or site,
            "signed": score or item.low is None or item.low < 0,
            "fractions_below": _fractions_below(item),
            "limits": predictor.limits.of(item.name) if predictor.limits else None,
            "known": [bounds.model_dump(include={"low", "high"}) for bounds in _known(predictor, item)],
            "unseen": predictor.unseen_levels(item.name),
            "neighbours": predictor.imputer is not None and item.name in predictor.imputer.inputs,
            "combat": _combat(predictor, item, names),
            "derived": derived and derived.model_dump(exclude={"name"}) | {"of": list(map(names.index, derived.of))},
        }
    )


def label_without_unit(item: Input, description: ModelDescription) -> str:
    """Return the label for a field beside which the unit stands."""
    label, unit = description.label(item.name), description.unit(item.name)
    if item.levels or item.zero_or_one:
        return label
    quantity, stated = split_header(label)
    return quantity if quantity and stated == unit else label.removesuffix(f" ({unit})")


def _known(predictor: Predictor, item: Input) -> list[Bounds]:
    """A typed feature, such as the volume, is bounded as a quantity of its outline."""
    if (known := predictor.known) is None:
        return []
    extents = [one for outline in known.outlines.values() for one in outline.extents.values()]
    own = [known.bounds[item.name]] if item.name in known.bounds else []
    return [*own, *(extent for extent in extents if extent.feature == item.name)]


def choices_of(predictor: Predictor, item: Input) -> list[tuple[int, str]]:
    """Each option's value and text. Nothing says that a 1 means yes, so a 0/1 column keeps its numbers."""
    if (harmoniser := predictor.harmoniser) and harmoniser.site == item.name:
        return [(level, harmoniser.levels[level]) for level in harmoniser.fitted]
    in_any = any(column.operation == "any" and item.name in column.of for column in predictor.derived)
    return list(enumerate(item.levels or (("0", "1") if item.zero_or_one or in_any else ())))


def _codes(predictor: Predictor, item: Input) -> dict[str, list[float]]:
    """The numbers that `predict` reads as unknown, doubts, or was told are true, in a table of one patient."""
    if item.radiomic or item.levels:
        return {"codes": [], "doubtful": [], "real": []}
    declared = [code.value for code in map(Declaration.parse, predictor.missing)]
    table = Table("", {item.name: pa.array(declared, pa.string())}, np.arange(len(declared)))
    (table,) = without_model_codes([table], predictor, (), None)
    real, found = real_numbers(table, item.name), codes_beyond_range(item)
    sure = {*item.codes, *emptied_numbers(table, item.name), *(code.value for code in found if code.sure)}
    doubtful = {code.value for code in found} - sure
    numbers = {"codes": sure - real, "doubtful": doubtful - real, "real": real}
    return {kind: sorted(values) for kind, values in numbers.items()}


def _fractions_below(item: Input) -> float:
    """Under this, a bare number in a column of percentages is likely to be a fraction of 1."""
    usual = (item.summary and item.summary.mean) or 0
    return min(item.low or 0, 1) if item.unit == "%" and usual >= USUAL_PERCENTAGE else 0


def _combat(predictor: Predictor, item: Input, names: list[str]) -> dict[str, Any] | None:
    """A feature that is typed, such as the volume, is harmonised as it is in a table."""
    own = predictor.harmoniser.keeping([item.name]) if predictor.harmoniser else None
    if own is None:
        return None
    sites = dict(zip(own.fitted, np.hstack([own.site_centres, own.site_spreads]).tolist(), strict=True))
    return {"site": names.index(own.site), "centre": own.centre.item(), "spread": own.spread.item(), "sites": sites}


def range_text(item: Input) -> str | None:
    """Write the training range, rounded inwards so that no value within it is flagged as outside it."""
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
