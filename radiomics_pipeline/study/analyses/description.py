"""What was fitted, as tables and sentences."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from radiomics_pipeline.learn.fitting import Fit
from radiomics_pipeline.learn.regression import FittedRegression
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.learn.stages import Stage
from radiomics_pipeline.outcomes.ordered import FEWEST_IN_A_LEVEL
from radiomics_pipeline.predictor import NOMOGRAM, Coding, Input, OutcomeLabels, Predictor, RadScore
from radiomics_pipeline.predictor.origins import may_be_empty
from radiomics_pipeline.predictor.points import nomogram_of, printed_model
from radiomics_pipeline.stats.estimate import Estimate
from radiomics_pipeline.stats.metrics.dependence import reaching_chance, widened
from radiomics_pipeline.study.analyses.selections import selection_tables
from radiomics_pipeline.study.crossvalidation import CrossValidated
from radiomics_pipeline.study.results import LassoTrace

_IMPUTED = "were imputed (in a regression, a stage counts as its neighbour)"


def model_tables(validated: CrossValidated, predictor: Predictor, training: Sample) -> dict[str, pd.DataFrame]:
    """Return the tables of what was fitted on the whole training set, and of how often the folds kept each input."""
    fit = validated.fit
    name, ratio = ratio_names(predictor.outcome)
    tables = {name: ratio_table(fit.regressions[NOMOGRAM], predictor.by_name, ratio).drop(columns="variable")}
    tables |= fit.tables | selection_tables(fit.selected, validated.selected)
    for table, model in (("nomogram-points", NOMOGRAM), ("printed-points", printed_model(predictor))):
        tables[table] = pd.DataFrame(nomogram_of(predictor, model).table(), columns=["input", "value", "points"])
    if "top-k" in tables:
        tables["top-k"] = _with_wider_limits(tables["top-k"])
    used = {name for model in fit.models.values() for name in model.input_names}
    for name, ranked in (("rad-score", False), ("dense-score", True)):
        if formulas := [score_formula(s) for s in fit.rad_scores if s.name in used and bool(s.knots) == ranked]:
            tables[name] = pd.concat(formulas, ignore_index=True)
    return tables


def ratio_names(outcome: OutcomeLabels) -> tuple[str, str]:
    """Return the names of the table of a regression's ratios, and of its column of estimates."""
    return ("hazard-ratios", "hazard_ratio") if outcome.kind == "survival" else ("odds-ratios", "odds_ratio")


def ratio_table(fitted: FittedRegression, inputs: Mapping[str, Input], ratio: str) -> pd.DataFrame:
    """Tabulate each term of a regression, with its variable, and its odds or hazard ratio in the column `ratio`."""
    terms = [
        (coding.input, term)
        for coding in fitted.model.codings
        for term in _terms(inputs[coding.input], coding, fitted.terms.stages.get(coding.input))
    ]
    odds = pd.DataFrame(terms, columns=["variable", "term"]).assign(**fitted.fit.ratios()._asdict())
    return odds.rename(columns={"estimate": ratio})


def lasso_trace(fit: Fit) -> LassoTrace | None:
    """Return the LASSO's path for the first region's rad-score, or None if no LASSO ran."""
    if fit.transformer is None or (lasso := fit.transformer.lasso_) is None:
        return None
    coefficients = lasso.path.coefficients * fit.transformer.deviations_
    return LassoTrace(
        lambdas=lasso.path.lambdas,
        deviance=lasso.cvm,
        deviance_error=lasso.cvsd,
        coefficients=coefficients[:, coefficients.any(axis=0)],
        index_min=lasso.index_min,
        index_1se=lasso.index_1se,
        index_used=fit.transformer.lambda_index_,
    )


def used_firth(fit: Fit) -> bool:
    """Return whether the nomogram needed Firth's correction."""
    return bool(fit.regressions[NOMOGRAM].fit.firth)


def used_ridge(fit: Fit) -> bool:
    """Return whether the nomogram needed a ridge penalty."""
    return fit.regressions[NOMOGRAM].fit.shrunk


def fitting_notes(validated: CrossValidated, training: Sample, *, folds_asked: int) -> list[str]:
    """Return sentences on anything unusual in the fitting. `folds_asked` is the recipe's number of folds."""
    fit, inputs = validated.fit, {item.name: item for item in training.inputs}
    nomogram, notes = fit.regressions[NOMOGRAM], list(fit.notes)
    if (folds := len(set(validated.folds[0]))) < folds_asked:
        notes.append(f"There are events for only {folds} folds, not {folds_asked}.")
    if fit.harmoniser:
        notes.append(
            f"ComBat harmonised {len(fit.harmoniser.features):,} features by {fit.harmoniser.site}, in every fold and "
            "without the outcome. The rad-score's formula takes the harmonised values."
        )
    if used_firth(fit):
        notes.append("Some inputs separate the outcomes perfectly, so the nomogram is fitted with Firth's correction.")
    notes += [*_rare_level_notes(training), *_nomogram_notes(nomogram, training)]
    if aliased := [
        name if level is None else f"{name}: {inputs[name].levels[level]}" for name, level in nomogram.aliased
    ]:
        notes.append(f"Dropped as constant, or as a combination of other inputs: {', '.join(aliased)}.")
    if validated.unseen:
        counts = ", ".join(f"{name} ({count})" for name, count in validated.unseen.items())
        notes.append(f"Held-out patients whose category was absent from their training fold {_IMPUTED}: {counts}.")
    if len(set(training.groups)) < len(training):
        notes.append(
            "Some patients have several rows. The metrics' intervals allow for that; the choice of features and "
            f"variables, {_ratios(training)}, baseline tests and the calibration plots' intervals count rows as "
            "independent, so look more certain than they are. Apart from the sets and the sample size, the tables "
            "count rows."
        )
    return notes


