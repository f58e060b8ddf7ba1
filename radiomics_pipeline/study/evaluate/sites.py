"""Results by site. A model can rank a pooled cohort well by telling hospitals apart, and be of no use in any."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from radiomics_pipeline.outcomes.binary import RISK_METRICS
from radiomics_pipeline.outcomes.outcome import Rows
from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.runtime.phrases import abridged
from radiomics_pipeline.stats.estimate import UNDEFINED
from radiomics_pipeline.stats.metrics.concordance import FEWEST_FOR_INTERVAL, auc_within, gain_from_strata
from radiomics_pipeline.study.evaluate.metrics import ESTIMATE, range_of
from radiomics_pipeline.study.evaluate.prediction_set import PredictionSet
from radiomics_pipeline.study.results import SITE_LEFT_OUT, Analysis

_BY_SITE = ("brier", "calibration_slope", "calibration_intercept")
MOST_NAMED = 8


def by_site(sets: Sequence[tuple[PredictionSet, Rows]], names: Sequence[str]) -> Analysis:
    """Tabulate performance in each site and within sites. A set comes with each row's position among `names`."""
    each = [row for scored, sites in sets for row in _each_site(scored, sites, names)]
    pooled = [row for scored, sites in sets for row in _pooled(scored, sites)]
    counts, gain = ["patients", "events"], ["from_sites", "from_sites_lower", "from_sites_upper"]
    table = pd.DataFrame(each, columns=["set", "site", *counts, "prevalence", "model", "metric", *ESTIMATE])
    within = pd.DataFrame(pooled, columns=["set", "sites", *counts, "model", *ESTIMATE, *gain])
    return Analysis({"sites": table, "within-sites": within}, list(_notes(table)))


def _each_site(scored: PredictionSet, sites: Rows, names: Sequence[str]) -> Iterator[tuple[object, ...]]:
    for site in np.unique(sites):
        for model in scored.risks:
            part = scored.take(sites == site, model)
            y, groups, scores = part.outcome.as_binary(), part.clusters, [risks[model] for risks in part.repeats]
            head = (scored.name, names[site], len(y), int(y.sum()), y.mean(), model)
            strata = _strata(part, sites[sites == site])
            aucs = [auc_within(y, *repeat, groups=groups) for repeat in zip(scores, strata, strict=True)]
            yield (*head, "auc", *part.summary(aucs, 0, 1))
            for metric in _BY_SITE:
                measure = RISK_METRICS[metric]
                found = [UNDEFINED if model in part.rankings else measure(y, risk, groups=groups) for risk in scores]
                yield (*head, metric, *part.summary(found, *range_of(metric)))


def _pooled(scored: PredictionSet, sites: Rows) -> Iterator[tuple[object, ...]]:
    y, groups, count = scored.outcome.as_binary(), scored.clusters, len(np.unique(sites))
    for model in scored.risks:
        repeats = list(zip((risks[model] for risks in scored.repeats), _strata(scored, sites), strict=True))
        within = scored.summary((auc_within(y, *repeat, groups=groups) for repeat in repeats), 0, 1)
        gain = UNDEFINED
        # Left-out sites are scored by different models, whose risks cannot be ranked against each other.
        if count > 1 and scored.name != SITE_LEFT_OUT:
            gain = scored.summary((gain_from_strata(y, *repeat, groups=groups) for repeat in repeats), -1, 1)
        yield (scored.name, count, len(y), int(y.sum()), model, *within, *gain)


def _strata(scored: PredictionSet, sites: Rows) -> list[Rows]:
    """Return, for each repeat, the strata within which pairs are compared: a site and, in cross-validation, a fold.

    A fold with more of a site's events is scored by a model that saw fewer. Across folds, a model that knows only the
    site would rank that site's patients worse than chance.
    """
    return [sites * (folds.max() + 1) + folds for folds in scored.folds] or [sites]


def _notes(table: pd.DataFrame) -> Iterator[str]:
    sizes = table[table["set"] != SITE_LEFT_OUT].drop_duplicates(["set", "site"])
    rarer = np.minimum(sizes["events"], sizes["patients"] - sizes["events"])
    for finding, rows in [
        ("These sites have one outcome only, and so no AUC", sizes[rarer == 0]),
        (
            f"These sites have under {FEWEST_FOR_INTERVAL} patients of one outcome, so their AUCs have no interval",
            sizes[(rarer > 0) & (rarer < FEWEST_FOR_INTERVAL)],
        ),
    ]:
        if len(rows):
            yield f"{finding}: {abridged(rows['site'] + ' (' + rows['set'] + ')', MOST_NAMED)}."


def with_final(scored: PredictionSet, final: str) -> PredictionSet:
    """Return the set with the final model's risks also listed under the name `final`."""
    return replace(scored, repeats=[{FINAL: risks[final], **risks} for risks in scored.repeats])
