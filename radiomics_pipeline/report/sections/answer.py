"""What a run found, in plain words. Every verdict is read off an interval or a test in the results."""

import math
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from radiomics_pipeline.predictor import FINAL, NOMOGRAM, RAD_SCORE
from radiomics_pipeline.predictor.steps.radscore import DENSE_SCORE
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.sections.checks import optimism_verdict, permutation_verdict
from radiomics_pipeline.report.sections.sites import left_out_verdict, site_verdict, site_warning
from radiomics_pipeline.report.sections.validation import validation_findings
from radiomics_pipeline.report.wording import Interval, interval, metric
from radiomics_pipeline.runtime.phrases import counted, listed
from radiomics_pipeline.study.model_roles import ModelRole
from radiomics_pipeline.study.results import ADDED_VALUE, CV, ENSEMBLES, FEWEST_FOR_A_VERDICT, Results

# The usual minimum of events, and of non-events, for a precise validation (Collins, Ogundimu and Altman, 2016).
ENOUGH_EVENTS = 100
_LEVEL = 0.05
_MOST_NAMED = 8
_SCORES = {RAD_SCORE: "the rad-score", DENSE_SCORE: "a dense score of the radiomic features"}
_RIVALS = {
    ModelRole.CLINICAL: "the plain clinical regression",
    ModelRole.CLINICAL_BLEND: "the same model on the clinical variables alone",
    ModelRole.VOLUME: "tumour volume alone",
}


def headline(results: Results) -> str:
    """The report's first sentences. They say that a model predicts only if it is among `results.predicting`."""
    predictor = results.predictor
    names = [_SCORES.get(name, name) for name in predictor.model(FINAL).input_names]
    if results.compared[predictor.final].role is ModelRole.VOLUME and names:
        names = ["the tumour's volume alone"]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} other inputs"]
    event, final = wording.event_name(predictor.outcome), predictor.final
    nothing = f"Nothing was found to predict {event}"
    if NOMOGRAM in results.predicting:
        nothing = f"Only the nomogram may predict {event}"
    if not names:
        return f"{nothing}: the final model gives every patient the same risk."
    model = "nomogram" if final == NOMOGRAM else f"{final} model"
    if results.recipe is None:
        return f"The saved final model is the {model}, on {listed(names)}."
    promising = [name for name in wording.evaluated_sets(results) if _beats_chance(results, name)]
    if final in results.predicting:
        found = [f"The final model is the {model}. It predicts {event} from {listed(names)}."]
        if doubtful := [wording.set_name(name) for name in results.test_sets if name not in promising]:
            found.append(f"The held-out patients show that together, but not in {listed(doubtful)} alone.")
        return " ".join([*found, *site_warning(results)])
    subject = f"the final model, which is the {model} on {listed(names)},"
    if not promising:
        return f"{nothing}: {subject} is not clearly better than chance."
    if not results.predicting:
        nothing = f"Nothing was confirmed to predict {event}"
    doubt = "that could still be luck"
    if results.test_sets and promising == [CV]:
        doubt = "the held-out patients do not confirm it"
    found = [
        f"{nothing}: {subject} looks better than chance in {listed(map(wording.set_name, promising))}, but {doubt}."
    ]
    return " ".join([*found, *site_warning(results)])


def choice(results: Results) -> str:
    if CV not in wording.evaluated_sets(results):
        return "It was trained earlier, and is applied here as it was saved."
    if results.trained_by.final is not None:
        return "The recipe named it as final."
    return (
        "Cross-validation chose it: it is the simplest model whose log loss is within one standard error of the best."
    )


def findings(results: Results) -> dict[str, list[str]]:
    """By heading, the sentences on each test set, or on cross-validation if there is none."""
    informed = bool(results.predictor.model(FINAL).codings)
    found = {
        f"{wording.set_heading(name)} ({wording.set_size(results, name)})": [
            _discrimination(metric(results, results.predictor.final, name, "auc")),
            *site_verdict(results, name),
            *([_calibration(results, name)] if informed else []),
            *_added_value(results, name),
            *ensemble_verdict(results, name),
            *split_verdict(results, name),
        ]
        if not _too_few(results, name)
        else [_no_verdict(results, name)]
        for name in wording.judged(results)
    } | validation_findings(results)
    checks = training_checks(results)
    return found | ({"Further checks, within the training set": checks} if checks else {})


