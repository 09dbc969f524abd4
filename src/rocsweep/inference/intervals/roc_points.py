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
from rocsweep.inference.methods import BEST_THRESHOLD, ORDER_STATISTIC
from rocsweep.kernels.curve_intervals import heights_at, rates_at_gap
from rocsweep.kernels.intervals import wilson_ends
from rocsweep.metrics.definition import Tail
from rocsweep.sorting.blocks import SortedScores, TallyBlock
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.sums import ignore_float_errors

# The threshold's share of the quantile, and the rate's, at five even angles.
_OF_RATE = np.sin(np.linspace(0, np.pi / 2, 5))[:, None, None]
_OF_THRESHOLD = _OF_RATE[::-1]
_EITHER_WAY = np.array([[-1.0, 1.0], [1.0, -1.0]])  # the factors of the fpr and the tpr in a gap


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


def _rates_at_gap(factors: Floats, gaps: Floats, block: TallyBlock) -> Floats:
    rates, (tp, fp) = np.empty((len(factors), *block.totals.shape)), block.tally.running
    for own, found in zip(factors, rates, strict=True):
        rates_at_gap(tp, fp, block.tally.starts, block.above, block.totals, own, gaps[block.segments], found)
    return np.minimum(rates, 1)


def _kolmogorov(quantiles: Floats) -> Floats:
    """The widest gap that chance makes as rarely, in standard errors at the middle of the curve."""
    return np.asarray(2 * np.minimum(kolmogi(2 * ndtr(-np.abs(quantiles))), 1e3))


@dataclass
class BestThresholdInterval(IntervalModel):
    """Of the Kolmogorov-Smirnov distance, or with `costs` of the least detection cost.

    It is the interval at the best threshold. That was chosen for its value, so the worse end takes a wider quantile.
    """

    value: Floats
    curve: SortedScores
    sizes: Floats  # effective, by class and segment
    df: Any
    costs: tuple[float, float] | None = None  # of the fnr and the fpr
    method: str = BEST_THRESHOLD

    def __post_init__(self) -> None:
        if self.costs is None:
            ahead, behind = self.curve.reduce(partial(_rates_at_gap, _EITHER_WAY, self.value), np.fmax)
            is_behind = np.isnan(ahead[1]) | (behind[0] > ahead[1])
            rates, sizes = np.where(is_behind, [behind, self.sizes], [ahead[::-1], self.sizes[::-1]])
            a, b = map(WilsonInterval, rates * sizes, (1 - rates) * sizes)
        else:
            miss, alarm = self.costs
            task = partial(_rates_at_gap, np.array([[-alarm, miss]]), miss - self.value)
            (fpr, tpr), (n, p) = np.nan_to_num(self.curve.reduce(task, np.fmax)[0]), self.sizes  # or nothing is flagged
            a = WilsonInterval(fpr * n, (1 - fpr) * n, lambda rate: alarm * rate)
            b = WilsonInterval(tpr * p, (1 - tpr) * p, lambda rate: miss * (rate - 1))
        self._at_threshold = MoverInterval(a, b, self.method)
        self.variance = self._at_threshold.variance

    @ignore_float_errors()
    def end(self, quantiles: Floats) -> Floats:
        worse, widest = quantiles < 0 if self.costs is None else quantiles > 0, _kolmogorov(quantiles)
        ends = self._at_threshold.end(np.where(worse, np.sign(quantiles) * widest, quantiles))
        if self.costs is None:
            ends = np.where(worse & (self.value <= widest / 2 * np.sqrt((1 / self.sizes).sum(axis=0))), 0, ends)
        return np.asarray(np.clip(ends, 0, 1))
