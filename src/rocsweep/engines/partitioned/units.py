"""The rows of two classes in score ranges, each with a hash of its unit: its cluster, or its own place.

A replicate's weight for a row is a function of that hash, which is the same on every worker and for every model. So
clusters and paired models are resampled with no join.
"""

from collections.abc import Sequence
from functools import partial
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from rocsweep import tuning
from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.cached import cached_property
from rocsweep.engines.partitioned.columns import SAMPLE, Columns, key_hashes, mixed, row_count, row_hashes
from rocsweep.engines.partitioned.partitions import Partitions
from rocsweep.engines.partitioned.ranges import ScoreRange
from rocsweep.engines.partitioned.reader import PlannedModel
from rocsweep.sorting.ordering import sort_within_groups
from rocsweep.sorting.partition import flip_for
from rocsweep.summaries.sums import WeightSums

DIGITS = 31  # the mask of a unit's lowest bits, which hold the base 2 logarithm of its observations


class UnitRows(NamedTuple):
    groups: Array  # counted from the first of the range
    scores: Array
    positive: Mask
    units: Ints
    weights: Floats | None  # what each adds when its unit is drawn once

    def take(self, rows: Array) -> "UnitRows":
        return UnitRows._make(None if own is None else own[rows] for own in self)

    def sorted(self, higher_is_positive: bool, groups: int) -> tuple["UnitRows", Ints]:
        """By group and then from the most positive score, with the start of each group."""
        codes = self.groups if groups > 1 else None
        _, order, starts = sort_within_groups(self.scores, flip_for(higher_is_positive), codes, groups)
        return self.take(order), starts


class ClusterWeights(NamedTuple):
    """Each cluster once for each group that it has rows in."""

    groups: Ints
    units: Ints
    weights: Floats  # by class and cluster


class ClusterCounts(NamedTuple):
    sums: WeightSums  # with a cluster as a row; for the negatives, the positives and all, by group
    distinct: int
    units: Ints  # all of them, if they are few enough for exact draws
    span_groups: bool


class UnitRanges:
    """Each item of `held` is a range's rows and the starts of its groups, or None."""

    def __init__(
        self, columns: Partitions[Columns], model: PlannedModel, ranges: list[ScoreRange], is_clustered: bool
    ) -> None:
        self.ranges, self.is_clustered, self.group_count = ranges, is_clustered, ranges[-1].end
        shuffled = columns.map(partial(_pieces, model, ranges)).shuffle(len(ranges), _joined)
        sizes = [one.end - one.first for one in ranges]
        self.held = shuffled.map(partial(_in_order, model.plan.spec.higher_is_positive), sizes).persist()

    @cached_property
    def cluster_weights(self) -> Partitions[Any]:
        pieces = self.held.map(partial(_cluster_pieces, len(self.ranges)), [one.first for one in self.ranges])
        return pieces.shuffle(len(self.ranges), _summed_clusters).persist()

    @cached_property
    def clusters(self) -> ClusterCounts:
        return self.cluster_weights.map(partial(_counts_of, self.group_count)).reduce(_added_counts)


def _unit_rows(model: PlannedModel, columns: Columns, partition: int) -> UnitRows:
    dataset = model.dataset(columns)
    (positive, scores, totals), (weights, counts, _) = dataset.columns()[0].whole(), dataset.weighting
    groups = np.zeros(len(scores), np.uint8) if dataset.groups is None else dataset.groups.codes.astype(np.int32)
    if (cluster := columns.get("cluster", columns.get(SAMPLE))) is not None:
        return UnitRows(groups, scores, positive, key_hashes(cluster) & ~DIGITS, totals)
    # A row's place is its rank by hash, since a partition may come in another order when it is read again.
    rows = UnitRows(groups, scores, positive, np.zeros(len(scores), np.int64), weights)
    order = row_hashes(columns).argsort()
    if counts is not None:  # a draw for a count is the sum of draws for its binary digits
        whole = counts[order].astype(np.int64)
        each = [order[whole >> digit & 1 == 1] for digit in range(int(whole.max()).bit_length())]
        if len(each) > tuning.MAX_POISSON_DIGIT:
            raise ValueError(f"counts must be under 2**{tuning.MAX_POISSON_DIGIT} to be resampled in partitions.")
        rows, digits = rows.take(np.concatenate(each)), np.repeat(np.arange(len(each)), [*map(len, each)])
    else:
        rows, digits = rows.take(order), rows.units
    return rows._replace(units=mixed(np.arange(len(digits)) + (partition << 40)) & ~DIGITS | digits)


