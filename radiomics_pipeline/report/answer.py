"""What a run found, in plain words. Every verdict is read off an interval in the results."""

import math

from radiomics_pipeline.predictor import FINAL, NOMOGRAM, RAD_SCORE
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.wording import Interval, interval, metric
from radiomics_pipeline.study.results import CV, Results

# The usual minimum of events, and of non-events, for a precise validation (Collins, Ogundimu and Altman, 2016).
ENOUGH_EVENTS = 100


def headline(results: Results) -> str:
    predictor = results.predictor
    names = [wording.input_name(predictor.by_name[name]) for name in predictor.model(FINAL).input_names]
    if not names:
        return (
            f"Nothing was found to predict {wording.event_name(predictor.outcome)}: every patient gets the same risk."
        )
    listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    model = "nomogram" if predictor.final == NOMOGRAM else f"{predictor.final} model"
    return f"The final model is the {model}. It predicts {wording.event_name(predictor.outcome)} from {listed}."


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
        ]
        for name in results.test_sets or (CV,)
    }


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
    table = results.tables["comparisons"]
    for row in table[(table["set"] == name) & (table["model"] == NOMOGRAM)].to_dict("records"):
        # Without a rad-score, the nomogram is the clinical model.
        if row["against"] not in rivals or (row["against"] == "clinical" and not radiomic) or math.isnan(row["lower"]):
            continue
        verdict = (
            "better than" if row["lower"] > 0 else "worse than" if row["upper"] < 0 else "not clearly different from"
        )
        difference = interval((row["auc_difference"], row["lower"], row["upper"]), 3)
        subject = "With the rad-score, the nomogram" if radiomic else "The nomogram"
        sentences.append(f"{subject} is {verdict} {rivals[row['against']]}: difference in AUC {difference}.")
    return sentences
