"""The bootstrap of a user's own metric, which is called with each replicate's weights."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.inference.differences import Test, classical
from rocsweep.inference.draws import Draw
from rocsweep.inference.engine import Engine
from rocsweep.inference.grouping import each_group
from rocsweep.inference.intervals import Interval, warn_missing_intervals
from rocsweep.inference.replicates import BOOTSTRAP_METHODS, bootstrap_interval
from rocsweep.inference.sampling import is_one_cluster, require_clusters
from rocsweep.inference.settings import Method, Settings
from rocsweep.problems.outcome import point_estimate
from rocsweep.problems.problem import BinaryProblem, MulticlassProblem, Problem
from rocsweep.results.display import read_only
from rocsweep.results.estimate import Estimate

MetricFunction = Callable[..., float]


def name_of(function: MetricFunction) -> str:
    return str(getattr(getattr(function, "func", function), "__name__", "custom"))


class Custom:
    """`function` on the rows of a problem with no groups."""

    def __init__(self, problem: Problem, function: MetricFunction) -> None:
        self.function, self.rows = function, len(problem)
        self.data = [read_only(array) for array in _arrays(problem)]
        masses = problem.weighting.total_weights
        self.value = self._call(np.ones(self.rows) if masses is None else masses.copy())

    def _call(self, masses: Floats) -> float:
        value = self.function(*self.data, sample_weight=masses)
        if np.size(value) != 1 or np.asarray(value).dtype.kind not in "biuf":
            raise TypeError(f"metric must return one number, but {name_of(self.function)} returned {value!r}.")
        return float(np.asarray(value).item())

    def statistic(self, engine: Engine) -> Callable[[Draw], Floats]:
        masses_of = engine.sums(np.arange(self.rows), self.rows)

        def of_draw(draw: Draw) -> Floats:
            lanes = (draw.part(slice(lane, lane + 1)) for lane in range(draw.lanes))
            return np.array([self._call(masses_of(lane)[:, 0] * engine.scale(lane)) for lane in lanes])

        return of_draw


def _arrays(problem: Problem) -> tuple[Array, Array]:
    if isinstance(problem, BinaryProblem):
        return problem.positive.astype(np.int64), problem.rows.source.values
    assert isinstance(problem, MulticlassProblem)
    scores = problem.scores.values
    return problem.classes[problem.truth], scores if scores.ndim == 2 else problem.classes[scores]


def resampling_method(method: str) -> Method:
    if method not in ("auto", "bootstrap", *BOOTSTRAP_METHODS):
        raise ValueError(
            f"method={method!r} does not fit a metric that is a function. "
            f'Pass "auto" or one of {", ".join(map(repr, BOOTSTRAP_METHODS))}.'
        )
    return cast(Method, method) if method in BOOTSTRAP_METHODS else "bca"


def require_no_reading(higher_is_positive: bool, threshold: float | None) -> None:
    if not higher_is_positive or threshold is not None:
        given = f"threshold={threshold!r}" if higher_is_positive else "higher_is_positive=False"
        raise ValueError(
            f"A metric that is a function gets the scores as given, so it would ignore {given}. "
            "Apply that inside the function, or name a metric."
        )


def bootstrap_function(problem: Problem, function: MetricFunction, settings: Settings) -> Estimate[Any]:
    require_clusters(problem)
    estimate: Estimate[Any]
    if problem.groups is None:
        estimate = _of_sample(problem, function, settings)
    else:
        estimate = Estimate.stack([_of_sample(group, function, own) for group, own in each_group(problem, settings)])
    warn_missing_intervals([estimate], ", or the replicates hardly differ, as when there are no errors")
    return estimate


def compare_function(
    problems: Sequence[Problem], function: MetricFunction, settings: Settings
) -> tuple[float, float, Test]:
    """The two models' values, and the test of their difference."""
    if problems[0].groups is not None:
        raise ValueError(
            "by compares the means of a named metric, but metric is a function. Leave by out, or name one."
        )
    a, b = (Custom(problem, function) for problem in problems)
    engine = Engine.of(problems[0], settings, threaded=False)
    of_a, of_b = a.statistic(engine), b.statistic(engine)
    return a.value, b.value, classical(engine, lambda draw: of_a(draw) - of_b(draw), a.value - b.value)


def _of_sample(problem: Problem, function: MetricFunction, settings: Settings) -> Estimate[float]:
    method, custom = resampling_method(settings.method), Custom(problem, function)
    point = point_estimate(problem, custom.value, name_of(function))
    if is_one_cluster(problem):
        return Interval(np.nan, np.nan, np.nan, method).around(point, settings.level)
    engine = Engine.of(problem, settings, threaded=False)
    statistic = custom.statistic(engine)
    replicates = engine.replicates(statistic)
    acceleration = float(engine.acceleration(statistic)) if method == "bca" else 0.0
    low, high, error = bootstrap_interval(method, custom.value, replicates, acceleration, settings.level)
    if settings.method == "auto" and low == high:
        low = high = np.nan  # with no range known for the metric, nothing can give it a width
    return Interval(low, high, error, method, replicates).around(point, settings.level)
