"""The thresholds that the eye can tell apart, out of however many there are."""

from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.data.rows import Rows
from rocsweep.sorting.ranges import BlockOffsets, order_rows
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.threshold_counts import cells_of_block, nobody_flagged

STEP = 1e-3  # of a class's weight
RATIO = 1.01  # in the tails, where precision and the probit axes magnify small counts

_TAIL = RATIO ** np.arange(np.log(1e-12) / np.log(RATIO), np.log(STEP / (RATIO - 1)) / np.log(RATIO))
_LEVELS = np.unique(np.concatenate([_TAIL, np.arange(STEP, 1, STEP), 1 - _TAIL]))


class ThinnedCurve(NamedTuple):
    """Exact counts at some of the scores, from the strictest. `cells` starts with one more, for flagging nobody."""

    scores: Floats
    cells: ConfusionCounts


def thinned_curve(rows: Rows, higher_is_positive: bool) -> ThinnedCurve:
    """Keeps the thresholds on both sides of each level that a class's flagged share passes.

    So a jump at a tie keeps its corners, and a threshold left out is within `STEP` of a kept one in both classes.
    """
    ranges = order_rows(rows, higher_is_positive)
    totals = ranges.totals
    # The levels just inside the ends mark where a class starts and where it is used up.
    levels = [np.concatenate([[0], _LEVELS * total, [np.nextafter(total, 0)]]) for total in totals]

    def visit(block: Tally, around: BlockOffsets) -> Array:
        if len(block.scores) == 0:
            return np.empty((5, 0))
        cells, last = cells_of_block(block, around), len(block.scores) - 1
        passes = [np.array([0, last])]
        for marks, flagged in zip(levels, (cells.tp, cells.fp), strict=True):
            inside = marks[marks.searchsorted(flagged[0]) : marks.searchsorted(flagged[-1])]
            passes += [after := flagged.searchsorted(inside, "right"), after - 1]
        kept = np.unique(np.concatenate(passes))
        return np.array([block.scores[kept], *(counts[kept] for counts in cells)], float)

    table = np.concatenate(ranges.sweep(visit), axis=1)
    return ThinnedCurve(table[0], ConfusionCounts(*np.concatenate([nobody_flagged(*totals), table[1:]], axis=1)))