def held_out_notes(name: str, tested: Sample, fit: Fit) -> Iterator[str]:
    """Yield sentences on the values that had to be imputed in the test set `name`."""
    if unseen := +fit.unseen_levels(tested):
        counts = ", ".join(f"{column} ({count})" for column, count in unseen.items())
        yield f'In the set "{name}", patients whose category no training patient had {_IMPUTED}: {counts}.'
    optional = {item.name for item in tested.inputs if may_be_empty(item)}
    scores = [score for score in fit.rad_scores if score.features[0] not in optional]
    if scores and (count := np.any([score.lacks(tested.values) for score in scores], axis=0).sum()):
        yield (
            f'In the set "{name}", {count:,} of {len(tested):,} patients lack most of the features behind a score. '
            "Training values stood in for them, which lowers the figures; `predict` gives such patients no risk."
        )


def score_formula(score: RadScore) -> pd.DataFrame:
    """Tabulate a score's terms, with a row for each feature."""
    columns = {"weight": score.weights, "mean": score.means, "sd": score.deviations}
    if score.knots:
        columns |= {"fill": score.fills} | {f"knot_{number}": knot for number, knot in enumerate(score.knots, 1)}
    terms = pd.DataFrame({"feature": score.features, **columns, "score": score.name})
    if not (linear := score.linear):
        return terms
    own = {"weight": linear.weights, "mean": linear.means, "sd": linear.deviations, "limit": linear.limit}
    return terms.join(pd.DataFrame(own, index=list(linear.features)).add_prefix("linear_"), on="feature")


def _with_wider_limits(top_k: pd.DataFrame) -> pd.DataFrame:
    """The AUCs that choose the number of inputs are cross-validated too."""
    aucs = [reaching_chance(widened(Estimate(*row), 0, 1)) for row in top_k[["auc", "lower", "upper"]].to_numpy()]
    return top_k.assign(lower=[auc.lower for auc in aucs], upper=[auc.upper for auc in aucs])


def _rare_level_notes(training: Sample) -> Iterator[str]:
    levels, strata = training.outcome.labels.levels or (), training.outcome.strata()
    counts = {level: len(np.unique(training.groups[strata == at])) for at, level in enumerate(levels)}
    if rare := [f"{level} ({count})" for level, count in counts.items() if count < FEWEST_IN_A_LEVEL]:
        yield (
            f"Few training patients have these levels of {training.outcome.labels.name}, so their probabilities are "
            f"rough: {', '.join(rare)}. Consider merging each with a neighbour."
        )


def _nomogram_notes(nomogram: FittedRegression, training: Sample) -> Iterator[str]:
    if nomogram.fit.shrunk:
        yield (
            "An input nearly separates the outcomes, or has a very long tail, so the nomogram's weights were shrunk "
            f"until its risk scale can be read. Its {_ratios(training)} and their intervals are drawn towards 1."
        )
    for item in training.inputs:
        stage = nomogram.terms.stages.get(item.name)
        if stage and (pooled := [_spelt(item, run) for run in stage.runs if len(run) > 1]):
            yield (
                f"In the nomogram, {item.name} acts in one direction. Levels that broke its order, or that training "
                f"could not tell apart, share their points: {'; '.join(pooled)}. The {_ratios(training)}' "
                "intervals and p values take that pooling as given."
            )
    if nomogram.flat:
        yield f"Left out of the nomogram, as they kept no trend beside the other inputs: {', '.join(nomogram.flat)}."
    if nomogram.opposed:
        yield f"Left out of the nomogram, as they only undid a closely related input: {', '.join(nomogram.opposed)}."


def _ratios(training: Sample) -> str:
    return ratio_names(training.outcome.labels)[0].replace("-", " ")


def _spelt(item: Input, run: range) -> str:
    return " or ".join(item.levels[level] for level in run)


def _terms(item: Input, coding: Coding, stage: Stage | None) -> list[str]:
    if stage:
        lowest, *higher = (_spelt(item, run) for run in stage.runs)
        return [f"{item.name}: {levels} against {lowest}" for levels in higher]
    if coding.indicators:
        apart = {*coding.indicators, *coding.unseen}
        reference = " or ".join(level for code, level in enumerate(item.levels) if code not in apart)
        return [f"{item.name}: {item.levels[code]} against {reference}" for code in coding.indicators]
    return [item.name if coding.log_offset is None else f"ln({item.name} + {coding.log_offset:g})"]
