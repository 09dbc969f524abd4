"""The score interval: Wilson's, carried over to any value with a range and a variance."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from rocsweep.arrays import Floats
from rocsweep.metrics.counts import quietly

# The weight, in errors, of the belief that errors come whole and one at a time. The coverage study chose it.
PRIOR_ERRORS = 0.25
_FAR = 1e6  # standard errors, beyond which a bound makes no difference
# If the truth is at a kink, as an ECE of zero is, the bootstrap sees only this share of the estimate's bias.
_BIAS_SEEN = 2**0.5 - 1


class Spread(ABC):
    """A value, or an array of them, and how far from it the truth may be."""

    value: Any
    variance: Any
    freedom: Any  # the degrees of freedom of the variance
    method: str

    @abstractmethod
    def end(self, deviates: Floats) -> Floats:
        """The truth that lies so many standard errors above the value. `deviates` has one more, leading, axis."""

    def interval(self, level: float) -> Floats:
        deviate = stdtrit(self.freedom, (1 + level) / 2) + np.zeros(np.shape(self.value))
        return self.end(np.array([-deviate, deviate]))


@dataclass
class Scored(Spread):
    """The variance is taken to shrink towards each bound as a proportion's does, and is judged at the truth.

    A sample with few errors understates it, so it leans towards that of errors of one `step` each. With none,
    this is Wilson's interval on the units that there are. With many, it is the normal interval.
    """

    value: Any
    variance: Any
    bounds: tuple[float, float]
    step: Any  # how far one independent unit can move the value
    freedom: Any
    method: str
    bias: Any = 0.0  # as the bootstrap saw it

    @classmethod
    def on_units(
        cls, value: float, variance: float, bounds: tuple[float, float], units: float, method: str, span: float = 1.0
    ) -> "Scored":
        """For a value that rests on so many independent `units`, which together can move it by `span`."""
        return cls(value, variance, bounds, span / units, max(units - 1, 1), method)

    def end(self, deviates: Floats) -> Floats:
        variance = np.where(np.isnan(self.variance), self.step**2, self.variance)
        far = _FAR * (np.sqrt(variance) + self.step)
        below, above = (np.clip(room, 0, far) for room in (self.value - self.bounds[0], self.bounds[1] - self.value))
        prior = PRIOR_ERRORS * self.step
        with quietly():
            dispersion = (variance + prior * self.step) / (below * above + prior * (below + above))
            shift = wilson_shift(below, above, np.where(far > 0, dispersion, 0.0), deviates)
        unbiased = np.where(deviates * self.bias < 0, self.bias / _BIAS_SEEN, 0.0) * np.minimum(np.abs(deviates), 1)
        return np.asarray(np.clip(self.value + shift - unbiased, *self.bounds))


def wilson_shift(below: Any, above: Any, dispersion: Any, deviates: Any) -> Floats:
    """The root of `shift = deviates * sqrt(dispersion * (below + shift) * (above - shift))`."""
    k = deviates**2 * dispersion
    lean = k * (above - below)
    return np.asarray((lean + np.sign(deviates) * np.sqrt(lean**2 + 4 * (1 + k) * k * below * above)) / (2 * (1 + k)))
