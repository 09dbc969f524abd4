"""Intervals for a binary problem on the device. The host's `with_intervals` chooses the methods."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rocsweep import tuning
from rocsweep.arrays import Floats
from rocsweep.data import rows
from rocsweep.engines.torch import variances
from rocsweep.engines.torch.gather import summarize
from rocsweep.engines.torch.problem import DeviceProblem
from rocsweep.engines.torch.ranking import View
from rocsweep.engines.torch.resampling import DeviceStatistic
from rocsweep.engines.torch.tensors import Weighting, require
from rocsweep.inference.collapsing import with_counts
from rocsweep.inference.intervals import replicates_of, resample_problem, with_intervals
from rocsweep.inference.resampling.units import Units
from rocsweep.inference.settings import Settings
from rocsweep.inference.spreads import Spreads, Target, is_analytic
from rocsweep.metrics.metric import Metric, needs_of
from rocsweep.problems.measuring import Measurement
from rocsweep.problems.outcome import Outcome
from rocsweep.problems.problem import BinaryProblem, Problem
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.summary import ENTRIES, RANKS


class _Spreads(Spreads):
    """The sizes of the classes and cells come from the stand-in, and what needs the rows from the device."""

    def __init__(self, stand_in: Problem, view: View) -> None:
        super().__init__(stand_in)
        self._view = view

    def influence(self, target: Target) -> Floats:
        return np.empty(0)  # it stays on the device

    def variance(self, target: Target, influence: Floats, less: Floats | None = None) -> float:
        return variances.variance_of(self._view, target.measured)


def _stand_in(miniature: BinaryProblem, view: View) -> BinaryProblem:
    """A row for each cell of the confusion matrix, with the cell's mass and its sum of squared weights."""
    spec = replace(view.spec, threshold=view.spec.threshold or 0)

    def by_cell(weighting: Weighting) -> Floats:
        cells = summarize(View(view.positive, view.scores, weighting, spec), frozenset({"cells"})).cells
        return np.array([[cells.tp[0], cells.fn[0]], [cells.fp[0], cells.tn[0]]])

    weights, _, masses = view.weighting
    sums, scores = by_cell(view.weighting), np.array([spec.nobody, -spec.nobody])
    problem = with_counts(replace(miniature, spec=replace(view.spec, dtype="float64")), scores, sums)
    if weights is None or masses is None:
        return problem
    typical = by_cell(Weighting(masses=masses * weights))[sums > 0] / sums[sums > 0]
    weighting = rows.Weighting(typical, sums[sums > 0] / typical, sums[sums > 0])
    return replace(problem, weighting=weighting, rows=replace(problem.rows, weighting=weighting))


def _few_scores(view: View) -> Tally | None:
    """The tally, if it is so short that `collapsed` would resample it in place of the rows."""
    few = min(tuning.FEW_UNITS, len(view.scores) // tuning.MIN_REPEATS) // 2
    tally = view.tally(few + 1) if view.steps <= few + 1 else None
    return tally if tally is not None and len(tally.scores) <= few else None


def _resample(view: View, stand_in: Problem, drawn: Sequence[Measurement], settings: Settings) -> Any:
    """As `resample_problem`, to which a handful of counts are still left."""
    assert isinstance(stand_in, BinaryProblem)
    metrics = [one.metric for one in drawn]
    if view.whole and all(metric.definition.kind == "threshold" for metric in metrics):
        return resample_problem(stand_in, drawn, settings)
    require(view.weighting.counts is None and len(view.scores) >= tuning.POISSON_UNITS)
    if view.whole and needs_of(metrics) & RANKS and (tally := _few_scores(view)) is not None:
        masses = np.array([tally.positive, tally.negative])
        return resample_problem(with_counts(replace(stand_in, spec=view.spec), tally.scores, masses), drawn, settings)
    engine = Engine(Units(len(view.scores), None, poisson=True), settings)
    return replicates_of(engine, DeviceStatistic(view, metrics), metrics, settings)


def require_intervals_possible(problem: DeviceProblem, metrics: Sequence[Metric], settings: Settings) -> None:
    require(not problem.is_multiclass and not settings.stratified and not needs_of(metrics) & ENTRIES)
    for metric in filter(is_analytic, metrics):
        require(metric.definition.kind == "threshold" or metric.name in variances.SUPPORTED)


def outcomes_with_intervals(
    problem: DeviceProblem, measured: Sequence[Measurement], settings: Settings, *, resample: bool = False
) -> list[Outcome]:
    assert isinstance(problem.miniature, BinaryProblem)
    require(all(np.isfinite(one.value[0]) for one in measured if one.metric.definition.kind != "threshold"))
    stand_in, n = _stand_in(problem.miniature, problem.view), problem.observations
    spreads, resampler = _Spreads(stand_in, problem.view), partial(_resample, problem.view)
    outcomes = with_intervals(stand_in, measured, settings, resample=resample, spreads=spreads, resampler=resampler)
    return [Outcome(replace(outcome.estimate, n=n)) for outcome in outcomes]
