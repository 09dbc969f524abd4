"""Curves that sweep the threshold and plot one rate against another."""

from collections.abc import Callable
from itertools import combinations
from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtr, ndtri

from rocsweep.api.inputs import Accumulated, Scores
from rocsweep.arrays import Data, Floats
from rocsweep.data import options as checks
from rocsweep.metrics import counts
from rocsweep.metrics.metric import MetricLike, metric
from rocsweep.plot import style
from rocsweep.plot.crossings import crossings as find_crossings
from rocsweep.plot.models import Options, Series, SeriesList, read_models
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.sums import ignore_float_errors

Rate = Callable[[ConfusionCounts], Floats]

FPR_LABEL, TPR_LABEL = "False positive rate (1 - specificity)", "True positive rate (sensitivity)"


def rates(cells: ConfusionCounts, across: Rate, up: Rate) -> tuple[Floats, Floats]:
    with ignore_float_errors():
        return across(cells), up(cells)


def draw_curves(
    ax: Axes,
    models: SeriesList,
    across: Rate,
    up: Rate,
    label: Callable[[Series], str | None],
    marked: bool,
    **line: Any,
) -> list[tuple[Series, dict[str, Any]]]:
    """Each model's curve, with its operating point if `marked`. Returns the models with their looks."""
    drawn = models.with_looks(ax)
    for model, look in drawn:
        ax.plot(*rates(model.curve.cells, across, up), label=label(model), linewidth=1.8, **look, **line)
        if checks.flag("operating_point", marked) and model.operating_point is not None:
            ax.plot(*rates(model.operating_point, across, up), color=look["color"], **style.POINT)
            ax.plot([], [], **models.threshold_key(model, look["color"], style.POINT))
    return drawn


def _headline(title: str, shown: MetricLike) -> Callable[[Series], str]:
    return lambda model: model.headline(title, shown)


def roc(
    y_true: Data | Accumulated,
    y_score: Scores | None = None,
    *,
    ax: Axes | None = None,
    operating_point: bool = True,
    crossings: bool = False,
    simultaneous: bool = False,
    **options: Unpack[Options],
) -> Axes:
    """The ROC curve, with the AUC in the legend and a dot at the threshold. Tied scores make a sloping line.

    Parameters
    ----------
    y_true, y_score : array-like
        The truth and the scores, as in `evaluate`. Each model of a mapping, each group of `by`, and each class or
        label gets a curve.
    ax : Axes, optional
        Where to draw; by default in a new figure.
    operating_point : bool
        Whether to mark the threshold, if the scores have one.
    crossings : bool
        Whether to mark where one model's curve overtakes another's in the same group, so that neither is better at
        every threshold.
    simultaneous : bool
        Whether the band is to hold the whole curve at once, rather than each point of it.
    **options
        `by`, `data`, `task`, `ignore_label`, `labels`, `threshold`, `pos_label`, `higher_is_positive`, `score_type`,
        `sample_weight`, `counts` and `missing` say how the data is read, as in `evaluate`. `confidence_level` adds
        intervals, with `cluster`, `n_resamples`, `stratified` and `rng`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> ax = roc([0, 0, 1, 1], {"new": [0.1, 0.6, 0.55, 0.8]}, ax=Figure().subplots())
    >>> ax.get_legend().get_texts()[0].get_text()
    'new: AUC 0.750'
    """
    models, ax = read_models(y_true, y_score, options), style.axes(ax)
    label = _headline("AUC", "roc_auc")
    for model, look in draw_curves(ax, models, counts.fpr, counts.sensitivity, label, operating_point):
        if band := model.band("roc", simultaneous):
            ax.fill_between(band.x, band.low, band.high, color=look["color"], **style.shade(len(models)))
    ax.plot([0, 1], [0, 1], label="Chance", **style.GUIDE)
    if checks.flag("crossings", crossings):
        for pair in combinations(models, 2):
            curves = (rates(model.curve.cells, counts.fpr, counts.sensitivity) for model in pair)
            if pair[0].keys[1:] == pair[1].keys[1:] and len((points := find_crossings(*curves))[0]):
                ax.plot(
                    *points, "X", color="black", markeredgecolor="white", markersize=10, zorder=5, label="Curves cross"
                )
    return style.finish_square(ax, FPR_LABEL, TPR_LABEL, "lower right")


def _precision_from_origin(cells: ConfusionCounts) -> Floats:
    """Flagging nobody has no precision, so the first step starts level."""
    precision = counts.precision(cells)
    return np.concatenate([precision[1:2], precision[1:]]) if len(precision) > 1 else precision


