"""The areas, the threshold metrics and the losses of a collection of any size.

Each partition collapses its ties. For the areas the entries are then cut into score ranges, at the quantiles of a
sample, and Dask moves each range to one task. Tasks depend on nothing but their inputs, so Dask can repeat those
of a worker that is lost.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocsweep.api.evaluate import MAX_REPORTED_CLASSES
from rocsweep.arrays import Array, Floats
from rocsweep.engines.partitioned.blocks import Blocks
from rocsweep.engines.partitioned.entries import Entries
from rocsweep.engines.partitioned.graph import Graph, Key
from rocsweep.engines.partitioned.partitions import Partition
from rocsweep.engines.partitioned.shuffle import find_borders, pieces_by_range
from rocsweep.engines.partitioned.survey import Plan
from rocsweep.inference.influence import AREAS
from rocsweep.inference.intervals import require_area
from rocsweep.inference.settings import Settings
from rocsweep.metrics import ranking
from rocsweep.metrics.definition import Kind
from rocsweep.metrics.metric import Metric
from rocsweep.problems.measuring import Measurement, measurements, needs_by_view
from rocsweep.problems.outcome import Outcome
from rocsweep.problems.problem import MulticlassProblem, Problem, View
from rocsweep.sorting.tally import RankSums
from rocsweep.streaming import decisions
from rocsweep.streaming.moments import Moments
from rocsweep.streaming.spreads import with_variance
from rocsweep.streaming.sums import SUMMED, Sums
from rocsweep.summaries.summary import RANKS, Summary
from rocsweep.summaries.sums import ignore_float_errors

# A task sorts about this many entries, in some 300 MB at most.
RANGE_ROWS = 1 << 21
_LEAST_RANGES = 8  # or the number of partitions, if that is less


class Family(NamedTuple):
    """Views that are read alike, and so travel together as the segments of one shuffle."""

    kind: Kind
    pooled: bool

    def views(self, problem: Problem) -> list[View]:
        pooled = problem.pooled_view(self.kind) if self.pooled else None
        return list(filter(None, [pooled])) if self.pooled else problem.views(self.kind)


class Found(NamedTuple):
    measured: list[Measurement]
    outcomes: list[Outcome]
    confusion: Moments | None


def can_compute(metrics: Sequence[Metric], settings: Settings | None, multiclass: bool) -> bool:
    if not all(metric.needs <= SUMMED | RANKS for metric in metrics):
        return False
    counted = all(metric.definition.kind == "threshold" for metric in metrics)
    return settings is None or (not multiclass and (counted or settings.method in ("auto", "delong")))


def compute(
    graph: Graph, partitions: list[Key], plan: Plan, sample: Problem, metrics: list[Metric], settings: Settings | None
) -> Found:
    """`sample` is the problem of the survey's rows."""
    for metric in metrics if settings and settings.method == "delong" else ():
        require_area(Measurement(metric, []))
    needs, groups = needs_by_view(sample, metrics), plan.group_count
    kinds: tuple[Kind, ...] = "ranking", "probability", "threshold"
    candidates = [Family(kind, pooled) for kind in kinds for pooled in (False, True)]
    families = {tuple(own): f for f in candidates if (own := f.views(sample)) and own[0] in needs}
    shared = graph.constant(plan)
    keys = []
    for views, family in families.items():
        entries = [graph.add(_entries, partition, shared, family=family) for partition in partitions]
        asked: dict[str, Any] = {"spec": views[0].spec, "needs": needs[views[0]]}
        by_range, borders = [[key] for key in entries], graph.constant({})
        if ranked := bool(asked["needs"] & RANKS):
            sampled = Entries.of_views(sample, views, groups)
            ranges = max(min(len(partitions), _LEAST_RANGES), sampled.table.observations // RANGE_ROWS + 1)
            cuts = sampled.cuts(ranges)
            by_range, borders = list(pieces_by_range(graph, entries, cuts)), find_borders(graph, entries, cuts)
        asked["spread"] = ranked and settings is not None
        each = [graph.add(Blocks.of_range, pieces, borders, number=i, **asked) for i, pieces in enumerate(by_range)]
        keys.append(graph.add(Blocks.concatenate, each[::-1] if asked["spec"].higher_is_positive else each))
    several = isinstance(sample, MulticlassProblem) and len(sample.classes) <= MAX_REPORTED_CLASSES
    if several and plan.groups is None and any(metric.name == "tp" for metric in metrics):
        keys.append(graph.reduce(_added, [graph.add(_confusion, partition, shared) for partition in partitions]))
    results = graph.compute(keys)
    summaries, sizes = {}, None
    for views, blocks in zip(families, results, strict=False):
        sums, ranks = blocks.total_sums(len(views) * groups), blocks.total_ranks(len(views) * groups)
        for k, view in enumerate(views):
            summaries[view] = _summary(sums, ranks, view, slice(k * groups, (k + 1) * groups))
        sizes = sizes or sums.table.map(lambda cells: cells[..., :groups] / views[0].repeats)  # noqa: B023
    assert sizes is not None
    measured = measurements(sample, metrics, summaries)
    outcomes = decisions.points(measured, sizes, grouped=plan.groups is not None)
    if settings is not None:
        outcomes = _with_intervals((measured, outcomes), results[0], plan.groups, settings)
    return Found(measured, outcomes, results[-1] if len(results) > len(families) else None)


def _summary(sums: Sums, ranks: RankSums, view: View, segments: slice) -> Summary:
    summary = sums.map(lambda values: values[..., segments]).summary(view.spec)
    return replace(summary, ranks=RankSums(*(values[segments] for values in ranks)))


def _entries(partition: Partition, plan: Plan, family: Family) -> Entries | None:
    problem = plan.problem(partition.columns)
    return None if problem is None else Entries.of_views(problem, family.views(problem), plan.group_count)


def _confusion(partition: Partition, plan: Plan) -> Moments | None:
    problem = plan.problem(partition.columns)
    return decisions.table_of_decisions(problem) if isinstance(problem, MulticlassProblem) else None


def _added(tables: list[Moments | None]) -> Moments | None:
    total = None
    for table in filter(None, tables):
        total = table if total is None else total.plus(table)
    return total


def _with_intervals(
    exact: decisions.Results, blocks: Blocks, groups: Array | None, settings: Settings
) -> list[Outcome]:
    """For a binary problem."""
    summary = exact[0][0].summaries[0]
    sums, spec = blocks.total_sums(len(summary.positives)), summary.spec
    counted = [one.metric for one in exact[0] if one.metric.definition.kind == "threshold"]
    found = dict(zip(counted, decisions.of_binary_table(sums.table, counted, spec, settings, groups)[1], strict=True))
    for one, point in zip(*exact, strict=True):
        if one.metric.needs <= RANKS:
            variances = _of_area(one.metric, summary, blocks, settings.stratified)
        elif one.metric not in found:
            variances = sums.class_variances(one.metric, spec, settings.stratified)
        else:
            continue
        found[one.metric] = Outcome(with_variance(point.estimate, one, variances, sums.classes, settings))
    return [found[one.metric] for one in exact[0]]


def _of_area(metric: Metric, summary: Summary, blocks: Blocks, stratified: bool) -> Floats:
    with ignore_float_errors():
        variances = blocks.class_variances(ranking.roc_auc(summary), ranking.average_precision(summary), stratified)
    if metric.name not in AREAS:
        return np.asarray(variances[1])
    scale = (
        summary.positives * summary.negatives if metric.definition.scales_with_n else np.ptp(metric.definition.range)
    )
    return np.asarray(variances[0] * scale**2)
