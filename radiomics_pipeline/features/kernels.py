"""What the compiled kernels share."""

import math

import numpy as np

from radiomics_pipeline.runtime.compiler import compiler

EPSILON = float(np.spacing(1.0))

# Without fastmath: sums keep their order, so a voxel falls in the same bin on every processor.
kernel = compiler()
# For sums whose last bit decides nothing: in any order, they can be vectorised.
summing_kernel = compiler(fastmath={"reassoc", "contract", "nsz"})


@kernel
def entropy_term(p: float) -> float:
    """What a probability adds to an entropy, in bits, with PyRadiomics' epsilon."""
    return -p * math.log2(p + EPSILON) if p > 0 else 0.0
