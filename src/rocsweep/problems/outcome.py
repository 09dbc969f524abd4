"""A metric's estimates on one problem: its own, and each class's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.problems.measuring import Measurement
from rocsweep.problems.problem import Problem
from rocsweep.results.estimate import Estimate


class Outcome(NamedTuple):
    estimate: Estimate[Any]
    per_class: Estimate[Floats] | None = None

    @staticmethod
    def stack(by_group: Sequence["Outcome"]) -> "Outcome":
        classes = [one.per_class for one in by_group if one.per_class]
        return Outcome(Estimate.stack([one.estimate for one in by_group]), Estimate.stack(classes) if classes else None)


def point_outcome(measured: Measurement, sizes: Array, *, weighted: bool, grouped: bool = False) -> Outcome:
    """With no interval. `sizes` counts each segment's observations. Counts are integers unless `weighted`."""
    name, value = str(measured.metric), measured.value
    dtype = measured.metric.dtype(weighted)
    per_class = None
    if measured.is_multiclass:
        values = measured.per_class.T.astype(dtype)
        per_class = Estimate.point(values, sizes[:, None], name) if grouped else Estimate.point(values[0], sizes, name)
    else:
        value = value.astype(dtype, copy=False)
    estimate = Estimate.point(value, sizes, name) if grouped else Estimate.point(value.item(), sizes.item(), name)
    return Outcome(estimate, per_class)


def point_outcomes(problem: Problem, measured: Sequence[Measurement]) -> list[Outcome]:
    weighted, grouped = problem.weighting.weights is not None, problem.groups is not None
    sizes = problem.sample_sizes if weighted else measured[0].summaries[0].total.astype(np.int64)
    outcomes = [point_outcome(one, sizes, weighted=weighted, grouped=grouped) for one in measured]
    return outcomes if grouped else [Outcome(_with_freedom(whole, problem), classes) for whole, classes in outcomes]


def point_estimate(problem: Problem, value: float, name: str) -> Estimate[float]:
    """For a figure that is not in the catalogue, on a problem with no groups."""
    return _with_freedom(Estimate.point(value, int(problem.sample_sizes[0]), name), problem)


def _with_freedom(point: Estimate[Any], problem: Problem) -> Estimate[Any]:
    return point if problem.clusters is None else replace(point, df=len(problem.clusters.classes) - 1)