def _beats_chance(results: Results, name: str) -> bool:
    """Whether the final model's interval lies above 0.5 in this one set."""
    return not _too_few(results, name) and metric(results, results.predictor.final, name, "auc")[1] > 0.5


def _too_few(results: Results, name: str) -> bool:
    """With two events, DeLong's interval clears 0.5 by chance in one test set of seven."""
    return name != CV and 0 < _rarer(results, name) < FEWEST_FOR_A_VERDICT


def _rarer(results: Results, name: str) -> int:
    """Events, or non-events if they are fewer."""
    (row,) = results.tables["sets"].query("set == @name").to_dict("records")
    return int(min(row["events"], row.get("non_events", row["patients"] - row["events"])))


def _no_verdict(results: Results, name: str) -> str:
    auc = wording.number(metric(results, results.predictor.final, name, "auc")[0])
    return (
        f"The AUC is {auc}, but with under {FEWEST_FOR_A_VERDICT} events or non-events these patients are too few for "
        "any verdict, whatever the tables' intervals show."
    )


def training_checks(results: Results) -> list[str]:
    by_site = site_verdict(results, CV) if results.test_sets else ()
    return [*by_site, *left_out_verdict(results), *permutation_verdict(results), *optimism_verdict(results)]


def ensemble_verdict(results: Results, name: str) -> list[str]:
    rows = [row for row in _comparisons(results, name) if row["question"] == ENSEMBLES]
    if not rows:
        return []
    ensembles = [name for name, model in results.compared.items() if model.is_ensemble]
    rivals = {model for row in rows for model in (row["model"], row["against"])}
    names = {
        model: model if model in ensembles else f"{model} (the best single learner in training)" for model in rivals
    }
    clear = [row for row in rows if row["p_holm"] < _LEVEL]
    if not clear:
        compared = listed(names[model] for model in reversed(results.models) if model in rivals)
        return [f"These patients cannot tell {compared} apart: no difference in AUC is beyond chance."]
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
        f"With the whole study repeated on {counted(row['splits'], 'further split')}, the final model's AUC "
        f"averages {wording.number(row['mean'])} (SD {wording.number(row['sd'])})."
        for row in rows.to_dict("records")
        if row["splits"]
    ]


def cautions(results: Results) -> list[str]:
    found = list(results.cautions)
    if not results.test_sets:
        found.append(
            "No patients were held out, and a model chosen on the folds that score it looks a little too good."
        )
    found += _training_cautions(results)
    if small := [wording.set_name(name) for name in results.test_sets if _rarer(results, name) < ENOUGH_EVENTS]:
        found.append(
            f"There are fewer than {ENOUGH_EVENTS} events or non-events in {listed(small)}: "
            "go by the intervals rather than the single figures."
        )
    if left_out := len(results.tables.get("left-out", ())):
        found.append(f"{counted(left_out, 'patient')} could not be analysed; tables/left-out.csv says why.")
    if results.split_at_random:
        found.append("The test patients were drawn at random from one cohort: the model may do worse elsewhere.")
    elif results.test_sets and CV in wording.evaluated_sets(results):
        found.append(
            "Unless the test patients come from another hospital or period, this is internal validation, and the model "
            "may do worse elsewhere."
        )
    if results.recipe is None:
        found.append("The model holds no patient's ID: these figures are external only if none of them trained it.")
    if results.notes:
        found.append("The notes on this run, below, may also bear on these figures.")
    return found


