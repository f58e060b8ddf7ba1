"""Which models a run explains, on which patients, and the tables that result."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from radiomics_pipeline.cohort.patients import TRAIN
from radiomics_pipeline.explain import Explanation, explain_learners, explain_model, interactions
from radiomics_pipeline.explain.game import patient_effort
from radiomics_pipeline.explain.outputs import singles
from radiomics_pipeline.learn.fitting import Fit, fit_recipe
from radiomics_pipeline.learn.forcing import with_forced_names
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import Input, Linear, Predictor
from radiomics_pipeline.predictor.parts import Stack
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.study.cohort import Cohort
from radiomics_pipeline.study.estimators.explanation import background_of
from radiomics_pipeline.study.model_roles import ComparedModel, ModelRole, models_with
from radiomics_pipeline.study.results import Explanations
from radiomics_pipeline.study.splits import Split

FEWEST_PATIENTS, MOST_PATIENTS = 30, 200
# In the units of `patient_effort`: a few seconds.
_BUDGET = 25_000_000


def explain_study(
    fit: Fit, predictor: Predictor, cohort: Cohort, split: Split, recipe: Recipe, compared: Mapping[str, ComparedModel]
) -> tuple[Explanations | None, dict[str, pd.DataFrame]]:
    """Explain the main models that have inputs, on the first test set or else on the training patients."""
    settings, final, stacks = recipe.explanations, predictor.final, models_with(compared, ModelRole.STACK)
    held = set(settings.side_by_side) <= set(compared)
    pair = settings.side_by_side if held else (final, *models_with(compared, ModelRole.NOMOGRAM))
    main = dict.fromkeys([final, *pair, *stacks])
    learners = models_with(compared, ModelRole.LEARNER) if settings.each_learner else []
    training = cohort.sample.take(split.train)
    backgrounds = {name: background_of(name, fit, training, predictor) for name in dict.fromkeys([*main, *learners])}
    explainable = {name: (fit.models[name], background) for name, background in backgrounds.items() if background}
    if not explainable:
        return None, {}

    curved = {name: model for name, (model, _) in explainable.items() if not isinstance(model.part, Linear)}
    effort = sum(map(patient_effort, curved.values()))
    most = int(np.clip(_BUDGET / max(effort, 1), FEWEST_PATIENTS, MOST_PATIENTS))
    patients, available = next(iter(split.tests.items()), (TRAIN, split.train))
    rows = np.sort(np.random.default_rng(recipe.seed).permutation(available)[:most])
    shown = cohort.sample.take(rows)
    given = fit.values(shown), len(rows)

    explained = {name: explain_model(*arguments, *given) for name, arguments in explainable.items()}
    ranked = {name: [found.inputs[at] for at in found.ranking] for name, found in explained.items()}
    measured = (
        _without_derived(final, training, shown, recipe) if settings.without_derived and final in explained else None
    )
    scores = [Input(name=score.name, radiomic=True) for score in fit.rad_scores]
    known = {item.name: item for item in (*scores, *training.inputs)}
    names = [name for found in (*explained.values(), measured) if found for name in found.inputs]
    stack = next((explainable[name] for name in stacks if name in explainable), None)
    explanations = Explanations(
        patients=patients,
        available=len(available),
        inputs={name: known.get(name, Input(name=name)) for name in names},
        models=explained,
        side_by_side=tuple(name for name in dict.fromkeys(pair) if name in explained),
        learners=explain_learners(*stack, *given) if stack and isinstance(stack[0].part, Stack) else None,
        interactions={
            name: interactions(*explainable[name], *given, among=ranked[name])
            for name, model in curved.items()
            if name in main and len(ranked[name]) > 1 and not all(isinstance(s, Linear) for s in singles(model.part))
        },
        each_learner=tuple(name for name in learners if name in explained),
        without_derived=measured,
    )
    return explanations, _tables(explanations, cohort.labels.iloc[rows])


def _without_derived(name: str, training: Sample, shown: Sample, recipe: Recipe) -> Explanation | None:
    """Fit the model again without the derived columns, and explain it. None if there are none to leave out."""
    recipe = with_forced_names(recipe, training)
    derived = {column.name for column in training.derived} - training.auxiliary - set(recipe.selection.force)
    if not derived:
        return None
    if name in recipe.learners.use:
        alone = recipe.learners.model_copy(update={"use": (name,), "custom": {}, "ensembles": ()})
        recipe = recipe.model_copy(update={"learners": alone, "blend": None})
    fit = fit_recipe(replace(training, auxiliary=training.auxiliary | derived), recipe)
    background = background_of(name, fit, training) if name in fit.models else None
    return explain_model(fit.models[name], background, fit.values(shown), len(shown)) if background else None


def _tables(explanations: Explanations, labels: pd.DataFrame) -> dict[str, pd.DataFrame]:
    models = explanations.models.items()
    importances = pd.concat({name: _importances(found, "input") for name, found in models}, names=["model"])
    values = [_by_patient(name, found, labels.assign(set=explanations.patients)) for name, found in models]
    tables = {
        "shap-importance": importances.reset_index(level=0).reset_index(drop=True),
        "shap-values": pd.concat(values, ignore_index=True),
    }
    if explanations.learners:
        tables["shap-stack"] = _importances(explanations.learners, "learner").drop(columns="method")
    if explanations.without_derived:
        tables["shap-without-derived"] = _importances(explanations.without_derived, "input")
    if pairs := [
        (name, found.inputs[i], found.inputs[j], 2 * np.abs(found.values[:, i, j]).mean(), found.friedman_h[i, j])
        for name, found in explanations.interactions.items()
        for i, j in combinations(range(len(found.inputs)), 2)
    ]:
        table = pd.DataFrame(pairs, columns=["model", "input", "with", "mean_abs_interaction", "friedman_h"])
        order = ["model", "mean_abs_interaction"]
        tables["interactions"] = table.sort_values(order, ascending=[True, False], ignore_index=True)
    return tables


def _importances(explanation: Explanation, noun: str) -> pd.DataFrame:
    importance = explanation.importance[explanation.ranking]
    share = importance / (importance.sum() or np.nan)
    return pd.DataFrame({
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
