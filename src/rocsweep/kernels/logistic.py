"""Logistic regression of the outcome on one logit, by Newton's method, halving any step that raises the loss.

The steps are apart from the loop over them, so that Python can share a long segment among threads.
"""

import math
from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.segments import over_points
from rocsweep.kernels.sums import total_of

MAX_STEPS = 500


class Fit(NamedTuple):
    level: float  # the log odds at the centre
    slope: float
    centre: float
    unit: float  # a power of two that brings the sum of the weights near 1
    loss: float = np.inf  # before the latest step
    level_step: float = 0.0
    slope_step: float = 0.0
    settled: bool = False


@helper
def _separated(x: Floats, positive: Floats, negative: Floats) -> bool:
    lowest_hit = lowest_miss = np.inf
    highest_hit = highest_miss = -np.inf
    for i in range(len(x)):
        if positive[i] > 0:
            lowest_hit, highest_hit = min(lowest_hit, x[i]), max(highest_hit, x[i])
        if negative[i] > 0:
            lowest_miss, highest_miss = min(lowest_miss, x[i]), max(highest_miss, x[i])
    return lowest_hit >= highest_miss or lowest_miss >= highest_hit


@kernel
def first_guess(x: Floats, positive: Floats, negative: Floats, free_slope: bool) -> tuple[float, float, float, float]:
    """The first fields of a `Fit`, or NaN if no finite fit is best, as when a threshold separates the classes."""
    hits, misses = total_of(positive), total_of(negative)
    if hits == 0 or misses == 0 or (free_slope and _separated(x, positive, negative)):
        return np.nan, np.nan, np.nan, np.nan
    (total, exponent), centre = math.frexp(hits + misses), 0.0
    unit = math.ldexp(1.0, -exponent)
    for i in range(len(x)):
        centre += (positive[i] + negative[i]) * unit * x[i]
    return math.log(hits) - math.log(misses), 0.0 if free_slope else 1.0, centre / total, unit


@kernel
def newton_sums(x: Floats, positive: Floats, negative: Floats, fit: Fit) -> tuple[float, ...]:
    """The loss, its gradient by the level (in two parts) and by the slope, and the three terms of its curvature."""
    loss = errors = g0 = g1 = h00 = h01 = h11 = 0.0
    for i in range(len(x)):
        offset, up, down = x[i] - fit.centre, positive[i] * fit.unit, negative[i] * fit.unit
        z = fit.level + fit.slope * offset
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


@helper
def stepped(fit: Fit, sums: tuple[float, ...], free_slope: bool) -> Fit:
    loss, errors, g0, g1, h00, h01, h11 = sums
    g0 += errors
    if not loss <= fit.loss * (1 + 1e-9):
        rise, turn = fit.level_step / 2, fit.slope_step / 2
        return Fit(fit.level - rise, fit.slope - turn, fit.centre, fit.unit, fit.loss, rise, turn, False)
    turn = (g1 - h01 * g0 / h00) / (h11 - h01 * h01 / h00) if free_slope else 0.0
    rise = (g0 - h01 * turn) / h00
    if not free_slope and not abs(rise) < 1 + abs(fit.level):  # a flat tail would throw it far away
        rise = math.copysign(1 + abs(fit.level), g0)
    level, slope = fit.level + rise, fit.slope + turn
    settled = bool(abs(rise) <= 1e-10 * (1 + abs(level)) and abs(turn) <= 1e-10 * (1 + abs(slope)))
    return Fit(level, slope, fit.centre, fit.unit, loss, rise, turn, settled)


@helper
def coefficient(fit: Fit, free_slope: bool) -> float:
    """The slope if it was free, and else the intercept. NaN if the fit never settled."""
    return np.nan if not fit.settled else fit.slope if free_slope else fit.level - fit.centre


@helper
def _fitted(x: Floats, positive: Floats, negative: Floats, free_slope: bool) -> float:
    level, slope, centre, unit = first_guess(x, positive, negative, free_slope)
    fit = Fit(level, slope, centre, unit, np.inf, 0.0, 0.0, False)
    for _ in range(MAX_STEPS if level == level else 0):
        fit = stepped(fit, newton_sums(x, positive, negative, fit), free_slope)
        if fit.settled:
            break
    return coefficient(fit, free_slope)


@over_points
def fitted_intercept(x: Floats, positive: Floats, negative: Floats, _scratch: Floats) -> float:
    return _fitted(x, positive, negative, False)


@over_points
def fitted_slope(x: Floats, positive: Floats, negative: Floats, _scratch: Floats) -> float:
    return _fitted(x, positive, negative, True)
