"""The interval of any threshold metric, from the four cells alone.

Each cell's expected count may lie some standard errors from the count seen. The ends are the least and the
greatest value of the metric while the squares of those four deviates sum to the square of the interval's own.
So an empty cell still has room to grow, and the interval follows the metric's skew and stays in its range.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.cached import cached_property
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.inference.influence import STEP
from rocsweep.inference.scored import Spread, shrunk
from rocsweep.metrics.counts import ignore_float_errors
from rocsweep.metrics.metric import Metric, metric
from rocsweep.summaries.summary import ConfusionCounts

_CLIMBS = 6
_NUDGE = 1e-3


def _expected(counts: Floats, deviates: Floats) -> Floats:
    """The Poisson mean that lies so many standard errors from each count."""
    up = counts + deviates * (deviates / 2 + np.sqrt(counts + deviates * deviates / 4))
    return np.maximum(np.where(deviates > 0, up, shrunk(counts, deviates * np.sqrt(counts))), 1e-12)


@dataclass
class Profiled(Spread):
    """`masses` and `units` have the cells as their first axis, before any axes of classes or groups."""

    metric: Metric
    spec: ScoreSpec
    masses: Floats
    units: Floats  # the mass of one independent observation in each cell
    stratified: bool
    freedom: Any = np.inf
    method: str = "profile"

    def __post_init__(self) -> None:
        self.value = self.metric.of_cells(ConfusionCounts(*self.masses), self.spec, self.spec.threshold)
        with ignore_float_errors():
            self.variance = self.cell_variances.sum(axis=0)

    def _at(self, masses: Floats) -> Floats:
        """The metric when the masses are brought back to the size of the sample, or of its classes."""
        seen = self.masses
        if self.stratified:
            scales = [(seen[i] + seen[i + 2]) / (masses[i] + masses[i + 2] + 1e-300) for i in (0, 1)]
            masses = masses * np.array(scales * 2)
        elif self.metric.definition.scales_with_n:
            masses = masses * (seen.sum(axis=0) / masses.sum(axis=0))
        return self.metric.of_cells(ConfusionCounts(*masses), self.spec, self.spec.threshold)

    @cached_property
    def elasticities(self) -> Floats:
        """The slope of the value in the logarithm of each cell."""
        moves = STEP * np.hstack([np.eye(4), -np.eye(4)]).reshape(4, 8, *[1] * (self.masses.ndim - 1))
        with ignore_float_errors():
            values = self._at(self.masses[:, None] * (1 + moves))
        return np.asarray((values[:4] - values[4:]) / (2 * STEP))

    @cached_property
    def cell_variances(self) -> Floats:
        return np.asarray(self.elasticities**2 * np.where(self.masses > 0, self.units / self.masses, 0.0))

    @cached_property
    def errors(self) -> Floats:
        """The observations that bear the variance: the count of one cell, if that dominates it."""
        with ignore_float_errors():
            parts = self.cell_variances / self.cell_variances.sum(axis=0)
            return np.asarray(np.nan_to_num(1 / (parts**2 / np.maximum(self.masses / self.units, 1)).sum(axis=0)))

    def end(self, deviates: Floats) -> Floats:
        if self.metric.name == "baseline_accuracy":  # the prevalence folded at a half, a kink that no climb settles on
            low, high = (replace(self, metric=metric("prevalence")).end(side * np.abs(deviates)) for side in (-1, 1))
            return np.where(deviates > 0, np.maximum(high, 1 - low), np.maximum(np.maximum(low, 1 - high), 0.5))
        units = self.units[:, None]
        counts, radius, side = self.masses[:, None] / units, np.abs(deviates), np.sign(deviates)
        least = np.where(counts > 0, -np.inf, 0.0)
        nudged = np.eye(4, 5, 1, bool).reshape(4, 5, *[1] * deviates.ndim)
        place = radius * (counts == 0) / 2
        best, heading = side * self.value, np.zeros(())
        with ignore_float_errors():
            for _ in range(_CLIMBS + 1):
                here, beside = units * _expected(counts, np.array([place, place + _NUDGE]))
                heights = side * self._at(np.where(nudged, beside[:, None], here[:, None]))
                best = np.fmax(best, heights[0])
                heading = _unit_length(heading + _unit_length(np.maximum(heights[1:] - heights[0], least)))
                place = radius * heading
        return np.where(np.isnan(self.value), np.nan, np.where(side == 0, self.value, side * best))


def _unit_length(vectors: Floats) -> Floats:
    vectors = vectors / (np.abs(vectors).max(axis=0) + 1e-300)
    return np.asarray(vectors / (np.sqrt((vectors * vectors).sum(axis=0)) + 1e-300))
