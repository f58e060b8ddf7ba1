"""One model against another, on the same patients."""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import get_args

import numpy as np
import pandas as pd

from radiomics_pipeline.predictor import FINAL, NOMOGRAM
from radiomics_pipeline.recipe.learners import EnsembleName
from radiomics_pipeline.stats.metrics import roc
from radiomics_pipeline.stats.metrics.significance import corrected_t_test, holm
from radiomics_pipeline.stats.metrics.usefulness import idi, nri
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet
from radiomics_pipeline.study.results import ADDED_VALUE, ENSEMBLES

DIFFERENCE = ["auc_difference", "lower", "upper", "p"]
_SIMPLE = ("clinical", "volume", "rad-score")
_ADDED_VALUE = [*((NOMOGRAM, simple) for simple in _SIMPLE), ("rad-score", "volume"), ("blend", "clinical-blend")]


def auc_tests(scored: PredictionSet, pairs: Collection[tuple[str, str]]) -> list[roc.AucComparison]:
    """DeLong's test or, in cross-validation, the corrected t-test over the folds."""
    if not scored.folds:
        return [roc.delong_test(scored.y, scored.risks[a], scored.risks[b], groups=scored.clusters) for a, b in pairs]
    models = {model for pair in pairs for model in pair}
    aucs = {model: np.array([roc.auc(*fold).value for fold in scored.by_fold(model)]) for model in models}
    folds = max(len(np.unique(scored.folds[0])), 2)
    return [corrected_t_test(aucs[a] - aucs[b], folds=folds) for a, b in pairs]


def with_holm(table: pd.DataFrame, family: list[str]) -> pd.DataFrame:
    return table.assign(p_holm=table.groupby(family)["p"].transform(lambda p: holm(p.to_numpy())))


def comparisons_table(sets: Sequence[PredictionSet], choices: Choices) -> pd.DataFrame:
    rows = []
    for scored in sets:
        questions = _questions(list(scored.risks), choices)
        for (pair, question), test in zip(questions.items(), auc_tests(scored, questions), strict=True):
            rows.append((scored.name, question, *pair, *test.difference, test.p))
    table = pd.DataFrame(rows, columns=["set", "question", "model", "against", *DIFFERENCE])
    return with_holm(table, ["set", "question"])


def reclassification_table(sets: Sequence[PredictionSet], choices: Choices) -> pd.DataFrame:
    rows = []
    for scored in sets:
        for shown, name, model in choices.listings(scored):
            rivals = [r for r in _SIMPLE if shown in (FINAL, NOMOGRAM) and r in scored.risks and r != model]
            for against in rivals:
                for metric, gain in [("nri", nri), ("idi", idi)]:
                    each = [gain(scored.y, r[model], r[against], groups=scored.clusters) for r in scored.repeats]
                    rows.append((name, shown, against, metric, *scored.summary(each, -2, 2)))
    return pd.DataFrame(rows, columns=["set", "model", "against", "metric", "value", "lower", "upper"])


def _questions(models: Sequence[str], choices: Choices) -> dict[tuple[str, str], str]:
    """Each pair once, under the first question that asks for it."""
    ensembles = [model for model in reversed(models) if model in get_args(EnsembleName)]
    regions = [("rad-score", model) for model in models if model.startswith("rad-score ")]
    final = [(choices.final, simple) for simple in ("clinical", "volume") if simple != choices.final]
    if choices.final == "blend" and "clinical-blend" in models:
        final.remove(("blend", "clinical"))
    asked = {
        ADDED_VALUE: [*_ADDED_VALUE, *final, *regions],
        ENSEMBLES: list(combinations([*ensembles, *filter(None, [choices.best_learner])], 2)),
        FINAL: [(choices.final, model) for model in models if model != choices.final],
    }
    found: dict[tuple[str, str], str] = {}
    for question, pairs in asked.items():
        for model, against in pairs:
            if {model, against} <= set(models) and (against, model) not in found:
                found.setdefault((model, against), question)
    return found
