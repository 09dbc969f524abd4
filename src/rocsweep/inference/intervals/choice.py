"""What `method="auto"` means: the one place where an estimand's interval is chosen.

Call these under `ignore_float_errors`: an empty class or group gives NaN.
"""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.inference import methods
from rocsweep.inference.intervals import calibration
from rocsweep.inference.intervals.cells import (
    FoldedInterval,
    PropImpInterval,
    WilsonInterval,
    cell_units,
    jackknife_bias,
)
from rocsweep.inference.intervals.chi import ChiInterval
from rocsweep.inference.intervals.model import IntervalModel, WaldInterval
from rocsweep.inference.intervals.roc_points import BestThresholdInterval, OrderStatisticInterval, opening_quantile
from rocsweep.inference.intervals.score import ClassMeanInterval, ScoreInterval
from rocsweep.inference.intervals.sizes import (
    class_sizes,
    design_effect,
    error_weight,
    is_binary,
    is_class_mean,
    supporting_sizes,
)
from rocsweep.inference.variance import Variances
from rocsweep.metrics.definition import Tail
from rocsweep.metrics.measurement import Estimand, Recipe
from rocsweep.metrics.metric import Metric
from rocsweep.metrics.pool import Pool
from rocsweep.summaries.sums import ignore_float_errors

# If the truth is at a kink, as a gap of zero is, the bootstrap sees only this share of the estimate's bias.
_BIAS_SEEN = 2**0.5 - 1
_AMPLE_CELL = 1000  # from here up, the replicates of a threshold metric are as good as its cells


def is_analytic(estimand: Estimand) -> bool:
    """Whether its default interval needs no replicates."""
    return estimand.need is not None or has_own_model(estimand)


def has_own_model(estimand: Estimand) -> bool:
    return estimand.metric.definition.interval.model is not None and is_binary(estimand)


def prefers_analytic(estimand: Estimand, variances: Variances) -> Any:
    """By segment, whether its analytic interval is the default even where there are replicates."""
    if variances.lacks_clusters:  # only the variance of its own replicates is known
        return estimand.need == "cells" and estimand.metric.definition.interval.folds is None
    if estimand.need != "cells":
        return has_own_model(estimand)
    if not is_binary(estimand):
        return is_class_mean(estimand)
    cells = estimand.summary.confusion
    assert cells is not None
    return variances.clustered | (cells.weights < _AMPLE_CELL * cell_units(cells)).any(axis=0)


@ignore_float_errors()
def analytic_interval(estimand: Estimand, variances: Variances, variance: Floats | None = None) -> IntervalModel | None:
    """For an estimand that `is_analytic`. None if its variance needs rows that are not there."""
    model = estimand.metric.definition.interval.model if is_binary(estimand) else None
    if model in _FROM_CURVE:
        return _FROM_CURVE[model](estimand, variances)
    if estimand.need == "cells" and (of_cells := _of_cells(estimand, variances, variance)):
        return of_cells
    if variance is None and (variance := variances.of(estimand)) is None:
        return None
    if estimand.need == "cells" and is_class_mean(estimand):
        return _class_mean(estimand, variances, variance)
    return _FROM_VARIANCE[model](estimand, variances, variance)


@ignore_float_errors()
def resampled_interval(estimand: Estimand, variances: Variances, replicates: Floats) -> ScoreInterval:
    """From replicates by segment and draw. With fewer than two that are defined, there is no interval."""
    defined, facts = np.isfinite(replicates), estimand.metric.definition.interval
    count = defined.sum(axis=1)
    mean = np.where(defined, replicates, 0).sum(axis=1) / count
    variance = (np.where(defined, replicates - mean[:, None], 0) ** 2).sum(axis=1) / np.maximum(count - 1, 0)
    pool = Pool(estimand.summary.axes.labels if estimand.is_pooled else 1)
    if facts.least_variance is not None:
        variance = np.maximum(variance, pool(facts.least_variance(estimand.summary)) / pool.classes**2)
    model = _score(estimand, variances, np.where(count > 1, variance, np.nan))
    model = replace(model, method=methods.BOOTSTRAP, span=np.where(count > 1, model.span, np.nan))
    if estimand.need is not None:
        return model
    model.opens_at = _opening(estimand, variances)
    if facts.smooth:
        return replace(model, bias=mean - estimand.value)
    # It may jump or take a maximum, so that its replicates are neither centred nor normal.
    bias = (mean - estimand.value) / _BIAS_SEEN
    if facts.noise is not None:
        by_class = facts.noise(estimand.summary, np.tile(model.units, pool.classes), **dict(estimand.metric.parameters))
        bias = np.maximum(bias, pool.largest(by_class))
    model = replace(model, bias=bias, replicates=np.where(defined, replicates, np.nan))
    if facts.dimensions is None:
        return model
    own = {field.name: getattr(model, field.name) for field in fields(model)}
    own.update(method=methods.CHI, dimensions=pool.classes * facts.dimensions(**dict(estimand.metric.parameters)))
    return ChiInterval(**own)


