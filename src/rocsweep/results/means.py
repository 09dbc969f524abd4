"""The mean of a metric over groups, with the groups as the units of sampling."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.data import options
from rocsweep.metrics.metric import Metric
from rocsweep.results.estimate import Estimate
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import ignore_float_errors

GroupWeighting = Literal["size", "uniform", "positives"]


def group_weights(summary: Summary) -> dict[str, Floats]:
    groups = slice(len(summary.total) // summary.axes.labels)  # those of the first label
    total = summary.total[groups]
    return {"size": total, "uniform": np.ones_like(total), "positives": summary.positives[groups]}


def weighted_mean(values: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Over the last axis, leaving out NaN: the mean, its standard error, and the degrees of freedom of that.

    Each residual is corrected for its group's own pull on the mean, and the degrees of freedom shrink as the
    weights grow uneven. With equal weights this is Student's interval.
    """
    with ignore_float_errors():
        shares = np.where(np.isnan(values), 0.0, weights)
        shares /= shares.sum(axis=-1, keepdims=True)
        known = np.where(shares > 0, values, 0.0)
        mean = (shares * known).sum(axis=-1)
        variance = ((shares * (known - mean[..., None])) ** 2 / (1 - shares)).sum(axis=-1)
        return mean, np.sqrt(variance), np.maximum(1 / (shares**2).sum(axis=-1) - 1, 1)


def mean_over_groups(
    metric: Metric, by_group: Estimate[Floats], weights: Floats, level: float | None, multiclass: bool
) -> Estimate[Any]:
    from scipy.special import stdtrit

    level = options.confidence_level((by_group.confidence_level or 0.95) if level is None else level)
    values = np.ascontiguousarray(by_group.value.T, dtype=float)
    mean, error, freedom = weighted_mean(values, weights)
    error = np.where(error > 1e-14 * np.abs(mean), error, np.nan)  # groups that all agree are no proof of certainty
    reach = stdtrit(freedom, (1 + level) / 2) * error
    lowest, highest = metric.definition.range_for(multiclass)
    low, high = np.maximum(mean - reach, lowest), np.minimum(mean + reach, highest)
    used = np.where(np.isnan(values), 0, by_group.n.T).sum(axis=-1)
    method = np.full(mean.shape, "t over groups", object)
    stacked = Estimate(mean, low, high, error, method, used, np.zeros_like(used), by_group.metric, level)
    return stacked if mean.ndim else replace(stacked.map(lambda array: array.item()), df=float(freedom))
