"""A tally cut into score ranges, each of which one task can hold."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.data.column import Column
from rocsweep.data.rows import marked_rows
from rocsweep.engines.partitioned.partitions import Partitions, Result
from rocsweep.sorting.blocks import SortedScores, TallyBlock
from rocsweep.summaries.sums import WeightSums
from rocsweep.summaries.weighted_tally import WeightedTally

# A task sorts about this many entries, in some 300 MB at most.
RANGE_ROWS = 1 << 21
_LEAST_RANGES = 8  # or the number of partitions, if that is less


class ScoreRange(NamedTuple):
    """Some whole segments, or a part of one."""

    first: int
    end: int
    low: Any = None  # its least score, unless it starts with the segment
    is_tie: bool = False  # it holds only that score, and so may the ranges beside it
    is_open: bool = False  # it starts just past that score

    def start_in(self, scores: Any, starts: Ints) -> int:
        """Its first entry, among scores that ascend within each segment."""
        start, stop = starts[self.first : self.first + 2]
        if self.low is None:
            return int(start)
        return int(start + scores[start:stop].searchsorted(self.low, "right" if self.is_open else "left"))


def choose_ranges(sample: WeightedTally, partitions: int, *, split_ties: bool = False) -> list[ScoreRange]:
    """In the order of the entries, with about equal numbers of rows. A tie is one entry of a tally, but many rows."""
    running = np.cumsum(np.append(0.0, sample.sums.counts.sum(axis=0, dtype=np.float64)))
    size = running[-1] / max(min(partitions, _LEAST_RANGES), running[-1] // RANGE_ROWS + 1)
    before = running[sample.starts]  # the rows ahead of each segment
    long = np.flatnonzero(np.diff(before) > size)
    between = before.searchsorted(np.arange(size, running[-1], size)).clip(max=sample.segments)
    ranges = []
    for first, end in pairwise(np.unique([0, sample.segments, *between, *long, *(long + 1)]).tolist()):
        ranges.append(ScoreRange(first, end))
        if end - first == 1:
            marks = np.linspace(before[first], before[end], int(np.ceil((before[end] - before[first]) / size)) + 1)
            entries, shares = np.unique(running.searchsorted(marks[1:-1], "right") - 1, return_counts=True)
            for score, share in zip(sample.scores[entries], shares.tolist(), strict=True):
                ties = [ScoreRange(first, end, score, is_tie=True)] * (share if split_ties and share > 1 else 0)
                ranges += [*ties, ScoreRange(first, end, score, is_open=bool(ties))]
    return ranges


def split(tally: WeightedTally, ranges: Sequence[ScoreRange]) -> list[WeightedTally | None]:
    """Copies, so that the whole can be freed."""
    edges = [*(one.start_in(tally.scores, tally.starts) for one in ranges), len(tally.scores)]

    def piece(own: ScoreRange, start: int, stop: int) -> WeightedTally:
        starts = tally.starts[own.first : own.end + 1].clip(start, stop) - start
        return WeightedTally(tally.scores[start:stop].copy(), tally.sums.map(lambda c: c[:, start:stop].copy()), starts)

    return [piece(own, a, b) if a < b else None for own, (a, b) in zip(ranges, pairwise(edges), strict=True)]


def merged(pieces: Sequence[WeightedTally]) -> WeightedTally:
    """The pieces of one range."""
    if len(pieces) == 1:
        return pieces[0]
    size, chained = pieces[0].segments, WeightedTally.concatenate(pieces)
    negatives, positives = chained.sums.counts
    if size == 1 and not chained.sums.weighted and chained.sums.counts.sum(dtype=np.float64) <= 2 * len(positives):
        # With few ties, the rows sort as plain values far faster than entries do with their counts.
        by_class = [chained.scores.repeat(own.astype(np.intp)) for own in (negatives, positives)]
        scores, positive = np.concatenate(by_class), np.repeat([False, True], [*map(len, by_class)])
        return WeightedTally.of_rows(marked_rows(positive, Column("y_score", scores)))
    return chained.regrouped(np.arange(len(pieces) * size) % size, size)


def class_totals(tally: WeightedTally) -> WeightSums:
    """By class and segment."""
    filled = np.diff(tally.starts) > 0

    def added(cells: Array) -> Floats:
        totals = np.zeros((2, tally.segments))
        totals[:, filled] = np.add.reduceat(cells, tally.starts[:-1][filled], axis=1, dtype=np.float64)
        return totals

    return tally.sums.map(added)


class Placed(NamedTuple):
    """A range that has entries."""

    number: int  # of its partition
    first: int
    weights: Floats  # by class and segment


class RangedScores(SortedScores):
    """The ranges stay where they are, and a sweep sends its task to them."""

    def __init__(self, held: Partitions[Any], placed: list[Placed], totals: Floats, higher_is_positive: bool) -> None:
        self._held, self.totals, self._higher = held, totals, higher_is_positive
        in_order = with_offsets(placed, higher_is_positive)
        self._order = [one.number for one, _, _ in in_order]
        self._offsets: list[Any] = [None] * held.count
        for one, above, below in in_order:
            own = totals[:, one.first : one.first + one.weights.shape[1]].copy()
            self._offsets[one.number] = one.first, above, below, own

    def sweep(self, task: Callable[[TallyBlock], Result]) -> list[Result]:
        results = self._held.map(partial(_visit, task, self._higher), self._offsets).collect()
        return [results[number] for number in self._order]


def with_offsets(placed: list[Placed], higher_is_positive: bool) -> list[tuple[Placed, Floats, Floats]]:
    """In the order of a sweep, each with the weight of its segments above it and below it."""
    placed = sorted(placed, key=lambda one: (one.first, -one.number if higher_is_positive else one.number))
    return list(zip(placed, _passed(placed), _passed(placed[::-1])[::-1], strict=True))


def _passed(placed: list[Placed]) -> list[Floats]:
    """For each range, the weight of its segments in those before it."""
    sums = [np.zeros(one.weights.shape) for one in placed]
    for i, (earlier, later) in enumerate(pairwise(placed)):
        if earlier.first == later.first:
            sums[i + 1] = sums[i] + earlier.weights
    return sums


def _visit(task: Callable[[TallyBlock], Any], higher_is_positive: bool, tally: WeightedTally, offsets: Any) -> Any:
    return offsets and task(TallyBlock(tally.for_sweeping(higher_is_positive), *offsets))
