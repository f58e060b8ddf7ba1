"""Learning what the training patients' outlines were like, whichever of their features a model weighs."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

from radiomics_pipeline.batch.needed import unmeasured_columns
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import Input, Predictor, Values
from radiomics_pipeline.predictor.known import Extent, KnownOutline, Profile, Quantity, outline_of
from radiomics_pipeline.predictor.origins import SLICE, is_change, may_be_empty, measured_by
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.tables.headers.phases import ENHANCED, spelt_out_phase

FEWEST_VALUES = 12
_PROFILE_FEATURES = 128
_LEAST_UNUSUAL_SHARE = 0.25
_FOLDS = 10
_RAREST_PHASE = 0.1  # A stray scan of another phase teaches a model nothing of that phase.
_CUBIC_MM_OF_A_SPECK = 10
_OF_DEPTH = ("volume", "slices", "flatness")  # the quantities that an outline on one slice must fail


@dataclass(frozen=True)
class ScanFacts:
    """Some patients' rows of `outline_table`, if their scans are on record."""

    table: pd.DataFrame | None
    ids: Sequence[str]

    def text(self, region: str, column: str) -> list[str]:
        """Return each patient's cell, which is empty where it is unknown."""
        if self.table is None or column not in self.table:  # Volume and mean are known only as features.
            return [""] * len(self.ids)
        rows = self.table[self.table["region"] == region]
        cells = dict(zip(rows["ID"], rows[column], strict=True))
        return [cells.get(case, "") for case in self.ids]

    def numbers(self, region: str, column: str) -> Floats:
        """Return each patient's number, which is NaN where it is unknown."""
        return pd.to_numeric(pd.Series(self.text(region, column)), errors="coerce").to_numpy(float)


def harmonised(predictor: Predictor, given: Values) -> dict[str, Floats]:
    """Return the features after any ComBat, but not held to their limits, which would hide how wild they are."""
    harmoniser = predictor.harmoniser
    return {**given, **(harmoniser.adjust(given) if harmoniser and harmoniser.site in given else {})}


def outlines_of(predictor: Predictor, item: Input) -> tuple[str, ...]:
    """Return the regions whose masks a feature was made from: one, or the two that a change compares."""
    own, regions = outline_of(item.region), predictor.extraction.regions if predictor.extraction else ()
    pairs = (pair for pair in permutations(regions, 2) if is_change(item) and "_".join(pair) == own)
    return next(pairs, (own,))


def learn_outlines(predictor: Predictor, training: Sample, scans: ScanFacts) -> dict[str, KnownOutline]:
    """Learn each region that the saved models take a feature from."""
    scores = {score.name for score in predictor.rad_scores}
    taken = [item for item in predictor.inputs if item.radiomic and item.name not in scores]
    regions = {region for item in taken for region in outlines_of(predictor, item)}
    unmeasured = unmeasured_columns(predictor)
    features = [item for item in training.inputs if item.radiomic and item.name not in unmeasured]
    if predictor.harmoniser:  # The model can free only its own features of their site's effect.
        features = [item for item in features if item.volume or item.name in predictor.by_name]
    values, found = harmonised(predictor, training.values), {}
    for region in sorted(regions):
        own = [item for item in features if outline_of(item.region) == region]
        phases = _phases(scans.text(region, "phase")) or _declared_phases(predictor, region)
        # The features of a small habitat are erratic, and only some patients have them.
        steady = [item for item in own if not may_be_empty(item)]
        whole = [item for item in steady if item.source != SLICE and not is_change(item)]
        of_slice = None
        if in_slice := [item for item in own if measured_by(item) == SLICE]:
            extents = _extents(predictor, region, [item for item in in_slice if not is_change(item)], values, scans)
            of_slice = KnownOutline(
                extents={quantity: extent for quantity, extent in extents.items() if quantity not in _OF_DEPTH},
                profile=_profile(_sampled(predictor, in_slice), values),
                phases=phases,
            )
        found[region] = KnownOutline(
            extents=_extents(predictor, region, whole, values, scans),
            profile=_profile(_sampled(predictor, steady), values),
            phases=phases,
            largest_slice=of_slice,
        )
    return found


def _phases(stated: list[str]) -> tuple[str, ...]:
    """The usual phases, if most scans state theirs. That they were enhanced counts only where too few say more."""
    for vague in ({"", ENHANCED}, {""}):
        counts = Counter(phase for phase in stated if phase not in vague)
        if 2 * counts.total() > len(stated):
            return tuple(sorted(phase for phase, count in counts.items() if count >= _RAREST_PHASE * counts.total()))
    return ()


def _declared_phases(predictor: Predictor, region: str) -> tuple[str, ...]:
    """The one phase that the recipe's `about.scan` names for a patient's only scan."""
    phase = spelt_out_phase(predictor.about.scan or "") if predictor.about and not region else ""
    return (phase,) if phase else ()


