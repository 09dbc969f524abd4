"""Calibration metrics over the entries of one segment of a tally."""

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.kernels.keys import clamp_index
from rocsweep.kernels.segments import over_points
from rocsweep.kernels.sums import add, total_of


@over_points
def uniform_bin_gaps(p: Floats, positive: Floats, negative: Floats, scratch: Floats) -> float:
    """The sum over even bins of |observed - expected|. `scratch` has two zeros for each bin, and keeps them."""
    bins = len(scratch) // 2
    total = 0.0
    for collecting in (False, True):  # walking the entries twice costs less than walking many empty bins
        for i in range(len(p)):
            at = int(p[i] * bins)
            at = 2 * np.int64(clamp_index(at - (at > 0 and p[i] <= at * (1.0 / bins)), bins))  # type: ignore[assignment]
            if collecting:
                total += abs(scratch[at] + scratch[at + 1])
                scratch[at] = scratch[at + 1] = 0.0
            else:
                gap = positive[i] * (1 - p[i]) - negative[i] * p[i]
                scratch[at], scratch[at + 1] = add(scratch[at], scratch[at + 1], gap)
    return total


@over_points
def quantile_bin_gaps(p: Floats, positive: Floats, negative: Floats, scratch: Floats) -> float:
    """The same over `len(scratch) // 2` bins of equal weight. For whole weights the edges are NumPy's quantiles."""
    bins, span = len(scratch) // 2, total_of(positive) + total_of(negative)
    whole = True
    for i in range(len(p)):
        whole &= (positive[i] + negative[i]) % 1.0 == 0
    span -= whole
    total = gap = error = below = 0.0
    edge = 1
    for i in range(len(p) - 1, -1, -1):
        while edge < bins and below * bins > span * edge:
            total, gap, error, edge = total + abs(gap + error), 0.0, 0.0, edge + 1
        gap, error = add(gap, error, positive[i] * (1 - p[i]) - negative[i] * p[i])
        below += positive[i] + negative[i]
    return total + abs(gap + error)


@over_points
def isotonic_squared_error(_p: Floats, positive: Floats, negative: Floats, scratch: Floats) -> float:
    """The squared error left by isotonic regression (pooling adjacent violators). Two scratch cells an entry."""
    top = 0
    for i in range(len(positive)):
        hits, misses = positive[i], negative[i]
        while top > 0 and scratch[top - 2] / (scratch[top - 2] + scratch[top - 1]) <= hits / (hits + misses):
            top -= 2
            hits, misses = hits + scratch[top], misses + scratch[top + 1]
        scratch[top], scratch[top + 1] = hits, misses
        top += 2
    total = 0.0
    for at in range(0, top, 2):
        total += scratch[at] * (scratch[at + 1] / (scratch[at] + scratch[at + 1]))
    return total
