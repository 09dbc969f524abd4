"""The score interval: Wilson's, carried over to any value with a range and a variance."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, stdtrit

from rocsweep.arrays import Floats
from rocsweep.summaries.sums import ignore_float_errors

# The belief that errors come whole weighs as much as this many errors, and half that once so many are seen.
# The coverage study chose both.
_PRIOR_ERRORS, _PRIOR_HALVED_AT = 0.25, 5
_FAR = 1e6  # standard errors, beyond which a bound makes no difference


class IntervalModel(ABC):
    """A value, or an array of them, and how far from it the truth may be."""

    value: Any
    variance: Any
    df: Any  # the degrees of freedom of the variance
    method: str

    @abstractmethod
    def end(self, quantiles: Floats) -> Floats:
        """The truth that lies so many standard errors above the value. `quantiles` has one more, leading, axis."""

    def interval(self, level: float) -> Floats:
        quantile = stdtrit(self.df, (1 + level) / 2) + np.zeros(np.shape(self.value))
        return self.end(np.array([-quantile, quantile]))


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
    bias: Any = 0.0  # the end on the other side reaches so much further
    replicates: Floats | None = None  # by segment and draw; the interval then holds their percentile interval too
    mirrored: bool = True  # a value near the lower bound rests on few events, as one near the upper does on few errors

    def __post_init__(self) -> None:
        self.df = np.maximum(self.units - 1, 1)

    @property
    def errors(self) -> Floats:
        """How many whole errors would give this variance."""
        return np.asarray(self.variance * (self.units / self.span) ** 2)

    def end(self, quantiles: Floats) -> Floats:
        step = self.span / self.units
        variance = np.where(np.isnan(self.variance), step**2, self.variance)
        far = _FAR * (np.sqrt(variance) + step)
        below, above = (
            np.clip(distance, 0, far) for distance in (self.value - self.bounds[0], self.bounds[1] - self.value)
        )
        with ignore_float_errors():
            seen = (np.minimum(below, above) if self.mirrored else above) * self.unit_size / step
            prior = _PRIOR_ERRORS * step / self.unit_size / (1 + seen / _PRIOR_HALVED_AT)
            dispersion = (variance + prior * step) / (below * above + prior * (below + above))
            reach = np.abs(wilson_shift(below, above, dispersion, quantiles))
            distance = np.where(quantiles < 0, below, above)
            cautious = distance - shrunk(distance, -np.abs(quantiles) * np.sqrt(dispersion * below * above))
        reach = np.maximum(reach, cautious) + abs(self.bias) * np.clip(-np.sign(self.bias) * quantiles, 0, 1)
        if self.replicates is not None:
            percentiles = _percentiles(self.replicates, ndtr(quantiles)) - self.value
            reach = np.fmax(reach, np.maximum(np.sign(quantiles) * percentiles, 0))
        return np.asarray(np.clip(self.value + np.sign(quantiles) * reach, *self.bounds))


def _percentiles(replicates: Floats, levels: Floats) -> Floats:
    """As `np.nanquantile`, but with levels of its own for each row of `replicates`."""
    ordered, last = np.sort(replicates, axis=1), np.maximum((~np.isnan(replicates)).sum(axis=1) - 1, 0)
    places, rows = np.nan_to_num(levels * last), np.arange(len(ordered))
    below = places.astype(np.int64)
    low, high = ordered[rows, below], ordered[rows, np.minimum(below + 1, last)]
    return np.asarray(low + (high - low) * (places - below))


def shrunk(size: Floats, step: Floats) -> Floats:
    """`size + step` for a step down, taken on the scale of cube roots, where small counts are nearly normal.

    Towards zero, the score test alone is too sure that a count of one or two was no fluke.
    """
    root = np.maximum(1 + step / (3 * size + 1e-300), 0)
    return np.asarray(size * root * root * root)


def wilson_shift(below: Any, above: Any, dispersion: Any, quantiles: Any) -> Floats:
    """The root of `shift = quantiles * sqrt(dispersion * (below + shift) * (above - shift))`."""
    k = quantiles**2 * dispersion
    lean = k * (above - below)
    return np.asarray((lean + np.sign(quantiles) * np.sqrt(lean**2 + 4 * (1 + k) * k * below * above)) / (2 * (1 + k)))
