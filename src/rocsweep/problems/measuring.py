"""The values of metrics on a problem. Points, groups and replicates differ only in how a view is summarized."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Floats
from rocsweep.cached import cached_property
from rocsweep.data.column import plain
from rocsweep.metrics import multiclass
from rocsweep.metrics.counts import ignore_float_errors
from rocsweep.metrics.metric import Metric
from rocsweep.problems.problem import Average, Decision, MulticlassProblem, Problem, View
from rocsweep.summaries.gather import summarize_groups, summarize_rows, summarize_tally
from rocsweep.summaries.summary import ORDERED, Needs, Summary
from rocsweep.undefined import warn


@dataclass(frozen=True)
class Measurement:
    """A metric and the summaries that it comes from: one, or one for each class against the rest."""

    metric: Metric
    summaries: Sequence[Summary]
    average: Average = "macro"
    pooled: Summary | None = None  # for a micro average of anything but counts

    @property
    def is_multiclass(self) -> bool:
        return len(self.summaries) > 1

    @cached_property
    def per_class(self) -> Floats:
        """By class and segment."""
        if self.is_multiclass and self.metric.definition.kind == "threshold":
            return self.metric.of_cells(multiclass.class_cells(self.summaries), self.summaries[0].spec, np.nan)
        return np.array([self.metric.of(summary) for summary in self.summaries])

    @cached_property
    def value(self) -> Floats:
        """By segment."""
        definition = self.metric.definition
        if not self.is_multiclass:
            return self.metric.of(self.summaries[0])
        with ignore_float_errors():
            if definition.multiclass is not None:
                return definition.multiclass(self.summaries)
            if self.pooled is not None:
                return self.metric.of(self.pooled)
            if self.average == "micro":
                cells = multiclass.class_cells(self.summaries).map(multiclass.over_classes)
                return self.metric.of_cells(cells, self.summaries[0].spec, np.nan)
            support = np.array([summary.positives for summary in self.summaries])
            return multiclass.weighted_mean(self.per_class, support if self.average == "weighted" else 0 * support + 1)


def needs_by_view(problem: Problem, metrics: Sequence[Metric]) -> dict[View, Needs]:
    needs: dict[View, Needs] = {}
    for metric in metrics:
        for view in filter(None, [*problem.views(metric.definition.kind), _pooled_view(problem, metric)]):
            needs[view] = needs.get(view, frozenset()) | metric.needs
    return needs


def _pooled_view(problem: Problem, metric: Metric) -> View | None:
    return None if metric.definition.multiclass else problem.pooled_view(metric.definition.kind)


def measurements(problem: Problem, metrics: Sequence[Metric], summaries: Mapping[View, Summary]) -> list[Measurement]:
    """Each metric on `summaries`, which answer `needs_by_view`."""
    return [
        Measurement(
            metric,
            [summaries[view] for view in problem.views(metric.definition.kind)],
            problem.average,
            summaries[pooled] if (pooled := _pooled_view(problem, metric)) else None,
        )
        for metric in metrics
    ]


def measure(problem: Problem, metrics: Sequence[Metric], *, keep_order: bool = False) -> list[Measurement]:
    """The metrics on the data as it is, with a segment for each group.

    `keep_order` sorts through `View.ordering`, which is slower but leaves the order for intervals to use.
    """
    groups = problem.groups

    def summarize(request: tuple[View, Needs]) -> Summary:
        view, needs = request
        if groups is not None:
            return summarize_groups(view.rows, view.spec, needs, view.spread(groups.codes), len(groups.classes))
        if isinstance(view, Decision) and isinstance(problem, MulticlassProblem):
            cells = problem.class_cells.map(lambda counts: counts[view.label : view.label + 1])
            return Summary(view.spec, cells.positives, cells.negatives, cells)
        if keep_order and needs & ORDERED:
            return summarize_tally(view.ordering.tally, view.spec, needs)
        return summarize_rows(view.rows, view.spec, needs)

    needs = needs_by_view(problem, metrics)
    summaries = threads.run(summarize, list(needs.items()), rows=len(problem) * len(needs))
    return measurements(problem, metrics, dict(zip(needs, summaries, strict=True)))


def warn_undefined(measured: Sequence[Measurement], groups: Array | None = None, labels: Array | None = None) -> None:
    """One warning for every value that is NaN, with the count that was zero."""
    names_by_reason: dict[str, list[str]] = {}
    for one in measured:
        holes = np.isnan(one.per_class if one.is_multiclass else one.value[None])
        if not holes.any():
            continue
        label, segment = np.unravel_index(holes.argmax(), holes.shape)
        reason = f"because {one.metric.why_undefined(one.summaries[int(label)], int(segment))}"
        if labels is not None:
            reason = f"for class {labels[label : label + 1].tolist()[0]!r} {reason}"
        if groups is not None:
            count, first = holes.any(axis=0).sum(), plain(groups[segment : segment + 1])[0]
            reason = f"in {count:,} of {len(groups):,} groups, first in {first!r} {reason}"
        names_by_reason.setdefault(reason, []).append(str(one.metric))
    if names_by_reason:
        causes = "; ".join(f"{', '.join(names)} {reason}" for reason, names in names_by_reason.items())
        warn(f"Undefined, and so NaN: {causes}.")
