"""report.html: one file that asks the network for nothing."""

from base64 import b64encode
from collections.abc import Mapping, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from radiomics_pipeline.report import answer, wording
from radiomics_pipeline.report.blocks import Listing
from radiomics_pipeline.report.chart import Picture
from radiomics_pipeline.report.sections import Block, Section
from radiomics_pipeline.study.results import Results


def render_page(results: Results, contents: Mapping[Section, Sequence[Block]], pictures: Sequence[Picture]) -> str:
    templates = Environment(
        loader=PackageLoader("radiomics_pipeline.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["base64"] = lambda content: b64encode(content).decode("ascii")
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
