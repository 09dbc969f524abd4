"""The tally that merges: each distinct score once, with all that is known of its negative and its positive rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Array, Ints
from rocsweep.data.labels import Encoded
from rocsweep.data.rows import Rows, Weighting
from rocsweep.data.schema import converted
from rocsweep.kernels.moments import add_cells, merge_places
from rocsweep.kernels.sums import segment_sums
from rocsweep.sorting.ordering import sort_within_groups
from rocsweep.sorting.partition import flip_for
from rocsweep.sorting.ranges import order_rows
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.sums import WeightSums


class WeightedTally(NamedTuple):
    """It is never changed once it is made, so it may be shared."""

    scores: Array  # ascending within each segment, whichever direction is positive
    sums: WeightSums  # by class and entry, with the counts in the narrowest integers that hold them
    starts: Ints  # of each segment, and the end of the last

    @classmethod
    def empty(cls, segments: int = 1, dtype: np.dtype[np.generic] | type = np.float64) -> "WeightedTally":
        return cls(np.empty(0, dtype), WeightSums(np.zeros((2, 0), np.uint8)), np.zeros(segments + 1, np.int64))

    @classmethod
    def of_rows(cls, rows: Rows, groups: Encoded | None = None) -> "WeightedTally":
        """From one row or more, each with some weight."""
        if rows.weighting.weights is None and groups is None:
            tally = order_rows(rows, False).tally()
            return cls(
                tally.scores.copy(), _narrowed(WeightSums(np.array([tally.negative, tally.positive]))), tally.starts
            )
        positive, scores, _ = rows.whole()
        codes, count = (None, 1) if groups is None else (groups.codes, len(groups.classes))
        distinct, starts, order, places = _entries(scores, codes, count)
        places += positive[order] * len(distinct)
        weights, counts = (None if values is None else values[order] for values in rows.weighting[:2])
        sums = WeightSums.zeros((2, len(distinct))).with_rows(places, Weighting(weights, counts))
        return cls(distinct, _narrowed(sums), starts)

    @classmethod
    def concatenate(cls, parts: Sequence["WeightedTally"]) -> "WeightedTally":
        """The segments of all the parts, in order."""
        if len(parts) == 1:
            return parts[0]
        dtype = np.result_type(*([part.scores for part in parts if len(part.scores)] or [parts[0].scores]))
        scores = np.concatenate([converted(part.scores, dtype) for part in parts])
        starts = np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)]))
        return cls(scores, WeightSums.concatenate([part.sums for part in parts]), starts)

    @property
    def segments(self) -> int:
        return len(self.starts) - 1

    @property
    def nbytes(self) -> int:
        return self.scores.nbytes + self.sums.nbytes

    def totals(self) -> WeightSums:
        """By class and segment."""

        def summed(by_entry: Array) -> Array:
            totals = np.empty((2, self.segments))
            for label in (0, 1):
                segment_sums(np.ascontiguousarray(by_entry[label], np.float64), None, self.starts, totals[label])
            return totals

        return self.sums.map(summed)

    def regrouped(self, places: Ints, size: int) -> "WeightedTally":
        """With the segments joined at their `places` among `size`. A negative place leaves one out."""
        sizes, staying = np.diff(self.starts), np.flatnonzero(places >= 0)
        if (np.diff(places[staying]) > 0).all():  # no two segments meet or change places, so nothing need be sorted
            starts = np.zeros(size + 1, np.int64)
            starts[places[staying] + 1] = sizes[staying]
            if np.cumsum(starts, out=starts)[-1] == len(self.scores):
                return self._replace(starts=starts)
            kept = np.arange(starts[-1]) + np.repeat(self.starts[staying] - starts[places[staying]], sizes[staying])
            return WeightedTally(self.scores[kept], self.sums.map(lambda cells: cells.take(kept, axis=1)), starts)
        codes = np.repeat(places, sizes)
        kept = np.flatnonzero(codes >= 0)
        if not len(kept):
            return WeightedTally.empty(size, self.scores.dtype)
        distinct, starts, order, entries = _entries(self.scores[kept], None if size == 1 else codes[kept], size)
        codes[kept[order]] = entries
        return WeightedTally(distinct, _narrowed(self.sums.regrouped(codes, len(distinct))), starts)

    def merge(self, other: "WeightedTally") -> "WeightedTally":
        """With the same segments. For many at once, `concatenate` and `regrouped` sort faster than this merges."""
        if not len(self.scores) or not len(other.scores):
            return self if len(self.scores) else other
        dtype = np.promote_types(self.scores.dtype, other.scores.dtype)
        mine, theirs = converted(self.scores, dtype), converted(other.scores, dtype)
        places, starts = (np.empty(len(mine), np.int64), np.empty(len(theirs), np.int64)), np.empty_like(self.starts)
        merge_places(mine, self.starts, theirs, other.starts, *places, starts)
        scores = np.empty(starts[-1], dtype)
        scores[places[0]], scores[places[1]] = mine, theirs
        whole = np.min_scalar_type(int(self.sums.counts.max()) + int(other.sums.counts.max()))
        weighted = self.sums.weighted or other.sums.weighted
        table = WeightSums(np.zeros((2, len(scores)), whole), np.zeros((3, 2, len(scores))) if weighted else None)
        for own, (counts, sums) in zip(places, (self.sums, other.sums), strict=True):
            add_cells(own, counts.astype(whole, copy=False), sums, table.counts, table.sums)
        return WeightedTally(scores, table, starts)

    def order(self, higher_is_positive: bool) -> slice | Ints:
        """The entries with the most positive score of each segment first."""
        if not higher_is_positive or self.segments == 1:
            return slice(None, None, -1 if higher_is_positive else 1)
        mirrors = np.repeat(self.starts[:-1] + self.starts[1:] - 1, np.diff(self.starts))
        return np.asarray(mirrors - np.arange(len(self.scores)))

    def for_sweeping(self, higher_is_positive: bool) -> Tally:
        order = self.order(higher_is_positive)
        negative, positive = np.ascontiguousarray(self.sums.weights[:, order])
        squares = np.ascontiguousarray(self.sums.squares[:, order]) if self.sums.weighted else None
        return Tally(np.ascontiguousarray(self.scores[order]), positive, negative, self.starts, squares)


def _narrowed(sums: WeightSums) -> WeightSums:
    return WeightSums(sums.counts.astype(np.min_scalar_type(int(sums.counts.max()))), sums.sums)


def _entries(scores: Array, codes: Array | None, segments: int) -> tuple[Array, Ints, Array, Ints]:
    """The distinct scores of each segment, where each starts among them, the rows in order, and their entries."""
    ordered, rows, starts = sort_within_groups(scores, flip_for(False), codes, segments)
    opens = np.ones(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=opens[1:-1])
    opens[starts] = True
    numbers = np.cumsum(opens)
    numbers -= 1
    return ordered[opens[:-1]], numbers[starts], rows, numbers[:-1]
