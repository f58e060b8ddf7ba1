"""A whole study: split, cross-validate, choose, and only then test."""

from dataclasses import replace

import numpy as np
import pandas as pd

from radiomics_pipeline.cohort.patients import TRAIN
from radiomics_pipeline.learn.limits import within_limits
from radiomics_pipeline.learn.scores.harmonising import check_sites
from radiomics_pipeline.outcomes.outcome import Rows
from radiomics_pipeline.predictor.steps.limits import Limits
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.analyses import description
from radiomics_pipeline.study.analyses.acquisition import agreement_tables, scanner_tables
from radiomics_pipeline.study.analyses.adequacy import adequacy_tables
from radiomics_pipeline.study.analyses.explaining import explain_study
from radiomics_pipeline.study.analyses.follow_up import follow_up_tables
from radiomics_pipeline.study.analyses.leaks import refuse_leaks, too_good_cautions
from radiomics_pipeline.study.analyses.leave_one_site_out import site_analysis
from radiomics_pipeline.study.analyses.optimism import correct_optimism
from radiomics_pipeline.study.analyses.permutations import permutation_test
from radiomics_pipeline.study.analyses.reruns import plan_reruns
from radiomics_pipeline.study.cohort import Cohort, sets_table
from radiomics_pipeline.study.crossvalidation import CrossValidated, Trial, cross_validate
from radiomics_pipeline.study.estimators.fitted import FittedStudy, whole_predictor
from radiomics_pipeline.study.evaluate.added_value import added_value_tables
from radiomics_pipeline.study.evaluate.apparent import apparent_set, apparent_tables
from radiomics_pipeline.study.evaluate.baseline import baseline_table, rows_by_outcome
from radiomics_pipeline.study.evaluate.chance import predicting_models
from radiomics_pipeline.study.evaluate.choice import choose, named_choices
from radiomics_pipeline.study.evaluate.curves import all_curves, mean_roc_table
from radiomics_pipeline.study.evaluate.metrics import evaluate
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet
from radiomics_pipeline.study.evaluate.subgroups import strata_tables
from radiomics_pipeline.study.export import pack
from radiomics_pipeline.study.known.held_out import scan_facts, withheld_notes
from radiomics_pipeline.study.paper.bootstrap_auc import bootstrap_auc_table
from radiomics_pipeline.study.paper.clinical_steps import clinical_step_tables
from radiomics_pipeline.study.paper.equation import equation_tables
from radiomics_pipeline.study.paper.odds import side_by_side_tables
from radiomics_pipeline.study.paper.proportionality import proportionality_tables
from radiomics_pipeline.study.paper.variables import describe_variables
from radiomics_pipeline.study.results import CV, Results
from radiomics_pipeline.study.splits import Split, split_cohort, with_horizons


def run_study(cohort: Cohort, recipe: Recipe, *, run: Run, hold_out: bool = True) -> Results:
    """Run the recipe on the cohort. Without `hold_out` or a --split column, every patient trains."""
    split = split_cohort(cohort, recipe, hold_out=hold_out)
    cohort = with_horizons(cohort, split.train)
    training = cohort.sample.take(split.train)
    refuse_leaks(training, keep=cohort.known_beforehand)
    check_sites(training, recipe)
    main, reruns = Trial(recipe, split, with_additions=True), plan_reruns(cohort, recipe, hold_out=hold_out)
    fitted = cross_validate(cohort.sample, [main, *reruns.trials], run)
    validated = next(fitted)
    run.check_cancelled()
    sets, choices = choose_and_test(cohort, main, validated)
    others = [choose_and_test(cohort, *rerun) for rerun in zip(reruns.trials, fitted, strict=True)]

    run.begin("Evaluating")
    fit = validated.fit
    predictor = pack(fit, choices, sets, cohort, training, recipe, scan_facts(cohort, split.train))
    tables = evaluate(sets, choices)
    tested = [cohort.sample.take(rows) for rows in split.tests.values()]
    tables |= added_value_tables(sets, fit, validated.addition_repeats, tested)
    apparent = apparent_set(sets[0], fit.risks(training))
    tables |= apparent_tables(apparent, choices)
    tables |= reruns.tables(others, (sets, choices), tables["metrics"])
    placed = list(zip(sets, [split.train, *split.tests.values()], strict=True))
    tables |= strata_tables(placed, cohort.strata, choices) | follow_up_tables(cohort.follow_up, placed, choices)
    tables |= _repeat_tables(sets[0]) | _patient_tables(cohort, split, fit.limits)
    tables |= description.model_tables(validated, predictor, training)
    tables |= adequacy_tables(tables, training) | side_by_side_tables(fit, training) | equation_tables(predictor)
    tables |= proportionality_tables(fit, training)
    tables |= clinical_step_tables(fit, training, recipe) | _supplement_tables(sets, choices, recipe)
    tables |= agreement_tables(training, cohort.gathered.dice, [cohort.ids[row] for row in split.train])
    run.begin("Explaining")
    explanations, explained = explain_study(fit, predictor, cohort, split, recipe, choices.compared)
    observed = float(np.mean([training.outcome.concordance(risks[choices.final]).value for risks in validated.repeats]))
    checks = site_analysis(cohort.sample, placed, recipe, choices.final, run)
    checks |= correct_optimism(training, recipe, fit, run)
    checks |= permutation_test(training, recipe, fit, observed, run, split.folds)
    tables |= explained | checks.tables
    folds_asked = 0 if split.folds else recipe.design.folds
    notes = [*cohort.notes, *description.fitting_notes(validated, training, folds_asked=folds_asked)]
    for name, rows in split.tests.items():
        notes += description.held_out_notes(name, cohort.sample.take(rows), fit)
        notes += withheld_notes(name, predictor, cohort, rows)
    if cohort.strata.members and not split.tests:
        notes.append("Subgroups were not evaluated, since no patients were held out.")
    curves, endpoint_curves = all_curves([*sets, apparent])
    whole = whole_predictor(fit, cohort, split.train, choices.final, choices.cutoffs)
    return Results(
        predictor=predictor,
        recipe=recipe,
        compared=dict(choices.compared),
        test_sets=tuple(split.tests),
        tables=tables,
        curves=curves,
        endpoint_curves=endpoint_curves,
        lasso=description.lasso_trace(fit),
        notes=(*notes, *reruns.notes, *checks.notes),
        problems=cohort.gathered.problems,
        second_reader_problems=cohort.gathered.second_reader_problems,
        explanations=explanations,
        folds=len(np.unique(validated.folds[0])),
        repeats=len(validated.folds),
        folds_source=split.folds.source if split.folds else None,
        split_at_random=hold_out and cohort.marks is None,
        cautions=(*too_good_cautions(training, tables), *cohort.cautions),
        predicting=predicting_models(sets, choices),
        firth_corrected=description.used_firth(fit),
        nomogram_shrunk=description.used_ridge(fit),
        variables=describe_variables(fit, training, recipe.clinical),
        icc_filtered=fit.icc_filtered,
        follow_up=None if cohort.follow_up is None else cohort.follow_up.labels,
        fitted=FittedStudy(fit, whole, cohort.sample, cohort.ids, split.train, split.tests),
    )


