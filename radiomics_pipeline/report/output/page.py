"""report.html: one file that asks the network for nothing."""

from collections.abc import Sequence

from radiomics_pipeline.report import answer, wording
from radiomics_pipeline.report.blocks import ReportTable
from radiomics_pipeline.report.output.numbering import ANSWER, Chapter
from radiomics_pipeline.runtime.templates import templates_of
from radiomics_pipeline.study.results import Results


def render_page(results: Results, chapters: Sequence[Chapter]) -> str:
    """Return the page's HTML."""
    templates = templates_of(__package__)
    templates.tests["listing"] = lambda block: isinstance(block, ReportTable)
    return templates.get_template("report.html").render(
        results=results,
        wording=wording,
        event=wording.titled_target(results.predictor),
        headline=answer.headline(results),
        opening=answer.opening(results),
        choice=answer.choice(results),
        findings=answer.findings(results),
        cautions=answer.cautions(results),
        main=[chapter for chapter in chapters if chapter.main and chapter.anchor != ANSWER.id],
        supplement=[chapter for chapter in chapters if not chapter.main],
    )
