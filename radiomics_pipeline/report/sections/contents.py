"""The report's contents, in order. To add a section, add a line; without blocks or figures it is left out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from radiomics_pipeline.report.blocks import Prose, ReportTable
from radiomics_pipeline.report.figures.chart import Chart
from radiomics_pipeline.report.sections import listings, performance, validation
from radiomics_pipeline.report.sections.checklist import checklist
from radiomics_pipeline.report.sections.checks import check_blocks, permutation_charts
from radiomics_pipeline.report.sections.curves import curve_charts, mean_roc_charts
from radiomics_pipeline.report.sections.cutoff_figures import call_charts, radar_charts
from radiomics_pipeline.report.sections.explanations.charts import explanation_charts
from radiomics_pipeline.report.sections.inputs import correlation_charts, input_charts
from radiomics_pipeline.report.sections.methods import methods
from radiomics_pipeline.report.sections.selection import selection_charts
from radiomics_pipeline.report.sections.sites import forest_charts, site_listings
from radiomics_pipeline.study.results import Results

Block = ReportTable | Prose


@dataclass(frozen=True)
class Section:
    id: str  # a chart names the section that shows it
    title: str
    parts: tuple[Callable[[Results], Iterable[Block]], ...]
    guide: str = ""  # how to read it

    def blocks(self, results: Results) -> list[Block]:
        made = (block for part in self.parts for block in part(results))
        return [block for block in made if (block.rows if isinstance(block, ReportTable) else block.lines)]


def _notes(results: Results) -> Iterator[Prose]:
    yield Prose(list(results.notes), "bullets")


CHARTS: tuple[Callable[[Results], Iterable[Chart]], ...] = (
    curve_charts,
    mean_roc_charts,
    call_charts,
    radar_charts,
    selection_charts,
    correlation_charts,
    input_charts,
    explanation_charts,
    forest_charts,
    permutation_charts,
)
SECTIONS = (
    Section("notes", "Notes on this run", (_notes,)),
    Section(
        "patients",
        "Patients",
        (listings.patient_listings, listings.scanner_listings, listings.baseline_listings, listings.column_listings),
    ),
    Section("selection", "The rad-score", (listings.rad_score_formula,)),
    Section(
        "inputs",
        "Inputs and settings",
        (listings.input_listings,),
        "Selection is repeated in every fold. An input that few folds keep may owe its place to chance.",
    ),
    Section(
        "performance",
        "Performance",
        (performance.model_glossary, performance.metric_listings),
        "The AUC is the chance that a patient with the event gets a higher risk than one without: 0.5 is chance and 1 "
        "is perfect. For the Brier score and log loss, lower is better. Cross-validation uses the training set only.",
    ),
    Section("comparisons", "Comparisons", (performance.comparison_listings,)),
    Section(
        "curves",
        "Curves",
        (performance.calibration_listings,),
        "In a calibration plot, each point is a group of patients of similar risk, with 95% intervals for the final "
        "model. In a decision curve, a model is useful at the thresholds where it lies above both treating all and "
        "treating none.",
    ),
    Section(
        "calls",
        "Risks and cut-offs",
        (performance.confusion_listings, validation.benefit_listings),
        "A risk at or above the cut-off predicts the event.",
    ),
    Section(
        "sites",
        "Sites",
        (site_listings,),
        "Where sites differ in how common the event is, a model can score a high pooled AUC just by telling them "
        "apart. The AUC within sites compares only patients of the same site. Leaving a site out of training shows "
        "what to expect at a new one.",
    ),
    Section("checks", "Chance and optimism", (check_blocks,)),
    Section("subgroups", "Subgroups and comparators", (performance.subgroup_listings,)),
    Section(
        "shift",
        "Shift from training",
        (validation.shift_listings,),
        "A shift is no fault in itself, but it can explain a change in performance, or reveal a change of units.",
    ),
    Section("recalibration", "Recalibration", (validation.recalibration_listings,)),
    Section(
        "reruns",
        "Other splits and settings",
        (performance.rerun_listings,),
        "These show how firm the figures are. They played no part in choosing the saved model.",
    ),
    Section(
        "explanations",
        "Explanations",
        (listings.shapley_listings,),
        "Shapley values share out the difference between a patient's prediction and the average one among the inputs. "
        "They describe the model, and are no evidence of cause.",
    ),
    Section("nomogram", "The nomogram", (listings.nomogram_listings,), "To print it, use nomogram.pdf."),
    Section("methods", "Methods", (methods,), "A draft for a paper, written from what ran."),
    Section("checklist", "CLEAR and TRIPOD+AI", (checklist,)),
)
