"""Whether the data bear a label out. Two hospitals both have a patient 1, and two patients may have one name."""

from dataclasses import dataclass
from functools import cached_property
from math import comb, log

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.cohort.repeats.cells import Cells, Pairs, Points, Rows, merged
from radiomics_pipeline.cohort.repeats.labels import Label
from radiomics_pipeline.cohort.repeats.profiles import comparable_rows, completed_ranks, profiles
from radiomics_pipeline.cohort.repeats.shared_values import Evidence
from radiomics_pipeline.predictor.record import Floats

_LEAST_LOG_ODDS = log(1000)
_LEAST_Z_OF_THE_REST, _LEAST_Z, _LEAST_Z_ALONE = 2, 5, 6
_FEWEST_CONTROLS = 10
_LEAST_MEAN_Z = 0.75
_USUAL_ROWS, _MORE_THAN_SITES = 3.5, 20
_MOSTLY, _SELDOM = 0.8, 0.2
_STRANGERS_SAMPLED = 2000


@dataclass(frozen=True)
class Comparison:
    """Compares the rows under one label with rows under different ones."""

    cells: Cells
    evidence: Evidence

    def confirmed(self, label: Label, groups: Rows) -> Pairs:
        """Return those of the label's pairs that are one patient. `groups` are the patients known so far."""
        if label.certain:
            return label.pairs
        pairs = label.pairs[groups[label.pairs[:, 0]] != groups[label.pairs[:, 1]]]
        if len(pairs) == 0:
            return pairs
        sets = merged(np.arange(len(groups)), label.pairs)
        controls = self._controls(label.pairs, sets)
        small = self._could_be_lesions(len(pairs), len(np.unique(sets[pairs[:, 0]])))
        # A label that is right about most rows needs less evidence for the rest.
        least_z = _LEAST_Z_OF_THE_REST if len(pairs) < _SELDOM * len(label.pairs) else _LEAST_Z
        if self._agree(pairs, controls) or (small and self._alike(pairs, controls, least_z=least_z)):
            return pairs
        if label.personal and not self.evidence.fine.any() and len(pairs) >= _SELDOM * len(groups) and small:
            # Namesakes are never this common, and nothing in the table speaks against the header.
            return pairs
        alone = self.evidence.plain_log_odds(pairs) >= _LEAST_LOG_ODDS + log(len(pairs))
        return np.asarray(pairs[alone | (small & (self._likeness(pairs) >= _LEAST_Z_ALONE + log(len(pairs))))])

    def _could_be_lesions(self, pairs: int, sets: int) -> bool:
        """A site's patients are as alike as one patient's lesions. But sites are fewer, and their ages differ."""
        if pairs / sets + 1 <= _USUAL_ROWS:
            return True
        return sets >= _MORE_THAN_SITES and not (self.cells.measured & self.cells.clinical).any()

    def _controls(self, pairs: Pairs, sets: Rows) -> Pairs:
        """Rows under neighbouring labels. They share a site, a year or a place in a sorted table just as well."""
        crossed = [np.column_stack([pairs[:, 0], np.roll(pairs[:, 1], shift)]) for shift in (1, -1)]
        controls = np.vstack(crossed)
        return np.asarray(controls[sets[controls[:, 0]] != sets[controls[:, 1]]])

    def _agree(self, pairs: Pairs, controls: Pairs) -> bool:
        """Whether some columns are identical in most pairs, and seldom all identical in strangers."""
        agree, differ = self.evidence.compare(pairs)
        constant = agree.sum(axis=0) > _MOSTLY * (agree | differ).sum(axis=0)
        if not constant.any():
            return False
        if len(controls) and _same_in(self.evidence, controls, constant).mean() > _SELDOM:
            return False
        log_odds = self.evidence.log_odds(pairs, np.where(constant, 0.95, 0))
        choices = comb(len(constant), int(constant.sum()))
        return bool(log_odds.mean() > -log(_SELDOM) and log_odds.sum() >= _LEAST_LOG_ODDS + log(choices))

    def _alike(self, pairs: Pairs, controls: Pairs, *, least_z: float) -> bool:
        """Whether the measurements of most pairs are closer than those of the controls."""
        usual = max(float(np.median(self._likeness(controls))), 0) if len(controls) > _FEWEST_CONTROLS else 0
        # Neither a few true copies nor one odd pair should decide for all.
        excess = np.minimum(self._likeness(pairs) - usual, 3)
        return bool(min(excess.mean(), np.median(excess)) >= max(_LEAST_MEAN_Z, least_z / len(pairs) ** 0.5))

    def _likeness(self, pairs: Pairs) -> Floats:
        """Return each pair's likeness, in standard deviations of the likeness of strangers."""
        return _cosines(self._profiles, pairs) / self._spread

    @cached_property
    def _profiles(self) -> Points:
        points = np.zeros((len(self.cells.ranks), self.cells.measured.sum()), dtype=np.float32)
        if len(rows := comparable_rows(self.cells)):
            points[rows] = profiles(completed_ranks(self.cells, rows), patterns=min(len(rows) // 12, 30))
        return points

    @cached_property
    def _spread(self) -> float:
        pairs = np.random.default_rng(0).integers(len(self._profiles), size=(_STRANGERS_SAMPLED, 2))
        cosines = np.abs(_cosines(self._profiles, pairs[pairs[:, 0] != pairs[:, 1]]))
        # The median absolute value of a normal variable is 0.6745 of its standard deviation.
        return float(np.median(cosines[cosines > 0]) / 0.6745) if cosines.any() else 1.0


def _cosines(points: Points, pairs: Pairs) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", points[pairs[:, 0]], points[pairs[:, 1]]), dtype=float)


def _same_in(evidence: Evidence, pairs: Pairs, columns: NDArray[np.bool_]) -> NDArray[np.bool_]:
    agree, differ = evidence.compare(pairs)
    return np.asarray(agree[:, columns].any(axis=1) & ~differ[:, columns].any(axis=1))
