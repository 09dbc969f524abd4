"""Metrics of predicted probabilities: losses and calibration."""

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Floats
from rocsweep.kernels import calibration, logistic
from rocsweep.kernels.segments import PointKernel
from rocsweep.summaries.summary import Need, Summary


def _mean(s: Summary, term: Need) -> Floats:
    of_positives, of_negatives = s.sums[term]
    return (of_positives + of_negatives) / s.total


def _over_entries(s: Summary, kernel: PointKernel, x: Floats, scratch: int = 0) -> Floats:
    values = np.empty(s.tally.segments)
    kernel(x, s.tally.positive, s.tally.negative, s.tally.starts, np.zeros(scratch), values)
    return values


def entropy_terms(shares: Floats) -> Floats:
    """`-p log p`, which is 0 at 0."""
    return np.where(shares == 0, 0.0, -shares * np.log(shares))


def brier(s: Summary) -> Floats:
    return _mean(s, "squared_error")


def log_loss(s: Summary) -> Floats:
    return _mean(s, "log_loss")


def normalized_entropy(s: Summary) -> Floats:
    rare = np.minimum(s.positives, s.negatives) / s.total
    return np.where(rare > 0, log_loss(s) / (entropy_terms(rare) - (1 - rare) * np.log1p(-rare)), np.nan)


def observed_expected(s: Summary) -> Floats:
    expected = _mean(s, "probability")
    return np.where(expected > 0, s.positives / s.total / expected, np.nan)


def discrimination_slope(s: Summary) -> Floats:
    of_positives, of_negatives = s.sums["probability"]
    return of_positives / s.positives - of_negatives / s.negatives


def ece(s: Summary, bins: int = 10, strategy: str = "uniform") -> Floats:
    kernel = calibration.uniform_bin_gaps if strategy == "uniform" else calibration.quantile_bin_gaps
    return _over_entries(s, kernel, s.spec.probabilities(s.tally.scores), 2 * bins) / s.total


def _fitted(s: Summary, *, free_slope: bool) -> Floats:
    x, positive, negative = s.spec.logits(s.tally.scores), s.tally.positive, s.tally.negative
    if s.tally.segments != 1 or len(x) <= tuning.ONE_RANGE_ROWS:
        return _over_entries(s, logistic.fitted_slope if free_slope else logistic.fitted_intercept, x)
    # One kernel call would take seconds, on one core and deaf to Ctrl-C.
    fit = logistic.Fit(*logistic.first_guess(x, positive, negative, free_slope))

    def sums_of(block: slice) -> tuple[float, ...]:
        return logistic.newton_sums(x[block], positive[block], negative[block], fit)

    for _ in range(0 if np.isnan(fit.level) else logistic.MAX_STEPS):
        fit = logistic.stepped(fit, tuple(np.sum(threads.run_blocks(sums_of, len(x)), axis=0)), free_slope)
        if fit.settled:
            break
    return np.array([logistic.coefficient(fit, free_slope)])


def calibration_intercept(s: Summary) -> Floats:
    return _fitted(s, free_slope=False)


def calibration_slope(s: Summary) -> Floats:
    return _fitted(s, free_slope=True)


def miscalibration(s: Summary) -> Floats:
    longest = int(np.diff(s.tally.starts).max())
    left = _over_entries(s, calibration.isotonic_squared_error, s.tally.positive, 2 * longest)
    return np.maximum(brier(s) - left / s.total, 0.0)
