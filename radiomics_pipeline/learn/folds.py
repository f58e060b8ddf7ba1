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
    """Which rows are held out: this share of the patients with the event, without it, and with rows of both kinds."""
    place, ends = _shuffled_by_outcome(y, groups, seed)
    without, mixed, with_event = np.diff(np.rint(share * ends), prepend=0)
    return (place < without) | ((place >= ends[0]) & (place < ends[0] + mixed)) | (place >= ends[2] - with_event)


def _shuffled_by_outcome(y: Floats, groups: Rows, seed: int) -> tuple[Rows, Rows]:
    """Each row's patient's place in a random order: no event, both kinds of row, events. And where each part ends."""
    patient = np.unique(groups, return_inverse=True)[1]
    event_share = np.bincount(patient, y) / np.bincount(patient)
    part = (event_share > 0).astype(np.intp) + (event_share == 1)
    order = np.lexsort((np.random.default_rng(seed).random(len(part)), part))
    return np.argsort(order)[patient], np.cumsum(np.bincount(part, minlength=3))
