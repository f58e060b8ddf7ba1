"""The curves and counts behind the figures of subgroups and comparators."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from radiomics_pipeline.outcomes.outcome import Rows
from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.stats.metrics.classification import confusion_counts
from radiomics_pipeline.study.evaluate.curves import roc_points
from radiomics_pipeline.study.evaluate.metrics import confusion_table
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet
from radiomics_pipeline.study.strata import Strata

# A comparator with so many values is a score, such as Kyoto's, and not a yes or no, nor a measurement.
_SCORE_VALUES = range(3, 16)
_Frames = Iterator[tuple[str, pd.DataFrame]]


def detail_tables(
    sets: Sequence[tuple[PredictionSet, Rows]], strata: Strata, choices: Choices
) -> dict[str, pd.DataFrame]:
    """Tabulate the held-out sets. Without any, the comparators are shown in the first repeat of cross-validation."""
    held_out = [(scored, rows) for scored, rows in sets if not scored.cross_validated]
    made = [frame for placed in held_out for frame in _subgroups(*placed, strata, choices)]
    made += [frame for placed in held_out or sets for frame in _comparators(*placed, strata, choices)]
    frames = defaultdict(list)
    for name, frame in made:
        if len(frame):
            frames[name].append(frame)
    return {name: pd.concat(parts, ignore_index=True) for name, parts in frames.items()}


def _subgroups(scored: PredictionSet, rows: Rows, strata: Strata, choices: Choices) -> _Frames:
    for name, members in strata.members.items():
        if not members[rows].any():
            continue
        part, head = scored.take(members[rows], choices.final), {"set": scored.name, "subgroup": name}
        if part.outcome.labels.kind == "binary":
            counts = confusion_table([part], choices)
            yield "subgroup-confusion", _headed(head, counts[counts["model"] == FINAL].drop(columns=["model", "set"]))
        yield "subgroup-roc", _headed(head, roc_points(part, choices.final))
        if name in strata.enriched:
            risks = part.labels.assign(**part.columns(choices.final))
            yield "subgroup-predictions", _headed(head, risks)


def _comparators(scored: PredictionSet, rows: Rows, strata: Strata, choices: Choices) -> _Frames:
    for name, column in strata.comparators.items():
        known, head = ~np.isnan(column[rows]), {"set": scored.name, "comparator": name}
        if not known.any():
            continue
        part, values = scored.take(known, choices.final), column[rows][known]
        yield "comparator-roc", _headed(head, roc_points(part, choices.final, values))
        if part.outcome.labels.kind == "binary" and len(np.unique(column[~np.isnan(column)])) in _SCORE_VALUES:
            y, called = part.outcome.as_binary(), part.risks[choices.final] >= choices.cutoffs[choices.final]
            levels = strata.levels[name]
            counts = [
                (levels[int(at)] if levels else f"{at:g}", *confusion_counts(y[values == at], called[values == at]))
                for at in np.unique(values)
            ]
            yield "comparator-errors", _headed(head, pd.DataFrame(counts, columns=["level", "tn", "fp", "fn", "tp"]))


def _headed(head: dict[str, str], table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**head)[[*head, *table.columns]]
