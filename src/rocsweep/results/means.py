"""Means of values that are independent and may be skewed, such as a metric over groups."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.data import options
from rocsweep.metrics.metric import Metric
from rocsweep.metrics.pool import Pool
from rocsweep.results.estimate import Estimate
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import ignore_float_errors

GroupWeighting = Literal["size", "uniform", "positives"]
SKEWED_T, OVER_GROUPS = "skew-corrected t", "skew-corrected t over groups"


class Mean(NamedTuple):
    """Its interval and test are the more cautious of Student's and Hall's (1992), which corrects it for skewness."""

    value: Floats
    std_error: Floats
    df: Floats
    skewness: Floats  # of the mean itself

    @ignore_float_errors()
    def interval(self, level: float) -> Floats:
        from scipy.special import stdtrit

        quantile, ends = stdtrit(self.df, (1 + level) / 2), []
        for side in (-1, 1):
            shifted = quantile + side * self.skewness / 6
            root = np.cbrt(1 - side * self.skewness * shifted)
            reach = np.maximum(quantile, 3 * shifted / (1 + root + root * root))
            ends.append(self.value + side * reach * self._error)
        return np.array(ends)

    @ignore_float_errors()
    def statistic(self, null: float) -> Floats:
        """The quantile of Student's t at which the interval ends at `null`."""
        t, skewness = (self.value - null) / self._error, self.skewness
        transformed = t + skewness * t**2 / 3 + skewness**2 * t**3 / 27 + skewness / 6
        return np.asarray(np.clip(transformed, np.minimum(t, 0), np.maximum(t, 0)))

    @property
    def _error(self) -> Floats:
        """Values that all agree are no proof of certainty."""
        return np.where(self.std_error > 1e-14 * np.abs(self.value), self.std_error, np.nan)


def group_weights(summary: Summary) -> dict[str, Floats]:
    pool = Pool(summary.axes.labels)  # each label of multilabel data has rows of its own
    total = pool(summary.total) / pool.classes
    return {"size": total, "uniform": np.ones_like(total), "positives": pool(summary.positives)}


def weights_for_mean(by_name: dict[str, Floats], weighting: GroupWeighting, multiclass: bool, spanned: bool) -> Floats:
    """It refuses where the groups are not independent, being `spanned` by clusters."""
    if options.one_of("weighting", weighting, get_args(GroupWeighting)) == "positives" and multiclass:
        raise ValueError('weighting="positives" is for two classes. Use "size" or "uniform".')
    if spanned:
        raise ValueError(
            "The interval of a mean takes the groups to be independent, but some clusters have rows in several groups. "
            "For the folds of a cross-validation, pass folds= in place of by=, and keep cluster. That also gives the "
            "equally weighted mean of a ranking metric over any fixed set of groups."
        )
    return by_name[weighting]


@ignore_float_errors()
def weighted_mean(values: Floats, weights: Floats) -> Mean:
    """Over the last axis, leaving out NaN.

    Each residual is corrected for its group's own leverage, and the degrees of freedom shrink as the weights grow
    uneven. With equal weights, the standard error and the degrees of freedom are Student's.
    """
    shares = np.where(np.isnan(values), 0.0, weights)
    shares /= shares.sum(axis=-1, keepdims=True)
    known = np.where(shares > 0, values, 0.0)
    mean = (shares * known).sum(axis=-1)
    residuals = shares * (known - mean[..., None])
    error = np.sqrt((residuals**2 / (1 - shares)).sum(axis=-1))
    return Mean(mean, error, np.maximum(1 / (shares**2).sum(axis=-1) - 1, 1), skewness_of_sum(residuals))


@ignore_float_errors()
def skewness_of_sum(residuals: Floats, counts: Floats | float = 1.0) -> Floats:
    """Over the last axis, of independent terms that each occur `counts` times."""
    scaled = residuals / np.abs(residuals).max(axis=-1, keepdims=True)
    squares = counts * scaled * scaled
    return np.asarray((squares * scaled).sum(axis=-1) / squares.sum(axis=-1) ** 1.5)


def mean_over_groups(
    metric: Metric, by_group: Estimate[Floats], weights: Floats, level: float | None, multiclass: bool
) -> Estimate[Any]:
    level = options.confidence_level((by_group.confidence_level or 0.95) if level is None else level)
    values = np.ascontiguousarray(by_group.value.T, dtype=float)
    mean = weighted_mean(values, weights)
    low, high = np.clip(mean.interval(level), *metric.definition.range_for(multiclass))
    error = np.where(np.isnan(low), np.nan, mean.std_error)
    used = np.where(np.isnan(values), 0, by_group.n.T).sum(axis=-1)
    method = np.full(low.shape, OVER_GROUPS, object)
    stacked = Estimate(mean.value, low, high, error, method, used, np.zeros_like(used), by_group.metric, level)
    return stacked if low.ndim else replace(stacked.map(lambda array: array.item()), df=float(mean.df))
