"""Every file of a report."""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from radiomics_pipeline.report import answer, wording
from radiomics_pipeline.report.contents import sections
from radiomics_pipeline.report.figures.chart import Chart, Picture
from radiomics_pipeline.report.figures.fonts import mention_boxes, unusual_characters
from radiomics_pipeline.report.figures.style import house_style
from radiomics_pipeline.report.nomogram.printed_page import write_nomogram
from radiomics_pipeline.report.output.answer_data import write_answer
from radiomics_pipeline.report.output.numbering import ANSWER, arrange, legends, numbered_tables
from radiomics_pipeline.report.output.page import render_page
from radiomics_pipeline.report.output.word import write_tables
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.results import Results
from radiomics_pipeline.tables import write_csv
from radiomics_pipeline.tables.files.writing import texts_of


def write_report(results: Results, folder: Path, run: Run | None = None) -> None:
    """Write report.html, answer.json, legends.txt, figures/, tables/ and, if the run fitted one, nomogram.pdf."""
    for name, table in results.tables.items():
        write_csv(table, folder / "tables" / f"{name}.csv")
    figures = folder / "figures"
    figures.mkdir(parents=True, exist_ok=True)
    characters = unusual_characters(_texts(results))
    with house_style(characters) as fonts:
        drawn = {section: section.make_charts(results) for section in sections(results)}
        charts = [chart for own in drawn.values() for chart in own]
        boxes = {character for chart in charts for character in fonts.boxes_in(chart.figure)}
    jobs: list[Callable[[], Any]] = [partial(_save, figures, characters, chart) for chart in charts]
    if "nomogram-points" in results.tables:
        jobs.append(partial(write_nomogram, results.predictor, folder / "nomogram.pdf"))
    # A cluster's nodes may have neither this folder nor this machine's fonts.
    run = run or Run(1)
    local = run.branch(jobs=1) if run.scheduler else run
    # The last are the slowest, so they go first.
    saved = reversed(list(local.map(operator.call, jobs[::-1], description="Drawing")))
    pictures = {section: list(islice(saved, len(own))) for section, own in drawn.items()}
    mention_boxes(boxes.union(*saved))
    _, opening = answer.opening(results)
    blocks = {section: section.make_blocks(results) for section in drawn}
    chapters = arrange({ANSWER: [opening] if opening else []} | blocks, pictures)
    (folder / "report.html").write_text(render_page(results, chapters), encoding="utf-8")
    write_answer(results, chapters, folder)
    warning = wording.SYNTHETIC if results.synthetic else ""
    preface = f"Predicting {wording.target_name(results.predictor.outcome)}. {warning}"
    write_tables(numbered_tables(chapters), folder / "tables" / "tables.docx", preface=preface)
    for _, shown in numbered_tables(chapters):
        if shown.file:
            write_csv(pd.DataFrame(shown.rows, columns=shown.header), folder / "tables" / f"{shown.file}.csv")
    (folder / "legends.txt").write_text(f"{preface.strip()}\n\n{legends(chapters)}", encoding="utf-8")


def _texts(results: Results) -> Iterator[str]:
    """Every name and level that a figure can show is in the model or in a table."""
    yield results.predictor.model_dump_json(context={})
    for table in results.tables.values():
        yield from texts_of(table)


def _save(folder: Path, characters: str, chart: Chart) -> Picture:
    with house_style(characters):
        return chart.save(folder)
