"""Partition rows into parts that can be sorted independently: score ranges, or groups."""

from collections.abc import Callable
from typing import NamedTuple, NoReturn

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Ints
from rocsweep.kernels import keys, partition

_TABLE_BITS = 17
_SAMPLE_PER_RANGE = 32

# glibc hands freed memory back to the system, to be faulted in again for every part and every call, until it has
# seen a larger array freed. Showing it one, untouched, makes weighted AUC of 10^5 rows three times as fast.
np.empty(8 << 20, np.uint8)


def flip_for(higher_is_positive: bool) -> int:
    """What to XOR keys with so that the most positive score sorts first."""
    return -1 if higher_is_positive else 0


def sorted_sample(scores: Array, flip: int) -> Ints:
    sample = np.empty(min(len(scores), max(range_count(len(scores)) * _SAMPLE_PER_RANGE, 1024)), np.int64)
    keys.sample_keys(scores, flip, sample)
    sample.sort()
    return sample


def range_count(rows: int) -> int:
    return min(-(-rows // tuning.RANGE_ROWS), tuning.MAX_RANGES)


def raise_changed() -> NoReturn:
    raise RuntimeError(
        "The data changed while it was being read, so another thread or process must be writing to it. "
        "Wait for that to finish, or pass a copy."
    )


class Placement(NamedTuple):
    """Where each block of rows puts its share of each part.

    The sizes come from one pass and the rows are moved in a second, by which time another thread may have rewritten
    them. Checking each write would slow that pass. But a block overruns by its own length at most, so the output
    has that much spare `capacity`, and the cursors are checked at the end.
    """

    blocks: list[slice]
    cursors: Ints  # by block and part
    sizes: Ints  # likewise
    starts: Ints  # of each part, and the end of the last

    @classmethod
    def from_sizes(cls, blocks: list[slice], sizes: Ints) -> "Placement":
        starts = np.concatenate([[0], np.cumsum(sizes.sum(axis=0))])
        return cls(blocks, np.cumsum(sizes, axis=0) - sizes + starts[:-1], sizes, starts)

    @property
    def capacity(self) -> int:
        return self.blocks[-1].stop + self.blocks[0].stop if self.blocks else 0

    def scatter(self, move: Callable[[slice, Ints], None]) -> None:
        """Call `move(block, cursors)` for each block. It writes each row at its part's cursor, and advances that."""

        def move_block(i: int) -> None:
            cursors = self.cursors[i].copy()
            move(self.blocks[i], cursors)
            if (cursors - self.sizes[i]).tobytes() != self.cursors[i].tobytes():
                raise_changed()

        threads.run(move_block, range(len(self.blocks)), rows=int(self.starts[-1]))


class RangePartition(NamedTuple):
    """Score ranges of about equal size, from the quantiles of a sample. No tie is ever split."""

    grid: partition.Grid
    table: Array
    placement: Placement
    first_unsigned: int  # the ranges from here on hold keys that are not negative
    complete: bool  # no score is NaN


def partition_by_score(scores: Array, flip: int, sample: Ints, count: int | None = None) -> RangePartition:
    count = count or range_count(len(scores))
    margin = (len(sample) - 1) // (2 * count)  # outliers would waste the table's cells
    low, high = int(sample[margin]), int(sample[-1 - margin])
    # Between floats of two signs lie a thousand empty binades, so most cells go unused.
    cell_bits = min(_TABLE_BITS, count.bit_length() + (10 if low < 0 < high else 6))
    shift = max((high - low).bit_length() - cell_bits, 0)
    grid = partition.Grid(flip, low, high, shift)

    def cell_of(key: Ints) -> Ints:
        return (np.clip(key, low, high) >> shift) - (low >> shift)

    # A quantile's cell may be crowded, so a range ends just before it or just after it, whichever is nearer.
    cells = cell_of(sample)
    quantiles = np.arange(1, count) * len(sample) // count
    before, after = (
        cells.searchsorted(cells[quantiles], "left"),
        cells.searchsorted(cells[quantiles], "right"),
    )
    opens = np.zeros(cells[-1] + 2, np.uint16)
    opens[cells[quantiles] + (after - quantiles < quantiles - before)] = 1
    table = np.repeat(np.cumsum(opens, dtype=np.uint16), 2)
    table[1::2] += 1  # keys of the two signs never share a range

    blocks = threads.slices(len(scores), tuning.BLOCK_ROWS * (1 + count // 512))
    sizes = np.zeros((len(blocks), int(table[-1]) + 1), np.int64)
    complete = threads.run(
        lambda i: partition.count_ranges(scores[blocks[i]], grid, table, sizes[i]),
        range(len(blocks)),
        rows=len(scores),
    )
    return RangePartition(
        grid,
        table,
        Placement.from_sizes(blocks, sizes),
        int(table[2 * cell_of(np.array([-1]))[0]]) + 1,
        all(complete),
    )


def partition_by_group(codes: Array, groups: int) -> Placement:
    # Every block holds a cursor for every group, so blocks grow with the groups.
    blocks = threads.slices(len(codes), max(tuning.BLOCK_ROWS, 16 * groups))
    sizes = np.zeros((len(blocks), groups), np.int64)
    threads.run(lambda i: partition.count_codes(codes[blocks[i]], sizes[i]), range(len(blocks)), rows=len(codes))
    return Placement.from_sizes(blocks, sizes)
