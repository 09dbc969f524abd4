"""Cohen's weighted kappa, for classes that lie on a scale."""

from functools import partial

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.data.plan import Plan
from rocsweep.metrics import counts, multiclass
from rocsweep.metrics.definition import Multiclass
from rocsweep.metrics.pool import Pool
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import added_at

POWERS = {None: 0, "linear": 1, "quadratic": 2}


def kappa_of_two(c: ConfusionCounts, weights: str | None = None) -> Floats:
    """Two classes are at one distance only, so weights change nothing."""
    return counts.kappa(c)


def kappa_of_several(plan: Plan, weights: str | None = None) -> Multiclass:
    if weights is None:
        return Multiclass(multiclass.of_cells(counts.kappa))
    scale = plan.class_positions(f"kappa(weights={weights!r})"), POWERS[weights]
    return Multiclass(partial(_weighted_kappa, *scale), influence=partial(_influence, *scale))


def _mean_distances(positions: Floats, power: int, shares: Floats) -> Floats:
    """By class and segment, the mean distance to a class that is drawn by `shares`. It takes linear time."""
    x = (positions - positions.mean())[:, None]
    if power == 2:
        mean = (shares * x).sum(axis=0)
        return np.asarray((x - mean) ** 2 + (shares * (x - mean) ** 2).sum(axis=0))
    order, distances = np.argsort(positions), np.empty(shares.shape)
    gaps, ordered = np.diff(x[order], axis=0), shares[order]
    up, down = np.cumsum(ordered, axis=0)[:-1] * gaps, np.cumsum(ordered[::-1], axis=0)[:-1] * gaps[::-1]
    distances[order] = np.pad(up.cumsum(axis=0), [(1, 0), (0, 0)]) + np.pad(down.cumsum(axis=0)[::-1], [(0, 1), (0, 0)])
    return distances


def _disagreements(positions: Floats, power: int, s: Summary) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """The total weight; the mean distance, observed and by chance; and each class's to the other rater's."""
    assert s.matrix is not None
    segments, truth, predicted = s.matrix.coordinates()
    true, guessed = (margin.reshape(len(positions), -1) for margin in (s.cells.positives, s.cells.flagged))
    total, distances = true.sum(axis=0), np.abs(positions[truth] - positions[predicted]) ** power
    observed = added_at(distances * s.matrix.sums.weights, segments, s.matrix.segments) / total
    to_guessed, to_true = (_mean_distances(positions, power, margin / total) for margin in (guessed, true))
    return total, observed, (true / total * to_guessed).sum(axis=0), to_guessed, to_true


def _weighted_kappa(positions: Floats, power: int, s: Summary, _pool: Pool, **_: object) -> Floats:
    _, observed, chance, *_ = _disagreements(positions, power, s)  # type: ignore[assignment]
    return 1 - observed / np.where(chance > 1e-24 * np.ptp(positions) ** power, chance, np.nan)


def _influence(
    positions: Floats, power: int, s: Summary, truth: Array, predicted: Array, segments: Array | int
) -> Floats:
    """Up to a constant, as in Fleiss, Cohen and Everitt (1969)."""
    total, observed, chance, to_guessed, to_true = _disagreements(positions, power, s)
    by_chance = (to_guessed[truth, segments] + to_true[predicted, segments]) * (observed / chance)[segments]
    return np.asarray(
        (by_chance - np.abs(positions[truth] - positions[predicted]) ** power) / (total * chance)[segments]
    )
