"""The classical intervals and tests from bootstrap replicates."""

import numpy as np
from scipy.special import ndtr, ndtri

from rocsweep.arrays import Floats

BOOTSTRAP_METHODS = ("bca", "percentile", "basic", "normal")


def bootstrap_interval(
    method: str, value: float, replicates: Floats, acceleration: float, level: float
) -> tuple[float, float, float]:
    """The two ends and the standard error, from the replicates that are defined."""
    defined = replicates[np.isfinite(replicates)]
    if len(defined) < 2 or not np.isfinite(value):
        return np.nan, np.nan, np.nan
    error, tails = float(defined.std(ddof=1)), np.array([1 - level, 1 + level]) / 2
    if method == "bca":
        bias = _quantile_of(value, defined)
        shifted = bias + ndtri(tails)
        tails = ndtr(bias + shifted / np.maximum(1 - acceleration * shifted, 1e-9))
    if method == "normal":
        low, high = value + ndtri(tails) * error
    elif method == "basic":
        high, low = 2 * value - np.quantile(defined, tails)
    else:
        low, high = np.quantile(defined, tails)
    return float(low), float(high), error


def bootstrap_statistic(method: str, value: float, replicates: Floats, acceleration: float) -> float:
    """The normal quantile at which that method's interval ends at zero, with the sign of a value above zero."""
    defined = replicates[np.isfinite(replicates)]
    if len(defined) < 2 or not np.isfinite(value):
        return np.nan
    if method == "normal":
        return standardized(value, float(defined.std(ddof=1)))
    if method == "basic":
        return _quantile_of(2 * value, defined)
    if method == "percentile":
        return -_quantile_of(0.0, defined)
    bias = _quantile_of(value, defined)
    unbiased = _quantile_of(0.0, defined) - bias
    return bias - unbiased / max(1 + acceleration * unbiased, 1e-9)


def standardized(difference: float, error: float) -> float:
    """No difference is no evidence, even if it has no error either."""
    if error == 0 and difference == difference:
        return 0.0 if difference == 0 else np.copysign(np.inf, difference)
    return difference / error


def _quantile_of(point: float, replicates: Floats) -> float:
    """The share of the replicates below `point`, with ties counting half, as a normal quantile."""
    equal = np.abs(replicates - point) <= 1e-12 * abs(point)
    below = np.count_nonzero((replicates < point) & ~equal) + np.count_nonzero(equal) / 2
    return float(ndtri(np.clip(below, 0.5, len(replicates) - 0.5) / len(replicates)))
