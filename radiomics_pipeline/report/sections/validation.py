"""What only a validation shows: the inputs' shift, net benefit at the stored cut-off, and recalibration."""

import math
from collections.abc import Iterator

import pandas as pd

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Cell, Prose, ReportTable, Row, listing
from radiomics_pipeline.report.wording import METRICS, UNDEFINED, number, percent, row_interval
from radiomics_pipeline.runtime.phrases import abridged, counted
from radiomics_pipeline.study.results import EXTERNAL, Results

_MOST_NAMED, _MOST_FEATURES = 5, 20
# A share of the patients that is worth a sentence.
_MANY = 0.2
# With fewer, a bootstrap's interval is too narrow to bear a verdict.
_FEWEST_EVENTS = 10
_POLICIES = {"treat-none": "treating none", "treat-all": "treating all"}


def validation_findings(results: Results) -> dict[str, list[str]]:
    """Further headings of the answer."""
    if results.recipe is not None:
        return {}
    found = {
        "At the stored cut-off": list(_at_cutoff(results)),
        "Against the training patients": [_event_rates(results), *_shifts(results)],
        "Recalibration": list(_update(results)),
    }
    return {heading: sentences for heading, sentences in found.items() if sentences}


def validation_methods(results: Results) -> Iterator[str]:
    if results.recipe is not None:
        return
    predictor = results.predictor
    yield (
        f"The model, trained on {counted(predictor.patients, 'patient')} ({counted(predictor.events, 'event')}), was "
        "applied with its coefficients, its handling of missing values and its cut-off unchanged."
    )
    if predictor.recalibration is not None:
        yield f"It had been recalibrated earlier, on {counted(predictor.recalibration.patients, 'patient')}."
    if results.recalibrated is not None:
        folds = results.tables["recalibration-predictions"]["fold"].nunique()
        yield (
            "It was then updated by logistic regression of the outcome on its log-odds, with a slope that is not "
            f"negative; the update was assessed by stratified {folds}-fold cross-validation."
        )


def benefit_listings(results: Results) -> Iterator[ReportTable]:
    if (table := results.tables.get("net-benefit-at-cutoff")) is not None:
        yield listing(
            table,
            "Net benefit at the stored cut-off",
            {"Model": "model", "Against": lambda row: _POLICIES[row["against"]]},
            {"Cut-off": lambda row: percent(row["cutoff"]), "Gain (95% CI)": lambda r: row_interval(r, "value", 3)},
            note="True positives per patient, less false positives weighed by the odds of the cut-off.",
        )


def shift_listings(results: Results) -> Iterator[ReportTable]:
    if (table := results.tables.get("shift")) is None:
        return
    texts: dict[str, Cell] = {"Input": lambda row: _name(results, row)}
    numbers: dict[str, Cell] = {
        "Training": lambda row: _summary(row, "training_mean", "training_sd"),
        "Here": lambda row: _summary(row, "mean", "sd"),
        "Shift": lambda row: number(row["shift"]) + " *" * row["marked"],
        "Missing in training": lambda row: _share(row["training_missing"]),
        "Missing here": lambda row: _share(row["missing"]),
        "Outside the training range": lambda row: _share(row["outside_range"]),
    }
    note = "Mean (SD), or a level's share. The shift is in training SDs, and for a share in pooled SDs. "
    note += "* Half an SD or more, and beyond chance."
    features = _by_shift(table[table["role"] == "feature"])
    yield listing(table[table["role"] != "feature"], "The inputs, in training and here", texts, numbers, note=note)
    caption = "The scores' features" + f": the {_MOST_FEATURES} that shifted most" * (len(features) > _MOST_FEATURES)
    yield listing(features.head(_MOST_FEATURES), caption, texts, numbers, note=note, secondary=True)


