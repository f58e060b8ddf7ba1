"""Which models a run explains, on which patients, and the tables that result."""

from itertools import combinations

import numpy as np
import pandas as pd

from radiomics_pipeline.cohort.patients import TRAIN
from radiomics_pipeline.explain import Explanation, explain_learners, explain_model, interactions, summarise
from radiomics_pipeline.explain.game import patient_effort
from radiomics_pipeline.explain.outputs import singles
from radiomics_pipeline.learn.fitting import Fit
from radiomics_pipeline.predictor import NOMOGRAM, Input, Linear, Predictor
from radiomics_pipeline.predictor.parts import Stack
from radiomics_pipeline.study.cohort import Cohort
from radiomics_pipeline.study.results import Explanations
from radiomics_pipeline.study.splits import Split

FEWEST_PATIENTS, MOST_PATIENTS = 30, 200
# In the units of `patient_effort`: a few seconds.
_BUDGET = 25_000_000
_STACK, _RIVALS = "stacking", ("logistic", "random-forest")


def explain_study(
    fit: Fit, predictor: Predictor, cohort: Cohort, split: Split, *, seed: int
) -> tuple[Explanations | None, dict[str, pd.DataFrame]]:
    """Explain the main models that have inputs, on the first test set or else on the training patients."""
    pair = _RIVALS if all(name in fit.models for name in _RIVALS) else (predictor.final, NOMOGRAM)
    wanted = [name for name in (predictor.final, *pair, _STACK) if name in fit.models]
    models = {name: fit.models[name] for name in wanted if fit.models[name].codings}
    training = cohort.sample.take(split.train)
    trained_on = fit.values(training)
    backgrounds = {
        name: predictor.background
        if name in predictor.models
        else summarise([model], training.inputs, trained_on, training.groups)
        for name, model in models.items()
    }
    explainable = {name: (models[name], background) for name, background in backgrounds.items() if background}
    if not explainable:
        return None, {}

    curved = [name for name, model in models.items() if not isinstance(model.part, Linear)]
    effort = sum(patient_effort(models[name]) for name in curved)
    most = int(np.clip(_BUDGET / max(effort, 1), FEWEST_PATIENTS, MOST_PATIENTS))
    patients, available = next(iter(split.tests.items()), (TRAIN, split.train))
    rows = np.sort(np.random.default_rng(seed).permutation(available)[:most])
    given = fit.values(cohort.sample.take(rows)), len(rows)

    explained = {name: explain_model(*arguments, *given) for name, arguments in explainable.items()}
    ranked = {name: [found.inputs[at] for at in found.ranking] for name, found in explained.items()}
    scores = [Input(name=score.name, radiomic=True) for score in fit.rad_scores]
    known = {item.name: item for item in (*scores, *training.inputs)}
    explanations = Explanations(
        patients=patients,
        available=len(available),
        inputs={name: known.get(name, Input(name=name)) for names in ranked.values() for name in names},
        models=explained,
        side_by_side=tuple(name for name in dict.fromkeys(pair) if name in explained),
        learners=explain_learners(*explainable[_STACK], *given)
        if _STACK in explained and isinstance(models[_STACK].part, Stack)
        else None,
        interactions={
            name: interactions(*explainable[name], *given, among=ranked[name])
            for name in curved
            if len(ranked[name]) > 1 and not all(isinstance(single, Linear) for single in singles(models[name].part))
        },
    )
    return explanations, _tables(explanations, cohort.labels.iloc[rows])


def _tables(explanations: Explanations, labels: pd.DataFrame) -> dict[str, pd.DataFrame]:
    models = explanations.models.items()
    importances = [_importances(name, found, "input") for name, found in models]
    values = [_by_patient(name, found, labels.assign(set=explanations.patients)) for name, found in models]
    tables = {
        "shap-importance": pd.concat(importances, ignore_index=True),
        "shap-values": pd.concat(values, ignore_index=True),
    }
    if explanations.learners:
        tables["shap-stack"] = _importances(_STACK, explanations.learners, "learner").drop(columns=["model", "method"])
    if pairs := [
        (name, found.inputs[i], found.inputs[j], 2 * np.abs(found.values[:, i, j]).mean(), found.friedman_h[i, j])
        for name, found in explanations.interactions.items()
        for i, j in combinations(range(len(found.inputs)), 2)
    ]:
        table = pd.DataFrame(pairs, columns=["model", "input", "with", "mean_abs_interaction", "friedman_h"])
        order = ["model", "mean_abs_interaction"]
        tables["interactions"] = table.sort_values(order, ascending=[True, False], ignore_index=True)
    return tables


def _importances(model: str, explanation: Explanation, noun: str) -> pd.DataFrame:
    importance = explanation.importance[explanation.ranking]
    share = importance / (importance.sum() or np.nan)
    return pd.DataFrame({
        "model": model,
        noun: [explanation.inputs[at] for at in explanation.ranking],
        "mean_abs_shap": importance,
        "share": share,
        "cumulative_share": share.cumsum(),
        "method": "exact" if explanation.exact else "sampled",
    })  # fmt: skip


def _by_patient(model: str, explanation: Explanation, labels: pd.DataFrame) -> pd.DataFrame:
    patients, inputs = explanation.shapley.shape
    return labels.iloc[np.arange(patients).repeat(inputs)].assign(
        model=model, input=list(explanation.inputs) * patients, shap=explanation.shapley.ravel(), base=explanation.base
    )
