"""What intervals read off one block of a tally. `before`, `totals` and the outputs are by class and segment."""

import math

import numpy as np

from rocsweep.arrays import Floats, Ints
from rocsweep.kernels.curve_metrics import ROUNDING
from rocsweep.kernels.jit import kernel


@kernel
def heights_at(
    across: Floats, up: Floats, starts: Ints, before: Floats, limits: Floats, interpolate: bool, heights: Floats
) -> None:
    """By limit and segment, the curve's greatest height within the limit. NaN if the block begins past it.

    `across` and `up` are the running weights within the block, and `before` what precedes it in each direction.
    """
    for segment in range(len(starts) - 1):
        x, y = across[starts[segment] : starts[segment + 1]], up[starts[segment] : starts[segment + 1]]
        for j in range(len(limits)):
            limit = limits[j, segment] * (1 + ROUNDING) - before[0, segment]
            at = np.searchsorted(x, limit, side="right")
            left, height = (x[at - 1], y[at - 1]) if at > 0 else (0.0, 0.0)
            if interpolate and at < len(x):
                height += (y[at] - height) * (limit - left) / (x[at] - left)
            heights[j, segment] = before[1, segment] + height if limit >= 0 else np.nan


@kernel
def rates_at_gap(
    tp: Floats, fp: Floats, starts: Ints, before: Floats, totals: Floats, factors: Floats, gaps: Floats, rates: Floats
) -> None:
    """The fpr and tpr at the last threshold where their sum, by these factors, reaches the segment's gap; or NaN."""
    for segment in range(len(gaps)):
        rates[0, segment] = rates[1, segment] = np.nan
        for i in range(starts[segment], starts[segment + 1]):
            fpr = (before[0, segment] + fp[i]) / totals[0, segment]
            tpr = (before[1, segment] + tp[i]) / totals[1, segment]
            if factors[0] * fpr + factors[1] * tpr >= gaps[segment] - 1e-12 * abs(factors[1]):
                rates[0, segment], rates[1, segment] = fpr, tpr


@kernel
def precision_bias(positive: Floats, negative: Floats, starts: Ints, units: Floats, biases: Floats) -> None:
    """By whole segment, how much average precision gains because each positive counts itself in its own precision."""
    for segment in range(len(units)):
        tp = fp = gain = dispersion = 0.0
        for i in range(np.uint64(starts[segment]), np.uint64(starts[segment + 1])):
            tp, fp = tp + positive[i], fp + negative[i]
            if positive[i] > 0 and fp > 0:
                own, precision = min(positive[i], units[segment]), tp / (tp + fp)
                gain += positive[i] * (precision - (tp - own) / (fp + (tp - own)))
                gain += own * (tp + fp <= 2 * own)  # as likely as a first row that is positive by luck
                dispersion += positive[i] * own * precision * (1 - precision)
        biases[segment] = (gain - dispersion / tp) / tp if tp > 0 else math.nan
