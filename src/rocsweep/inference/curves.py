"""Curves as functions of the weights in some bins of score, which is all that their replicates need."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from rocsweep.arrays import Array, Floats
from rocsweep.data.dataset import Dataset
from rocsweep.data.labels import Encoded
from rocsweep.data.score_spec import ScoreSpec, read_thresholds
from rocsweep.engines.base import Query
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.design import RowDesign
from rocsweep.inference.thresholds import bins_between
from rocsweep.inference.variance import Variances
from rocsweep.kernels.bands import read_off
from rocsweep.metrics.calibration_bins import Bins, bins_of_entries
from rocsweep.metrics.recalibration import weight_units
from rocsweep.metrics.selection import NET_BENEFIT
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.sums import WeightSums, ignore_float_errors
from rocsweep.summaries.threshold_counts import cells_of_bins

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
    order = rows.ordering()
    tp, fp = order.tally.running

    def read(positive: Floats, negative: Floats) -> Floats:
        found = np.empty((len(positive), len(grid)))
        read_off(positive, negative, grid, curve == "roc", np.empty((4, positive.shape[1])), found)
        return found.T

    def heights(weights: Floats) -> Floats:
        negative, positive = np.ascontiguousarray(weights.transpose(1, 2, 0))
        return read(positive, negative)

    ends = np.arange(len(tp))
    if len(tp) > 2 * _KNOTS:  # closer together at the ends of the list, where the curves turn sharply
        shares = np.sin(np.linspace(0, np.pi / 2, _KNOTS)) ** 2
        ends = np.concatenate([running.searchsorted(shares * running[-1]) for running in (tp, fp)])
        ends = np.unique(np.concatenate([ends, np.maximum(ends - 1, 0), [len(tp) - 1]]))  # a large tie stands alone
    bins = order.by_row(ends.searchsorted(np.arange(len(tp))))
    with ignore_float_errors():
        y = read(*(np.asarray(own, np.float64)[None] for own in (order.tally.positive, order.tally.negative)))[:, 0]
        units = sizes[0, 1] * (np.ones(len(grid)) if curve == "roc" else np.nan_to_num(grid / y))
    return Binned(grid, y, units, bins, len(ends), heights)


def thresholds_at(risks: Floats, spec: ScoreSpec) -> Array:
    """The thresholds, in the scores' own units, that stand for these risks."""
    if spec.score_type == "logit":
        cuts = logit(risks) if spec.higher_is_positive else -logit(risks)
    else:
        cuts = risks if spec.higher_is_positive else (1 - risks).round(15)  # so that 1 - 0.9 meets a score of 0.1
    return read_thresholds(cuts.tolist(), spec)


def net_benefit_bins(rows: MemoryEngine, risks: Floats, thresholds: Array) -> Binned:
    spec, order = rows.plan.spec, rows.ordering()
    bins, count, places = bins_between(order, thresholds, spec.higher_is_positive)

    def heights(weights: Floats) -> Floats:
        cells = cells_of_bins(weights.transpose(1, 2, 0))[..., places]
        return NET_BENEFIT.of_cells(ConfusionCounts(*cells), spec, thresholds).T

    weights = np.bincount(2 * bins + rows.dataset.is_positive(0), rows.dataset.weighting.total_weights, 2 * count)
    y = heights(weights.reshape(count, 2, 1).astype(np.float64))[:, 0]
    return Binned(risks, y, np.full(len(risks), effective_sizes(rows)[0, 2]), bins, count, heights)


def calibration_bins(rows: MemoryEngine, binning: Bins, strategy: str) -> Binned:
    spec = rows.plan.spec
    order = rows.ordering()
    tally, entry_bins = order.tally, bins_of_entries(order.tally, spec, binning, strategy)
    entry_bins = (np.cumsum(np.bincount(entry_bins) > 0) - 1)[entry_bins]
    unit = weight_units(np.array(tally.totals))
    positive, weights = tally.positive * unit, (tally.positive + tally.negative) * unit
    bins, totals = order.by_row(entry_bins), np.bincount(entry_bins, weights)

    def heights(by_class: Floats) -> Floats:
        with ignore_float_errors():
            return np.asarray(by_class[:, 1] / by_class.sum(axis=1))

    x, y = (np.bincount(entry_bins, sums) / totals for sums in (weights * spec.probabilities(tally.scores), positive))
    return Binned(x, y, _units_by_bin(rows.dataset, bins, len(totals)), bins, len(totals), heights)


@ignore_float_errors()
def _units_by_bin(dataset: Dataset, bins: Array, count: int) -> Floats:
    """Kish's effective number of observations, or of clusters, in each bin.

    A class that a bin lacks may be absent because its rows are few and heavy, so the bin is then counted in those.
    """
    design, positive = RowDesign(replace(dataset, groups=Encoded(bins, np.arange(count)))), dataset.is_positive(0)
    sums = WeightSums.zeros((2, count)).with_rows(design.places(positive), dataset.weighting)
    units = sums.map(lambda cells: cells.sum(axis=0)).effective_size
    if dataset.clusters is not None:
        units = design.effective_clusters(positive)[2]
    typical = (sums.squares.sum(axis=1) / sums.weights.sum(axis=1))[:, None]
    return np.fmin(units, np.fmin(*np.where(sums.weights > 0, np.nan, sums.weights.sum(axis=0) / typical)))
