"""What every interval offers: its end at any quantile, so that two of them can be joined into one."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from rocsweep.arrays import Floats


class IntervalModel(ABC):
    """A value, or an array of them, and how far from it the truth may be."""

    value: Any
    variance: Any
    df: Any  # the degrees of freedom of the variance
    method: str

    @abstractmethod
    def end(self, quantiles: Floats) -> Floats:
        """The truth that lies so many standard errors above the value. `quantiles` has one more, leading, axis."""

    @property
    def errors(self) -> Any:
        """About how many observations bear the variance, where that may be few."""
        return 1e300

    def interval(self, level: float) -> Floats:
        quantile, quantiles = _t_quantile(self.df, (1 + level) / 2), np.empty((2, *np.shape(self.value)))
        quantiles[0], quantiles[1] = -quantile, quantile
        return self.end(quantiles)


def _t_quantile(df: Any, share: float) -> Any:
    if not isinstance(df, np.ndarray) or df.size < 100:
        return stdtrit(df, share)
    distinct, places = np.unique(df, return_inverse=True)  # many groups have few sizes, and each quantile is slow
    return stdtrit(distinct, share)[places]


def by_segment(quantiles: Floats, segments: int) -> Floats:
    """As kernels take them: by quantile and segment, in one block of memory."""
    flat = quantiles.reshape(len(quantiles), -1)
    return np.ascontiguousarray(flat if flat.shape[1] == segments else flat.repeat(segments, axis=1), np.float64)


@dataclass
class WaldInterval(IntervalModel):
    """A variance of zero shows only that the sample is too small, so it gives no interval."""

    value: Any
    variance: Any
    method: str
    df: Any = np.inf
    bounds: tuple[Any, Any] = (-np.inf, np.inf)

    def end(self, quantiles: Floats) -> Floats:
        error = np.sqrt(np.where(self.variance > 0, self.variance, np.nan))
        return np.asarray(np.clip(self.value + quantiles * error, *self.bounds))


@dataclass
class MoverInterval(IntervalModel):
    """Of the difference of two independent values, each end recovering their variances from their own (MOVER)."""

    a: IntervalModel
    b: IntervalModel
    method: str

    def __post_init__(self) -> None:
        self.value, self.variance = self.a.value - self.b.value, self.a.variance + self.b.variance
        self.df = np.minimum(self.a.df, self.b.df)

    def end(self, quantiles: Floats) -> Floats:
        reach = np.hypot(self.a.end(quantiles) - self.a.value, self.b.end(-quantiles) - self.b.value)
        return np.asarray(self.value + np.sign(quantiles) * reach)
