"""A whole study: split, cross-validate, choose, and only then test."""

import numpy as np
import pandas as pd

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.learn.sample import Rows, Sample
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.stats.roc import youden_cutoff
from radiomics_pipeline.study import description, evaluation
from radiomics_pipeline.study.baseline import baseline_table
from radiomics_pipeline.study.cohort import Cohort
from radiomics_pipeline.study.crossvalidation import CrossValidated, choose_final, cross_validate
from radiomics_pipeline.study.evaluation import Choices, Scored
from radiomics_pipeline.study.leaks import refuse_leaks
from radiomics_pipeline.study.packing import pack
from radiomics_pipeline.study.predictors import matching
from radiomics_pipeline.study.results import CV, Results
from radiomics_pipeline.study.splits import TRAIN, Split, split_cohort
from radiomics_pipeline.workers import Workers


def run_study(cohort: Cohort, recipe: Recipe, *, workers: Workers, hold_out: bool = True) -> Results:
    split = split_cohort(cohort, recipe, hold_out=hold_out)
    training = cohort.sample.take(split.train)
    keep = matching(cohort.gathered.joined, [n for n in recipe.tables.keep if n not in training.values], "`keep`")
    refuse_leaks(training, cohort.outcome.name, keep={*keep, *recipe.tables.keep})
    validated = cross_validate(training, recipe, workers)
    choices = _choose(validated, training, recipe)
    fit = validated.fit
    predictor = pack(fit, choices.final, choices.cutoffs, cohort, training, recipe)

    def scored(name: str, rows: Rows) -> Scored:
        risks = validated.risks if name == CV else fit.risks(cohort.sample.take(rows))
        return Scored(name, cohort.labels.iloc[rows], cohort.sample.y[rows], risks)

    sets = [scored(name, rows) for name, rows in {CV: split.train, **split.tests}.items()]
    return Results(
        predictor=predictor,
        recipe=recipe,
        models=tuple(fit.models),
        test_sets=tuple(split.tests),
        tables={
            "metrics": evaluation.metrics_table(sets, choices),
            "predictions": evaluation.predictions_table(sets, choices),
            "comparisons": evaluation.comparisons_table(sets),
            **_patient_tables(cohort, split),
            **description.model_tables(fit, predictor, training),
        },
        curves={(s.name, model): evaluation.curves_of(s.y, risk) for s in sets for model, risk in s.risks.items()},
        lasso=description.lasso_trace(fit),
        notes=(*cohort.notes, *description.fitting_notes(validated, training, folds_asked=recipe.design.folds)),
        problems=cohort.gathered.problems,
    )


def _choose(validated: CrossValidated, training: Sample, recipe: Recipe) -> Choices:
    if recipe.final is not None and recipe.final not in validated.risks:
        raise InputError(
            f"The recipe names {recipe.final} as final, but these tables give only {', '.join(validated.risks)}. "
            "Name one of those."
        )
    cutoffs = {name: youden_cutoff(training.y, risk) for name, risk in validated.risks.items()}
    return Choices(recipe.final or choose_final(training.y, validated.risks), recipe.final is None, cutoffs)


def _patient_tables(cohort: Cohort, split: Split) -> dict[str, pd.DataFrame]:
    sets = {TRAIN: split.train, **split.tests}
    counts = [(name, len(rows), int(np.sum(cohort.sample.y[rows]))) for name, rows in sets.items()]
    tables = {"sets": pd.DataFrame(counts, columns=["set", "patients", "events"]), **cohort.tables}
    clinical = [item for item in cohort.sample.predictors if not item.radiomic]
    name, y = cohort.outcome.name, cohort.sample.y
    outcomes = {f"{name} = {cohort.outcome.negative}": y == 0, f"{name} = {cohort.outcome.positive}": y == 1}
    groupings = {"outcome": {title: np.flatnonzero(rows) for title, rows in outcomes.items()}, "set": sets}
    for title, groups in groupings.items():
        if clinical and len(groups) > 1:
            tables[f"baseline-by-{title}"] = baseline_table(clinical, cohort.sample.values, groups)
    return tables
