"""How the patients of a validation differ from those who trained the model."""

import math
from collections.abc import Iterator

import pandas as pd

from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Cell, ReportTable, Row, listing
from radiomics_pipeline.report.section import MethodsStep, Section
from radiomics_pipeline.report.wording import (
    UNDEFINED,
    number,
    percent,
)
from radiomics_pipeline.runtime.phrases import abridged, counted
from radiomics_pipeline.study.results import (
    Results,
)

_MOST_NAMED, _MOST_FEATURES = 5, 20
# A share of the patients that is worth a sentence.
_MANY = 0.2
# Patients seldom differ by this factor between hospitals, and units often do.
_UNIT_RATIO = 4
_NEAR_A_POWER = 0.15  # of ten, in its logarithm


def shift_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the tables of the inputs and of the scores' features, in training and here."""
    if (table := results.tables.get("shift")) is None:
        return
    texts: dict[str, Cell] = {"Input": lambda row: _name(results, row)}
    numbers: dict[str, Cell] = {
        "Training": lambda row: _summary(row, "training_mean", "training_sd"),
        "Here": lambda row: _summary(row, "mean", "sd"),
        "Median in training": lambda row: _figure(row["training_median"]),
        "Median here": lambda row: _figure(row["median"]),
        "Shift": lambda row: number(_larger_shift(row)) + (" *" if row["marked"] else ""),
        "Missing in training": lambda row: _share(row["training_missing"]),
        "Missing here": lambda row: _share(row["missing"]),
        "Outside the training range": lambda row: _share(row["outside_range"]),
    }
    note = "Mean (SD), or a level's share. The shift is in training SDs, and for a share in pooled SDs. "
    note += "Where the shift of the quartiles or of the logarithms is larger, that is shown. "
    note += "* Half an SD or more, and beyond chance."
    features = _by_shift(table[table["role"] == "feature"])
    yield listing(
        table[table["role"] != "feature"], "The inputs, in training and here", texts, numbers, note=note, main=True
    )
    caption = "The scores' features"
    if len(features) > _MOST_FEATURES:
        caption += f": the {_MOST_FEATURES} that shifted most"
    yield listing(features.head(_MOST_FEATURES), caption, texts, numbers, note=note, secondary=True)


def _findings(results: Results) -> list[str]:
    return [_event_rates(results), *_shifts(results)] if results.recipe is None else []


def _event_rates(results: Results) -> str:
    (here,), predictor = results.tables["sets"].to_dict("records"), results.predictor
    what = "had the event during follow-up" if predictor.outcome.follow_up else "had the event"
    if predictor.outcome.levels:
        what = f"had {predictor.outcome.endpoints[0]}"
    return (
        f"{percent(here['events'] / here['patients'])} of these patients {what}, against "
        f"{percent(predictor.events / predictor.patients)} of the {predictor.patients:,} in training."
    )


def _shifts(results: Results) -> Iterator[str]:
    if (table := results.tables.get("shift")) is None:
        return
    features, inputs = table[table["role"] == "feature"], _by_shift(table[table["role"] != "feature"])
    if marked := inputs[inputs["marked"]].drop_duplicates("input").to_dict("records"):
        yield f"These inputs differ markedly: {abridged((_change(results, row) for row in marked), _MOST_NAMED)}."
    elif len(inputs):
        yield "No input has clearly shifted by half a standard deviation or more."
    rescaled = [row for row in marked if row["ratio"] >= _UNIT_RATIO or row["ratio"] <= 1 / _UNIT_RATIO]
    if rescaled:
        named = abridged((_rescaling(results, row) for row in rescaled), _MOST_NAMED)
        yield f"Check the unit of {named}. If it differs from the study's, convert the column and validate again."
    if count := int(features["marked"].sum()):
        yield (
            f"Of the {counted(len(features), 'radiomic feature')} behind the scores, {count:,} shifted markedly. "
            "Scanners, protocols or outlines may differ, as well as the patients."
        )
    rows = inputs.drop_duplicates("input").assign(level="").to_dict("records")
    if outside := [f"{_name(results, r)} ({_share(r['outside_range'])})" for r in rows if r["outside_range"] >= _MANY]:
        named = abridged(outside, _MOST_NAMED)
        yield f"Many values lie outside the training range for {named}. Check that they were measured alike."
    gappy = [row for row in rows if row["missing"] - row["training_missing"] >= _MANY]
    if gaps := [f"{_name(results, row)} ({_share(row['missing'])})" for row in gappy]:
        yield f"Far more values than in training were missing, and so imputed, for {abridged(gaps, _MOST_NAMED)}."


def _by_shift(table: pd.DataFrame) -> pd.DataFrame:
    sizes = table[["shift", "robust_shift"]].abs().max(axis=1)
    return table.loc[sizes.sort_values(ascending=False, kind="stable").index]


def _larger_shift(row: Row) -> float:
    robust = row["robust_shift"]
    return float(row["shift"] if math.isnan(robust) or abs(row["shift"]) >= abs(robust) else robust)


def _rescaling(results: Results, row: Row) -> str:
    factor, side = (row["ratio"], "larger") if row["ratio"] > 1 else (1 / row["ratio"], "smaller")
    power = round(math.log10(factor))
    hint = f", as if by a factor of {10**power:,}" if abs(math.log10(factor) - power) < _NEAR_A_POWER else ""
    return f"{_name(results, row)} (about {float(f'{factor:.2g}'):,.10g} times {side} than in training{hint})"


def _name(results: Results, row: Row) -> str:
    name = wording.input_name(results.predictor.by_name[row["input"]])
    return f"{name} = {row['level']}" if row["level"] else name


def _change(results: Results, row: Row) -> str:
    if not math.isnan(row["training_median"]):
        return f"{_name(results, row)} (median {_figure(row['median'])}, was {_figure(row['training_median'])})"
    show, kind = (_share, "") if row["level"] else (_figure, "mean ")
    return f"{_name(results, row)} ({kind}{show(row['mean'])}, was {show(row['training_mean'])})"


def _summary(row: Row, mean: str, sd: str) -> str:
    return _share(row[mean]) if row["level"] else f"{_figure(row[mean])} ({_figure(row[sd])})"


def _figure(value: float) -> str:
    if math.isnan(value):
        return UNDEFINED
    return (f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:z.3g}").replace("-", "−")


def _share(share: float) -> str:
    return UNDEFINED if math.isnan(share) else f"{share:.1%}"


def _methods(results: Results) -> Iterator[str]:
    if results.recipe is not None:
        return
    predictor = results.predictor
    baseline = {"binary": "", "ordered": " its thresholds,", "survival": " its baseline hazard,"}[
        predictor.outcome.kind
    ]
    yield (
        f"The model ({wording.head_count(predictor.outcome, predictor.patients, predictor.events)} in training) was "
        f"applied with its coefficients,{baseline} its handling of missing values and its cut-off unchanged."
    )


SECTION = Section(
    "shift",
    "Shift from training",
    "A shift is no fault in itself, but it can explain a change in performance, or reveal a change of units.",
    blocks=[shift_listings],
    findings={"Against the training patients": _findings},
    methods={MethodsStep.MODELS: _methods},
)
