"""Everything that a recipe learns from a set of patients, in one call. Every fold repeats all of it."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from radiomics_pipeline.learn.coding import continuous_coding, learn_coding, learn_imputer
from radiomics_pipeline.learn.logistic import FittedLogistic, choose_inputs, fit_inputs
from radiomics_pipeline.learn.radscore import RadScoreTransformer
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import NOMOGRAM, RAD_SCORE, Coding, Model, RadScore, Values
from radiomics_pipeline.predictor.imputer import NeighbourImputer
from radiomics_pipeline.predictor.preparing import prepare
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.stats.agreement import icc

_VOLUMES = ("original_shape_voxelvolume", "original_shape_meshvolume", "original_shape_volume")
_FEWEST_READ_TWICE = 5


@dataclass
class Fit:
    models: dict[str, Model] = field(default_factory=dict)  # simplest first
    logistic: dict[str, FittedLogistic] = field(default_factory=dict)
    imputer: NeighbourImputer | None = None
    rad_scores: list[RadScore] = field(default_factory=list)
    transformer: RadScoreTransformer | None = None
    unsavable: set[str] = field(default_factory=set)  # models that need training rows, without --keep-rows
    selected: list[str] = field(default_factory=list)  # the features and variables that any selection kept
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # such as importances and tuned settings
    notes: list[str] = field(default_factory=list)

    def values(self, sample: Sample) -> dict[str, Floats]:
        """What the models take."""
        return prepare(sample.values, self.imputer, sample.derived, self.rad_scores)

    def risks(self, sample: Sample) -> dict[str, Floats]:
        values = self.values(sample)
        return {name: model.risk(values, len(sample)) for name, model in self.models.items()}

    def unseen_levels(self, sample: Sample) -> Counter[str]:
        """By input, how many of these patients have a level that no training patient had."""
        unseen = {coding.input: coding.unseen for model in self.models.values() for coding in model.codings}
        return Counter({n: int(np.isin(sample.values[n], levels).sum()) for n, levels in unseen.items() if levels})

    def add(self, name: str, fitted: FittedLogistic) -> None:
        self.models[name], self.logistic[name] = fitted.model, fitted


def fit_recipe(sample: Sample, recipe: Recipe) -> Fit:
    fit = Fit()
    if recipe.clinical.imputation == "knn":
        _learn_imputer(fit, sample, recipe)
    values = fit.values(sample)
    _fit_volume(fit, sample, values)
    clinical = _fit_clinical(fit, sample, values, recipe)
    scores = []
    if any(item.radiomic for item in sample.predictors):
        sample = _fit_rad_score(fit, sample, values, recipe)
        scores = list(fit.models["rad-score"].codings)
    _fit_nomogram(fit, scores, clinical, values, sample.y, recipe)
    fit.selected += fit.models[NOMOGRAM].input_names

    if recipe.blend:
        from radiomics_pipeline.learn.blend import fit_blend

        prepared = replace(sample, x=np.column_stack([values[item.name] for item in sample.inputs]))
        blend = fit_blend(prepared, clinical, recipe.blend, seed=recipe.seed)
        fit.models["blend"] = blend.model
        fit.rad_scores += blend.scores
    if recipe.learners.use:
        from radiomics_pipeline.learn.comparison import compare_learners

        compared = compare_learners(sample, values, scores, clinical, recipe)
        fit.models |= compared.models
        fit.tables |= compared.tables
        fit.unsavable = {name for name, model in compared.models.items() if model.part.needs_rows > recipe.keep_rows}
        fit.selected += next(iter(compared.models.values())).input_names
    fit.selected = list(dict.fromkeys(fit.selected))
    return fit


def _learn_imputer(fit: Fit, sample: Sample, recipe: Recipe) -> None:
    if not recipe.keep_rows:
        fit.notes.append("Medians stand in for KNN imputation, which needs the training rows that --keep-rows saves.")
        return
    derived = {column.name for column in sample.derived}
    measured = [item.name for item in sample.predictors if not (item.radiomic or item.levels or item.name in derived)]
    fit.imputer = learn_imputer(measured, sample.values, recipe.clinical)


def _fit_volume(fit: Fit, sample: Sample, values: Values) -> None:
    named = (i.name for ending in _VOLUMES for i in sample.predictors if i.radiomic and i.name.lower().endswith(ending))
    if name := next(named, None):
        codings = [] if np.isnan(values[name]).all() else [continuous_coding(name, values[name], logarithmic=True)]
        fit.add("volume", fit_inputs(codings, values, sample.y))


def _fit_clinical(fit: Fit, sample: Sample, values: Values, recipe: Recipe) -> list[Coding]:
    """Returns the codings of all usable clinical variables."""
    settings, y = recipe.clinical, sample.y
    learned = {i.name: learn_coding(i, values[i.name], settings) for i in sample.predictors if not i.radiomic}
    usable = [coding for coding in learned.values() if coding]
    if sparse := [name for name, coding in learned.items() if not coding]:
        fit.notes.append(f"Left out as over {settings.most_missing:.0%} missing: {', '.join(sparse)}.")
    if learned:
        fit.add("clinical", fit_inputs(choose_inputs([], usable, values, y, settings), values, y))
    return usable


def _fit_rad_score(fit: Fit, sample: Sample, values: dict[str, Floats], recipe: Recipe) -> Sample:
    """Puts the cross-fitted score among the values. Returns the sample without the features that readers dispute."""
    features = [item.name for item in sample.predictors if item.radiomic]
    funnel = {"Extracted": len(features)}
    if (limit := recipe.rad_score.icc_above) is not None and (disputed := _disputed(fit, sample, limit)) is not None:
        sample = replace(sample, auxiliary=sample.auxiliary | disputed)
        features = [name for name in features if name not in disputed]
        funnel[f"ICC > {limit:g}"] = len(features)
    values[RAD_SCORE] = np.zeros(len(sample))
    if features:
        settings = recipe.rad_score.model_dump(exclude={"icc_above"})
        fit.transformer = RadScoreTransformer(**settings, random_state=recipe.seed)
        x = np.column_stack([values[name] for name in features])
        values[RAD_SCORE] = fit.transformer.fit_transform(x, sample.y, sample.groups)[:, 0]
        fit.transformer.funnel_ = funnel = funnel | fit.transformer.funnel_ | funnel
        if len(fit.transformer.support_):
            fit.rad_scores.append(fit.transformer.named_score(features))
            fit.selected += fit.rad_scores[-1].features
    fit.tables["funnel"] = pd.DataFrame(funnel.items(), columns=["step", "features"])
    alone = fit_inputs([Coding(input=RAD_SCORE, fill=0)], values, sample.y)
    fit.add("rad-score", alone if alone.weight(RAD_SCORE) > 0 else fit_inputs([], values, sample.y))
    return sample


def _disputed(fit: Fit, sample: Sample, limit: float) -> set[str] | None:
    """The features whose ICC is not above the limit, or None if too few patients were read twice."""
    again = np.empty((len(sample), 0, len(sample.inputs))) if sample.rereadings is None else sample.rereadings
    twice = ~np.isnan(again).all(axis=(1, 2))
    if np.count_nonzero(twice) < _FEWEST_READ_TWICE:
        fit.notes.append(f"The ICC filter was skipped: under {_FEWEST_READ_TWICE} training patients have a Mask2.")
        return None
    agreement = icc(np.concatenate([sample.x[twice, None], again[twice]], axis=1))
    # Features from a table with no second reading cannot be judged, and stay.
    judged = ~np.isnan(again).all(axis=(0, 1))
    return {item.name for item, good in zip(sample.inputs, ~judged | (agreement > limit), strict=True) if not good}


def _fit_nomogram(
    fit: Fit, scores: list[Coding], clinical: list[Coding], values: Values, y: Floats, recipe: Recipe
) -> None:
    nomogram = fit.logistic.get("clinical") or fit_inputs([], values, y)
    if scores:
        combined = fit_inputs(choose_inputs(scores, clinical, values, y, recipe.clinical), values, y)
        nomogram = combined if combined.weight(RAD_SCORE) > 0 else nomogram
    if "rad-score" in fit.models and RAD_SCORE not in nomogram.model.input_names:
        finding = (
            "The rad-score had no positive coefficient in patients that it had not seen"
            if fit.rad_scores
            else "The LASSO kept no feature, so there is no rad-score"
        )
        rest = "the clinical variables" if nomogram.model.codings else "the prevalence"
        fit.notes.append(f"{finding}. The nomogram rests on {rest} alone.")
    fit.add(NOMOGRAM, nomogram)
