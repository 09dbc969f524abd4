"""What each choice of threshold would give."""

from collections.abc import Iterable
from typing import Unpack

import numpy as np
from matplotlib.axes import Axes

from rocsweep.api.inputs import Accumulated, Scores
from rocsweep.arrays import Data, Floats
from rocsweep.data import options as checks
from rocsweep.inference.curves import thresholds_at
from rocsweep.metrics import counts
from rocsweep.metrics.metric import Metric, MetricLike, as_metrics, require_threshold_metrics
from rocsweep.metrics.selection import NET_BENEFIT
from rocsweep.plot import style
from rocsweep.plot.models import Options, Series, read_models
from rocsweep.plot.scale import score_label, score_span
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.undefined import warn

_GRID, _BAND_GRID = 1000, 200  # points


def _values_at(model: Series, metric: Metric, thresholds: Floats) -> Floats:
    """From the thinned curve: a threshold flags what the nearest kept score on its strict side does."""
    curve, spec = model.curve, model.dataset.spec
    sign = -1 if spec.higher_is_positive else 1
    flagged = (sign * curve.scores).searchsorted(sign * thresholds, "right")
    return metric.of_cells(curve.cells.map(lambda cell: cell[flagged]), spec, thresholds)


def thresholds(
    y_true: Data | Accumulated,
    y_score: Scores | None = None,
    metrics: MetricLike | Iterable[MetricLike] = ("sensitivity", "specificity", "precision", "f1"),
    *,
    ax: Axes | None = None,
    operating_point: bool = True,
    **options: Unpack[Options],
) -> Axes:
    """Threshold metrics against the threshold, with a colour for each metric and dashes for each model.

    Parameters
    ----------
    y_true, y_score : array-like
        The truth and the scores, as in `evaluate`. Each model of a mapping, each group of `by`, and each class or
        label gets a curve.
    metrics : str, Metric or a list of them
        Threshold metrics. Several can be drawn for at most four models, groups or classes.
    ax : Axes, optional
        Where to draw; by default in a new figure.
    operating_point : bool
        Whether to mark the threshold, if the scores have one.
    **options
        `by`, `data`, `task`, `ignore_label`, `labels`, `threshold`, `pos_label`, `higher_is_positive`, `score_type`,
        `sample_weight`, `counts` and `missing` say how the data is read, as in `evaluate`. `confidence_level` adds
        intervals, with `cluster`, `n_resamples`, `stratified` and `rng`.

    Returns
    -------
    Axes
    """
    models, chosen = read_models(y_true, y_score, options), as_metrics(metrics)
    for model in models:
        require_threshold_metrics(chosen, model.dataset.spec)
    if len(chosen) > 1 and len(models) > 1 and (len(models) > len(style.DASHES) or len(chosen) > len(style.COLOURS)):
        raise ValueError(
            f"thresholds can tell apart {len(style.COLOURS)} metrics of {len(style.DASHES)} models, groups or classes, "
            f'but has {len(chosen)} of {len(models)}. Draw one metric at a time, as with metrics="f1".'
        )
    ax, span = style.axes(ax, style.WIDE), score_span(models)
    for number, (model, own) in enumerate(models.with_looks(ax)):
        spec, scores = model.dataset.spec, model.curve.scores
        inside = scores[(scores >= span.low) & (scores <= span.high)]
        grid = np.union1d(inside, np.linspace(span.low, span.high, _GRID))
        some = np.linspace(span.low, span.high, _BAND_GRID)
        ends = model.intervals_at(some, chosen)
        for i, metric in enumerate(chosen):
            look = own if len(chosen) == 1 else style.look(i)
            if 1 not in (len(chosen), len(models)):
                look["linestyle"] = style.DASHES[number]
            values = _values_at(model, metric, grid)
            if np.isnan(values).all():
                warn(f"Undefined at every threshold, and so not drawn: {metric}.")
            where = "pre" if spec.higher_is_positive else "post"
            label = model.label(str(metric)) if 1 in (len(chosen), len(models)) else str(metric)
            ax.plot(grid, values, drawstyle=f"steps-{where}", label=label, **look)
            if ends is not None:
                ax.fill_between(some, *ends[:, i], color=look["color"], **style.shade(len(models) * len(chosen)))
        if 1 not in (len(chosen), len(models)):
            ax.plot([], [], color="black", linestyle=look["linestyle"], label=model.name)
        if checks.flag("operating_point", operating_point) and spec.threshold is not None:
            colour = own["color"] if len(chosen) == 1 else style.GREY
            ax.axvline(spec.threshold, **models.threshold_key(model, colour, style.GUIDE))
    ax.set(xlim=span.padded())
    if all(metric.definition.range_for(False) == (0, 1) for metric in chosen):
        ax.set(ylim=style.UNIT)
    x_label = f"Threshold: {score_label(models).lower()}"
    return style.finish(ax, x_label, str(chosen[0]) if len(chosen) == 1 else "Value")


