"""From an engine to a `Report`, whoever holds the data."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rocsweep.api.inputs import Models, require_same_classes
from rocsweep.arrays import Array
from rocsweep.engines.base import Engine
from rocsweep.inference.folds import estimate_out_of_fold, fold_notes, without_counts
from rocsweep.inference.settings import Settings
from rocsweep.metrics.measurement import Measurement, warn_undefined
from rocsweep.metrics.metric import as_metrics
from rocsweep.metrics.pool import Pool
from rocsweep.metrics.selection import MetricsLike, choose_metrics
from rocsweep.results.confusion import ConfusionMatrix
from rocsweep.results.means import group_weights
from rocsweep.results.report import Report
from rocsweep.summaries.summary import Summary

MAX_REPORTED_CLASSES = 1000  # for the confusion matrix, which grows as their square


def make_report(
    engine: Engine, metrics: MetricsLike, settings: Settings | None = None, *, warns: bool = True
) -> Report[Any]:
    """If it `warns`, with one warning for everything in it that is undefined."""
    plan, chosen = engine.plan, without_counts(engine, choose_metrics(metrics, engine.plan), metrics is not None)
    noted = frozenset(term for one in chosen if one.definition.note for term in one.definition.note.terms)
    summaries, measured, estimates = estimate_out_of_fold(engine, chosen, settings, noted)
    if warns:
        warn_undefined(measured)
    summary, label, several = summaries["classes"], plan.pos_label, plan.classes is not None
    by_metric = dict(zip(chosen, estimates, strict=True))
    cells = sum(one.definition.is_cell for one in chosen)
    return Report(
        {metric: found[0] for metric, found in by_metric.items()},
        int((Pool(summary.axes.labels).largest(summary.n) if several else summary.n).sum()),
        plan.spec.score_type,
        None if plan.is_multiclass else plan.spec.threshold,
        plan.spec.higher_is_positive,
        tuple(sorted(label, key=str)) if isinstance(label, frozenset) else label,
        engine.dropped,
        plan.groups,
        None if plan.classes is None else plan.classes.copy(),
        plan.average if several else None,
        _confusion(summary, plan.classes) if cells >= (1 if several else 4) and not plan.multilabel else None,
        tuple(dict.fromkeys([*fold_notes(engine, chosen), *_notes(measured, summary)])),
        {metric: found[1] for metric, found in by_metric.items() if len(found) > 1} or None,
        {} if plan.groups is None else group_weights(summary),
        engine.clusters_span_groups,
        engine.ignored,
        plan.schema.key_names,
        plan.multilabel,
    )


def report_of_models(models: Models, metrics: MetricsLike, settings: Settings | None) -> Report[Any]:
    """With no metrics named, it has the default ones that every model supports."""
    if models.names is None:
        return make_report(models.engines[0], metrics, settings)
    each = (
        [without_counts(engine, choose_metrics(None, engine.plan), False) for engine in models.engines]
        if metrics is None
        else [as_metrics(metrics)]
    )
    if not (chosen := [one for one in each[0] if all(one in own for own in each)]):
        raise ValueError("The models have no metric in common: some hold predictions, and others have no threshold.")
    require_same_classes(models.engines)
    return Report.of_models(models.names, [make_report(engine, chosen, settings) for engine in models.engines])


def _confusion(summary: Summary, classes: Array | None) -> ConfusionMatrix | None:
    if len(summary.axes.keys) > (classes is not None) or summary.axes.labels > MAX_REPORTED_CLASSES:
        return None
    if classes is None or summary.matrix is None:
        classes, matrix = np.array(["negative", "positive"]), np.array(summary.cells)[[[3, 1], [2, 0]], 0]
    else:
        matrix = summary.matrix.dense().weights[0]
    return ConfusionMatrix(classes.copy(), matrix if summary.weighted else matrix.astype(np.int64))


def _notes(measured: Sequence[Measurement], summary: Summary) -> Iterator[str]:
    for one in measured:
        note = one.metric.definition.note
        if (
            note
            and all(term in summary.terms for term in note.terms)
            and (text := note.text(one.overall.value, summary, one.overall.plan.is_multiclass))
        ):
            yield text
