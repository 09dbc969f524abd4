"""Weighted quantiles, by segment. Each is the least value that reaches its level, so that counts are repeated rows."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.kernels import calibration
from rocsweep.sorting.blocks import BlockedTally, SortedScores, TallyBlock
from rocsweep.sorting.tally import Tally

Values: TypeAlias = Callable[[TallyBlock], Floats]  # one for each entry; it must pickle

_RUN = 64  # entries of which the first sweep keeps only the least and the greatest value


def scores_reaching(curve: SortedScores, transform: Callable[[Array], Floats], weights: Floats) -> Floats:
    """The first scores, from the least positive up, that reach these `weights` by level and segment.

    They are given as `transform(scores)`, which must rise towards the most positive.
    """
    return curve.reduce(partial(_reaching, transform, weights), np.fmin)


def _reaching(transform: Callable[[Array], Floats], weights: Floats, block: TallyBlock) -> Floats:
    tally, own = block.tally, weights[:, block.segments].copy()
    places, found = np.empty(own.shape, np.int64), np.full(own.shape, np.nan)
    below, most = block.below.sum(axis=0), (block.totals - block.above).sum(axis=0)
    calibration.places_reaching(tally.positive, tally.negative, tally.starts, below, most, own, places)
    found[places >= 0] = transform(tally.scores[places[places >= 0]])
    return found


def unsorted_quantile(values: Floats, weights: Floats, starts: Ints, level: float) -> Floats:
    """Of entries in memory."""
    order = np.lexsort((-values, np.repeat(np.arange(len(starts) - 1), np.diff(starts))))
    curve = BlockedTally(Tally(values[order], weights[order], np.zeros(len(order)), starts))
    return np.asarray(scores_reaching(curve, np.asarray, level * curve.totals[1:])[0])


def quantile_along(curve: SortedScores, values: Values, level: float) -> Floats:
    """Of values that change slowly along a tally. One sweep brackets it, and the next keeps only what is inside."""
    runs = curve.collect(partial(_ends_of_runs, values))
    starts, weights = runs.starts // 2, runs.positive[::2]
    low, high = (unsorted_quantile(runs.scores[end::2], weights, starts, level) for end in (0, 1))
    near = curve.collect(partial(_within, values, low, high))
    return unsorted_quantile(near.scores, near.positive, near.starts, level)


def _ends_of_runs(values: Values, block: TallyBlock) -> Tally:
    """Two entries for each run, at its least and its greatest value. Both have its weight."""
    tally, found = block.tally, values(block)
    firsts = tally.run_starts(_RUN)[:-1]
    ends = np.column_stack([np.minimum.reduceat(found, firsts), np.maximum.reduceat(found, firsts)])
    weights = np.add.reduceat(tally.positive + tally.negative, firsts).repeat(2)
    return Tally(ends.ravel(), weights, weights, 2 * firsts.searchsorted(tally.starts))


def _within(values: Values, low: Floats, high: Floats, block: TallyBlock) -> Tally:
    """With the values clipped to the bracket, which keeps the quantile, and equal neighbours joined."""
    tally, sizes = block.tally, np.diff(block.tally.starts)
    clipped = np.clip(values(block), *(end[block.segments].repeat(sizes) for end in (low, high)))
    changes = np.flatnonzero((clipped[1:] < clipped[:-1]) | (clipped[1:] > clipped[:-1])) + 1
    firsts = tally.run_starts(len(clipped) + 1, also=changes)[:-1]
    weights = np.add.reduceat(tally.positive + tally.negative, firsts)
    return Tally(clipped[firsts], weights, weights, firsts.searchsorted(tally.starts))
