"""The final model in parts of the held-out patients, and against single columns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from radiomics_pipeline.outcomes.outcome import Rows
from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.study.evaluate.comparisons import DIFFERENCE, auc_tests, with_holm
from radiomics_pipeline.study.evaluate.metrics import ESTIMATE, measure
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet
from radiomics_pipeline.study.evaluate.subgroup_details import detail_tables
from radiomics_pipeline.study.results import CV, CV_SELECTED
from radiomics_pipeline.study.strata import Strata

_ALONE = "comparator"
_COUNTS = ["patients", "events"]


def strata_tables(
    sets: Sequence[tuple[PredictionSet, Rows]], strata: Strata, choices: Choices
) -> dict[str, pd.DataFrame]:
    """Tabulate the subgroups and comparators that have patients. Each set comes with its rows in the strata."""
    subgroups = [row for scored, rows in sets if scored.name != CV for row in _subgroups(scored, rows, strata, choices)]
    metrics, differences = [], []
    for scored, rows in sets:
        for name, column in strata.comparators.items():
            if (known := ~np.isnan(column[rows])).any():
                both = _beside(scored.take(known, choices.final), column[rows][known])
                head = (CV_SELECTED if scored.name == CV else scored.name, name, *_counts(both))
                (test,) = auc_tests(both, [(choices.final, _ALONE)])
                differences.append((*head, *test.difference, test.p))
                yes_or_no = np.isin(column[~np.isnan(column)], (0, 1)).all()
                measured = {
                    FINAL: measure(both, choices.final, choices.cutoffs[choices.final]),
                    # A column learns nothing from the other folds.
                    _ALONE: measure(replace(both, cross_validated=False), _ALONE, 0.5 if yes_or_no else None),
                }
                metrics += [(*head, shown, key, *found) for shown in measured for key, found in measured[shown].items()]
    tables = {
        "subgroups": pd.DataFrame(subgroups, columns=["set", "subgroup", *_COUNTS, "model", "metric", *ESTIMATE]),
        "comparator-metrics": pd.DataFrame(metrics, columns=["set", _ALONE, *_COUNTS, "model", "metric", *ESTIMATE]),
        "comparators": with_holm(pd.DataFrame(differences, columns=["set", _ALONE, *_COUNTS, *DIFFERENCE]), ["set"]),
    }
    return {name: table for name, table in tables.items() if len(table)} | detail_tables(sets, strata, choices)


def _subgroups(scored: PredictionSet, rows: Rows, strata: Strata, choices: Choices) -> Iterator[tuple[object, ...]]:
    for name, members in strata.members.items():
        if not members[rows].any():
            yield (scored.name, name, 0, 0, FINAL, scored.outcome.labels.concordance_metric, np.nan, np.nan, np.nan)
            continue
        part = scored.take(members[rows], choices.final)
        if name in strata.enriched:  # With some cases taken out, right risks would look too high.
            part = replace(part, rankings=frozenset(part.risks))
        for metric, estimate in measure(part, choices.final, choices.cutoffs[choices.final]).items():
            yield (scored.name, name, *_counts(part), FINAL, metric, *estimate)


def _beside(scored: PredictionSet, column: Floats) -> PredictionSet:
    repeats = [{**risks, _ALONE: column} for risks in scored.repeats]
    return replace(scored, repeats=repeats, rankings=frozenset({_ALONE}))


def _counts(scored: PredictionSet) -> tuple[int, int]:
    return len(scored.outcome), int(scored.outcome.events().sum())
