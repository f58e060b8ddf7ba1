"""A fit to the predictor that is saved: two models, and only what they need."""

import datetime
from collections.abc import Sequence

from radiomics_pipeline.explain import summarise
from radiomics_pipeline.learn.fitting import Fit
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.outcome import Outcome
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.predictor import NOMOGRAM, Input, Predictor
from radiomics_pipeline.predictor.inputs import with_gaps
from radiomics_pipeline.predictor.model import ingredients, lineage
from radiomics_pipeline.predictor.parts import as_saved
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.steps.preparing import limited
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.study.cohort import Cohort, head_count, is_synthetic
from radiomics_pipeline.study.evaluate.chance import predicting_models
from radiomics_pipeline.study.evaluate.performance import performance_of
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet
from radiomics_pipeline.study.known.learning import learn_known_range
from radiomics_pipeline.study.known.outlines import ScanFacts


def pack(
    fit: Fit,
    choices: Choices,
    sets: Sequence[PredictionSet],
    cohort: Cohort,
    training: Sample,
    recipe: Recipe,
    scans: ScanFacts,
) -> Predictor:
    """Return the final model and the nomogram, with the inputs and the steps that they need.

    Their performance is that in the largest test set among `sets`, or in cross-validation if none was held out.
    """
    final, cutoffs = choices.final, choices.cutoffs
    measured_in = max(sets, key=lambda scored: (not scored.cross_validated, len(set(scored.groups))))
    kept = dict.fromkeys([final, NOMOGRAM])
    fitted = fit.models | {
        name: fit.regressions[name].with_covariance(training.groups) for name in kept if name in fit.regressions
    }
    parts = {name: as_saved(fit.models[name].part) for name in kept}
    models = {name: fitted[name].model_copy(update={"cutoff": cutoffs[name], "part": parts[name]}) for name in kept}
    named = [name for model in models.values() for name in model.input_names]
    named += fit.imputer.inputs if fit.imputer else ()
    used = set(lineage(named, ingredients(training.derived, fit.rad_scores)))
    harmoniser = fit.harmoniser.keeping(used) if fit.harmoniser else None
    used.update([harmoniser.site] if harmoniser else ())
    scores = [score for score in fit.rad_scores if score.name in used]
    values = fit.values(training)
    known = training.values | limited(training.values, fit.limits)
    inputs = [*(Input(name=score.name, radiomic=True) for score in scores), *training.inputs]
    predicting = predicting_models(sets, choices)
    patients, events = head_count(training.outcome, training.groups)
    predictor = Predictor(
        outcome=training.outcome.labels,
        about=cohort.about,
        inputs=tuple(_described(item, values[item.name], known.get(item.name)) for item in inputs if item.name in used),
        average_repeats=recipe.tables.repeated == "average",
        missing=cohort.missing,
        limits=fit.limits.keeping(used) if fit.limits else None,
        imputer=fit.imputer,
        harmoniser=harmoniser,
        derived=tuple(column for column in training.derived if column.name in used),
        rad_scores=tuple(scores),
        models=models,
        final=final,
        performance=performance_of(
            measured_in,
            {name: cutoffs[name] for name in kept},
            final,
            predicting,
            by_youden=recipe.evaluation.cutoff == "youden",
        ),
        background=summarise(models.values(), training.inputs, values, training.groups),
        extraction=cohort.gathered.extraction,
        evaluation=recipe.evaluation,
        patients=patients,
        events=events,
        mean_event_time=_mean_event_time(training.outcome),
        trained=datetime.date.today(),
        synthetic=is_synthetic(cohort.labels),
    )
    return predictor.model_copy(update={"known": learn_known_range(predictor, training, values, scans)})


def _mean_event_time(outcome: Outcome) -> float | None:
    """It is rounded, so that it is no patient's own time."""
    if not isinstance(outcome, Survival):
        return None
    return float(f"{outcome.time[outcome.events()].mean():.2g}") or None


def _described(item: Input, values: Floats, given: Floats | None) -> Input:
    return item.ranging_over(values).summarising(with_gaps(values, given))
