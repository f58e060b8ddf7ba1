"""From a patient's own columns to the values that models take. Training and prediction share this path."""

from collections.abc import Iterable

from radiomics_pipeline.predictor.derived import Derived
from radiomics_pipeline.predictor.harmoniser import Harmoniser
from radiomics_pipeline.predictor.imputer import NeighbourImputer
from radiomics_pipeline.predictor.inputs import Values
from radiomics_pipeline.predictor.radscore import RadScore, with_scores
from radiomics_pipeline.predictor.record import Floats


def prepare(
    given: Values,
    imputer: NeighbourImputer | None,
    harmoniser: Harmoniser | None,
    derived: Iterable[Derived],
    scores: Iterable[RadScore],
) -> dict[str, Floats]:
    """Each derived column and score is added if its sources are among the values."""
    values = {**given, **(imputer.fill(given) if imputer else {}), **(harmoniser.adjust(given) if harmoniser else {})}
    for column in derived:
        if all(name in values for name in column.of):
            values[column.name] = column.compute(values)
    return with_scores(scores, values)
