"""Metrics that are defined for several classes as a whole, from a summary of each class against the rest."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.metrics import counts, losses
from rocsweep.metrics.pool import Pool
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.summary import Summary


def of_cells(formula: Callable[..., Floats]) -> Callable[..., Floats]:
    """Lift a formula of the classes' confusion counts and a pool to one of a summary."""

    def of_summary(s: Summary, pool: Pool, **_: Any) -> Floats:
        return formula(s.cells, pool)

    return of_summary


def accuracy(c: ConfusionCounts, pool: Pool) -> Floats:
    return pool(c.tp) / pool(c.positives)


def baseline_accuracy(c: ConfusionCounts, pool: Pool) -> Floats:
    return pool.largest(c.positives) / pool(c.positives)


def balanced_accuracy(c: ConfusionCounts, pool: Pool) -> Floats:
    """The mean recall of the classes that occur."""
    return pool.mean(counts.sensitivity(c), np.sign(c.positives))


def brier(s: Summary, pool: Pool) -> Floats:
    return pool(s.sums(losses.ROW_SQUARED_ERROR)[1]) / pool(s.positives)


def scaled_brier(s: Summary, pool: Pool) -> Floats:
    return 1 - counts.ratio(brier(s, pool), pool((s.positives / s.total) * (s.negatives / s.total)))


def log_loss(s: Summary, pool: Pool) -> Floats:
    return pool(s.sums(losses.LOG_LOSS)[1]) / pool(s.positives)


def normalized_entropy(s: Summary, pool: Pool) -> Floats:
    return counts.ratio(log_loss(s, pool), pool(losses.entropy_terms(s.positives / s.total)))
