"""Learning from the training patients what a model knows. The outcome plays no part."""

import numpy as np

from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import Input, Model, Predictor, Values
from radiomics_pipeline.predictor.known import Bounds, Gaps, KnownRange
from radiomics_pipeline.predictor.model import ingredients, lineage
from radiomics_pipeline.predictor.origins import may_be_empty
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.steps.preparing import limited
from radiomics_pipeline.study.known.outlines import FEWEST_VALUES, ScanFacts, learn_outlines
from radiomics_pipeline.tables.headers.analytes import is_age, is_tumour_marker
from radiomics_pipeline.tables.headers.vocabulary import mentions

_ADULT, _SHARE_OF_YOUNGEST, _OLDEST = 18, 0.7, 120
# Whole numbers with a median up to this are counts or points on a scale, which may well be 0.
_LARGEST_COUNT = 30
# Where the 10th centile is under this share of the median, a tiny value is ordinary.
_CLEAR_OF_ZERO = 0.3
_USUAL_GAPS = 0.995
_WHOLE = 100


def learn_known_range(predictor: Predictor, training: Sample, values: Values, scans: ScanFacts) -> KnownRange:
    """Learn the range of the training patients. `values` are theirs as the models take them."""
    scores = {score.name: values[score.name] for score in predictor.rad_scores}
    given = training.values | limited(training.values, predictor.limits) | scores
    derived = {column.name for column in predictor.derived}
    typed = [item for item in predictor.inputs if not (item.radiomic or item.levels or item.name in derived)]
    bounds = {name: _score_bounds(score) for name, score in scores.items()}
    bounds |= {item.name: _within_a_whole(item, given[item.name]) for item in typed}
    return KnownRange(
        bounds={name: found for name, found in bounds.items() if found},
        gaps={name: gaps for name, model in predictor.models.items() if (gaps := _gaps(predictor, model, given))},
        outlines=learn_outlines(predictor, training, scans),
        unseen=_unseen_levels(predictor, values) or None,
    )


def _unseen_levels(predictor: Predictor, values: Values) -> dict[str, tuple[int, ...]]:
    taken = {name for model in predictor.models.values() for name in model.input_names}
    absent = {
        item.name: tuple(level for level in range(len(item.levels)) if level not in values[item.name])
        for item in predictor.inputs
        if item.name in taken
    }
    return {name: levels for name, levels in absent.items() if levels}


def _score_bounds(values: Floats) -> Bounds | None:
    """A score may lie as far beyond its range as that range is wide."""
    known = values[~np.isnan(values)]
    if len(known) < FEWEST_VALUES or not (width := float(np.ptp(known))):
        return None
    return Bounds(low=known.min() - width, high=known.max() + width)


def _within_a_whole(item: Input, values: Floats) -> Bounds | None:
    """A typed number's bounds. A percentage ends at 100, unless training or its header shows that it can pass that."""
    bounds, known = _typed_bounds(item, values), values[~np.isnan(values)]
    if not {"%", "％"} & set(f"{item.name}{item.unit}") or mentions(item.name, "percentage of a norm"):
        return bounds
    if len(known) < FEWEST_VALUES or known.min() < 0 or max([known.max(), *item.real]) > _WHOLE:
        return bounds
    return Bounds(low=bounds.low if bounds else None, high=_WHOLE)


def _typed_bounds(item: Input, values: Floats) -> Bounds | None:
    """Bounds on what `Limits` would merely hold at its floor. Those already refuse what is far too high."""
    known = values[~np.isnan(values)]
    if len(known) < FEWEST_VALUES or known.min() <= 0 or is_tumour_marker(item.name):
        return None
    smallest, small, median = np.quantile(known, [0, 0.1, 0.5]).tolist()
    smallest = min([smallest, *item.real])  # What the user says is true is within the bounds.
    if is_age(item.name) and median > _ADULT and max([known.max(), *item.real]) <= _OLDEST:
        return Bounds(low=min(_ADULT, _SHARE_OF_YOUNGEST * smallest), high=_OLDEST)
    if not _CLEAR_OF_ZERO <= small / median < 1 or (median <= _LARGEST_COUNT and not (known % 1).any()):
        return None
    return Bounds(low=smallest * min(1 / 3, (small / median) ** 2))


def _gaps(predictor: Predictor, model: Model, given: Values) -> Gaps | None:
    """Two thirds of the inputs may be missing, and more if that was usual in training, but never all."""
    made_of = ingredients(predictor.derived, ())
    typed = (name for name in lineage(model.input_names, made_of) if name not in made_of)
    if not (inputs := tuple(name for name in typed if not may_be_empty(predictor.by_name[name]))):
        return None
    usual = np.quantile(Gaps(inputs=inputs, most=0).count(given), _USUAL_GAPS, method="higher")
    return Gaps(inputs=inputs, most=min(max(2 * len(inputs) // 3, int(usual)), len(inputs) - 1))