def pr(
    y_true: Data | Accumulated,
    y_score: Scores | None = None,
    *,
    ax: Axes | None = None,
    operating_point: bool = True,
    simultaneous: bool = False,
    **options: Unpack[Options],
) -> Axes:
    """Precision against recall, in steps whose area is the average precision. Chance is the prevalence.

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
    models, ax = read_models(y_true, y_score, options), style.axes(ax)
    label = _headline("AP", "average_precision")
    for model, look in draw_curves(
        ax, models, counts.sensitivity, _precision_from_origin, label, operating_point, drawstyle="steps-pre"
    ):
        if band := model.band("pr", simultaneous):
            ax.fill_between(band.x, band.low, band.high, color=look["color"], **style.shade(len(models)))
        ax.axhline(model.prevalence, **models.guide(look, style.GUIDE, ax, "Chance (prevalence)"))
    return style.finish_square(ax, "Recall (sensitivity)", "Precision", "upper right")


_MOST_BENT = 50  # ties; those shorter than so many others are too short to look bent
_FAR = 1e-12  # a rate of 0 or 1 is infinitely far on a probit axis, so it is drawn just off the plot


def _probits(rates: Any) -> Any:
    return ndtri(np.clip(rates, _FAR, 1 - _FAR))


def _along_ties(rate: Rate) -> Rate:
    """With more points on each tie of both classes: it is straight in rates, and so bent on probit axes."""
    tail = np.geomspace(1e-6, 0.05, 12)
    shares = np.concatenate([tail, np.linspace(0.1, 0.9, 9), 1 - tail[::-1]])

    def filled(cells: ConfusionCounts) -> Floats:
        points = np.arange(len(cells.tp))
        ties = np.flatnonzero((np.diff(counts.fpr(cells)) > 0) & (np.diff(counts.fnr(cells)) < 0))
        longest = ties[np.argsort(-np.diff(_probits(counts.fpr(cells)) - _probits(counts.fnr(cells)))[ties])]
        return np.interp(np.union1d(points, longest[:_MOST_BENT, None] + shares), points, rate(cells))

    return filled


def det(
    y_true: Data | Accumulated,
    y_score: Scores | None = None,
    *,
    ax: Axes | None = None,
    operating_point: bool = True,
    simultaneous: bool = False,
    **options: Unpack[Options],
) -> Axes:
    """The two error rates on probit axes, which stretch the small error rates of good models.

    The legend gives the equal error rate. The curve is straight if the scores are normal within each class.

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
    models, ax = read_models(y_true, y_score, options), style.axes(ax)
    smallest, across, up = 0.01, _along_ties(counts.fpr), _along_ties(counts.fnr)
    for model, look in draw_curves(ax, models, across, up, _headline("EER", "eer"), operating_point):
        if band := model.band("roc", simultaneous):
            ax.fill_between(band.x, 1 - band.high, 1 - band.low, color=look["color"], **style.shade(len(models)))
        # The axes reach well past the equal error rate, and take in the operating point.
        errors = np.maximum(*rates(model.curve.cells, counts.fpr, counts.fnr)) / 10
        if operating_point and model.operating_point is not None:
            errors = np.concatenate([errors, *rates(model.operating_point, counts.fpr, counts.fnr)])
        smallest = errors.min(where=errors > 0, initial=smallest)
    chance = np.array([_FAR, 1 - _FAR])
    ax.plot(chance, 1 - chance, label="Chance", **style.GUIDE)
    lowest = max(int(np.floor(np.log10(smallest))), -9)
    ticks = [*(10.0**power for power in range(lowest, -1, 1 + (lowest < -4))), 0.05, 0.2, 0.5, 0.8, 0.95]
    labels = [np.format_float_positional(100 * tick, 9, trim="-") for tick in ticks]
    ax.set_xscale("function", functions=(_probits, ndtr))
    ax.set_yscale("function", functions=(_probits, ndtr))
    ax.set_xticks(ticks, labels)
    ax.set_yticks(ticks, labels)
    ax.set(xlim=(ticks[0] / 2, 0.97), ylim=(ticks[0] / 2, 0.97), box_aspect=1)
    return style.finish(ax, "False positive rate (%)", "False negative rate (%)", "upper right")


def gain(
    y_true: Data | Accumulated,
    y_score: Scores | None = None,
    *,
    ax: Axes | None = None,
    operating_point: bool = True,
    **options: Unpack[Options],
) -> Axes:
    """The share of the positives found against the share of all rows flagged, with intervals at each tenth.

    Parameters
    ----------
    y_true, y_score : array-like
        The truth and the scores, as in `evaluate`. Each model of a mapping, each group of `by`, and each class or
        label gets a curve.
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
    models, ax = read_models(y_true, y_score, options), style.axes(ax)
    tenths = np.arange(1, 2 if models[0].settings is None else 10) / 10
    lifts = {model: model.estimates([metric("lift", fraction=tenth) for tenth in tenths]) for model in models}
    label = _headline("lift at 10%", metric("lift", fraction=0.1))
    for model, look in draw_curves(ax, models, counts.flagged_rate, counts.sensitivity, label, operating_point):
        if model.settings is not None:
            ends = np.array([(one.low, one.high) for one in lifts[model]]).T * tenths
            ax.vlines(tenths, *ends.clip(0, 1), color=look["color"], linewidth=1.2)
        ax.plot([0, model.prevalence, 1], [0, 1, 1], **models.guide(look, style.DOTTED, ax, "Perfect"))
    ax.plot([0, 1], [0, 1], label="Chance", **style.GUIDE)
    return style.finish_square(ax, "Share of all rows flagged", "Share of the positives found", "lower right")
