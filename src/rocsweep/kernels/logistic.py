"""Logistic regression of the outcome on one logit, by Newton's method, halving any step that raises the loss.

`fits` has a row for each segment, with the columns below. An infinite logit is left out.
"""

import math

import numpy as np

from rocsweep.arrays import Floats, Ints
from rocsweep.kernels.jit import helper, kernel

LEVEL = 0  # the log odds at the centre
SLOPE = 1
CENTRE = 2
UNIT = 3  # a power of two that brings the sum of the weights near 1
LOSS = 4  # before the latest step
LEVEL_STEP = 5
SLOPE_STEP = 6
MOVING = 7  # 1 until the fit settles
COLUMNS = 8
SUMS = 7  # the length of what `_newton_sums` gives


@kernel
def first_sums(x: Floats, positive: Floats, negative: Floats, starts: Ints, units: Floats, sums: Floats) -> None:
    """By segment and in its unit: the negative weight, the positive weight, and the weighted sum of the logits."""
    for segment in range(len(units)):
        negatives = positives = moment = 0.0
        for i in range(np.uint64(starts[segment]), np.uint64(starts[segment + 1])):
            if math.isfinite(x[i]):
                down, up = negative[i] * units[segment], positive[i] * units[segment]
                negatives, positives, moment = negatives + down, positives + up, moment + (down + up) * x[i]
        sums[0, segment], sums[1, segment], sums[2, segment] = negatives, positives, moment


@kernel
def extremes(x: Floats, positive: Floats, negative: Floats, starts: Ints, found: Floats) -> None:
    """`found[class, end, segment]`: the highest logit, and the lowest one negated."""
    for segment in range(len(starts) - 1):
        for label, weights in ((0, negative), (1, positive)):
            highest = negated = -np.inf
            for i in range(np.uint64(starts[segment]), np.uint64(starts[segment + 1])):
                value = x[i] if (weights[i] > 0) & (abs(x[i]) < np.inf) else np.nan
                highest, negated = value if value > highest else highest, -value if -value > negated else negated
            found[label, 0, segment], found[label, 1, segment] = highest, negated


@helper
def _newton_sums(x: Floats, positive: Floats, negative: Floats, fit: Floats) -> tuple[float, ...]:
    """The loss, its gradient by the level (in two parts) and by the slope, and the three terms of its curvature."""
    loss = errors = g0 = g1 = h00 = h01 = h11 = 0.0
    level, slope, centre, unit = fit[LEVEL], fit[SLOPE], fit[CENTRE], fit[UNIT]
    for i in range(len(x)):
        if math.isinf(x[i]):
            continue
        offset, up, down = x[i] - centre, positive[i] * unit, negative[i] * unit
        z = level + slope * offset
        tail = math.exp(-abs(z))
        likely, unlikely = 1 / (1 + tail), tail / (1 + tail)
        above = np.float64(z > 0)  # a branch on it would be mispredicted
        wrong, curvature = (1 - above) * up - above * down, (up + down) * likely * unlikely
        softplus = math.log(1 + tail) + (tail - ((1 + tail) - 1)) * likely  # log1p, but quicker
        loss += (up + down) * softplus - wrong * z
        # Apart, since sure errors of the two kinds cancel and would round away the little that decides the fit.
        errors, residual = errors + wrong, (2 * above - 1) * (up + down) * unlikely
        g0, g1 = g0 + residual, g1 + (wrong + residual) * offset
        h00, h01, h11 = h00 + curvature, h01 + curvature * offset, h11 + curvature * offset * offset
    return loss, errors, g0, g1, h00, h01, h11


@kernel
def newton_sums(x: Floats, positive: Floats, negative: Floats, starts: Ints, fits: Floats, sums: Floats) -> None:
    """Fill the columns of `sums` whose fits are still moving."""
    for segment in range(len(fits)):
        if fits[segment, MOVING]:
            own = slice(starts[segment], starts[segment + 1])
            for row, total in enumerate(_newton_sums(x[own], positive[own], negative[own], fits[segment])):
                sums[row, segment] = total


@helper
def _step(fit: Floats, sums: Floats, free_slope: bool) -> None:
    loss, g0, g1, h00, h01, h11 = sums[0], sums[1] + sums[2], sums[3], sums[4], sums[5], sums[6]
    if not loss <= fit[LOSS] * (1 + 1e-9):
        fit[LEVEL_STEP], fit[SLOPE_STEP] = fit[LEVEL_STEP] / 2, fit[SLOPE_STEP] / 2
        fit[LEVEL], fit[SLOPE] = fit[LEVEL] - fit[LEVEL_STEP], fit[SLOPE] - fit[SLOPE_STEP]
        return
    turn = (g1 - h01 * g0 / h00) / (h11 - h01 * h01 / h00) if free_slope else 0.0
    rise = (g0 - h01 * turn) / h00
    if not free_slope and not abs(rise) < 1 + abs(fit[LEVEL]):  # a flat tail would throw it far away
        rise = math.copysign(1 + abs(fit[LEVEL]), g0)
    level, slope = fit[LEVEL] + rise, fit[SLOPE] + turn
    fit[LEVEL], fit[SLOPE], fit[LOSS], fit[LEVEL_STEP], fit[SLOPE_STEP] = level, slope, loss, rise, turn
    fit[MOVING] = not (abs(rise) <= 1e-10 * (1 + abs(level)) and abs(turn) <= 1e-10 * (1 + abs(slope)))


@kernel
def step(fits: Floats, sums: Floats, free_slope: bool) -> bool:
    """Move each fit that has not settled, and tell whether any still has not."""
    moving = False
    for segment in range(len(fits)):
        if fits[segment, MOVING]:
            _step(fits[segment], sums[:, segment], free_slope)
            moving |= fits[segment, MOVING] != 0
    return moving
