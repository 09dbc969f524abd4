"""The variances of large samples of equal, independent rows, block by block. No row's influence is kept."""

from collections.abc import Sequence

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Floats
from rocsweep.cached import cached_property
from rocsweep.inference.influence import placement_lines
from rocsweep.inference.settings import Settings
from rocsweep.inference.spreads import Spreads, Target, is_analytic
from rocsweep.kernels.influence import class_squares, sweep_moments
from rocsweep.metrics.metric import Metric
from rocsweep.problems.measuring import Measurement
from rocsweep.problems.problem import BinaryProblem, Problem
from rocsweep.sorting.ranges import BlockOffsets, TalliedRanges, order_rows
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.summary import ORDERED
from rocsweep.summaries.terms import TERMS

_RANKED, _MEANS = ("roc_auc", "average_precision"), ("brier", "log_loss")


def _can_sweep(problem: Problem, settings: Settings) -> bool:
    plain = problem.groups is None and problem.clusters is None and problem.weighting.weights is None
    large = len(problem) > tuning.ONE_RANGE_ROWS
    return plain and large and isinstance(problem, BinaryProblem) and not settings.stratified


def needs_order(problem: Problem, metrics: Sequence[Metric], settings: Settings) -> bool:
    """Whether `with_intervals` will use the order of the rows, so that `measure` had better keep it."""
    swept = all(one.name in _RANKED or (is_analytic(one) and not one.needs & ORDERED) for one in metrics)
    return not (swept and settings.method in ("auto", "delong") and _can_sweep(problem, settings))


def spreads_for(problem: Problem, measured: Sequence[Measurement], settings: Settings) -> Spreads:
    return _Swept(problem, measured) if _can_sweep(problem, settings) else Spreads(problem, settings.stratified)


class _Swept(Spreads):
    def __init__(self, problem: Problem, measured: Sequence[Measurement]) -> None:
        super().__init__(problem)
        self._view, self._measured = problem.views("ranking")[0], measured
        self._auc = next((one.value[0] for one in measured if one.metric.name == "roc_auc"), np.nan)

    def own_variance(self, target: Target) -> float:
        name, summary = target.metric.name, target.summary
        sizes, total = np.array([summary.negatives[0], summary.positives[0]]), summary.total[0]
        if name not in _RANKED + _MEANS:
            return super().own_variance(target)
        if np.isnan(target.value) or (sizes.min() if name == "roc_auc" else total) < 2:
            return np.nan
        if name in _MEANS:
            return float(self._scatter(target) / (total * (total - 1)))
        placed, counts, sums, squares, passed_up = self._moments
        if name == "roc_auc":
            return float((placed.sum(axis=0) / (sizes * (sizes - 1))).sum())
        shifts = np.cumsum(passed_up[::-1], axis=0)[::-1] - passed_up - [0, target.value]
        scatter = max((squares + shifts * (2 * sums + shifts * counts)).sum(), 0)
        return float(scatter / sizes[1] ** 2 * total / (total - 1))

    @cached_property
    def _moments(self) -> Floats:
        """By moment, block and class. One sweep serves both areas."""
        summary = next(one.summaries[0] for one in self._measured if one.metric.name in _RANKED)
        positives, negatives = summary.positives[0], summary.negatives[0]
        view, lines = self._view, placement_lines(self._auc, positives, negatives)

        def visit(block: Tally, around: BlockOffsets) -> Floats:
            moments, (tp, fp) = np.empty((5, 2)), np.subtract((positives, negatives), around.below)
            sweep_moments(block.positive, block.negative, tp, fp, lines, moments)
            return moments

        if "ordering" in vars(view):
            return np.stack(TalliedRanges(view.ordering.tally).sweep(visit), axis=1)
        return np.stack(order_rows(view.rows, view.spec.higher_is_positive).sweep(visit), axis=1)

    def _scatter(self, target: Target) -> float:
        view, term, mean = self._view, TERMS[target.metric.definition.needs[0]], target.value

        def visit(block: slice) -> float:
            positive, scores, counts = view.rows.block(block)
            terms = term(scores, positive, view.spec)
            return sum(class_squares(np.subtract(terms, mean, out=terms), None, positive, None, counts))

        return sum(threads.run_blocks(visit, len(view.rows)))
