"""What the compiled kernels share."""

import math

import numba
import numpy as np

EPSILON = float(np.spacing(1.0))

# Without fastmath: sums keep their order, so a voxel falls in the same bin on every processor.
kernel = numba.njit(cache=True, error_model="numpy")


@kernel
def entropy_term(p: float) -> float:
    return -p * math.log2(p + EPSILON) if p > 0 else 0.0