def decision_curve(
    y_true: Data | Accumulated,
    y_score: Scores | None = None,
    *,
    ax: Axes | None = None,
    operating_point: bool = True,
    simultaneous: bool = False,
    **options: Unpack[Options],
) -> Axes:
    """Net benefit against the risk at which acting becomes worthwhile (Vickers and Elkin 2006).

    A model is of use at the risks where it lies above both flagging everyone and flagging nobody. It needs
    probabilities or logits.

    Parameters
    ----------
    y_true, y_score : array-like
        The truth and the scores, as in `evaluate`. Each model of a mapping, each group of `by`, and each class or
        label gets a curve.
    ax : Axes, optional
        Where to draw; by default in a new figure.
    operating_point : bool
        Whether to mark the threshold, if the scores have one.
    simultaneous : bool
        Whether the band is to hold the whole curve at once, rather than each point of it.
    **options
        `by`, `data`, `task`, `ignore_label`, `labels`, `threshold`, `pos_label`, `higher_is_positive`, `score_type`,
        `sample_weight`, `counts` and `missing` say how the data is read, as in `evaluate`. `confidence_level` adds
        intervals, with `cluster`, `n_resamples`, `stratified` and `rng`.

    Returns
    -------
    Axes
    """
    models, benefit = read_models(y_true, y_score, options, "brier"), NET_BENEFIT
    ax = style.axes(ax, style.WIDE)
    # Past the highest risk that any model gives, nobody is flagged and every curve is zero.
    highest = max(float(model.dataset.spec.probabilities(model.curve.scores[:1])[0]) for model in models)
    reach = min(1.1 * highest, 1.0) or 1.0
    risks = np.linspace(0, reach, _GRID + 1)[1:-1]
    for model, look in models.with_looks(ax):
        spec = model.dataset.spec
        ax.plot(risks, _values_at(model, benefit, thresholds_at(risks, spec)), label=model.name or "Model", **look)
        if band := model.band("net_benefit", simultaneous, grid=risks[:: _GRID // _BAND_GRID]):
            ax.fill_between(band.x, band.low, band.high, color=look["color"], **style.shade(len(models)))
        if checks.flag("operating_point", operating_point) and (point := model.operating_point) is not None:
            risk = spec.probabilities(np.array([spec.threshold]))
            ax.plot(risk, benefit.of_cells(point, spec, spec.threshold), color=look["color"], **style.POINT)
            ax.plot([], [], **models.threshold_key(model, look["color"], style.POINT))
        whole: ConfusionCounts = model.curve.cells.map(lambda cell: cell[:1])
        guide = models.guide(look, style.GUIDE, ax, "Flag everyone")
        ax.plot(risks, counts.net_benefit_all(whole, risks / (1 - risks)), **guide)
    ax.axhline(0, label="Flag nobody", **style.DOTTED)
    ax.set(xlim=(0, reach), ylim=np.array([-0.2, 1.1]) * (max(model.prevalence for model in models) or 1))
    return style.finish(ax, "Risk at which to act", "Net benefit (true positives per row)", "upper right")
