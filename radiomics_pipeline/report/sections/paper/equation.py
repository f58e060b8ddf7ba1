"""The full equation of each saved model that is linear, and the methods' sentences on the final model."""

import math
from collections.abc import Iterator

import pandas as pd

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import MOST_MAIN_ROWS, Block, Prose, ReportTable, Row, listing
from radiomics_pipeline.report.section import MethodsStep, Section
from radiomics_pipeline.report.sections.paper.odds import named
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.study.model_roles import ModelRole
from radiomics_pipeline.study.paper.equation import (
    BASELINE_SURVIVAL,
    INTERCEPT,
    LEVEL,
    LIMITS,
    LOGARITHM,
    MARGIN,
    NEW_INTERCEPT,
    NEW_SLOPE,
    THRESHOLD,
    VALUE,
)
from radiomics_pipeline.study.results import Results

_DIGITS = 7
_CONSTANTS = {
    INTERCEPT: "Intercept",
    MARGIN: "Recalibration: m",
    NEW_INTERCEPT: "Recalibration: a",
    NEW_SLOPE: "Recalibration: b",
}
_OF_ENDPOINTS = {THRESHOLD: "Threshold t", BASELINE_SURVIVAL: "Baseline survival S₀"}
_RISKS = {
    "binary": "The risk of {event} is 1 / (1 + exp(−sum))",
    "ordered": "The risk of a level or a higher one is 1 / (1 + exp(−(sum + t)))",
    "survival": "The risk of {event} by a horizon is 1 − S₀ ^ exp(sum)",
}
_REGRESSIONS = {
    ModelRole.NOMOGRAM: "the nomogram's",
    ModelRole.BLEND: "a penalised",
    ModelRole.CLINICAL_BLEND: "a penalised",
}
_ENSEMBLES = {ModelRole.VOTE: "a vote of the learners", ModelRole.STACK: "a stack of the learners"}


def equation_blocks(results: Results) -> Iterator[Block]:
    """Yield each linear model's terms, then what its inputs go through. The final model comes first, if it is one."""
    if (table := results.tables.get("equation")) is None:
        return
    final = results.predictor.final
    if final not in set(table["model"]):
        yield Prose([f"The final model, {final}, has no linear equation. model.zip holds it whole."], main=True)
    inputs = results.tables.get("equation-inputs", pd.DataFrame(columns=["input", "derived_as", *LIMITS]))
    scores = [score.name for score in results.predictor.rad_scores]
    for model, terms in table.groupby("model", sort=False):
        yield listing(
            terms.merge(inputs, how="left", on="input").assign(score=terms["input"].isin(scores).to_numpy()),
            f"Equation of the final model, {final}" if model == final else "Equation of the nomogram",
            {"Term": _term},
            {"Coefficient": lambda row: _figure(row["weight"]), "If missing": _fill, "Held within": _held},
            note=" ".join(_how_to_compute(results, terms)),
            main=model == table["model"].iloc[0] and len(terms) <= MOST_MAIN_ROWS,
        )
    yield _inputs_listing(inputs.loc[[not results.predictor.by_name[name].radiomic for name in inputs["input"]]])
    if lines := list(_how_to_score(results)):
        yield Prose([" ".join(lines)], main=True)


def _how_to_compute(results: Results, terms: pd.DataFrame) -> Iterator[str]:
    outcome = results.predictor.outcome
    risk = _RISKS[outcome.kind].format(event=wording.event_name(outcome))
    yield f"{risk}, where the sum is the intercept plus each coefficient times its term."
    if (terms["kind"] == MARGIN).any() and outcome.kind != "binary":
        yield "The sum is first recalibrated to a + b ln(q / (1 − q)), with q = m + (1 − 2m) / (1 + exp(−sum))."
    elif (terms["kind"] == MARGIN).any():
        yield (
            "That risk r, which leaves out the last three rows, is then recalibrated: with q = m + (1 − 2m) r, the "
            "sum becomes a + b ln(q / (1 − q)), and gives the final risk in the same way."
        )
    if (terms["kind"] == LEVEL).any():
        yield "A level's term is 1 for a patient who has it, and otherwise 0."
    if (terms["kind"] == LOGARITHM).any():
        yield "ln is the natural logarithm, in which a negative value counts as 0."
    yield "A value beyond its limits counts as the nearer one, or as missing if the supplement calls it impossible."
    if results.predictor.imputer:
        yield "A measurement's gaps are first filled from the nearest training patients, whom only model.zip holds."
    yield "tables/equation.csv has every digit."


