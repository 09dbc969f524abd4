"""Rows partitioned into score ranges, each of which is sorted and swept on its own.

The tally need not exist whole: a range yields its block of it while that is in the cache, and blocks combine
through the weights above them. `order_rows` picks the cheapest of three ways to get the blocks.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats, Ints
from rocsweep.cached import cached_property
from rocsweep.data.rows import Rows
from rocsweep.kernels import binning, labelled, partition, sums
from rocsweep.sorting.hashed import count_scores
from rocsweep.sorting.keyed import Parts, gather_ranges, signed_weights
from rocsweep.sorting.partition import flip_for, partition_by_score, range_count, sorted_sample
from rocsweep.sorting.tally import RankSums, Tally

Result = TypeVar("Result")


class BlockOffsets(NamedTuple):
    """Which block this is, and the positive and negative weight that precedes it and that follows it."""

    number: int
    above: tuple[float, float]
    below: tuple[float, float]


class Ranges(ABC):
    """Score ranges, the most positive first."""

    starts: list[int]  # of each range, and the end of the last
    dtype: np.dtype[np.generic]

    @abstractmethod
    def _weights(self, i: int) -> tuple[float, float]:
        """The positive and negative weight of range `i`."""

    @abstractmethod
    def _tally(self, i: int, out: Tally | None = None) -> Tally:
        """The block of range `i`, written into `out` if that is given."""

    def _each(self, task: Callable[[int], Result]) -> list[Result]:
        return threads.run(task, range(len(self.starts) - 1), rows=self.starts[-1])

    @cached_property
    def class_weights(self) -> list[tuple[float, float]]:
        return self._each(self._weights)

    @property
    def totals(self) -> tuple[float, float]:
        positives, negatives = zip(*self.class_weights, strict=True)
        return math.fsum(positives), math.fsum(negatives)

    @cached_property
    def offsets(self) -> list[BlockOffsets]:
        above, below = [(0.0, 0.0)], [(0.0, 0.0)]
        for early, late in zip(self.class_weights[:-1], self.class_weights[:0:-1], strict=True):
            above.append((above[-1][0] + early[0], above[-1][1] + early[1]))
            below.append((below[-1][0] + late[0], below[-1][1] + late[1]))
        return [BlockOffsets(i, above[i], below[-1 - i]) for i in range(len(above))]

    def sweep(self, task: Callable[[Tally, BlockOffsets], Result], only: list[int] | None = None) -> list[Result]:
        """`task` of each block of the tally, or `only` of some, in order. A block may be empty."""
        chosen = self.offsets if only is None else [self.offsets[i] for i in only]
        return threads.run(lambda offsets: task(self._tally(offsets.number), offsets), chosen, rows=self.starts[-1])

    def rank_sums(self, *, pairs: bool = True, precision: bool = True) -> RankSums:
        """A sum that is not asked for may be left as NaN."""
        if len(self.starts) == 2:
            block = self._tally(0)
            self.class_weights = [(block.totals[0].item(), block.totals[1].item())]
            return block.rank_sums(precision=precision)
        totals = np.array(self.totals[:1]), np.array(self.totals[1:])
        blocks = self.sweep(lambda block, offsets: block.rank_sums(offsets.above, totals, precision=precision))
        ordered, all_pairs, summed = np.array(blocks)[..., 0].T.tolist()
        return RankSums(*np.array([[math.fsum(ordered)], all_pairs[:1], [math.fsum(summed)]]))

    def tally(self) -> Tally:
        out = Tally.blank(self.starts[-1], self.dtype)
        blocks = self._each(lambda i: self._tally(i, out.part(slice(self.starts[i], self.starts[i + 1]))))
        if len(blocks) == 1:
            return blocks[0]
        starts = np.cumsum([0, *(len(block.scores) for block in blocks)])
        if starts[-1] == self.starts[-1]:
            return out
        whole = Tally.blank(starts[-1], self.dtype)  # ties left gaps between the blocks

        def move(i: int) -> None:
            target, block = whole.part(slice(starts[i], starts[i + 1])), blocks[i]
            target.scores[:], target.positive[:], target.negative[:] = (
                block.scores,
                block.positive,
                block.negative,
            )

        self._each(move)
        return whole


class TalliedRanges(Ranges):
    """A tally of one segment that exists already, in blocks."""

    def __init__(self, tally: Tally) -> None:
        size = len(tally.scores)
        self.whole, self.dtype = tally, tally.scores.dtype
        self.starts = [*range(0, max(size, 1), max(tuning.RANGE_ROWS, size // tuning.MAX_RANGES)), size]

    def _weights(self, i: int) -> tuple[float, float]:
        block = slice(self.starts[i], self.starts[i + 1])
        return float(self.whole.positive[block].sum()), float(self.whole.negative[block].sum())

    def _tally(self, i: int, out: Tally | None = None) -> Tally:
        return self.whole.part(slice(self.starts[i], self.starts[i + 1]))

    def tally(self) -> Tally:
        return self.whole


class WeightedRanges(Ranges):
    """Scores that carry their signed weights."""

    def __init__(self, parts: Parts, flip: int) -> None:
        self.parts, self.flip = parts, flip
        self.starts, self.dtype = parts.starts.tolist(), parts.scores.dtype

    def _weights(self, i: int) -> tuple[float, float]:
        weights = self.parts.payload[self.starts[i] : self.starts[i + 1]]
        blocks = [sums.signed_totals(weights[block]) for block in threads.slices(len(weights), tuning.BLOCK_ROWS)]
        return math.fsum(block[0] for block in blocks), math.fsum(block[1] for block in blocks)

    def _tally(self, i: int, out: Tally | None = None) -> Tally:
        return Tally.collapse(*self.parts.span(i, i + 1).sorted(self.flip), out)


class LabelledRanges(Ranges):
    """Unweighted rows as labelled keys, which take no more memory than the scores and sort as plain values."""

    def __init__(self, rows: Rows, flip: int, sample: Array | None) -> None:
        self.flip, self.dtype = flip, rows.scores.dtype
        size, key_dtype = len(rows.scores), np.uint64 if self.dtype.itemsize == 8 else np.uint32
        if sample is None:
            positive, scores, _ = rows.block(slice(None))
            self.keys: Array = np.empty(size, key_dtype)
            self.signed_rows = partition.split_keys(scores, positive, flip, self.keys)
            self.starts = [0, self.signed_rows, size] if 0 < self.signed_rows < size else [0, size]
            return
        count = range_count(size)
        if key_dtype is np.uint32:  # these keys never collide, and more of them fit the cache
            count = max(count // 4, min(count, 64))
        grid, table, placement, first_unsigned, complete = partition_by_score(rows.scores, flip, sample, count)
        if not complete:
            rows.source.raise_missing()
        keys = np.empty(placement.capacity, key_dtype)

        def move(block: slice, cursors: Ints) -> None:
            positive, scores, _ = rows.block(block, finds_nan=True)
            partition.scatter_keys(scores, positive, grid, table, cursors, keys)

        placement.scatter(move)
        self.keys, self.signed_rows = keys[:size], int(placement.starts[first_unsigned])
        self.starts = sorted(set(placement.starts.tolist()))

    def _keys(self, i: int) -> Array:
        return self.keys[self.starts[i] : self.starts[i + 1]]

    def _weights(self, i: int) -> tuple[float, float]:
        positives = labelled.count_positives(self._keys(i))
        return float(positives), float(self.starts[i + 1] - self.starts[i] - positives)

    def _tally(self, i: int, out: Tally | None = None) -> Tally:
        keys = self._keys(i)
        keys.sort()
        out = out or Tally.blank(len(keys), self.dtype)
        sign = -1 << (8 * keys.itemsize - 1) if self.starts[i] < self.signed_rows else 0
        size = labelled.tally_keys(keys, sign, self.flip, out.scores, out.positive, out.negative)
        return out.part(slice(0, size))

    def rank_sums(self, *, pairs: bool = True, precision: bool = True) -> RankSums:
        """The fused route: AUC and average precision straight from the keys, in exact integers for AUC."""
        if len(self.keys) >= 1 << 31:  # a range's pair count could overflow
            return super().rank_sums()
        above = [0]
        for positives, _ in self.class_weights[:-1] if precision and len(self.starts) > 2 else ():
            above.append(above[-1] + int(positives))

        def visit(i: int) -> tuple[int, int, float]:
            if not precision:
                return *count_pairs(self._keys(i)), math.nan
            keys = in_order(self._keys(i))
            summed = labelled.sweep_precision(keys, above[i], self.starts[i])
            return *(labelled.sweep_pairs(keys) if pairs else (labelled.count_positives(keys), 0)), summed

        swept = self._each(visit)
        self.class_weights, positives, twice = [], 0, 0
        for (start, end), (range_positives, twice_within, _) in zip(pairwise(self.starts), swept, strict=True):
            self.class_weights.append((float(range_positives), float(end - start - range_positives)))
            twice += twice_within + 2 * positives * (end - start - range_positives)
            positives += range_positives
        result: Floats = np.array(
            [
                [twice / 2 if pairs else math.nan],
                [float(positives * (len(self.keys) - positives))],
                [math.fsum([block[2] for block in swept])],
            ]
        )
        return RankSums(result[0], result[1], result[2])


def count_pairs(keys: Array) -> tuple[int, int]:
    """`sweep_pairs` of one range's labelled keys, which need not be sorted."""
    if len(keys) in tuning.BINNED_ROWS:
        bins = min(max(tuning.BINS_PER_ROW * len(keys), 1 << binning.LANE_BITS), tuning.MAX_BINS)
        counts, mixed = np.empty(1 << bins.bit_length(), np.uint8), np.empty_like(keys)
        positives, twice, size, base, shift = binning.bin_keys(keys, counts, np.empty(len(keys), np.uint32), mixed)
        if twice >= 0:
            mixed = mixed[:size]
            mixed.sort()
            return positives, twice + (binning.settle_bins(mixed, base, shift) if size else 0)
    keys.sort()
    return labelled.sweep_pairs(keys)


