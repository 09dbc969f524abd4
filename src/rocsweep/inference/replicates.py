"""Intervals from bootstrap replicates."""

import numpy as np
from scipy.special import ndtr, ndtri

from rocsweep.arrays import Floats


def bootstrap_interval(
    method: str, value: float, replicates: Floats, acceleration: float, level: float
) -> tuple[float, float, float]:
    """The two ends and the standard error, from the replicates that are defined."""
    defined = replicates[np.isfinite(replicates)]
    if len(defined) < 2 or not np.isfinite(value):
        return np.nan, np.nan, np.nan
    error, tails = float(defined.std(ddof=1)), np.array([1 - level, 1 + level]) / 2
    if method == "bca":
        equal = np.abs(defined - value) <= 1e-12 * abs(value)
        below = (np.count_nonzero((defined < value) & ~equal) + np.count_nonzero(equal) / 2) / len(defined)
        bias = ndtri(np.clip(below, 0.5 / len(defined), 1 - 0.5 / len(defined)))
        shifted = bias + ndtri(tails)
        tails = ndtr(bias + shifted / np.maximum(1 - acceleration * shifted, 1e-9))
    if method == "normal":
        low, high = value + ndtri(tails) * error
    elif method == "basic":
        high, low = 2 * value - np.quantile(defined, tails)
    else:
        low, high = np.quantile(defined, tails)
    return float(low), float(high), error
