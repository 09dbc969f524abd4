"""Metrics of the top of a ranked list, averaged exactly over the orders of ties. Ranks are in weight."""

import math

from rocsweep.arrays import Floats
from rocsweep.kernels.jit import helper
from rocsweep.kernels.segments import over_curves
from rocsweep.kernels.sums import add

TOO_LONG = -1.0
MAX_TIE_STEPS = 2**31
_SUMMED_RANKS = 4096.0  # deeper discounts are smooth enough to integrate


@helper
def _before(counts: Floats, i: int) -> float:
    return counts[i - 1] if i > 0 else 0.0


@over_curves
def hits_in_top(tp: Floats, fp: Floats, weight: float, fraction: float) -> float:
    """The positives expected in the first `weight`, plus `fraction`, of the list."""
    depth = weight + fraction * (tp[-1] + fp[-1])
    for i in range(len(tp)):
        if tp[i] + fp[i] > depth:
            hits, start = _before(tp, i), _before(tp, i) + _before(fp, i)
            return hits + (tp[i] - hits) * ((depth - start) / (tp[i] + fp[i] - start))  # type: ignore[no-any-return]
    return tp[-1]  # type: ignore[no-any-return]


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
        rank = start // 1.0 + 1.0
        if start == rank - 1 and start >= _SUMMED_RANKS and end - start >= 8:
            total, start = total + _smooth_discounts(start, end // 1.0), end // 1.0
        else:
            stop = rank if start < rank < end else end
            total, start = total + (stop - start) * _discount(rank), stop
    return total


@over_curves
def normalized_gain(tp: Floats, fp: Floats, depth: float, _b: float) -> float:
    gain = error = 0.0
    for i in range(len(tp)):
        hits, start, end = tp[i] - _before(tp, i), _before(tp, i) + _before(fp, i), tp[i] + fp[i]
        if start >= depth:
            break
        if hits > 0:
            mean = _discounts(start, end if end < depth else depth) / (end - start) if end > start else _discount(end)
            gain, error = add(gain, error, hits * mean)
    return (gain + error) / _discounts(0.0, tp[-1] if tp[-1] < depth else depth)


@over_curves
def reciprocal_rank(tp: Floats, fp: Floats, _a: float, _b: float) -> float:
    """Walks through the first tie that holds a positive. `TOO_LONG` if that would take too many steps."""
    i = 0
    while tp[i] == 0:
        i += 1
    hits, rank, misses = tp[i], _before(fp, i) + 1.0, fp[i] - _before(fp, i)
    if misses > MAX_TIE_STEPS and 32 * misses > MAX_TIE_STEPS * hits:
        return TOO_LONG
    expected = error = 0.0
    none_yet = 1.0
    while misses > 0 and none_yet > 1e-14 * rank:
        here = none_yet * hits / (hits + misses)
        expected, error = add(expected, error, here / rank)
        none_yet, misses, rank = none_yet - here, misses - 1.0, rank + (1.0 if misses > 1 else misses)
    return expected + error + none_yet / rank
