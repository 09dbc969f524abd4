"""From an engine to estimates: one summary of the data, and the intervals by the method asked for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocsweep import threads
from rocsweep.data.dataset import Dataset
from rocsweep.engines.base import Engine, Query
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.design import require_two_clusters
from rocsweep.inference.intervals import choice, proportions
from rocsweep.inference.intervals.classical import BOOTSTRAP_METHODS, bootstrap_interval
from rocsweep.inference.intervals.interval import Interval
from rocsweep.inference.intervals.sizes import is_binary
from rocsweep.inference.methods import CLASS_MEAN
from rocsweep.inference.resampling.groups import each_segment
from rocsweep.inference.resampling.replicates import Replicates, needs_ranges, replicates_in_ranges, resample
from rocsweep.inference.settings import Settings
from rocsweep.inference.variance import Variances
from rocsweep.metrics.measurement import Estimand, Measurement, Summaries, measure, needs_by_view
from rocsweep.metrics.metric import Metric
from rocsweep.metrics.pool import Pool
from rocsweep.results.estimate import Estimate
from rocsweep.summaries.axes import LABEL
from rocsweep.summaries.needs import ORDERED, Needs
from rocsweep.summaries.sums import ignore_float_errors
from rocsweep.undefined import warn


class Estimation(NamedTuple):
    summaries: Summaries
    measured: list[Measurement]
    estimates: list[list[Estimate[Any]]]  # for each metric: overall, and then by class if it has that


def estimate(
    engine: Engine,
    metrics: Sequence[Metric],
    settings: Settings | None = None,
    *,
    with_replicates: bool = False,
    per_class: bool = True,
    extras: Needs = frozenset(),
) -> Estimation:
    """Each group is a sample of its own. `with_replicates` resamples even the metrics that can do without."""
    engine.require(metrics)
    query = Query(needs_by_view(metrics, engine.plan, per_class), extras)
    if settings is None and any("tally" in needs for needs in query.needs.values()):
        ordered = [metric for metric in metrics if metric.needs & ORDERED]
        query = replace(query, few_sweeps=len(ordered) == 1 and ordered[0].definition.kind != "probability")
    if settings is not None:
        _require_fit(engine, metrics, settings)
        query = query_for_intervals(query, engine, metrics, with_replicates or settings.method in BOOTSTRAP_METHODS)
    summaries = engine.summarize(query)
    measured = measure(metrics, engine.plan, summaries, per_class)
    intervals = {} if settings is None else _intervals(engine, summaries, measured, settings, with_replicates)
    df = engine.cluster_count() - 1 if engine.is_clustered else None
    level = None if settings is None else settings.level
    sizes, weighted = summaries["classes"].n, summaries["classes"].weighted
    estimates = [
        [_estimate(one, intervals.get(one), sizes, weighted, level, df) for one in measurement.estimands]
        for measurement in measured
    ]
    if settings is not None:
        warn_missing_intervals([found[0] for found in estimates])
    return Estimation(summaries, measured, estimates)


def query_for_intervals(query: Query, engine: Engine, metrics: Sequence[Metric], resampled: bool) -> Query:
    clustered = engine.is_clustered
    needs = query.needs["classes"].union(*query.needs.values())
    keep_order = (
        resampled or clustered or "tally" in needs or (engine.plan.classes is not None and bool(needs & ORDERED))
    )
    extras = query.extras.union(*(metric.definition.interval.terms for metric in metrics))
    return replace(query, extras=extras, with_moments=True, keep_order=keep_order)


def _require_fit(engine: Engine, metrics: Sequence[Metric], settings: Settings) -> None:
    if engine.is_clustered:
        require_two_clusters(engine.cluster_count(), engine.plan.schema.has_positions)
    elif engine.plan.schema.has_positions:
        engine.require_rows("An interval over samples of several elements, which vary together,")
    require_strata(engine, settings)
    for metric in metrics:
        if settings.method in proportions.METHODS:
            proportions.require_proportion(metric, engine.plan, settings.method)
        elif settings.method == "delong":
            require_area(metric)


def require_strata(engine: Engine, settings: Settings) -> None:
    plan, has_folds = engine.plan, isinstance(engine, MemoryEngine) and engine.dataset.folds is not None
    if settings.stratified and plan.multilabel and not plan.folds:
        raise ValueError(
            "stratified=True takes the size of each class as given, but a row has several labels. Leave it out."
        )
    if settings.stratified and has_folds and plan.classes is not None:
        raise ValueError("With folds, stratified=True is for two classes, but there are several. Leave it out.")


def require_area(metric: Metric) -> None:
    if metric.needs != {"pairs"}:
        raise ValueError(
            f'method="delong" is for the AUC and its multiples, but {metric} was asked for. '
            'Ask for the AUC only, or pass method="auto".'
        )


def warn_missing_intervals(estimates: Sequence[Estimate[Any]], or_else: str = "") -> None:
    if names := [one.metric for one in estimates if np.count_nonzero((one.low != one.low) & (one.value == one.value))]:
        warn(
            f"The interval of {', '.join(names)} is undefined, and so NaN, where the value is infinite, the rows are "
            f"all in one cluster, fewer than two replicates have a value, or the method asked for finds no variance in "
            f'so few rows or errors (method="auto" allows for that){or_else}.'
        )


def point_estimate(dataset: Dataset, value: float, name: str) -> Estimate[float]:
    """For a figure that is not in the catalogue, on a dataset with no groups."""
    point = Estimate.point(value, int(dataset.observations[0]), name)
    return point if dataset.clusters is None else replace(point, df=len(dataset.clusters.classes) - 1)


def _estimate(
    estimand: Estimand, interval: Interval | None, sizes: Any, weighted: bool, level: float | None, df: int | None
) -> Estimate[Any]:
    """With the labels as the last axis, and numbers in place of arrays if there is no axis."""
    axes, value = estimand.summary.axes, estimand.value
    if is_binary(estimand):
        value = value.astype(estimand.metric.dtype(weighted), copy=False)
    by_label = LABEL in axes.keys and not estimand.is_pooled
    shape = axes.shape[1:] if LABEL in axes.keys and not by_label else axes.shape
    if len(sizes) > len(value):
        sizes = Pool(len(sizes) // len(value)).largest(sizes)

    def shaped(values: Any) -> Any:
        if not shape:
            return values.item()
        return values.reshape(shape).transpose(*range(1, len(shape)), 0) if by_label else values.reshape(shape)

    point = Estimate.point(shaped(value), shaped(sizes), str(estimand.metric))
    if df is not None and not shape:
        point = replace(point, df=df)
    if (bounds := estimand.bounds()) is not None:
        point = replace(point, bounds=(shaped(bounds[0]), shaped(bounds[1])))
        if interval is not None:
            interval = interval.widened(bounds[0] - value, bounds[1] - value, estimand.metric.definition.range)
    found = point if interval is None or level is None else interval.around(point, level, shaped)
    if estimand.plan.skip_undefined and (skipped := estimand.undefined_parts()) is not None and skipped.any():
        return replace(found, n_undefined=shaped(skipped.astype(np.int64)), undefined_unit=_unit_of(estimand))
    return found


def _unit_of(estimand: Estimand) -> str:
    return "samples" if estimand.plan.average == "samples" else "labels" if estimand.plan.multilabel else "classes"


def _intervals(
    engine: Engine, summaries: Summaries, measured: Sequence[Measurement], settings: Settings, with_replicates: bool
) -> dict[Estimand, Interval]:
    if settings.method in proportions.METHODS:
        estimands = [one for measurement in measured for one in measurement.estimands]
        return {one: proportions.proportion_interval(one, engine, settings.method, settings.level) for one in estimands}
    everything = with_replicates or settings.method in BOOTSTRAP_METHODS
    drawn = [one for one in measured if everything or not all(map(choice.is_analytic, one.estimands))]
    variances, found = Variances(engine, settings.stratified), {}
    if not summaries["classes"].n.any():
        return {}
    replicates: dict[Estimand, Replicates] = {}
    if needs_ranges(engine, measured if variances.lacks_clusters else drawn):
        drawn, wanted = [], [one.overall for one in (measured if variances.lacks_clusters else drawn)]
        for one, values in zip(
            wanted, replicates_in_ranges(engine, [one.metric for one in wanted], settings), strict=True
        ):
            replicates[one] = Replicates(values, np.zeros(len(values)))
            variances.take_replicates(one, values)
    if drawn and summaries["classes"].axes.without(LABEL).keys:
        found = _by_segment(engine, summaries, drawn, settings, with_replicates)
        measured, drawn = [one for one in measured if one not in drawn], []
    is_alone = variances.cluster_counts() < 2 if variances.clustered else np.zeros(1, bool)
    all_alone = is_alone.all()
    replicates |= resample(engine, drawn, settings) if drawn and not all_alone else {}

    @ignore_float_errors()
    def of_measurement(measurement: Measurement) -> dict[Estimand, Interval]:
        if all_alone:
            return {one: Interval.missing(len(one.value), settings.method) for one in measurement.estimands}
        own: dict[Estimand, Interval] = {}
        if measurement.overall not in replicates:
            variances.share_influences(*measurement)
        for one in reversed(measurement.estimands):
            interval = _interval(one, replicates.get(one), variances, settings)
            own[one] = interval or _mean_of_classes(measurement, own, engine)
        if not variances.clustered:
            return own
        return {one: found.without(np.tile(is_alone, len(one.value) // len(is_alone))) for one, found in own.items()}

    for own in threads.run(of_measurement, measured, rows=int(summaries["classes"].n.sum())):
        found.update(own)
    return found


def _interval(
    estimand: Estimand, drawn: Replicates | None, variances: Variances, settings: Settings
) -> Interval | None:
    """None if it needs rows that are not there."""

    def analytic() -> Interval | None:
        default = choice.delong_interval if settings.method == "delong" else choice.analytic_interval
        model = default(estimand, variances) if choice.is_analytic(estimand) else None
        return None if model is None else Interval.of(model, settings.level)

    if drawn is None:
        return None if settings.method in BOOTSTRAP_METHODS else analytic()
    if settings.method in BOOTSTRAP_METHODS:
        each = zip(estimand.value, drawn.values, drawn.acceleration, strict=True)
        low, high, error = np.transpose([bootstrap_interval(settings.method, *one, settings.level) for one in each])
        low, high = np.where(high - low > 1e-14 * abs(high), [low, high], np.nan)  # zero width would mislead
        return Interval(low, high, error, settings.method).with_replicates(drawn.values)
    resampled = Interval.of(choice.resampled_interval(estimand, variances, drawn.values), settings.level)
    prefers_analytic = settings.method == "delong" or choice.prefers_analytic(estimand, variances)
    if np.any(prefers_analytic) and (exact := analytic()) is not None:
        exact = exact._replace(std_error=resampled.std_error) if choice.has_own_model(estimand) else exact
        resampled = exact.where(prefers_analytic, resampled)
    return resampled.with_replicates(drawn.values)


def _mean_of_classes(measurement: Measurement, known: dict[Estimand, Interval], engine: Engine) -> Interval:
    """For a macro average with no rows at hand. The classes' errors are taken to move together: the worst case."""
    overall, per_class = measurement
    if not overall.recipe.is_macro or per_class is None or per_class not in known:
        which = f" with average={engine.plan.average!r}" * (overall.metric.definition.multiclass is None)
        raise ValueError(f"An interval for {overall.metric}{which} needs the rows themselves, {engine.why_no_rows()}")
    pool = Pool(overall.summary.axes.labels)
    counted = ~np.isnan(per_class.value) * 1.0  # otherwise the average is NaN, or skips the class
    if (averaged := engine.plan.averaged) is not None:
        counted *= averaged.repeat(len(counted) // len(averaged))
    low, high, error = (pool.mean(values, counted) for values in known[per_class][:3])
    return Interval(low, high, error, CLASS_MEAN).without(np.isnan(overall.value))


def _by_segment(
    engine: Engine, summaries: Summaries, drawn: Sequence[Measurement], settings: Settings, with_replicates: bool
) -> dict[Estimand, Interval]:
    """Resample each group or threshold on its own, so that memory does not grow with their number."""
    metrics, per_class = [one.metric for one in drawn], any(one.per_class for one in drawn)
    parts: list[list[Interval]] = []
    for own, own_settings in each_segment(engine, summaries, drawn, settings):
        held = own.summarize(
            query_for_intervals(Query(needs_by_view(metrics, own.plan, per_class)), own, metrics, True)
        )
        measured = measure(metrics, own.plan, held, per_class)
        found = _intervals(own, held, measured, own_settings, with_replicates)
        estimands = [one for measurement in measured for one in measurement.estimands]
        parts.append([(found.get(one) or Interval.missing(len(one.value), settings.method)) for one in estimands])
        parts[-1] = [interval._replace(replicates=None) for interval in parts[-1]]
    estimands = [one for measurement in drawn for one in measurement.estimands]
    return dict(zip(estimands, map(Interval.interleaved, zip(*parts, strict=True)), strict=True))