@ignore_float_errors()
def delong_interval(estimand: Estimand, variances: Variances) -> WaldInterval | None:
    """The normal interval on the placements' variance, named for whoever published that variance."""
    if (variance := variances.of(estimand)) is None:
        return None
    variance = np.where(variance > (1e-15 * estimand.value) ** 2, variance, variance * 0)  # rounding leaves a trace
    return WaldInterval(estimand.value, variance, delong_name(estimand, variances), bounds=_bounds(estimand))


def delong_name(estimand: Estimand, variances: Variances) -> str:
    if estimand.summary.weighted or not is_binary(estimand):
        return "wald"
    return "obuchowski" if variances.clustered else "delong"


def _of_cells(estimand: Estimand, variances: Variances, variance: Floats | None) -> IntervalModel | None:
    """None for a value over several classes that is not a plain proportion."""
    folded = estimand.metric.definition.interval.folds
    if folded is not None and is_binary(estimand):
        share = _of_cells(replace(estimand, metric=Metric(folded)), variances, variance)
        return share and FoldedInterval(share)
    summary, alone = estimand.summary, _wilson(estimand, variances)
    assert summary.confusion is not None
    if alone is None and not is_binary(estimand):
        return None
    model = alone or PropImpInterval(estimand.metric, summary.spec, summary.confusion, variances.stratified)
    if variances.clustered:
        variance = variances.of(estimand) if variance is None else variance
        units, observations = supporting_sizes(estimand, variances)
        effect = design_effect(variance / model.variance, model.errors, observations / units)
        model = model.deflated(effect, variances.cluster_df(units))
        model.variance = variance
    return model


def _wilson(estimand: Estimand, variances: Variances) -> WilsonInterval | None:
    """None unless it is a rising function of one binomial proportion."""
    summary, definition = estimand.summary, estimand.metric.definition
    if summary.weighted or variances.stratified or estimand.metric.parameters:
        return None
    if estimand.is_pooled:
        proportion = None if definition.multiclass is None else definition.multiclass.proportion
        if proportion is None or not estimand.joins_classes:
            return None
        successes, failures = map(Pool(summary.axes.labels), proportion(summary.cells))
        return WilsonInterval(successes, failures)
    if definition.proportion is not None:
        return WilsonInterval(*definition.proportion(summary.cells))
    if definition.is_count:
        total = summary.total
        return WilsonInterval(estimand.value, total - estimand.value, total.__mul__)
    if definition.interval.rises_with is not None:
        proportion, of_share = definition.interval.rises_with
        return WilsonInterval(*proportion(summary.cells), of_share)
    return None


def _bounds(estimand: Estimand) -> tuple[Any, Any]:
    definition = estimand.metric.definition
    if definition.interval.attainable is not None and (is_binary(estimand) or not definition.scales_with_n):
        return definition.interval.attainable(estimand.summary, **dict(estimand.metric.parameters))
    return definition.range_for(estimand.joins_classes)


def _score(estimand: Estimand, variances: Variances, variance: Floats) -> ScoreInterval:
    facts, value, summary = estimand.metric.definition.interval, estimand.value, estimand.summary
    (units, observations), bounds = supporting_sizes(estimand, variances), _bounds(estimand)
    method = methods.PLACEMENT if estimand.need == "pairs" and is_binary(estimand) else methods.DELTA
    heavier = error_weight(estimand, variances, observations) if summary.weighted and is_binary(estimand) else 1.0
    span, unit_size = _span(estimand, bounds) * heavier, np.maximum(observations / units, 1)
    model = ScoreInterval(value, variance, bounds, method, units, span, unit_size, mirrored=facts.mirrored)
    if estimand.recipe.is_average and (biases := _class_biases(estimand, variances)) is not None:
        # The classes' errors average out, but their biases do not.
        weights = ~np.isnan(biases) * (1.0 if estimand.recipe.is_macro else summary.positives)
        model.bias, model.recentred = np.nan_to_num(Pool(summary.axes.labels).mean(biases, weights)), True
    elif facts.bias is not None:
        model.bias = heavier * facts.bias(value, observations, **dict(estimand.metric.parameters))
    return model


