"""What a comparison starts from: each model's or group's own value, interval and replicates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Floats, Mask
from rocsweep.data.folds import over_folds
from rocsweep.data.labels import Encoded
from rocsweep.engines.base import Query
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.estimation import query_for_intervals
from rocsweep.inference.folds import is_averaged
from rocsweep.inference.intervals.choice import analytic_interval, is_analytic, resampled_interval
from rocsweep.inference.paired.tabulated import TabulatedInterval
from rocsweep.inference.resampling.groups import each_group
from rocsweep.inference.resampling.resampler import Resampler
from rocsweep.inference.settings import Settings
from rocsweep.inference.variance import Variances
from rocsweep.metrics.measurement import Estimand, Measurement, measure, needs_by_view
from rocsweep.metrics.metric import Metric


class Measured(NamedTuple):
    """One metric of one model, and the rows that it was measured on."""

    engine: MemoryEngine
    estimand: Estimand


def measure_models(
    engines: Sequence[MemoryEngine], metrics: Sequence[Metric], tested: bool = True
) -> list[list[Measured]]:
    """By metric and model. Each model is sorted once for all the metrics."""

    def of_rows(engine: MemoryEngine, some: list[Metric]) -> dict[Metric, Measured]:
        query = Query(needs_by_view(some, engine.plan, per_class=False))
        summaries = engine.summarize(query_for_intervals(query, engine, some, True) if tested else query)
        return {one.metric: Measured(engine, one.overall) for one in measure(some, engine.plan, summaries, False)}

    def of_model(engine: MemoryEngine) -> dict[Metric, Measured]:
        averaged = [metric for metric in metrics if is_averaged(metric, engine.dataset)]
        found = of_rows(MemoryEngine(over_folds(engine.dataset)), averaged) if averaged else {}
        return found | (of_rows(engine, rest) if (rest := [one for one in metrics if one not in found]) else {})

    found = threads.run(of_model, engines, rows=len(engines) * len(engines[0].dataset))
    return [[own[metric] for own in found] for metric in metrics]


def least_defined(models: Sequence[Measured]) -> Measurement:
    """The model that a warning about undefined values should describe."""
    return Measurement(max((one.estimand for one in models), key=lambda one: int(np.isnan(one.value).sum())))


def in_one_cluster(variances: Variances, groups: int) -> Mask:
    return variances.cluster_counts() < 2 if variances.clustered else np.zeros(groups, bool)


def own_interval(estimand: Estimand, variances: Variances, drawn: Floats | None) -> TabulatedInterval:
    """The default interval of each group."""
    if is_analytic(estimand):
        model = analytic_interval(estimand, variances)
    else:
        assert drawn is not None
        model = resampled_interval(estimand, variances, drawn)
    assert model is not None
    table = TabulatedInterval.of(model)
    return replace(table, reaches=np.where(in_one_cluster(variances, len(table.value)), np.nan, table.reaches))


def replicates_by_group(one: Measured, settings: Settings, shared: bool) -> Floats:
    """By group and draw. If `shared`, each cluster is drawn as often in one group as in the others."""
    dataset, found = one.engine.dataset.as_sampled(), []
    if dataset.clusters is not None:  # their keys become their numbers, which each group's rows then keep
        numbers = np.arange(len(dataset.clusters.classes))
        dataset = replace(dataset, clusters=Encoded(dataset.clusters.codes, numbers))
    for group, own in each_group(dataset, settings):
        if shared and group.clusters is not None:
            group = replace(group, clusters=Encoded(group.clusters.classes[group.clusters.codes], numbers))
            own = replace(own, seed=settings.seed, stratified=False)
        resampler = Resampler.of(group, own)
        found.append(resampler.replicates(resampler.statistic(MemoryEngine(group), [one.estimand.metric]))[0])
    return np.array(found)
