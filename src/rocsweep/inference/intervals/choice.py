"""What `method="auto"` means: the one place where an estimand's interval is chosen."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.inference.intervals.profile import ProfileInterval
from rocsweep.inference.intervals.score import ScoreInterval
from rocsweep.inference.variance import Variances
from rocsweep.metrics.measurement import Estimand
from rocsweep.metrics.pool import Pool
from rocsweep.summaries.sums import WeightSums, ignore_float_errors

# The names of the score intervals, by where the variance comes from.
DELONG, DELTA, BOOTSTRAP = "delong score", "delta score", "bootstrap score"
# If the truth is at a kink, as a gap of zero is, the bootstrap sees only this share of the estimate's bias.
_BIAS_SEEN = 2**0.5 - 1
_AMPLE_CELL = 1000  # from here up, the replicates of a threshold metric are as good as its profile


def is_binary(estimand: Estimand) -> bool:
    """Whether it is a value of two classes, rather than one over several."""
    return not estimand.is_pooled and estimand.recipe.view != "micro"


def is_profiled(estimand: Estimand) -> bool:
    return estimand.need == "cells" and is_binary(estimand)


def analytic_interval(
    estimand: Estimand, variances: Variances, variance: Floats | None = None
) -> ProfileInterval | ScoreInterval | None:
    """For an estimand with a `need`. None if its variance needs rows that are not there."""
    if is_profiled(estimand) and not variances.clustered:
        return _profile(estimand, variances.stratified)
    if variance is None and (variance := variances.of(estimand)) is None:
        return None
    return _clustered(estimand, variances, variance) if is_profiled(estimand) else _score(estimand, variances, variance)


@ignore_float_errors()
def resampled_interval(estimand: Estimand, variances: Variances, replicates: Floats) -> ScoreInterval:
    """From replicates by segment and draw. With fewer than two that are defined, there is no interval."""
    defined = np.isfinite(replicates)
    count = defined.sum(axis=1)
    mean = np.where(defined, replicates, 0).sum(axis=1) / count
    variance = (np.where(defined, replicates - mean[:, None], 0) ** 2).sum(axis=1) / np.maximum(count - 1, 0)
    model = _score(estimand, variances, np.where(count > 1, variance, np.nan))
    model = replace(model, method=BOOTSTRAP, span=np.where(count > 1, model.span, np.nan))
    if estimand.need is not None:
        return model
    # It may jump or take a maximum, so that its replicates are neither centred nor normal.
    bias, noise = (mean - estimand.value) / _BIAS_SEEN, estimand.metric.definition.interval.noise
    if noise is not None:
        pool = Pool(estimand.summary.axes.labels if estimand.is_pooled else 1)
        by_class = noise(estimand.summary, np.tile(model.units, pool.classes), **dict(estimand.metric.parameters))
        bias = np.maximum(bias, pool.largest(by_class))
    return replace(model, bias=bias, replicates=np.where(defined, replicates, np.nan))


def has_small_cell(estimand: Estimand, variances: Variances) -> Any:
    """By segment, whether the profile is to be preferred even where there are replicates."""
    if not is_profiled(estimand):
        return False
    cells = _profile(estimand, variances.stratified)
    return variances.clustered | (cells.weights < _AMPLE_CELL * cells.units).any(axis=0)


@ignore_float_errors()
def _score(estimand: Estimand, variances: Variances, variance: Floats) -> ScoreInterval:
    definition, parameters, value = estimand.metric.definition, dict(estimand.metric.parameters), estimand.value
    facts, (units, observations) = definition.interval, _sizes(estimand, variances)
    bounds: Any = definition.range_for(estimand.is_pooled)
    if facts.attainable is not None and (is_binary(estimand) or not definition.scales_with_n):
        bounds = facts.attainable(estimand.summary, **parameters)
    unbounded = estimand.summary.total[: len(value)] if definition.scales_with_n else facts.typical_error
    span = np.where(bounds[1] - bounds[0] < np.inf, bounds[1] - bounds[0], unbounded)
    method = DELONG if estimand.need == "pairs" and is_binary(estimand) else DELTA
    bias = 0.0 if facts.bias is None else facts.bias(value, observations, **parameters)
    unit_size = np.maximum(observations / units, 1)
    return ScoreInterval(value, variance, bounds, method, units, span, unit_size, bias, mirrored=facts.mirrored)


def _sizes(estimand: Estimand, variances: Variances) -> Floats:
    """The independent units and the observations that a value rests on: the smallest class that it divides by."""
    definition, summary = estimand.metric.definition, estimand.summary
    negatives, positives, everybody = np.array(variances.sizes(summary, estimand.recipe.view)).swapaxes(0, 1)
    limits = [everybody]
    limits += [negatives] * ("negatives" in definition.divides_by)
    limits += [positives] * ("positives" in definition.divides_by)
    if definition.interval.depth and (depth := definition.interval.depth(**dict(estimand.metric.parameters))):
        limits.append(np.array([depth * everybody[1] / summary.total] * 2))
    own = np.maximum(np.min(limits, axis=0), 1)
    if is_binary(estimand):
        return np.asarray(own)
    whole, pool = everybody[:, : len(estimand.value)], Pool(summary.axes.labels)
    if variances.engine.plan.average == "macro" and definition.divides_by:
        whole = np.minimum(whole, -pool.largest(-own) * pool.classes)
    return np.asarray(np.maximum(whole, 1))


def _profile(estimand: Estimand, stratified: bool) -> ProfileInterval:
    summary = estimand.summary
    assert summary.confusion is not None
    return ProfileInterval(
        estimand.metric, summary.spec, summary.confusion.weights, _units(summary.confusion), stratified
    )


@ignore_float_errors()
def _units(cells: WeightSums) -> Floats:
    """The weight of a typical observation in each cell. An empty cell takes that of its class, or else of all rows."""
    if not cells.weighted:
        return np.ones(cells.counts.shape)
    sums, squares = cells.weights, cells.squares
    own, of_class = squares / sums, np.tile((squares[:2] + squares[2:]) / (sums[:2] + sums[2:]), (2, 1))
    return np.where(own > 0, own, np.where(of_class > 0, of_class, squares.sum(axis=0) / sums.sum(axis=0)))


@ignore_float_errors()
def _clustered(estimand: Estimand, variances: Variances, variance: Floats) -> ProfileInterval:
    """Each cell counts for fewer observations, by the design effect.

    That is the ratio of the variances where many observations bear on it, and the clusters' size where none do.
    """
    alone, (units, observations) = _profile(estimand, variances.stratified), _sizes(estimand, variances)
    effect = np.maximum(observations / units, 1)
    effect = np.where(
        alone.variance > 0, (alone.errors * variance / alone.variance + effect) / (alone.errors + 1), effect
    )
    model = replace(alone, units=alone.units * effect, df=np.maximum(units - 1, 1))
    model.variance = variance
    return model
