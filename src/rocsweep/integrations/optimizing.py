"""Metric values that an optimizer can compare.

NaN is neither better nor worse than anything, so early stopping and `argmax` settle on it. A model that predicts one
class has no MCC, but it is a bad model and must score as one. A fold of one class says nothing of the model, so what
the truth leaves undefined stays NaN.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.metrics.definition import MetricDef
from rocsweep.metrics.metric import Metric, as_metrics
from rocsweep.results.report import Report
from rocsweep.subnormals import keep_subnormals
from rocsweep.summaries.sums import ignore_float_errors
from rocsweep.undefined import without_undefined_warnings

# Gives the report of some metrics, or of the default ones, always on the same data.
Evaluator: TypeAlias = Callable[[list[Metric] | None], Report[Any]]

_OF_POSITIVES, _OF_NEGATIVES = {"positives", "tp", "fn"}, {"negatives", "fp", "tn"}


@keep_subnormals
def comparable_values(
    evaluator: Evaluator, metrics: list[Metric] | None, greater_is_better: bool | None = None
) -> dict[Metric, Array]:
    """Each metric's value, with no NaN that the predictions cause. `greater_is_better` overrides its direction."""
    with without_undefined_warnings():
        report = evaluator(metrics)
        values = {metric: np.asarray(estimate.value) for metric, estimate in report.entries.items()}
        fallbacks = {
            metric: _fallback(metric.definition, report.labels is not None, greater_is_better)
            for metric, value in values.items()
            if np.isnan(value).any() and _predictions_can_leave_undefined(metric.definition)
        }
        if fallbacks:
            counts = evaluator(as_metrics(["tp", "fp", "fn", "tn"]))
            values |= {metric: _filled(metric, fallback, report, counts) for metric, fallback in fallbacks.items()}
    if undefined := [metric for metric, value in values.items() if np.isnan(value).any()]:
        evaluator(undefined)  # for its warning, which now names only these
    return values


def _predictions_can_leave_undefined(definition: MetricDef) -> bool:
    if definition.kind == "threshold":
        return not set(definition.divides_by) <= {"positives", "negatives"}
    return bool(definition.otherwise_undefined)


def _fallback(definition: MetricDef, multiclass: bool, greater_is_better: bool | None) -> float:
    """scikit-learn's 0 where it has that convention, and else the worst value. With no direction there is none."""
    if definition.zero_division:
        return 0.0
    if greater_is_better is None:
        if definition.better == "neither":
            return np.nan
        greater_is_better = definition.better == "higher"
    lowest, highest = definition.range_for(multiclass)
    return lowest if greater_is_better else highest


def _filled(metric: Metric, fallback: float, report: Report[Any], counts: Report[Any]) -> Array:
    definition, several = metric.definition, report.labels is not None
    tp, fp, fn, tn = (np.asarray(cell.value) for cell in (counts.per_class if several else counts).entries.values())
    positives = tp + fn
    answerable = _truth_suffices(definition, positives, fp + tn)
    if not several or definition.multiclass is not None or report.average == "micro":
        value = report.entries[metric].value
        return np.where(np.isnan(value) & (answerable.any() if several else answerable), fallback, value)
    values = report.per_class.entries[metric].value
    values = np.where(np.isnan(values) & answerable, fallback, values)
    weights = positives if report.average == "weighted" else np.ones(len(values))
    with ignore_float_errors():
        return np.asarray(np.where(weights > 0, values * weights, 0.0).sum() / weights.sum())


def _truth_suffices(definition: MetricDef, positives: Floats, negatives: Floats) -> Mask:
    """Whether the truth holds each class that the metric divides by."""
    has_positives = (positives > 0) | _OF_POSITIVES.isdisjoint(definition.divides_by)
    has_negatives = (negatives > 0) | _OF_NEGATIVES.isdisjoint(definition.divides_by)
    return has_positives & has_negatives & (positives + negatives > 0)


def comparable_value(evaluator: Evaluator, metric: Metric, greater_is_better: bool | None = None) -> float:
    return float(comparable_values(evaluator, [metric], greater_is_better)[metric])
