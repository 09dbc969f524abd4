"""The value of each row under the probability metrics, which are sums of these."""

from collections.abc import Callable

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.inputs.reading import Reading
from rocsweep.kernels import terms
from rocsweep.summaries.summary import Need

Term = Callable[[Array, Mask, Reading], Floats]


def _happened(positive: Mask, reading: Reading) -> Mask:
    """Whether the class that the scores describe came about. This spares rounding `1 - score`."""
    return positive if reading.higher_is_positive else ~positive


def squared_error(scores: Array, positive: Mask, reading: Reading) -> Floats:
    errors = np.empty(len(scores))
    if reading.score_type == "logit":
        terms.squared_errors(reading.probabilities(scores), positive, errors)
    else:
        terms.squared_errors(scores, _happened(positive, reading), errors)
    return errors


def log_loss(scores: Array, positive: Mask, reading: Reading) -> Floats:
    losses = np.empty(len(scores))
    if reading.score_type == "logit":
        np.multiply(scores, 1.0 - 2.0 * _happened(positive, reading), out=losses)  # the log odds of being wrong
        return np.maximum(losses, 0) + np.log1p(np.exp(-np.abs(losses)))
    terms.likelihoods(scores, _happened(positive, reading), reading.epsilon, losses)
    return np.negative(np.log(losses, out=losses), out=losses)


def probability(scores: Array, _positive: Mask, reading: Reading) -> Floats:
    return reading.probabilities(scores)


TERMS: dict[Need, Term] = {"squared_error": squared_error, "log_loss": log_loss, "probability": probability}
