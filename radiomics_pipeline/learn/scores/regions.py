"""The rad-score of each source and region, after the filter on agreement between readings."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from radiomics_pipeline.learn.radscore import RadScoreTransformer
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.outcome import Mask
from radiomics_pipeline.predictor import RAD_SCORE, Input, RadScore, Values
from radiomics_pipeline.predictor.origins import most_missing
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.protocol import RADIOMICS
from radiomics_pipeline.stats.screening.agreement import icc

FEWEST_READ_TWICE = 5


@dataclass(frozen=True)
class FeatureGroup:
    """The features of one source and one region."""

    name: str  # of their score, such as rad_score or rad_score_rim
    title: str  # such as "tumour", "rim" or "deep"
    inputs: Sequence[Input]

    @property
    def features(self) -> list[str]:
        """The features' names."""
        return [item.name for item in self.inputs]

    def most_missing(self, usual: float) -> float:
        """Return the share of patients that may lack a feature. A small tumour's habitat is empty by nature."""
        return most_missing(self.inputs[0], usual)


@dataclass(frozen=True)
class RegionScore:
    """The rad-score of one group of features."""

    name: str  # of the score
    title: str  # of the group
    cross_fitted: Floats  # [patients], each from a fit without that patient
    score: RadScore | None  # None if the LASSO kept nothing
    transformer: RadScoreTransformer
    by_fold: list[tuple[Mask, RadScore]]  # each fold's rows, and the score that was fitted without them
    offered: Sequence[str] = ()  # the group's features, before any filter
    features: Sequence[str] = ()  # those that the transformer was given


def by_origin(features: Sequence[Input]) -> list[FeatureGroup]:
    """One group for each pair of source and region, in the order first met.

    A score's name says only what tells it from the others: its region if its source has several, and its source unless
    that is the only one, or is PyRadiomics' features. So a further source renames none of the scores of those.
    """
    members = defaultdict(list)
    for item in features:
        members[item.source, item.region].append(item)
    region_counts = Counter(source for source, _ in members)
    groups: dict[tuple[str | None, str], FeatureGroup] = {}
    # PyRadiomics' features are named first, in case an outside source is called like one of their regions.
    for source, region in sorted(members, key=lambda origin: origin[0] != RADIOMICS):
        parts = [source] if source and source != RADIOMICS and len(region_counts) > 1 else []
        if region and region_counts[source] > 1:
            parts.append(region)
        unnamed = "tumour" if region_counts[source] > 1 or len(members) == 1 else RADIOMICS
        while ("_".join(parts) or unnamed) in {group.title for group in groups.values()}:
            parts.append("features")
        name, title = "_".join([RAD_SCORE, *parts]), "_".join(parts) or unnamed
        groups[source, region] = FeatureGroup(name, title, members[source, region])
    return [groups[origin] for origin in members]


def rad_score_transformer(recipe: Recipe) -> RadScoreTransformer:
    """Return the recipe's screens and LASSO, not yet fitted."""
    settings = recipe.rad_score.model_dump(exclude={"icc_above", "icc_if_read_twice"})
    return RadScoreTransformer(**settings, random_state=recipe.seed)


def fit_region_score(
    group: FeatureGroup, disputed: Container[str], sample: Sample, values: Values, recipe: Recipe
) -> RegionScore:
    """Fit the group's rad-score to the sample's patients, without the `disputed` features."""
    name, features = group.name, [feature for feature in group.features if feature not in disputed]
    transformer = rad_score_transformer(recipe)
    transformer.most_missing = group.most_missing(transformer.most_missing)
    # Without features it is given a constant, and so reports an empty score like any other.
    x = np.column_stack([values[feature] for feature in features] or [np.zeros(len(sample))])
    cross_fitted = transformer.fit_transform(x, sample.outcome, sample.groups)[:, 0]
    score = transformer.named_score(features).model_copy(update={"name": name}) if len(transformer.support_) else None
    by_fold = [(held, fitted.named_score(features)) for held, fitted in transformer.fold_fits_]
    return RegionScore(name, group.title, cross_fitted, score, transformer, by_fold, group.features, features)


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
