"""From measurements to a `Report`, whoever took them: `evaluate`, a stream or a cluster."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from rocsweep.arrays import Array
from rocsweep.data.labels import PosLabel, is_label_set
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.metrics.metric import Metric, MetricLike, as_metrics, require_support
from rocsweep.problems.measuring import Measurement, warn_undefined
from rocsweep.problems.outcome import Outcome
from rocsweep.results.confusion import ConfusionMatrix
from rocsweep.results.means import group_weights
from rocsweep.results.report import Report

DEFAULT_METRICS = as_metrics(
    [
        *("roc_auc", "average_precision", "tp", "fp", "fn", "tn", "accuracy", "baseline_accuracy"),
        *("balanced_accuracy", "sensitivity", "specificity", "precision", "npv", "f1", "kappa", "mcc"),
        *("brier", "log_loss"),
    ]
)


def choose_metrics(
    metrics: MetricLike | Iterable[MetricLike] | None, spec: ScoreSpec, *, multiclass: bool = False
) -> list[Metric]:
    """The metrics asked for, checked against the scores; or else the default ones that the scores support."""
    if metrics is None:
        return [metric for metric in DEFAULT_METRICS if not metric.unsupported(spec)]
    chosen = as_metrics(metrics)
    require_support(chosen, spec, multiclass=multiclass)
    return chosen


def make_report(
    measured: Sequence[Measurement],
    outcomes: Sequence[Outcome],
    spec: ScoreSpec,
    *,
    pos_label: PosLabel = None,
    groups: Array | None = None,
    labels: Array | None = None,
    confusion: ConfusionMatrix | None = None,
    dropped: int = 0,
) -> Report[Any]:
    """The report, with one warning for everything in it that is undefined."""
    warn_undefined(measured, groups, labels)
    sizes = np.ravel(outcomes[0].estimate.n)
    entries = {one.metric: outcome.estimate for one, outcome in zip(measured, outcomes, strict=True)}
    class_entries = {one.metric: o.per_class for one, o in zip(measured, outcomes, strict=True) if o.per_class}
    counted = {metric.name: estimate.value for metric, estimate in entries.items()}
    if labels is None and groups is None and counted.keys() >= {"tp", "fp", "fn", "tn"}:
        matrix = np.array([[counted["tn"], counted["fp"]], [counted["fn"], counted["tp"]]])
        confusion = ConfusionMatrix(np.array(["negative", "positive"]), matrix)
    members: Any = pos_label
    return Report(
        entries,
        int(sizes.sum()),
        spec.score_type,
        spec.threshold if labels is None else None,
        spec.higher_is_positive,
        tuple(sorted(members, key=str)) if is_label_set(pos_label) else pos_label,
        dropped,
        groups,
        labels,
        None if labels is None else measured[0].average,
        confusion,
        tuple(_direction_notes(measured, sizes, spec)),
        class_entries or None,
        {} if groups is None else group_weights(measured[0].summaries[0]),
    )


def _direction_notes(measured: Sequence[Measurement], sizes: Array, spec: ScoreSpec) -> Iterable[str]:
    for one in measured:
        if one.metric.name != "roc_auc" or not (defined := ~np.isnan(one.value)).any():
            continue
        summary, n = one.summaries[0], sizes[defined].sum()
        auc = np.average(one.value[defined], weights=sizes[defined])
        share = summary.positives[defined].sum() / summary.total[defined].sum()
        chance_error = max(12 * n * share * (1 - share), 1) ** -0.5
        if auc < 0.5 - min(3 * chance_error, 0.2):
            fix = f"If they describe the other class, pass higher_is_positive={not spec.higher_is_positive}."
            if one.is_multiclass:
                fix = "Check the order of the columns, which labels= sets."
            yield f"The AUC of {auc:.3f} is clearly under 0.5, so the scores rank the negatives first. {fix}"
