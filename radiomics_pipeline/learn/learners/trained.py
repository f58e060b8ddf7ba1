"""What fitting any one learner gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from radiomics_pipeline.learn.sample import Mask
from radiomics_pipeline.predictor.parts import Linear, Single
from radiomics_pipeline.predictor.record import Floats

Options = dict[str, Any]

# XGBoost adds up its trees in float32.
CONVERSION_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Training:
    """The rows that a learner is fitted to, unscaled."""

    x: Floats
    y: Floats
    categorical: Mask
    seed: int


@dataclass(frozen=True)
class Trained:
    """The work is put off, since most fits are asked only for their risks."""

    risk: Callable[[Floats], Floats]  # as the learner's own library computes it
    convert: Callable[[], Single]
    importances: Callable[[], Floats] | None = None

    def checked_part(self, x: Floats) -> Single:
        part = self.convert()
        if not part.accepts(x.shape[1]) or not np.abs(part.risk(x) - self.risk(x)).max() <= CONVERSION_TOLERANCE:
            raise RuntimeError(f"A saved part of kind {part.kind} does not predict as the learner that it came from.")
        return part


def constant(risk: float, width: int) -> Trained:
    risk = float(np.clip(risk, 1e-9, 1 - 1e-9))
    part = Linear(intercept=float(np.log(risk / (1 - risk))), weights=np.zeros(width))
    return Trained(part.risk, lambda: part)
