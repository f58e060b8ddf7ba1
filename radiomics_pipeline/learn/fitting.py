"""Everything that a recipe learns from a set of patients, in one call. Every fold repeats all of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from radiomics_pipeline.learn.coding import continuous_coding, learn_coding, learn_imputer
from radiomics_pipeline.learn.forcing import Selected, with_forced_names
from radiomics_pipeline.learn.limits import learn_limits, within_limits
from radiomics_pipeline.learn.radscore import RadScoreTransformer
from radiomics_pipeline.learn.readable import fit_readable, flattened
from radiomics_pipeline.learn.redundancy import restated_stages
from radiomics_pipeline.learn.regression import FittedRegression, choose_inputs, fit_inputs
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.learn.scores.additions import AdditionBlends, fit_additions
from radiomics_pipeline.learn.scores.harmonising import learn_harmoniser
from radiomics_pipeline.learn.scores.regions import (
    FEWEST_READ_TWICE,
    RegionScore,
    by_origin,
    disputed_features,
    fit_region_score,
)
from radiomics_pipeline.learn.scores.volume import stated_volume, tumour_volume
from radiomics_pipeline.learn.stages import stage_sizes
from radiomics_pipeline.predictor import NOMOGRAM, Coding, Model, RadScore, Values
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.steps.harmoniser import Harmoniser
from radiomics_pipeline.predictor.steps.imputer import NeighbourImputer
from radiomics_pipeline.predictor.steps.limits import Limits
from radiomics_pipeline.predictor.steps.preparing import prepare
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.blend import BlendSettings


@dataclass
class Fit:
    """All that a recipe learned from one set of patients: the steps that prepare the inputs, and the models."""

    models: dict[str, Model] = field(default_factory=dict)  # simplest first
    regressions: dict[str, FittedRegression] = field(default_factory=dict)
    candidates: list[Coding] = field(default_factory=list)  # the clinical variables that a model could take
    limits: Limits | None = None
    imputer: NeighbourImputer | None = None
    harmoniser: Harmoniser | None = None
    rad_scores: list[RadScore] = field(default_factory=list)
    transformer: RadScoreTransformer | None = None
    unsavable: set[str] = field(default_factory=set)  # they call a user's estimator, or need rows without --keep-rows
    regions: list[RegionScore] = field(default_factory=list)
    selected: dict[str, Selected] = field(default_factory=dict)  # for the rad-score, the nomogram and the learners
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # such as importances and tuned settings
    notes: list[str] = field(default_factory=list)
    region_models: list[str] = field(default_factory=list)  # the models that each hold one region's rad-score
    unseen: dict[str, tuple[int, ...]] = field(default_factory=dict)  # by input, the levels that no patient had
    icc_filtered: bool = False  # features were filtered by their agreement between readings
    additions: AdditionBlends = field(default_factory=AdditionBlends)  # they test what each further score adds

    def values(self, sample: Sample) -> dict[str, Floats]:
        """Return the patients' inputs and scores as the models take them, by name."""
        return prepare(sample.values, self.limits, self.imputer, self.harmoniser, sample.derived, self.rad_scores)

    def risks(self, sample: Sample) -> dict[str, Floats]:
        """Return each model's `prediction` for these rows."""
        values = self.values(sample)
        return {name: model.prediction(values, len(sample)) for name, model in self.models.items()}

    def addition_risks(self, sample: Sample) -> dict[str, Floats]:
        """Return the `prediction` of each blend that tests an addition, for these rows."""
        return self.additions.risks(self.values(sample), len(sample)) if self.additions.blends else {}

    def unseen_levels(self, sample: Sample) -> Counter[str]:
        """Count, for each input, the patients whose level no training patient had."""
        unseen = {name: self.unseen.get(name, ()) for model in self.models.values() for name in model.input_names}
        return Counter({n: int(np.isin(sample.values[n], levels).sum()) for n, levels in unseen.items() if levels})

    def add(self, name: str, fitted: FittedRegression) -> None:
        """Add a regression to the models, under this name."""
        self.models[name], self.regressions[name] = fitted.model, fitted


