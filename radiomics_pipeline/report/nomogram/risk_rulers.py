"""The scale of total points, and each endpoint's scale of risks under it. Lengths are in points."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from radiomics_pipeline.outcomes.endpoint_words import TOO_FEW, EndpointWords
from radiomics_pipeline.predictor.points import Nomogram, round_steps
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.report.nomogram.extent import ScaleExtent
from radiomics_pipeline.report.nomogram.rulers import Mark, Ruler, even_ruler, legible, marks_at, plain, roomy

# In per cent, those most worth a label first.
_RISKS = (50, 10, 90, 30, 70, 20, 80, 40, 60, 5, 95, 1, 99, 0.1, 99.9, 2, 98)
# Several endpoints shorten each scale, and survival's bends sharply near 100%. Other labels may then read more truly.
_OTHER_RISKS = (
    (50, 10, 90, 30, 70, 20, 97, 80, 40, 60, 5, 95, 1, 99, 99.9, 0.1, 2),
    (40, 60, 25, 75, 15, 85, 8, 92, 4, 96, 1, 99, 0.1, 99.9),
    (50, 30, 70, 15, 85, 95, 5, 99, 1, 10, 2, 99.9, 0.1),
)
# The first choice of labels that is misread by no more is taken. The errors of several scales add up in a level's own
# probability, so those must be read more truly than a binary outcome's only one.
_TRUE_ENOUGH, _TRUE_ENOUGH_ALONE = 0.008, 0.018


def total_ruler(extent: ScaleExtent, length: float) -> Ruler:
    """Return the scale of total points."""
    return even_ruler("Total points", extent.low_total, extent.high_total, partial(extent.place, length=length))


def risk_ruler(nomogram: Nomogram, endpoint: EndpointWords, extent: ScaleExtent, length: float) -> Ruler:
    """Return the scale of one endpoint's risk, which goes under that of the totals."""

    def place_risk(risks: Floats) -> Floats:
        return extent.place(nomogram.total_points(risks, endpoint.index), length)

    least, most = nomogram.risk([extent.low_total, extent.high_total], endpoint.index)
    fine = next(round_steps(max(most - least, 1e-4) / 20))
    every = np.arange(1, round(1 / fine)) * fine

    def labelled(per_cents: Sequence[float]) -> list[Mark]:
        risks = np.r_[np.divide(per_cents, 100), every[1::2] if most - least > 0.5 else every]
        return roomy(marks_at(risks[(risks >= least) & (risks <= most)], place_risk, lambda risk: plain(100 * risk)))

    def misreading(marks: list[Mark]) -> float:
        """The eye divides the way between two labels evenly, and continues the outer steps to the ends."""
        if len(marks) < 2:
            return math.inf
        places, risks = np.array(sorted((mark.position, float(mark.label) / 100) for mark in marks)).T
        along = np.linspace(0, length, 400)
        step = np.searchsorted(places, along).clip(1, len(places) - 1) - 1
        read = risks[step] + (along - places[step]) * (np.diff(risks) / np.diff(places))[step]
        true = nomogram.risk(np.linspace(extent.low_total, extent.high_total, len(along)), endpoint.index)
        return max(np.abs(read.clip(0, 1) - true).max(), _TRUE_ENOUGH if endpoint.name else _TRUE_ENOUGH_ALONE)

    ends = (max(math.ceil(100 * least), 1), min(math.floor(100 * most), 99))
    choices = [(*first, *per_cents) for per_cents in (_RISKS, *_OTHER_RISKS) for first in ((), ends[:1], ends)]
    marks = min(map(labelled, choices), key=misreading)
    minor = legible(place_risk(every[(every >= least) & (every <= most)]))
    marks.sort(key=lambda mark: mark.position)
    return Ruler(endpoint.risk("Risk (%)"), 0, length, marks, minor, note=TOO_FEW if endpoint.untested else "")
