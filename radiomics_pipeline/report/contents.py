"""The report's contents. To add a section, write its module and add a line to `TOPICS`."""

from importlib import import_module

from radiomics_pipeline.report.section import Section
from radiomics_pipeline.report.wording import terms
from radiomics_pipeline.study.results import Results

# The modules of report/sections, in the order of the page. Each defines `SECTION`.
TOPICS = [
    "notes",
    "patients",
    "evaluation.horizons",
    "paper.agreement",
    "rad_score",
    "supplement.clinical_steps",
    "paper.odds",
    "endpoints.proportionality",
    "inputs",
    "supplement.resampling",
    "evaluation.performance",
    "evaluation.comparisons",
    "evaluation.added_value",
    "evaluation.curves",
    "endpoints.curves",
    "supplement.bootstrap",
    "evaluation.cutoffs",
    "endpoints.risk_groups",
    "endpoints.levels",
    "endpoints.predicted_groups",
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


def every_section() -> list[Section]:
    """Return the sections for all kinds of outcome, in the order of the page."""
    return [import_module(f"{__package__}.sections.{topic}").SECTION for topic in TOPICS]


def sections(results: Results) -> list[Section]:
    """Return the sections that suit the study's kind of outcome, in its words and in the order of the page."""
    kind = results.predictor.outcome.kind
    return [section.worded(terms(results)) for section in every_section() if kind in section.kinds]
