"""How the rows' influences add up to a variance, when the rows are independent or come in clusters."""

from typing import NamedTuple

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.cached import cached_property
from rocsweep.data.dataset import Dataset
from rocsweep.data.factorize import factorize_numbers
from rocsweep.kernels.moments import add_at, subtract_at
from rocsweep.kernels.sums import running_sums
from rocsweep.summaries.sums import TermSums, WeightSums, ignore_float_errors, squared_weights


class Centring(NamedTuple):
    """What is taken as given, and so adds nothing to a variance."""

    stratified: bool = False  # the sizes of the strata
    two_sample: bool = False  # the same, and each class's sum of squares is corrected by its own size
    corrected: bool = True  # sums of squares are multiplied by n / (n - 1), which is NaN where n is one

    def centres(self, totals: Array, weights: Floats) -> Floats:
        """The mean influence, from its sums by stratum and segment."""
        if not (self.stratified or self.two_sample):
            totals, weights = totals.sum(axis=0, keepdims=True), weights.sum(axis=0, keepdims=True)
        return np.where(weights > 0, totals / weights, 0.0)

    def correction(self, units: Floats) -> Floats:
        return np.where(units > 1, units / (units - 1), np.nan) if self.corrected else np.ones(units.shape)


@ignore_float_errors()
def independent_variance(influence: TermSums, strata: WeightSums, centring: Centring) -> Floats:
    """By segment, from sums by stratum and segment. For the placements of two samples, this is DeLong's."""
    assert influence.moments is not None
    (size, mean, scatter), counts = influence.moments, np.asarray(strata.counts, np.float64)
    squares = scatter + size * (mean - centring.centres(influence.value, strata.weights)) ** 2
    if centring.two_sample:
        return np.asarray((squares * centring.correction(counts)).sum(axis=0))
    return np.asarray(squares.sum(axis=0) * centring.correction(counts.sum(axis=0)))


