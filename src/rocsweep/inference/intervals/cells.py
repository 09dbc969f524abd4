"""The intervals of threshold metrics, from the confusion counts alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.inference.intervals.model import IntervalModel, by_segment
from rocsweep.inference.methods import PROPIMP, WILSON
from rocsweep.inference.slopes import STEP
from rocsweep.kernels.intervals import search_step, wilson_ends
from rocsweep.metrics.metric import Metric
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.sums import WeightSums, ignore_float_errors

_SEARCH_STEPS = 3
_MOVES = (1 + STEP * np.hstack([np.zeros((4, 1)), np.eye(4), -np.eye(4)]))[..., None]  # by cell and move
# For tp, fp, fn and tn: the other cell of the same class, and that of the same prediction.
_SAME_CLASS, _SAME_PREDICTION = [2, 3, 0, 1], [1, 0, 3, 2]


@dataclass
class WilsonInterval(IntervalModel):
    """Of a proportion, or of a rising function of one. The counts are effective ones, by segment."""

    successes: Floats
    failures: Floats
    of_share: Callable[[Floats], Floats] | None = None
    df: Any = np.inf
    method: str = WILSON

    def __post_init__(self) -> None:
        trials = self.successes + self.failures
        share = self.value = self.successes / trials
        self.variance = share * (1 - share) / trials
        if self.of_share is not None:
            self.value = self.of_share(share)
            self.variance *= ((self.of_share(share + STEP) - self.of_share(share - STEP)) / (2 * STEP)) ** 2

    @property
    def errors(self) -> Floats:
        a, b = self.successes, self.failures
        with ignore_float_errors():
            return np.where(a * b > 0, (a + b) ** 2 / (b * b / np.maximum(a, 1) + a * a / np.maximum(b, 1)), 0.0)

    def deflated(self, effect: Floats, df: Floats) -> "WilsonInterval":
        return replace(self, successes=self.successes / effect, failures=self.failures / effect, df=df)

    def end(self, quantiles: Floats) -> Floats:
        ends = np.empty((len(quantiles), len(self.value)))
        wilson_ends(self.successes, self.failures, by_segment(quantiles, ends.shape[1]), ends)
        return ends if self.of_share is None else self.of_share(ends)


@dataclass
class PropImpInterval(IntervalModel):
    """Each cell's expected count may lie some standard errors from the count seen. The ends are the extremes of the
    metric while the squares of those four quantiles sum to the square of the interval's own.

    So an empty cell still may grow, and the interval follows the metric's skew and stays in its range.
    """

    metric: Metric
    spec: ScoreSpec
    cells: WeightSums  # by cell and segment
    stratified: bool
    effect: Any = 1.0  # the design effect of clusters
    df: Any = np.inf
    method: str = PROPIMP

    def __post_init__(self) -> None:
        self.weights, self.units = self.cells.weights, cell_units(self.cells) * self.effect
        values = self._value_of(self.weights[:, None] * _MOVES)
        elasticities = (values[1:5] - values[5:]) / (2 * STEP)
        self._cell_variances = elasticities**2 * np.where(self.weights > 0, self.cells.squares / self.weights**2, 0.0)
        self.value, self.variance = values[0], self._cell_variances.sum(axis=0)

    def _value_of(self, weights: Floats) -> Floats:
        """With the weights brought back to the size of the sample, or of its classes."""
        seen = self.weights
        if self.stratified:
            scales = [(seen[i] + seen[i + 2]) / (weights[i] + weights[i + 2] + 1e-300) for i in (0, 1)]
            weights = weights * np.array(scales * 2)
        elif self.metric.definition.scales_with_n:
            weights = weights * (seen.sum(axis=0) / (weights.sum(axis=0) + 1e-300))
        return self.metric.of_cells(ConfusionCounts(*weights), self.spec, self.spec.threshold)

    @property
    def errors(self) -> Floats:
        """The count of one cell, if that dominates the variance."""
        with ignore_float_errors():
            parts = self._cell_variances / self._cell_variances.sum(axis=0)
            return np.asarray(np.nan_to_num(1 / (parts**2 / np.maximum(self.weights / self.units, 1)).sum(axis=0)))

    @ignore_float_errors()
    def deflated(self, effect: Floats, df: Floats) -> "PropImpInterval":
        return replace(self, effect=effect, df=df)

    @ignore_float_errors()
    def end(self, quantiles: Floats) -> Floats:
        counts, quantiles = self.weights / self.units, by_segment(quantiles, len(self.value))
        headings, cells, sides = np.zeros((4, *quantiles.shape)), np.empty((4, 5, *quantiles.shape)), np.sign(quantiles)
        best, values = sides * self.value, None
        for step in range(_SEARCH_STEPS + 1):
            cells = cells if step < _SEARCH_STEPS else np.empty((4, 1, *quantiles.shape))
            search_step(counts, self.units, quantiles, values, headings, cells)
            values = self._value_of(cells)
            best = np.fmax(best, sides * values[0])
        ends = np.where((sides == 0) | np.isnan(self.value), self.value, sides * best)
        if not self.metric.definition.interval.ratio:
            return np.asarray(ends)
        # A ratio with nothing to divide by has no value, but it has a lower end if there are both classes.
        unbounded = np.isnan(self.value) & (self.weights + self.weights[_SAME_CLASS] > 0).all(axis=0)
        return np.where(unbounded, np.where(sides < 0, -best, np.inf), ends)


@dataclass
class FoldedInterval(IntervalModel):
    """Of the larger of a proportion and its complement, which is not differentiable at 0.5."""

    share: IntervalModel

    def __post_init__(self) -> None:
        self.value, self.variance = np.maximum(self.share.value, 1 - self.share.value), self.share.variance
        self.df, self.method = self.share.df, self.share.method

    @property
    def errors(self) -> Any:
        return self.share.errors

    def end(self, quantiles: Floats) -> Floats:
        is_upper = self.share.value >= 0.5
        ends = self.share.end(np.where(is_upper, quantiles, -quantiles))
        return np.maximum(np.where(is_upper, ends, 1 - ends), 0.5)


def jackknife_bias(metric: Metric, spec: ScoreSpec, cells: WeightSums) -> Floats:
    """From leaving a typical row out of each cell. A row that the value cannot do without adds nothing."""
    weights = cells.weights
    units = np.where(weights > 0, np.minimum(cells.squares / weights, weights), 0)
    moved = weights[:, None] - np.eye(4, 5, 1)[..., None] * units[:, None]
    values = metric.of_cells(ConfusionCounts(*moved), spec, spec.threshold)
    return np.asarray(np.nansum(weights / units * (values[1:] - values[0]), axis=0) + 0 * values[0])


def cell_units(cells: WeightSums) -> Floats:
    """The weight of a typical observation in each cell. Call it under `ignore_float_errors`.

    A cell that happens to lack the heavy rows would look too sure, so it takes at least the lesser of its class's and
    its prediction's. Weights that depend on only one of the two, as in a two-phase sample, then stay as they are.
    """
    if not cells.weighted:
        return np.ones(cells.counts.shape)
    sums, squares = cells.weights, cells.squares
    own = squares / sums
    pairs = [(squares + squares[other]) / (sums + sums[other]) for other in (_SAME_CLASS, _SAME_PREDICTION)]
    if_empty = np.fmin(np.fmax(*pairs), own[_SAME_CLASS] / own[::-1] * own[_SAME_PREDICTION])
    units = np.fmax(np.where(own > 0, own, if_empty), np.fmin(*pairs))
    return np.where(units > 0, units, squares.sum(axis=0) / sums.sum(axis=0))
