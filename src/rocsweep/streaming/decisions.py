"""Threshold metrics, with their intervals, from tables of confusion counts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.data.column import Column
from rocsweep.data.labels import Encoded
from rocsweep.data.rows import Weighting, marked_rows
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.inference.intervals import with_intervals
from rocsweep.inference.settings import Settings
from rocsweep.metrics.metric import Metric
from rocsweep.problems.measuring import Measurement, measure
from rocsweep.problems.outcome import Outcome, point_outcome
from rocsweep.problems.problem import HARD_PREDICTIONS, Average, BinaryProblem, MulticlassProblem, Problem
from rocsweep.results.confusion import ConfusionMatrix
from rocsweep.streaming.moments import Moments
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.confusion import Confusion
from rocsweep.summaries.summary import Summary

Results = tuple[list[Measurement], list[Outcome]]


def cells_of(masses: Floats) -> ConfusionCounts:
    """From a table by class (negative, positive) and decision (unflagged, flagged), and then perhaps by segment."""
    (tn, fp), (fn, tp) = masses.reshape(2, 2, -1)
    return ConfusionCounts(tp, fp, fn, tn)


def summary_of(cells: ConfusionCounts, spec: ScoreSpec) -> Summary:
    return Summary(spec, cells.positives, cells.negatives, cells)


def points(measured: Sequence[Measurement], table: Moments, *, grouped: bool = False) -> list[Outcome]:
    """With no intervals. `table` holds each observation once, with the groups as its last axis if it is `grouped`."""
    sizes = table.counts.reshape(-1, table.counts.shape[-1] if grouped else 1).sum(axis=0).astype(np.int64)
    return [point_outcome(one, sizes, weighted=table.weighted, grouped=grouped) for one in measured]


def binary_problem(positive: Mask, scores: Array, weighting: Weighting, spec: ScoreSpec) -> BinaryProblem:
    rows = marked_rows(positive, Column("y_score", scores), weighting)
    return BinaryProblem(rows=rows, weighting=weighting, spec=spec)


def intervals_from(problem: Problem, exact: Results, settings: Settings) -> list[Outcome]:
    """The exact values, with the intervals of a `problem` made of stand-in rows."""
    found = with_intervals(problem, measure(problem, [one.metric for one in exact[0]], keep_order=True), settings)
    outcomes = []
    for point, (whole, classes) in zip(exact[1], found, strict=True):
        if point.per_class and classes:
            classes = replace(classes, value=point.per_class.value)
        outcomes.append(Outcome(replace(whole, value=point.estimate.value, bounds=point.estimate.bounds), classes))
    return outcomes


def of_binary_table(
    table: Moments, metrics: Sequence[Metric], spec: ScoreSpec, settings: Settings | None, groups: Array | None = None
) -> Results:
    """From a table as `cells_of` takes it, with a segment for each of `groups` if there are any."""
    summary = summary_of(cells_of(table.masses), spec)
    measured = [Measurement(metric, [summary]) for metric in metrics]
    outcomes = points(measured, table, grouped=groups is not None)
    if settings is None or not metrics or not table.observations:
        return measured, outcomes
    slots, weighting = table.stand_ins()
    cells, segments = np.divmod(slots, len(summary.positives))
    scores = np.where(cells & 1, spec.nobody, -spec.nobody)
    spec = replace(spec, dtype="float64", threshold=np.clip(float(spec.threshold), -1e308, 1e308))
    problem = binary_problem(cells > 1, scores, weighting, spec)
    problem = problem if groups is None else replace(problem, groups=Encoded(segments, groups))
    return measured, intervals_from(problem, (measured, outcomes), settings)


def of_matrix(
    table: Moments, classes: Array, metrics: Sequence[Metric], average: Average, settings: Settings | None
) -> Results:
    """From a table by true and predicted class, with three classes or more."""
    by_class = Confusion(classes, table.masses).per_class().cells
    summaries = [summary_of(ConfusionCounts(*cells[:, None]), HARD_PREDICTIONS) for cells in np.transpose(by_class)]
    measured = [Measurement(metric, summaries, average) for metric in metrics]
    outcomes = points(measured, table)
    if settings is None or not metrics or not table.observations:
        return measured, outcomes
    cells, weighting = table.stand_ins()
    truth, predicted = np.divmod(cells, len(classes))
    shared: dict[str, Any] = {"spec": HARD_PREDICTIONS, "weighting": weighting, "average": average}
    problem = MulticlassProblem(classes=classes, truth=truth, scores=Column("y_pred", predicted), **shared)
    return measured, intervals_from(problem, (measured, outcomes), settings)


def table_of_decisions(problem: MulticlassProblem) -> Moments:
    size = len(problem.classes)
    cells = problem.truth.astype(np.int64) * size + problem.predicted
    return Moments.zeros((size, size)).with_rows(cells, problem.weighting)


def matrix_of(table: Moments) -> Array:
    """A new array: of integers, unless there are weights."""
    return table.masses if table.weighted else table.counts.astype(np.int64)


def confusion_for(table: Moments, classes: Array, metrics: Sequence[Metric]) -> ConfusionMatrix | None:
    """The matrix that a multiclass report shows when it has the counts."""
    return ConfusionMatrix(classes.copy(), matrix_of(table)) if any(m.name == "tp" for m in metrics) else None


def in_order(metrics: Sequence[Metric], *parts: Results) -> Results:
    """The results of all the parts, in the order of `metrics`."""
    found = {one.metric: (one, outcome) for part in parts for one, outcome in zip(*part, strict=True)}
    return [found[metric][0] for metric in metrics], [found[metric][1] for metric in metrics]
