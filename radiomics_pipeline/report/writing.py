"""Every file of a report."""

from pathlib import Path

from radiomics_pipeline.report.curves import curve_charts
from radiomics_pipeline.report.nomogram import nomogram_chart
from radiomics_pipeline.report.page import render_page
from radiomics_pipeline.report.selection import selection_charts
from radiomics_pipeline.report.style import house_style
from radiomics_pipeline.study.results import Results
from radiomics_pipeline.tables import write_csv


def write_report(results: Results, folder: Path) -> None:
    """Write report.html, nomogram.pdf, figures/ and tables/."""
    for name, table in results.tables.items():
        write_csv(table, folder / "tables" / f"{name}.csv")
    figures = folder / "figures"
    figures.mkdir(parents=True, exist_ok=True)
    with house_style():
        nomogram = nomogram_chart(results)
        nomogram.save_pdf(folder / "nomogram.pdf", whole_page=True)
        pictures = [chart.save(figures) for chart in (*curve_charts(results), *selection_charts(results), nomogram)]
    (folder / "report.html").write_text(render_page(results, pictures), encoding="utf-8")
