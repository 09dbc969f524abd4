"""Metrics of hard labels and of class probabilities, from their definitions. None stands for undefined.

A row is (true classes, predicted classes, weight). The classes are sets, so multilabel data needs nothing more.
"""

import math
from fractions import Fraction

import numpy as np

from tests.naive.ranking import share


def _sets(y):
    y = np.asarray(y)
    return [{label} for label in y.tolist()] if y.ndim == 1 else [set(np.flatnonzero(row).tolist()) for row in y]


def exact_weights(w, size):
    return [Fraction(1)] * size if w is None else [Fraction(weight) for weight in np.asarray(w).tolist()]


def rows(y, p, w=None):
    return list(zip(_sets(y), _sets(p), exact_weights(w, len(y)), strict=True))


def classes(y, p):
    return sorted({*np.asarray(y).tolist(), *np.asarray(p).tolist()}) if np.ndim(y) == 1 else list(range(len(y[0])))


def matrix(data, labels):
    return [[sum(w for t, p, w in data if a in t and b in p) for b in labels] for a in labels]


def cells(data, labels):
    """tp, fp, fn and tn, summed over `labels`."""
    return tuple(
        sum(w for t, p, w in data for label in labels if (label in t, label in p) == kind)
        for kind in ((True, True), (False, True), (True, False), (False, False))
    )


def fbeta(beta):
    return lambda tp, fp, fn, tn: share((1 + beta**2) * tp, beta**2 * (tp + fn) + tp + fp)


RATIOS = {
    "precision_score": lambda tp, fp, fn, tn: share(tp, tp + fp),
    "recall_score": lambda tp, fp, fn, tn: share(tp, tp + fn),
    "specificity_score": lambda tp, fp, fn, tn: share(tn, tn + fp),
    "npv_score": lambda tp, fp, fn, tn: share(tn, tn + fn),
    "jaccard_score": lambda tp, fp, fn, tn: share(tp, tp + fp + fn),
    "f1_score": fbeta(1),
    "fbeta_score": fbeta(2),
}


def mean(values, weights):
    """None if a value of some weight is."""
    pairs = [(value, weight) for value, weight in zip(values, weights, strict=True) if weight]
    if any(value is None for value, _ in pairs):
        return None
    return share(sum(Fraction(value) * weight for value, weight in pairs), sum(weight for _, weight in pairs))


def averaged(ratio, data, labels, average, instead):
    """`instead` replaces undefined values. If it is None they are left out."""
    if average == "samples":
        parts = [(cells([(t, p, 1)], labels), w) for t, p, w in data if w]
    else:
        counts = [cells(data, labels)] if average == "micro" else [cells(data, [label]) for label in labels]
        parts = [(c, c[0] + c[2] if average == "weighted" else 1) for c in counts]
    values = [(instead if ratio(*c) is None else ratio(*c), w) for c, w in parts]
    if average is None:
        return [value for value, _ in values]
    values = [(value, w) for value, w in values if value is not None]
    weights = [w for _, w in values]
    return mean([value for value, _ in values], weights if any(weights) else [1] * len(values))


def accuracy(data):
    return mean([t == p for t, p, _ in data], [w for _, _, w in data])


def hamming(data, width):
    return mean([Fraction(len(t ^ p), width) for t, p, _ in data], [w for _, _, w in data])


def kappa(data, labels, power):
    """With a disagreement of `distance ** power` between different classes."""
    table = matrix(data, labels)
    total, places = sum(map(sum, table)), [(i, j) for i in range(len(labels)) for j in range(len(labels)) if i != j]
    seen = sum(abs(i - j) ** power * table[i][j] for i, j in places)
    chance = sum(abs(i - j) ** power * sum(table[i]) * sum(row[j] for row in table) for i, j in places)
    return 1 - Fraction(seen) * total / chance if chance else None


def mcc(data, labels):
    """The correlation of the one-hot rows."""
    weights = [w for _, _, w in data]

    def covariance(a, b):
        return sum(
            mean([k in row[a] and k in row[b] for row in data], weights)
            - mean([k in row[a] for row in data], weights) * mean([k in row[b] for row in data], weights)
            for k in labels
        )

    spread = covariance(0, 0) * covariance(1, 1)
    return covariance(0, 1) / math.sqrt(spread) if spread else 0


def brier(y, table, w):
    """`y` holds column numbers."""
    errors = [sum((Fraction(p) - (j == k)) ** 2 for j, p in enumerate(row)) for k, row in zip(y, table, strict=True)]
    return mean(errors, exact_weights(w, len(y)))


def log_loss(y, table, w, epsilon=2**-52):
    given = [min(max(row[k], epsilon), 1 - epsilon) for k, row in zip(y, table, strict=True)]
    return mean([-math.log(p) if p < 0.5 else -math.log1p(Fraction(p) - 1) for p in given], exact_weights(w, len(y)))


def skill(loss, y, table, w):
    shares = [mean([label == k for label in y], exact_weights(w, len(y))) for k in range(len(table[0]))]
    return 1 - loss(y, table, w) / loss(y, [shares] * len(y), w)


def top_k(y, table, w, k):
    best = [sorted(range(len(row)), key=lambda j, row=row: (row[j], j))[-k:] for row in table]
    return mean([label in top for label, top in zip(y, best, strict=True)], exact_weights(w, len(y)))


def calibration(y, p, edges):
    bins = {}
    for label, value in zip(y, p, strict=True):
        bins.setdefault(sum(edge < value for edge in edges), []).append((label, value))
    return [[mean([row[side] for row in bins[at]], [1] * len(bins[at])) for at in sorted(bins)] for side in (0, 1)]
