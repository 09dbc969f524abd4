"""Tidy the points of a curve."""

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.kernels.jit import helper, kernel

EVERY_POINT, CORNERS, BESIDE_POSITIVES = range(3)


@helper
def is_kept(rule: int, positive: float, negative: float, next_positive: float, next_negative: float) -> bool:
    """Whether to keep a point, from the masses at its score and at the next one down."""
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
    size, last = 0, len(scores) - 1
    for i in range(len(scores)):
        at, following = np.uint64(size), np.uint64(i + (i < last))
        counts[0, at], counts[1, at], counts[2, at], counts[3, at] = (
            counts[0, i],
            counts[1, i],
            counts[2, i],
            counts[3, i],
        )
        kept[at] = scores[i]
        forced = (i == last) | (keep_first & (i == 0))
        size += forced | is_kept(rule, positive[i], negative[i], positive[following], negative[following])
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
