"""The value of each row under the probability metrics, which are sums of these."""

from collections.abc import Callable

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.kernels import terms
from rocsweep.summaries.summary import Need

Term = Callable[[Array, Mask, ScoreSpec], Floats]


def _happened(positive: Mask, spec: ScoreSpec) -> Mask:
    """Whether the class that the scores describe came about. This spares rounding `1 - score`."""
    return positive if spec.higher_is_positive else ~positive


def squared_error(scores: Array, positive: Mask, spec: ScoreSpec) -> Floats:
    errors = np.empty(len(scores))
    if spec.score_type == "logit":
        terms.squared_errors(spec.probabilities(scores), positive, errors)
    else:
        terms.squared_errors(scores, _happened(positive, spec), errors)
    return errors


def log_loss(scores: Array, positive: Mask, spec: ScoreSpec) -> Floats:
    losses = np.empty(len(scores))
    if spec.score_type == "logit":
        np.multiply(scores, 1.0 - 2.0 * _happened(positive, spec), out=losses)  # the log odds of being wrong
        return np.maximum(losses, 0) + np.log1p(np.exp(-np.abs(losses)))
    terms.likelihoods(scores, _happened(positive, spec), spec.epsilon, losses)
    return np.negative(np.log(losses, out=losses), out=losses)


def probability(scores: Array, _positive: Mask, spec: ScoreSpec) -> Floats:
    return spec.probabilities(scores)


TERMS: dict[Need, Term] = {"squared_error": squared_error, "log_loss": log_loss, "probability": probability}
