"""Each region's rad-score, after the filter on agreement between readings."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from radiomics_pipeline.learn.radscore import RadScoreTransformer
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import RAD_SCORE, RadScore, Values
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.stats.screening.agreement import icc

FEWEST_READ_TWICE = 5
_PREFIXED = re.compile(
    r"(?:(.+?)_)??(?:original|wavelet\d*-\w+?|log-sigma-[\w-]+?|square|squareroot|logarithm|exponential|gradient)"
    r"_[A-Za-z0-9]+_\w+"
)


@dataclass(frozen=True)
class RegionScore:
    name: str  # of the score
    title: str  # of the region
    cross_fitted: Floats
    score: RadScore | None  # None if the LASSO kept nothing
    transformer: RadScoreTransformer


def by_region(features: Sequence[str]) -> dict[str, list[str]]:
    """By the prefix of their names, such as `rim`. Features that are named otherwise make one region."""
    regions = defaultdict(list)
    for name in features:
        if not (match := _PREFIXED.fullmatch(name)):
            return {"": list(features)}
        regions[match[1] or ""].append(name)
    return dict(regions) if len(regions) > 1 else {"": list(features)}


def fit_region_score(region: str, features: list[str], sample: Sample, values: Values, recipe: Recipe) -> RegionScore:
    name = f"{RAD_SCORE}_{region}" if region else RAD_SCORE
    transformer = RadScoreTransformer(
        **recipe.rad_score.model_dump(exclude={"icc_above", "icc_if_read_twice"}), random_state=recipe.seed
    )
    # Without features it is given a constant, and so reports an empty score like any other.
    x = np.column_stack([values[feature] for feature in features] or [np.zeros(len(sample))])
    cross_fitted = transformer.fit_transform(x, sample.outcome, sample.groups)[:, 0]
    score = transformer.named_score(features).model_copy(update={"name": name}) if len(transformer.support_) else None
    return RegionScore(name, region or "tumour", cross_fitted, score, transformer)


def disputed_features(sample: Sample, limit: float) -> set[str] | None:
    """The features whose ICC is not above the limit, or None if too few patients were read twice."""
    again = np.empty((len(sample), 0, len(sample.inputs))) if sample.rereadings is None else sample.rereadings
    twice = ~np.isnan(again).all(axis=(1, 2))
    if np.count_nonzero(twice) < FEWEST_READ_TWICE:
        return None
    agreement = icc(np.concatenate([sample.x[twice, None], again[twice]], axis=1))
    # Features from a table with no second reading cannot be judged, and stay.
    judged = ~np.isnan(again).all(axis=(0, 1))
    return {item.name for item, good in zip(sample.inputs, ~judged | (agreement > limit), strict=True) if not good}
