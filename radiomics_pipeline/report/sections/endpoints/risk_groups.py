"""The survival of the final model's two risk groups, whose cut-off was fixed in training."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.predictor.outcome_labels import FollowUp
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Cell, ReportTable, Row, listing
from radiomics_pipeline.report.figures.chart import Chart, file_suffixes
from radiomics_pipeline.report.figures.kaplan_meier import MARKS, kaplan_meier_figure
from radiomics_pipeline.report.metric_columns import COUNTS
from radiomics_pipeline.report.section import Aspect, MethodsStep, Section
from radiomics_pipeline.report.sections.evaluation.horizons import follow_up_of
from radiomics_pipeline.study.results import CV, CV_SELECTED, Results

_LEVEL = 0.05
_GROUPS = {"low": "Low risk", "high": "High risk"}
_HAZARD_RATIO = "HR: hazard ratio of the high-risk group to the low-risk one, with its 95% confidence interval."
_IN_FOLDS = "In cross-validation the test and the ratio's interval are made cautious, since folds share patients."
_CUTOFFS = {
    "youden": "the training set's median",
    "prevalence": "the training set's observed risk",
    "log-rank": "the cut with the largest log-rank statistic in training; only other patients then give a valid test",
}


def group_charts(results: Results) -> Iterator[Chart]:
    """Yield the Kaplan-Meier curves of each set."""
    for name, suffix in file_suffixes(wording.evaluated_sets(results)).items():
        groups = {
            _GROUPS[str(group)]: rows for group, rows in _of(results, "kaplan-meier", name).groupby("group", sort=False)
        }
        if not groups:  # --follow-up describes some of the sets only.
            continue
        title = f"Kaplan-Meier curves by risk group in {wording.set_name(name)} ({results.predictor.final})"
        sentences = [_whose(results, name), f"High risk is {_cutoff(results)} or more.", MARKS]
        stated = ""
        if test := _test(results, name):
            stated = f"Log-rank {wording.p_statement(test['p'])}\nHR {_ratio(test)}"
            sentences += [_HAZARD_RATIO, _IN_FOLDS] if name == CV else [_HAZARD_RATIO]
        unit = follow_up_of(results).unit
        figure = kaplan_meier_figure(title, groups, unit=unit, test=stated, synthetic=results.synthetic)
        main = name in wording.judged(results)
        yield Chart(f"kaplan-meier-{suffix}", title, figure, caption=" ".join(sentences), main=main)


def group_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the tables of each group's median survival, and of its survival at each horizon."""
    follow_up = follow_up_of(results)
    unit = f", {follow_up.unit}" if follow_up.unit else ""
    texts: dict[str, Cell] = {"Set": _set, "Group": lambda row: _GROUPS[row["group"]]}

    def contrast(write: Callable[[Row], str], row: Row) -> str:
        test = _test(results, row["set"])
        return write(test) if test and row["group"] == "high" else ""

    numbers: dict[str, Cell] = {
        f"Median time to the event{unit} (95% CI)": _median,
        "HR (95% CI)": partial(contrast, _ratio),
        "Log-rank p": partial(contrast, wording.row_p),
    }
    note = f"High risk is {_cutoff(results)} or more. NR: not reached. {_HAZARD_RATIO}"
    note += f" {_IN_FOLDS}" if results.tables["risk-groups"]["set"].isin([CV, CV_SELECTED]).any() else ""
    yield listing(results.tables["risk-groups"], "The risk groups", texts, COUNTS | numbers, note=note, main=True)
    yield _horizon_listing(results.tables["numbers-at-risk"], follow_up, texts)


def _horizon_listing(table: pd.DataFrame, follow_up: FollowUp, texts: dict[str, Cell]) -> ReportTable:
    numbers: dict[str, Cell] = {
        "Events by then": "events",
        "Still at risk": "at_risk",
        "Share free of the event (95% CI)": lambda row: wording.row_interval(row, "survival", 2),
        "Restricted mean time": lambda row: wording.duration(row["restricted_mean"]),
    }
    return listing(
        table.assign(place=table.groupby(["set", "group"], sort=False).ngroup()).sort_values(["place", "horizon"]),
        "The risk groups at each horizon",
        texts | {"Horizon": lambda row: follow_up.span(row["horizon"])},
        numbers,
        note="Kaplan-Meier estimates. The restricted mean is the mean time free of the event, up to the horizon. A "
        "dash marks a group with too few patients at risk.",
    )


def _whose(results: Results, name: str) -> str:
    if results.follow_up is None:
        return wording.set_caption(results, name)
    (row,) = _of(results, "follow-up", name).to_dict("records")
    size = wording.head_count(results.follow_up, row["followed"], row["events"])
    folds = " They are training patients, parted by their out-of-fold risks." if name == CV else ""
    return f"The event is {wording.event_name(results.follow_up)}, in those with follow-up ({size}).{folds}"


def _of(results: Results, table: str, name: str) -> pd.DataFrame:
    return results.tables[table][results.tables[table]["set"].isin(wording.listed_as(name))]


def _test(results: Results, name: str) -> Row | None:
    return next((row for row in _of(results, "log-rank", name).to_dict("records") if not math.isnan(row["p"])), None)


def _set(row: Row) -> str:
    return wording.set_heading(CV if row["set"] == CV_SELECTED else row["set"])


def _ratio(test: Row) -> str:
    return wording.ratio_interval((test["hazard_ratio"], test["lower"], test["upper"]))


def _median(row: Row) -> str:
    if math.isnan(row["lower"]) and math.isnan(row["median"]):
        return "NR"
    return "{} ({} to {})".format(
        *("NR" if math.isnan(row[at]) else wording.duration(row[at]) for at in ("median", "lower", "upper"))
    )


def _cutoff(results: Results) -> str:
    risk = wording.percent(results.predictor.model(FINAL).cutoff)
    return f"a predicted risk {wording.endpoint_phrase(results.predictor.outcome)} of {risk}"


def group_verdict(results: Results, name: str) -> Iterator[str]:
    """Yield the verdict on how the two groups of the set `name` fared."""
    if test := _test(results, name):
        verdict = "does not clearly fare worse than"
        if test["p"] < _LEVEL:
            verdict = "fares worse than" if test["hazard_ratio"] > 1 else "fares better than"
        yield (
            f"Its high-risk group {verdict} its low-risk group: hazard ratio {_ratio(test)}, log-rank "
            f"{wording.p_statement(test['p'])}."
        )
    elif results.predictor.model(FINAL).codings and len(groups := _of(results, "risk-groups", name)) == 1:
        yield f"All of these patients fall in its {groups['group'].iloc[0]}-risk group."


def _methods(results: Results) -> Iterator[str]:
    rule = _CUTOFFS.get(str(results.recipe.evaluation.cutoff), "set in the recipe") if results.recipe else "as stored"
    yield (
        f"Patients were parted into two risk groups at {_cutoff(results)} ({rule}), and the groups were compared by "
        "Kaplan-Meier curves, the log-rank test and a Cox regression."
    )


SECTION = Section(
    "calls",
    "Risk groups",
    "The cut-off between the groups was fixed in training, and is the same in every set.",
    charts=[group_charts],
    blocks=[group_listings],
    verdicts={Aspect.DISCRIMINATION: group_verdict},
    methods={MethodsStep.EVALUATION: _methods},
    kinds=["survival"],
)
