"""The interval of any threshold metric, from the four cells alone.

Each cell's expected count may lie some standard errors from the count seen. The ends are the least and the
greatest value of the metric while the squares of those four quantiles sum to the square of the interval's own.
So an empty cell still may grow, and the interval follows the metric's skew and stays in its range.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.cached import cached_property
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.inference.intervals.score import IntervalModel, shrunk
from rocsweep.inference.slopes import STEP
from rocsweep.metrics.metric import Metric
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.sums import ignore_float_errors

_SEARCH_STEPS = 6
_NUDGE = 1e-3


def _expected(counts: Floats, quantiles: Floats) -> Floats:
    """The Poisson mean that lies so many standard errors from each count."""
    up = counts + quantiles * (quantiles / 2 + np.sqrt(counts + quantiles * quantiles / 4))
    return np.maximum(np.where(quantiles > 0, up, shrunk(counts, quantiles * np.sqrt(counts))), 1e-12)


@dataclass
class ProfileInterval(IntervalModel):
    """`weights` and `units` have the cells as their first axis, before any axes of classes or groups."""

    metric: Metric
    spec: ScoreSpec
    weights: Floats
    units: Floats  # the weight of one independent observation in each cell
    stratified: bool
    df: Any = np.inf
    method: str = "profile"

    def __post_init__(self) -> None:
        self.value = self._value_of(ConfusionCounts(*self.weights))
        with ignore_float_errors():
            self.variance = self.cell_variances.sum(axis=0)

    def _value_of(self, cells: ConfusionCounts) -> Floats:
        return self.metric.of_cells(cells, self.spec, self.spec.threshold)

    def _rescaled(self, weights: Floats) -> ConfusionCounts:
        """The weights brought back to the size of the sample, or of its classes."""
        seen = self.weights
        if self.stratified:
            scales = [(seen[i] + seen[i + 2]) / (weights[i] + weights[i + 2] + 1e-300) for i in (0, 1)]
            weights = weights * np.array(scales * 2)
        elif self.metric.definition.scales_with_n:
            weights = weights * (seen.sum(axis=0) / weights.sum(axis=0))
        return ConfusionCounts(*weights)

    @cached_property
    def elasticities(self) -> Floats:
        """The slope of the value in the logarithm of each cell."""
        moves = STEP * np.hstack([np.eye(4), -np.eye(4)]).reshape(4, 8, *[1] * (self.weights.ndim - 1))
        with ignore_float_errors():
            values = self._value_of(self._rescaled(self.weights[:, None] * (1 + moves)))
        return np.asarray((values[:4] - values[4:]) / (2 * STEP))

    @cached_property
    def cell_variances(self) -> Floats:
        return np.asarray(self.elasticities**2 * np.where(self.weights > 0, self.units / self.weights, 0.0))

    @cached_property
    def errors(self) -> Floats:
        """The observations that bear the variance: the count of one cell, if that dominates it."""
        with ignore_float_errors():
            parts = self.cell_variances / self.cell_variances.sum(axis=0)
            return np.asarray(np.nan_to_num(1 / (parts**2 / np.maximum(self.weights / self.units, 1)).sum(axis=0)))

    def end(self, quantiles: Floats) -> Floats:
        share = self.metric.definition.interval.folds
        if share is None:
            return self._extreme(self._value_of, quantiles)
        # Not differentiable at 0.5, so the gradient search would not converge. The share itself is searched instead.
        low, high = (self._extreme(share, side * np.abs(quantiles)) for side in (-1, 1))
        return np.where(quantiles > 0, np.maximum(high, 1 - low), np.maximum(np.maximum(low, 1 - high), 0.5))

    def _extreme(self, formula: Callable[[ConfusionCounts], Floats], quantiles: Floats) -> Floats:
        units = self.units[:, None]
        counts, radius, side = self.weights[:, None] / units, np.abs(quantiles), np.sign(quantiles)
        least = np.where(counts > 0, -np.inf, 0.0)
        nudged = np.eye(4, 5, 1, bool).reshape(4, 5, *[1] * quantiles.ndim)
        place = radius * (counts == 0) / 2
        with ignore_float_errors():
            value = formula(ConfusionCounts(*self.weights))
            best, heading = side * value, np.zeros(())
            for _ in range(_SEARCH_STEPS + 1):
                here, beside = units * _expected(counts, np.array([place, place + _NUDGE]))
                heights = side * formula(self._rescaled(np.where(nudged, beside[:, None], here[:, None])))
                best = np.fmax(best, heights[0])
                heading = _unit_length(heading + _unit_length(np.maximum(heights[1:] - heights[0], least)))
                place = radius * heading
        return np.where(np.isnan(value), np.nan, np.where(side == 0, value, side * best))


def _unit_length(vectors: Floats) -> Floats:
    vectors = vectors / (np.abs(vectors).max(axis=0) + 1e-300)
    return np.asarray(vectors / (np.sqrt((vectors * vectors).sum(axis=0)) + 1e-300))
