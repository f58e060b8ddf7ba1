"""The features of matrices that were met before. Soft tissue has few grey levels, so its small matrices recur."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import kernel

_MOST_BITS = 17
_CODES = 2**14  # more than there can be grey levels or directions


class Memo(NamedTuple):
    """A matrix's key is the sum, over its entries, of the product of two random 64-bit codes.

    Each key has one slot, and a newer matrix takes that over.
    """

    codes: NDArray  # a row for grey levels, and one for lengths and directions; that of 0 is 0
    keys: NDArray  # [slots]
    features: NDArray  # [slots, features]

    @classmethod
    def with_room(cls, matrices: int, features: int) -> Self:
        """An empty one, for about so many matrices."""
        slots = 1 << min(matrices.bit_length(), _MOST_BITS)
        return cls(_codes(), np.zeros(slots, np.int64), np.empty((slots, features)))


@cache
def _codes() -> NDArray:
    codes = np.random.default_rng(0).integers(-(2**63), 2**63, (2, _CODES)) | 1
    codes[:, 0] = 0
    return codes


@kernel
def slot_of(key: int, slots: int) -> int:
    """By the key's high bits, which are the best mixed."""
    return (key >> 40) & (slots - 1)
