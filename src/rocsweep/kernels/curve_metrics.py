"""Metrics read off the ROC and precision-recall curves. `tp` and `fp` run down one segment of a tally."""

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.kernels.jit import helper
from rocsweep.kernels.segments import over_curves
from rocsweep.kernels.sums import add


@helper
def _rate_before(counts: Floats, i: int) -> float:
    return counts[i - 1] / counts[-1] if i > 0 else 0.0


@over_curves
def area_between(y: Floats, x: Floats, low: float, high: float) -> float:
    """The area under the rate of `y` where the rate of `x` is from `low` to `high`."""
    if x[-1] == 0:
        return np.nan
    area = error = 0.0
    for i in range(len(x)):
        x0, x1, y0, y1 = _rate_before(x, i), x[i] / x[-1], _rate_before(y, i), y[i] / y[-1]
        left, right = x0 if x0 > low else low, x1 if x1 < high else high
        if right > left:
            along = ((left - x0) + (right - x0)) / (2 * (x1 - x0))
            area, error = add(area, error, (right - left) * (y0 + along * (y1 - y0)))
        if x1 >= high:
            break
    return area + error


@over_curves
def pr_trapezoids(tp: Floats, fp: Floats, _a: float, _b: float) -> float:
    area = error = 0.0
    previous = 1.0
    for i in range(len(tp)):
        precision = tp[i] / (tp[i] + fp[i])
        area, error = add(area, error, (tp[i] - (tp[i - 1] if i > 0 else 0.0)) * (precision + previous) / 2)
        previous = precision
    return (area + error) / tp[-1]  # type: ignore[no-any-return]


@over_curves
def widest_gap(tp: Floats, fp: Floats, _a: float, _b: float) -> float:
    widest = 0.0
    for i in range(len(tp)):
        gap = abs(tp[i] / tp[-1] - fp[i] / fp[-1])
        widest = widest if widest > gap else gap
    return widest


@over_curves
def equal_error(tp: Floats, fp: Floats, _a: float, _b: float) -> float:
    """Where the ROC curve crosses the line fpr = 1 - tpr."""
    for i in range(len(tp)):
        x0, x1, y0, y1 = _rate_before(fp, i), fp[i] / fp[-1], _rate_before(tp, i), tp[i] / tp[-1]
        if x1 + y1 >= 1:
            return x0 + (x1 - x0) * (1 - x0 - y0) / ((x1 + y1) - (x0 + y0))  # type: ignore[no-any-return]
    return np.nan


@over_curves
def sensitivity_at(tp: Floats, fp: Floats, specificity: float, interpolate: float) -> float:
    if fp[-1] == 0:
        return np.nan
    previous = 1.0
    for i in range(len(tp)):
        here = (fp[-1] - fp[i]) / fp[-1]
        if here < specificity:
            reached, along = _rate_before(tp, i), (previous - specificity) / (previous - here)
            return reached + interpolate * along * (tp[i] / tp[-1] - reached)  # type: ignore[no-any-return]
        previous = here
    return 1.0


@over_curves
def specificity_at(tp: Floats, fp: Floats, sensitivity: float, interpolate: float) -> float:
    if fp[-1] > 0 and sensitivity == 0:
        return 1.0
    for i in range(len(tp)):
        here = tp[i] / tp[-1]
        if here >= sensitivity:
            back = (here - sensitivity) / (here - _rate_before(tp, i))
            saved = interpolate * back * (fp[i] / fp[-1] - _rate_before(fp, i))
            return (fp[-1] - fp[i]) / fp[-1] + saved  # type: ignore[no-any-return]
    return np.nan


@over_curves
def precision_at(tp: Floats, fp: Floats, recall: float, _b: float) -> float:
    best = 0.0
    for i in range(len(tp)):
        precision = tp[i] / (tp[i] + fp[i])
        best = precision if (tp[i] / tp[-1] >= recall) & (precision > best) else best
    return best


@over_curves
def recall_at(tp: Floats, fp: Floats, precision: float, _b: float) -> float:
    found = 0.0
    for i in range(len(tp)):
        found = tp[i] if tp[i] / (tp[i] + fp[i]) >= precision else found
    return found / tp[-1]  # type: ignore[no-any-return]
