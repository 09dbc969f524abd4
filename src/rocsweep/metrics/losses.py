"""Metrics that are sums of a term over the rows' probabilities: the terms, and the formulas over their sums."""

from typing import Any

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.data.score_spec import EPSILON, ScoreSpec
from rocsweep.kernels import terms
from rocsweep.metrics.counts import ratio
from rocsweep.summaries.needs import RowTerm, Term
from rocsweep.summaries.summary import Summary


def _happened(positive: Any, spec: ScoreSpec) -> Any:
    """Whether the class that the scores describe came about. This spares rounding `1 - score`."""
    return positive if spec.higher_is_positive else ~positive


def _squared_errors(scores: Array, positive: Mask, spec: ScoreSpec) -> Floats:
    errors = np.empty(len(scores))
    fill = terms.logit_squared_errors if spec.score_type == "logit" else terms.squared_errors
    fill(scores, _happened(positive, spec), errors)
    return errors


def _row_squared_errors(scores: Array, truth: Array, spec: ScoreSpec) -> Floats:
    errors = np.empty(len(truth))
    terms.row_squared_errors(spec.probabilities(scores) if spec.score_type == "logit" else scores, truth, errors)
    return errors


def _log_losses(scores: Array, positive: Mask, spec: ScoreSpec) -> Floats:
    losses = np.empty(len(scores))
    if spec.score_type == "logit":
        terms.logit_loss_parts(scores, _happened(positive, spec), losses, powers := np.empty(len(scores)))
        return np.add(losses, np.log1p(powers, out=powers), out=losses)
    terms.likelihoods(scores, _happened(positive, spec), EPSILON, losses)
    return np.negative(np.log(losses, out=losses), out=losses)


def _extremes(spec: ScoreSpec) -> tuple[float, float]:
    return (-np.inf, np.inf) if spec.score_type == "logit" else (0.0, 1.0)


def _certain(scores: Any, _positive: Any, spec: ScoreSpec) -> Any:
    lowest, highest = _extremes(spec)
    return (scores == lowest) | (scores == highest)


def _certain_and_wrong(scores: Any, positive: Any, spec: ScoreSpec) -> Any:
    (lowest, highest), happened = _extremes(spec), _happened(positive, spec)
    return ((scores == lowest) & happened) | ((scores == highest) & ~happened)


def _probabilities(scores: Array, _positive: Mask, spec: ScoreSpec) -> Floats:
    return spec.probabilities(scores)


# The same terms from a tensor's own methods. The host's kernels spare the temporaries that these make.


def _tensor_probabilities(scores: Any, _positive: Any, spec: ScoreSpec) -> Any:
    values = scores.double()
    if spec.score_type == "logit":
        return (values if spec.higher_is_positive else -values).sigmoid()
    return values if spec.higher_is_positive else 1 - values


def _tensor_squared_errors(scores: Any, positive: Any, spec: ScoreSpec) -> Any:
    if spec.score_type == "logit":
        return (_tensor_probabilities(scores, positive, spec) - positive.double()) ** 2
    return (scores.double() - _happened(positive, spec).double()) ** 2


def _tensor_row_squared_errors(scores: Any, truth: Any, spec: ScoreSpec) -> Any:
    happened = scores.new_zeros(scores.shape).scatter_(1, truth[:, None], 1)
    return ((_tensor_probabilities(scores, truth, spec) - happened) ** 2).sum(1)


def _tensor_log_losses(scores: Any, positive: Any, spec: ScoreSpec) -> Any:
    values, happened = scores.double(), _happened(positive, spec)
    if spec.score_type == "logit":
        return (-values).where(happened, values).logaddexp(values.new_zeros(()))
    return -values.where(happened, 1 - values).clamp(EPSILON, 1 - EPSILON).log()


SQUARED_ERROR = Term("squared_error", _squared_errors, _tensor_squared_errors)
ROW_SQUARED_ERROR = RowTerm("row_squared_error", _row_squared_errors, _tensor_row_squared_errors)
LOG_LOSS = Term("log_loss", _log_losses, _tensor_log_losses)
PROBABILITY = Term("probability", _probabilities, _tensor_probabilities)
CERTAIN = Term("certain", _certain, on_device=_certain)
CERTAIN_AND_WRONG = Term("certain_and_wrong", _certain_and_wrong, on_device=_certain_and_wrong)


def mean_of(s: Summary, term: Term) -> Floats:
    of_negatives, of_positives = s.sums(term)
    return (of_negatives + of_positives) / s.total  # type: ignore[no-any-return]


def entropy_terms(shares: Floats) -> Floats:
    """`-p log p`, which is 0 at 0."""
    return np.where(shares == 0, 0.0, -shares * np.log(shares))


def brier(s: Summary) -> Floats:
    return mean_of(s, SQUARED_ERROR)


def scaled_brier(s: Summary) -> Floats:
    return 1 - ratio(brier(s), (s.positives / s.total) * (s.negatives / s.total))


def log_loss(s: Summary) -> Floats:
    return mean_of(s, LOG_LOSS)


def normalized_entropy(s: Summary) -> Floats:
    rare = np.minimum(s.positives, s.negatives) / s.total
    return np.where(rare > 0, log_loss(s) / (entropy_terms(rare) - (1 - rare) * np.log1p(-rare)), np.nan)


def observed_expected(s: Summary) -> Floats:
    expected = mean_of(s, PROBABILITY)
    return np.where(expected > 0, s.positives / s.total / expected, np.nan)


def discrimination_slope(s: Summary) -> Floats:
    of_negatives, of_positives = s.sums(PROBABILITY)
    return of_positives / s.positives - of_negatives / s.negatives  # type: ignore[no-any-return]
