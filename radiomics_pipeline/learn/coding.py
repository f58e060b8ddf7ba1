"""Learning how each input becomes columns."""

import numpy as np

from radiomics_pipeline.predictor import Coding, Input, Values
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.steps.imputer import NeighbourImputer
from radiomics_pipeline.recipe import ClinicalSettings

# With fewer distinct values a column is a score or a code, and its logarithm would mean nothing.
_FEWEST_VALUES_FOR_LOG = 10


def learn_coding(item: Input, values: Floats, settings: ClinicalSettings) -> Coding | None:
    """Learn how one input becomes columns, or return None if it is mostly missing. The outcome plays no part."""
    known = values[~np.isnan(values)]
    if len(known) < (1 - settings.most_missing) * len(values):
        return None
    if item.levels:
        counts = np.bincount(known.astype(int), minlength=len(item.levels))
        seen, unseen = np.flatnonzero(counts).tolist(), np.flatnonzero(counts == 0).tolist()
        return Coding(input=item.name, fill=int(counts.argmax()), indicators=tuple(seen[1:]), unseen=tuple(unseen))
    skewed = settings.log_above_skewness is not None and _is_skewed(known, settings.log_above_skewness)
    return continuous_coding(item.name, values, logarithmic=skewed)


def for_learners(item: Input, coding: Coding, settings: ClinicalSettings) -> Coding:
    """Recode a category for trees, which gain from a column for every level, or from one column of ranks."""
    seen = tuple(level for level in range(len(item.levels)) if level not in coding.unseen)
    if len(seen) <= 2:
        return coding
    ranked = item.kind == "ordered" and settings.ordered_as == "rank"
    return coding.model_copy(update={"indicators": () if ranked else seen})


def learn_imputer(names: list[str], values: Values, settings: ClinicalSettings) -> NeighbourImputer | None:
    """Learn KNN imputation over those of these continuous inputs that vary and are mostly present."""
    names = [name for name in names if np.isnan(values[name]).mean() <= settings.most_missing]
    names = [name for name in names if np.nanstd(values[name]) > 0]
    if not names:
        return None
    x = np.column_stack([values[name] for name in names])
    return NeighbourImputer(
        inputs=tuple(names),
        neighbours=settings.neighbours,
        scales=np.nanstd(x, axis=0),
        rows=np.nan_to_num(x),
        known=(~np.isnan(x)).astype(np.int8),
    )


def continuous_coding(name: str, values: Floats, *, logarithmic: bool) -> Coding:
    """Code a measurement, with its median for gaps. The logarithm is taken only if no value is negative."""
    known = values[~np.isnan(values)]
    offset = None
    if logarithmic and known.min() >= 0 and known.max() > 0:
        # The smallest positive value, rounded for print, keeps a zero on the scale.
        offset = float(f"{known[known > 0].min():.1g}")
    return Coding(input=name, fill=np.median(known), log_offset=offset)


def _is_skewed(known: Floats, limit: float) -> bool:
    if len(np.unique(known)) < _FEWEST_VALUES_FOR_LOG:
        return False
    return bool(np.mean(((known - known.mean()) / known.std()) ** 3) > limit)
