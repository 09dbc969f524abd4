"""Metrics of the top of a ranked list, averaged exactly over the orders of ties. Ranks are in weight.

Each is a sum over the blocks of a segment.
"""

import math

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.segments import Around, over_segments
from rocsweep.kernels.sums import add, power_of_two_scale
from rocsweep.kernels.tied_ranks import mean_reciprocal_rank

SUMMED_RANKS = 4096.0  # deeper discounts are smooth enough to integrate
_FIRST_DISCOUNTS = np.append(0, 1 / np.log2(np.arange(2, SUMMED_RANKS + 2)))  # by rank
_FIRST_GAINS = np.cumsum(_FIRST_DISCOUNTS, dtype=np.longdouble).astype(float)


@helper
def _positives_above(positive: Floats, negative: Floats, at: Around, depth: float, unit: float) -> float:
    """The positives expected above `depth`. Both are in weight times `unit`."""
    found = error = start_error = 0.0
    start = (at.tp + at.fp) * unit
    for i in range(len(positive)):
        size, left = (positive[i] + negative[i]) * unit, (depth - start) - start_error
        if size > left:
            return found + error + positive[i] * unit * (left / size if left > 0 else 0.0)  # type: ignore[no-any-return]
        found, error = add(found, error, positive[i] * unit)
        start, start_error = add(start, start_error, size)
    return found + error


@over_segments
def positives_in_top(positive: Floats, negative: Floats, at: Around, _scratch: Floats, k: float, _b: float) -> float:
    return _positives_above(positive, negative, at, k, 1.0)


@over_segments
def recall_in_top(positive: Floats, negative: Floats, at: Around, _scratch: Floats, share: float, _b: float) -> float:
    """The share of the positives that are in this top share of the list."""
    total = at.positives + at.negatives
    unit = power_of_two_scale(total)
    depth = total * unit * share if share < 1 else math.inf
    return _positives_above(positive, negative, at, depth, unit) / (at.positives * unit)


@helper
def _discount(rank: float) -> float:
    return math.log(2.0) / math.log(rank + 1.0)


@helper
def _smooth_discounts(first: float, last: float) -> float:
    """The discounts of the ranks after `first` up to `last`: Euler-Maclaurin, with Gauss's 3-point rule."""
    low, high = first + 0.5, last + 0.5
    slopes = _discount(high) ** 2 / (high + 1) - _discount(low) ** 2 / (low + 1)
    total = slopes / (24 * math.log(2.0))
    while low < high:
        width = 0.02 * low if 1.02 * low < high else high - low
        middle, reach = low + width / 2, width * math.sqrt(0.15)
        total += width * (5 * _discount(middle - reach) + 8 * _discount(middle) + 5 * _discount(middle + reach)) / 18
        low = low + width if 1.02 * low < high else high
    return total


@helper
def _discounts(start: float, end: float) -> float:
    """The total discount of the weight from `start` to `end`. Rank r covers the weight from r - 1 to r."""
    total = 0.0
    while start < end:
        rank = np.floor(start) + 1.0
        if start == rank - 1 and start >= SUMMED_RANKS and end - start >= 8:
            total, start = total + _smooth_discounts(start, np.floor(end)), np.floor(end)
        else:
            stop = rank if start < rank < end else end
            discount = _FIRST_DISCOUNTS[int(rank)] if rank <= SUMMED_RANKS else _discount(rank)
            total, start = total + (stop - start) * discount, stop
    return total


@kernel
def ideal_gains(positives: Floats, gains: Floats) -> None:
    """The gain of so many positives at the very top."""
    for i in range(len(positives)):
        whole = np.floor(positives[i]) if positives[i] < SUMMED_RANKS else SUMMED_RANKS
        gains[i] = _FIRST_GAINS[int(whole)] + _discounts(whole, positives[i])


@over_segments
def discounted_gain(positive: Floats, negative: Floats, at: Around, _scratch: Floats, depth: float, _b: float) -> float:
    gain = error = end_error = 0.0
    start = reached = at.tp + at.fp
    for i in range(len(positive)):
        if start >= depth:
            break
        reached, end_error = add(reached, end_error, positive[i] + negative[i])
        end = reached + end_error
        if positive[i] > 0:
            if end > start:
                mean = _discounts(start, end if end < depth else depth) / (end - start)
            else:  # too light to move the sum
                mean = _discount(np.floor(start) + 1.0)
            gain, error = add(gain, error, positive[i] * mean)
        start = end
    return gain + error


@over_segments
def reciprocal_rank(positive: Floats, negative: Floats, at: Around, _scratch: Floats, _a: float, _b: float) -> float:
    """Only the block with the first positive adds anything."""
    above, error = at.fp, 0.0
    for i in range(len(positive) if at.tp == 0 else 0):
        if positive[i] > 0:
            return mean_reciprocal_rank(above + error + 1.0, positive[i], negative[i])
        above, error = add(above, error, negative[i])
    return 0.0
