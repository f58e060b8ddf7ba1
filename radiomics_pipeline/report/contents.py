"""The report's contents. To add a section, write its module and add a line to `TOPICS`."""

from importlib import import_module

from radiomics_pipeline.report.section import Section

# The modules of report/sections, in the order of the page. Each defines `SECTION`.
TOPICS = [
    "notes",
    "patients",
    "paper.agreement",
    "rad_score",
    "supplement.clinical_steps",
    "paper.odds",
    "inputs",
    "supplement.resampling",
    "evaluation.performance",
    "evaluation.comparisons",
    "evaluation.curves",
    "supplement.bootstrap",
    "evaluation.cutoffs",
    "evaluation.sites",
    "evaluation.checks",
    "evaluation.subgroups",
    "validation.transport",
    "validation.shift",
    "validation.recalibration",
    "evaluation.reruns",
    "explanations.shapley",
    "nomogram",
    "paper.equation",
    "methods",
    "paper.checklist",
]


def sections() -> list[Section]:
    """Return every section, in the order of the page."""
    return [import_module(f"{__package__}.sections.{topic}").SECTION for topic in TOPICS]
