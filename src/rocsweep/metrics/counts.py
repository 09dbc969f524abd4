"""Metrics of confusion counts. Each takes `ConfusionCounts` of any shape, and is NaN where it would divide by zero.

Call them under `ignore_float_errors`, since 0 / 0 is how that NaN arises.
"""

from collections.abc import Callable

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.summaries.cells import ConfusionCounts


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """For a numerator that can be above zero when the denominator is zero."""
    return numerator / (denominator if np.all(denominator) else np.where(denominator == 0, np.nan, denominator))


def _unpooled(terms: Floats) -> Floats:
    return terms


def accuracy(c: ConfusionCounts) -> Floats:
    return (c.tp + c.tn) / c.total


def baseline_accuracy(c: ConfusionCounts) -> Floats:
    return np.maximum(c.positives, c.negatives) / c.total


def sensitivity(c: ConfusionCounts) -> Floats:
    return c.tp / c.positives


def specificity(c: ConfusionCounts) -> Floats:
    return c.tn / c.negatives


def fpr(c: ConfusionCounts) -> Floats:
    return c.fp / c.negatives


def fnr(c: ConfusionCounts) -> Floats:
    return c.fn / c.positives


def balanced_accuracy(c: ConfusionCounts) -> Floats:
    return (sensitivity(c) + specificity(c)) / 2


def _at_prevalence(c: ConfusionCounts, prevalence: float | None) -> ConfusionCounts:
    """The shares that the same sensitivity and specificity would give in another population."""
    if prevalence is None:
        return c
    rest = 1 - prevalence
    return ConfusionCounts(sensitivity(c) * prevalence, fpr(c) * rest, fnr(c) * prevalence, specificity(c) * rest)


def precision(c: ConfusionCounts, prevalence: float | None = None) -> Floats:
    c = _at_prevalence(c, prevalence)
    return c.tp / c.flagged


def npv(c: ConfusionCounts, prevalence: float | None = None) -> Floats:
    c = _at_prevalence(c, prevalence)
    return c.tn / c.unflagged


def fbeta(c: ConfusionCounts, beta: float) -> Floats:
    if beta == np.inf:
        return sensitivity(c)
    square = beta * beta
    return (1 + square) * c.tp / ((1 + square) * c.tp + square * c.fn + c.fp)


def f1(c: ConfusionCounts) -> Floats:
    return fbeta(c, 1.0)


def jaccard(c: ConfusionCounts) -> Floats:
    return c.tp / (c.positives + c.fp)


def _scaled(c: ConfusionCounts) -> ConfusionCounts:
    """Counts whose products neither overflow nor vanish. A power of two rounds nothing."""
    total = c.total
    if total.min(initial=1) > 1e-30 and total.max(initial=1) < 1e30:
        return c
    exponents = np.frexp(total)[1]
    return c.map(lambda counts: np.ldexp(counts, -exponents))


def kappa(c: ConfusionCounts, pool: Callable[[Floats], Floats] = _unpooled) -> Floats:
    c = _scaled(c)
    return 2 * pool(c.tp * c.tn - c.fp * c.fn) / pool(c.positives * c.unflagged + c.flagged * c.negatives)


def mcc(c: ConfusionCounts, pool: Callable[[Floats], Floats] = _unpooled) -> Floats:
    c = _scaled(c)
    of_truth, of_flags = pool(c.positives * c.negatives), pool(c.flagged * c.unflagged)
    denominator = np.sqrt(of_truth * of_flags)  # one root keeps a perfect score at exactly 1
    if (denominator < 1e-140).any():
        denominator = np.where(denominator < 1e-140, np.sqrt(of_truth) * np.sqrt(of_flags), denominator)
    return pool(c.tp * c.tn - c.fp * c.fn) / denominator


def youden(c: ConfusionCounts) -> Floats:
    return sensitivity(c) - fpr(c)


def topleft_distance(c: ConfusionCounts) -> Floats:
    return np.sqrt(fnr(c) ** 2 + fpr(c) ** 2)


def lr_plus(c: ConfusionCounts) -> Floats:
    return ratio(sensitivity(c), fpr(c))


def lr_minus(c: ConfusionCounts) -> Floats:
    return ratio(fnr(c), specificity(c))


def diagnostic_odds_ratio(c: ConfusionCounts) -> Floats:
    return ratio(c.tp, c.fn) * ratio(c.tn, c.fp)


def prevalence(c: ConfusionCounts) -> Floats:
    return c.positives / c.total


def flagged_rate(c: ConfusionCounts) -> Floats:
    return c.flagged / c.total


def cost(c: ConfusionCounts, fp: float, fn: float) -> Floats:
    return fp * c.fp + fn * c.fn


def net_benefit(c: ConfusionCounts, odds: Floats) -> Floats:
    """The `odds` of the threshold are the harm of a false positive."""
    return (c.tp - np.where(c.fp == 0, 0.0, c.fp * odds)) / c.total


def net_benefit_all(c: ConfusionCounts, odds: Floats) -> Floats:
    return net_benefit(ConfusionCounts(c.positives, c.negatives, 0 * c.fn, 0 * c.tn), odds)


def standardized_net_benefit(c: ConfusionCounts, odds: Floats) -> Floats:
    return ratio(net_benefit(c, odds), prevalence(c))
