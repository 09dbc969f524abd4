"""Metrics read off the ROC and precision-recall curves, one block of one segment at a time.

Each is a sum, a maximum or a minimum over the steps of the curve. So no block need know what another found, and
rounding at a block's edge can neither lose a step nor count it twice.
"""

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.kernels.jit import helper
from rocsweep.kernels.segments import Around, over_segments
from rocsweep.kernels.sums import add, threshold_counts

# How far a sum of weights may be from its exact value, as a share of it.
ROUNDING = 2.0**-43


@helper
def reaches(part: float, rest: float, floor: float) -> bool:
    """Whether `part / (part + rest)` is at least `floor`, or short of it only by the rounding of the sums.

    Four weights of 1/9 in five reach 0.8. A floor of 1 allows no rest, however light. It also takes arrays.
    """
    lowered = floor * (1 - 2.0**-51 - ROUNDING * (1 - floor))
    return (part / (part + rest) >= lowered) & ((floor < 1) | (rest == 0))


@helper
def _counts(positive: Floats, negative: Floats, at: Around, scratch: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """tp, fp, fn and tn with each entry's score as the threshold."""
    threshold_counts(positive, negative, (at.tp, at.fp), (at.fn, at.tn), scratch)
    size = len(positive)
    return scratch[0, :size], scratch[1, :size], scratch[2, :size], scratch[3, :size]


@helper
def _exceed_one(first: float, second: float) -> bool:
    """Whether two rates add up to clearly more than 1. It shows that a block cannot matter, without reading it."""
    return first + second > 1 + 1e-9


@over_segments
def area_between(positive: Floats, negative: Floats, at: Around, scratch: Floats, low: float, high: float) -> float:
    """A sum: the area under the ROC curve where the false positive rate is from `low` to `high`."""
    if at.fp / at.negatives >= high or _exceed_one(at.tn / at.negatives, low):
        return 0.0
    tp, fp, _, _ = _counts(positive, negative, at, scratch)
    area = error = 0.0
    x0, y0 = at.fp / at.negatives, at.tp / at.positives
    for i in range(len(tp)):
        x1, y1 = fp[i] / at.negatives, tp[i] / at.positives
        left, right = x0 if x0 > low else low, x1 if x1 < high else high
        if right > left:
            along = ((left - x0) + (right - x0)) / (2 * (x1 - x0))
            area, error = add(area, error, (right - left) * (y0 + along * (y1 - y0)))
        x0, y0 = x1, y1
    return area + error


@over_segments
def pr_trapezoids(positive: Floats, negative: Floats, at: Around, scratch: Floats, _a: float, _b: float) -> float:
    """A sum: the area under straight lines between the points of the precision-recall curve."""
    tp, fp, _, _ = _counts(positive, negative, at, scratch)
    area = error = 0.0
    previous = at.tp / (at.tp + at.fp) if at.tp + at.fp > 0 else 1.0
    for i in range(len(tp)):
        precision = tp[i] / (tp[i] + fp[i])
        area, error = add(area, error, positive[i] / at.positives * (precision + previous) / 2)
        previous = precision
    return area + error


@over_segments
def widest_gap(positive: Floats, negative: Floats, at: Around, scratch: Floats, _a: float, _b: float) -> float:
    """A maximum: the gap between the true and the false positive rate."""
    tp, fp, _, _ = _counts(positive, negative, at, scratch)
    widest = 0.0
    for i in range(len(tp)):
        gap = abs(tp[i] / at.positives - fp[i] / at.negatives)
        widest = widest if widest > gap else gap
    return widest


@over_segments
def highest_f1(positive: Floats, negative: Floats, at: Around, scratch: Floats, _a: float, _b: float) -> float:
    """A maximum: F1."""
    tp, fp, fn, _ = _counts(positive, negative, at, scratch)
    best = 0.0
    for i in range(len(tp)):
        f1 = tp[i] / (tp[i] + (fp[i] + fn[i]) / 2)
        best = best if best > f1 else f1
    return best


@over_segments
def least_cost(positive: Floats, negative: Floats, at: Around, scratch: Floats, of_fnr: float, of_fpr: float) -> float:
    """A minimum: the sum of the two error rates, each times its cost."""
    _, fp, fn, _ = _counts(positive, negative, at, scratch)
    least = of_fnr  # of flagging nobody
    for i in range(len(fp)):
        cost = of_fnr * (fn[i] / at.positives) + of_fpr * (fp[i] / at.negatives)
        least = least if least < cost else cost
    return least


@over_segments
def equal_error(positive: Floats, negative: Floats, at: Around, scratch: Floats, _a: float, _b: float) -> float:
    """A minimum: the larger of the two error rates along the ROC curve, which is least where they are equal."""
    fpr, fnr = at.fp / at.negatives, at.fn / at.positives
    if _exceed_one(at.tp / at.positives, fpr) or _exceed_one(at.tn / at.negatives, fnr):
        return np.nan
    _, fp, fn, _ = _counts(positive, negative, at, scratch)
    for i in range(len(fp)):
        next_fpr, fnr = fp[i] / at.negatives, fn[i] / at.positives
        if next_fpr >= fnr:
            lead = (fn[i] + positive[i]) / at.positives - fpr
            return fpr + (next_fpr - fpr) * (lead / (lead + (next_fpr - fnr))) if lead > 0 else fpr
        fpr = next_fpr
    return fnr


@helper
def _spare(kept: float, step: float, total: float, floor: float) -> float:
    """The share of a step that can be taken with a rate of `floor` left, where all of it leaves only `kept`."""
    return min(max(1 - (floor - kept / total) / (step / total), 0.0), 1.0) if step > 0 else 0.0


@over_segments
def sensitivity_at(positive: Floats, negative: Floats, at: Around, scratch: Floats, floor: float, line: float) -> float:
    """A maximum: the sensitivity with a specificity of at least `floor`. If `line` is 1, between thresholds too."""
    if _exceed_one(at.fp / at.negatives, floor) or _exceed_one(at.tn / at.negatives, 1 - floor):
        return np.nan
    tp, fp, _, tn = _counts(positive, negative, at, scratch)
    if len(tp) == 0 or not reaches(tn[0] + negative[0], at.fp, floor):
        return np.nan
    found = at.tp
    for i in range(len(tp)):
        if not reaches(tn[i], fp[i], floor):
            along = line * _spare(tn[i], negative[i], at.negatives, floor)
            return found / at.positives + along * (positive[i] / at.positives)  # type: ignore[no-any-return]
        found = tp[i]
    return found / at.positives


@over_segments
def specificity_at(positive: Floats, negative: Floats, at: Around, scratch: Floats, floor: float, line: float) -> float:
    """A maximum: the mirror image of `sensitivity_at`, from the bottom of the list."""
    if _exceed_one(at.fn / at.positives, floor) or _exceed_one(at.tp / at.positives, 1 - floor):
        return np.nan
    tp, _, fn, tn = _counts(positive, negative, at, scratch)
    if len(tp) == 0 or not reaches(tp[-1], at.fn, floor):
        return np.nan
    for i in range(len(tp) - 1, -1, -1):
        before = tp[i - 1] if i > 0 else at.tp
        if not reaches(before, fn[i] + positive[i], floor):
            along = line * _spare(before, positive[i], at.positives, floor)
            return tn[i] / at.negatives + along * (negative[i] / at.negatives)  # type: ignore[no-any-return]
    return (tn[0] + negative[0]) / at.negatives  # type: ignore[no-any-return]


@over_segments
def precision_at(positive: Floats, negative: Floats, at: Around, scratch: Floats, recall: float, _b: float) -> float:
    """A maximum: the precision with at least this recall."""
    if _exceed_one(at.fn / at.positives, recall):
        return 0.0
    tp, fp, fn, _ = _counts(positive, negative, at, scratch)
    best = 0.0
    for i in range(len(tp)):
        precision = tp[i] / (tp[i] + fp[i])
        best = precision if reaches(tp[i], fn[i], recall) & (precision > best) else best
    return best


@over_segments
def recall_at(positive: Floats, negative: Floats, at: Around, scratch: Floats, precision: float, _b: float) -> float:
    """A maximum: the recall with at least this precision."""
    tp, fp, _, _ = _counts(positive, negative, at, scratch)
    found = 0.0
    for i in range(len(tp)):
        found = tp[i] if reaches(tp[i], fp[i], precision) else found
    return found / at.positives
