"""The saved linear models as tables, from which a reader can compute each risk without this program."""

from collections.abc import Iterator
from math import inf, nan

import numpy as np
import pandas as pd

from radiomics_pipeline.predictor import Linear, Model, Predictor, RadScore
from radiomics_pipeline.predictor.inputs import column_spans
from radiomics_pipeline.predictor.links import ThresholdLink
from radiomics_pipeline.predictor.model import ingredients, lineage
from radiomics_pipeline.predictor.parts.combined import RISK_MARGIN, Calibrated
from radiomics_pipeline.predictor.steps.derived import Derived
from radiomics_pipeline.predictor.steps.harmoniser import Harmoniser
from radiomics_pipeline.predictor.steps.limits import NO_LIMIT
from radiomics_pipeline.study.analyses.description import score_formula

# The kinds of term, and the constants that recalibrate a learner's risk.
INTERCEPT, VALUE, LOGARITHM, LEVEL = "intercept", "value", "logarithm", "level"
MARGIN, NEW_INTERCEPT, NEW_SLOPE = "margin", "new_intercept", "new_slope"
# The rows that turn a score into each endpoint's risk. Their `level` is the endpoint.
THRESHOLD, BASELINE_SURVIVAL = "threshold", "baseline_survival"
LIMITS = ["least", "floor", "cap", "most"]

_Term = tuple[str, str | None, str | None, float, float, float, str | None]
_COLUMNS = ["kind", "input", "level", "weight", "log_offset", "fill", "fill_level"]


def equation_tables(predictor: Predictor) -> dict[str, pd.DataFrame]:
    """Return the terms of each saved model that is linear, and all that its inputs go through."""
    rows = [(name, *term) for name, model in predictor.models.items() for term in _terms(predictor, model)]
    terms = pd.DataFrame(rows, columns=["model", *_COLUMNS])
    used = lineage(terms["input"].dropna(), ingredients(predictor.derived, predictor.rad_scores))
    scores = [_score_table(score) for score in predictor.rad_scores if score.name in used]
    tables = {"equation": terms, "equation-inputs": _inputs_table(predictor, used)}
    if scores:
        tables["equation-scores"] = pd.concat(scores, ignore_index=True)
    if predictor.harmoniser and (harmoniser := predictor.harmoniser.keeping(used)):
        tables["equation-sites"] = _sites_table(harmoniser)
    return {name: table for name, table in tables.items() if len(table)}


def _terms(predictor: Predictor, model: Model) -> Iterator[_Term]:
    part, recalibration = model.part, {}
    if isinstance(part, Calibrated):
        recalibration = {MARGIN: RISK_MARGIN, NEW_INTERCEPT: part.intercept, NEW_SLOPE: part.slope}
        part = part.part
    if not isinstance(part, Linear):
        return
    yield INTERCEPT, None, None, part.intercept, nan, nan, None
    for coding, span in zip(model.codings, column_spans(model.codings), strict=True):
        name, weights = coding.input, part.weights[span]
        if levels := predictor.by_name[name].levels:
            # Every level gets its own line, whether it is the reference, pooled with another, or new to the model.
            effects = coding.columns(np.arange(len(levels), dtype=float)) @ weights
            for level, effect in zip(levels, effects.tolist(), strict=True):
                yield LEVEL, name, level, effect, nan, nan, levels[int(coding.fill)]
        else:
            kind = LOGARITHM if coding.log_offset else VALUE
            yield kind, name, None, float(weights[0]), coding.log_offset or nan, coding.fill, None
    for kind, constant in recalibration.items():
        yield kind, None, None, constant, nan, nan, None
    if predictor.outcome.kind != "binary":
        for number, endpoint in enumerate(predictor.outcome.endpoints):
            if isinstance(model.link, ThresholdLink):
                yield THRESHOLD, None, endpoint, model.link.intercepts[number], nan, nan, None
            else:
                yield BASELINE_SURVIVAL, None, endpoint, 1 - float(model.link.risk(0.0, number)), nan, nan, None


def _inputs_table(predictor: Predictor, used: list[str]) -> pd.DataFrame:
    formulas = {column.name: _formula(column) for column in predictor.derived}
    rows = []
    for name in used:
        limits = (predictor.limits.of(name) if predictor.limits else None) or {}
        if limits or name in formulas:
            stated = {key: limit for key, limit in limits.items() if abs(limit) < NO_LIMIT}
            rows.append({"input": name, "derived_as": formulas.get(name), **stated})
    table = pd.DataFrame(rows, columns=["input", "derived_as", *LIMITS]).astype(dict.fromkeys(LIMITS, float))
    return table.fillna({"least": -inf, "floor": -inf, "cap": inf, "most": inf})


def _formula(column: Derived) -> str:
    first, everything = column.of[0], ", ".join(column.of)
    return {
        "ratio": " / ".join(column.of),
        "sum": " + ".join(column.of),
        "mean": f"the mean of {everything}",
        "sd": f"the sample SD of {everything}",
        "log": f"ln({first})",
        "bands": f"the band of {first}",
        "threshold": f"the band of {first}",
        "any": f"yes if any of these is raised or present: {everything}",
    }[column.operation]


def _score_table(score: RadScore) -> pd.DataFrame:
    terms = score_formula(score).assign(fill=score.fills)
    return terms[list(dict.fromkeys(["score", "feature", "weight", "mean", "sd", "fill", *terms]))]


def _sites_table(harmoniser: Harmoniser) -> pd.DataFrame:
    frames = []
    for level, centre, spread in zip(harmoniser.fitted, harmoniser.site_centres, harmoniser.site_spreads, strict=True):
        scale = harmoniser.spread / spread
        line = {"shift": harmoniser.centre - scale * centre, "scale": scale}
        frames.append(pd.DataFrame({"site": harmoniser.levels[level], "feature": harmoniser.features, **line}))
    return pd.concat(frames, ignore_index=True)