class RowDesign:
    """The rows of a dataset as a sample. Its arrays of three hold the negatives', positives' and all rows' figure."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.weights, self.groups = dataset, dataset.weighting.total_weights, dataset.group_count

    def places(self, strata: Array) -> Array:
        """Each row's place in an array by stratum and group."""
        if self.dataset.groups is None:
            return strata.view(np.uint8) if strata.dtype == bool else strata
        return np.asarray(strata.astype(np.int64) * self.groups + self.dataset.groups.codes.astype(np.int64))

    def variance(self, influence: Floats, codes: Array, strata: WeightSums, centring: Centring) -> Floats:
        """By group. `codes` is each row's stratum, as a mask for two classes; `strata` is by stratum and group."""
        if self.dataset.clusters is None:
            return independent_variance(self.moments(influence, codes, strata), strata, centring)
        places, totals = self.places(codes), np.zeros(strata.counts.shape)
        add_at(influence, self.weights, places, None, totals.reshape(1, -1))
        with ignore_float_errors():
            centres = np.broadcast_to(centring.centres(totals, strata.weights), totals.shape)
            centred = np.empty(len(influence))
            subtract_at(influence, centres.flatten(), places, centred)
            sums = self._by_cluster(centred, self.weights, codes if centring.two_sample else None)
            sums /= np.sqrt(self._repeats)
            corrections = centring.correction(self.cluster_counts(codes if centring.two_sample else None))
            squares = self._by_group(sums**2)
            if centring.two_sample:  # Obuchowski's: the classes' covariance is corrected by all the clusters
                squares[2] = self._by_group(2 * sums[:1] * sums[1:2])[0]
            return np.asarray(np.maximum((squares * corrections).sum(axis=0), 0))  # which rounding could undercut

    def moments(self, influence: Floats, codes: Array, strata: WeightSums) -> TermSums:
        """By stratum and group, as if the rows were independent."""
        weighting = self.dataset.weighting
        if self.dataset.groups is None and codes.dtype == bool:

            def visit(block: slice) -> TermSums:
                return TermSums.of_classes(influence[block], codes[block], weighting.take(block), True)

            return TermSums.merge_all(threads.run_blocks(visit, len(influence)))
        sums = TermSums.of_rows(
            influence, self.weights, squared_weights(weighting), self.places(codes), strata.counts.size
        )
        return sums.map(lambda cells: cells.reshape(strata.counts.shape))

    @cached_property
    def _clusters(self) -> tuple[Ints, Ints]:
        """Each row's cluster, and each cluster's group. A cluster that spans groups is one in each."""
        assert self.dataset.clusters is not None
        codes, keys = self.dataset.clusters
        if self.dataset.groups is None:
            return codes, np.zeros(len(keys), np.int64)
        codes, present = factorize_numbers(
            self.dataset.groups.codes.astype(np.int64) * len(keys) + codes.astype(np.int64)
        )
        return codes.astype(np.int64), present // len(keys)

    @cached_property
    def _repeats(self) -> Floats | float:
        """How many clusters each stands for."""
        if not self.dataset.counts_repeat_clusters:
            return 1.0
        repeats = np.empty(len(self._clusters[1]))
        repeats[self._clusters[0]] = self.dataset.weighting.counts
        return repeats

    def _by_cluster(self, values: Floats | None, weights: Floats | None, positive: Mask | None) -> Floats:
        """The sums of their products in each cluster: one row of them, or with `positive` three."""
        sums = np.zeros((1 if positive is None else 3, len(self._clusters[1])))
        add_at(values, weights, self._clusters[0], positive, sums)
        if positive is not None:
            np.add(sums[0], sums[1], out=sums[2])
        return sums

    def _by_group(self, by_cluster: Array) -> Floats:
        if self.groups == 1:
            return np.asarray(by_cluster.sum(axis=1, keepdims=True), np.float64)
        return np.array([np.bincount(self._clusters[1], row, self.groups) for row in by_cluster], np.float64)

    def cluster_counts(self, positive: Mask | None = None) -> Floats:
        """The clusters in each group."""
        return self._by_group((self._by_cluster(None, None, positive) > 0) * self._repeats)

    def running_products(self, order: Array, positive: Mask, bins: Array, count: int) -> Floats:
        """Sums over the clusters, for the rows up to the end of each bin, which rise along the `order` of the rows.

        A cluster's positive and negative weight so far are each multiplied by those two, and by its two totals.
        """
        order = order[np.argsort(self._clusters[0][order], kind="stable")]
        codes, starts = self._clusters[0][order], np.append(0, np.cumsum(np.bincount(self._clusters[0])))
        added = np.array([positive[order], ~positive[order]]) * (1.0 if self.weights is None else self.weights[order])
        so_far, products, bins = np.empty(added.shape), np.empty((2, 4, count)), bins[order]
        for i in (0, 1):
            running_sums(added[i], starts, so_far[i])
        repeats = self._repeats[codes] if isinstance(self._repeats, np.ndarray) else 1.0
        for i, j in np.ndindex(2, 2):
            steps = added[i] * so_far[j] + (so_far[i] - added[i]) * added[j]
            products[i, j] = np.bincount(bins, steps / repeats, count)
            products[i, 2 + j] = np.bincount(bins, added[i] * so_far[j, starts[1:] - 1][codes] / repeats, count)
        return products.cumsum(axis=-1)

    def effective_clusters(self, positive: Mask) -> Floats:
        """As many clusters of equal weight would be as precise (Kish)."""
        weights = self._by_cluster(None, self.weights, positive)
        return WeightSums.of(
            *self._by_group(np.vstack([weights, weights, weights**2 / self._repeats])).reshape(3, 3, -1)
        ).effective_size


def require_clusters(dataset: Dataset) -> None:
    if dataset.clusters is not None:
        require_two_clusters(len(dataset.clusters.classes), dataset.plan.schema.has_positions)


def require_two_clusters(count: int, has_positions: bool) -> None:
    if count < 2:
        if has_positions:
            raise ValueError(
                "An interval needs at least two samples or clusters, since the elements of one vary together, but "
                "there is one. Pass cluster= to name its independent parts, or flatten it if its elements are."
            )
        raise ValueError(
            "cluster must name at least two clusters, since the uncertainty comes from how they differ, "
            "but every row is in the same one. Leave cluster out if the rows are independent."
        )
