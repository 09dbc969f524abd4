"""Curves as functions of the weights in some bins of score, which is all that their replicates need."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.engines.base import Query
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.variance import Variances
from rocsweep.metrics.calibration_bins import bins_of_entries
from rocsweep.metrics.recalibration import weight_units
from rocsweep.summaries.sums import ignore_float_errors

_KNOTS = 1024  # for each class; the replicates' curves run straight between them


class Binned(NamedTuple):
    x: Floats
    y: Floats  # exact, from every distinct score
    units: Floats  # the independent units that each height is a share of
    bins: Array  # of each row
    size: int
    heights: Callable[[Floats], Floats]  # by point and replicate, from weights by bin, class and replicate


def effective_sizes(rows: MemoryEngine) -> Floats:
    """The independent units and then the observations, of the negatives, the positives and all rows."""
    summary = rows.summarize(Query({"classes": frozenset()}, with_moments=True))["classes"]
    return np.array(Variances(rows).sizes(summary))[..., 0]


def score_bins(rows: MemoryEngine, sizes: Floats, curve: str, grid: Floats) -> Binned:
    order, read_off = rows.ordering(), _true_positive_rates if curve == "roc" else _precisions
    tp, fp = order.tally.running

    def heights(weights: Floats) -> Floats:
        running = np.cumsum(weights, axis=0).T.copy()
        with ignore_float_errors():
            return np.array([read_off(of_positives, of_negatives, grid) for of_negatives, of_positives in running]).T

    ends = np.arange(len(tp))
    if len(tp) > 2 * _KNOTS:  # closer together at the ends of the list, where the curves turn sharply
        shares = np.sin(np.linspace(0, np.pi / 2, _KNOTS)) ** 2
        ends = np.concatenate([running.searchsorted(shares * running[-1]) for running in (tp, fp)])
        ends = np.unique(np.concatenate([ends, np.maximum(ends - 1, 0), [len(tp) - 1]]))  # a large tie stands alone
    bins = order.by_row(ends.searchsorted(np.arange(len(tp))))
    with ignore_float_errors():
        y = read_off(tp, fp, grid)
        units = sizes[0, 1] * (np.ones(len(grid)) if curve == "roc" else np.nan_to_num(grid / y))
    return Binned(grid, y, units, bins, len(ends), heights)


def _true_positive_rates(tp: Floats, fp: Floats, grid: Floats) -> Floats:
    """Along the straight lines between the points, and at the top of any upright one."""
    if tp[-1] == 0 or fp[-1] == 0:
        return np.full(len(grid), np.nan)
    x, y = np.concatenate([[0], fp / fp[-1], [2]]), np.concatenate([[0], tp / tp[-1], [1]])
    after = x.searchsorted(grid, "right")
    return np.asarray(y[after - 1] + (y[after] - y[after - 1]) * (grid - x[after - 1]) / (x[after] - x[after - 1]))


def _precisions(tp: Floats, fp: Floats, grid: Floats) -> Floats:
    if tp[-1] == 0:
        return np.full(len(grid), np.nan)
    first = (tp / tp[-1]).searchsorted(np.maximum(grid, 1e-300))
    return np.asarray(tp[first] / (tp[first] + fp[first]))


def calibration_bins(rows: MemoryEngine, sizes: Floats, count: int, strategy: str) -> Binned:
    spec = rows.plan.spec
    order = rows.ordering()
    tally, entry_bins = order.tally, bins_of_entries(order.tally, spec, count, strategy)
    entry_bins = (np.cumsum(np.bincount(entry_bins) > 0) - 1)[entry_bins]
    unit = weight_units(np.array(tally.totals))
    positive, weights = tally.positive * unit, (tally.positive + tally.negative) * unit
    bins, totals = order.by_row(entry_bins), np.bincount(entry_bins, weights)

    def heights(by_class: Floats) -> Floats:
        with ignore_float_errors():
            return np.asarray(by_class[:, 1] / by_class.sum(axis=1))

    x, y = (np.bincount(entry_bins, sums) / totals for sums in (weights * spec.probabilities(tally.scores), positive))
    units = np.minimum(totals / totals.sum() * sizes[1, 2], sizes[0, 2])
    return Binned(x, y, units, bins, len(totals), heights)
