"""The confusion counts at every threshold of a tally."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.kernels import sums
from rocsweep.summaries.ranges import Surroundings, TalliedRanges
from rocsweep.summaries.summary import Cells
from rocsweep.summaries.tally import Tally

# Given the counts at some thresholds, and those thresholds, the values to record for them.
Columns = Callable[[Cells, Array], Sequence[Array]]


def cells_of_block(block: Tally, around: Surroundings) -> Cells:
    """The counts when each score of the block is the threshold."""
    counts = np.empty((4, len(block.scores)))
    sums.threshold_counts(block.positive, block.negative, around.above, around.below, counts)
    return Cells(counts[0], counts[1], counts[2], counts[3])


def nobody_flagged(positives: float, negatives: float) -> Cells:
    return Cells(*np.array([[0.0], [0.0], [positives], [negatives]]))


def tabulate(
    ranges: TalliedRanges,
    columns: Columns,
    *,
    keep: Mask | None = None,
    origin: Sequence[Array] | None = None,
    reverse: bool = False,
) -> list[Array]:
    """`columns` at each distinct score, or at those to `keep`, computed a cache-sized block at a time.

    `origin` is one more value for each column, which goes before the most positive score.
    """
    starts = ranges.starts
    chosen = None if keep is None else [keep[start:end] for start, end in pairwise(starts)]
    sizes = np.diff(starts) if chosen is None else [np.count_nonzero(part) for part in chosen]
    places = np.cumsum([origin is not None, *sizes]).tolist()
    empty: Floats = np.empty(0)
    examples = origin or columns(Cells(empty, empty, empty, empty), ranges.whole.scores[:0])
    table = [np.empty(places[-1], example.dtype) for example in examples]
    targets = [column[::-1] for column in table] if reverse else table
    for target, first in zip(targets, origin or (), strict=False):
        target[:1] = first

    def fill(block: Tally, around: Surroundings) -> None:
        cells, scores = cells_of_block(block, around), block.scores
        if chosen is not None:
            entries = np.flatnonzero(chosen[around.number])
            cells, scores = cells.map(lambda counts: counts.take(entries)), scores.take(entries)
        for target, values in zip(targets, columns(cells, scores), strict=True):
            target[places[around.number] : places[around.number + 1]] = values

    ranges.sweep(fill)
    return table


def cells_at(tally: Tally, thresholds: Array, higher_is_positive: bool) -> Cells:
    """The counts at `thresholds`, which come from `read_thresholds` and may be in any order."""
    if higher_is_positive:
        flagged = len(tally.scores) - tally.scores[::-1].searchsorted(thresholds, "left")
    else:
        flagged = tally.scores.searchsorted(thresholds, "right")
    wanted = np.zeros(len(tally.scores) + 1, bool)
    wanted[flagged] = True
    ranges = TalliedRanges(tally)
    columns = tabulate(ranges, lambda cells, _: cells, keep=wanted[1:], origin=nobody_flagged(*ranges.totals))
    places = np.flatnonzero(wanted[1:]).searchsorted(flagged)
    return Cells(*(column[places] for column in columns))
