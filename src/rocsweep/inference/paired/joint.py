"""From the intervals of two values to that of their difference or ratio, keeping the skew and caution of each."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.inference.methods import INDEPENDENT, JOINT
from rocsweep.inference.paired.tabulated import GRID, QUANTILES, SIDES, TabulatedInterval
from rocsweep.summaries.sums import ignore_float_errors

_ARC = np.arange(-1, 10)[:, None, None, None] / 8  # with a step past each end, for the parabola
_FEW_SEGMENTS = 256


@ignore_float_errors()
def correlation(a: Floats, b: Floats, of_difference: Floats) -> Floats:
    """From three variances. It is zero where a value has none."""
    product = np.sqrt(a) * np.sqrt(b)
    return np.where(product > 0, np.clip((a + b - of_difference) / (2 * product), -1, 1), 0.0)


@ignore_float_errors()
def joint(
    a: TabulatedInterval, b: TabulatedInterval, variance: Floats, trust: Floats | float = 1, trials: Any = np.inf
) -> TabulatedInterval:
    """The extremes of `a - b` over the two values' joint confidence region, which is an ellipse in their quantiles.

    `variance` is the difference's, and `trust` the share of the sample's correlation that is believed. `trials` is
    for shares of the same rows. MOVER would pair one value's long side with the other's short one, which makes it far
    too wide for models that are alike.
    """
    angle = np.arccos(-trust * np.nan_to_num(correlation(a.variance, b.variance, variance)))

    def extremes(radii: Floats) -> Floats:
        of_a, of_b = radii * np.cos(_ARC * angle), -radii * np.cos((1 - _ARC) * angle)
        return _peak(SIDES * (np.sign(of_a) * a.reach(of_a) - np.sign(of_b) * b.reach(of_b)))

    slabs = np.split(SIDES * GRID, 1 if len(angle) <= _FEW_SEGMENTS else len(QUANTILES), axis=1)
    reaches, value = np.concatenate([*map(extremes, slabs)], axis=1), a.value - b.value
    # Two skewed values can have a difference with no skew, so towards zero it reaches as far as Wald's interval.
    # For shares the variance grows on the way, to that of McNemar's test.
    left = np.maximum(np.abs(value) - GRID * np.sqrt(variance), 0)
    errors = np.sqrt(np.nan_to_num(variance + (value**2 - left**2) / trials))
    reaches = np.maximum(reaches, (SIDES * value < 0) * GRID * errors)
    reaches = np.minimum(reaches, a.reaches + b.reaches[::-1])
    return TabulatedInterval(value, reaches, variance, np.minimum(a.df, b.df), JOINT)


def _peak(heights: Floats) -> Floats:
    """The top of the parabola through the highest point and its neighbours, along the first axis."""
    best = heights[1:-1].argmax(axis=0)[None]
    left, middle, right = (np.take_along_axis(heights, best + step, axis=0)[0] for step in range(3))
    bend = 2 * middle - left - right
    is_top = (bend > 0) & (middle >= left) & (middle >= right)
    return np.asarray(np.where(is_top, middle + (right - left) ** 2 / (8 * bend), heights.max(axis=0)))


def mover(a: TabulatedInterval, b: TabulatedInterval) -> TabulatedInterval:
    """For independent values on normal quantiles: the method of variance estimates recovery (Zou and Donner 2008)."""
    reaches = np.hypot(a.reaches, b.reaches[::-1])
    return replace(a, value=a.value - b.value, reaches=reaches, variance=a.variance + b.variance, method=INDEPENDENT)


@ignore_float_errors()
def mover_ratio(a: TabulatedInterval, b: TabulatedInterval, level: float, r: Floats | float = 0.0) -> Floats:
    """The ends for `a / b`: the ratios at which MOVER's interval of `a - ratio * b` ends at zero.

    Neither value is negative, and `r` is their correlation.
    """
    (a_low, a_high), (b_low, b_high) = np.maximum(a.interval(level), 0), np.maximum(b.interval(level), 0)

    def lowest(top: Floats, low: Floats, bottom: Floats, high: Floats) -> Floats:
        middle, own = top * bottom - r * (top - low) * (high - bottom), low * (2 * top - low)
        root = np.sqrt(np.maximum(middle**2 - own * high * (2 * bottom - high), 0))
        return np.where(own == 0, 0.0 * bottom, own / (middle + root))

    return np.array([lowest(a.value, a_low, b.value, b_high), 1 / lowest(b.value, b_low, a.value, a_high)])
