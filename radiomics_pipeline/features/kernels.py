"""What the compiled kernels share."""

import math

import numpy as np

from radiomics_pipeline.runtime.compiler import compiler

EPSILON = float(np.spacing(1.0))

# Without fastmath: sums keep their order, so a voxel falls in the same bin on every processor. With it, a kernel that
# another calls is reordered twice, and the run that compiles uses another copy of it than those that load the cache.
kernel = compiler()
# A kernel is optimised again within each that calls it, at any remove. This saves that once, for one with one caller.
inlined = compiler(inline="always")


@kernel
def entropy_term(p: float) -> float:
    """What a probability adds to an entropy, in bits, with PyRadiomics' epsilon."""
    return -p * math.log2(p + EPSILON) if p > 0 else 0.0