def _how_to_score(results: Results) -> Iterator[str]:
    if (scores := results.tables.get("equation-scores")) is None:
        return
    yield (
        "A score is the sum of weight × (x − mean) / sd over its features in tables/equation-scores.csv. Here x is the "
        "feature, held between its floor and cap in tables/equation-inputs.csv, or its fill if it is missing."
    )
    if "equation-sites" in results.tables:
        yield "Once held, a feature is harmonised as shift + scale × x, by its site's row of tables/equation-sites.csv."
    if "knot_1" in scores:
        yield (
            "Where a row has knots, x is then replaced by its place among them: 0 up to the first, rising evenly by 1 "
            "to each next distinct knot, and level after the last."
        )
    if "linear_weight" in scores:
        yield (
            "A row with a linear_weight also adds linear_weight × (x − linear_mean) / linear_sd, with x as it was "
            "before the knots, and the quotient held within ± linear_limit."
        )


def _inputs_listing(inputs: pd.DataFrame) -> ReportTable:
    texts = {"Input": "input", "Derived as": "derived_as"} if inputs["derived_as"].notna().any() else {"Input": "input"}
    numbers = {
        "Held within": _held,
        "Impossible below": lambda row: _figure(row["least"]),
        "Impossible above": lambda row: _figure(row["most"]),
    }
    note = "The limits were learned from the training set. An impossible value counts as missing. A dash is no limit."
    return listing(inputs, "Limits of the equations' clinical inputs", texts, numbers, note=note)


def _term(row: Row) -> str:
    if row["kind"] == LEVEL:
        return f"{row['input']}: {row['level']}"
    if row["kind"] == LOGARITHM:
        return f"ln({row['input']} + {row['log_offset']:g})"
    if row["kind"] in _OF_ENDPOINTS:
        return f"{_OF_ENDPOINTS[row['kind']]}: {row['level']}"
    return row["input"] if row["kind"] == VALUE else _CONSTANTS[row["kind"]]


def _fill(row: Row) -> str:
    if row["score"]:  # A score is never imputed.
        return "no risk"
    if row["kind"] == LEVEL:
        return "1" if row["level"] == row["fill_level"] else "0"
    if row["kind"] == LOGARITHM:
        return f"ln({_figure(row['fill'])} + {row['log_offset']:g})"
    return _figure(row["fill"]) if row["kind"] == VALUE else ""


def _held(row: Row) -> str:
    ends = row["floor"], row["cap"]
    return " to ".join(map(_figure, ends)) if any(map(math.isfinite, ends)) else ""


def _figure(value: float) -> str:
    return f"{value:z.{_DIGITS}g}".replace("-", "−") if math.isfinite(value) else wording.UNDEFINED


def _limits_methods(results: Results) -> Iterator[str]:
    if results.recipe is not None and (limits := results.predictor.limits) and limits.inputs:
        typed = any(not results.predictor.by_name[name].radiomic for name in limits.inputs)
        impossible = ", and any impossible value counted as missing" if typed else ""
        yield f"Measurements were held within limits learned from the training set{impossible}."


def _simple_methods(results: Results) -> Iterator[str]:
    if results.recipe is None:
        return
    if results.models_with(ModelRole.VOLUME):
        yield f"For comparison, a {wording.terms(results).regression} took the tumour's volume alone."
    if results.models_with(ModelRole.CLINICAL) and results.models_with(ModelRole.RAD_SCORE):
        yield "The clinical model was built like the nomogram, but from the clinical variables alone."


def _final_methods(results: Results) -> Iterator[str]:
    final, inputs = results.predictor.final, wording.input_names(results, FINAL)
    linear = "equation" in results.tables and final in set(results.tables["equation"]["model"])
    if not inputs:
        yield "The final model takes no input, and gives every patient the same risk."
        return
    regression = wording.terms(results).regression
    if linear:
        kind = f"{_REGRESSIONS.get(results.compared[final].role, 'a')} {regression}"
    else:
        kind = _ENSEMBLES.get(results.compared[final].role, f"the learner {final}")
    if linear and MARGIN in set(results.tables["equation"].query("model == @final")["kind"]):
        kind = f"a recalibrated {regression}"
    constants = {"ordered": "thresholds", "survival": "baseline survival"}.get(
        results.predictor.outcome.kind, "intercept"
    )
    stated = f" Its equation is given in full, with the {constants}." if linear else ""
    yield f"The final model is {kind}, on {counted(len(inputs), 'input')}: {named(inputs)}.{stated}"


SECTION = Section(
    "equation",
    "The equation",
    blocks=[equation_blocks],
    methods={
        MethodsStep.DATA: _limits_methods,
        MethodsStep.MODELS: _simple_methods,
        MethodsStep.CHOICE: _final_methods,
    },
)
