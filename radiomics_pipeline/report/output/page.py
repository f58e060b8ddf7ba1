"""report.html: one file that asks the network for nothing."""

from collections.abc import Mapping, Sequence

from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import ReportTable
from radiomics_pipeline.report.figures.chart import Picture
from radiomics_pipeline.report.sections import answer
from radiomics_pipeline.report.sections.contents import Block, Section
from radiomics_pipeline.runtime.templates import templates_of
from radiomics_pipeline.study.results import Results


def render_page(results: Results, contents: Mapping[Section, Sequence[Block]], pictures: Sequence[Picture]) -> str:
    templates = templates_of(__package__)
    templates.tests["listing"] = lambda block: isinstance(block, ReportTable)
    illustrated = {picture.section for picture in pictures}
    return templates.get_template("report.html").render(
        results=results,
        wording=wording,
        event=wording.event_name(results.predictor.outcome),
        headline=answer.headline(results),
        choice=answer.choice(results),
        findings=answer.findings(results),
        cautions=answer.cautions(results),
        contents={section: blocks for section, blocks in contents.items() if blocks or section.id in illustrated},
        pictures=pictures,
    )