def _class_biases(estimand: Estimand, variances: Variances) -> Floats | None:
    definition, summary = estimand.metric.definition, estimand.summary
    if estimand.need == "cells" and summary.confusion is not None and not definition.scales_with_n:
        return jackknife_bias(estimand.metric, summary.spec, summary.confusion)
    if (bias := definition.interval.class_bias) is None or (rows := variances.rows) is None:
        return None
    typical = (summary.classes.squares[1] / summary.positives).reshape(summary.axes.labels, -1)
    return np.concatenate([bias(rows.ranking(column=k).tally, one) for k, one in enumerate(typical)])


def _span(estimand: Estimand, bounds: tuple[Any, Any]) -> Any:
    definition, summary, span = estimand.metric.definition, estimand.summary, bounds[1] - bounds[0]
    if np.ndim(span) or span < np.inf:
        return span
    if definition.scales_with_n:
        return estimand.largest_by_label(summary.total)
    typical, pool = definition.interval.typical_error, Pool(summary.axes.labels if estimand.is_pooled else 1)
    if typical is None:
        return 1.0
    if estimand.joins_classes or not estimand.is_pooled:
        return typical(summary, pool)
    by_label = typical(summary, Pool(1)) * np.ones(summary.axes.size)
    return pool.mean(by_label, np.isfinite(by_label) * 1.0)


def _class_mean(estimand: Estimand, variances: Variances, variance: Floats) -> IntervalModel:
    name = estimand.metric.definition.interval.mean_of if estimand.joins_classes else None
    by_class = replace(estimand, metric=Metric(name) if name else estimand.metric, recipe=Recipe("classes", ("cells",)))
    classes = _of_cells(by_class, variances, None)
    assert classes is not None
    return ClassMeanInterval(_score(estimand, variances, variance), classes)


def _tail(estimand: Estimand) -> Tail:
    tail = estimand.metric.definition.interval.tail
    assert tail is not None
    return tail(estimand.summary, **dict(estimand.metric.parameters))


def _opening(estimand: Estimand, variances: Variances) -> Floats | None:
    """An average over classes opens where any class does."""
    if estimand.metric.definition.interval.tail is None:
        return None
    sizes = variances.sizes(estimand.summary, estimand.recipe.view).observations
    quantiles = opening_quantile(_tail(estimand), class_sizes(estimand, variances) if is_binary(estimand) else sizes)
    return Pool(estimand.summary.axes.labels).largest(quantiles) if estimand.is_pooled else quantiles


def _curve_df(estimand: Estimand, variances: Variances) -> Any:
    return variances.cluster_df(supporting_sizes(estimand, variances)[0])


def _operating_point(estimand: Estimand, variances: Variances) -> IntervalModel:
    sizes, df = class_sizes(estimand, variances), _curve_df(estimand, variances)
    return OrderStatisticInterval(estimand.value, estimand.summary.curve, _tail(estimand), sizes, df)


def _best_threshold(estimand: Estimand, variances: Variances) -> IntervalModel:
    sizes, df = class_sizes(estimand, variances), _curve_df(estimand, variances)
    costs_of = estimand.metric.definition.interval.error_costs
    costs = None if costs_of is None else costs_of(**dict(estimand.metric.parameters))
    return BestThresholdInterval(estimand.value, estimand.summary.curve, sizes, df, costs)


_FROM_CURVE: dict[str | None, Callable[[Estimand, Variances], IntervalModel]] = {
    "operating point": _operating_point,
    "best threshold": _best_threshold,
    "logistic intercept": partial(calibration.logistic_interval, free_slope=False),
    "logistic slope": partial(calibration.logistic_interval, free_slope=True),
}
_FROM_VARIANCE: dict[str | None, Callable[[Estimand, Variances, Floats], IntervalModel]] = {
    None: _score,
    "poisson": calibration.poisson_interval,
    "class means": calibration.class_means_interval,
}
