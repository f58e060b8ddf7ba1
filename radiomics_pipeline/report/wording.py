"""Numbers and names as readers see them."""

import math
import re

from radiomics_pipeline.outcomes.endpoint_words import full_event
from radiomics_pipeline.predictor import RAD_SCORE, Input, OutcomeLabels, Predictor
from radiomics_pipeline.predictor.steps.radscore import DENSE_SCORE
from radiomics_pipeline.report.blocks import Row
from radiomics_pipeline.report.score_words import score_label
from radiomics_pipeline.report.terms import Terms, capitalised, terms_for
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.study.results import APPARENT, CV, CV_SELECTED, FEWEST_FOR_A_VERDICT, Results

Interval = tuple[float, float, float]

UNDEFINED = "–"
SYNTHETIC = "Synthetic data: no real patient is behind these numbers."
RESEARCH_USE = "For research use only. Not a medical device."
# Each metric's heading and decimals.
METRICS = {
    "auc": ("AUC", 3),
    "c_index": ("C-index", 3),
    "c_index_uno": ("Uno's C", 3),
    "average_precision": ("Average precision", 2),
    "brier": ("Brier score", 3),
    "log_loss": ("Log loss", 3),
    "calibration_slope": ("Calibration slope", 2),
    "calibration_intercept": ("Calibration intercept", 2),
    "observed": ("Observed risk", 2),
    "expected": ("Mean predicted risk", 2),
    "observed_expected": ("Observed / expected", 2),
    "ici": ("ICI", 3),
    "sensitivity": ("Sensitivity (recall)", 2),
    "specificity": ("Specificity", 2),
    "ppv": ("PPV (precision)", 2),
    "npv": ("NPV", 2),
    "accuracy": ("Accuracy", 2),
    "f1": ("F1", 2),
    "balanced_accuracy": ("Balanced accuracy", 2),
    "macro_precision": ("Macro precision", 2),
    "macro_recall": ("Macro recall", 2),
    "macro_f1": ("Macro F1", 2),
    "fpr": ("False positive rate", 2),
    "fnr": ("False negative rate", 2),
    "nri": ("Continuous NRI", 2),
    "idi": ("IDI", 3),
}


def number(value: float, decimals: int = 2) -> str:
    """Write a number with a true minus sign, or a dash if it is undefined."""
    if math.isnan(value):
        return UNDEFINED
    text = f"{value:z.{decimals}f}" if abs(value) < 1e5 else f"{value:.2g}"
    return text.replace("-", "−").replace("inf", "∞")


def interval(estimate: Interval, decimals: int = 2, *, prefix: str = "") -> str:
    """Write a value and its limits as "0.80 (0.70 to 0.90)", or the value alone if it has no limits.

    Limits that coincide, as DeLong's do at an AUC of 1, would claim a certainty that no sample gives.

    >>> interval((1.0, 1.0, 1.0)), interval((0.5, 0.4991, 0.5012))
    ('1.00', '0.500 (0.499 to 0.501)')
    """
    value, lower, upper = (number(part, decimals) for part in estimate)
    if lower == upper and number(estimate[1], decimals + 1) != number(estimate[2], decimals + 1):
        value, lower, upper = (number(part, decimals + 1) for part in estimate)
    return value if UNDEFINED in (value, lower, upper) or lower == upper else f"{value} ({prefix}{lower} to {upper})"


def ratio_interval(estimate: Interval) -> str:
    """Write a ratio and its limits, with enough digits to tell it from 0, and from 1 even for one cubic millimetre."""
    distance = max(abs(part - 1) for part in estimate)
    near_one = 1 - math.floor(math.log10(distance)) if 0 < distance < 0.1 else 2
    value, lower, upper = (f"{part:.2g}" if part < 0.1 else number(part, near_one) for part in estimate)
    return f"{value} ({lower} to {upper})"


def p_value(p: float) -> str:
    """Write a p value for a table, as "0.012" or "< 0.001"."""
    if 0.0495 <= p < 0.05:  # rounded up, it would contradict its verdict
        return "< 0.05"
    return "< 0.001" if p < 0.001 else number(p, 3)


