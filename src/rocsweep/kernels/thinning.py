"""Tidy the points of a curve."""

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.machine import STAGE_ROWS, stage, use_widest_vectors

EVERY_POINT, CORNERS, BESIDE_POSITIVES = range(3)


@helper
def is_kept(rule: int, positive: float, negative: float, next_positive: float, next_negative: float) -> bool:
    """Whether to keep a point, from the weights at its score and at the next one down."""
    if rule == CORNERS:
        return (positive != next_positive) | (negative != next_negative)
    return (rule == EVERY_POINT) | (positive != 0) | (next_positive != 0)


@kernel
def thin(
    rule: int, keep_first: bool, positive: Floats, negative: Floats, scores: Array, counts: Floats, kept: Array
) -> int:
    """Move the columns of `counts` to keep to the front, put their scores in `kept`, and return how many.

    The last is always kept, as only the next block can tell.
    """
    use_widest_vectors()
    size, wanted, chosen = 0, stage(np.uint8), stage(np.uint64)
    for start in range(0, len(scores), STAGE_ROWS):
        positives, negatives = positive[start : start + STAGE_ROWS + 1], negative[start : start + STAGE_ROWS + 1]
        rows, found = min(STAGE_ROWS, len(positives)), 0
        wanted[rows - 1] = True
        for i in range(len(positives) - 1):
            wanted[i] = is_kept(rule, positives[i], negatives[i], positives[i + 1], negatives[i + 1])
        wanted[0] |= keep_first and start == 0
        for i in range(rows):
            chosen[np.uint64(found)] = start + i
            found += wanted[i]
        for i in range(found):
            to, at = np.uint64(size + i), chosen[i]
            kept[to] = scores[at]
            for cell in range(4):
                counts[cell, to] = counts[cell, at]
        size += found
    return size


@kernel
def straighten(values: Floats, trend: int) -> None:
    """Undo the rounding that makes a rising (1) or falling (-1) column step backwards."""
    reached = -np.inf
    for i in range(len(values)):
        if trend * values[i] < reached:
            values[i] = trend * reached
        else:
            reached = trend * values[i]