def fit_recipe(sample: Sample, recipe: Recipe, *, with_additions: bool = False, with_intervals: bool = True) -> Fit:
    """Fit every step and every model of the recipe on these patients.

    `with_additions` also fits the blends that test each further score, if there are several scores.
    A fit that only scores held-out patients can do without the covariances of `with_intervals`.
    """
    recipe, limits = with_forced_names(recipe, sample), learn_limits(sample)
    fit, sample = Fit(limits=limits), within_limits(sample, limits)
    if recipe.clinical.imputation == "knn":
        _learn_imputer(fit, sample, recipe)
    if recipe.combat:
        # Volumes, and the sources of derived columns, are typed and printed in their own units.
        exempt = {item.name for item in sample.inputs if item.volume}
        exempt.update(*(column.of for column in sample.derived))
        fit.harmoniser = learn_harmoniser(sample, recipe.combat, exempt=exempt)
    values = fit.values(sample)
    _fit_volume(fit, sample, values)
    fit.candidates = clinical = _fit_clinical(fit, sample, values, recipe)
    scores = []
    if any(item.radiomic for item in sample.predictors):
        sample = _fit_rad_scores(fit, sample, values, recipe)
        scores = list(fit.models["rad-score"].codings)
    _fit_nomogram(fit, scores, clinical, values, sample, recipe)
    kept, forced = tuple(fit.models[NOMOGRAM].input_names), recipe.selection.force
    chose = any(recipe.clinical.selection != "bic" or coding.input not in kept for coding in clinical)
    fit.selected[NOMOGRAM] = Selected(kept, took_place=chose, forced=forced)

    if with_additions and len(fit.regions) > 1:
        fit.additions = _fit_additions(fit, sample, values, recipe)
    if recipe.blend:
        from radiomics_pipeline.learn.blend import fit_blend

        prepared = _prepared(sample, values)
        blend_of = partial(fit_blend, settings=recipe.blend, seed=recipe.seed, with_intervals=with_intervals)
        blend = blend_of(prepared, clinical, regions=fit.regions)
        features = {item.name for item in sample.predictors if item.radiomic}
        if features and clinical:  # what radiomics adds shows only against the same method without it
            without = replace(prepared, auxiliary=prepared.auxiliary | features)
            fit.models["clinical-blend"] = blend_of(without, clinical).model
        fit.models["blend"] = blend.model
        fit.rad_scores += blend.scores
        scored = prepare(values, None, None, None, (), blend.scores)
        if flatter := flattened(blend.model, scored, sample.outcome):
            fit.models["blend"] = flatter
            fit.notes.append(
                "An input nearly separates the outcomes, or has a very long tail, so the blend's weights were scaled "
                "down until its printed risk scale can be read. Its risks are less extreme than the data suggest."
            )
    if recipe.learners.names:
        from radiomics_pipeline.learn.comparison import compare_learners

        compared = compare_learners(sample, values, scores, clinical, recipe, fit.regions)
        fit.models |= compared.models
        fit.tables |= compared.tables
        if not recipe.keep_rows:
            fit.unsavable = {name for name, model in compared.models.items() if model.part.needs_rows}
        fit.unsavable |= {name for name, model in compared.models.items() if not model.part.can_be_saved}
        fit.selected["learners"] = compared.selected
    if lacking := [
        name for name in forced if all(name not in kept.inputs for kept in fit.selected.values() if kept.forced)
    ]:
        fit.notes.append(
            f"Not forced in: {', '.join(lacking)}. An input must vary, be mostly present and not restate another, "
            "and only learners take single features."
        )
    return fit


def _prepared(sample: Sample, values: Values) -> Sample:
    return replace(sample, x=np.column_stack([values[item.name] for item in sample.inputs]))


def _fit_additions(fit: Fit, sample: Sample, values: Values, recipe: Recipe) -> AdditionBlends:
    """Every recipe tests with the blend, which takes each score. A nomogram may drop one, and so leave no test."""
    from radiomics_pipeline.learn.blend import fit_blend

    prepared, settings = _prepared(sample, values), recipe.blend or BlendSettings()

    def fit_without(features: set[str]) -> tuple[Model, list[RadScore]]:
        without = replace(prepared, auxiliary=prepared.auxiliary | features)
        blend = fit_blend(
            without, fit.candidates, settings, seed=recipe.seed, regions=fit.regions, with_intervals=False
        )
        return blend.model, blend.scores

    # Features that readers dispute still count, so that every fold makes the same tests.
    offered = {feature for region in fit.regions for feature in region.offered}
    return fit_additions([item for item in sample.inputs if item.name in offered], fit_without)


def _learn_imputer(fit: Fit, sample: Sample, recipe: Recipe) -> None:
    if not recipe.keep_rows:
        fit.notes.append("Medians stand in for KNN imputation, which needs the training rows that --keep-rows saves.")
        return
    derived = {column.name for column in sample.derived}
    measured = [item.name for item in sample.predictors if not (item.radiomic or item.levels or item.name in derived)]
    fit.imputer = learn_imputer(measured, sample.values, recipe.clinical)


def _fit_volume(fit: Fit, sample: Sample, values: Values) -> None:
    if name := tumour_volume(sample.predictors) or stated_volume(sample.predictors):
        codings = [] if np.isnan(values[name]).all() else [continuous_coding(name, values[name], logarithmic=True)]
        fit.add("volume", fit_inputs(codings, values, sample.outcome))


