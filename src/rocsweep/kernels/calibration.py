"""Calibration bins and isotonic regression, over the segments of one block of a tally."""

import math

import numpy as np

from rocsweep.arrays import Floats, Ints
from rocsweep.kernels.curve_metrics import ROUNDING
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.sums import add, power_of_two_scale


@kernel
def uniform_bins(risks: Floats, count: int, bins: Ints) -> None:
    """The same as a search among `uniform_edges`, which are multiples of the rounded width."""
    width = 1.0 / count
    for i in range(len(risks)):
        at = np.floor(risks[i] * count)
        at += (risks[i] > (at + 1) * width) - np.float64(risks[i] <= at * width)
        bins[i] = min(max(at, 0.0), count - 1.0)


@helper
def _common_divisor(a: float, b: float) -> float:
    """Euclid's algorithm, stopped at the size of rounding. Weights with no common divisor give a negligible one."""
    larger, smaller = max(a, b), min(a, b)
    if smaller == 0:
        return larger
    if smaller / larger <= 2.0**-30:
        return smaller
    x, y = larger, smaller
    while y / larger > 2.0**-30:
        x, y = y, abs(x - np.rint(x / y) * y)
    return smaller / np.rint(smaller / x)  # type: ignore[no-any-return]


@kernel
def common_divisors(positive: Floats, negative: Floats, starts: Ints, divisors: Floats) -> None:
    """The greatest weight of which all those of a segment are whole multiples, or 0 if it has none."""
    for segment in range(len(divisors)):
        divisor = 0.0
        for i in range(np.uint64(starts[segment]), np.uint64(starts[segment + 1])):
            for weight in (positive[i], negative[i]):
                if (weight != divisor) & (weight != 0):
                    divisor = _common_divisor(divisor, weight)
        divisors[segment] = divisor


@kernel
def quantile_bins(
    positive: Floats,
    negative: Floats,
    starts: Ints,
    below: Floats,
    totals: Floats,
    rows: Floats,
    count: int,
    bins: Ints,
) -> None:
    """An entry is above edge k if more than k / count of the weight, less one row's, lies below it."""
    for segment in range(len(rows)):
        total = totals[0, segment] + totals[1, segment]
        unit = power_of_two_scale(total)
        # Rounding must neither pass an edge that is only met, nor keep an even split from being even.
        step = min((total - rows[segment]) * unit * (1 + ROUNDING), total * unit * (1 - ROUNDING)) / count
        lower, error = (below[0, segment] + below[1, segment]) * unit, 0.0
        for i in range(starts[segment + 1] - 1, starts[segment] - 1, -1):
            bins[i] = math.ceil(min((lower + error) / step, count)) - 1 if lower > 0 else 0
            lower, error = add(lower, error, (positive[i] + negative[i]) * unit)


@kernel
def pool_bins(
    bins: Ints,
    risks: Floats | None,
    positive: Floats,
    negative: Floats,
    starts: Ints,
    units: Floats | None,
    pooled_positive: Floats,
    pooled_negative: Floats,
    ends: Ints,
) -> None:
    """Sum each run of one bin, times each class's error if there are `risks`. The runs' bins overwrite `bins`."""
    run = 0
    for segment in range(len(starts) - 1):
        unit, last = 1.0 if units is None else units[segment], np.uint64(starts[segment + 1] - 1)
        up = up_error = down = down_error = 0.0
        for i in range(np.uint64(starts[segment]), np.uint64(starts[segment + 1])):
            up, up_error = add(up, up_error, positive[i] * unit * (1.0 if risks is None else 1 - risks[i]))
            down, down_error = add(down, down_error, negative[i] * unit * (1.0 if risks is None else risks[i]))
            if i == last or bins[i + np.uint64(1)] != bins[i]:
                bins[run], pooled_positive[run], pooled_negative[run] = bins[i], up + up_error, down + down_error
                up = up_error = down = down_error = 0.0
                run += 1
        ends[segment + 1] = run


@kernel
def pool_violators(positive: Floats, negative: Floats, starts: Ints, last: Ints, pooled: Floats, ends: Ints) -> None:
    """Pool adjacent entries until the rate of positives falls from run to run.

    `pooled` gets each run's positive and negative weight, and `last` the place of its last entry.
    """
    top = 0
    for segment in range(len(starts) - 1):
        for i in range(np.uint64(starts[segment]), np.uint64(starts[segment + 1])):
            up, down = positive[i], negative[i]
            while top > ends[segment]:
                before = np.uint64(top - 1)
                if pooled[0, before] / (pooled[0, before] + pooled[1, before]) > up / (up + down):
                    break
                up, down, top = up + pooled[0, before], down + pooled[1, before], top - 1
            pooled[0, np.uint64(top)], pooled[1, np.uint64(top)], last[np.uint64(top)] = up, down, i
            top += 1
        ends[segment + 1] = top
