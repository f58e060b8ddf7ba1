"""Stratified, seeded splits that keep each patient's rows together."""

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.learn.sample import Rows
from radiomics_pipeline.predictor.record import Floats

# With fewer patients of one outcome, a fold would learn from a single one.
FEWEST_TO_FOLD = 3


def rarer_outcome_count(y: Floats, groups: Rows) -> int:
    """Patients with the event, or without it if they are fewer. No split can have more folds than this."""
    return min(len(np.unique(groups[y == outcome])) for outcome in (0, 1))


def stratified_folds(y: Floats, groups: Rows, count: int, seed: int) -> Rows:
    """A fold number for each row. With too few events there are fewer folds."""
    place, _ = _shuffled_by_outcome(y, groups, seed)
    return place % min(count, rarer_outcome_count(y, groups))


def stratified_holdout(y: Floats, groups: Rows, share: float, seed: int) -> NDArray[np.bool_]:
    """Which rows are held out: this share of the patients with an event, and of those without."""
    place, without_event = _shuffled_by_outcome(y, groups, seed)
    patients = place.max() + 1
    held_without = round(share * without_event)
    held_with = round(share * patients) - held_without
    return (place < held_without) | (place >= patients - held_with)


def _shuffled_by_outcome(y: Floats, groups: Rows, seed: int) -> tuple[Rows, int]:
    """Each row's patient's place in a random order that puts events last, and how many patients have none."""
    patient = np.unique(groups, return_inverse=True)[1]
    event_share = np.bincount(patient, y) / np.bincount(patient)
    order = np.lexsort((np.random.default_rng(seed).random(len(event_share)), event_share))
    return np.argsort(order)[patient], int((event_share == 0).sum())
