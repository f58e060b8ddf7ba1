"""The tables that only follow-up gives: the patients at each horizon, and the survival of the two risk groups."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np
import pandas as pd

from radiomics_pipeline.outcomes.outcome import Mask, Rows
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.stats.estimate import UNDEFINED, Estimate
from radiomics_pipeline.stats.metrics.dependence import chi_square_p, widened
from radiomics_pipeline.stats.survival.cox import fit_cox, hazard_ratios
from radiomics_pipeline.stats.survival.kaplan_meier import kaplan_meier, median_follow_up
from radiomics_pipeline.stats.survival.log_rank import log_rank
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet
from radiomics_pipeline.study.result_tables import RESULT_TABLES
from radiomics_pipeline.study.results import FEWEST_FOR_A_VERDICT

LOW_RISK, HIGH_RISK = "low", "high"
_Row = tuple[str, tuple[object, ...]]  # a table's name, and a row of it


@dataclass(frozen=True)
class RiskGroups:
    """One set's patients with their follow-up, parted by a cut-off that was fixed in training."""

    set: str
    model: str
    outcome: Survival  # known in every row
    high: Mask  # at or above the cut-off
    clusters: Rows | None = None  # each row's patient, if some have several
    cross_validated: bool = False
    chose_the_cut: bool = False  # these patients' survival did, so no test between their groups is valid


def survival_tables(sets: Sequence[PredictionSet], choices: Choices) -> dict[str, pd.DataFrame]:
    """Return `horizons` and the tables of the final model's risk groups. Other kinds of outcome have none."""
    rows, parted = [], []
    for scored in sets:
        if isinstance(outcome := scored.outcome, Survival):
            follow_up = median_follow_up(outcome.time, outcome.event)
            for horizon, endpoint in zip(outcome.horizons, outcome.endpoints, strict=True):
                counts = outcome.at(endpoint).counts(scored.clusters)
                rows.append(("horizons", (scored.name, horizon, endpoint, *counts, counts.can_be_judged, follow_up)))
            high = scored.called(choices.final, choices.cutoffs[choices.final])
            name = choices.final_set(scored)
            chose = choices.cut_by_log_rank and scored.cross_validated
            parted.append(RiskGroups(name, FINAL, outcome, high, scored.clusters, scored.cross_validated, chose))
    return _tables(rows) | risk_group_tables(parted)


def risk_group_tables(sets: Iterable[RiskGroups]) -> dict[str, pd.DataFrame]:
    """Return `kaplan-meier`, `risk-groups`, `log-rank` and, if there are horizons, `numbers-at-risk`."""
    rows: list[_Row] = []
    for parted in sets:
        for group, members in {LOW_RISK: ~parted.high, HIGH_RISK: parted.high}.items():
            if members.any():
                rows += [(table, (parted.set, parted.model, group, *row)) for table, row in _group(parted, members)]
        rows.append(("log-rank", (parted.set, parted.model, *_contrast(parted))))
    return _tables(rows)


def _group(parted: RiskGroups, members: Mask) -> Iterator[_Row]:
    outcome = parted.outcome.take(members)
    clusters = None if parted.clusters is None else parted.clusters[members]
    curve = kaplan_meier(outcome.time, outcome.event, groups=clusters)
    for row in zip(
        curve.time, curve.at_risk, curve.events, curve.censored, curve.survival, *curve.limits(), strict=True
    ):
        yield "kaplan-meier", row
    yield (
        "risk-groups",
        (_patients(parted, members), _patients(parted, members & parted.outcome.events()), *curve.median()),
    )
    for horizon, endpoint in zip(outcome.horizons, outcome.endpoints, strict=True):
        counts, survival, mean = outcome.at(endpoint).counts(clusters), UNDEFINED, nan
        if counts.well_followed:
            survival, mean = curve.at(horizon), curve.restricted_mean(horizon).value
        yield "numbers-at-risk", (horizon, *counts, *survival, mean)


def _contrast(parted: RiskGroups) -> tuple[float, ...]:
    """The log-rank test and the high-risk group's hazard ratio. They need both groups, and a few events."""
    time, event, x = parted.outcome.time, parted.outcome.event, parted.high[:, None].astype(float)
    test = log_rank(time, event, parted.high, groups=parted.clusters)
    if parted.chose_the_cut or np.isnan(test.p) or _patients(parted, event == 1) < FEWEST_FOR_A_VERDICT:
        return nan, nan, *UNDEFINED
    ratios = hazard_ratios(fit_cox(x, time, event, groups=parted.clusters), x, time, event)
    ratio = Estimate(*(float(values[0]) for values in ratios[:3]))
    if parted.cross_validated:
        return test.chi_square, chi_square_p(test.chi_square, 1), *np.exp(widened(Estimate(*np.log(ratio))))
    return test.chi_square, test.p, *ratio


def _patients(parted: RiskGroups, rows: Mask) -> int:
    return int(rows.sum()) if parted.clusters is None else len(np.unique(parted.clusters[rows]))


def _tables(rows: Sequence[_Row]) -> dict[str, pd.DataFrame]:
    return {
        name: pd.DataFrame([row for table, row in rows if table == name], columns=RESULT_TABLES[name].columns.split())
        for name in dict(rows)
    }
