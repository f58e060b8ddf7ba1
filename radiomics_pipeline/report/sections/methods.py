"""A methods text for a paper, from what ran."""

import platform
from collections.abc import Iterator
from importlib import metadata

from radiomics_pipeline.predictor import NOMOGRAM
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Prose
from radiomics_pipeline.report.sections.checks import check_methods
from radiomics_pipeline.report.sections.sites import site_methods
from radiomics_pipeline.report.sections.validation import validation_methods
from radiomics_pipeline.runtime.phrases import counted, listed
from radiomics_pipeline.study.model_roles import ModelRole
from radiomics_pipeline.study.results import CV, Results

_SCREENS = {"t-test": "Welch's t-test", "mann-whitney": "the Mann-Whitney test"}
_RESAMPLING = {"smoteenn": "SMOTEENN", "weighted": "weighted resampling"}
_CUTOFFS = {"youden": "maximised Youden's index on the out-of-fold risks", "prevalence": "was the training prevalence"}
_BOOSTERS = {"xgboost": ("xgboost", "xgboost-cpu"), "lightgbm": ("lightgbm",), "catboost": ("catboost",)}


def methods(results: Results) -> Iterator[Prose]:
    trained = CV in wording.evaluated_sets(results)
    steps = [
        _patients,
        _extraction,
        _harmonisation,
        *[_rad_score, _clinical, _learners, _choice] * trained,
        validation_methods,
        _evaluation,
        _software,
    ]
    yield Prose([" ".join(sentence for step in steps for sentence in step(results))])


def _patients(results: Results) -> Iterator[str]:
    sets = results.tables["sets"]
    sizes = listed(f"{wording.set_name(name)} ({wording.set_size(results, name)})" for name in sets["set"])
    data = "Synthetic data" if results.synthetic else "Data"
    yield f"{data} of {counted(sets['patients'].sum(), 'patient')} were analysed, in {sizes}."
    yield f"The event was {wording.event_name(results.predictor.outcome)}."
    if results.split_at_random:
        yield "The sets were drawn at random, stratified by outcome."
    if "rows" in sets:
        yield "A patient's rows stayed together in every split, and intervals allowed for their clustering."
    if results.predictor.average_repeats:
        yield "Any repeated results of a patient were averaged."
    if left_out := len(results.tables.get("left-out", ())):
        yield f"A further {left_out:,} could not be analysed."


def _extraction(results: Results) -> Iterator[str]:
    if (protocol := results.predictor.extraction) is None:
        if "funnel" in results.tables:
            yield "Radiomic features were supplied as a table."
        return
    engine = "PyRadiomics" if protocol.engine == "pyradiomics" else "radiomics-pipeline, to PyRadiomics' definitions"
    images = listed(
        f"{name} ({_settings(options)})" if options else name
        for name, options in (protocol.parameters.get("imageType") or {"Original": {}}).items()
    )
    settings = _settings(protocol.parameters.get("setting") or {}) or "the defaults"
    yield f"Radiomic features were extracted with {engine}, from the image types {images} (settings: {settings})."


def _harmonisation(results: Results) -> Iterator[str]:
    combat, stored = results.recipe and results.recipe.combat, results.predictor.harmoniser
    if combat or stored:
        yield "Features were harmonised across sites by ComBat, fitted on training patients without their outcomes."
    if stored and stored.new_site_patients is not None:
        yield "For a site that training lacked, ComBat took its shift and scale from that site's own features."


def _rad_score(results: Results) -> Iterator[str]:
    if (funnel := results.tables.get("funnel")) is None:
        return
    settings = results.trained_by.rad_score
    steps = [f"removal of those that were constant or over {settings.most_missing:.0%} missing"]
    if results.icc_filtered:
        readings = "perturbed copies of each case" if results.trained_by.perturbations else "readers"
        steps.insert(0, f"a filter on agreement between {readings} (ICC(2,1) > {settings.icc_limit:g})")
    if settings.screen_p is not None:
        steps.append(f"{_SCREENS[settings.screen]} (p < {settings.screen_p:g})")
    if settings.correlation_limit is not None:
        steps.append(f"pruning at a {settings.correlation.capitalize()} correlation of {settings.correlation_limit:g}")
    steps.append(f"a binomial LASSO at lambda.{settings.rule}, cross-validated in up to {settings.lasso_folds} folds")
    first, *_, last = [*funnel["features"], funnel["features"].iloc[-1]]
    yield f"The {counted(first, 'feature')} went through {listed(steps)}, which left {last:,}."
    if "rad-score" in results.tables:
        yield "Their weighted sum is the rad-score; later stages learned from its cross-fitted values."
    else:
        yield "No rad-score resulted."


