"""Results by site. A model can rank a pooled cohort well by telling hospitals apart, and be of no use in any."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import nan

import numpy as np
import pandas as pd

from radiomics_pipeline.outcomes.outcome import Rows
from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.runtime.phrases import abridged
from radiomics_pipeline.stats.estimate import UNDEFINED, Estimate
from radiomics_pipeline.stats.metrics.concordance import FEWEST_FOR_INTERVAL
from radiomics_pipeline.study.evaluate.metrics import ESTIMATE, measure
from radiomics_pipeline.study.evaluate.prediction_set import PredictionSet
from radiomics_pipeline.study.results import SITE_LEFT_OUT, Analysis

# Each kind of outcome has three of these. The braces stand for the main endpoint.
_BY_SITE = ("brier{}", "calibration_slope", "calibration_intercept{}", "observed_expected{}")
_TOO_FEW = {
    "binary": ("one outcome only", "patients of one outcome, so their AUCs"),
    "ordered": ("one level only", "patients outside their commonest level, so their C-indices"),
    "survival": ("no event", "events, so their C-indices"),
}
MOST_NAMED = 8


def by_site(sets: Sequence[tuple[PredictionSet, Rows]], names: Sequence[str]) -> Analysis:
    """Tabulate performance in each site and within sites. A set comes with each row's position among `names`."""
    each = [row for scored, sites in sets for row in _each_site(scored, sites, names)]
    pooled = [row for scored, sites in sets for row in _pooled(scored, sites)]
    counts, gain = ["patients", "events"], ["from_sites", "from_sites_lower", "from_sites_upper"]
    table = pd.DataFrame(each, columns=["set", "site", *counts, "prevalence", "model", "metric", *ESTIMATE])
    within = pd.DataFrame(pooled, columns=["set", "sites", *counts, "model", *ESTIMATE, *gain])
    return Analysis({"sites": table, "within-sites": within}, list(_notes(sets, names)))


def _each_site(scored: PredictionSet, sites: Rows, names: Sequence[str]) -> Iterator[tuple[object, ...]]:
    labels = scored.outcome.labels
    listed = [name.format(labels.suffixes[0]) for name in _BY_SITE]
    for site in np.unique(sites):
        for model in scored.risks:
            part = scored.take(sites == site, model)
            events = part.outcome.events()
            head = (scored.name, names[site], len(events), int(events.sum()), events.mean(), model)
            yield (*head, labels.concordance_metric, *_within(part, sites[sites == site], model)[0])
            # None of the listed metrics takes resamples, so the others need not spend any.
            found = measure(replace(part, draws=1), model, None)
            yield from ((*head, metric, *found[metric]) for metric in listed if metric in found)


def _pooled(scored: PredictionSet, sites: Rows) -> Iterator[tuple[object, ...]]:
    events, count = scored.outcome.events(), len(np.unique(sites))
    for model in scored.risks:
        within, gain = _within(scored, sites, model)
        # Left-out sites are scored by different models, whose risks cannot be ranked against each other.
        if count == 1 or scored.name == SITE_LEFT_OUT:
            gain = UNDEFINED
        yield (scored.name, count, len(events), int(events.sum()), model, *within, *gain)


def _within(scored: PredictionSet, sites: Rows, model: str) -> tuple[Estimate, Estimate]:
    """Return the concordance within sites, and what pooling them adds. Too few patients give no intervals."""
    repeats = zip(scored.repeats, _strata(scored, sites), strict=True)
    each = [scored.outcome.concordance_within(risks[model], at, groups=scored.clusters) for risks, at in repeats]
    within, gain = scored.summary((own for own, _ in each), 0, 1), scored.summary((added for _, added in each), -1, 1)
    if scored.outcome.informative_count() < FEWEST_FOR_INTERVAL:
        return Estimate(within.value, nan, nan), Estimate(gain.value, nan, nan)
    return within, gain


def _strata(scored: PredictionSet, sites: Rows) -> list[Rows]:
    """Return, for each repeat, the strata within which pairs are compared: a site and, in cross-validation, a fold.

    A fold with more of a site's events is scored by a model that saw fewer. Across folds, a model that knows only the
    site would rank that site's patients worse than chance.
    """
    return [sites * (folds.max() + 1) + folds for folds in scored.folds] or [sites]


def _notes(sets: Sequence[tuple[PredictionSet, Rows]], names: Sequence[str]) -> Iterator[str]:
    counts = {
        f"{names[site]} ({scored.name})": scored.outcome.take(sites == site).informative_count()
        for scored, sites in sets
        if scored.name != SITE_LEFT_OUT
        for site in np.unique(sites)
    }
    labels = sets[0][0].outcome.labels
    none, few = _TOO_FEW[labels.kind]
    if barren := [site for site, count in counts.items() if not count]:
        yield f"These sites have {none}, and so no {labels.concordance_name}: {abridged(barren, MOST_NAMED)}."
    if small := [site for site, count in counts.items() if 0 < count < FEWEST_FOR_INTERVAL]:
        yield f"These sites have under {FEWEST_FOR_INTERVAL} {few} have no interval: {abridged(small, MOST_NAMED)}."


def with_final(scored: PredictionSet, final: str) -> PredictionSet:
    """Return the set with the final model's risks also listed under the name `final`."""
    return replace(scored, repeats=[{FINAL: risks[final], **risks} for risks in scored.repeats])