def in_order(keys: Array) -> Array:
    """Labelled keys with the order and the ties of one range's `keys`, though not always its scores."""
    if len(keys) in tuning.NARROW_ROWS and keys.itemsize == 8:
        narrow = np.empty(len(keys), np.uint32)
        base, shift = labelled.narrow_keys(keys, narrow)
        if shift >= 0:
            narrow.sort()
            members = np.empty(tuning.MAX_COLLIDING_ROWS, np.uint64)
            if shift == 0 or labelled.repair_collisions(narrow, keys, base, shift, members):
                return narrow
    keys.sort()
    return keys


def order_rows(rows: Rows, higher_is_positive: bool = True) -> Ranges:
    """Check `rows`, of which there is at least one, and partition them into score ranges."""
    flip, sample = flip_for(higher_is_positive), None
    weighted = rows.weighting.total_weights is not None  # then a sort costs twice as much, and counting pays sooner
    if len(rows.scores) > (tuning.FEW_ROWS if weighted else tuning.ONE_RANGE_ROWS):
        sample = sorted_sample(rows.scores, flip)
        if (tally := count_scores(rows, flip, sample)) is not None:
            return TalliedRanges(tally)
    if not weighted:
        return LabelledRanges(rows, flip, sample)
    return WeightedRanges(gather_ranges(rows.scores, signed_weights(rows), flip, sample), flip)
