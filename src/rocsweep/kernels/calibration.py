"""Calibration bins and isotonic regression, over the segments of one block of a tally."""

import numpy as np

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.kernels.curve_metrics import ROUNDING
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.sums import add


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


@helper
def quantile_place(rows: float, level: float) -> float:
    """Where among sorted rows `np.percentile` reads a quantile, rounding included."""
    return (rows - 1) * (level * 100 / 100)


@helper
def interpolated(low: float, high: float, part: float) -> float:
    """A value between two neighbours, rounded as `np.percentile` rounds it."""
    return low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part)


@kernel
def quantile_edges(ordered: Array, levels: Floats, edges: Floats) -> None:
    """Quantiles of rows in rising order."""
    for k in range(len(levels)):
        place = quantile_place(len(ordered), levels[k])
        below = int(place)
        low, high = np.float64(ordered[below]), np.float64(ordered[min(below + 1, len(ordered) - 1)])
        edges[k] = interpolated(low, high, place - below)


@helper
def _past_quantile(level: float, share: float, rows: float, previous: float, risk: float) -> bool:
    """Whether a risk is above the quantile, with this `share` of the rows at the `previous` risk or below."""
    if rows > 2.0**20 and share >= level * (1 - ROUNDING):  # the rows may be too fine to count exactly
        return True
    part = quantile_place(rows, level) - (np.rint(share * rows) - 1)
    return part <= 0 or (part < 1 and interpolated(previous, risk, part) < risk)


@kernel
def quantile_bins(
    risks: Floats,
    weights: Floats,
    starts: Ints,
    below: Floats,
    totals: Floats,
    rows: Floats,
    next_risk: float,
    count: int,
    bins: Ints,
) -> None:
    """The same as a search among `quantile_edges`, had each segment that many `rows`.

    `next_risk` is the highest in later blocks, if the last segment goes on there.
    """
    width = 1.0 / count
    for segment in range(len(rows)):
        lower, error, previous = below[segment], 0.0, next_risk
        edge = 1
        for i in range(starts[segment + 1] - 1, starts[segment] - 1, -1):
            share = (lower + error) / totals[segment]
            stride = 1  # it doubles, since there may be far more edges than rows
            while lower > 0 and stride > 0:
                k = edge + stride - 1
                if k < count and _past_quantile(k * width, share, rows[segment], previous, risks[i]):
                    edge, stride = k + 1, 2 * stride
                else:
                    stride //= 2
            bins[i], previous = edge - 1, risks[i]
            lower, error = add(lower, error, weights[i])


@kernel
def places_reaching(
    positive: Floats, negative: Floats, starts: Ints, below: Floats, most: Floats, targets: Floats, places: Ints
) -> None:
    """By level and segment, the first entry from the bottom at which the weight reaches each rising target, or -1.

    The weight is `below` under the block, and about `most` at its top.
    """
    for segment in range(len(below)):
        total, error, i = below[segment], 0.0, starts[segment + 1]
        for level in range(len(targets)):
            target = targets[level, segment] * (1 - ROUNDING)
            if target > most[segment] * (1 + 1e-9):
                target = np.nan
            while i > starts[segment] and (total + error < target or i == starts[segment + 1]):
                i -= 1
                total, error = add(total, error, positive[i] + negative[i])
            places[level, segment] = i if i < starts[segment + 1] and total + error >= target else -1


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
