"""Stratified, seeded splits that keep each patient's rows together.

`strata` is an outcome's: a whole number for each row, such as 1 for the event. `groups` numbers each row's patient.
"""

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.outcomes.outcome import Mask, Rows

# With fewer patients of one outcome, a fold would learn from a single one.
FEWEST_TO_FOLD = 3


def rarer_outcome_count(strata: NDArray[np.number], groups: Rows) -> int:
    """Count the patients of the smallest stratum, or 0 if there is only one. No split can have more folds."""
    counts = [len(np.unique(groups[strata == stratum])) for stratum in np.unique(strata)]
    return min(counts) if len(counts) > 1 else 0


def stratified_folds(strata: NDArray[np.number], groups: Rows, count: int, seed: int) -> Rows:
    """Return a fold number for each row. With too few patients in a stratum there are fewer folds."""
    place, _ = _shuffled_by_stratum(strata, groups, seed)
    return place % min(count, rarer_outcome_count(strata, groups))


def scikit_learn_folds(strata: NDArray[np.number], count: int) -> Rows:
    """Return a fold number for each row, as scikit-learn's `cv=count` gives them: stratified, and not shuffled."""
    from sklearn.model_selection import StratifiedKFold

    numbers = np.zeros(len(strata), dtype=np.intp)
    for number, (_, held) in enumerate(StratifiedKFold(count).split(numbers, strata)):
        numbers[held] = number
    return numbers


def stratified_holdout(strata: NDArray[np.number], groups: Rows, share: float, seed: int) -> Mask:
    """Return which rows are held out: this share of each stratum's patients, and of those with rows in several."""
    place, sizes = _shuffled_by_stratum(strata, groups, seed)
    ends = np.cumsum(sizes)
    counts = np.diff(np.rint(share * ends), prepend=0)
    # Each part gives up its first patients, except for the last part, which gives up its last.
    starts = np.r_[(ends - sizes)[:-1], ends[-1] - counts[-1]]
    return np.asarray(((place[:, None] >= starts) & (place[:, None] < starts + counts)).any(axis=1))


def _shuffled_by_stratum(strata: NDArray[np.number], groups: Rows, seed: int) -> tuple[Rows, Rows]:
    """Return each row's patient's place in a random order that runs part by part, and the size of each part.

    Each stratum is a part. Patients with rows in several strata form the parts in between.
    """
    patient = np.unique(groups, return_inverse=True)[1]
    mean_stratum = np.bincount(patient, strata.astype(float)) / np.bincount(patient)
    part = (np.floor(mean_stratum) + np.ceil(mean_stratum)).astype(np.intp)
    order = np.lexsort((np.random.default_rng(seed).random(len(part)), part))
    return np.argsort(order)[patient], np.bincount(part, minlength=2 * int(strata.max(initial=1)) + 1)
