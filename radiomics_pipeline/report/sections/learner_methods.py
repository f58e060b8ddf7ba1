"""The methods text's sentences on how the learners were fitted and combined."""

from collections.abc import Iterator

from radiomics_pipeline.recipe.estimators import as_text
from radiomics_pipeline.recipe.learners import GREEDY_ROUNDS, MOST_NESTED_FOLDS, LearnerSettings
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.terms import Terms
from radiomics_pipeline.runtime.phrases import listed

_RESAMPLING = {"smote": "SMOTE", "smoteenn": "SMOTEENN", "weighted": "weighted resampling"}


def named_learners(learners: LearnerSettings) -> str:
    """List the learners, each with the recipe's options or as the user's estimator."""
    given = {name: wording.settings(learners.options.get(name, {})) for name in learners.use}
    given |= {name: as_text(estimator) for name, estimator in learners.custom.items()}
    return listed(f"{name} ({text})" if text else name for name, text in given.items())


def fitting_sentences(
    learners: LearnerSettings, terms: Terms, *, on_features: bool = False, kind: str = "binary"
) -> Iterator[str]:
    """Yield what was done about balance, tuning, recalibration and ensembles, for this kind of outcome."""
    if kind != "binary":
        yield from _form_sentences(learners, terms, kind)
    if learners.resampling:
        yield f"Training patients alone were balanced by {_RESAMPLING[learners.resampling]}."
    if learners.class_weight:
        yield "In fitting the learners, patients were weighted so that both outcomes counted equally."
    searched = [one.name for one in learners.chosen if set(one.space) - set(learners.options_of(one))]
    if (search := learners.search) and searched:
        whose = f"The settings of {listed(searched)}" if len(searched) < len(learners.names) else "Settings"
        yield f"{whose} were tuned by random search ({search.draws} draws, {search.folds} folds)."
        if learners.recalibrate or {"greedy", "stacking"} & set(learners.ensembles):
            folds = min(search.folds, MOST_NESTED_FOLDS)
            yield f"For each fold of the out-of-fold risks, the search was repeated without that fold ({folds} folds)."
    exempt = [one.name for one in learners.chosen if not learners.recalibrates(one, on_features=on_features, kind=kind)]
    if not learners.recalibrate:
        yield "The learners' risks were not recalibrated."
    elif not exempt:
        yield "Risks were recalibrated on out-of-fold predictions."
    elif search or len(exempt) < len(learners.names):
        yield f"Risks were recalibrated on out-of-fold predictions, except those of {listed(exempt)} at its defaults."
    if learners.ensembles:
        yield f"The learners were combined by {listed(learners.ensembles)}."
        yield from _ensemble_sentences(learners, terms)


def _form_sentences(learners: LearnerSettings, terms: Terms, kind: str) -> Iterator[str]:
    """What the learners are for an outcome that is not binary."""
    if "logistic" in learners.use:
        yield f"The linear learner, named logistic, was a ridge {terms.regression}."
    if "xgboost" in learners.use:
        yield f"XGBoost maximised the likelihood of a {terms.regression}."
    if "soft-vote" in learners.ensembles:
        yield "The soft vote's score was the logit of the mean of the learners' logistic-transformed scores."
    baseline = "baseline hazard was" if kind == "survival" else "thresholds were"
    yield f"Each learner's {baseline} fitted to its out-of-fold scores."


def _ensemble_sentences(learners: LearnerSettings, terms: Terms) -> Iterator[str]:
    if learners.vote_weights:
        weights = listed(f"{learners.vote_weights.get(name, 1):g} for {name}" for name in learners.names)
        yield f"The votes' weights were {weights}."
    if "hard-vote" in learners.ensembles:
        rule = "risk was above the training prevalence" if learners.recalibrate else "own prediction was the event"
        yield f"In the hard vote, a learner voted for the event where its {rule}."
    if "greedy" in learners.ensembles:
        yield (
            f"Greedy ensemble selection drew learners with replacement, for up to {GREEDY_ROUNDS} rounds, to minimise "
            f"the {terms.loss} of their mean out-of-fold risk."
        )
    if "stacking" in learners.ensembles:
        given, meta = learners.meta_learner, learners.meta
        own = not isinstance(given, str | None)
        name = as_text(given) if own else given or f"a ridge {terms.regression}"
        seen = (
            f"out-of-fold {'predictions' if own else terms.scale}{' and their inputs' if learners.passthrough else ''}"
        )
        after = ", and then recalibrated" if learners.recalibrate and meta and not meta.calibrated else ""
        yield f"The stack's meta-learner was {name}, fitted to the learners' {seen}{after}."
