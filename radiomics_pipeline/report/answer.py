"""What a run found, in plain words. Every verdict is read off an interval or a test in the results."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from radiomics_pipeline.predictor import FINAL, NOMOGRAM, RAD_SCORE
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.wording import Interval, interval, metric
from radiomics_pipeline.study.results import ADDED_VALUE, CV, ENSEMBLES, Results

# The usual minimum of events, and of non-events, for a precise validation (Collins, Ogundimu and Altman, 2016).
ENOUGH_EVENTS = 100
_LEVEL = 0.05


def headline(results: Results) -> str:
    predictor = results.predictor
    names = [wording.input_name(predictor.by_name[name]) for name in predictor.model(FINAL).input_names]
    if not names:
        return (
            f"Nothing was found to predict {wording.event_name(predictor.outcome)}: every patient gets the same risk."
        )
    model = "nomogram" if predictor.final == NOMOGRAM else f"{predictor.final} model"
    if not any(metric(results, predictor.final, name, "auc")[1] > 0.5 for name in (CV, *results.test_sets)):
        return (
            f"Nothing was found to predict {wording.event_name(predictor.outcome)}: the final model, which is the "
            f"{model} on {_listed(names)}, is not clearly better than chance."
        )
    return f"The final model is the {model}. It predicts {wording.event_name(predictor.outcome)} from {_listed(names)}."


def choice(results: Results) -> str:
    if results.recipe.final is not None:
        return "The recipe named it as final."
    return (
        "Cross-validation chose it: it is the simplest model whose log loss is within one standard error of the best."
    )


def findings(results: Results) -> dict[str, list[str]]:
    """By heading, the sentences on each test set, or on cross-validation if there is none."""
    informed = bool(results.predictor.model(FINAL).codings)
    return {
        f"{wording.set_heading(name)} ({wording.set_size(results, name)})": [
            _discrimination(metric(results, results.predictor.final, name, "auc")),
            *([_calibration(results, name)] if informed else []),
            *_added_value(results, name),
            *ensemble_verdict(results, name),
            *split_verdict(results, name),
        ]
        for name in results.test_sets or (CV,)
    }


def ensemble_verdict(results: Results, name: str) -> list[str]:
    rows = [row for row in _comparisons(results, name, ENSEMBLES) if not math.isnan(row["p_holm"])]
    if not rows:
        return []
    ensembles = results.recipe.learners.ensembles
    rivals = {model for row in rows for model in (row["model"], row["against"])}
    names = {
        model: model if model in ensembles else f"{model} (the best single learner in training)" for model in rivals
    }
    clear = [row for row in rows if row["p_holm"] < _LEVEL]
    if not clear:
        listed = _listed(names[model] for model in reversed(results.models) if model in rivals)
        return [f"These patients cannot tell {listed} apart: no difference in AUC is beyond chance."]
    verdicts = (
        f"{names[row['model']]} is {_verdict(row)} {names[row['against']]} "
        f"by {wording.number(abs(row['auc_difference']), 3)}"
        for row in clear
    )
    sentences = [f"In AUC, and after Holm's correction, {'; '.join(verdicts)}."]
    if alike := [f"{row['model']} from {row['against']}" for row in rows if row not in clear]:
        sentences.append(f"These patients cannot tell {', nor '.join(alike)}.")
    return sentences


def split_verdict(results: Results, name: str) -> list[str]:
    if (table := results.tables.get("splits-summary")) is None:
        return []
    rows = table[(table["model"] == FINAL) & (table["set"] == name) & (table["metric"] == "auc")]
    return [
        f"With the whole study repeated on {wording.counted(row['splits'], 'further split')}, the final model's AUC "
        f"averages {wording.number(row['mean'])} (SD {wording.number(row['sd'])})."
        for row in rows.to_dict("records")
        if row["splits"]
    ]


def cautions(results: Results) -> list[str]:
    sets, found = results.tables["sets"].set_index("set"), []
    if not results.test_sets:
        found.append(
            "No patients were held out, and a model chosen on the folds that score it looks a little too good."
        )
    rarer = {name: min(row["events"], row["patients"] - row["events"]) for name, row in sets.iterrows()}
    if small := [wording.set_name(name) for name in results.test_sets if rarer[name] < ENOUGH_EVENTS]:
        found.append(
            f"There are fewer than {ENOUGH_EVENTS} events or non-events in {', '.join(small)}: "
            "go by the intervals rather than the single figures."
        )
    if left_out := len(results.tables["left-out"]):
        found.append(f"{wording.counted(left_out, 'patient')} could not be analysed; tables/left-out.csv says why.")
    return found


def _discrimination(auc: Interval) -> str:
    value, lower, upper = auc
    if math.isnan(value):
        return "There is no AUC, since all of these patients had the same outcome."
    if math.isnan(lower) or (lower == upper and value != 0.5):
        return f"The AUC is {wording.number(value)}, but these patients are too few to give it an interval."
    verdict = "better than chance" if lower > 0.5 else "worse than chance" if upper < 0.5 else "no better than chance"
    if lower <= 0.5 < value:
        verdict = "not clearly better than chance"
    return f"Its ranking of patients is {verdict}: AUC {interval(auc, prefix='95% CI ')}."


def _calibration(results: Results, name: str) -> str:
    slope, shift = (
        metric(results, results.predictor.final, name, figure)
        for figure in ("calibration_slope", "calibration_intercept")
    )
    faults = {
        "too high on average": shift[2] < 0,
        "too low on average": shift[1] > 0,
        "too extreme": slope[2] < 1,
        "too close to the average": slope[1] > 1,
    }
    figures = f"calibration slope {interval(slope)}, ideally 1; intercept {interval(shift)}, ideally 0"
    if found := [fault for fault, shown in faults.items() if shown]:
        return f"Its risks are {' and '.join(found)}: {figures}."
    if math.isnan(slope[0]):
        return "Its calibration cannot be judged on these patients."
    return f"Its risks show no clear miscalibration: {figures}."


def _added_value(results: Results, name: str) -> list[str]:
    radiomic = RAD_SCORE in results.predictor.model(NOMOGRAM).input_names
    sentences = []
    if results.predictor.final != NOMOGRAM:
        auc = interval(metric(results, NOMOGRAM, name, "auc"))
        sentences += [f"The nomogram, which is not the final model, has AUC {auc}."] * (auc != wording.UNDEFINED)
    if "rad-score" in results.models and not radiomic:
        sentences.append("Radiomics added nothing in training, so the nomogram holds no rad-score.")
    rivals = {"clinical": "the clinical variables alone", "volume": "tumour volume alone"}
    for row in _comparisons(results, name, ADDED_VALUE):
        # Without a rad-score, the nomogram is the clinical model.
        same = row["against"] == "clinical" and not radiomic
        if row["model"] != NOMOGRAM or row["against"] not in rivals or same or math.isnan(row["lower"]):
            continue
        difference = interval((row["auc_difference"], row["lower"], row["upper"]), 3)
        subject = "With the rad-score, the nomogram" if radiomic else "The nomogram"
        sentences.append(
            f"{subject} is {_verdict(row)} {rivals[row['against']]}: difference in AUC {difference}, "
            f"{wording.p_statement(row['p_holm'])} after Holm's correction."
        )
    return sentences


def _comparisons(results: Results, name: str, question: str) -> list[dict[Hashable, Any]]:
    table = results.tables["comparisons"]
    return table[(table["set"] == name) & (table["question"] == question)].to_dict("records")


def _verdict(row: Mapping[Hashable, Any]) -> str:
    if row["p_holm"] < _LEVEL:
        return "better than" if row["auc_difference"] > 0 else "worse than"
    return "not clearly different from"


def _listed(names: Iterable[str]) -> str:
    *first, last = names
    return " and ".join(filter(None, [", ".join(first), last]))
