"""The patients of a study's test sets to whom `predict` would give no risk."""

from collections.abc import Iterator

import numpy as np

from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.outcome import Rows
from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.predictor.steps.preparing import prepare
from radiomics_pipeline.study.cohort import Cohort
from radiomics_pipeline.study.known.outlines import ScanFacts
from radiomics_pipeline.study.known.reasons import unlike_training


def scan_facts(cohort: Cohort, rows: Rows) -> ScanFacts:
    """Return what is on record of the scans in these rows."""
    return ScanFacts(cohort.gathered.outlines, [cohort.ids[row] for row in rows])


def withheld_rows(predictor: Predictor, tested: Sample, scans: ScanFacts) -> dict[int, str]:
    """Return, by row, why a patient is far outside the final model's range, or has a value that it calls impossible."""
    given, limits = tested.values, predictor.limits
    values = prepare(given, limits, predictor.imputer, predictor.harmoniser, predictor.derived, predictor.rad_scores)
    typed = {item.name: given[item.name] for item in predictor.sources(predictor.model(predictor.final).input_names)}
    impossible = {
        row: f"{name} is {typed[name][row]:.10g}, far outside the training range"
        for name, held in (limits.changed(typed) if limits else {}).items()
        for row in np.flatnonzero(np.isnan(held) & ~np.isnan(typed[name])).tolist()
    }
    return unlike_training(predictor, predictor.final, given, values, scans) | impossible


def withheld_notes(name: str, predictor: Predictor, cohort: Cohort, rows: Rows) -> Iterator[str]:
    """Yield a sentence on the patients of the test set `name` who would get no risk, if there are any."""
    scans = scan_facts(cohort, rows)
    if found := withheld_rows(predictor, cohort.sample.take(rows), scans):
        first = min(found, key=lambda row: scans.ids[row])
        yield (
            f'In the set "{name}", `predict` would give no risk to {len(found):,} of {len(rows):,} patients, who are '
            f"far outside the training range. The figures include them. {scans.ids[first]}: {found[first]}."
        )
