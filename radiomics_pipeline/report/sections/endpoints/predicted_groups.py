"""With --follow-up: how the groups that a model of another outcome predicts went on to fare."""

from collections.abc import Iterator

from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import ReportTable
from radiomics_pipeline.report.figures.chart import Chart
from radiomics_pipeline.report.section import MethodsStep, Section
from radiomics_pipeline.report.sections.endpoints import risk_groups
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.study.results import CV_SELECTED, Results

HEADING = "Survival of the predicted groups"


def _charts(results: Results) -> Iterator[Chart]:
    if "kaplan-meier" in results.tables:
        yield from risk_groups.group_charts(results)


def _listings(results: Results) -> Iterator[ReportTable]:
    if "kaplan-meier" in results.tables:
        yield from risk_groups.group_listings(results)


def follow_up_findings(results: Results) -> Iterator[str]:
    """Yield, for each set, how the two groups fared and who had no follow-up."""
    if results.follow_up is None:
        return
    for row in results.tables["follow-up"].to_dict("records"):
        name, lacking = row["set"], row["patients"] - row["followed"]
        where = "cross-validation, since no patient was held out" if name == CV_SELECTED else wording.set_name(name)
        if not row["followed"]:
            yield f"In {where}, no patient has follow-up."
            continue
        verdict = list(risk_groups.group_verdict(results, name)) or ["They are too few to compare the groups."]
        sentences = [
            f"In {where}, {counted(row['followed'], 'patient')} with follow-up had {counted(row['events'], 'event')} "
            f"({wording.event_name(results.follow_up)}).",
            *(sentence.replace("Its ", "The model's ", 1) for sentence in verdict),
        ]
        if lacking:
            sentences.append(f"Another {lacking:,} had none, and count in every other figure.")
        yield " ".join(sentences)


def _methods(results: Results) -> Iterator[str]:
    if results.follow_up is None or results.follow_up.follow_up is None:
        return
    whose = "held-out patients" if results.test_sets else "the training patients, by their cross-validated risks,"
    yield (
        f"Follow-up ({results.follow_up.follow_up.columns[0]}, {results.follow_up.name}) took no part in any model. "
        f"We parted {whose} at the final model's cut-off, and compared the two groups by Kaplan-Meier curves, the "
        "log-rank test and an unadjusted Cox regression."
    )


SECTION = Section(
    "predicted-groups",
    HEADING,
    "The model learned nothing from follow-up. Its cut-off parts the patients, and was not searched for the best split "
    "of survival. The hazard ratio is not adjusted for stage or treatment.",
    charts=[_charts],
    blocks=[_listings],
    findings={HEADING: follow_up_findings},
    methods={MethodsStep.EVALUATION: _methods},
    kinds=["binary", "ordered"],
)
