"""A model as a game: a coalition's players take the patient's values, and the others a background row's."""

from functools import cached_property
from math import comb

import numpy as np

from radiomics_pipeline.explain.outputs import effort, log_odds, singles
from radiomics_pipeline.predictor import Linear, Model
from radiomics_pipeline.predictor.background import Background
from radiomics_pipeline.predictor.inputs import design_matrix
from radiomics_pipeline.predictor.parts import MetaStack, Single, Trees
from radiomics_pipeline.predictor.record import Floats

# For one patient and background row, in the units of `effort`. It covers a stack of six forests on 14 inputs.
_AFFORDABLE = 300_000
# With so few players, sampling would visit more coalitions than there are.
_ALWAYS_EXACT = 8
_FEWEST_ORDERS, _MOST_ORDERS = 8, 32
_SEED = 0
_CELLS_A_CALL = 2**18


def most_exact_players(model: Model) -> int:
    """The most inputs for which every coalition can be afforded. Beyond that, coalitions are sampled."""
    return max(_ALWAYS_EXACT, int(np.log2(_AFFORDABLE / _effort(model))))


def patient_effort(model: Model) -> float:
    """Roughly the time that Shapley values take for one patient and background row, in tens of nanoseconds."""
    players = len(model.codings)
    return _effort(model) * (2**players if players <= most_exact_players(model) else _orders(model) * (players + 1))


def coalitions(players: int) -> np.ndarray:
    """Shape [2 ** players, players]: coalition c holds the players whose bits are set in c."""
    return (np.arange(2**players)[:, None] >> np.arange(players) & 1).astype(bool)


def order_shares(players: int) -> Floats:
    """By a coalition's size, the share of orders in which just it precedes a given player. It ends with a 0."""
    return np.array([*(1 / (players * comb(players - 1, size)) for size in range(players)), 0])


def shapley_weights(players: int) -> Floats:
    """What turns the coalitions' values into Shapley values, by a matrix product."""
    held, shares = coalitions(players), order_shares(players)
    sizes = held.sum(axis=1, keepdims=True)
    return np.where(held, shares[sizes - 1], -shares[sizes])


class Game:
    """`player_of` numbers the model's inputs from 0. Inputs with one number join and leave together."""

    def __init__(self, model: Model, background: Background, player_of: np.ndarray) -> None:
        self._model, self._singles, self._weights = model, singles(model.part), background.weights
        self._players = int(player_of.max(initial=-1)) + 1
        self._owners = np.repeat(player_of, np.array([coding.width for coding in model.codings], dtype=int))
        self._rows = design_matrix(model.codings, background.values, len(background.weights))
        self._walkers = {}
        for at, single in enumerate(self._singles):
            if isinstance(single, Trees):
                from radiomics_pipeline.explain.walking import Walker

                self._walkers[at] = Walker(single, self._owners, self._players, self._rows)

    def all_values(self, patient: Floats) -> Floats:
        """The mean log-odds of each of `coalitions`, for a row of the design matrix."""
        outputs = [
            self._walkers[at].all_sums(patient) if at in self._walkers else self._outputs(single, patient, self._all)
            for at, single in enumerate(self._singles)
        ]
        return self._weights @ log_odds(self._model.part, outputs)

    def sample(self, patient: Floats) -> tuple[float, Floats]:
        """The base and Shapley values, from random orders of the players. Along each order, the gains add up."""
        walked = {at: walker.sums_along(patient, self._turns) for at, walker in self._walkers.items()}
        outputs = [
            walked[at][0] if at in walked else self._outputs(single, patient, self._along)
            for at, single in enumerate(self._singles)
        ]
        values = log_odds(self._model.part, outputs)
        gains = self._gains(values)
        shapley = self._weights @ gains.mean(axis=1)
        if walked:
            # The sum of trees has exact values. As far as the log-odds follow it, its sampling error is taken out.
            sampled = np.stack([self._gains(sums) for sums, _ in walked.values()], axis=-1)
            exact = np.stack([known for _, known in walked.values()], axis=-1)
            slopes = np.linalg.lstsq(sampled.reshape(-1, len(walked)), gains.ravel(), rcond=1e-8)[0]
            shapley += self._weights @ ((exact - sampled.mean(axis=1)) @ slopes)
        return float(self._weights @ values[:, 0]), shapley

    @cached_property
    def _all(self) -> np.ndarray:
        return np.broadcast_to(
            coalitions(self._players)[:, self._owners], (len(self._rows), 2**self._players, len(self._owners))
        )

    @cached_property
    def _turns(self) -> np.ndarray:
        """[rows, orders, players], each order also reversed. All patients share them, so company changes nothing."""
        draws = np.random.default_rng(_SEED).random((len(self._rows), _orders(self._model) // 2, self._players))
        return np.concatenate([draws, -draws], axis=1).argsort(axis=2).argsort(axis=2)

    @cached_property
    def _along(self) -> np.ndarray:
        held = self._turns[:, :, None, self._owners] < np.arange(self._players + 1)[:, None]
        return held.reshape(len(self._rows), -1, len(self._owners))

    def _gains(self, values: Floats) -> Floats:
        """[rows, orders, players]: what each player adds on joining."""
        return np.take_along_axis(np.diff(values.reshape(*self._turns.shape[:2], -1)), self._turns, axis=2)

    def _outputs(self, single: Single | MetaStack, patient: Floats, held: np.ndarray) -> Floats:
        compute = single.score if isinstance(single, Linear) else single.risk
        # Each call to a user's estimator costs milliseconds, so few coalitions go together in one.
        step = max(_CELLS_A_CALL // max(held[0].size, 1), 1)
        mixed = (
            np.where(held[at : at + step], patient, self._rows[at : at + step, None])
            for at in range(0, len(held), step)
        )
        return np.concatenate([compute(np.concatenate(rows)) for rows in mixed]).reshape(held.shape[:2])


def _effort(model: Model) -> float:
    return sum(effort(single) for single in singles(model.part))


def _orders(model: Model) -> int:
    return int(np.clip(_AFFORDABLE / (_effort(model) * (len(model.codings) + 1)), _FEWEST_ORDERS, _MOST_ORDERS))
