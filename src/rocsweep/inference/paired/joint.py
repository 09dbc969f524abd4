"""The interval of the difference between two values from the same rows."""

from dataclasses import dataclass

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.inference.intervals.score import IntervalModel
from rocsweep.summaries.sums import ignore_float_errors

_ANGLES = np.linspace(0, 2 * np.pi, 128, endpoint=False)
_MAX_QUANTILE = 1e4


@dataclass
class JointInterval(IntervalModel):
    """The ends are the extremes of the difference over the two values' joint confidence region.

    That is an ellipse in their quantiles, so each keeps the skew and the caution of its own interval.
    """

    a: IntervalModel
    b: IntervalModel
    variance: Floats
    method: str
    trust: Floats | float = 1.0  # the share of the sample's correlation that is believed

    @ignore_float_errors()
    def __post_init__(self) -> None:
        self.value, self.df = self.a.value - self.b.value, np.minimum(self.a.df, self.b.df)
        product = np.sqrt(self.a.variance * self.b.variance)
        covariance = (self.a.variance + self.b.variance - self.variance) / 2
        self._lag = np.arccos(np.where(product > 0, self.trust * np.clip(covariance / product, -1, 1), 0.0))

    def end(self, quantiles: Floats) -> Floats:
        a, b = (quantiles[:, None] * np.cos(_ANGLES[:, None] + side * self._lag / 2) for side in (1, -1))
        flat = -1, a.shape[-1]
        differences = (self.a.end(a.reshape(flat)) - self.b.end(b.reshape(flat))).reshape(a.shape)
        return np.array(np.where(quantiles > 0, differences.max(axis=1), differences.min(axis=1)))

    @ignore_float_errors()
    def statistic(self) -> Floats:
        """The quantile at which the interval ends at zero, so that the test always agrees with the interval."""
        side, each = np.sign(self.value), np.arange(len(self.value))
        quantiles = np.append(0, np.geomspace(1 / 16, _MAX_QUANTILE, 15))[:, None] + 0 * side
        for step in range(3):
            left = side * self.end(-side * quantiles)
            if step == 0:
                beyond, undefined = left[-1] > 0, np.isnan(left).any(axis=0)
            past = np.maximum((left <= 0).argmax(axis=0), 1)
            near, far, before, after = (array[at, each] for array in (quantiles, left) for at in (past - 1, past))
            quantiles = np.linspace(near, far, 6)
        found = side * np.where(beyond, _MAX_QUANTILE, near + (far - near) * before / (before - after))
        return np.where(side == 0, 0.0, np.where(undefined, np.nan, found))
