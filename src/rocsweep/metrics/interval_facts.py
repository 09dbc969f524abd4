"""What the default intervals allow for in particular metrics. The coverage study is the evidence for each."""

from typing import Any

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.metrics import counts, losses
from rocsweep.metrics.definition import IntervalFacts
from rocsweep.summaries.summary import Summary

Span = tuple[float, float]


def _pairs(s: Summary) -> tuple[float, Floats]:
    return 0.0, s.positives * s.negatives


def _partial_areas(_s: Summary, fpr: Span | None = None, tpr: Span | None = None, standardized: bool = False) -> Span:
    low, high = fpr or tpr or (0.0, 1.0)
    chance = (low + high) / 2 if fpr else 1 - (low + high) / 2  # the mean height of the diagonal
    return ((1 - chance / (1 - chance)) / 2, 1.0) if standardized else (0.0, high - low)


def _top(k: float | None = None) -> float | None:
    return k


def _own_precision(value: Floats, positives: Floats) -> Floats:
    """Each positive counts itself in the precision at its score, which flatters the mean."""
    return value * (1 - value) * np.log(positives) / (3 * positives)


def _binned_noise(s: Summary, units: Floats, bins: Any = 10, **_: Any) -> Floats:
    """About the most that chance adds to a calibration error. Resampling cannot see it in thin bins."""
    count = bins if isinstance(bins, int) else len(bins) - 1
    return np.sqrt(2 / np.pi * np.minimum(count, units) * losses.brier(s) / units)


def _isotonic_noise(s: Summary, units: Floats) -> Floats:
    """An isotonic fit has about twice the cube root of n steps."""
    return 2 * units ** (1 / 3) * losses.brier(s) / units


TWO_SAMPLE = IntervalFacts(two_sample=True)
PAIR_COUNT = IntervalFacts(two_sample=True, attainable=_pairs)
PARTIAL_AREA = IntervalFacts(attainable=_partial_areas)
PRECISION_AREA = IntervalFacts(bias=_own_precision, mirrored=False)
TOP_K = IntervalFacts(depth=_top)
LARGER_CLASS = IntervalFacts(folds=counts.prevalence)
LOGARITHMIC = IntervalFacts(typical_error=3.0)  # the log loss of being wrong with a probability of 0.95
BINNED = IntervalFacts(noise=_binned_noise, terms=(losses.SQUARED_ERROR,))
ISOTONIC = IntervalFacts(noise=_isotonic_noise)
