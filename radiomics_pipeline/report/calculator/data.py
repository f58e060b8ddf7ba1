"""What the calculator holds of a predictor. Inputs go by position, so that no user's name becomes a key in a script."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from radiomics_pipeline.outcomes.endpoint_words import TOO_FEW
from radiomics_pipeline.predictor import FINAL, NOMOGRAM, Coding, Predictor
from radiomics_pipeline.predictor.background import Background
from radiomics_pipeline.predictor.known import Profile
from radiomics_pipeline.predictor.model import ingredients, lineage
from radiomics_pipeline.predictor.parts import Calibrated, HardVote, MetaStack, Part, SoftVote, Stack, Trees
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.uncertainty import INTERVAL_ERRORS
from radiomics_pipeline.report.calculator.fields import field_data
from radiomics_pipeline.report.description import ModelDescription
from radiomics_pipeline.study.known.reasons import outlines_behind
from radiomics_pipeline.tables.cells.values import MISSING

_LARGEST = np.finfo(float).max


def held_model(predictor: Predictor) -> str:
    """Name the page's model: the final one, unless it needs training rows or only counts votes."""
    part = predictor.model(FINAL).part
    counts_votes = isinstance(part, HardVote) and not part.correction
    return NOMOGRAM if part.needs_rows or counts_votes else predictor.final


def page_data(predictor: Predictor, name: str, description: ModelDescription) -> dict[str, Any]:
    """Return the inputs and the model of this name as the page's script reads them, ready to be written as JSON."""
    needs = _needs(predictor, predictor.model(name).input_names)
    names = [item.name for item in predictor.inputs if item.name in needs]
    return {
        "inputs": [field_data(predictor, predictor.by_name[one], names, description) for one in names],
        "model": _model(predictor, name, names) | {"needs": list(map(names.index, needs))},
        "outcome": _outcome(description),
        "edges": sorted({edge for column in predictor.derived for edge in column.edges}),
        "unknown": sorted(MISSING),
    }


def _outcome(description: ModelDescription) -> dict[str, Any]:
    """The words around a result."""
    return {
        "caption": description.main.risk("Risk") if description.main.name else description.title,
        "levels": description.levels,
        "heads": description.table_heads,
        "endpoints": [
            {"index": one.index, "name": one.name, "caution": TOO_FEW if one.untested else ""}
            for one in description.endpoints
        ],
    }


def _needs(predictor: Predictor, names: Sequence[str]) -> list[str]:
    """Each input after those that it depends on. Scores are typed, so their features are not needed."""
    made_of = ingredients(predictor.derived, ())
    if harmoniser := predictor.harmoniser:
        made_of |= dict.fromkeys(harmoniser.features, (harmoniser.site,))
    return lineage(names, made_of)


def _model(predictor: Predictor, name: str, names: list[str]) -> dict[str, Any]:
    model = predictor.model(name)
    return model.model_dump(include={"link", "cutoff", "covariance"}) | {
        "errors": INTERVAL_ERRORS,
        "gaps": _gaps(predictor, name, names),
        "profiles": [_profile(one.profile, names) for one in outlines_behind(predictor, name).values() if one.profile],
        "codings": [coding.model_dump() | {"input": names.index(coding.input)} for coding in model.codings],
        "part": _part(model.part, [coding for coding in model.codings for _ in range(coding.width)]),
        "background": _background(predictor.background, model.input_names, names) if predictor.background else [],
    }


def _gaps(predictor: Predictor, name: str, names: list[str]) -> dict[str, Any]:
    """A model that recorded no range still needs one entry at least."""
    if gaps := predictor.known and predictor.known.gaps.get(name):
        return {"inputs": list(map(names.index, gaps.inputs)), "most": gaps.most}
    derived = ingredients(predictor.derived, ())
    typed = [at for at, one in enumerate(names) if one not in derived]
    return {"inputs": typed, "most": max(len(typed) - 1, 0)}


def _profile(profile: Profile, names: list[str]) -> dict[str, Any]:
    """Only the features that are typed can be judged."""
    ranges = zip(profile.features, profile.low.tolist(), profile.high.tolist(), strict=True)
    typed = [{"input": names.index(one), "low": low, "high": high} for one, low, high in ranges if one in names]
    return {"features": typed, "most": profile.most}


def _background(background: Background, taken: list[str], names: list[str]) -> list[dict[str, Any]]:
    return [
        {"weight": weight, "values": {names.index(name): float(background.values[name][row]) for name in taken}}
        for row, weight in enumerate(background.weights.tolist())
    ]


def _part(part: Part, columns: Sequence[Coding]) -> dict[str, Any]:
    """`columns` holds the coding behind each column of the design matrix."""
    if isinstance(part, MetaStack):
        seen = [*(Coding(input=name, fill=0) for name in part.members), *(columns if part.passthrough else ())]
        inner = {"members": [_part(member, columns) for member in part.members.values()]}
        return part.model_dump(exclude={"members", "meta"}) | inner | {"meta": _part(part.meta, seen)}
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
