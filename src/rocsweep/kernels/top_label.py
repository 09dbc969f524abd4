"""The most probable class of each row of float32 logits, to the precision of float32."""

import numpy as np

from rocsweep.arrays import Array, Ints
from rocsweep.kernels.jit import helper, summing_kernel
from rocsweep.kernels.machine import multiply_add, use_widest_vectors

# From the highest power down: 2 ** x on [-0.5, 0.5], within 2e-7 of its size and exact at 0.
_POWER_OF_TWO = tuple(np.float32(c) for c in (0.00132186725, 0.00967169794, 0.0555089295, 0.24022238, 0.693146856, 1))
_LOG2_E, _LEAST_EXPONENT = np.float32(1.4426950408889634), np.float32(-125)


@helper
def _exp(x: np.float32) -> np.float32:
    """For x <= 0; NaN stays NaN. Against `exp_of_negative`, it has twice the SIMD lanes and under half the terms."""
    exponent = x * _LOG2_E
    bounded = exponent if exponent > _LEAST_EXPONENT else _LEAST_EXPONENT
    whole = np.rint(bounded)
    part, total = (_LEAST_EXPONENT if exponent < _LEAST_EXPONENT else exponent) - whole, _POWER_OF_TWO[0]
    for k in range(1, len(_POWER_OF_TWO)):
        total = multiply_add(total, part, _POWER_OF_TWO[k])
    return total * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@helper
def _in_order(bits: np.int32) -> np.int32:
    """Between a float's bits and an integer that sorts as it does. A maximum of floats would not become SIMD."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@summing_kernel
def top_softmax(logits: Array, probabilities: Array, classes: Ints) -> None:
    """The first class wins a tie. The probability is NaN if the row has no softmax."""
    use_widest_vectors()
    (rows, width), highest = logits.shape, np.float32(np.inf)
    # Each pass also finds the next row's maximum, so that loading it overlaps with the sums. The first does only that.
    for i in range(-1, rows if rows else -1):
        own = max(i, 0)
        row, following = logits[own], logits[min(i + 1, rows - 1)]
        total, first, key = np.float32(0), np.int32(width - 1), np.int32(-(2**31))
        for j in range(width):
            total += _exp(row[j] - highest)
            first = min(first, np.int32(j) if row[j] == highest else np.int32(width - 1))
            key = max(key, _in_order(np.float32(following[j]).view(np.int32)))
        probabilities[own], classes[own] = np.float32(1) / total, first
        highest = np.int32(_in_order(key)).view(np.float32)
