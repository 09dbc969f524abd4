"""Give measurements their intervals, by the method asked for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Floats
from rocsweep.inference import proportions
from rocsweep.inference.collapsing import collapsed
from rocsweep.inference.engine import Engine, Statistic
from rocsweep.inference.grouping import each_group, profiles_by_group
from rocsweep.inference.influence import AREAS
from rocsweep.inference.replicates import BOOTSTRAP_METHODS, bootstrap_interval
from rocsweep.inference.sampling import is_one_cluster, require_clusters
from rocsweep.inference.scored import Spread
from rocsweep.inference.settings import Settings
from rocsweep.inference.spreads import Spreads, Target, is_analytic
from rocsweep.inference.sweeping import spreads_for
from rocsweep.metrics import multiclass
from rocsweep.metrics.counts import ignore_float_errors
from rocsweep.metrics.metric import Metric
from rocsweep.problems.measuring import Measurement, measure
from rocsweep.problems.outcome import Outcome, point_outcomes
from rocsweep.problems.problem import Problem
from rocsweep.results.estimate import Estimate
from rocsweep.undefined import warn

# By metric, the replicates and BCa's acceleration, of the whole and then of each class.
Resampled = dict[Metric, tuple[Floats, Floats]]
Resampler = Callable[[Problem, Sequence[Measurement], Settings], Resampled]

_AMPLE_CELL = 1000  # from here up, the replicates of a threshold metric are as good as its profile


class Interval(NamedTuple):
    low: Any
    high: Any
    std_error: Any
    method: str
    replicates: Floats | None = None

    @staticmethod
    def of(spread: Spread, level: float, replicates: Floats | None = None) -> "Interval":
        low, high = spread.interval(level)
        return Interval(low, high, np.sqrt(spread.variance), spread.method, replicates)

    def around(self, point: Estimate[Any], level: float) -> Estimate[Any]:
        numbers = self.low, self.high, self.std_error
        if isinstance(point.value, np.ndarray):
            methods = np.full(point.value.shape, self.method, object)
            return Estimate(point.value, *numbers, methods, point.n, point.n_undefined, point.metric, level)
        low, high, error = (np.nan if np.isnan(point.value) else np.asarray(number).item() for number in numbers)
        undefined = 0 if self.replicates is None else int(np.count_nonzero(~np.isfinite(self.replicates)))
        bounded = replace(point, low=low, high=high, std_error=error, method=self.method, confidence_level=level)
        return replace(bounded, n_undefined=undefined, replicates=self.replicates)


def with_intervals(
    problem: Problem,
    measured: Sequence[Measurement],
    settings: Settings,
    *,
    resample: bool = False,
    spreads: Spreads | None = None,
    resampler: Resampler | None = None,
) -> list[Outcome]:
    """`measured` comes from `measure(problem, ..., keep_order=needs_order(...))`. Each group is its own sample.

    With `resample`, every metric gets replicates, even if its interval can do without them. A device that holds the
    rows passes its own `spreads` and `resampler`.
    """
    require_clusters(problem)
    for one in measured:
        if settings.method in proportions.METHODS:
            proportions.require_proportion(problem, one, settings.method)
        elif settings.method == "delong":
            require_area(one)
    if settings.method in proportions.METHODS:
        pairs = zip(measured, point_outcomes(problem, measured), strict=True)
        return [_as_proportion(one, point, settings) for one, point in pairs]
    if problem.groups is None:
        outcomes = _of_sample(problem, measured, settings, resample, spreads, resampler)
    else:
        outcomes = _of_groups(problem, measured, settings, resample)
    warn_missing_intervals([outcome.estimate for outcome in outcomes])
    return outcomes


def require_area(one: Measurement) -> None:
    if one.metric.name not in AREAS:
        raise ValueError(
            f'method="delong" is for the AUC ({", ".join(AREAS)}), but {one.metric} was asked for. '
            'Ask for the AUC only, or pass method="auto".'
        )


def warn_missing_intervals(estimates: Sequence[Estimate[Any]], or_else: str = "") -> None:
    if names := [one.metric for one in estimates if (np.isnan(one.low) & ~np.isnan(one.value)).any()]:
        warn(
            f"The interval of {', '.join(names)} is undefined, and so NaN, where the value is infinite, the rows are "
            f"all in one cluster or fewer than two replicates have a value{or_else}."
        )


def _as_proportion(one: Measurement, point: Outcome, settings: Settings) -> Outcome:
    assert one.metric.definition.proportion is not None

    def around(estimate: Estimate[Any], successes: Floats, failures: Floats) -> Estimate[Any]:
        counts = (count.T.reshape(np.shape(estimate.value)) for count in (successes, failures))
        ends = proportions.proportion_interval(settings.method, next(counts), next(counts), settings.level)
        return Interval(*ends, settings.method).around(estimate, settings.level)

    cells = multiclass.class_cells(one.summaries)
    if point.per_class is None:
        return Outcome(around(point.estimate, *one.metric.definition.proportion(cells)))
    accuracy = around(point.estimate, multiclass.over_classes(cells.tp), multiclass.over_classes(cells.fn))
    return Outcome(accuracy, around(point.per_class, *one.metric.definition.proportion(cells)))


def _of_groups(problem: Problem, measured: Sequence[Measurement], settings: Settings, resample: bool) -> list[Outcome]:
    found = {}
    if settings.method == "auto" and not resample:
        for one, spread in profiles_by_group(problem, measured, settings.stratified):
            point = point_outcomes(problem, [one])[0].estimate
            found[one.metric] = Outcome(Interval.of(spread, settings.level).around(point, settings.level))
    if rest := [one.metric for one in measured if one.metric not in found]:
        by_group = [
            _of_sample(group, measure(group, rest, keep_order=True), own_settings, resample)
            for group, own_settings in each_group(problem, settings)
        ]
        found.update(zip(rest, map(Outcome.stack, zip(*by_group, strict=True)), strict=True))
    return [found[one.metric] for one in measured]


def _of_sample(
    problem: Problem,
    measured: Sequence[Measurement],
    settings: Settings,
    resample: bool,
    spreads: Spreads | None = None,
    resampler: Resampler | None = None,
) -> list[Outcome]:
    method, level, lone = settings.method, settings.level, is_one_cluster(problem)
    spreads = spreads or spreads_for(problem, measured, settings)
    drawn = [one for one in measured if resample or method in BOOTSTRAP_METHODS or not is_analytic(one.metric)]
    resampled = (resampler or resample_problem)(problem, drawn, settings) if drawn and not lone else {}

    def interval(target: Target, place: int) -> Interval:
        if lone:
            return Interval(np.nan, np.nan, np.nan, method)
        if target.metric not in resampled:
            return Interval.of(spreads.analytic(target), level)
        replicates, acceleration = (array[place] for array in resampled[target.metric])
        if method in BOOTSTRAP_METHODS:
            return Interval(
                *bootstrap_interval(method, target.value, replicates, acceleration, level), method, replicates
            )
        if method == "delong" or _has_small_cell(target, spreads):
            return Interval.of(spreads.analytic(target), level, replicates)
        return Interval.of(spreads.resampled(target, replicates), level, replicates)

    @ignore_float_errors()
    def outcome(one: Measurement) -> Outcome:
        whole, classes = point_outcomes(problem, [one])[0]
        points = [whole, *(replace(whole, value=value) for value in (classes.value if classes else ()))]
        estimates = [interval(target, i).around(points[i], level) for i, target in enumerate(Target.all_of(one))]
        return Outcome(estimates[0], Estimate.stack(estimates[1:]) if classes else None)

    return threads.run(outcome, measured, rows=len(problem))


def _has_small_cell(target: Target, spreads: Spreads) -> bool:
    if not target.is_binary or target.metric.definition.kind != "threshold":
        return False
    cells = spreads.independent(target)
    return spreads.problem.clusters is not None or bool((cells.masses < _AMPLE_CELL * cells.units).any())


def resample_problem(problem: Problem, measured: Sequence[Measurement], settings: Settings) -> Resampled:
    small, metrics = collapsed(problem, measured), [one.metric for one in measured]
    engine = Engine.of(small, settings)
    return replicates_of(engine, engine.statistic(small, metrics), metrics, settings)


def replicates_of(engine: Engine, statistic: Statistic, metrics: Sequence[Metric], settings: Settings) -> Resampled:
    replicates = engine.replicates(statistic)
    acceleration = engine.acceleration(statistic) if settings.method == "bca" else np.zeros(replicates.shape[:-1])
    return dict(zip(metrics, zip(replicates, acceleration, strict=True), strict=True))
