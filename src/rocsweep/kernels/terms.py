"""What each row adds to the metrics that need no order."""

from typing import Any

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.kernels.jit import helper, kernel, summing_kernel
from rocsweep.kernels.machine import use_widest_vectors


@summing_kernel
def count_cells(
    scores: Array, positive: Mask, weights: Floats | None, cut: Any, higher_is_positive: bool
) -> tuple[float, float, float, float]:
    """The tp, fp, fn and tn of one block."""
    use_widest_vectors()
    tp = fp = fn = tn = 0.0
    for i in range(len(scores)):
        flagged = scores[i] >= cut if higher_is_positive else scores[i] <= cut
        weight = 1.0 if weights is None else weights[i]
        hit = weight if positive[i] else 0.0
        miss = 0.0 if positive[i] else weight
        tp += hit if flagged else 0.0
        fp += miss if flagged else 0.0
        fn += 0.0 if flagged else hit
        tn += 0.0 if flagged else miss
    return tp, fp, fn, tn


@helper
def squared_error(probability: float, happened: bool) -> float:
    error = np.float64(probability) - (1.0 if happened else 0.0)
    return error * error


@kernel
def squared_errors(probabilities: Array, happened: Mask, errors: Floats) -> None:
    use_widest_vectors()
    for i in range(len(probabilities)):
        errors[i] = squared_error(probabilities[i], happened[i])


@helper
def likelihood(probability: float, happened: bool, epsilon: float) -> float:
    """The probability given to what came about, clipped to [epsilon, 1 - epsilon]."""
    value = np.float64(probability) if happened else 1.0 - np.float64(probability)
    return epsilon if value < epsilon else 1.0 - epsilon if value > 1.0 - epsilon else value


@kernel
def likelihoods(probabilities: Array, happened: Mask, epsilon: float, given: Floats) -> None:
    use_widest_vectors()
    for i in range(len(probabilities)):
        given[i] = likelihood(probabilities[i], happened[i], epsilon)