def _fit_clinical(fit: Fit, sample: Sample, values: Values, recipe: Recipe) -> list[Coding]:
    """Fit the clinical model, and return the codings of all usable clinical variables."""
    settings = recipe.clinical
    learned = {i.name: learn_coding(i, values[i.name], settings) for i in sample.predictors if not i.radiomic}
    usable = [coding for coding in learned.values() if coding]
    fit.unseen = {coding.input: coding.unseen for coding in usable}
    if sparse := [name for name, coding in learned.items() if not coding]:
        fit.notes.append(f"Left out as over {settings.most_missing:.0%} missing: {', '.join(sparse)}.")
    restated = restated_stages(usable, stage_sizes(sample.predictors), values)
    fit.notes += [f'"{name}" was left out, as "{kept}" states the same stage.' for name, kept in restated.items()]
    usable = [coding for coding in usable if coding.input not in restated]
    if learned:
        fit.add("clinical", _with_positive_scores([], usable, values, sample, recipe))
    return usable


def _fit_rad_scores(fit: Fit, sample: Sample, values: dict[str, Floats], recipe: Recipe) -> Sample:
    """Puts the cross-fitted scores among the values. Returns the sample without the features that readers dispute."""
    features = [item.name for item in sample.predictors if item.radiomic]
    funnel, disputed = Counter({"Extracted": len(features)}), set[str]()
    limit = recipe.rad_score.icc_above if sample.rereadings is None else recipe.rad_score.icc_limit
    if limit is not None:
        if (found := disputed_features(sample, limit)) is None:
            fit.notes.append(
                f"The ICC filter was skipped: under {FEWEST_READ_TWICE} training patients were read twice."
            )
        else:
            disputed, funnel[f"ICC > {limit:g}"] = found, len(set(features) - found)
            fit.icc_filtered = True
            readings = "Perturbed copies of the scans" if recipe.perturbations else "The second reader's masks"
            fit.notes.append(
                f"{readings} were used: {len(found):,} of {len(features):,} features have an ICC of {limit:g} or "
                "less in the training set, and were left out. tables/icc.csv lists each feature's."
            )
    inputs = [item for item in sample.predictors if item.radiomic]
    fit.regions = regions = [fit_region_score(group, disputed, sample, values, recipe) for group in by_origin(inputs)]
    fit.transformer, useful = regions[0].transformer, list[Coding]()
    for region in regions:
        values[region.name] = region.cross_fitted
        funnel.update({step: left for step, left in region.transformer.funnel_.items() if step != "Extracted"})
        if region.score:
            fit.rad_scores.append(region.score)
        alone = _with_positive_scores([Coding(input=region.name, fill=0)], [], values, sample, recipe)
        useful += alone.model.codings
        if len(regions) > 1:
            model = f"rad-score {region.title}"
            fit.add(model, alone)
            fit.region_models.append(model)
    fit.selected["rad-score"] = Selected(tuple(name for score in fit.rad_scores for name in score.features))
    fit.add("rad-score", _with_positive_scores(useful, [], values, sample, recipe))
    funnel["LASSO"] = funnel.pop("LASSO")  # last, even if the first region had nothing to screen
    fit.tables["funnel"] = pd.DataFrame(funnel.items(), columns=["step", "features"])
    if len(regions) > 1:
        titles = [region.title for region in regions]
        kind = "region" if len({item.source for item in inputs}) == 1 else "source and region"
        fit.notes.append(
            f"Each {kind} has its own rad-score: {', '.join(titles)}. The funnel adds them up, and the LASSO's plots "
            f"are those of {titles[0]}."
        )
    return replace(sample, auxiliary=sample.auxiliary | disputed)


def _with_positive_scores(
    scores: Sequence[Coding], clinical: Sequence[Coding], values: Values, sample: Sample, recipe: Recipe
) -> FittedRegression:
    """A score that points the wrong way is noise. The worst goes, and the rest are fitted again."""
    stages = stage_sizes(sample.inputs)
    chosen = choose_inputs(scores, clinical, values, sample.outcome, recipe.clinical, recipe.selection.force, stages)
    keep = [*(score.input for score in scores), *recipe.selection.force]
    fitted = fit_readable(chosen, stages, values, sample.outcome, keep=keep)
    worst = min(scores, key=lambda score: fitted.weight(score.input), default=None)
    if worst is None or fitted.weight(worst.input) > 0:
        return fitted
    return _with_positive_scores([score for score in scores if score is not worst], clinical, values, sample, recipe)


def _fit_nomogram(
    fit: Fit, scores: list[Coding], clinical: list[Coding], values: Values, sample: Sample, recipe: Recipe
) -> None:
    nomogram = None if scores else fit.regressions.get("clinical")
    nomogram = nomogram or _with_positive_scores(scores, clinical, values, sample, recipe)
    if "rad-score" in fit.models and not any(score in nomogram.model.codings for score in scores):
        finding = (
            "The rad-score had no positive coefficient in patients that it had not seen"
            if fit.rad_scores
            else "The LASSO kept no feature, so there is no rad-score"
        )
        baseline = "the prevalence" if sample.outcome.labels.kind == "binary" else "the average risk"
        rest = "the clinical variables" if nomogram.model.codings else baseline
        fit.notes.append(f"{finding}. The nomogram rests on {rest} alone.")
    fit.add(NOMOGRAM, nomogram)
