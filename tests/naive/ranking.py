"""Binary ranking metrics from all pairs and all thresholds."""

from fractions import Fraction
from itertools import pairwise

import numpy as np


def rows(y, s, w=None):
    """(is positive, score, weight) of each row that has weight, as exact Python numbers."""
    w = [1] * len(y) if w is None else np.asarray(w).tolist()
    triples = zip(np.asarray(y).tolist(), np.asarray(s).tolist(), w, strict=True)
    return [(label == 1, score, Fraction(weight)) for label, score, weight in triples if weight]


def share(part, whole):
    return Fraction(part) / whole if whole else None


def totals(data):
    return sum(w for p, _, w in data if p), sum(w for p, _, w in data if not p)


def cells(data, threshold):
    """tp, fp, fn and tn."""
    return tuple(
        sum(w for p, s, w in data if p == positive and (s >= threshold) == flagged)
        for flagged in (True, False)
        for positive in (True, False)
    )


def thresholds(data):
    return sorted({s for _, s, _ in data}, reverse=True)


def ordered_pairs(data):
    return sum(
        u * v * (1 if a > b else Fraction(1, 2) if a == b else 0) for p, a, u in data for q, b, v in data if p and not q
    )


def roc_auc(data):
    positives, negatives = totals(data)
    return share(ordered_pairs(data), positives * negatives)


def precision(data, threshold):
    tp, fp, _, _ = cells(data, threshold)
    return share(tp, tp + fp)


def average_precision(data):
    return share(sum(w * precision(data, s) for p, s, w in data if p), totals(data)[0])


def roc_points(data):
    """(fpr, tpr) from the origin on."""
    positives, negatives = totals(data)
    counted = [(0, 0), *(cells(data, t)[:2] for t in thresholds(data))]
    return [(share(fp, negatives), share(tp, positives)) for tp, fp in counted]


def area(points, low=0, high=1):
    """Under the straight lines through `points`, between `low` and `high`."""
    total = Fraction(0)
    for (x0, y0), (x1, y1) in pairwise(points):
        left, right = max(x0, Fraction(low)), min(x1, Fraction(high))
        if left < right:
            total += (right - left) * (y0 + (y1 - y0) * ((left + right) / 2 - x0) / (x1 - x0))
    return total


def partial_auc(data, fpr=None, tpr=None, standardized=False):
    if not all(totals(data)):
        return None
    points, chance = roc_points(data), [(0, 0), (1, 1)]
    if tpr:
        points, chance = [(y, 1 - x) for x, y in points], [(0, 1), (1, 0)]
    low, high = map(Fraction, fpr or tpr)
    value, least = area(points, low, high), area(chance, low, high)
    return (1 + (value - least) / (high - low - least)) / 2 if standardized else value
