"""Out-of-fold predictions. Scores from different fits do not compare, so what ranks them is averaged over folds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocsweep.data.dataset import Dataset
from rocsweep.data.folds import over_folds
from rocsweep.engines.base import Engine
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.estimation import Estimation, estimate, require_strata
from rocsweep.inference.settings import Settings
from rocsweep.metrics.metric import Metric
from rocsweep.results.estimate import Estimate
from rocsweep.summaries.needs import Needs

_RANKING_KINDS = ("ranking", "operating point", "top of the list")


def is_averaged(metric: Metric, dataset: Dataset) -> bool:
    """What ranks only the classes or labels of one row never sets two fits against each other."""
    plan, definition = dataset.plan, metric.definition
    is_by_row = plan.average == "samples" or (plan.is_multiclass and definition.multiclass is not None)
    return dataset.folds is not None and definition.kind in _RANKING_KINDS and not is_by_row


def without_counts(engine: Engine, metrics: Sequence[Metric], are_named: bool = True) -> list[Metric]:
    """Where repeats reuse the subjects, counts count them again. They are refused, or left out of the defaults."""
    if not (isinstance(engine, MemoryEngine) and engine.dataset.clusters_span_folds):
        return list(metrics)
    if are_named and (counted := [str(metric) for metric in metrics if metric.definition.scales_with_n]):
        raise ValueError(
            f"{', '.join(counted)} would count a cluster once for each fold that holds it. Ask for a rate, such as "
            "recall or flagged_rate, or pass the rows of one repeat."
        )
    return [metric for metric in metrics if not metric.definition.scales_with_n]


def fold_notes(engine: Engine, metrics: Sequence[Metric]) -> list[str]:
    if not isinstance(engine, MemoryEngine) or (folds := engine.dataset.folds) is None:
        return []
    names = [str(metric) for metric in metrics if is_averaged(metric, engine.dataset)]
    return [f"Means over {len(folds.classes):,} folds: {', '.join(names)}."] if names else []


def estimate_out_of_fold(
    engine: Engine, metrics: Sequence[Metric], settings: Settings | None, extras: Needs = frozenset()
) -> Estimation:
    """As `estimate`, which it is where there are no folds. The summaries are those of the pooled rows."""
    if not isinstance(engine, MemoryEngine) or engine.dataset.folds is None:
        return estimate(engine, metrics, settings, extras=extras)
    if settings is not None:
        require_strata(engine, settings)
    dataset, plan = engine.dataset, engine.plan
    averaged = [metric for metric in metrics if is_averaged(metric, dataset)]
    pooled = [metric for metric in metrics if metric not in averaged]
    whole = estimate(engine, pooled, settings if pooled else None, extras=extras)
    measured, found = dict(zip(pooled, whole.measured, strict=True)), dict(zip(pooled, whole.estimates, strict=True))

    def means(own: Dataset) -> Estimation:
        return estimate(MemoryEngine(over_folds(own)), averaged, settings, per_class=False)

    def sized(mean: Estimate[Any], own: Dataset) -> Estimate[Any]:
        sizes = own.sizes
        return replace(mean, n=sizes.item() if own.groups is None else sizes)

    if averaged:
        overall, binary = means(dataset), replace(plan, classes=None, multilabel=False, averaged=None)
        classes = [
            replace(dataset.column(k), plan=binary) for k in range(0 if plan.classes is None else len(plan.classes))
        ]
        by_class = [[sized(one, own) for (one,) in means(own).estimates] for own in classes]
        for i, metric in enumerate(averaged):
            each = [Estimate.stack([own[i] for own in by_class]).map(np.transpose)] if by_class else []
            measured[metric], found[metric] = overall.measured[i], [sized(overall.estimates[i][0], dataset), *each]
    return Estimation(whole.summaries, [measured[one] for one in metrics], [found[one] for one in metrics])