def p_statement(p: float) -> str:
    """Write a p value for a sentence, as "p = 0.012" or "p < 0.001"."""
    text = p_value(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def percent(share: float) -> str:
    """Write a share between 0 and 1 as a percentage with three significant digits."""
    return f"{100 * share:.3g}%"


def duration(time: float) -> str:
    """Write a length of time without its unit, as "37.5" or "1,204"."""
    return f"{time:,.0f}" if time >= 100 else number(time, 1)


def risk_percent(risk: float) -> str:
    """Write a patient's risk as "37.2%". No risk is written as impossible or as certain."""
    return "under 0.1%" if risk < 0.001 else "over 99.9%" if risk > 0.999 else f"{100 * risk:.1f}%"


def set_name(name: str) -> str:
    """Name a set of patients in words that can follow "in" or "on"."""
    known = {
        CV: "cross-validation",
        CV_SELECTED: "cross-validation, choices included",
        APPARENT: "the training set (apparent, optimistic)",
        "train": "the training set",
        "external": "the external set",
        "held-out": "the study's held-out set",
        "test": "the test set",
        "validation": "the validation set",
    }
    return known.get(name, f"test set “{name}”")


def set_heading(name: str) -> str:
    """Name a set of patients for a heading or a table's cell."""
    return capitalised(set_name(name).removeprefix("the "))


def input_name(item: Input) -> str:
    """Name an input for readers. A user's column keeps its own name."""
    titles = {RAD_SCORE: "Rad-score", DENSE_SCORE: "Dense score"}
    for score, title in titles.items():
        if item.radiomic and item.name.startswith(f"{score}_"):
            return f"{title}, {score_label(item.name.removeprefix(f'{score}_'))}"
    return titles.get(item.name, item.name)


def score_name(item: Input) -> str | None:
    """Name an imaging score for a clinic, as "Imaging score, rim". Any other input gives None."""
    for score in (RAD_SCORE, DENSE_SCORE):
        if item.name == score:
            return "Imaging score"
        if item.radiomic and item.source is None and item.name.startswith(f"{score}_"):
            return f"Imaging score, {score_label(item.name.removeprefix(f'{score}_'))}"
    return None


def event_name(outcome: OutcomeLabels) -> str:
    """Name the event by its column and value, as "LN = 1". Of ordered levels, it is any but the lowest."""
    return f"{outcome.name} = {outcome.endpoints[0] if outcome.levels else outcome.positive}"


def target_name(outcome: OutcomeLabels) -> str:
    """Name what a study predicts, in words that can follow "predicts"."""
    if outcome.follow_up:
        return f"the time to {event_name(outcome)}"
    return f"the level of {outcome.name}" if outcome.levels else event_name(outcome)


def titled_target(predictor: Predictor) -> str:
    """Name what a model predicts as `target_name` does, but in the words of its recipe's `about` if there are any."""
    outcome = predictor.outcome
    if not (predictor.about and predictor.about.outcome):
        return target_name(outcome)
    if outcome.follow_up:
        return f"the time to {full_event(predictor)}"
    stated = predictor.about.outcome.rstrip(".。")
    return f"the level of {stated}" if outcome.levels else stated


def endpoint_name(outcome: OutcomeLabels, endpoint: int) -> str:
    """Name an endpoint in short, as "36 months" or "N2 or more"."""
    follow_up = outcome.follow_up
    return follow_up.span(follow_up.horizons[endpoint]) if follow_up else outcome.endpoints[endpoint]


def endpoint_phrase(outcome: OutcomeLabels, endpoint: int = 0) -> str:
    """Name an endpoint in words that can follow a metric's name, as "at 36 months" or "for N2 or more"."""
    return f"{'at' if outcome.follow_up else 'for'} {endpoint_name(outcome, endpoint)}"


def endpoint_order(outcome: OutcomeLabels) -> list[int]:
    """Return the endpoints' numbers as readers expect them. The main horizon need not be the earliest."""
    times = outcome.follow_up.horizons if outcome.follow_up else range(len(outcome.endpoints))
    return sorted(range(len(times)), key=lambda endpoint: times[endpoint])


def of_main_endpoint(results: Results, name: str) -> str:
    """Add the main endpoint to a name, as "ROC curves (36 months)". A binary outcome has no other, and needs none."""
    outcome = results.predictor.outcome
    return name if outcome.kind == "binary" else f"{name} ({endpoint_name(outcome, 0)})"


def terms(results: Results) -> Terms:
    """Return the words for the study's kind of outcome."""
    return terms_for(results.predictor.outcome)


def metric_format(outcome: OutcomeLabels, name: str) -> tuple[str, int]:
    """Return the heading and decimals of any metric, such as "AUC at 36 months" and 3 for `auc_36`."""
    for endpoint, suffix in enumerate(outcome.suffixes):
        if name not in METRICS and (stem := name.removesuffix(suffix)) in METRICS:
            return f"{METRICS[stem][0]} {endpoint_phrase(outcome, endpoint)}", METRICS[stem][1]
    return METRICS[name]


def main_auc(results: Results) -> str:
    """Return the metric that goes with the main endpoint's ROC curve, such as `auc` or `auc_36`."""
    return f"auc{results.predictor.outcome.suffixes[0]}"


def concordance(results: Results, model: str, patients: str) -> Interval:
    """Return a model's AUC or C-index, with its 95% limits, in the set `patients`."""
    return metric(results, model, patients, results.predictor.outcome.concordance_metric)


def metric(results: Results, model: str, patients: str, name: str) -> Interval:
    """Return a metric's value and 95% limits in the set `patients`, all NaN if the results lack it."""
    table = results.tables["apparent-metrics"] if patients == APPARENT else results.metrics
    rows = table[(table["model"] == model) & (table["set"] == patients) & (table["metric"] == name)]
    value, lower, upper = rows[["value", "lower", "upper"]].iloc[0] if len(rows) else [math.nan] * 3
    return value, lower, upper


def set_size(results: Results, name: str) -> str:
    """Write the size of a set, as "150 patients, 63 events"."""
    sets = {row["set"]: row for row in results.tables["sets"].to_dict("records")}
    row = sets["train" if name in (CV, CV_SELECTED, APPARENT) else name]
    rows = f", in {row['rows']:,} rows" if "rows" in row else ""
    return head_count(results.predictor.outcome, row["patients"], row["events"]) + rows


def head_count(outcome: OutcomeLabels, patients: int, events: int) -> str:
    """Write "150 patients, 63 events" or, of ordered levels, "150 patients, 63 above N0"."""
    reached = f"{events:,} above {outcome.levels[0]}" if outcome.levels else counted(events, "event")
    return f"{counted(patients, 'patient')}, {reached}"


def set_caption(results: Results, name: str) -> str:
    """Return a caption's sentence on whose risks a figure shows."""
    whose = {
        CV: "Out-of-fold risks of the training set ({}).",
        APPARENT: "Apparent, and so optimistic: the models were fitted on these same patients ({}).",
    }
    return whose.get(name, "{}.").format(set_size(results, name))


def input_names(results: Results, model: str) -> list[str]:
    """Return the names of a saved model's inputs for a list in a sentence, where a comma would part a name."""
    inputs = map(results.predictor.by_name.__getitem__, results.predictor.model(model).input_names)
    return [re.sub(r", (.+)", r" (\1)", input_name(item)) if score_name(item) else input_name(item) for item in inputs]


def evaluated_sets(results: Results) -> tuple[str, ...]:
    """Return the test sets, then cross-validation if the run trained."""
    return (*results.test_sets, CV) if (results.metrics["set"] == CV).any() else results.test_sets


def judged(results: Results) -> tuple[str, ...]:
    """Return the sets that verdicts rest on: the test sets, or else cross-validation."""
    return results.test_sets or (CV,)


def listed_as(name: str) -> tuple[str, ...]:
    """Return the names that a set's rows have in the tables."""
    return (CV, CV_SELECTED) if name == CV else (name,)


def row_set(row: Row) -> str:
    """Write the cell for a row's set."""
    return set_heading(row["set"])


def row_p(row: Row) -> str:
    """Write the cell for a row's p value."""
    return p_value(row["p"])


def row_interval(row: Row, column: str, decimals: int) -> str:
    """Write the cell for a row's `column`, with its limits `lower` and `upper`."""
    return interval((row[column], row["lower"], row["upper"]), decimals)


def rarer_count(results: Results, name: str) -> int:
    """Return the number of events in a set, or of non-events if they are fewer. `Terms.counted` says who counts."""
    (row,) = results.tables["sets"].query("set == @name").to_dict("records")
    if results.predictor.outcome.follow_up:  # Times can be ranked even if everyone has the event.
        return int(row["events"])
    if results.predictor.outcome.levels:
        own = results.predictions[results.predictions["set"] == (CV if name == "train" else name)]
        levels = own.drop_duplicates("ID")["outcome"]
        return len(levels) - int(levels.value_counts().max())
    return int(min(row["events"], row.get("non_events", row["patients"] - row["events"])))


def too_few(results: Results, name: str) -> bool:
    """Whether a test set is too small for any verdict. With two events, one set of seven clears 0.5 by chance."""
    return name != CV and 0 < rarer_count(results, name) < FEWEST_FOR_A_VERDICT


def final_rows(results: Results, name: str) -> list[Row]:
    """Return the final model's rows of the table `name`, or none if the results lack that table."""
    rows = results.tables[name].to_dict("records") if name in results.tables else []
    return [row for row in rows if row["model"] == results.predictor.final]


def settings(options: dict[str, object]) -> str:
    """Write settings as "binWidth 25, force2D True"."""
    return ", ".join(f"{key} {value}" for key, value in options.items())
