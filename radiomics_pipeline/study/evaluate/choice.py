"""The final model and the cut-offs, chosen from the training patients alone."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from radiomics_pipeline.learn.fitting import Fit
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.outcome import Outcome, Rows
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.predictor import NOMOGRAM
from radiomics_pipeline.predictor.parts.combined import HardVote
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.stats.metrics.roc import youden_cutoff
from radiomics_pipeline.stats.metrics.variance import error_of_means
from radiomics_pipeline.stats.survival.log_rank import best_cut
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet, Risks
from radiomics_pipeline.study.model_roles import HARD_VOTE, describe_models

# A cut-off stands this far from a risk that patients share, so that rounding error cannot part them.
_ROUNDING = 1e-9


def check_final(fit: Fit, recipe: Recipe, *, saved: bool = True) -> None:
    """Refuse a recipe whose `final` was not fitted, or is to be `saved` and cannot be."""
    if recipe.final is not None and recipe.final not in fit.models:
        raise InputError(
            f"The run names {recipe.final} as final, but these tables give only {', '.join(fit.models)}. "
            "Name one of those with --final."
        )
    if not saved:
        return
    if recipe.final is not None and not fit.models[recipe.final].part.can_be_saved:
        raise InputError(
            f"The run names {recipe.final} as final, but an estimator of yours in it could not be exported with its "
            "own risks, so it can only be compared. Name another model as final."
        )
    if recipe.final in fit.unsavable:
        raise InputError(
            f"The run names {recipe.final} as final, which predicts from the training patients' own rows. "
            "Let the saved model hold them with --keep-rows, or name another model with --final."
        )


def choose(folds: PredictionSet, training: Sample, fit: Fit, recipe: Recipe) -> Choices:
    """Choose the final model, the best learner and each model's cut-off, from the out-of-fold risks."""
    risks = {model: np.array([repeat[model] for repeat in folds.repeats]) for model in folds.risks}
    learners = [model for model in risks if model in recipe.learners.names]
    return Choices(
        final=recipe.final or final_model(folds.outcome, folds.clusters, folds.repeats, fit.unsavable),
        final_was_chosen=recipe.final is None,
        cutoffs=_cutoffs(training, fit, recipe.evaluation.cutoff, folds.repeats),
        compared=describe_models(list(fit.models), region_scores=fit.region_models, kind=folds.outcome.labels.kind),
        best_learner=max(learners, key=lambda model: _mean_auc(folds.outcome, list(risks[model])), default=None),
        cut_by_log_rank=recipe.evaluation.cutoff == "log-rank",
    )


def named_choices(training: Sample, fit: Fit, recipe: Recipe) -> Choices:
    """Return the choices of a recipe that names its final model, and whose cut-off needs no out-of-fold risks."""
    assert recipe.final is not None
    return Choices(recipe.final, final_was_chosen=False, cutoffs=_cutoffs(training, fit, recipe.evaluation.cutoff, []))


def _cutoffs(training: Sample, fit: Fit, rule: str | float, repeats: Sequence[Risks]) -> dict[str, float]:
    """Return each model's cut-off for the main endpoint's risk. For survival, the median stands in for Youden's."""
    outcome = training.outcome
    main = outcome.at(outcome.endpoints[0])
    if rule == "log-rank":
        assert isinstance(outcome, Survival)
        cutoffs = {model: _log_rank_cutoff(outcome, risks) for model, risks in fit.risks(training).items()}
    elif rule != "youden":
        cutoff = np.average(main.reached, weights=main.weights) if rule == "prevalence" else rule
        cutoffs = dict.fromkeys(fit.models, float(cutoff))
    elif outcome.labels.kind == "survival":
        cutoffs = {model: median_cutoff(outcome.main_risk(risks)) for model, risks in fit.risks(training).items()}
    else:
        y = np.tile(main.unweighted(), len(repeats))
        cutoffs = {
            model: youden_cutoff(y, np.concatenate([outcome.main_risk(risks[model]) for risks in repeats]))
            for model in fit.models
        }
    return cutoffs | _majorities(fit)


def median_cutoff(risk: Floats) -> float:
    """Return the cut-off that those above the median reach. Those at the median reach it only if none is above.

    >>> [round(median_cutoff(np.array(risk)), 3) for risk in ([0.1, 0.2, 0.4, 0.9], [0.1, 0.3, 0.3, 0.9])]
    [0.3, 0.3]
    """
    median = float(np.median(risk))
    return median + _ROUNDING if risk.max() > median + _ROUNDING else max(median - _ROUNDING, 0)


def _log_rank_cutoff(outcome: Survival, prediction: Floats) -> float:
    """Return the cut-off that parts the patients' survival most, or the median if none leaves a tenth on each side."""
    risk = outcome.main_risk(prediction)
    cut = best_cut(outcome.time, outcome.event, risk).cut
    return median_cutoff(risk) if np.isnan(cut) else float(cut + risk[risk > cut].min()) / 2


def _majorities(fit: Fit) -> dict[str, float]:
    """Out-of-fold shares are rounded, and must still reach the majority."""
    return {name: m.part.majority - _ROUNDING for name, m in fit.models.items() if isinstance(m.part, HardVote)}


def final_model(
    outcome: Outcome, groups: Rows | None, repeats: Sequence[Mapping[str, Floats]], unsavable: Collection[str]
) -> str:
    """Return the model that a study would choose from these out-of-fold risks."""
    eligible = [model for model in repeats[0] if model != HARD_VOTE and model not in unsavable]
    return choose_final(outcome, {model: np.array([risks[model] for risks in repeats]) for model in eligible}, groups)


def choose_final(outcome: Outcome, risks: Mapping[str, Floats], groups: Rows | None = None) -> str:
    """Return the first, and so the simplest, model whose loss is within one standard error of the best.

    The error is that of the difference between the two, since both are scored on the same patients. Each model's
    risks are [repeats, patients], and a patient's loss is the mean over the repeats.
    """
    losses = {name: np.mean([outcome.loss(risk) for risk in repeats], axis=0) for name, repeats in risks.items()}
    best = min(losses.values(), key=np.mean)
    excess = {name: loss - best for name, loss in losses.items()}
    one_stratum = np.zeros(len(outcome))
    chosen = next(name for name, more in excess.items() if more.mean() <= error_of_means(more, one_stratum, groups))
    return NOMOGRAM if np.array_equal(risks[chosen], risks[NOMOGRAM]) else chosen


def _mean_auc(outcome: Outcome, repeats: Sequence[Floats]) -> float:
    return float(np.mean([outcome.concordance(risk).value for risk in repeats]))
