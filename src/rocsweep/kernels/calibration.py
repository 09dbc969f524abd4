"""Calibration metrics over the entries of one segment of a tally."""

import math

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.kernels.jit import helper
from rocsweep.kernels.segments import over_points
from rocsweep.kernels.sums import add


@helper
def _total(masses: Floats) -> float:
    total = error = 0.0
    for i in range(len(masses)):
        total, error = add(total, error, masses[i])
    return total + error


@over_points
def uniform_bin_gaps(p: Floats, positive: Floats, negative: Floats, scratch: Floats) -> float:
    """The sum over even bins of |observed - expected|. `scratch` has two zeros for each bin, and keeps them."""
    bins = len(scratch) // 2
    total = 0.0
    for collecting in (False, True):  # walking the entries twice costs less than walking many empty bins
        for i in range(len(p)):
            at = int(p[i] * bins)
            at = 2 * (at - (at == bins or (at > 0 and p[i] <= at * (1.0 / bins))))
            if collecting:
                total += abs(scratch[at] + scratch[at + 1])
                scratch[at] = scratch[at + 1] = 0.0
            else:
                gap = positive[i] * (1 - p[i]) - negative[i] * p[i]
                scratch[at], scratch[at + 1] = add(scratch[at], scratch[at + 1], gap)
    return total


@over_points
def quantile_bin_gaps(p: Floats, positive: Floats, negative: Floats, scratch: Floats) -> float:
    """The same over `len(scratch) // 2` bins of equal mass. For whole masses the edges are NumPy's quantiles."""
    bins, span = len(scratch) // 2, _total(positive) + _total(negative)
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


@helper
def _fit_logistic(x: Floats, positive: Floats, negative: Floats, free_slope: bool) -> tuple[float, float]:
    """Intercept and slope by Newton's method, halving any step that raises the loss. NaN if it never settles."""
    hits, misses = _total(positive), _total(negative)
    if hits == 0 or misses == 0:
        return np.nan, np.nan
    unit, centre = 1 / (hits + misses), 0.0
    for i in range(len(x)):
        centre += (positive[i] + negative[i]) * unit * x[i]
    level, slope = math.log(hits) - math.log(misses), 0.0 if free_slope else 1.0  # the level is at the centre
    best, level_step, slope_step = np.inf, 0.0, 0.0
    for _ in range(500):
        loss = g0 = g1 = h00 = h01 = h11 = 0.0
        for i in range(len(x)):
            offset, up, down = x[i] - centre, positive[i] * unit, negative[i] * unit
            z = level + slope * offset
            tail = math.exp(-abs(z))
            likely, unlikely = 1 / (1 + tail), tail / (1 + tail)
            loss += (up + down) * math.log1p(tail) + (down * z if z > 0 else -up * z)
            residual = up * unlikely - down * likely if z > 0 else up * likely - down * unlikely
            curvature = (up + down) * likely * unlikely
            g0, g1 = g0 + residual, g1 + residual * offset
            h00, h01, h11 = h00 + curvature, h01 + curvature * offset, h11 + curvature * offset * offset
        if not loss <= best * (1 + 1e-9):
            level_step, slope_step = level_step / 2, slope_step / 2
            level, slope = level - level_step, slope - slope_step
            continue
        best = loss
        slope_step = (g1 - h01 * g0 / h00) / (h11 - h01 * h01 / h00) if free_slope else 0.0
        level_step = (g0 - h01 * slope_step) / h00
        if not free_slope and not abs(level_step) < 1 + abs(level):  # a flat tail would throw it far away
            level_step = math.copysign(1 + abs(level), g0)
        level, slope = level + level_step, slope + slope_step
        if abs(level_step) <= 1e-10 * (1 + abs(level)) and abs(slope_step) <= 1e-10 * (1 + abs(slope)):
            return level - slope * centre, slope
    return np.nan, np.nan


@over_points
def fitted_intercept(x: Floats, positive: Floats, negative: Floats, _scratch: Floats) -> float:
    return _fit_logistic(x, positive, negative, False)[0]


@over_points
def fitted_slope(x: Floats, positive: Floats, negative: Floats, _scratch: Floats) -> float:
    """NaN when a threshold separates the classes, since no finite slope fits best."""
    lowest_hit = lowest_miss = np.inf
    highest_hit = highest_miss = -np.inf
    for i in range(len(x)):
        if positive[i] > 0:
            lowest_hit, highest_hit = min(lowest_hit, x[i]), max(highest_hit, x[i])
        if negative[i] > 0:
            lowest_miss, highest_miss = min(lowest_miss, x[i]), max(highest_miss, x[i])
    if lowest_hit >= highest_miss or lowest_miss >= highest_hit:
        return np.nan
    return _fit_logistic(x, positive, negative, True)[1]
