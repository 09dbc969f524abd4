"""Every metric of the catalogue for three classes or more, numbered from 0, with the macro average."""

import math
from fractions import Fraction

from tests.naive import catalogue, ranking


def value(name, y, scores, weights=None, /, **parameters):
    y, scores = y.tolist(), scores.tolist()
    weights = [1] * len(y) if weights is None else weights.tolist()
    classes, predicted = range(len(scores[0])), [row.index(max(row)) for row in scores]
    if name in OF_ALL_CLASSES:
        total = sum(map(Fraction, weights))
        shares = [Fraction(w) / total for w in weights]
        return OF_ALL_CLASSES[name](list(zip(y, predicted, scores, shares, strict=True)), **parameters)
    if name in OF_TOP_LABEL:
        right = [t == p for t, p in zip(y, predicted, strict=True)]
        return catalogue.value(name, ranking.rows(right, [max(row) for row in scores], weights), **parameters)
    each = []
    for k in classes:
        column = [float(p == k) for p in predicted] if name in catalogue.AT_THRESHOLD else [row[k] for row in scores]
        each.append(catalogue.value(name, ranking.rows([t == k for t in y], column, weights), **parameters))
    return None if None in each else sum(each) / len(each)


# A row is its class, its predicted class, its scores and its share of the weight.
def _shares(rows, field):
    return [sum(row[3] for row in rows if row[field] == k) for k in range(len(rows[0][2]))]


def _accuracy(rows):
    return sum(w for t, p, _, w in rows if t == p)


def _chance(rows, first, second):
    return sum(a * b for a, b in zip(_shares(rows, first), _shares(rows, second), strict=True))


def _kappa(rows, weights=None):
    power = [None, "linear", "quadratic"].index(weights)
    pairs = [(i, j, a * b) for i, a in enumerate(_shares(rows, 0)) for j, b in enumerate(_shares(rows, 1))]
    seen = sum(w * abs(t - p) ** power for t, p, _, w in rows if t != p)
    return 1 - seen / sum(w * abs(i - j) ** power for i, j, w in pairs if i != j)


def _top_k_accuracy(rows, k):
    def chance(own, scores):
        places_left = k - sum(score > own for score in scores)
        return min(max(Fraction(places_left, scores.count(own)), 0), 1)

    return sum(w * chance(s[t], s) for t, _, s, w in rows)


def _balanced_accuracy(rows):
    recalls = [sum(w for t, p, _, w in rows if t == p == k) / size for k, size in enumerate(_shares(rows, 0)) if size]
    return sum(recalls) / len(recalls)


def _brier(rows):
    return sum(w * (Fraction(p) - (k == t)) ** 2 for t, _, s, w in rows for k, p in enumerate(s))


def _log_loss(rows):
    return math.fsum(-w * math.log(s[t]) for t, _, s, w in rows)


OF_TOP_LABEL = {"ece"}
OF_ALL_CLASSES = {
    "accuracy": _accuracy,
    "baseline_accuracy": lambda rows: max(_shares(rows, 0)),
    "balanced_accuracy": _balanced_accuracy,
    "kappa": _kappa,
    "top_k_accuracy": _top_k_accuracy,
    "mcc": lambda rows: (
        (_accuracy(rows) - _chance(rows, 0, 1)) / math.sqrt((1 - _chance(rows, 0, 0)) * (1 - _chance(rows, 1, 1)))
    ),
    "brier": _brier,
    "scaled_brier": lambda rows: 1 - _brier(rows) / _brier([(t, p, _shares(rows, 0), w) for t, p, _, w in rows]),
    "log_loss": _log_loss,
    "normalized_entropy": lambda rows: _log_loss(rows) / -math.fsum(p * math.log(p) for p in _shares(rows, 0) if p),
}
