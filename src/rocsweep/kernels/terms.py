"""What each row adds to the metrics that need no order."""

from typing import Any

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.kernels.exponentials import exp_of_negative
from rocsweep.kernels.jit import helper, kernel, summing_kernel
from rocsweep.kernels.machine import use_widest_vectors


@summing_kernel
def count_cells(
    scores: Array, positive: Mask, weights: Floats | None, threshold: Any, higher_is_positive: bool
) -> tuple[float, float, float, float]:
    """The tp, fp, fn and tn of one block."""
    use_widest_vectors()
    tp = fp = fn = tn = 0.0
    for i in range(len(scores)):
        predicted_positive = scores[i] >= threshold if higher_is_positive else scores[i] <= threshold
        weight = 1.0 if weights is None else weights[i]
        if_positive = weight if positive[i] else 0.0
        if_negative = 0.0 if positive[i] else weight
        tp += if_positive if predicted_positive else 0.0
        fp += if_negative if predicted_positive else 0.0
        fn += 0.0 if predicted_positive else if_positive
        tn += 0.0 if predicted_positive else if_negative
    return tp, fp, fn, tn


@helper
def squared_error(probability: float, positive: bool) -> float:
    error = np.float64(probability) - (1.0 if positive else 0.0)
    return error * error


@kernel
def squared_errors(probabilities: Array, positive: Mask, errors: Floats) -> None:
    use_widest_vectors()
    for i in range(len(probabilities)):
        errors[i] = squared_error(probabilities[i], positive[i])


@summing_kernel
def row_squared_errors(probabilities: Array, truth: Array, errors: Floats) -> None:
    for i in range(len(truth)):
        total, own = 0.0, np.int64(truth[i])
        for j in range(probabilities.shape[1]):
            total += (np.float64(probabilities[i, j]) - (j == own)) ** 2
        errors[i] = total


@kernel
def logit_squared_errors(logits: Array, happened: Mask, errors: Floats) -> None:
    use_widest_vectors()
    for i in range(len(logits)):
        wrong = -np.float64(logits[i]) if happened[i] else np.float64(logits[i])  # the log odds of the other outcome
        power = exp_of_negative(-abs(wrong))
        errors[i] = ((1.0 if wrong > 0 else power) / (1 + power)) ** 2


@kernel
def logit_loss_parts(logits: Array, happened: Mask, excesses: Floats, powers: Floats) -> None:
    """The log loss is the excess plus log(1 + power)."""
    use_widest_vectors()
    for i in range(len(logits)):
        wrong = -np.float64(logits[i]) if happened[i] else np.float64(logits[i])
        excesses[i], powers[i] = wrong if wrong > 0 else 0.0, exp_of_negative(-abs(wrong))


@helper
def likelihood(probability: float, positive: bool, epsilon: float) -> float:
    """The probability of the true class, clipped to [epsilon, 1 - epsilon]."""
    value = np.float64(probability) if positive else 1.0 - np.float64(probability)
    return epsilon if value < epsilon else 1.0 - epsilon if value > 1.0 - epsilon else value


@kernel
def likelihoods(probabilities: Array, positive: Mask, epsilon: float, out: Floats) -> None:
    use_widest_vectors()
    for i in range(len(probabilities)):
        out[i] = likelihood(probabilities[i], positive[i], epsilon)
