"""What the default intervals allow for in particular metrics. The coverage study is the evidence for each."""

import math
from typing import Any

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.kernels.curve_intervals import precision_bias
from rocsweep.metrics import losses, ranking
from rocsweep.metrics.definition import IntervalFacts, Tail
from rocsweep.metrics.pool import Pool
from rocsweep.sorting.tally import Tally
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


def _own_precision_in(tally: Tally, units: Floats) -> Floats:
    biases = np.empty(tally.segments)
    precision_bias(tally.positive, tally.negative, tally.starts, units, biases)
    return biases


def _confident_error(_s: Summary, pool: Pool) -> float:
    """The log loss of giving about 0.95 to a wrong class, and the rest evenly to the others."""
    return 3 + math.log(max(pool.classes - 1, 1))


def _over_baseline(error: float, terms: Floats, s: Summary, pool: Pool) -> Floats:
    """Over the loss of predicting the classes' shares. Of two classes, it is counted among the rows of the smaller."""
    if pool.classes > 1:
        return error / pool(terms[1])
    smaller = s.classes.effective_size.min(axis=0) / s.classes.map(lambda cells: cells.sum(axis=0)).effective_size
    return np.asarray(error * smaller / terms.sum(axis=0))


def _relative_confident_error(s: Summary, pool: Pool) -> Floats:
    return _over_baseline(_confident_error(s, pool), losses.entropy_terms(s.classes.weights / s.total), s, pool)


def _relative_squared_error(s: Summary, pool: Pool) -> Floats:
    shares = s.classes.weights / s.total
    return _over_baseline(2, shares * shares[::-1], s, pool)


def _above_specificity(_s: Summary, specificity: float, interpolate: bool = False) -> Tail:
    return Tail(0, 1 - specificity, interpolate)


def _below_sensitivity(_s: Summary, sensitivity: float, interpolate: bool = False) -> Tail:
    return Tail(1, 1 - sensitivity, interpolate)


def _within_span(_s: Summary, fpr: Span | None = None, tpr: Span = (0.0, 1.0), **_: Any) -> Tail:
    return Tail(0, fpr[1]) if fpr else Tail(1, 1 - tpr[0])


def _below_recall(_s: Summary, recall: float) -> Tail:
    return Tail(1, 1 - recall)


def _above_precision(s: Summary, precision: float) -> Tail:
    """The most false positives that the precision allows."""
    allowed = ranking.recall_at_precision(s, precision) * s.positives * (1 - precision) / precision
    return Tail(0, np.fmin(allowed / s.negatives, 1))


def _binned_noise(s: Summary, units: Floats, bins: Any = 10, **_: Any) -> Floats:
    """About the most that chance adds to a calibration error. Resampling cannot see it in thin bins."""
    count = bins if isinstance(bins, int) else len(bins) - 1
    return np.sqrt(2 / np.pi * np.minimum(count, units) * losses.brier(s) / units)


def _variance_of_z(s: Summary) -> Floats:
    """It is 1 for calibrated rows, which replicates miss where there are few events or none."""
    return np.ones(len(s.total))


def _spline_noise(s: Summary, units: Floats, knots: int = 4) -> Floats:
    """A spline has as many coefficients as knots, where a binned curve has one for each bin."""
    return _binned_noise(s, units, knots)


def _isotonic_noise(s: Summary, units: Floats) -> Floats:
    """An isotonic fit has about twice the cube root of n steps."""
    return 2 * units ** (1 / 3) * losses.brier(s) / units


TWO_SAMPLE = IntervalFacts(two_sample=True)
PAIR_COUNT = IntervalFacts(two_sample=True, attainable=_pairs)
PARTIAL_AREA = IntervalFacts(attainable=_partial_areas, tail=_within_span, smooth=True)
PRECISION_AREA = IntervalFacts(bias=_own_precision, class_bias=_own_precision_in, precision_like=True, mirrored=False)
SMOOTH = IntervalFacts(smooth=True)
PRECISION_TRAPEZOIDS = IntervalFacts(smooth=True, precision_like=True)
TOP_K = IntervalFacts(depth=_top, smooth=True)
TOP_K_GAIN = IntervalFacts(depth=_top, smooth=True, precision_like=True)
AT_SPECIFICITY = IntervalFacts("operating point", tail=_above_specificity)
AT_FPR = IntervalFacts("operating point", tail=lambda _s, fpr: Tail(0, fpr))
AT_SENSITIVITY = IntervalFacts("operating point", tail=_below_sensitivity)
AT_RECALL = IntervalFacts(tail=_below_recall, precision_like=True)
AT_PRECISION = IntervalFacts(tail=_above_precision, precision_like=True)
LEAST_COST = IntervalFacts("best threshold", error_costs=ranking.detection_costs)
BEST_F1 = IntervalFacts(precision_like=True)
WIDEST_GAP = IntervalFacts("best threshold")
LARGER_CLASS = IntervalFacts(folds="prevalence")
MEAN_RECALL = IntervalFacts(mean_of="sensitivity")
RISES_WITH_JACCARD = IntervalFacts(rises_with=(lambda c: (c.tp, c.fp + c.fn), lambda share: 2 * share / (1 + share)))
RATIO = IntervalFacts(ratio=True)
EVENT_COUNT = IntervalFacts("poisson")
CLASS_MEANS = IntervalFacts("class means", two_sample=True)
FITTED_INTERCEPT, FITTED_SLOPE = IntervalFacts("logistic intercept"), IntervalFacts("logistic slope")
LOG_LOSS = IntervalFacts(typical_error=_confident_error)
RELATIVE_BRIER = IntervalFacts(typical_error=_relative_squared_error)
RELATIVE_LOG_LOSS = IntervalFacts(typical_error=_relative_confident_error)
BINNED = IntervalFacts(noise=_binned_noise, terms=(losses.SQUARED_ERROR,))
ISOTONIC = IntervalFacts(noise=_isotonic_noise)
SPLINE_GAP = IntervalFacts(
    noise=_spline_noise, terms=(losses.SQUARED_ERROR,), of_all_rows=True, dimensions=lambda knots=4: knots
)
Z_SCORE = IntervalFacts(least_variance=_variance_of_z, smooth=True)
