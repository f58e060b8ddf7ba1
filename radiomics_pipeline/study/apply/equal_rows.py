"""Whether a coarse table holds a study's patients, although any one of its rows could equal theirs by chance."""

from collections import defaultdict
from collections.abc import Sequence
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.outcomes.outcome import Mask, Rows
from radiomics_pipeline.study.apply.patient_record import Digests

NOBODY = -1
Profiles = NDArray[np.uint64]  # one number for each row, which equal rows share

# Standard errors beyond chance: for a first finding, and for more of a study that has been found.
_LEAST_Z, _LEAST_FURTHER_Z = 4, 3
_FEWEST_PROFILES = 8
_NEARLY_ALL, _LEAST_CHANCE, _SELDOM = 0.8, 1e-8, 0.05


def match_equal_rows(
    twins: Rows, columns: Sequence[tuple[Digests, Digests]], ids: tuple[Digests, Digests], trained: Mask
) -> bool:
    """Enter in `twins` the study's row for further new rows. Each pair holds the study's digests, then the new ones.

    Return whether any were matched by the count of equal rows alone. Of equal rows with equal outcomes, only as many
    are matched as the study had; it makes no difference to any figure which of them those are.
    """
    weights = np.random.default_rng(0).integers(2**63, size=(len(columns), 1), dtype=np.uint64)
    study, new = (np.array(side, dtype=np.uint64) * weights for side in zip(*columns, strict=True))
    whole = study.sum(axis=0), new.sum(axis=0)
    # One column may have been corrected, so the rows are also compared without each.
    views = [whole, *((whole[0] - one, whole[1] - other) for one, other in zip(study, new, strict=True))]
    _match_by_id(twins, views, ids)
    by_count = False
    while (waiting := np.flatnonzero(twins == NOBODY)).size:
        free = ~np.isin(np.arange(len(trained)), twins)
        least, findings = _LEAST_FURTHER_Z if by_count else _LEAST_Z, []
        for rows in (np.flatnonzero(free & part) for part in (True, trained, ~trained)):
            for view in views if len(rows) else ():
                shared, error = _shared_count(view[0][rows], view[1][waiting])
                if shared > least * error:
                    findings.append((shared / max(error, 1), rows, view))
        if not findings:
            break
        _, rows, view = max(findings, key=lambda finding: finding[0])
        by_count = True
        _pair(twins, waiting, rows, view, ids)
    return by_count


def _shared_count(study: Profiles, new: Profiles) -> tuple[float, float]:
    """Estimate how many patients two samples share, with the standard error if they share none.

    Pairs of equal rows across the samples are counted, less what the pairs within each sample lead one to expect.
    A difference between the populations can only lower the estimate.
    """
    profiles, codes = np.unique(np.concatenate([study, new]), return_inverse=True)
    a, b = (np.bincount(side, minlength=len(profiles)) for side in np.split(codes, [len(study)]))
    if len(profiles) >= _FEWEST_PROFILES and len(new) >= 3 * _FEWEST_PROFILES and np.array_equal(a, b):
        return float(len(new)), 0.0
    ratio = len(new) / len(study)
    shared = (a * b - a * (a - 1) * ratio / 2 - b * (b - 1) / ratio / 2).sum()
    return float(shared), sqrt(((a + b) * (a + b - 1)).sum() / 2)


def _match_by_id(twins: Rows, views: list[tuple[Profiles, Profiles]], ids: tuple[Digests, Digests]) -> None:
    """IDs count only if nearly all the rows that share one have equal values too, which chance would seldom give."""
    _, rows, new_rows = np.intersect1d(*ids, return_indices=True)
    for study, new in views if len(rows) else ():
        equal = study[rows] == new[new_rows]
        profiles, counts = np.unique(study, return_counts=True)
        shares = counts[np.searchsorted(profiles, study[rows])] / len(study)
        beyond_chance = np.log(shares[equal]).sum() + np.log(len(rows)) * (~equal).sum() < np.log(_LEAST_CHANCE)
        if equal.mean() >= _NEARLY_ALL and shares.mean() <= _SELDOM and beyond_chance:
            fresh = equal & (twins[new_rows] == NOBODY)
            twins[new_rows[fresh]] = rows[fresh]


def _pair(
    twins: Rows, waiting: Rows, rows: Rows, view: tuple[Profiles, Profiles], ids: tuple[Digests, Digests]
) -> None:
    """Give each of the study's `rows` to one equal new row: one with its ID, if there is such a row."""
    passes: list[list[tuple[np.ndarray, np.ndarray]]] = [[view, ids], [view]]
    for keys in passes:
        free = defaultdict(list)
        for row in np.setdiff1d(rows, twins):
            free[tuple(key[0][row] for key in keys)].append(row)
        for row in waiting[twins[waiting] == NOBODY]:
            if equals := free.get(tuple(key[1][row] for key in keys)):
                twins[row] = equals.pop()