def _pieces(
    model: PlannedModel, ranges: Sequence[ScoreRange], columns: Columns, partition: int
) -> list[UnitRows | None]:
    if not row_count(columns):
        return [None] * len(ranges)
    rows, starts = _unit_rows(model, columns, partition).sorted(False, ranges[-1].end)
    edges = [*(one.start_in(rows.scores, starts) for one in ranges), len(rows.scores)]
    pieces: list[Any] = []
    for own, run in groupby(zip(ranges, pairwise(edges), strict=True), lambda pair: pair[0]):
        spans = [span for _, span in run]  # several for one tie, which the partitions take turns to fill
        piece = rows.take(np.arange(*spans[-1]))
        piece = piece._replace(groups=piece.groups - own.first)
        pieces += [piece if len(piece.scores) and i == partition % len(spans) else None for i in range(len(spans))]
    return pieces


def _joined(pieces: list[UnitRows | None]) -> UnitRows | None:
    present = [piece for piece in pieces if piece is not None]
    return (
        UnitRows._make(None if own[0] is None else np.concatenate(own) for own in zip(*present, strict=True))
        if present
        else None
    )


def _in_order(higher_is_positive: bool, rows: UnitRows | None, groups: int) -> tuple[UnitRows, Ints] | None:
    return rows and rows.sorted(higher_is_positive, groups)


def _summed_clusters(parts: list[ClusterWeights | None]) -> ClusterWeights | None:
    if not (present := [part for part in parts if part is not None]):
        return None
    groups, units, weights = (np.concatenate(own, axis=-1) for own in zip(*present, strict=True))
    order = np.lexsort((groups, units))
    groups, units = groups[order], units[order]
    starts = np.flatnonzero(np.append(True, (units[1:] != units[:-1]) | (groups[1:] != groups[:-1])))
    return ClusterWeights(groups[starts], units[starts], np.add.reduceat(weights[:, order], starts, axis=1))


def _cluster_pieces(count: int, held: tuple[UnitRows, Ints] | None, first: int) -> list[ClusterWeights | None]:
    if held is None:
        return [None] * count
    rows = held[0]
    weights = np.array([~rows.positive, rows.positive]) * (1.0 if rows.weights is None else rows.weights)
    whole: Any = _summed_clusters([ClusterWeights(rows.groups.astype(np.int64) + first, rows.units, weights)])
    edges = whole.units.searchsorted([i * 2**64 // count - 2**63 for i in range(1, count)])
    pieces = map(ClusterWeights, *(np.split(own, edges, axis=-1) for own in whole))
    return [piece if len(piece.units) else None for piece in pieces]


def _counts_of(groups: int, clusters: ClusterWeights | None, _number: int) -> ClusterCounts:
    if clusters is None:
        return ClusterCounts(WeightSums.zeros((3, groups), weighted=True), 0, np.empty(0, np.int64), False)
    weights, units = np.vstack([clusters.weights, clusters.weights.sum(axis=0)]), np.unique(clusters.units)
    sums = WeightSums.of(np.sign(weights), weights, weights**2).regrouped(clusters.groups, groups)
    return ClusterCounts(sums, len(units), units[: tuning.POISSON_UNITS], len(units) < len(clusters.units))


def _added_counts(parts: list[ClusterCounts]) -> ClusterCounts:
    sums = parts[0].sums
    for part in parts[1:]:
        sums = sums.merge(part.sums)
    units = np.concatenate([part.units for part in parts])[: tuning.POISSON_UNITS]
    return ClusterCounts(sums, sum(part.distinct for part in parts), units, any(part.span_groups for part in parts))
