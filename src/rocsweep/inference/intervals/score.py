"""The score interval: Wilson's, carried over to any value with a range and a variance."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from rocsweep.arrays import Floats
from rocsweep.inference.intervals.model import IntervalModel, by_segment
from rocsweep.kernels.intervals import score_reaches
from rocsweep.metrics.pool import Pool
from rocsweep.summaries.sums import ignore_float_errors


@dataclass
class ScoreInterval(IntervalModel):
    """The variance is taken to shrink towards each bound as a proportion's does, and is judged at the truth.

    A sample with few errors understates it, so it leans towards the variance of whole errors. With none, this is
    Wilson's interval on the `units`. With many, it is the normal interval.
    """

    value: Any
    variance: Any
    bounds: tuple[Any, Any]
    method: str
    units: Any  # the independent observations or clusters that the value rests on
    span: Any = 1.0  # how far they can move it together
    unit_size: Any = 1.0  # the observations in each
    bias: Any = None  # the end on the other side reaches so much further
    replicates: Floats | None = None  # by segment and draw; the interval then holds their percentile interval too
    mirrored: bool = True  # a value near the lower bound rests on few events, as one near the upper does on few errors
    recentred: bool = False  # the bias is known well, so the near end gives way by what exceeds a standard error
    opens_at: Any = None  # from this quantile down, the sample says nothing of the lower end

    def __post_init__(self) -> None:
        self.df = np.maximum(self.units - 1, 1)

    @property
    def errors(self) -> Floats:
        """How many whole errors would give this variance."""
        return np.asarray(self.variance * (self.units / self.span) ** 2)

    def end(self, quantiles: Floats) -> Floats:
        (lowest, highest), shape = self.bounds, np.shape(self.value)
        table = np.empty((6, *shape))
        table[0], table[1], table[2], table[3] = self.value, self.variance, lowest, highest
        table[4], table[5] = self.span / self.units, self.unit_size
        reach, sides = np.empty((len(quantiles), table.size // 6)), np.sign(quantiles)
        score_reaches(table.reshape(6, -1), self.mirrored, by_segment(quantiles, reach.shape[1]), reach)
        reach = reach.reshape(len(quantiles), *shape)
        if self.bias is not None:
            towards = np.minimum(np.maximum(np.sign(self.bias) * quantiles, -1), 1)
            spare = np.fmax(abs(self.bias) - np.sqrt(self.variance), 0) if self.recentred else 0
            reach = np.maximum(reach - towards * np.where(towards < 0, abs(self.bias), spare), 0)
        if self.replicates is not None:
            percentiles = _percentiles(self.replicates, ndtr(quantiles)) - self.value
            reach = np.fmax(reach, np.maximum(sides * percentiles, 0))
        ends = np.minimum(np.maximum(self.value + sides * reach, lowest), highest)
        return np.asarray(ends if self.opens_at is None else np.where(quantiles < self.opens_at, lowest, ends))


@dataclass
class ClassMeanInterval(IntervalModel):
    """Of a plain mean over classes. One small class can be less sure than its variance shows, as when none of its
    rows is wrong. So each end adds the most that any class's own interval has beyond its variance."""

    mean: ScoreInterval
    classes: IntervalModel  # by class and then segment

    def __post_init__(self) -> None:
        self.value, self.variance, self.df = self.mean.value, self.mean.variance, self.mean.df
        self.method = self.mean.method

    @property
    def errors(self) -> Floats:
        return self.mean.errors

    @ignore_float_errors()
    def end(self, quantiles: Floats) -> Floats:
        quantiles, values = by_segment(quantiles, len(self.value)), self.classes.value
        pool = Pool(len(values) // len(self.value))
        each = np.tile(quantiles, pool.classes)
        excess = np.fmax((self.classes.end(each) - values) ** 2 - each**2 * self.classes.variance, 0)
        reach = np.sqrt(
            (self.mean.end(quantiles) - self.value) ** 2 + pool.largest(excess) / pool(values == values) ** 2
        )
        return np.asarray(np.clip(self.value + np.sign(quantiles) * reach, *self.mean.bounds))


def _percentiles(replicates: Floats, levels: Floats) -> Floats:
    """As `np.nanquantile`, but with levels of its own for each row of `replicates`."""
    ordered, last = np.sort(replicates, axis=1), np.maximum((~np.isnan(replicates)).sum(axis=1) - 1, 0)
    places, rows = np.nan_to_num(levels * last), np.arange(len(ordered))
    below = places.astype(np.int64)
    low, high = ordered[rows, below], ordered[rows, np.minimum(below + 1, last)]
    return np.asarray(low + (high - low) * (places - below))
