"""Every file of a report."""

from pathlib import Path

from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Listing
from radiomics_pipeline.report.nomogram import nomogram_chart
from radiomics_pipeline.report.page import render_page
from radiomics_pipeline.report.sections import CHARTS, SECTIONS
from radiomics_pipeline.report.style import house_style
from radiomics_pipeline.report.word import write_tables
from radiomics_pipeline.study.results import Results
from radiomics_pipeline.tables import write_csv


def write_report(results: Results, folder: Path) -> None:
    """Write report.html, figures/, tables/ and, if the run fitted a nomogram, nomogram.pdf."""
    for name, table in results.tables.items():
        write_csv(table, folder / "tables" / f"{name}.csv")
    figures = folder / "figures"
    figures.mkdir(parents=True, exist_ok=True)
    with house_style():
        pictures = [chart.save(figures) for charts in CHARTS for chart in charts(results)]
        if "nomogram-points" in results.tables:
            nomogram = nomogram_chart(results)
            nomogram.save_pdf(folder / "nomogram.pdf", whole_page=True)
            pictures.append(nomogram.save(figures))
    contents = {section: section.blocks(results) for section in SECTIONS}
    (folder / "report.html").write_text(render_page(results, contents, pictures), encoding="utf-8")
    listings = [block for blocks in contents.values() for block in blocks if isinstance(block, Listing)]
    preface = f"Predicting {wording.event_name(results.predictor.outcome)}. {wording.SYNTHETIC * results.synthetic}"
    write_tables(listings, folder / "tables" / "tables.docx", preface=preface)
