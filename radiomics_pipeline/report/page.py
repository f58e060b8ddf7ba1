"""report.html: one file that asks the network for nothing."""

from collections.abc import Mapping, Sequence

from radiomics_pipeline.report import answer, wording
from radiomics_pipeline.report.blocks import Listing
from radiomics_pipeline.report.chart import Picture
from radiomics_pipeline.report.sections import Block, Section
from radiomics_pipeline.study.results import Results
from radiomics_pipeline.templates import templates_of


def render_page(results: Results, contents: Mapping[Section, Sequence[Block]], pictures: Sequence[Picture]) -> str:
    templates = templates_of("radiomics_pipeline.report")
    templates.tests["listing"] = lambda block: isinstance(block, Listing)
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