def _clinical(results: Results) -> Iterator[str]:
    recipe, settings = results.trained_by, results.trained_by.clinical
    if derived := [*recipe.derived, *(f"the {extra} set" for extra in recipe.extras)]:
        yield f"Where the tables allowed, further columns were derived: {listed(derived)}."
    if results.models_with(ModelRole.CLINICAL):
        filled = "training medians or commonest levels"
        if settings.imputation == "knn" and recipe.keep_rows:
            filled = f"values from the {settings.neighbours} nearest neighbours (categories: the commonest level)"
        yield f"Clinical variables over {settings.most_missing:.0%} missing were dropped, and gaps took {filled}."
        if settings.log_above_skewness is not None:
            yield f"Non-negative variables with a skewness over {settings.log_above_skewness:g} entered as logarithms."
        if settings.selection == "bic":
            yield (
                f"Where there were over {settings.most_inputs} inputs or under {settings.events_per_coefficient:g} "
                "events per coefficient, the nomogram's variables were chosen by forward steps on the BIC."
            )
        else:
            yield f"Univariable, then multivariable, regression (p < {settings.selection_p:g}) chose the variables."
    if inputs := wording.input_names(results, NOMOGRAM):
        firth = ", with Firth's correction," if results.firth_corrected else ""
        yield f"The nomogram is a logistic regression{firth} on {listed(inputs)}."
    if results.models_with(ModelRole.BLEND):
        parts = []
        if results.models_with(ModelRole.CLINICAL):
            parts.append("the usable clinical variables, under a shrinking Student's t prior")
        if "funnel" in results.tables:
            parts.append("the cross-fitted mean of a ridge and a LASSO on the features' ranks")
        yield f"The blend is a logistic regression on {', and on '.join(parts)}."


def _learners(results: Results) -> Iterator[str]:
    learners, selection = results.trained_by.learners, results.trained_by.selection
    if not (used := [name for name in learners.use if name in results.models]):
        return
    steps = {
        "the nomogram's selection": selection.start == "nomogram",
        "leaving out derived columns": selection.start == "measured",
        f"pruning at a correlation of {selection.correlation_limit}": selection.correlation_limit is not None,
        f"L1-penalised logistic regression (C = {selection.l1_c})": selection.l1_c is not None,
        "keeping those above the median mean absolute SHAP value": selection.shap_above_median,
        "ranking by SHAP values": bool(selection.top_k),
    }
    how = [step for step, ran in steps.items() if ran]
    count = counted(results.tables["learner-funnel"]["inputs"].iloc[-1], "input")
    named = listed(f"{n} ({_settings(learners.options[n])})" if learners.options.get(n) else n for n in used)
    yield f"We fitted {named} on {count}{f', left after {listed(how)}' if how else ''}."
    if learners.resampling:
        yield f"Training patients alone were balanced by {_RESAMPLING[learners.resampling]}."
    if learners.search and "tuned" in results.tables:
        yield f"Settings were tuned by random search ({learners.search.draws} draws, {learners.search.folds} folds)."
    yield "Risks were recalibrated on out-of-fold predictions, except those of unweighted logistic regression."
    if ensembles := [name for name in learners.ensembles if name in results.models]:
        yield f"The learners were combined by {listed(ensembles)}."


def _choice(results: Results) -> Iterator[str]:
    recipe, final = results.trained_by, results.predictor.final
    repeats = f"{recipe.design.repeats} repeats of " * (recipe.design.repeats > 1)
    yield (
        f"Every step that learns from data was repeated within each fold of {repeats}stratified {results.folds}-fold "
        f"cross-validation of the training set (seed {recipe.seed})."
    )
    if recipe.final is None:
        yield f"The final model, {final}, was the simplest within one standard error of the best log loss."
    else:
        yield f"The final model, {final}, was named in the recipe."
    rule = _CUTOFFS.get(str(recipe.evaluation.cutoff), "was set in the recipe")
    yield f"Its cut-off, a risk of {wording.percent(results.predictor.model(final).cutoff)}, {rule}."
    if "splits" in results.tables:
        yield f"The whole study was repeated with the seeds {listed(map(str, recipe.design.split_seeds))}."
    yield f"Bootstrap intervals used {recipe.evaluation.bootstraps:,} resamples."


def _evaluation(results: Results) -> Iterator[str]:
    if results.test_sets and results.recipe is not None:
        stored = results.predictor.harmoniser
        but = "Apart from that estimate of a new site, held" if stored and stored.new_site_patients else "Held"
        yield f"{but}-out patients took no part in fitting or in any choice."
    yield (
        "We assessed discrimination by the AUC with DeLong's 95% interval, calibration by its slope and intercept and "
        "the Brier score, and usefulness by decision curves."
    )
    if results.recipe is not None:
        yield (
            "Since folds share training patients, the intervals of cross-validated figures were widened by √2, and "
            "that of a pooled AUC was extended up to 0.5 if it lay below."
        )
    if len(results.tables.get("comparisons", ())):
        test = "DeLong's paired test" if results.test_sets else "the corrected resampled t-test"
        yield f"AUCs were compared by {test}, with Holm's correction."
    yield from site_methods(results)
    yield from check_methods(results)


def _software(results: Results) -> Iterator[str]:
    names = ["numpy", "scipy", "scikit-learn", *(name for model in results.models for name in _BOOSTERS.get(model, ()))]
    versions = [f"{name} {found.version}" for name in names for found in [*metadata.distributions(name=name)][:1]]
    yield (
        f"The analysis used radiomics-pipeline {metadata.version('radiomics-pipeline')} on Python "
        f"{platform.python_version()}, with {listed(versions)}. The model's fingerprint is "
        f"{results.predictor.fingerprint}."
    )


def _settings(settings: dict[str, object]) -> str:
    return ", ".join(f"{key} {value}" for key, value in settings.items())
