"""The confusion counts at every threshold of a tally."""

from collections.abc import Callable, Iterable

import numpy as np

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.cached import cached_property
from rocsweep.kernels import sums
from rocsweep.sorting.ranges import BlockOffsets, Ranges, TalliedRanges
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.cells import ConfusionCounts

# Given the counts at some thresholds, and those thresholds, the values to record for them.
Columns = Callable[[ConfusionCounts, Array], Iterable[Array]]


class _SharedMargins(ConfusionCounts):
    """Cells whose margins are added up at most once, for the many formulas that divide by them."""

    positives = cached_property(vars(ConfusionCounts)["positives"].fget)
    negatives = cached_property(vars(ConfusionCounts)["negatives"].fget)
    flagged = cached_property(vars(ConfusionCounts)["flagged"].fget)
    unflagged = cached_property(vars(ConfusionCounts)["unflagged"].fget)
    total = cached_property(vars(ConfusionCounts)["total"].fget)


def cells_of_block(block: Tally, around: BlockOffsets) -> ConfusionCounts:
    """The counts when each score of the block is the threshold."""
    counts = np.empty((4, len(block.scores)))
    sums.threshold_counts(block.positive, block.negative, around.above, around.below, counts)
    return ConfusionCounts(counts[0], counts[1], counts[2], counts[3])


def corners_of_ranges(ranges: Ranges) -> ConfusionCounts:
    """By corner and range, the counts with none of the range flagged, its positives, its negatives, and all of it."""
    above, below = np.array([(around.above, around.below) for around in ranges.offsets]).transpose(1, 2, 0)
    weights, flagged = np.transpose(ranges.class_weights)[:, None], np.array([[0, 1, 0, 1], [0, 0, 1, 1]])[..., None]
    return ConfusionCounts(*(above[:, None] + weights * flagged), *(below[:, None] + weights * (1 - flagged)))


def nobody_flagged(positives: float, negatives: float) -> ConfusionCounts:
    return ConfusionCounts(*np.array([[0.0], [0.0], [positives], [negatives]]))


def tabulate(ranges: TalliedRanges, columns: Columns) -> list[Array]:
    """`columns` at each distinct score, computed a cache-sized block at a time."""
    starts, none = ranges.starts, np.empty(0)
    table = [
        np.empty(starts[-1], like.dtype) for like in columns(ConfusionCounts(*[none] * 4), ranges.whole.scores[:0])
    ]

    def fill(block: Tally, around: BlockOffsets) -> None:
        cells = _SharedMargins(*cells_of_block(block, around))
        for column, values in zip(table, columns(cells, block.scores), strict=True):
            column[starts[around.number] : starts[around.number + 1]] = values

    ranges.sweep(fill)
    return table


def cells_of_bins(by_bin: Floats) -> Floats:
    """By cell, the counts between each two bins. The classes come first, and last the bins from the most positive."""

    def running(weights: Floats) -> Floats:
        found, size = np.empty(weights.shape), weights.shape[-1]
        sums.running_sums(weights.flatten(), np.arange(0, weights.size + 1, size), found.reshape(-1))
        return found

    return np.concatenate([running(by_bin[::-1, ..., :-1]), running(by_bin[::-1, ..., :0:-1])[..., ::-1]])


def entries_flagged(scores: Array, thresholds: Array, higher_is_positive: bool) -> Ints:
    """How many of a tally's scores each threshold flags."""
    if higher_is_positive:
        return np.asarray(len(scores) - scores[::-1].searchsorted(thresholds, "left"))
    return np.asarray(scores.searchsorted(thresholds, "right"))


def cells_at(ranges: TalliedRanges, thresholds: Array, higher_is_positive: bool) -> ConfusionCounts:
    """The counts at `thresholds`, which come from `read_thresholds` and may be in any order."""
    flagged = entries_flagged(ranges.whole.scores, thresholds, higher_is_positive)
    order = flagged.argsort()
    ends = flagged[order].searchsorted(ranges.starts, "right")
    counts = np.repeat(np.array(nobody_flagged(*ranges.totals)), len(thresholds), axis=1)

    def fill(block: Tally, around: BlockOffsets) -> None:
        here = order[ends[around.number] : ends[around.number + 1]]
        if len(here):
            entries = flagged[here] - ranges.starts[around.number] - 1
            counts[:, here] = [cell[entries] for cell in cells_of_block(block, around)]

    ranges.sweep(fill)
    return ConfusionCounts(*counts)
