"""Interventional Shapley values of a model's inputs, and of the learners within a stack."""

from dataclasses import dataclass, field

import numpy as np

from radiomics_pipeline.explain.game import Game, most_exact_players, shapley_weights
from radiomics_pipeline.explain.outputs import sums_log_odds
from radiomics_pipeline.predictor import Linear, Model, Predictor, Values
from radiomics_pipeline.predictor.background import Background
from radiomics_pipeline.predictor.inputs import column_spans, design_matrix
from radiomics_pipeline.predictor.links import Link, LogisticLink
from radiomics_pipeline.predictor.parts import Stack
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError

# Where the link holds the thresholds or the baseline, a score is relative to the training patients' mean.
LOG_ODDS, RELATIVE_LOG_ODDS, LOG_HAZARD = "log-odds", "relative log-odds", "log relative hazard"
_SCALES = {"logistic": LOG_ODDS, "thresholds": RELATIVE_LOG_ODDS, "survival": LOG_HAZARD}


@dataclass(frozen=True)
class Explanation:
    """`base` and a patient's Shapley values add up to the patient's score: the log-odds, for a binary outcome."""

    inputs: tuple[str, ...]
    values: Floats  # [patients, inputs], as given: a category is its position among the levels, and NaN is missing
    shapley: Floats  # [patients, inputs]
    base: float  # the background's mean
    link: Link = field(default_factory=LogisticLink)
    exact: bool = True  # otherwise estimated from seeded samples

    @property
    def scale(self) -> str:
        """What the score, and so each Shapley value, is measured in."""
        return _SCALES[self.link.kind]

    @property
    def risk(self) -> Floats:
        """Each patient's risk of the main endpoint, from the base value and the Shapley values."""
        return self.link.risk(self.base + self.shapley.sum(axis=1))

    @property
    def importance(self) -> Floats:
        """Each input's mean absolute Shapley value."""
        return np.abs(self.shapley).mean(axis=0)

    @property
    def ranking(self) -> np.ndarray:
        """The inputs' positions, most important first."""
        return np.argsort(-self.importance, kind="stable")


def explain(predictor: Predictor, model_name: str, values: Values, count: int) -> Explanation:
    """`values` is what `prepare` returns, for `count` patients."""
    if predictor.background is None:
        raise InputError("The model file holds no summary of its training patients to explain against. Train it again.")
    return explain_model(predictor.model(model_name), predictor.background, values, count)


def explain_model(model: Model, background: Background, values: Values, count: int) -> Explanation:
    """The Shapley values of the model's inputs for `count` patients, against the background."""
    names, players = tuple(model.input_names), len(model.codings)
    given = np.column_stack([np.empty((count, 0)), *(values[name] for name in names)])
    design, shapley = design_matrix(model.codings, values, count), np.zeros((count, players))
    if isinstance(model.part, Linear):
        centre = background.weights @ design_matrix(model.codings, background.values, len(background.weights))
        terms = (design - centre) * model.part.weights
        for player, span in enumerate(column_spans(model.codings)):
            shapley[:, player] = terms[:, span].sum(axis=1)
        return Explanation(names, given, shapley, float(model.part.score(centre)), model.link)

    game, base = Game(model, background, np.arange(players)), np.nan
    if players <= most_exact_players(model):
        weights = shapley_weights(players)
        for at, patient in enumerate(design):
            worth = game.all_values(patient)
            base, shapley[at] = worth[0], (worth - worth[0]) @ weights
        return Explanation(names, given, shapley, float(base), model.link)
    for at, patient in enumerate(design):
        base, shapley[at] = game.sample(patient)
    return Explanation(names, given, shapley, base, model.link, exact=sums_log_odds(model.part))


def explain_learners(model: Model, background: Background, values: Values, count: int) -> Explanation:
    """Of a stack. The inputs are its learners, and the values their risks. The base is that of `explain_model`."""
    stack = model.part
    if not isinstance(stack, Stack):
        raise TypeError(f"Only a stack has learners to explain, and this is of kind {stack.kind}.")
    risks = np.column_stack(stack.member_risks(design_matrix(model.codings, values, count)))
    rows = design_matrix(model.codings, background.values, len(background.weights))
    centre = background.weights @ stack.meta_inputs(np.column_stack(stack.member_risks(rows)))
    shapley = (stack.meta_inputs(risks) - centre) * stack.meta.weights
    return Explanation(tuple(stack.members), risks, shapley, float(stack.meta.score(centre)), model.link)
