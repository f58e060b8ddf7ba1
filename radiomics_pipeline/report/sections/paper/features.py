"""The methods' sentences on the radiomic features: their extraction, harmonisation and selection."""

from collections.abc import Iterator

from radiomics_pipeline.predictor.origins import is_change, may_be_empty, most_missing
from radiomics_pipeline.recipe.protocol import RADIOMICS
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.sections.paper.additions import addition_methods
from radiomics_pipeline.runtime.phrases import counted, listed
from radiomics_pipeline.study.model_roles import ModelRole
from radiomics_pipeline.study.results import Results


def has_features(results: Results) -> bool:
    """Return whether radiomic features played any part in the run."""
    return "funnel" in results.tables or any(item.radiomic for item in results.predictor.inputs)


def feature_methods(results: Results) -> Iterator[str]:
    """Yield the sentences on how the features were measured and harmonised."""
    if has_features(results):
        yield from _extraction(results)
        yield from _harmonisation(results)


def _extraction(results: Results) -> Iterator[str]:
    if (protocol := results.predictor.extraction) is None:
        yield "Radiomic features were supplied as a table."
        return
    engine = "PyRadiomics" if protocol.engine == "pyradiomics" else "radiomics-pipeline, to PyRadiomics' definitions"
    images = listed(
        f"{name} ({wording.settings(options)})" if options else name
        for name, options in (protocol.parameters.get("imageType") or {"Original": {}}).items()
    )
    settings = wording.settings(protocol.parameters.get("setting") or {}) or "the defaults"
    yield f"Radiomic features were extracted with {engine}, from the image types {images} (settings: {settings})."
    families = protocol.parameters.get("featureClass")
    named = f"The families were {listed(families)}" if families else "All families of features were measured"
    yield f"{named}, and every other setting kept PyRadiomics' default."
    yield from addition_methods(protocol)
    inputs = results.fitted.sample.predictors if results.fitted else results.predictor.inputs
    sources = dict.fromkeys(item.source for item in inputs if item.source and not is_change(item))
    if supplied := [f"“{source}”" for source in sources if source not in (RADIOMICS, *protocol.added_sources)]:
        yield f"Further features were supplied as a table ({', '.join(supplied)})."


def _harmonisation(results: Results) -> Iterator[str]:
    combat, stored = results.recipe and results.recipe.combat, results.predictor.harmoniser
    if combat or stored:
        yield "Features were harmonised across sites by ComBat, fitted on training patients without their outcomes."
    if stored and stored.new_site_patients is not None:
        yield "For a site that training lacked, ComBat took its shift and scale from that site's own features."


def selection_methods(results: Results) -> Iterator[str]:
    """Yield the sentences on the way from the features to the rad-score."""
    if (funnel := results.tables.get("funnel")) is None:
        return
    settings, words = results.trained_by.rad_score, wording.terms(results)
    steps = [f"removal of those that were constant or over {settings.most_missing:.0%} missing"]
    if results.fitted and (empty := next(filter(may_be_empty, results.fitted.sample.predictors), None)):
        steps[0] += f" (for habitats, over {most_missing(empty, settings.most_missing):.0%})"
    if results.icc_filtered:
        readings = "perturbed copies of each case" if results.trained_by.perturbations else "readers"
        steps.insert(0, f"a filter on agreement between {readings} (ICC(2,1) > {settings.icc_limit:g})")
    if settings.screen_p is not None:
        steps.append(f"{words.screens[settings.screen]} (p < {settings.screen_p:g})")
    if settings.correlation_limit is not None:
        steps.append(f"pruning at a {settings.correlation.capitalize()} correlation of {settings.correlation_limit:g}")
    counts = funnel["features"].tolist()
    if counts[-2]:  # Otherwise nothing reached the LASSO.
        steps.append(
            f"a {words.lasso} on standardised values, with medians for any gaps, at lambda.{settings.rule} "
            f"(cross-validated in up to {settings.lasso_folds} folds)"
        )
    apart = ", apart for each region and source," if results.models_with(ModelRole.REGION_SCORE) else ""
    yield f"The {counted(counts[0], 'feature')} went{apart} through {listed(steps)}, which left {counts[-1] or 'none'}."
    if "rad-score" in results.tables:
        sums = "Each one's weighted sum is its" if apart else "Their weighted sum is the"
        yield f"{sums} rad-score; later stages learned from its cross-fitted values."
    elif counts[-1]:
        yield "Their weighted sum did not predict in patients that the LASSO had not seen, so no rad-score was used."
    else:
        yield "No rad-score resulted."
