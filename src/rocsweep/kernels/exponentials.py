"""The exponential and logarithm of a logistic loss, as polynomials. Calls to `math` would keep a loop from SIMD."""

import math

import numpy as np

from rocsweep.kernels.jit import helper
from rocsweep.kernels.machine import multiply_add, power_of_two

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # the first times any exponent is exact
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_ATANH_SERIES = tuple(2 / power for power in range(23, 0, -2))


@helper
def exp_of_negative(x: float) -> float:
    """To within two units in the last place. It is 0 from about where it would be subnormal."""
    halvings = np.rint((x if x > -708 else -708.0) * (1 / math.log(2)))
    rest, total = x - halvings * _LN2_HIGH - halvings * _LN2_LOW, 0.0
    for k in range(len(_EXP_SERIES)):
        total = multiply_add(total, rest, _EXP_SERIES[k])
    return 0.0 if x < -708 else total * power_of_two(halvings)


@helper
def log1p_to_one(x: float) -> float:
    """log(1 + x) for x from 0 to 1, to 12 digits."""
    ratio, total = x / (2 + x), 0.0
    for k in range(len(_ATANH_SERIES)):
        total = multiply_add(total, ratio * ratio, _ATANH_SERIES[k])
    return total * ratio