def choose_and_test(cohort: Cohort, trial: Trial, validated: CrossValidated) -> tuple[list[PredictionSet], Choices]:
    """Return the sets, which are cross-validation and then the test sets, and the choices made on the first."""
    sample, recipe, fit = cohort.sample, trial.recipe, validated.fit

    def scored(name: str, rows: Rows) -> PredictionSet:
        repeats, folds = (validated.repeats, validated.folds) if name == CV else ([fit.risks(sample.take(rows))], [])
        patients = cohort.labels.iloc[rows], sample.outcome.take(rows), sample.groups[rows]
        draws = recipe.evaluation.bootstraps
        return PredictionSet(name, *patients, repeats, folds, draws=draws, seed=recipe.seed, cross_validated=name == CV)

    tests = [scored(name, rows) for name, rows in trial.split.tests.items()]
    training = sample.take(trial.split.train)
    if not trial.cross_validated:
        return tests, named_choices(training, fit, recipe)
    out_of_fold = replace(
        scored(CV, trial.split.train), fold_names=trial.split.folds.names if trial.split.folds else ()
    )
    choices = choose(out_of_fold, training, fit, recipe)
    return [out_of_fold, *tests], choices


def _supplement_tables(sets: list[PredictionSet], choices: Choices, recipe: Recipe) -> dict[str, pd.DataFrame]:
    tables, out_of_fold = {}, sets[0]
    if recipe.supplement.mean_roc or len(out_of_fold.repeats) > 1:
        tables["mean-roc"] = mean_roc_table(out_of_fold, out_of_fold.outcome.endpoints[0])
    if recipe.supplement.bootstrap_auc:
        tables["bootstrap-auc"] = bootstrap_auc_table(sets, choices.final)
    return tables


def _repeat_tables(scored: PredictionSet) -> dict[str, pd.DataFrame]:
    if len(scored.repeats) == 1:
        return {}
    frames = [
        scored.labels.assign(repeat=at + 1, fold=scored.fold_labels(at), model=model, **scored.columns(model, at))
        for at, risks in enumerate(scored.repeats)
        for model in risks
    ]
    return {"predictions-by-repeat": pd.concat(frames, ignore_index=True)}


def _patient_tables(cohort: Cohort, split: Split, limits: Limits | None) -> dict[str, pd.DataFrame]:
    sets = {TRAIN: split.train, **split.tests}
    members = {name: (cohort.sample.outcome.take(rows), cohort.sample.groups[rows]) for name, rows in sets.items()}
    tables = {"sets": sets_table(members), **cohort.tables}
    ids = {name: [cohort.ids[row] for row in rows] for name, rows in sets.items()}
    tables |= scanner_tables(cohort.gathered.scanners, ids)
    clinical = [item for item in cohort.sample.predictors if not item.radiomic]
    groupings = {"outcome": rows_by_outcome(cohort.sample.outcome), "set": sets, "column": cohort.strata.groups}
    values = (within_limits(cohort.sample, limits) if limits else cohort.sample).values
    for title, groups in groupings.items():
        if clinical and len(groups) > 1:
            tables[f"baseline-by-{title}"] = baseline_table(clinical, values, groups)
    return tables
