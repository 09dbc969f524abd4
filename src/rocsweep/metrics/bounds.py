"""What a metric is certain to lie between, when each score is known only to lie in a range."""

from collections.abc import Callable

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.metrics import ranking
from rocsweep.summaries.summary import Extremes, Summary

Formula = Callable[[Summary], Floats]


def monotone(formula: Formula, extremes: Extremes) -> tuple[Floats, Floats]:
    """For a metric that moves only one way as the true positives rise, or the false ones fall, at any threshold."""
    first, second = formula(extremes.worst), formula(extremes.best)
    return np.minimum(first, second), np.maximum(first, second)


def widest_gap(formula: Formula, extremes: Extremes) -> tuple[Floats, Floats]:
    """The gap in each direction is monotone, and they move opposite ways."""
    least = np.maximum(ranking.one_sided_gap(extremes.worst), ranking.one_sided_gap(extremes.best, swap=True))
    return least, monotone(formula, extremes)[1]


def precision_trapezoids(_formula: Formula, extremes: Extremes) -> tuple[Floats, Floats]:
    """A trapezoid's sides are the precision at a positive's score, and that above it."""
    least, greatest = (ranking.average_precision(extremes.worst), ranking.average_precision(extremes.best))
    return (least + extremes.precision_above[0]) / 2, (greatest + extremes.precision_above[1]) / 2