def recalibration_listings(results: Results) -> Iterator[ReportTable | Prose]:
    if results.recalibrated is None:
        return
    yield Prose([
        f"model-recalibrated.zip (fingerprint {results.recalibrated.fingerprint}) and calculator-recalibrated.html "
        "hold the updated models. Every other section describes the models as they were saved."
    ])  # fmt: skip
    numbers: dict[str, Cell] = {
        "Intercept": lambda row: number(row["intercept"], 3),
        "Slope": lambda row: number(row["slope"], 3),
        "Stored cut-off": lambda row: percent(row["cutoff"]),
        "New cut-off": lambda row: percent(row["new_cutoff"]),
    }
    note = (
        "New log-odds = intercept + slope × old log-odds. Unless the slope is 0, the same patients reach the cut-off."
    )
    yield listing(results.tables["recalibration"], "The update", {"Model": "model"}, numbers, note=note)
    yield listing(
        results.tables["recalibration-metrics"],
        "Before and after the update",
        {"Model": "model", "Measure": lambda row: METRICS[row["metric"]][0]},
        {
            "As saved": lambda row: _as_saved(results, row),
            "Updated, cross-validated": lambda row: row_interval(row, "value", METRICS[row["metric"]][1]),
        },
        note="Each patient's updated risk comes from an update fitted without that patient. Brackets hold 95% CIs.",
    )


def _at_cutoff(results: Results) -> Iterator[str]:
    sensitivity, specificity = (
        wording.interval(wording.metric(results, FINAL, EXTERNAL, name)) for name in ("sensitivity", "specificity")
    )
    cutoff = percent(results.predictor.model(FINAL).cutoff)
    yield f"At {cutoff}, the final model's sensitivity is {sensitivity} and its specificity {specificity}."
    (counts,) = results.tables["sets"].to_dict("records")
    if min(counts["events"], counts["patients"] - counts["events"]) < _FEWEST_EVENTS:
        yield "There are too few events, or non-events, to judge its net benefit."
        return
    for row in _of_final(results, "net-benefit-at-cutoff"):
        verdict = "better than" if row["lower"] > 0 else "worse than" if row["upper"] < 0 else "not clearly better than"
        gain = row_interval(row, "value", 3)
        yield f"Acting on it is {verdict} {_POLICIES[row['against']]}: the gain in net benefit is {gain}."


def _event_rates(results: Results) -> str:
    (here,), predictor = results.tables["sets"].to_dict("records"), results.predictor
    return (
        f"{percent(here['events'] / here['patients'])} of these patients had the event, against "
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


def _update(results: Results) -> Iterator[str]:
    if results.recalibrated is None:
        return
    for row in results.tables["recalibration"].to_dict("records"):
        if row["slope"] == 0:
            yield f"Risks of {row['model']} do not rise with the outcome here, so its update gives all the same risk."
        elif row["model"] == results.predictor.final:
            yield (
                f"The final model was updated with intercept {number(row['intercept'])} and slope "
                f"{number(row['slope'])}. It ranks as before, and its cut-off becomes {percent(row['new_cutoff'])}."
            )
    (brier,) = (row for row in _of_final(results, "recalibration-metrics") if row["metric"] == "brier")
    before = wording.metric(results, FINAL, EXTERNAL, "brier")[0]
    change = f"In cross-validation the update's Brier score is {number(brier['value'], 3)}"
    if math.isnan(before):
        yield f"{change}."
    else:
        advice = "lower is better" if brier["value"] < before else "that is no gain, so prefer the model as saved"
        yield f"{change}, against {number(before, 3)} without it: {advice}."


def _of_final(results: Results, name: str) -> list[Row]:
    rows = results.tables[name].to_dict("records") if name in results.tables else []
    return [row for row in rows if row["model"] == results.predictor.final]


def _as_saved(results: Results, row: Row) -> str:
    return wording.interval(wording.metric(results, row["model"], EXTERNAL, row["metric"]), METRICS[row["metric"]][1])


def _by_shift(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("shift", key=abs, ascending=False, kind="stable")


def _name(results: Results, row: Row) -> str:
    return wording.input_name(results.predictor.by_name[row["input"]]) + f" = {row['level']}" * bool(row["level"])


def _change(results: Results, row: Row) -> str:
    show = _share if row["level"] else _figure
    return (
        f"{_name(results, row)} ({'mean ' * (not row['level'])}{show(row['mean'])}, was {show(row['training_mean'])})"
    )


def _summary(row: Row, mean: str, sd: str) -> str:
    return _share(row[mean]) if row["level"] else f"{_figure(row[mean])} ({_figure(row[sd])})"


def _figure(value: float) -> str:
    if math.isnan(value):
        return UNDEFINED
    return (f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:z.3g}").replace("-", "−")


def _share(share: float) -> str:
    return UNDEFINED if math.isnan(share) else f"{share:.1%}"
