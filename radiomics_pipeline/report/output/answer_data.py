"""The report's answer as data, for the workbench and for users' programs."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from radiomics_pipeline.report import answer, wording
from radiomics_pipeline.report.output.numbering import Chapter
from radiomics_pipeline.runtime.outputs.answer import ANSWER_FILE, Answer, CrossValidated, ShownFigure, ShownTable
from radiomics_pipeline.study.results import CV, Results


def write_answer(results: Results, chapters: Sequence[Chapter], folder: Path) -> None:
    """Write answer.json."""
    (folder / ANSWER_FILE).write_text(answer_of(results, chapters).model_dump_json(indent=1), encoding="utf-8")


def answer_of(results: Results, chapters: Sequence[Chapter] = ()) -> Answer:
    """Return the answer, with the main figures of these chapters."""
    predictor = results.predictor
    opening, table = answer.opening(results)
    return Answer(
        target=wording.target_name(predictor.outcome),
        kind=predictor.outcome.kind,
        final=predictor.final,
        fingerprint=predictor.fingerprint,
        synthetic=results.synthetic,
        headline=answer.headline(results),
        choice=answer.choice(results),
        opening=opening,
        table=ShownTable.model_validate(table, from_attributes=True) if table else _every_model(results),
        findings=answer.findings(results),
        cautions=answer.cautions(results),
        notes=list(results.notes),
        figures=[
            ShownFigure(name=own.name, label=label, title=own.description, caption=own.caption, inches=own.inches)
            for chapter in chapters
            if chapter.main
            for label, own in chapter.pictures
        ],
        cross_validated=_cross_validated(results) if results.recipe else None,
    )


def _every_model(results: Results) -> ShownTable:
    sets = sorted(wording.evaluated_sets(results), key=lambda name: name != CV)
    return ShownTable(
        caption=f"{wording.terms(results).concordance} of each model, with its 95% interval",
        header=["Model", *(f"{wording.set_heading(name)} ({wording.set_size(results, name)})" for name in sets)],
        rows=[
            [
                f"{model} (final)" if model == results.predictor.final else model,
                *(_cell(wording.concordance(results, model, name), 3) for name in sets),
            ]
            for model in results.models
        ],
    )


def _cross_validated(results: Results) -> CrossValidated:
    outcome, final = results.predictor.outcome, results.predictor.final
    main = outcome.suffixes[0]
    figures = {}
    for name in dict.fromkeys([outcome.concordance_metric, f"auc{main}", f"brier{main}", f"calibration_slope{main}"]):
        heading, decimals = wording.metric_format(outcome, name)
        figures[heading] = _cell(wording.metric(results, final, CV, name), decimals)
    rows = results.predictions
    rows = rows[(rows["set"] == CV) & (rows["model"] == final)]
    return CrossValidated(
        size=wording.set_size(results, CV),
        patients=_digest(rows[["ID"]]),
        outcomes=_digest(rows.filter(["ID", "outcome", "time"])),
        figures=figures,
        chosen=results.trained_by.final is None,
    )


def _cell(estimate: wording.Interval, decimals: int) -> str:
    """Limits that coincide, as when a few patients are all ranked rightly, are no interval."""
    value, lower, upper = estimate
    return (
        f"{wording.number(value, decimals)} (no interval)" if lower == upper else wording.interval(estimate, decimals)
    )


def _digest(rows: pd.DataFrame) -> str:
    """The same rows give the same digest in any order."""
    return hashlib.sha256("\n".join(sorted(rows.to_csv(index=False).splitlines())).encode()).hexdigest()[:16]
