"""What evaluation takes: patients with their risks, and the choices made in training. Nothing here is fitted."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from radiomics_pipeline.outcomes.outcome import Mask, Outcome, Rows
from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.estimate import Estimate
from radiomics_pipeline.stats.metrics.bootstrap import Bootstrap
from radiomics_pipeline.stats.metrics.dependence import widened
from radiomics_pipeline.study.model_roles import HARD_VOTE, ComparedModel
from radiomics_pipeline.study.results import CV, CV_SELECTED

Risks = Mapping[str, Floats]  # by model


@dataclass(frozen=True)
class PredictionSet:
    """One set of patients under every model."""

    name: str
    labels: pd.DataFrame  # ID, and source if tables were stacked
    outcome: Outcome
    groups: Rows  # rows of one patient share a number
    repeats: Sequence[Risks]  # one, except in repeated cross-validation
    folds: Sequence[Rows] = ()  # in cross-validation, each row's fold in each repeat
    rankings: frozenset[str] = frozenset({HARD_VOTE})  # models whose scores are not risks
    draws: int = 1000  # of the bootstrap
    seed: int = 0
    cross_validated: bool = False  # each patient helped to train the models that scored others
    fold_names: Sequence[int | str] = ()  # as the user's column has them

    @property
    def risks(self) -> Risks:
        """Each model's risks in the first repeat."""
        return self.repeats[0]

    @cached_property
    def clusters(self) -> Rows | None:
        """The groups if any patient has several rows, and otherwise None."""
        return self.groups if len(np.unique(self.groups)) < len(self.groups) else None

    @cached_property
    def bootstrap(self) -> Bootstrap:
        """The resamples of patients that all of this set's bootstrap intervals share."""
        return Bootstrap(self.groups, draws=self.draws, seed=self.seed)

    @property
    def judged_endpoints(self) -> list[str]:
        """The endpoints at which these patients were followed well enough for figures and curves."""
        return [name for name in self.outcome.endpoints if self.outcome.at(name).can_be_judged(self.clusters)]

    def summary(self, repeats: Iterable[Estimate], least: float = -inf, most: float = inf) -> Estimate:
        """Average a figure's estimates over the repeats. In cross-validation, the interval allows for the dependence.

        `least` and `most` bound the values that the figure can take.
        """
        mean = Estimate(*np.mean(list(repeats), axis=0).tolist())
        return widened(mean, least, most) if self.cross_validated else mean

    def risks_at(self, endpoint: str, model: str) -> list[Floats]:
        """Return the model's risks of one of the outcome's endpoints, in each repeat."""
        return [self.outcome.risk_at(endpoint, risks[model]) for risks in self.repeats]

    def called(self, model: str, cutoff: float) -> Mask:
        """Return whose risk of the main endpoint reaches the cut-off, in the first repeat."""
        return self.outcome.main_risk(self.risks[model]) >= cutoff

    def columns(self, model: str, repeat: int = 0) -> dict[str, NDArray[np.generic]]:
        """Return the outcomes and one model's predictions, as a table lists them."""
        return {**self.outcome.as_columns(), **self.outcome.labels.prediction_columns(self.repeats[repeat][model])}

    def fold_labels(self, repeat: int = 0) -> pd.api.extensions.ExtensionArray:
        """Return each row's fold as tables name it: as the user's column does, or else counted from 1."""
        folds = self.folds[repeat]
        return pd.array(np.array(self.fold_names)[folds] if self.fold_names else folds + 1)

    def by_fold(self, model: str) -> Iterator[tuple[Outcome, Floats]]:
        """Yield the outcomes and the model's risks in each fold of each repeat."""
        for risks, folds in zip(self.repeats, self.folds, strict=True):
            for fold in np.unique(folds):
                yield self.outcome.take(folds == fold), risks[model][folds == fold]

    def take(self, rows: Mask, model: str) -> PredictionSet:
        """Return some of the patients, under one of the models."""
        return replace(
            self,
            labels=self.labels[rows],
            outcome=self.outcome.take(rows),
            groups=self.groups[rows],
            repeats=[{model: risks[model][rows]} for risks in self.repeats],
            folds=[folds[rows] for folds in self.folds],
        )


@dataclass(frozen=True)
class Choices:
    """What training settled."""

    final: str
    final_was_chosen: bool  # and not named by the recipe
    cutoffs: Mapping[str, float] = field(default_factory=dict)
    best_learner: str | None = None  # by cross-validated AUC
    compared: Mapping[str, ComparedModel] = field(default_factory=dict)  # each model's role, simplest first
    cut_by_log_rank: bool = False  # the cut-offs are those that part the training patients' survival most

    def listings(self, scored: PredictionSet) -> Iterator[tuple[str, str, str]]:
        """Yield, for each model that a table lists: its name there, the set's name there, and the model itself."""
        yield FINAL, self.final_set(scored), self.final
        for model in scored.risks:
            yield model, scored.name, model

    def final_set(self, scored: PredictionSet) -> str:
        """Return the set's name for the final model, which says so if that model was chosen on these same folds."""
        return CV_SELECTED if scored.name == CV and self.final_was_chosen else scored.name
