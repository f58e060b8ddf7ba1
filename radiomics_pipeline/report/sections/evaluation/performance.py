"""Every model's metrics in every set, and how the final model was chosen and judged."""

import math
from collections.abc import Iterator

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Prose, ReportTable, listing
from radiomics_pipeline.report.metric_columns import (
    BRACKETS,
    OF_BOTH_CLASSES,
    WIDENED,
    by_metric,
    in_brief,
    model_column,
)
from radiomics_pipeline.report.score_words import score_words
from radiomics_pipeline.report.section import Aspect, Concern, MethodsStep, Section
from radiomics_pipeline.report.sections.evaluation.endpoint_metrics import endpoint_listings, endpoint_measures
from radiomics_pipeline.report.wording import (
    Interval,
    concordance,
    interval,
    terms,
)
from radiomics_pipeline.runtime.phrases import abridged
from radiomics_pipeline.study.evaluate.design import cross_validation_design
from radiomics_pipeline.study.model_roles import ModelRole
from radiomics_pipeline.study.results import (
    APPARENT,
    CV,
    Results,
)

_OF_RISKS = ("auc", "average_precision", "brier", "log_loss", "calibration_slope", "calibration_intercept")
_AT_CUTOFF = ("sensitivity", "specificity", "ppv", "npv", "accuracy", "f1")
_APPARENT = ("auc", "sensitivity", "specificity", "ppv", "npv", "accuracy")
_MOST_NAMED = 8
_PREDICTIVE_VALUES = "Brackets hold 95% confidence intervals. PPV, NPV: positive and negative predictive value."
_MACRO = "Brackets hold 95% confidence intervals. A macro figure is the mean of those for events and for non-events."


def model_glossary(results: Results) -> Iterator[Prose]:
    """Yield a line on what each model is."""
    lines = [f"{name}: {text}." for name in results.compared if (text := _description(results, name))]
    yield Prose(lines, "bullets", main=True)


def _description(results: Results, name: str) -> str:
    """The nomogram and the blend take whatever kinds of input a study has, so they are described by what they took."""
    model = results.compared[name]
    if model.role is ModelRole.REGION_SCORE:
        return f"the rad-score of {score_words(name.removeprefix('rad-score '))} alone"
    if model.role not in (ModelRole.NOMOGRAM, ModelRole.BLEND):
        return model.description
    if model.role is ModelRole.NOMOGRAM:
        if not (inputs := wording.input_names(results, name)):
            return "no input was kept for it"
        twins = (f"; here it gives the same risks as {twin}" for twin in _twins(results, name))
        return f"a {terms(results).regression} on {abridged(inputs, _MOST_NAMED)}{next(twins, '')}"
    # The blend is saved only if it is final, so a study's other models tell whether it had features.
    with_features = results.models_with(ModelRole.RAD_SCORE) or any(item.radiomic for item in results.predictor.inputs)
    return model.description if with_features else "a penalised regression on every usable input"


def _twins(results: Results, name: str) -> list[str]:
    """The other models whose risks equal this one's for every patient of every set."""
    risks = {str(model): rows["risk"].tolist() for model, rows in results.predictions.groupby("model", sort=False)}
    return [model for model in results.compared if model != name and model in risks and risks[model] == risks.get(name)]


def metric_listings(results: Results) -> Iterator[ReportTable]:
    """Yield each set's tables, with a row for each model: first its risks, then its calls at the cut-off."""
    table = results.metrics[results.metrics["model"] != FINAL]
    for name in wording.evaluated_sets(results):
        if results.predictor.outcome.kind != "binary":
            yield from endpoint_listings(results, name)
            continue
        heading, own = wording.set_heading(name), table[table["set"].isin(wording.listed_as(name))]
        cutoffs = f"Cut-offs were fixed in training; the final model's is a risk of {_cutoff(results)}."
        if name == CV and results.trained_by.evaluation.cutoff == "youden":
            cutoffs = "The cut-offs were chosen on these same predictions, so these figures are somewhat optimistic."
        brackets = f"{BRACKETS} {WIDENED}" if name == CV else BRACKETS
        for caption, metrics, note in [
            (f"Performance in {wording.set_name(name)} ({wording.set_size(results, name)})", _OF_RISKS, brackets),
            (f"{heading}, at each model's cut-off", _AT_CUTOFF, f"{cutoffs} {_PREDICTIVE_VALUES}"),
            (f"{heading}, balanced and macro-averaged measures", OF_BOTH_CLASSES, f"{cutoffs} {_MACRO}"),
        ]:
            rows, columns = by_metric(results, own, ["model"], metrics)
            secondary = metrics == OF_BOTH_CLASSES or (metrics == _AT_CUTOFF and name not in wording.judged(results))
            main = name in wording.judged(results) and not secondary
            yield listing(rows, caption, model_column(results), columns, note=note, secondary=secondary, main=main)


