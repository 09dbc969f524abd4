"""A metric on the summaries of a task: its overall value, and each class's."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.cached import cached_property
from rocsweep.data.column import plain
from rocsweep.data.dataset import SampleView, View
from rocsweep.data.plan import Plan
from rocsweep.metrics import bounds
from rocsweep.metrics.metric import Metric
from rocsweep.metrics.pool import Pool
from rocsweep.metrics.sample_means import SAMPLE_VALUE, mean_of_samples
from rocsweep.summaries.axes import LABEL
from rocsweep.summaries.needs import RANKS, Need, Needs
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import ignore_float_errors
from rocsweep.undefined import warn

Summaries = Mapping[View, Summary]

# What bounds allow for rounding: in their own sums, and in weights that were added up batch by batch.
_ROUNDING = {False: 1e-12, True: 1e-9}


class Recipe(NamedTuple):
    """How one value of a metric comes from a summary."""

    view: View
    needs: tuple[Need, ...]
    pooled: Callable[[Summary, Pool], Floats] | None = None  # if it joins the classes
    is_macro: bool = False  # it is the plain mean of the classes' values
    is_average: bool = False  # it is some mean of them
    influence: Callable[..., Floats] | None = None  # as in `Multiclass`
    mean_of: Callable[[Summary, Pool, Floats], Floats] | None = None  # the same average of other values by class


@dataclass(frozen=True, eq=False)
class Estimand:
    """A quantity to estimate: an array over the summary's segments, less the labels if the classes are pooled."""

    metric: Metric
    recipe: Recipe
    summary: Summary
    plan: Plan

    @property
    def is_pooled(self) -> bool:
        return self.recipe.pooled is not None

    @property
    def joins_classes(self) -> bool:
        """Whether a metric's facts for several classes apply. Labels, and folds, are each a problem of two."""
        return self.is_pooled and not self.plan.multilabel

    def largest_by_label(self, sizes: Floats) -> Floats:
        """From the summary's segments to its own. Classes share their rows, but a label may lack some."""
        return Pool(self.summary.axes.labels).largest(sizes) if self.is_pooled else sizes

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

    @cached_property
    def by_class(self) -> "Estimand":
        """The values that an average is taken over."""
        return replace(self, recipe=Recipe(self.recipe.view, self.recipe.needs))

    def undefined_parts(self) -> Floats | None:
        """For an average: by segment, the classes or the samples that have no value."""
        if isinstance(self.recipe.view, SampleView):
            return np.asarray(self.summary.classes.counts[0], np.float64)
        return Pool(self.summary.axes.labels)(self.by_class.undefined()) if self.recipe.is_average else None

    def undefined(self) -> Any:
        """Where there should be a value, and is none."""
        missing, averaged = np.isnan(self.value), self.plan.averaged
        if averaged is None or self.is_pooled or LABEL not in self.summary.axes.keys:
            return missing
        return missing & averaged.repeat(len(missing) // len(averaged))

    def bounds(self) -> tuple[Floats, Floats] | None:
        """What the exact value is certain to lie between, where the scores may have been coarsened."""
        extremes, definition = self.summary.extremes, self.metric.definition
        rule = bounds.monotone if self.need in RANKS else definition.bounds
        if extremes is None or rule is None:
            return None
        if extremes.worst is extremes.best:
            return self.value, self.value
        with ignore_float_errors():
            low, high = rule(self.metric.of, extremes)
            if (mean := self.recipe.mean_of) is not None:
                low, high = (mean(self.summary, Pool(self.summary.axes.labels), end) for end in (low, high))
        rounding = _ROUNDING[self.summary.weighted] * np.maximum(abs(high), 1)
        return np.maximum(low - rounding, definition.range[0]), np.minimum(high + rounding, definition.range[1])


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
    if whole is None or plan.multilabel:
        return [_average(metric, plan, own), own][: 1 + per_class]
    if whole.specialized is not None:
        whole = whole.specialized(plan, **parameters)
    pooled = whole.formula and partial(whole.formula, **parameters)
    overall = Recipe(whole.view, whole.needs or own.needs, pooled, influence=whole.influence)
    return [overall, own] if per_class and whole.per_class else [overall]


def _average(metric: Metric, plan: Plan, own: Recipe) -> Recipe:
    def counted(s: Summary) -> Any:
        return 1.0 if plan.averaged is None else plan.averaged.repeat(s.axes.size // s.axes.labels)

    def mean(s: Summary, pool: Pool, values: Floats | None = None) -> Floats:
        values = metric.of(s) if values is None else values
        weights = (s.positives if plan.average == "weighted" else np.ones(values.shape)) * counted(s)
        return pool.mean(values, np.where(np.isnan(values), 0.0, weights) if plan.skip_undefined else weights)

    def of_pooled_cells(s: Summary, pool: Pool) -> Floats:
        threshold = pool.largest(s.spec.threshold) if np.ndim(s.spec.threshold) else s.spec.threshold
        return metric.of_cells(s.cells.map(lambda cells: pool(cells * counted(s))), s.spec, threshold)

    if plan.average == "samples":
        return Recipe(SampleView(metric), (SAMPLE_VALUE,), partial(mean_of_samples, SAMPLE_VALUE, plan.skip_undefined))
    if plan.average != "micro":
        return own._replace(pooled=mean, is_macro=plan.average == "macro", is_average=True, mean_of=mean)
    return own._replace(pooled=of_pooled_cells) if own.needs == ("cells",) else own._replace(view="micro")


def needs_by_view(metrics: Iterable[Metric], plan: Plan, per_class: bool = True) -> dict[View, Needs]:
    """The classes are always among the views, since they hold the sample's size."""
    if plan.classes is None:
        return {"classes": frozenset().union(*(metric.definition.needs for metric in metrics))}
    needs: dict[View, Needs] = {"classes": frozenset()}
    for metric in metrics:
        for recipe in recipes(metric, plan, per_class):
            needs[recipe.view] = needs.get(recipe.view, frozenset()).union(recipe.needs)
    return needs


def measure(metrics: Sequence[Metric], plan: Plan, summaries: Summaries, per_class: bool = True) -> list[Measurement]:
    """Each metric on `summaries`, which answer `needs_by_view`."""
    for metric in metrics:
        if metric.definition.is_test_statistic and summaries["classes"].weighted:
            raise ValueError(
                f"{metric} needs the true number of observations, which sample_weight hides. Pass counts= if the "
                "weights are numbers of rows. With sampling weights, test calibration by the intervals of "
                "calibration_intercept and calibration_slope."
            )
    return [
        Measurement(
            *(Estimand(metric, recipe, summaries[recipe.view], plan) for recipe in recipes(metric, plan, per_class))
        )
        for metric in metrics
    ]


def warn_undefined(measured: Sequence[Measurement]) -> None:
    """One warning for every value that is NaN, with the count that was zero."""
    names_by_reason: dict[str, list[str]] = {}
    can_skip = False
    values = [estimand.value for one in measured for estimand in one.estimands]
    for one in measured if values and np.isnan(np.concatenate(values)).any() else ():
        overall, parts = one.overall, one.overall.undefined_parts()
        is_spoilt = parts is not None and bool((np.isnan(overall.value) & (parts > 0)).any())
        can_skip |= is_spoilt and not overall.plan.skip_undefined
        if isinstance(overall.recipe.view, SampleView) and parts is not None and is_spoilt:
            names_by_reason.setdefault(f"because {parts.sum():,.0f} samples have no value", []).append(str(one.metric))
            continue
        if overall.plan.skip_undefined and not np.isnan(overall.value).any():
            continue
        part = (
            overall.by_class
            if is_spoilt
            else one.per_class
            if one.per_class and one.per_class.undefined().any()
            else overall
        )
        if not (undefined := part.undefined()).any():
            continue
        axes, segment = part.summary.axes, int(undefined.argmax())
        reason = f"because {one.metric.why_undefined(part.summary, segment)}"
        axes = axes.without(LABEL) if part.is_pooled else axes
        places = np.unravel_index(segment, axes.shape)
        for axis, ((name, keys), place) in enumerate(zip(axes.keys.items(), places, strict=True)):
            first = plain(keys[place : place + 1])[0]
            count = np.moveaxis(undefined.reshape(axes.shape), axis, 0).reshape(len(keys), -1).any(axis=1).sum()
            where = (
                f"for {part.plan.label_noun} {first!r}"
                if name == LABEL
                else f"in {count:,} of {len(keys):,} {name}s, first in {first!r}"
            )
            reason = f"{where} {reason}"
        names_by_reason.setdefault(reason, []).append(str(one.metric))
    if names_by_reason:
        causes = "; ".join(f"{', '.join(names)} {reason}" for reason, names in names_by_reason.items())
        advice = ' Pass undefined="skip" to average over the rest.' * can_skip
        warn(f"Undefined, and so NaN: {causes}.{advice}")