def _extents(
    predictor: Predictor, region: str, features: list[Input], values: Values, scans: ScanFacts
) -> dict[Quantity, Extent]:
    inside = sorted((item for item in features if item.region == region), key=lambda item: item.name)

    def named(ending: str) -> str | None:
        return next((item.name for item in inside if item.name.lower().endswith(ending)), None)

    protocol = predictor.extraction
    hounsfield = protocol and not (protocol.any_units or protocol.parameters.get("setting", {}).get("normalize"))
    rules: list[tuple[Quantity, str | None, Callable[[Floats], tuple[float | None, float | None] | None]]] = [
        ("volume", next((item.name for item in inside if item.volume), None), _volume_bounds),
        ("mean_hu", named("original_firstorder_mean"), _hu_bounds)
        if hounsfield
        else ("mean_intensity", named("original_firstorder_mean"), _intensity_bounds),
        ("slices", None, _slices_bounds),
        ("flatness", named("original_shape_flatness"), _flatness_bounds),
        ("slice_spacing", None, _spacing_bounds),
    ]
    extents = {}
    for quantity, feature, rule in rules:
        column = values[feature] if feature else scans.numbers(region, quantity)
        # What is known of only some of the patients says nothing of the others' scans.
        known = np.sort(column[~np.isnan(column)])
        if len(known) >= max(FEWEST_VALUES, 0.8 * len(column)) and (ends := rule(known)):
            low, high = ends
            extents[quantity] = Extent(low=low, high=high, smallest=known.min(), largest=known.max(), feature=feature)
    return extents


def _margin(values: Floats) -> float:
    """How far beyond the range a like patient may lie: one SD with 40 patients, and less with more."""
    return float(2.5 * values.std() / len(values) ** 0.25)


def _volume_bounds(volumes: Floats) -> tuple[float, float] | None:
    if volumes.min() < 0 or np.median(volumes) < _CUBIC_MM_OF_A_SPECK:  # The column was standardised or rescaled.
        return None
    factor = np.exp(_margin(np.log(volumes[volumes > 0])))
    return volumes.min() / np.clip(factor, 4, 8), volumes.max() * np.clip(factor, 3, 6)


def _hu_bounds(means: Floats) -> tuple[float, float]:
    """Enhancement alone moves a tumour by some tens of HU. Fat lies over 100 HU below soft tissue."""
    margin = max(50, _margin(means))
    return means.min() - min(margin, 100), means.max() + 2 * margin


def _intensity_bounds(means: Floats) -> tuple[float, float] | None:
    """The units are not on record, but may well be HU."""
    margin = max(50, 2 * _margin(means))
    return means.min() - margin, means.max() + 2 * margin


def _slices_bounds(slices: Floats) -> tuple[float, None] | None:
    """One slice is no surprise where some outlines had one, or many had two."""
    return (2, None) if slices.min() > 1 and np.quantile(slices, 0.1) > 2 else None


def _flatness_bounds(flatness: Floats) -> tuple[float, None] | None:
    return (flatness.min() / 2, None) if flatness.min() > 0 and flatness.max() <= 1 else None


def _spacing_bounds(spacings: Floats) -> tuple[None, float]:
    return None, max(1.75 * spacings.max(), spacings.max() + 2)


def _sampled(predictor: Predictor, features: list[Input]) -> list[str]:
    """Features of every family, and those of the sparse scores, which may be all that a user's table holds."""
    names = sorted(item.name for item in features)
    weighed = {name for score in predictor.rad_scores if not score.knots for name in score.features}
    spread = set(np.linspace(0, len(names) - 1, _PROFILE_FEATURES).round().astype(int).tolist())
    return [name for at, name in enumerate(names) if at in spread or name in weighed]


def _profile(names: list[str], values: Values) -> Profile | None:
    """The share that may be unusual is set by training patients who were held out from the ranges."""
    names = [name for name in names if np.count_nonzero(~np.isnan(values[name])) >= FEWEST_VALUES]
    if not names:
        return None
    x = np.column_stack([values[name] for name in names])
    x = x[np.lexsort(x.T)]  # The folds must not depend on the order of the rows.
    folds, shares = np.arange(len(x)) % _FOLDS, []
    for fold in range(_FOLDS):
        unusual, given = _usual_ranges(names, x[folds != fold], 1).count(x[folds == fold])
        shares += (unusual / np.maximum(given, 1)).tolist()
    return _usual_ranges(names, x, float(np.clip(1.25 * np.quantile(shares, 0.99), _LEAST_UNUSUAL_SHARE, 0.6)))


def _usual_ranges(names: list[str], x: Floats, most: float) -> Profile:
    """Each range passes the 1st and the 99th centile by half of their distance from the median."""
    ordered, last = np.sort(x, axis=0), np.maximum((~np.isnan(x)).sum(axis=0) - 1, 0)
    tail = np.round(0.01 * last).astype(int)
    low, median, high = np.nan_to_num(ordered[np.array([tail, last // 2, last - tail]), np.arange(len(names))])
    slack = 1e-6 * np.abs(median)  # Rounding must not make a constant feature unusual.
    ends = {"low": low - (median - low) / 2 - slack, "high": high + (high - median) / 2 + slack}
    return Profile(features=tuple(names), most=most, **ends)
