"""How nearly each column, on its own, restates the outcome."""

from collections.abc import Sequence

import numpy as np

from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.outcome import Mask, Outcome
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.metrics.roc import area

LEAKING_AUC = 0.995
# Fewer patients than this, on one side of a threshold or off a column's commonest value, can be set apart by chance.
_FEWEST_APART = 10
# A column that ranks fewer pairs than these, in number or in share, can rank them all rightly by chance.
_FEWEST_PAIRS, _LEAST_SHARE = 200, 0.2
# Counting pairs is slow, and a feature that restates the outcome is among the strongest.
_MOST_FEATURES = 30


def leaking_inputs(training: Sample, inputs: Sequence[Input]) -> dict[str, str]:
    """Return the inputs that all but equal the outcome, or a part of it, each with the figure that shows it."""
    outcome = training.outcome
    x = as_numbers(training, inputs, outcome.residuals())
    if outcome.labels.kind == "binary":
        aucs = single_concordances(x, outcome)
        return {item.name: f"AUC {auc:.3f}" for item, auc in zip(inputs, aucs, strict=True) if auc >= LEAKING_AUC}

    strongest = np.argsort(-np.abs(outcome.screen(filled(x), by_ranks=True).statistic), kind="stable")[:_MOST_FEATURES]
    suspects = [at for at, item in enumerate(inputs) if not item.radiomic or at in strongest]
    found = {at: evidence for at in suspects if (evidence := _restatement(x[:, at], outcome))}
    # A column may give away one threshold alone, or the status without the time.
    for stratum, name in enumerate(outcome.strata_names[1:], 1):
        reached = outcome.strata() >= stratum
        if min(reached.sum(), (~reached).sum()) >= _FEWEST_APART:
            part = name if stratum == len(outcome.strata_names) - 1 else f"{name} or more"
            aucs = _single_aucs(as_numbers(training, [inputs[at] for at in suspects], reached.astype(float)), reached)
            for at, auc in zip(suspects, aucs, strict=True):
                if auc >= LEAKING_AUC:
                    found.setdefault(at, f"AUC {auc:.3f} for {part}")
    return {inputs[at].name: found[at] for at in sorted(found)}


def as_numbers(training: Sample, inputs: Sequence[Input], target: Floats) -> Floats:
    """Return [patients, inputs], in which a level stands for its patients' mean `target`."""
    values = training.values
    return np.column_stack([_level_means(values[i.name], target) if i.levels else values[i.name] for i in inputs])


def single_concordances(x: Floats, outcome: Outcome) -> Floats:
    """Return each column's own AUC or C-index, in whichever direction is higher. It is 0 if too few rows have it."""
    if outcome.labels.kind == "binary":
        return _single_aucs(x, outcome.events())
    found = np.zeros(x.shape[1])
    for at, (column, known) in enumerate(zip(x.T, ~np.isnan(x.T), strict=True)):
        if 2 * known.sum() >= len(known):
            found[at] = outcome.take(known).pairs(column[known]).value
            found[at] = np.nan_to_num(max(found[at], 1 - found[at]))
    return found


def filled(x: Floats) -> Floats:
    """Return the columns with their medians in the empty cells, as the models take them."""
    return np.where(np.isnan(x), np.ma.median(np.ma.masked_invalid(x), axis=0).filled(0), x)


def _restatement(column: Floats, outcome: Outcome) -> str | None:
    """Ties are set aside, since a time in whole years or two levels made one are still the outcome."""
    known = ~np.isnan(column)
    # A column that only the dead have, such as the time of death, is judged among them.
    if known.sum() - np.unique(column[known], return_counts=True)[1].max(initial=0) < _FEWEST_APART:
        return None
    pairs = outcome.take(known).pairs(column[known])
    ranked = pairs.concordant + pairs.discordant
    if ranked < max(_FEWEST_PAIRS, _LEAST_SHARE * (ranked + pairs.tied)):
        return None
    right = max(pairs.concordant, pairs.discordant) / ranked
    return f"in step with it in {right:.1%} of the pairs that it tells apart" if right >= LEAKING_AUC else None


def _single_aucs(x: Floats, event: Mask) -> Floats:
    known = ~np.isnan(x)
    cases, controls = known[event].sum(axis=0), known[~event].sum(axis=0)
    auc = np.array([area(event[rows], column[rows]) for column, rows in zip(x.T, known.T, strict=True)])
    # A column that few patients have can separate them by chance.
    judged = (2 * cases >= event.sum()) & (2 * controls >= (~event).sum())
    return np.where(judged, np.maximum(auc, 1 - auc), 0)


def _level_means(levels: Floats, target: Floats) -> Floats:
    means = np.full(len(target), np.nan)
    for level in np.unique(levels[~np.isnan(levels)]):
        means[levels == level] = target[levels == level].mean()
    # Rounding must not set apart two levels of the same mean.
    return means.round(12)
