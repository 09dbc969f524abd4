"""Tests of differences, as arrays over segments. Each is made for some null values at once: zero, and any margin."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc, ndtr, stdtr, stdtrit

from rocsweep.arrays import Floats
from rocsweep.inference.intervals.classical import bootstrap_interval, bootstrap_statistic
from rocsweep.inference.methods import PAIRED_NORMAL
from rocsweep.inference.paired.tabulated import SIDES, TabulatedInterval
from rocsweep.inference.resampling.resampler import Resampler, Statistic
from rocsweep.inference.settings import Settings
from rocsweep.summaries.sums import ignore_float_errors

NO_DIFFERENCE = np.zeros((1, 1))  # null values are a column


class Test(NamedTuple):
    low: Floats
    high: Floats
    std_error: Floats
    df: Floats
    statistic: Floats  # by null and segment
    tails: Floats  # the p-values for a difference below the null and for one above it; by side, null and segment
    n_undefined: Any  # the replicates with no value
    method: str
    replicates: Floats | None = None  # if there is one segment

    @staticmethod
    def concatenate(parts: Sequence["Test"], interleave: bool = False) -> "Test":
        """With `interleave`, the parts become the last axis of the segments, and otherwise the first."""
        if len(parts) == 1:
            return parts[0]
        stacks = (np.stack(own, axis=-1 if interleave else -2) for own in zip(*(p[:7] for p in parts), strict=True))
        arrays: Any = [stack.reshape(*stack.shape[:-2], -1) for stack in stacks]
        names = {part.method for part in parts}  # the normal interval includes its fallback
        return Test._make([*arrays, PAIRED_NORMAL if PAIRED_NORMAL in names else parts[0].method, None])

    def take(self, segments: Any) -> "Test":
        return Test._make([*(array[..., segments] for array in self[:7]), self.method, None])

    def with_replicates(self, replicates: Floats) -> "Test":
        """They are by segment and draw."""
        kept = replicates[0] if len(replicates) == 1 else None
        return self._replace(n_undefined=(~np.isfinite(replicates)).sum(axis=1), replicates=kept)


def _student(ends: Floats, error: Floats, df: Any, statistic: Floats, method: str) -> Test:
    df = df + np.zeros(len(error))
    return Test(ends[0], ends[1], error, df, statistic, stdtr(df, -SIDES * statistic), np.zeros(len(df), int), method)


def inverted(model: TabulatedInterval, level: float, nulls: Floats) -> Test:
    """The test that agrees with an interval."""
    return _student(model.interval(level), np.sqrt(model.variance), model.df, model.statistic(nulls), model.method)


@ignore_float_errors()
def wald(difference: Floats, error: Floats, df: Any, level: float, nulls: Floats, method: str) -> Test:
    """NaN where the standard error is zero, which would pass for certainty."""
    known = np.where(error > 0, error, np.nan)
    ends = difference + SIDES[:, 0] * stdtrit(df, (1 + level) / 2) * known
    return _student(ends, error, df, (difference - nulls) / known, method)


def classical(resampler: Resampler, statistic: Statistic, difference: float, nulls: Floats) -> Test:
    """The bootstrap interval that the resampler's settings name, and the test that agrees with it."""
    settings, replicates = resampler.settings, resampler.replicates(statistic)
    acceleration = float(resampler.acceleration(statistic)) if settings.method == "bca" else 0.0
    return of_replicates(settings, replicates, difference, nulls, acceleration)


def of_replicates(
    settings: Settings, replicates: Floats, difference: float, nulls: Floats, acceleration: float = 0
) -> Test:
    method = settings.method
    low, high, error = bootstrap_interval(method, difference, replicates, acceleration, settings.level)
    found = np.array([[bootstrap_statistic(method, difference - x, replicates - x, acceleration)] for (x,) in nulls])
    if not high - low > 1e-14 * abs(difference):
        low, high, found = np.nan, np.nan, found * np.nan
    test = _student(np.array([[low], [high]]), np.array([error]), np.inf, found, method)
    return test._replace(tails=ndtr(-SIDES * found)).with_replicates(replicates[None])


def _exact(test: Test, statistic: Any, tails: Any, method: str) -> Test:
    statistic, tails = np.reshape(statistic, (1, -1)).astype(np.float64), np.reshape(tails, (2, 1, -1))
    return test._replace(statistic=statistic, tails=tails, method=method, df=test.df + np.inf)


def permuted(test: Test, difference: float, null: Floats) -> Test:
    """`test`'s interval with the p-values of a permutation test. The data count as one more permutation."""
    defined = null[np.isfinite(null)]
    slack = 1e-12 * max(np.abs(defined).max(initial=0), 1)
    beyond = np.array([1 + np.count_nonzero(side * (defined - difference) >= -slack) for side in (-1, 1)])
    tails = beyond / (1 + len(defined)) if difference == difference else beyond * np.nan
    return _exact(test, difference, tails, "permutation").with_replicates(null[None])


def mcnemar(test: Test, up: Floats, down: Floats) -> Test:
    """`test`'s interval with the exact p-values for `up` heads and `down` tails of a fair coin."""
    tails = [np.where(a > 0, betainc(np.maximum(a, 1), b + 1, 0.5), 1.0) for a, b in ((down, up), (up, down))]
    return _exact(test, up, np.where(np.isnan(test.low), np.nan, tails), "mcnemar")
