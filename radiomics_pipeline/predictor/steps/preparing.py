"""From a patient's own columns to the values that models take. Training and prediction share this path."""

from collections.abc import Iterable

import numpy as np

from radiomics_pipeline.predictor.inputs import Values
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.steps.derived import Derived
from radiomics_pipeline.predictor.steps.harmoniser import Harmoniser
from radiomics_pipeline.predictor.steps.imputer import NeighbourImputer
from radiomics_pipeline.predictor.steps.limits import Limits
from radiomics_pipeline.predictor.steps.radscore import RadScore, with_scores


def prepare(
    given: Values,
    limits: Limits | None,
    imputer: NeighbourImputer | None,
    harmoniser: Harmoniser | None,
    derived: Iterable[Derived],
    scores: Iterable[RadScore],
) -> dict[str, Floats]:
    """Return the values as models take them: limited, imputed and harmonised, each of shape [patients].

    Each derived column and score is added if its sources are among the values.
    """
    values = {**given, **limited(given, limits, harmoniser)}
    values |= imputer.fill(values) if imputer else {}
    values |= harmoniser.adjust(values) if harmoniser else {}
    for column in derived:
        if all(name in values for name in column.of):
            computed = {column.name: column.compute(values)}
            values |= computed | limited(computed, limits)
    return with_scores(scores, values)


def limited(given: Values, limits: Limits | None, harmoniser: Harmoniser | None = None) -> dict[str, Floats]:
    """Return the columns that the limits change. A new site's features have their own scale, and are left to ComBat."""
    changed = limits.changed(given) if limits else {}
    if harmoniser and harmoniser.site in given:
        new_site = ~np.isin(given[harmoniser.site], harmoniser.fitted)
        for name in changed.keys() & set(harmoniser.features):
            changed[name] = np.where(new_site, given[name], changed[name])
    return changed
