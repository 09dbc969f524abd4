"""The spread of the difference between two values from the same rows."""

from dataclasses import dataclass

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.inference.scored import Spread

_ANGLES = np.linspace(0, 2 * np.pi, 128, endpoint=False)
_MAX_DEVIATE = 1e4


@dataclass
class Paired(Spread):
    """The ends are the extremes of the difference over the two values' joint confidence region.

    That is an ellipse in their deviates, so each keeps the skew and the caution of its own interval.
    """

    a: Spread
    b: Spread
    variance: float
    method: str
    trust: float = 1.0  # the share of the sample's correlation that is believed

    def __post_init__(self) -> None:
        self.value, self.freedom = float(self.a.value - self.b.value), min(self.a.freedom, self.b.freedom)
        product = np.sqrt(self.a.variance * self.b.variance)
        covariance = (self.a.variance + self.b.variance - self.variance) / 2
        self._lag = np.arccos(self.trust * np.clip(covariance / product, -1, 1) if product > 0 else 0.0)

    def end(self, deviates: Floats) -> Floats:
        a, b = (np.outer(deviates, np.cos(_ANGLES - lag)).ravel() for lag in (-self._lag / 2, self._lag / 2))
        differences = (self.a.end(a) - self.b.end(b)).reshape(len(deviates), -1)
        return np.array(np.where(deviates > 0, differences.max(axis=1), differences.min(axis=1)))

    def statistic(self) -> float:
        """The deviate at which the interval ends at zero, so that the test always agrees with the interval."""
        if not abs(self.value) > 0:
            return float(self.value)
        side, deviates = np.sign(self.value), np.append(0, np.geomspace(1 / 16, _MAX_DEVIATE, 15))
        for _ in range(3):
            left = side * self.end(-side * deviates)
            if np.isnan(left).any():
                return np.nan
            if left[-1] > 0:
                return float(side * deviates[-1])
            past = max(int((left <= 0).argmax()), 1)
            near, far = deviates[past - 1 : past + 1]
            deviates = np.linspace(near, far, 6)
        return float(side * (near + (far - near) * left[past - 1] / (left[past - 1] - left[past])))
