"""A metric on the summaries of a task: its overall value, and each class's."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.cached import cached_property
from rocsweep.data.column import plain
from rocsweep.data.dataset import View
from rocsweep.data.plan import Plan
from rocsweep.metrics.metric import Metric
from rocsweep.metrics.pool import Pool
from rocsweep.summaries.axes import LABEL
from rocsweep.summaries.needs import Need, Needs
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import ignore_float_errors
from rocsweep.undefined import warn

Summaries = Mapping[View, Summary]


class Recipe(NamedTuple):
    """How one value of a metric comes from a summary."""

    view: View
    needs: tuple[Need, ...]
    pooled: Callable[[Summary, Pool], Floats] | None = None  # if it joins the classes
    is_macro: bool = False  # it is the plain mean of the classes' values


@dataclass(frozen=True, eq=False)
class Estimand:
    """A quantity to estimate: an array over the summary's segments, less the labels if the classes are pooled."""

    metric: Metric
    recipe: Recipe
    summary: Summary

    @property
    def is_pooled(self) -> bool:
        return self.recipe.pooled is not None

    @property
    def need(self) -> Need | None:
        """The one statistic that it is a smooth function of, which gives it an analytic variance."""
        needs = self.recipe.needs
        return needs[0] if len(needs) == 1 and needs[0] != "tally" else None

    @cached_property
    def value(self) -> Floats:
        return self.on(self.summary)

    def on(self, summary: Summary, pool: Pool | None = None) -> Floats:
        if self.recipe.pooled is None:
            return self.metric.of(summary)
        with ignore_float_errors():
            return self.recipe.pooled(summary, pool or Pool(summary.axes.labels))

    def bounds(self) -> tuple[Floats, Floats] | None:
        """What the exact value is certain to lie between, where the scores may have been coarsened."""
        if self.summary.rank_bounds is None or self.need not in ("pairs", "precision"):
            return None
        first, second = (self.on(replace(self.summary, ranks=ranks)) for ranks in self.summary.rank_bounds)
        return np.minimum(first, second), np.maximum(first, second)


class Measurement(NamedTuple):
    overall: Estimand
    per_class: Estimand | None = None

    @property
    def metric(self) -> Metric:
        return self.overall.metric

    @property
    def estimands(self) -> list[Estimand]:
        return [self.overall] if self.per_class is None else [self.overall, self.per_class]


def recipes(metric: Metric, plan: Plan, per_class: bool = True) -> list[Recipe]:
    """That of the overall value, and then that of each class's if there are any."""
    definition, parameters = metric.definition, dict(metric.parameters)
    own, whole = Recipe("classes", definition.needs), definition.multiclass
    if plan.classes is None:
        return [own]
    if whole is not None:
        formula = whole.formula
        pooled = None if formula is None else lambda s, pool: formula(s, pool, **parameters)
        overall, per_class = Recipe(whole.view, whole.needs or own.needs, pooled), per_class and whole.per_class
    elif plan.average == "macro":
        overall = own._replace(pooled=lambda s, pool: pool(metric.of(s)) / pool.classes, is_macro=True)
    elif plan.average == "weighted":
        overall = own._replace(pooled=lambda s, pool: pool.mean(metric.of(s), s.positives))
    elif definition.kind == "threshold":
        overall = own._replace(pooled=lambda s, pool: metric.of_cells(s.cells.map(pool), s.spec, np.nan))
    else:
        overall = own._replace(view="micro")
    return [overall, own] if per_class else [overall]


def needs_by_view(metrics: Iterable[Metric], plan: Plan, per_class: bool = True) -> dict[View, Needs]:
    """The classes are always among the views, since they hold the sample's size."""
    needs: dict[View, Needs] = {"classes": frozenset()}
    for metric in metrics:
        for recipe in recipes(metric, plan, per_class):
            needs[recipe.view] = needs.get(recipe.view, frozenset()).union(recipe.needs)
    return needs


def measure(metrics: Iterable[Metric], plan: Plan, summaries: Summaries, per_class: bool = True) -> list[Measurement]:
    """Each metric on `summaries`, which answer `needs_by_view`."""
    return [
        Measurement(*(Estimand(metric, recipe, summaries[recipe.view]) for recipe in recipes(metric, plan, per_class)))
        for metric in metrics
    ]


def warn_undefined(measured: Sequence[Measurement]) -> None:
    """One warning for every value that is NaN, with the count that was zero."""
    names_by_reason: dict[str, list[str]] = {}
    for one in measured:
        part = one.estimands[-1]
        if part.is_pooled and one.metric.definition.multiclass is None and np.isnan(part.value).any():
            part = Estimand(one.metric, part.recipe._replace(pooled=None), part.summary)  # some class is to blame
        if not (undefined := np.isnan(part.value)).any():
            continue
        axes, segment = part.summary.axes, int(undefined.argmax())
        reason = f"because {one.metric.why_undefined(part.summary, segment)}"
        axes = axes.without(LABEL) if part.is_pooled else axes
        places = np.unravel_index(segment, axes.shape)
        for axis, ((name, keys), place) in enumerate(zip(axes.keys.items(), places, strict=True)):
            first = plain(keys[place : place + 1])[0]
            count = np.moveaxis(undefined.reshape(axes.shape), axis, 0).reshape(len(keys), -1).any(axis=1).sum()
            where = (
                f"for class {first!r}"
                if name == LABEL
                else f"in {count:,} of {len(keys):,} {name}s, first in {first!r}"
            )
            reason = f"{where} {reason}"
        names_by_reason.setdefault(reason, []).append(str(one.metric))
    if names_by_reason:
        causes = "; ".join(f"{', '.join(names)} {reason}" for reason, names in names_by_reason.items())
        warn(f"Undefined, and so NaN: {causes}.")
