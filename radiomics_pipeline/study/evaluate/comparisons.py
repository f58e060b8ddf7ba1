"""One model against another, on the same patients."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd

from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.predictor import FINAL, NOMOGRAM
from radiomics_pipeline.stats.metrics import roc
from radiomics_pipeline.stats.metrics.reclassification import idi, nri
from radiomics_pipeline.stats.metrics.significance import corrected_t_test, holm
from radiomics_pipeline.stats.survival.concordance import uno
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet
from radiomics_pipeline.study.model_roles import ModelRole, models_with
from radiomics_pipeline.study.results import ADDED_VALUE, ENSEMBLES

DIFFERENCE = ["auc_difference", "lower", "upper", "p"]
_PAIR = ["set", "question", "model", "against"]
# The models that any other must beat to be worth its trouble.
_SIMPLE = (ModelRole.CLINICAL, ModelRole.VOLUME, ModelRole.RAD_SCORE)


def auc_tests(scored: PredictionSet, pairs: Collection[tuple[str, str]]) -> list[roc.AucComparison]:
    """Test each pair's difference in AUC: by DeLong's test or, in cross-validation, by the corrected t-test."""
    if not scored.folds:
        return [
            scored.outcome.compare_concordance(scored.risks[a], scored.risks[b], groups=scored.clusters)
            for a, b in pairs
        ]
    models = {model for pair in pairs for model in pair}
    aucs = {model: np.array([held.concordance(risk).value for held, risk in scored.by_fold(model)]) for model in models}
    folds = max(len(np.unique(scored.folds[0])), 2)
    return [corrected_t_test(aucs[a] - aucs[b], folds=folds) for a, b in pairs]


def with_holm(table: pd.DataFrame, family: list[str]) -> pd.DataFrame:
    """Add the column `p_holm`, which corrects `p` among the rows that agree in the columns `family`."""
    return table.assign(p_holm=table.groupby(family)["p"].transform(lambda p: holm(p.to_numpy())))


def comparisons_table(sets: Sequence[PredictionSet], choices: Choices) -> pd.DataFrame:
    """Return the table `comparisons`: in each set, the difference in AUC of each pair that answers a question."""
    rows = []
    for scored in sets:
        questions = _distinct(_questions(choices), _first_twins(scored), choices.final)
        for (pair, question), test in zip(questions.items(), auc_tests(scored, questions), strict=True):
            rows.append((scored.name, question, *pair, *test.difference, test.p))
    table = pd.DataFrame(rows, columns=[*_PAIR, *DIFFERENCE])
    return with_holm(table, ["set", "question"])


def uno_tables(sets: Sequence[PredictionSet], comparisons: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the table `comparisons-uno`, if any test set has follow-up and two models to compare."""
    rows = []
    for scored in sets:
        if isinstance(outcome := scored.outcome, Survival) and not scored.cross_validated:
            found = {model: uno(outcome.time, outcome.event, outcome.ranking(p)) for model, p in scored.risks.items()}
            for name, question, model, against in comparisons.loc[comparisons["set"] == scored.name, _PAIR].to_numpy():
                test = found[model].minus(found[against], scored.clusters)
                rows.append((name, question, model, against, *test.difference, test.p))
    if not rows:
        return {}
    return {"comparisons-uno": with_holm(pd.DataFrame(rows, columns=[*_PAIR, *DIFFERENCE]), ["set", "question"])}


def reclassification_table(sets: Sequence[PredictionSet], choices: Choices) -> pd.DataFrame:
    """Return the table `reclassification`: the NRI and IDI of the final model and the nomogram over simple ones."""
    rows, simple = [], models_with(choices.compared, *_SIMPLE)
    for scored in sets:
        twin = _first_twins(scored)
        for shown, name, model in choices.listings(scored):
            rivals = [rival for rival in simple if shown in (FINAL, NOMOGRAM) and twin[rival] != twin[model]]
            for against in rivals:
                for metric, gain in [("nri", nri), ("idi", idi)]:
                    y = scored.outcome.as_binary()
                    each = [gain(y, r[model], r[against], groups=scored.clusters) for r in scored.repeats]
                    rows.append((name, shown, against, metric, *scored.summary(each, -2, 2)))
    return pd.DataFrame(rows, columns=["set", "model", "against", "metric", "value", "lower", "upper"])


def _first_twins(scored: PredictionSet) -> dict[str, str]:
    """Return, for each model, the first that gives the very same risks in this set. Most are their own."""
    first: dict[bytes, str] = {}
    return {
        model: first.setdefault(np.array([risks[model] for risks in scored.repeats]).tobytes(), model)
        for model in scored.risks
    }


def _distinct(questions: dict[tuple[str, str], str], twin: dict[str, str], final: str) -> dict[tuple[str, str], str]:
    """Drop the pairs of identical models, and those that repeat another under other names.

    Each would raise the other pairs' corrected p. Within a question, the pair that names the final model stays.
    """
    order = list(questions.values())
    kept: dict[frozenset[str], tuple[str, str]] = {}
    for pair in sorted(questions, key=lambda pair: (order.index(questions[pair]), pair[0] != final)):
        if len(models := frozenset(twin[model] for model in pair)) == 2:
            kept.setdefault(models, pair)
    return {pair: question for pair, question in questions.items() if pair in kept.values()}


def _questions(choices: Choices) -> dict[tuple[str, str], str]:
    """Return each pair of models once, with the first question that asks for it."""
    ensembles = [name for name, model in choices.compared.items() if model.is_ensemble]
    best_learner = [choices.best_learner] if choices.best_learner else []
    asked = {
        ADDED_VALUE: _added_value_pairs(choices),
        ENSEMBLES: list(combinations([*reversed(ensembles), *best_learner], 2)),
        FINAL: [(choices.final, model) for model in choices.compared],
    }
    found: dict[tuple[str, str], str] = {}
    for question, pairs in asked.items():
        for model, against in pairs:
            if model != against and (against, model) not in found:
                found.setdefault((model, against), question)
    return found


def _added_value_pairs(choices: Choices) -> list[tuple[str, str]]:
    """Return the pairs that show what a model adds to a simpler one."""
    compared = choices.compared
    named = partial(models_with, compared)
    # A comparator shows what radiomics adds better than the clinical model does, and so takes its place.
    floors = [ModelRole.VOLUME] if compared[choices.final].comparator else [ModelRole.CLINICAL, ModelRole.VOLUME]
    return [
        *product(named(ModelRole.NOMOGRAM), named(*_SIMPLE)),
        *product(named(ModelRole.RAD_SCORE), named(ModelRole.VOLUME)),
        *((name, model.comparator) for name, model in compared.items() if model.comparator),
        *product([choices.final], named(*floors)),
        *product(named(ModelRole.RAD_SCORE), named(ModelRole.REGION_SCORE)),
    ]