def _training_cautions(results: Results) -> Iterator[str]:
    if (size := results.tables.get("sample-size")) is not None and (size["needed"] > size["patients"]).any():
        overfit = (size["needed"] > size["patients"])[size["criterion"] != "overall_risk"].any()
        meaning = "The model may be overfitted." if overfit else "Only the overall level of risk is too uncertain."
        yield (
            f"The training set ({wording.set_size(results, 'train')}) is too small by Riley's criteria, which ask for "
            f"at least {size['needed'].max():,} patients at this event rate with "
            f"{counted(size['parameters'].iloc[0], 'candidate parameter')}. {meaning}"
        )
    if (table := results.tables.get("selection-frequency")) is not None:
        shares = table["share"][table["selected"].astype(bool)]
        if 2 * (rare := int((shares < 0.5).sum())) > len(shares):
            yield (
                f"Selection is unstable: of {counted(len(shares), 'selected input')}, {rare} came up in under "
                "half of the folds. Read little into which ones were kept."
            )
    final = results.predictor.final
    for name in results.test_sets:
        if metric(results, final, name, "auc")[2] < (trained := metric(results, final, CV, "auc")[0]):
            yield f"The AUC in {wording.set_name(name)} is below the {wording.number(trained)} of cross-validation."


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
        "reversed": slope[2] < 0,
        "too extreme": 0 <= slope[2] < 1,
        "too close to the average": slope[1] > 1,
    }
    figures = f"calibration slope {interval(slope)}, ideally 1; intercept {interval(shift)}, ideally 0"
    if found := [fault for fault, shown in faults.items() if shown]:
        return f"Its risks are {' and '.join(found)}: {figures}."
    if math.isnan(slope[0]):
        return "Its calibration cannot be judged on these patients."
    return f"Its risks show no clear miscalibration: {figures}."


def _added_value(results: Results, name: str) -> list[str]:
    """The final model, then the nomogram, against the simple models."""
    final, sentences = results.predictor.final, []
    asked = [row for row in _comparisons(results, name) if row["question"] == ADDED_VALUE]
    for model in dict.fromkeys([final, NOMOGRAM]):
        subject = "the nomogram" if model == NOMOGRAM else "the final model"
        described, inputs = results.compared[model], results.predictor.model(model).input_names
        radiomic = (
            any(item.radiomic for item in results.predictor.sources(inputs)) and described.role is not ModelRole.VOLUME
        )
        if model != final and (auc := interval(metric(results, model, name, "auc"))) != wording.UNDEFINED:
            sentences.append(f"The nomogram, which is not the final model, has AUC {auc}.")
        if results.models_with(ModelRole.RAD_SCORE) and not radiomic:
            sentences.append(f"{subject.capitalize()} holds no rad-score: in training, it did not add enough.")
        for row in asked:
            rival_role, same_method = results.compared[row["against"]].role, row["against"] == described.comparator
            # Without a rad-score, the nomogram is the clinical model.
            identical = model == NOMOGRAM and same_method and not radiomic
            if row["model"] != model or rival_role not in _RIVALS or identical or math.isnan(row["lower"]):
                continue
            alike = radiomic and same_method
            rival = "the clinical variables alone" if alike and model == NOMOGRAM else _RIVALS[rival_role]
            if radiomic and not alike and rival_role is not ModelRole.VOLUME:
                rival += ", from which it differs in method as well as by radiomics"
            sentences.append(
                f"{f'With radiomics, {subject}' if alike else subject.capitalize()} is {_verdict(row)} {rival}: "
                f"difference in AUC {wording.row_interval(row, 'auc_difference', 3)}, "
                f"{wording.p_statement(row['p'])}; after Holm's correction, {wording.p_statement(row['p_holm'])}."
            )
    return sentences


def _comparisons(results: Results, name: str) -> list[dict[Hashable, Any]]:
    if (table := results.tables.get("comparisons")) is None:
        return []
    return table[(table["set"] == name) & table["p_holm"].notna()].to_dict("records")


def _verdict(row: Mapping[Hashable, Any]) -> str:
    if row["p_holm"] < _LEVEL:
        return "better than" if row["auc_difference"] > 0 else "worse than"
    return "not clearly different from"
