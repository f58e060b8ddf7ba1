"""The survival of a model's predicted groups, in patients whom it did not learn from."""

from collections.abc import Sequence
from math import nan

import pandas as pd

from radiomics_pipeline.outcomes.outcome import Rows
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.stats.survival.kaplan_meier import median_follow_up
from radiomics_pipeline.study.cohort import head_count
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet
from radiomics_pipeline.study.evaluate.survival import RiskGroups, risk_group_tables
from radiomics_pipeline.study.results import CV_SELECTED


def follow_up_tables(
    follow_up: Survival | None, sets: Sequence[tuple[PredictionSet, Rows]], choices: Choices
) -> dict[str, pd.DataFrame]:
    """Part each held-out set at the final model's cut-off. Cross-validation serves only if no set was held out.

    Each set comes with its rows in `follow_up`. A patient without follow-up is left out of these tables alone.
    """
    if follow_up is None:
        return {}
    counts, parted = [], []
    for scored, rows in [placed for placed in sets if not placed[0].cross_validated] or sets:
        known = follow_up.take(rows).known()
        outcome, followed = follow_up.take(rows[known]), scored.take(known, choices.final)
        # In cross-validation, the cut-off was chosen on these same folds.
        name = CV_SELECTED if scored.cross_validated else scored.name
        median = median_follow_up(outcome.time, outcome.event) if len(outcome) else nan
        counts.append((name, len(set(scored.groups)), *head_count(outcome, followed.groups), median))
        if len(outcome):
            high = followed.called(choices.final, choices.cutoffs[choices.final])
            parted.append(RiskGroups(name, FINAL, outcome, high, followed.clusters, scored.cross_validated))
    table = pd.DataFrame(counts, columns=["set", "patients", "followed", "events", "median_follow_up"])
    return {"follow-up": table, **risk_group_tables(parted)}
