"""Everything that a recipe learns from a set of patients, in one call. Every fold repeats all of it."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from radiomics_pipeline.learn.coding import continuous_coding, learn_coding
from radiomics_pipeline.learn.logistic import FittedLogistic, choose_inputs, fit_inputs
from radiomics_pipeline.learn.radscore import RadScoreTransformer
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import NOMOGRAM, RAD_SCORE, Coding, Input, Model, RadScore
from radiomics_pipeline.predictor.radscore import with_scores
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import Recipe

_VOLUMES = ("original_shape_voxelvolume", "original_shape_meshvolume", "original_shape_volume")


@dataclass
class Fit:
    models: dict[str, Model] = field(default_factory=dict)  # simplest first
    logistic: dict[str, FittedLogistic] = field(default_factory=dict)
    rad_scores: list[RadScore] = field(default_factory=list)
    transformer: RadScoreTransformer | None = None
    unsavable: set[str] = field(default_factory=set)  # models that need training rows, without --keep-rows
    selected: list[str] = field(default_factory=list)  # the features and variables that any selection kept
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # such as importances and tuned settings
    notes: list[str] = field(default_factory=list)

    def values(self, sample: Sample) -> dict[str, Floats]:
        """What the models take: the sample's own values, and the scores."""
        return with_scores(self.rad_scores, sample.values)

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
    fit, values, y = Fit(), dict(sample.values), sample.y
    if volume := _volume_input(sample.inputs):
        measured = not np.isnan(values[volume.name]).all()
        codings = [continuous_coding(volume.name, values[volume.name], logarithmic=True)] if measured else []
        fit.add("volume", fit_inputs(codings, values, y))

    learned = {i.name: learn_coding(i, values[i.name], recipe.clinical) for i in sample.predictors if not i.radiomic}
    clinical = [coding for coding in learned.values() if coding]
    if sparse := [name for name, coding in learned.items() if not coding]:
        fit.notes.append(f"Left out as over {recipe.clinical.most_missing:.0%} missing: {', '.join(sparse)}.")
    nomogram = fit_inputs(choose_inputs([], clinical, values, y, recipe.clinical), values, y)
    if learned:
        fit.add("clinical", nomogram)

    if any(item.radiomic for item in sample.predictors):
        values[RAD_SCORE] = _cross_fitted_rad_score(fit, sample, recipe)
        score = [Coding(input=RAD_SCORE, fill=0)]
        alone = fit_inputs(score, values, y)
        fit.add("rad-score", alone if alone.weight(RAD_SCORE) > 0 else fit_inputs([], values, y))
        if alone.weight(RAD_SCORE) > 0:
            combined = fit_inputs(choose_inputs(score, clinical, values, y, recipe.clinical), values, y)
            nomogram = combined if combined.weight(RAD_SCORE) > 0 else nomogram
        if RAD_SCORE not in nomogram.model.input_names:
            finding = (
                "The rad-score had no positive coefficient in patients that it had not seen"
                if fit.rad_scores
                else "The LASSO kept no feature, so there is no rad-score"
            )
            rest = "the clinical variables" if nomogram.model.codings else "the prevalence"
            fit.notes.append(f"{finding}. The nomogram rests on {rest} alone.")
    fit.add(NOMOGRAM, nomogram)
    return fit


def _cross_fitted_rad_score(fit: Fit, sample: Sample, recipe: Recipe) -> Floats:
    columns = [at for at, item in enumerate(sample.inputs) if item.radiomic and item.name not in sample.auxiliary]
    fit.transformer = RadScoreTransformer(
        **recipe.rad_score.model_dump(exclude={"icc_above", "screen", "correlation"}), random_state=recipe.seed
    )
    scores = fit.transformer.fit_transform(sample.x[:, columns], sample.y, sample.groups)
    if len(fit.transformer.support_):
        fit.rad_scores.append(fit.transformer.named_score([sample.inputs[column].name for column in columns]))
    return scores[:, 0]


def _volume_input(inputs: tuple[Input, ...]) -> Input | None:
    named = (item for name in _VOLUMES for item in inputs if item.radiomic and item.name.lower().endswith(name))
    return next(named, None)
