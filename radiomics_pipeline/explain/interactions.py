"""How pairs of inputs act together: Shapley interaction values and Friedman's H."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from radiomics_pipeline.explain.game import Game, coalitions, most_exact_players, order_shares, shapley_weights
from radiomics_pipeline.predictor import Model, Values
from radiomics_pipeline.predictor.background import Background
from radiomics_pipeline.predictor.inputs import design_matrix
from radiomics_pipeline.predictor.record import Floats

MOST_INPUTS = 10
# A joint effect that varies by less, in log-odds, is rounding.
_NO_EFFECT = 1e-9


@dataclass(frozen=True)
class Interactions:
    """How each pair of a model's inputs acts together."""

    inputs: tuple[str, ...]
    values: Floats  # [patients, inputs, inputs]: half of a pair's effect on either side, and main effects between
    friedman_h: Floats  # [inputs, inputs]; 0 for a pair that merely adds up


def interactions(
    model: Model, background: Background, values: Values, count: int, *, among: Sequence[str]
) -> Interactions:
    """Exact, for as many of the first of `among` as is affordable. The model's other inputs play as one."""
    affordable = most_exact_players(model)
    names = list(among[: min(MOST_INPUTS, affordable - (len(model.codings) > affordable))])
    player_of = np.array([names.index(name) if name in names else len(names) for name in model.input_names], dtype=int)
    game, players = Game(model, background, player_of), len(set(player_of))
    worth = np.array([game.all_values(patient) for patient in design_matrix(model.codings, values, count)])

    held, shares = coalitions(players), order_shares(max(players - 1, 0))
    effects, h = np.zeros((count, players, players)), np.zeros((players, players))
    # A coalition's value is the partial dependence on its players.
    dependence = worth - worth.mean(axis=0)
    for i, j in combinations(range(players), 2):
        others = np.flatnonzero(~held[:, i] & ~held[:, j])
        a, b = 1 << i, 1 << j
        synergy = worth[:, others | a | b] - worth[:, others | a] - worth[:, others | b] + worth[:, others]
        effects[:, i, j] = effects[:, j, i] = synergy @ shares[held[others].sum(axis=1)] / 2
        if (joint := dependence[:, a | b].std()) > _NO_EFFECT:
            h[i, j] = h[j, i] = (dependence[:, a | b] - dependence[:, a] - dependence[:, b]).std() / joint
    effects[:, range(players), range(players)] = worth @ shapley_weights(players) - effects.sum(axis=2)
    shown = slice(len(names))
    return Interactions(tuple(names), effects[:, shown, shown], h[shown, shown])