def apparent_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the table of each model's figures on the patients that it was fitted on."""
    if (table := results.tables.get("apparent-metrics")) is not None:
        rows, columns = by_metric(results, table[table["model"] != FINAL], ["model"], in_brief(results, _APPARENT))
        marks = _PREDICTIVE_VALUES if "ppv" in rows else BRACKETS
        note = f"{wording.set_caption(results, APPARENT)} Judge by the other tables. {marks}"
        caption = f"Performance in {wording.set_name(APPARENT)}"
        yield listing(rows, caption, model_column(results), columns, note=note, secondary=True)


def _cutoff(results: Results) -> str:
    return wording.percent(results.predictor.model(FINAL).cutoff)


def _verdict(results: Results, name: str) -> list[str]:
    return [_discrimination(concordance(results, results.predictor.final, name), terms(results).concordance)]


def _discrimination(estimate: Interval, measure: str) -> str:
    value, lower, upper = estimate
    if math.isnan(value):
        return f"There is no {measure}, since all of these patients had the same outcome."
    if math.isnan(lower) or (lower == upper and value != 0.5):
        return f"The {measure} is {wording.number(value)}, but these patients are too few to give it an interval."
    verdict = "better than chance" if lower > 0.5 else "worse than chance" if upper < 0.5 else "no better than chance"
    if lower <= 0.5 < value:
        verdict = "not clearly better than chance"
    return f"Its ranking of patients is {verdict}: {measure} {interval(estimate, prefix='95% CI ')}."


def _caution(results: Results) -> Iterator[str]:
    final = results.predictor.final
    for name in results.test_sets:
        if concordance(results, final, name)[2] < (trained := concordance(results, final, CV)[0]):
            yield (
                f"The {terms(results).concordance} in {wording.set_name(name)} is below the {wording.number(trained)} "
                "of cross-validation."
            )


def _choice_methods(results: Results) -> Iterator[str]:
    if results.recipe is None:
        return
    recipe, final = results.trained_by, results.predictor.final
    design = cross_validation_design(results.folds, results.repeats, results.folds_source, recipe.seed)
    yield f"Every step that learns from data was repeated within each fold of {design}."
    if recipe.final is None:
        yield f"The final model, {final}, was the simplest within one standard error of the best {terms(results).loss}."
    else:
        yield f"The final model, {final}, was named in the recipe."


def _evaluation_methods(results: Results) -> Iterator[str]:
    if results.test_sets and results.recipe is not None:
        stored = results.predictor.harmoniser
        but = "Apart from that estimate of a new site, held" if stored and stored.new_site_patients else "Held"
        yield f"{but}-out patients took no part in fitting or in any choice."
    yield from _binary_measures(results) if results.predictor.outcome.kind == "binary" else endpoint_measures(results)
    if results.recipe is not None:
        yield (
            "Since folds share training patients, the intervals of cross-validated figures were widened by √2, and "
            f"that of a pooled {terms(results).concordance} was extended up to 0.5 if it lay below."
        )


def _binary_measures(results: Results) -> Iterator[str]:
    yield (
        "We assessed discrimination by the AUC with DeLong's 95% interval, calibration by its slope and intercept and "
        "the Brier score, and usefulness by decision curves. Sensitivity, specificity, predictive values and accuracy "
        "have Wilson's intervals."
    )
    if results.recipe is not None:
        yield (
            "Those of the average precision, F1 and the balanced and macro-averaged measures come from "
            f"{results.recipe.evaluation.bootstraps:,} bootstrap resamples."
        )


SECTION = Section(
    "performance",
    "Performance",
    "$meaning",
    blocks=[model_glossary, metric_listings, apparent_listings],
    verdicts={Aspect.DISCRIMINATION: _verdict},
    cautions={Concern.TRAINING: _caution},
    methods={MethodsStep.CHOICE: _choice_methods, MethodsStep.EVALUATION: _evaluation_methods},
)
