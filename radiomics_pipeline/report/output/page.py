"""report.html: one file that asks the network for nothing."""

from collections.abc import Mapping, Sequence

from radiomics_pipeline.report import answer, wording
from radiomics_pipeline.report.blocks import Block, ReportTable
from radiomics_pipeline.report.figures.chart import Picture
from radiomics_pipeline.report.section import Section
from radiomics_pipeline.runtime.templates import templates_of
from radiomics_pipeline.study.results import Results


def render_page(
    results: Results, contents: Mapping[Section, Sequence[Block]], pictures: Mapping[Section, Sequence[Picture]]
) -> str:
    """Return the page's HTML. A section with neither blocks nor pictures is left out."""
    templates = templates_of(__package__)
    templates.tests["listing"] = lambda block: isinstance(block, ReportTable)
    return templates.get_template("report.html").render(
        results=results,
        wording=wording,
        event=wording.event_name(results.predictor.outcome),
        headline=answer.headline(results),
        opening=answer.opening(results),
        choice=answer.choice(results),
        findings=answer.findings(results),
        cautions=answer.cautions(results),
        contents={section: blocks for section, blocks in contents.items() if blocks or pictures[section]},
        pictures=pictures,
    )
