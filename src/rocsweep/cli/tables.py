"""The tables of a report, which the terminal and the page share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rocsweep.cli.analysis import Analysis
from rocsweep.cli.wording import group_name, level_text, p_text, quote, with_interval
from rocsweep.metrics.metric import Metric, as_metrics
from rocsweep.results.display import MAX_ROWS, Table, abridged, cell, key
from rocsweep.results.estimate import Estimate
from rocsweep.results.report import Report

_METRICS_ACROSS = 4  # in a table with a row for each group or class
_MOST_CLASSES = 100
# The default metrics that are shown for each group and class. The records have them all.
_OF_TWO_CLASSES = as_metrics(["roc_auc", "accuracy", "sensitivity", "specificity"])
_OF_SEVERAL = as_metrics(["roc_auc", "accuracy", "balanced_accuracy", "f1"])
_OF_EACH_CLASS = as_metrics(["roc_auc", "sensitivity", "precision", "f1"])


class Section(NamedTuple):
    """One with no parts is left out."""

    title: str
    parts: Sequence[str | Table]


def is_numeric(cells: Iterable[str]) -> bool:
    """Whether a column holds figures, which are set flush right."""
    return all(re.match(r"-?(\d|inf)|NaN|< |\.\.\.|$", text) for text in cells)


def _text(estimate: Estimate[Any] | None) -> str:
    return "" if estimate is None else with_interval(estimate.value, estimate.low, estimate.high)


def metrics_section(analysis: Analysis) -> Section:
    """The models side by side."""
    models, first = analysis.models, analysis.models[0].report
    metrics = dict.fromkeys(
        metric for model in sorted(models, key=lambda one: -len(one.shown)) for metric in model.shown
    )
    rows = [[str(metric), *(_text(model.shown.get(metric)) for model in models)] for metric in metrics]
    caption = f"In brackets are {level_text(analysis.request.confidence_level)} confidence intervals."
    if first.labels is not None:
        caption += f" A metric of one class against the rest is the {first.average} average over the classes."
    return Section("Metrics", [Table(["metric", *(key(model.name) for model in models)], rows), caption])


def differences_section(analysis: Analysis) -> Section:
    adjusted = len(analysis.models) > 2
    rows = [
        [
            key(one.name),
            one.estimate.metric,
            _text(one.estimate),
            p_text(one.p_value),
            *[p_text(one.p_adjusted)] * adjusted,
        ]
        for one in analysis.differences
    ]
    caption = "Paired over all the rows."
    caption += " P-values are adjusted by Holm's method, over the pairs in each metric." * adjusted
    table = Table(["models", "metric", "difference", "p", *["adjusted p"] * adjusted], rows)
    return Section("Differences between the models", [table, caption] if rows else [])


def matrix_sections(analysis: Analysis) -> Iterator[Section]:
    for model in analysis.models:
        if (matrix := model.default.confusion) is not None:
            places = abridged(len(matrix.labels), MAX_ROWS)
            names = ["..." if i is None else key(matrix.labels[i]) for i in places]
            rows = [
                [name, *("..." if i is None or j is None else cell(matrix.matrix[i, j]) for j in places)]
                for i, name in zip(places, names, strict=True)
            ]
            yield Section(f"Confusion matrix of {quote(model.name)}", [Table(["true \\ predicted", *names], rows)])


def classes_section(analysis: Analysis) -> Section:
    reports = {model.name: model.report.per_class for model in analysis.models if model.report.class_entries}
    if not reports:
        return Section("Classes", [])
    labels = next(iter(reports.values())).labels
    metrics, places = _chosen(analysis, reports, _OF_EACH_CLASS), abridged(len(labels), _MOST_CLASSES)
    caption = "Each class against the rest." + " --format csv lists them all." * (None in places)
    return Section("Classes", [*_tables_by_key("class", labels, places, reports, metrics), caption])


def group_order(analysis: Analysis, most: int = MAX_ROWS) -> list[int | None]:
    """The places of the groups to show: all in their own order, or else the weakest and the strongest."""
    report, metric = analysis.subject.by_group, analysis.headline
    assert report is not None
    if len(report.groups) <= most or metric is None:
        return abridged(len(report.groups), most)
    merit = analysis.direction * report[metric].value
    order = np.argsort(merit, kind="stable")[: np.count_nonzero(merit == merit) or None].tolist()
    return [None if i is None else order[i] for i in abridged(len(order), most)]


def groups_section(analysis: Analysis) -> Section:
    reports = {model.name: model.by_group for model in analysis.models if model.by_group is not None}
    if not reports:
        return Section("Groups", [])
    first, places = next(iter(reports.values())), group_order(analysis)
    metrics = _chosen(analysis, reports, _OF_TWO_CLASSES if first.labels is None else _OF_SEVERAL)
    caption = "--format csv gives every metric for every group."
    if (shown := len(set(places) - {None})) < len(first.groups):
        order = f", from the weakest by {analysis.headline} to the strongest" * (analysis.headline is not None)
        caption = f"Shown are {shown} of the {len(first.groups):,} groups{order}. {caption}"
    title = key(group_name(analysis.request.by))
    return Section("Groups", [*_tables_by_key(title, first.groups, places, reports, metrics, sized=True), caption])


def _chosen(analysis: Analysis, reports: dict[str, Report[Any]], default: list[Metric]) -> list[Metric]:
    metrics = as_metrics(analysis.request.metrics) if analysis.request.metrics else default
    return [metric for metric in metrics if any(metric in report for report in reports.values())]


def _tables_by_key(
    title: str,
    keys: Any,
    places: list[int | None],
    reports: dict[str, Report[Any]],
    metrics: list[Metric],
    *,
    sized: bool = False,
) -> Iterator[Table]:
    """A row for each key and model, in as many tables as keep the lines short."""
    several = len(reports) > 1
    for start in range(0, len(metrics), _METRICS_ACROSS):
        own = metrics[start : start + _METRICS_ACROSS]
        header, rows = [title, *["model"] * several, *["n"] * sized, *map(str, own)], []
        for i in places:
            if i is None:
                rows.append(["..."] * len(header))
                continue
            for name, report in reports.items():
                size = cell(next(iter(report.values())).n[i])
                figures = (_text(report[metric].at(i) if metric in report else None) for metric in own)
                rows.append([key(group_name(keys[i])), *[key(name)] * several, *[size] * sized, *figures])
        yield Table(header, rows)
