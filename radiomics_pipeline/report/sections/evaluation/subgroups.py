"""The final model in subgroups, and against single columns."""

from collections.abc import Iterator

from radiomics_pipeline.report.blocks import Cell, ReportTable, listing
from radiomics_pipeline.report.metric_columns import (
    BRACKETS,
    CALLS,
    CONFUSION,
    COUNTS,
    by_metric,
    difference_columns,
    in_brief,
)
from radiomics_pipeline.report.section import Section
from radiomics_pipeline.report.sections.supplement import subgroup_plots
from radiomics_pipeline.report.wording import row_set, terms
from radiomics_pipeline.study.results import Results

_IN_BRIEF = ("auc", "sensitivity", "specificity", "ppv", "npv")


def subgroup_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the tables of the final model in subgroups and against single columns."""
    tables, brief = results.tables, in_brief(results, _IN_BRIEF)
    if "subgroups" in tables:
        rows, columns = by_metric(results, tables["subgroups"], ["set", "subgroup", "patients", "events"], brief)
        texts: dict[str, Cell] = {"Set": row_set, "Subgroup": "subgroup"}
        yield listing(
            rows,
            "The final model in subgroups",
            texts,
            COUNTS | columns,
            note=" ".join([BRACKETS, *_meanings(results)]),
        )
    if "subgroup-confusion" in tables:
        caption = "Predicted against true outcomes in subgroups"
        yield listing(tables["subgroup-confusion"], caption, texts, CONFUSION, note=CALLS)
    if "comparators" in tables:
        texts = {"Set": row_set, "Comparator": "comparator"}
        note = "The final model minus the comparator, in the patients who have it. Higher values count as the event."
        caption = "The final model against single columns"
        yield listing(
            tables["comparators"], caption, texts, COUNTS | difference_columns(terms(results).concordance), note=note
        )
        rows, columns = by_metric(results, tables["comparator-metrics"], ["set", "comparator", "model"], brief)
        caption = "The final model and each comparator, in the same patients"
        yield listing(rows, caption, texts | {"Figures of": "model"}, columns, note=BRACKETS, secondary=True)


def _meanings(results: Results) -> Iterator[str]:
    """Say who is in each subgroup of cases, and who could not be placed."""
    shown = set(results.tables["subgroups"]["subgroup"])
    reasons = results.tables["skipped"]["reason"] if "skipped" in results.tables else ()
    for name, group in results.predictor.evaluation.subgroups.items():
        if name in shown:
            if group.against_all_controls:
                values = ", ".join(group.values)
                yield f"“{name}” is all controls, and the cases whose {group.column} is one of {values}."
            yield from (f"{reason}." for reason in reasons if f'the subgroup "{name}"' in reason)


SECTION = Section(
    "subgroups",
    "Subgroups and comparators",
    charts=[
        subgroup_plots.subgroup_roc_charts,
        subgroup_plots.subgroup_score_charts,
        subgroup_plots.comparator_roc_charts,
        subgroup_plots.error_charts,
    ],
    blocks=[subgroup_listings],
)
