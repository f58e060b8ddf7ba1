"""What a run found, as lines for the terminal."""

from collections.abc import Iterator
from pathlib import Path

from radiomics_pipeline.report.answer import findings, headline, opening
from radiomics_pipeline.report.section import TRAINING_CHECKS
from radiomics_pipeline.report.sections.endpoints.predicted_groups import follow_up_findings
from radiomics_pipeline.report.sections.endpoints.proportionality import failed_assumptions
from radiomics_pipeline.report.sections.evaluation.comparisons import ensemble_verdict
from radiomics_pipeline.report.sections.evaluation.horizons import unjudged
from radiomics_pipeline.report.sections.evaluation.reruns import split_verdict
from radiomics_pipeline.report.sections.evaluation.sites import site_verdict
from radiomics_pipeline.report.wording import concordance, judged, terms
from radiomics_pipeline.study.results import CV, Results

_CELL = len("0.000 (0.000-0.000)")
_ABOUT = (
    "For a clinic: add `about` to a recipe, and the calculator, nomogram and sheets will say in your words what is "
    "predicted, for whom and from which scan. See docs/clinic.md."
)


def training_summary(results: Results, output: Path) -> Iterator[str]:
    """Yield the lines that end a training run: the AUCs or C-indices, chief verdicts, notes and report's path."""
    yield f"{terms(results).concordance} (95% interval){', on synthetic data' if results.synthetic else ''}"
    yield from _concordance_table(results)
    if results.predictor.outcome.kind != "binary":
        yield headline(results)
        yield from (f"{name}: {why}" for name in judged(results) for why in unjudged(results, name).values())
        yield from (f"Caution: {caution}" for caution in failed_assumptions(results))
    yield from (f"Caution: {caution}" for caution in results.cautions)
    for name in judged(results):
        for sentence in (*ensemble_verdict(results, name), *split_verdict(results, name), *site_verdict(results, name)):
            yield f"{name}: {sentence}"
    yield from (f"train: {sentence}" for sentence in findings(results).get(TRAINING_CHECKS, []))
    yield from follow_up_findings(results)
    if results.predictor.about is None:
        yield _ABOUT
    yield from _closing(results, output)


def validation_summary(results: Results, output: Path) -> Iterator[str]:
    """Yield the lines that end a validation: its findings, the notes and the paths of its files."""
    if results.synthetic:
        yield "On synthetic data."
    yield headline(results)
    sentences, table = opening(results)
    yield from sentences
    if table is not None:
        rows = [table.header, *table.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield from ("  " + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
        yield f"  {table.note}"
    for heading, sentences in findings(results).items():
        yield "\n  ".join([heading, *sentences])
    if results.recalibrated is not None:
        yield f"Recalibrated model: {output / 'model-recalibrated.zip'}"
    yield from _closing(results, output)


def _concordance_table(results: Results) -> Iterator[str]:
    sets, width = {name: max(len(name), _CELL) for name in [CV, *results.test_sets]}, max(map(len, results.models))
    yield "  ".join([" " * width, *(name.ljust(room) for name, room in sets.items())]).rstrip()
    for model in results.models:
        cells = [_cell(results, model, name).ljust(room) for name, room in sets.items()]
        yield "  ".join([f"{model:{width}}", *cells, "final" if model == results.predictor.final else ""]).rstrip()


def _cell(results: Results, model: str, patients: str) -> str:
    value, lower, upper = (f"{part:.3f}" for part in concordance(results, model, patients))
    return (value if lower == upper else f"{value} ({lower}-{upper})").replace("nan", "undefined")


def _closing(results: Results, output: Path) -> Iterator[str]:
    yield from results.notes
    if left_out := len(results.tables["left-out"]):
        yield f"Left out {left_out}: {output / 'tables' / 'left-out.csv'} says why."
    yield f"Report: {output / 'report.html'}"
