"""The solver's inner product, which takes most of its time.

Numba vectorises a sum only under fastmath, whose order of adding differs between the run that compiles a kernel and
those that load it. BLAS costs more to call than a column of 200 rows takes. So the order is spelled out here.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

LANES = 8


@intrinsic
def _in_lanes(_: Any, a: Any, b: Any, blocks: Any) -> Any:
    """Sum the products of the first `blocks` x LANES values: lane k takes every LANES-th, from the k-th on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), LANES)
        arrays = (context.make_array(signature.args[at])(context, builder, arguments[at]) for at in (0, 1))
        starts = [builder.bitcast(array.data, vector.as_pointer()) for array in arrays]
        sums = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, arguments[2]) as loop:
            left, right = (builder.load(builder.gep(start, [loop.index]), align=8) for start in starts)
            builder.store(builder.fadd(builder.load(sums), builder.fmul(left, right)), sums)
        lanes = [builder.extract_element(builder.load(sums), ir.IntType(32)(lane)) for lane in range(LANES)]
        while half := len(lanes) // 2:
            lanes = [builder.fadd(lanes[at], lanes[half + at]) for at in range(half)]
        return lanes[0]

    contiguous = all(array.dtype == types.float64 and array.layout == "C" for array in (a, b))
    return (types.float64(a, b, types.intp), generate) if contiguous else None


def dot(a: np.ndarray, b: np.ndarray) -> float:
    """The inner product of two contiguous vectors."""
    return float(a @ b)


@overload(dot)
def _compiled_dot(a, b):  # type: ignore[no-untyped-def]  # Numba wants both signatures alike.
    def summed(a, b):  # type: ignore[no-untyped-def]
        blocks = len(a) // LANES
        total = _in_lanes(a, b, blocks)
        for i in range(blocks * LANES, len(a)):
            total += a[i] * b[i]
        return total

    return summed
