"""Leave-one-site-out validation of the whole recipe, within the training set."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from radiomics_pipeline.learn.fitting import fit_recipe
from radiomics_pipeline.learn.folds import rarer_outcome_count
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.outcome import Rows
from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.analyses.unnamed_sites import by_hospital_column, by_source
from radiomics_pipeline.study.crossvalidation import RISK_DECIMALS, out_of_fold
from radiomics_pipeline.study.evaluate.choice import final_model
from radiomics_pipeline.study.evaluate.prediction_set import PredictionSet
from radiomics_pipeline.study.evaluate.sites import MOST_NAMED, by_site, with_final
from radiomics_pipeline.study.results import SITE_LEFT_OUT, Analysis
from radiomics_pipeline.study.splits import FEWEST_EVENTS


def site_analysis(
    sample: Sample, sets: Sequence[tuple[PredictionSet, Rows]], recipe: Recipe, final: str, run: Run
) -> Analysis:
    """Give the results by site, and with each training site left out in turn.

    The sets are cross-validation, then the test sets, each with its rows in the sample. Without --site, nothing is
    fitted again, and the sites are those that the tables show.
    """
    if sample.site is None:
        found = by_hospital_column(sample, sets, final)
        return found if found.tables else by_source([scored for scored, _ in sets], final)
    if any(scored.name == SITE_LEFT_OUT for scored, _ in sets):
        raise InputError(f'The --split column holds "{SITE_LEFT_OUT}", which names a validation here. Rename it.')
    sites = sample.values[sample.site].astype(np.intp)
    names = next(item.levels for item in sample.inputs if item.name == sample.site)
    if len(np.unique(sites)) == 1:
        return Analysis(notes=[f"All patients are from one site, {names[sites[0]]}, so there are no results by site."])
    placed = [(with_final(scored, final), sites[rows]) for scored, rows in sets]
    validated, rows = sets[0]
    left_out, analysis = _leave_each_out(sample.take(rows), validated, sites[rows], names, recipe, run)
    return by_site([*placed, *left_out], names) | analysis


def _leave_each_out(
    training: Sample, validated: PredictionSet, sites: Rows, names: Sequence[str], recipe: Recipe, run: Run
) -> tuple[list[tuple[PredictionSet, Rows]], Analysis]:
    present = np.unique(sites).tolist()
    if len(present) == 1:
        return [], Analysis(notes=["The training set has one site, so there is no leave-one-site-out validation."])
    job = partial(_leave_out, training, sites, names, recipe, list(validated.risks))
    risks = {model: training.outcome.null_prediction(len(training)) for model in (FINAL, *validated.risks)}
    finals, refused = {}, defaultdict(list)
    for site, found in zip(present, run.map(job, present, description="Leaving out sites"), strict=True):
        if isinstance(found, str):
            refused[found].append(names[site])
            continue
        finals[site], theirs = found
        for model, risk in theirs.items():
            risks[model][sites == site] = risk
    notes = [
        f"Not evaluated in leave-one-site-out validation: {abridged(whom, MOST_NAMED)}. {why}"
        for why, whom in refused.items()
    ]
    if not finals:
        return [], Analysis(notes=notes)
    done = np.isin(sites, list(finals))
    risks = {model: risk[done] for model, risk in risks.items()}
    labels, outcome, groups = validated.labels[done], training.outcome.take(done), training.groups[done]
    scored = PredictionSet(SITE_LEFT_OUT, labels, outcome, groups, [risks], cross_validated=True)
    patients = scored.labels.assign(site=[names[s] for s in sites[done]], final=[finals[s] for s in sites[done]])
    frames = [patients.assign(model=model, **scored.columns(model)) for model in risks]
    return [(scored, sites[done])], Analysis({"predictions-site-left-out": pd.concat(frames, ignore_index=True)}, notes)


def _leave_out(
    training: Sample, sites: Rows, names: Sequence[str], recipe: Recipe, models: Sequence[str], site: int
) -> tuple[str, dict[str, Floats]] | str:
    """Return the model that the other sites make final and this site's risks, or why there are none."""
    held = training.take(sites == site)
    # A patient who was also seen elsewhere must not be learned from.
    others = training.take(~np.isin(training.groups, held.groups))
    if rarer_outcome_count(others.outcome.fold_strata(), others.groups) < FEWEST_EVENTS:
        return f"The other sites have under {FEWEST_EVENTS} patients of one outcome."
    if combat := recipe.combat:
        if len(np.unique(held.groups)) < combat.fewest_patients:
            return f"ComBat needs {combat.fewest_patients} patients of a new site."
        reference = None if combat.reference == names[site] else combat.reference
        changed = combat.model_copy(update={"new_sites": "estimate", "reference": reference})
        recipe = recipe.model_copy(update={"combat": changed})
    try:
        fit = fit_recipe(others, recipe, with_intervals=False)
        final = recipe.final or final_model(
            others.outcome, others.groups, out_of_fold(others, recipe, list(fit.models)), fit.unsavable
        )
        # A model that had nothing to learn from predicts the prevalence.
        risks = dict.fromkeys(models, others.outcome.null_prediction(len(held))) | fit.risks(held)
    except InputError as error:
        return str(error)
    listed = {FINAL: risks[final], **{model: risks[model] for model in models}}
    return final, {model: risk.round(RISK_DECIMALS) for model, risk in listed.items()}
