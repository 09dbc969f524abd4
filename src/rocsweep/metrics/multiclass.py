"""Metrics of several classes, from one summary for each class against the rest."""

from collections.abc import Callable, Sequence

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.metrics import counts, probability
from rocsweep.summaries.summary import ConfusionCounts, Summary


def over_classes(terms: Floats) -> Floats:
    return terms.sum(axis=0)  # type: ignore[no-any-return]


def class_cells(classes: Sequence[Summary]) -> ConfusionCounts:
    """The cells with the classes as their first axis, as the formulas below take them."""
    return ConfusionCounts(*(np.array(cell) for cell in zip(*(summary.cells for summary in classes), strict=True)))


def accuracy(c: ConfusionCounts) -> Floats:
    return over_classes(c.tp) / over_classes(c.positives)


def baseline_accuracy(c: ConfusionCounts) -> Floats:
    return c.positives.max(axis=0) / over_classes(c.positives)  # type: ignore[no-any-return]


def balanced_accuracy(c: ConfusionCounts) -> Floats:
    """The mean recall of the classes that occur."""
    return weighted_mean(counts.sensitivity(c), np.sign(c.positives))


def kappa(c: ConfusionCounts) -> Floats:
    return counts.kappa(c, over_classes)


def mcc(c: ConfusionCounts) -> Floats:
    return counts.mcc(c, over_classes)


def of_cells(formula: Callable[[ConfusionCounts], Floats]) -> Callable[[Sequence[Summary]], Floats]:
    return lambda classes: formula(class_cells(classes))


def brier(classes: Sequence[Summary]) -> Floats:
    return over_classes(np.array([probability.brier(summary) for summary in classes]))


def log_loss(classes: Sequence[Summary]) -> Floats:
    return over_classes(np.array([summary.sums["log_loss"][0] for summary in classes])) / classes[0].total


def normalized_entropy(classes: Sequence[Summary]) -> Floats:
    shares = np.array([summary.positives / summary.total for summary in classes])
    return counts.ratio(log_loss(classes), over_classes(probability.entropy_terms(shares)))


def weighted_mean(values: Floats, weights: Floats) -> Floats:
    """The mean over the first axis. A value with no weight is left out, even if it is undefined."""
    return over_classes(np.where(weights > 0, values * weights, 0.0)) / over_classes(weights)
