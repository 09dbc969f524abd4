"""Estimates with their intervals, one to a row."""

from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from rocsweep.data import options as checks
from rocsweep.data.column import plain
from rocsweep.metrics.metric import Metric, MetricLike, as_metrics
from rocsweep.plot import style
from rocsweep.results.contrasts import Contrasts
from rocsweep.results.estimate import Estimate
from rocsweep.results.report import Report

MAX_LINES = 200  # in one panel
_LINE_HEIGHT = 0.27  # inches
_GUIDES = {
    "No difference": style.GUIDE | {"linestyle": "-"},
    "Margin": style.GUIDE | {"color": style.POSITIVE, "linewidth": 1.4},
    "Reference": style.GUIDE,
}


class _Line(NamedTuple):
    name: str
    estimate: Estimate[Any]
    series: int = 0  # which gives its colour


class _Panel(NamedTuple):
    title: str
    lines: list[_Line]
    guides: dict[str, float]


def forest(
    result: Report[Any] | Contrasts,
    metrics: MetricLike | Iterable[MetricLike] | None = None,
    *,
    ax: Any = None,
    reference: float | None = None,
) -> Any:
    """A forest plot: each group's, model's or contrast's value as a point, and its interval as a bar.

    Parameters
    ----------
    result : Report or Contrasts
        A report gets a line for each of its groups and models, and with `per_class` for each class. If it has none of
        those, its metrics are the lines. Contrasts are drawn beside no difference, and beside their margin.
    metrics : str, Metric or a list of them, optional
        Each gets a panel. By default the result's first, or all but the counts where the metrics are the lines.
    ax : Axes or array of Axes, optional
        One for each panel; by default those of a new figure.
    reference : float, optional
        A value to mark with a line, such as that of all the rows.

    Returns
    -------
    Axes, or an array of them if there are several panels
    """
    chosen = None if metrics is None else as_metrics(metrics)
    if isinstance(result, Report):
        panels = _of_report(result, chosen)
    elif isinstance(result, Contrasts):
        panels = [_of_contrasts(result, metric) for metric in chosen or list(result.omnibus_tests)[:1]]
    else:
        raise TypeError(
            f"result must come from rocsweep.evaluate, compare_models or compare_groups, but is a "
            f"{type(result).__name__}."
        )
    _require_few(count := max(len(panel.lines) for panel in panels))
    guides = {} if reference is None else {"Reference": checks.number("reference", reference, ends="()")}
    names = max(len(line.name) for panel in panels for line in panel.lines)
    axes = style.panels(ax, len(panels), (5.6 + 0.075 * names, 1.2 + _LINE_HEIGHT * count))
    for one, panel in zip(axes, panels, strict=True):
        _draw(one, panel._replace(guides=panel.guides | guides))
    return axes[0] if len(axes) == 1 else axes


def _require_few(lines: int) -> None:
    if lines > MAX_LINES:
        raise ValueError(f"A forest plot holds {MAX_LINES} lines, but this would have {lines:,}. Merge or drop some.")


def _of_report(report: Report[Any], chosen: list[Metric] | None) -> list[_Panel]:
    labels = report.labels if report.average is None else None
    if report.models is None and report.groups is None and labels is None:
        chosen = chosen or [one for one in report.entries if not one.definition.is_count] or list(report.entries)
        return [_Panel("Value", [_Line(style.plain(one), report[one]) for one in chosen], {})]
    models, groups, classes = (
        [None] if keys is None else [style.key_text(key, names) for key in plain(keys)]
        for keys, names in ((report.models, None), (report.groups, report.key_names), (labels, None))
    )
    # The models of one group lie together, since they are what the eye compares.
    _require_few(len(groups) * len(classes) * len(models))
    places = [*product(range(len(groups)), range(len(classes)), range(len(models)))]
    panels = []
    for metric in chosen or list(report.entries)[:1]:
        estimate = report[metric].map(lambda array: array.reshape(len(models), len(groups), len(classes)))
        lines = [
            _Line(", ".join(filter(None, (groups[g], classes[c], models[m]))), estimate.at((m, g, c)), m)
            for g, c, m in places
        ]
        panels.append(_Panel(style.plain(estimate.metric), lines, {}))
    return panels


def _of_contrasts(contrasts: Contrasts, metric: Metric) -> _Panel:
    if (own := next((one for one in contrasts.omnibus_tests if one == metric), None)) is None:
        raise KeyError(f"{metric} was not computed. This result has {', '.join(map(str, contrasts.all_equal))}.")
    names, lines, series = contrasts.key_names if contrasts.groups is None else None, [], dict[str, int]()
    for i in np.flatnonzero(contrasts.metric == str(own)):
        a, b = contrasts.a[i], contrasts.b[i]
        name = f"{style.key_text(a, names)} vs {'the others' if b is None else style.key_text(b, names)}"
        number = 0
        if contrasts.groups is not None:
            group, number = contrasts.groups[i], series.setdefault(name, len(series))
            name = f"{'All' if group is None else style.key_text(group, contrasts.key_names)}: {name}"
        figures = contrasts.difference[i], contrasts.low[i], contrasts.high[i], contrasts.std_error[i]
        lines.append(_Line(name, Estimate(*figures, None, 0, confidence_level=contrasts.confidence_level), number))
    guides = {"No difference": 0.0}
    if contrasts.margin:
        guides["Margin"] = -contrasts.margin if own.definition.better == "higher" else contrasts.margin
    return _Panel(f"Difference in {style.plain(own)}", lines, guides)


def _draw(ax: Axes, panel: _Panel) -> None:
    figures = np.array([(line.estimate.value, line.estimate.low, line.estimate.high) for line in panel.lines], float)
    finite = np.append(figures[np.isfinite(figures)], list(panel.guides.values()))
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 1.0)
    padding = 0.05 * (high - low) or max(0.05 * abs(high), 0.05)
    limits, places = (low - padding, high + padding), np.arange(len(figures))
    colours = [style.look(line.series)["color"] for line in panel.lines]
    starts, ends = figures[:, 1:].clip(*limits).T  # an infinite end runs to the edge
    ax.hlines(places, starts, ends, colors=colours, linewidth=1.6)
    ax.scatter(figures[:, 0], places, c=colours, marker="s", s=24, zorder=3)
    for name, value in panel.guides.items():
        ax.axvline(value, label=name, **_GUIDES[name])
    ax.set(xlim=limits, ylim=(len(places) - 0.4, -0.6))
    ax.set_yticks(places, [line.name for line in panel.lines])
    texts = ax.secondary_yaxis("right")
    texts.set_yticks(places, [style.figure_text(line.estimate) for line in panel.lines])
    for axis in (ax, texts):
        axis.tick_params(axis="y", length=0, labelsize="small")
    texts.spines["right"].set_visible(False)
    ax.spines["left"].set_visible(False)
    level = panel.lines[0].estimate.confidence_level
    style.finish(ax, panel.title + ("" if level is None else f", with {100 * level:g}% interval"), "", None)
    if panel.guides:
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, fontsize="small", frameon=False)
