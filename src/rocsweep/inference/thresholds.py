"""The default intervals of threshold metrics at many thresholds at once. The thresholds are the segments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Floats, Ints
from rocsweep.data.dataset import View
from rocsweep.data.plan import Plan
from rocsweep.engines.memory import MemoryEngine
from rocsweep.engines.stored import StoredEngine
from rocsweep.inference.design import Centring, RowDesign, require_clusters
from rocsweep.inference.intervals import choice
from rocsweep.inference.intervals.interval import Interval
from rocsweep.inference.slopes import cell_slopes
from rocsweep.inference.variance import SampleSizes, Variances
from rocsweep.metrics.measurement import Estimand, measure
from rocsweep.metrics.metric import Metric
from rocsweep.sorting.ordering import Ordering
from rocsweep.summaries.axes import Axes
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import WeightSums, ignore_float_errors
from rocsweep.summaries.threshold_counts import cells_of_bins, entries_flagged

_AT_ONCE = 2048  # thresholds; the search for an interval's ends keeps some forty numbers for each


def bins_between(order: Ordering, thresholds: Array, higher_is_positive: bool) -> tuple[Ints, int, Ints]:
    """Each row's bin from the most positive, the number of bins, and the last bin that each threshold flags."""
    ends, places = np.unique(entries_flagged(order.tally.scores, thresholds, higher_is_positive), return_inverse=True)
    return order.by_row(ends.searchsorted(np.arange(len(order.tally.scores)), "right")), len(ends) + 1, places


@dataclass(frozen=True, eq=False)
class ClusterSums:
    products: Floats  # by cell, cell and threshold: the sum over the clusters of the product of their two weights
    effective: Floats  # clusters, of the negatives, the positives and all rows
    count: Floats


@dataclass(frozen=True, eq=False)
class ThresholdSample:
    """All that the intervals need of the rows."""

    plan: Plan
    thresholds: Array
    cells: WeightSums  # by cell and threshold
    clusters: ClusterSums | None

    @classmethod
    def of(cls, rows: MemoryEngine, thresholds: Array) -> "ThresholdSample":
        require_clusters(dataset := rows.dataset)
        order, positive = rows.ordering(), dataset.is_positive(0)
        bins, count, places = bins_between(order, thresholds, dataset.spec.higher_is_positive)
        by_bin = WeightSums.zeros((2, count)).with_rows(bins + count * positive, dataset.weighting)
        cells, clusters = by_bin.map(lambda sums: cells_of_bins(sums)[:, places]), None
        if dataset.clusters is not None:
            design = RowDesign(dataset)
            above = design.running_products(order.rows, positive, bins, count)[..., places]
            below = design.running_products(order.rows[::-1], positive, count - 1 - bins, count)[..., -2 - places]
            across = above[:, 2:] - above[:, :2]
            products = np.vstack([np.hstack([above[:, :2], across]), np.hstack([across.swapaxes(0, 1), below[:, :2]])])
            clusters = ClusterSums(products, design.effective_clusters(positive), design.cluster_counts()[0])
        return cls(rows.plan, thresholds, cells, clusters)

    def part(self, some: slice) -> "ThresholdSample":
        clusters = self.clusters and replace(self.clusters, products=self.clusters.products[..., some])
        return ThresholdSample(self.plan, self.thresholds[some], self.cells.map(lambda sums: sums[:, some]), clusters)

    def moved(self, shares: Floats) -> "ThresholdSample":
        """As expected if each observation of cell `j` went to cell `i` with the chance `shares[i, j]`."""
        cells, clusters = self.cells.map(shares.__matmul__), self.clusters
        if clusters is not None:
            own = np.eye(4)[..., None]  # an observation's product with itself moves whole
            products = np.einsum("ij,jkt,lk->ilt", shares, clusters.products - own * self.cells.squares, shares)
            clusters = replace(clusters, products=products + own * cells.squares)
        return replace(self, cells=cells, clusters=clusters)

    @ignore_float_errors()
    def interval(self, metric: Metric, level: float, stratified: bool) -> Interval:
        plan = self.plan.at_threshold(self.thresholds)
        summary = Summary.of_confusion(plan.spec, self.cells, Axes.of(threshold=self.thresholds))
        (measured,) = measure([metric], plan, {"classes": summary})
        model = choice.analytic_interval(measured.overall, _ThresholdVariances(plan, self.clusters, stratified))
        assert model is not None
        return Interval.of(model, level)

    def ends(self, metrics: Sequence[Metric], level: float, stratified: bool) -> Floats:
        """The low and the high ends, each by metric and threshold."""
        ends = np.empty((2, len(metrics), len(self.thresholds)))

        def fill(some: slice) -> None:
            part = self.part(some)
            for i, metric in enumerate(metrics):
                ends[:, i, some] = part.interval(metric, level, stratified)[:2]

        threads.run(fill, threads.slices(len(self.thresholds), _AT_ONCE), rows=40 * ends.size)
        return ends


class _ThresholdVariances(Variances):
    """The clusters' variance at every threshold comes from their products, with no pass over the rows."""

    def __init__(self, plan: Plan, clusters: ClusterSums | None, stratified: bool) -> None:
        super().__init__(StoredEngine(plan, {}), stratified)
        self.clusters, self.clustered = clusters, clusters is not None

    def sizes(self, summary: Summary, view: View = "classes") -> SampleSizes:
        units, observations = Variances(self.engine).sizes(summary, view)
        return SampleSizes(units if self.clusters is None else self.clusters.effective + 0 * units, observations)

    def of(self, estimand: Estimand) -> Floats | None:
        if self.clusters is None:
            return super().of(estimand)
        summary, slopes, centring = estimand.summary, cell_slopes(estimand), Centring(self.stratified)
        totals = slopes * np.array(summary.cells)
        centres = centring.centres(totals[1::-1] + totals[:1:-1], summary.classes.weights)
        slopes = slopes - np.tile(np.broadcast_to(centres, (2, slopes.shape[1]))[::-1], (2, 1))
        squares = np.einsum("it,ijt,jt->t", slopes, self.clusters.products, slopes)
        return np.asarray(np.maximum(squares, 0) * centring.correction(self.clusters.count))
