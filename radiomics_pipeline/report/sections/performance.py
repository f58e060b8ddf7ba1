"""Tables of how well the models did."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import pandas as pd

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Cell, Prose, ReportTable, Row, listing
from radiomics_pipeline.report.wording import METRICS, row_interval, row_p, row_set
from radiomics_pipeline.study.results import CV, CV_SELECTED, Results

_OF_RISKS = ("auc", "average_precision", "brier", "log_loss", "calibration_slope", "calibration_intercept")
_AT_CUTOFF = ("sensitivity", "specificity", "ppv", "npv", "accuracy", "f1")
_OF_BOTH_CLASSES = ("balanced_accuracy", "macro_precision", "macro_recall", "macro_f1", "fpr", "fnr")
_IN_BRIEF = ("auc", "sensitivity", "specificity", "ppv", "npv")
_COUNTS: dict[str, Cell] = {"Patients": "patients", "Events": "events"}
_DIFFERENCE: dict[str, Cell] = {
    "Difference in AUC (95% CI)": lambda row: row_interval(row, "auc_difference", 3),
    "p": row_p,
    "Holm's p": lambda row: wording.p_value(row["p_holm"]),
}
_CONFUSION: dict[str, Cell] = {
    "Cut-off": lambda row: wording.percent(row["cutoff"]),
    **{count.upper(): count for count in ("tp", "fp", "fn", "tn")},
    "χ²": lambda row: wording.number(row["chi_square"]),
    "p": row_p,
}
_BRACKETS = "Brackets hold 95% confidence intervals. A dash is a figure that these patients leave undefined."
_WIDENED = "Intervals are widened, since folds share training patients."
_CALLS = "TP, FP, FN, TN: true and false positives and negatives. χ²: Pearson's, of predicted against true."


def model_glossary(results: Results) -> Iterator[Prose]:
    lines = [f"{name}: {model.description}." for name, model in results.compared.items() if model.description]
    yield Prose(lines, "bullets")


def metric_listings(results: Results) -> Iterator[ReportTable]:
    """A row for each model: first its risks, then its calls at the cut-off."""
    table = results.metrics[results.metrics["model"] != FINAL]
    for name in wording.evaluated_sets(results):
        heading, own = wording.set_heading(name), table[table["set"].isin(wording.listed_as(name))]
        cutoffs = f"Cut-offs were fixed in training; the final model's is a risk of {_cutoff(results)}."
        if name == CV and results.trained_by.evaluation.cutoff == "youden":
            cutoffs = "The cut-offs were chosen on these same predictions, so these figures are somewhat optimistic."
        brackets = f"{_BRACKETS} {_WIDENED}" if name == CV else _BRACKETS
        for caption, metrics, note in [
            (f"{heading} ({wording.set_size(results, name)})", _OF_RISKS, brackets),
            (f"{heading}, at each model's cut-off", _AT_CUTOFF, cutoffs),
            (f"{heading}, balanced and macro-averaged measures", _OF_BOTH_CLASSES, cutoffs),
        ]:
            rows, columns = _by_metric(own, ["model"], metrics)
            secondary = metrics == _OF_BOTH_CLASSES or (metrics == _AT_CUTOFF and name not in wording.judged(results))
            yield listing(rows, caption, _model(results), columns, note=note, secondary=secondary)


def comparison_listings(results: Results) -> Iterator[ReportTable]:
    if (table := results.tables.get("comparisons")) is not None:
        texts = {"Question": lambda row: row["question"].capitalize(), "Models": _pair}
        for name in wording.evaluated_sets(results):
            test = "Mean over the folds, with the corrected t-test" if name == CV else "DeLong's test"
            yield listing(
                table[table["set"] == name],
                f"Differences in {wording.set_name(name)}",
                texts,
                _DIFFERENCE,
                note=f"{test}. Holm's correction is within each question.",
                secondary=name not in wording.judged(results),
            )
    if (table := results.tables.get("reclassification")) is not None:
        named = table.assign(model=table["model"].replace(FINAL, results.predictor.final))
        rows, columns = _by_metric(
            named.assign(set=named["set"].replace(CV_SELECTED, CV)), ["set", "model", "against"], ["nri", "idi"]
        )
        note = "NRI: net reclassification improvement. IDI: integrated discrimination improvement. Both can reward "
        note += "a miscalibrated model, so read them beside the calibration."
        yield listing(rows, "Reclassification", {"Set": row_set, "Models": _pair}, columns, note=note, secondary=True)


def calibration_listings(results: Results) -> Iterator[ReportTable]:
    if (table := results.tables.get("hosmer-lemeshow")) is not None:
        yield listing(
            table[table["model"] != FINAL],
            "Hosmer-Lemeshow tests",
            {"Set": row_set, **_model(results)},
            {"χ²": _CONFUSION["χ²"], "Degrees of freedom": "df", "p": row_p},
            note="A small p means miscalibration. A large one in few patients is no proof of the opposite.",
            secondary=True,
        )


def confusion_listings(results: Results) -> Iterator[ReportTable]:
    if (table := results.tables.get("confusion")) is not None:
        texts = {"Set": row_set, **_model(results)}
        yield listing(table[table["model"] != FINAL], "Confusion matrices", texts, _CONFUSION, note=_CALLS)


def subgroup_listings(results: Results) -> Iterator[ReportTable]:
    tables = results.tables
    if "subgroups" in tables:
        rows, columns = _by_metric(tables["subgroups"], ["set", "subgroup", "patients", "events"], _IN_BRIEF)
        texts: dict[str, Cell] = {"Set": row_set, "Subgroup": "subgroup"}
        yield listing(rows, "The final model in subgroups", texts, _COUNTS | columns, note=_BRACKETS)
    if "comparators" in tables:
        texts = {"Set": row_set, "Comparator": "comparator"}
        note = "The final model minus the comparator, in the patients who have it. Higher values count as the event."
        caption = "The final model against single columns"
        yield listing(tables["comparators"], caption, texts, _COUNTS | _DIFFERENCE, note=note)
        rows, columns = _by_metric(tables["comparator-metrics"], ["set", "comparator", "model"], _IN_BRIEF)
        caption = "The final model and each comparator, in the same patients"
        yield listing(rows, caption, texts | {"Figures of": "model"}, columns, note=_BRACKETS, secondary=True)


def rerun_listings(results: Results) -> Iterator[ReportTable]:
    tables = results.tables
    if "splits-summary" in tables:
        rows, columns = _by_metric(
            _held_out(tables["splits-summary"]), ["set", "model"], ["auc", *_OF_BOTH_CLASSES], cell=_mean_and_sd
        )
        note = "Mean ± sample SD. The model named final is whichever each split chose."
        yield listing(rows, "Over the repeated splits", {"Set": row_set, "Model": "model"}, columns, note=note)
    for name, key, caption in [("splits", "seed", "each split"), ("variants", "variant", "each variant")]:
        if name in tables:
            table = _held_out(tables[name])
            metrics = ["auc", "brier", "sensitivity", "specificity"]
            rows, columns = _by_metric(table[table["model"] == FINAL], [key, "set", "final"], metrics)
            texts: dict[str, Cell] = {key.capitalize(): key, "Set": row_set}
            yield listing(rows, f"The final model in {caption}", texts | {"Model": "final"}, columns, note=_BRACKETS)
            rows, columns = _by_metric(table[table["model"] != FINAL], [key, "set", "model"], metrics)
            yield listing(rows, f"Every model in {caption}", texts | {"Model": "model"}, columns, secondary=True)
    if "splits-confusion" in tables:
        texts = {"Seed": "seed", "Set": row_set, "Model": "model"}
        table = _held_out(tables["splits-confusion"])
        yield listing(table, "Confusion matrices of each split", texts, _CONFUSION, note=_CALLS, secondary=True)


def _estimate(row: Row) -> str:
    return row_interval(row, "value", METRICS[row["metric"]][1])


def _mean_and_sd(row: Row) -> str:
    return f"{wording.number(row['mean'], 3)} ± {wording.number(row['sd'], 3)}"


def _by_metric(
    table: pd.DataFrame, keys: Sequence[str], metrics: Sequence[str], *, cell: Callable[[Row], str] = _estimate
) -> tuple[pd.DataFrame, dict[str, Cell]]:
    """A long table with a column of text for each metric, and those columns by heading."""
    rows: dict[tuple[object, ...], dict[str, str]] = {}
    for row in table[table["metric"].isin(metrics)].to_dict("records"):
        cells = rows.setdefault(tuple(row[key] for key in keys), dict.fromkeys(metrics, wording.UNDEFINED))
        cells[row["metric"]] = cell(row)
    wide = pd.DataFrame([[*key, *cells.values()] for key, cells in rows.items()], columns=[*keys, *metrics])
    return wide, {METRICS[metric][0]: metric for metric in metrics}


def _held_out(table: pd.DataFrame) -> pd.DataFrame:
    """The test sets' rows or, if there are none, cross-validation's under one name."""
    in_folds = table["set"].isin(wording.listed_as(CV))
    return table.assign(set=CV) if in_folds.all() else table[~in_folds]


def _model(results: Results) -> Mapping[str, Cell]:
    return {"Model": lambda row: row["model"] + " (final)" * (row["model"] == results.predictor.final)}


def _pair(row: Row) -> str:
    return f"{row['model']} against {row['against']}"


def _cutoff(results: Results) -> str:
    return wording.percent(results.predictor.model(FINAL).cutoff)
