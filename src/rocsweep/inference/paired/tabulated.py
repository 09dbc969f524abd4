"""Any interval, held as a table of its ends. Tables can be sliced, stacked, joined and inverted as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtr, stdtrit

from rocsweep import threads
from rocsweep.arrays import Floats, Mask
from rocsweep.inference.intervals.model import IntervalModel
from rocsweep.summaries.sums import ignore_float_errors

QUANTILES = np.array([0.1, 0.5, 1, 1.5, 1.96, 2.4, 2.9, 3.5, 4.3, 5.5, 7.5, 11, 17, 30, 100, 1000])
GRID = QUANTILES[:, None]
SIDES = np.array([-1.0, 1.0])[:, None, None]
_ENDLESS = 1e150  # stands for an infinite reach, and can still be squared
_AT_ONCE = 1 << 15  # ends asked of a model in one call, which bounds its memory


@dataclass
class TabulatedInterval(IntervalModel):
    """Between `QUANTILES`, the reach per unit of quantile is interpolated, which is exact for a normal interval."""

    value: Floats
    reaches: Floats  # from the value to the end; by side (down, up), quantile and segment
    variance: Floats
    df: Floats
    method: str

    def __post_init__(self) -> None:
        self.reaches = np.maximum.accumulate(np.clip(self.reaches, 0, _ENDLESS), axis=1)
        self.df = self.df + np.zeros(len(self.value))

    @classmethod
    @ignore_float_errors()
    def of(cls, model: IntervalModel, variance: Floats | None = None) -> "TabulatedInterval":
        value = np.asarray(model.value, np.float64)
        quantiles = (SIDES * GRID).reshape(-1, 1) + np.zeros(len(value))
        slabs = threads.slices(len(quantiles), max(_AT_ONCE // len(value), 1))
        ends = np.concatenate([model.end(quantiles[slab]) for slab in slabs]).reshape(2, len(GRID), -1)
        method = str(np.ravel(model.method)[0])
        return cls(value, SIDES * (ends - value), model.variance if variance is None else variance, model.df, method)

    @classmethod
    def concatenate(cls, parts: Sequence["TabulatedInterval"]) -> "TabulatedInterval":
        value, reaches, variance, df = (np.concatenate(own, axis=-1) for own in zip(*map(_arrays, parts), strict=True))
        return cls(value, reaches, variance, df, parts[0].method)

    def take(self, segments: Any) -> "TabulatedInterval":
        value, reaches, variance, df = (array[..., segments] for array in _arrays(self))
        return TabulatedInterval(value, reaches, variance, df, self.method)

    def where(self, chosen: Mask, other: "TabulatedInterval") -> "TabulatedInterval":
        return replace(self, reaches=np.where(chosen, self.reaches, other.reaches))

    def on_normal_quantiles(self) -> "TabulatedInterval":
        """The same intervals with Student's t worked in, so that those with different `df` can be joined."""
        distinct, places = np.unique(self.df, return_inverse=True)
        student = np.fmax(-stdtrit(distinct, np.maximum(ndtr(-GRID), 1e-250)), GRID)[:, places]
        return replace(self, reaches=self.reach(SIDES * student), df=np.array(np.inf))

    def _cell(self, up: Any, cell: Any) -> tuple[Floats, Floats, Floats, Floats]:
        """The reaches at its two ends, and the line that the reach per unit of quantile follows between them."""
        size = len(self.value)
        places = (up * len(QUANTILES) + cell) * size + np.arange(size)
        near, far, start, stop = self.reaches.take(places), self.reaches.take(places + size), *_EDGES[:, cell]
        slope = (far / stop - near / start) / (stop - start)
        return near, far, near / start - slope * start, slope

    def reach(self, quantiles: Floats) -> Floats:
        size = np.minimum(np.abs(quantiles), QUANTILES[-1])
        near, far, level, slope = self._cell(quantiles > 0, QUANTILES[1:-1].searchsorted(size))
        between = np.minimum(np.maximum(size * (level + slope * size), near), far)
        return np.asarray(np.where(size < QUANTILES[0], near * size / QUANTILES[0], between))

    def end(self, quantiles: Floats) -> Floats:
        reach = self.reach(quantiles)
        return np.asarray(self.value + np.sign(quantiles) * np.where(reach > _ENDLESS * 1e-20, np.inf, reach))

    @ignore_float_errors()
    def statistic(self, nulls: Floats) -> Floats:
        """The quantile at which the interval ends at each of `nulls`, so that the test agrees with the interval.

        It is positive where the value is above the null. `nulls` has a leading axis, as `end`'s quantiles have.
        """
        gap, up = np.abs(self.value - nulls), nulls > self.value
        own = np.where(up[:, None], self.reaches[1], self.reaches[0])
        cell = (own[:, 1:-1] < gap[:, None]).sum(axis=1)
        near, far, level, slope = self._cell(up, cell)
        root = 2 * gap / (level + np.sqrt(np.maximum(level * level + 4 * slope * gap, 0)))
        found = np.where(gap > far, QUANTILES[-1] * gap / far, np.clip(root, *_EDGES[:, cell]))
        found = np.where(gap < near, QUANTILES[0] * gap / near, found)
        return np.where((gap == 0) & ~np.isnan(near), 0.0, np.where(up, -found, found))


_EDGES = np.array([QUANTILES[:-1], QUANTILES[1:]])


def _arrays(table: TabulatedInterval) -> tuple[Floats, Floats, Floats, Floats]:
    return table.value, table.reaches, table.variance, table.df
