"""The intervals of values at one point of the ROC curve, whose threshold the sample chose."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import kolmogi, ndtr

from rocsweep.arrays import Floats
from rocsweep.cached import cached_property
from rocsweep.inference.intervals.cells import WilsonInterval
from rocsweep.inference.intervals.model import IntervalModel, MoverInterval, by_segment
from rocsweep.inference.methods import ORDER_STATISTIC, WIDEST_GAP
from rocsweep.kernels.curve_intervals import heights_at, rates_at_gap
from rocsweep.kernels.intervals import wilson_ends
from rocsweep.metrics.definition import Tail
from rocsweep.sorting.blocks import SortedScores, TallyBlock
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.sums import ignore_float_errors

# The threshold's share of the quantile, and the rate's, at five even angles.
_OF_RATE = np.sin(np.linspace(0, np.pi / 2, 5))[:, None, None]
_OF_THRESHOLD = _OF_RATE[::-1]


def opening_quantile(tail: Tail, sizes: Floats) -> Floats:
    """Below it, no row at all need lie beyond the threshold. `sizes` are by class and segment."""
    return np.asarray(-np.sqrt(sizes[tail.label] * tail.share / (1 - np.asarray(tail.share))))


def _heights(label: int, limits: Floats, interpolate: bool, block: TallyBlock) -> Floats:
    """The other class's weight on the right side of a threshold that lets through so much of this class."""
    tally, limits = block.tally, limits[:, block.segments]
    if label == 0:
        before, (up, across) = block.above, tally.running
    else:  # the mirror image, from the bottom of the list
        tally = Tally(
            tally.scores,
            tally.positive[::-1].copy(),
            tally.negative[::-1].copy(),
            tally.starts[-1] - tally.starts[::-1],
        )
        before, (across, up), limits = block.below[::-1, ::-1], tally.running, limits[:, ::-1]
    heights = np.empty(limits.shape)
    heights_at(across, up, tally.starts, before.copy(), limits.copy(), interpolate, heights)
    return heights[:, ::-1] if label else heights


@dataclass
class OrderStatisticInterval(IntervalModel):
    """Of one class's rate, at the threshold that a given share of the other class lies beyond.

    How many rows lie beyond the true threshold is binomial, which bounds it by order statistics. The rate at any one
    threshold is binomial too. The ends are the extremes while the two quantiles' squares sum to the interval's own.
    """

    value: Floats
    curve: SortedScores
    tail: Tail
    sizes: Floats  # effective, by class and segment
    df: Any
    method: str = ORDER_STATISTIC

    @cached_property
    def variance(self) -> Floats:
        low, high = self.end(np.array([[-1.0], [1.0]]))
        return np.asarray(((high - low) / 2) ** 2)

    @ignore_float_errors()
    def end(self, quantiles: Floats) -> Floats:
        (label, share, interpolate), totals = self.tail, self.curve.totals
        quantiles, own, other = by_segment(quantiles, len(self.value)), self.sizes[label], self.sizes[1 - label]
        moved = _OF_THRESHOLD[:-1] * quantiles
        # Half a row more on the high side allows for the skew of a small count.
        limits = share + moved * np.sqrt(share * (1 - share) / own) + np.clip(moved, 0, 1) / (2 * own)
        task = partial(_heights, label, (limits * totals[label]).reshape(-1, len(own)), interpolate)
        rates = np.empty((len(_OF_RATE), *quantiles.shape))
        rates[:-1], rates[-1] = self.curve.reduce(task, np.fmax).reshape(moved.shape) / totals[1 - label], self.value
        rates[:-1][limits <= 0] = 0
        rates, ends = np.minimum(rates, 1), np.empty(rates.shape)
        counts = (rates * other).ravel(), ((1 - rates) * other).ravel()
        wilson_ends(*counts, (_OF_RATE * quantiles).reshape(1, -1), ends.reshape(1, -1))
        return np.where(quantiles < 0, ends.min(axis=0), np.where(quantiles > 0, ends.max(axis=0), self.value))


def _rates_at_gap(gaps: Floats, block: TallyBlock) -> Floats:
    rates = np.empty(block.totals.shape)
    rates_at_gap(*block.tally.running, block.tally.starts, block.above, block.totals, gaps[block.segments], rates)
    return rates


@dataclass
class WidestGapInterval(IntervalModel):
    """Of the Kolmogorov-Smirnov distance. The upper end is that of the gap at the best threshold.

    The threshold was chosen for its gap, so the lower end takes the quantile of the widest gap that chance makes.
    """

    value: Floats
    curve: SortedScores
    sizes: Floats  # effective, by class and segment
    df: Any
    method: str = WIDEST_GAP

    def __post_init__(self) -> None:
        rates = self.curve.reduce(partial(_rates_at_gap, self.value), np.fmax)
        ahead = np.minimum(np.fmax(*rates), 1)
        sizes = np.where(np.isnan(rates[1]) | (rates[0] > rates[1]), self.sizes, self.sizes[::-1])
        shares = np.array([ahead, np.maximum(ahead - self.value, 0)])
        a, b = map(WilsonInterval, shares * sizes, (1 - shares) * sizes)
        self._at_threshold = MoverInterval(a, b, self.method)
        self.variance = self._at_threshold.variance

    @ignore_float_errors()
    def end(self, quantiles: Floats) -> Floats:
        widest = kolmogi(2 * ndtr(-np.abs(quantiles)))
        # A Brownian bridge has a standard deviation of a half at its middle.
        ends = self._at_threshold.end(np.where(quantiles < 0, -2 * np.minimum(widest, 1e3), quantiles))
        by_chance = self.value <= widest * np.sqrt((1 / self.sizes).sum(axis=0))
        return np.asarray(np.clip(np.where((quantiles < 0) & by_chance, 0, ends), 0, 1))
