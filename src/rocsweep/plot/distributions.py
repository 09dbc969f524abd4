"""The scores of the two classes, and how they become the ROC curve."""

from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes

from rocsweep.api.inputs import Accumulated, Scores
from rocsweep.arrays import Array, Data, Floats
from rocsweep.data import options as checks
from rocsweep.metrics import counts
from rocsweep.plot import style
from rocsweep.plot.curves import draw_curves, rates, roc
from rocsweep.plot.models import Options, Series, SeriesList, read_models, threshold_text
from rocsweep.plot.scale import bin_edges, class_shares, score_label, score_span

MAX_BINS = 10_000
_CLASSES = (("Negatives", style.NEGATIVE), ("Positives", style.POSITIVE))


def risk_distributions(
    y_true: Data | Accumulated,
    y_score: Scores | None = None,
    *,
    ax: Axes | None = None,
    bins: int | None = None,
    operating_point: bool = True,
    **options: Unpack[Options],
) -> Axes:
    """The scores of the positives and of the negatives, whose separation is what the AUC measures.

    Each class has the same area, however rare it is. Several models or groups are stacked on one scale, the first on
    top, which shows how each class moved.

    Parameters
    ----------
    y_true, y_score : array-like
        The truth and the scores, as in `evaluate`. Each model of a mapping, each group of `by`, and each class or
        label gets a row.
    ax : Axes, optional
        Where to draw; by default in a new figure.
    bins : int, optional
        How many bins the histograms have. By default it suits the rows, and a rating scale gets one for each rating.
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
    bins = None if bins is None else checks.whole_number("bins", bins, 1, MAX_BINS)
    models = read_models(y_true, y_score, options)
    ax = style.axes(ax, (style.WIDE[0], max(style.WIDE[1], min(1.3, 0.7 + 2.4 / len(models)) * len(models))))
    span = score_span(models)
    edges = bin_edges(models, span, bins)
    shares = [class_shares(model, edges) for model in models]
    storey = min(1.25 + 0.08 * len(models), 1.7) * float(np.max(shares))  # with space for a line of text
    for number, model in enumerate(models):
        floor = storey * (len(models) - 1 - number)
        for (name, colour), heights in zip(_CLASSES, shares[number], strict=True):
            ax.stairs(floor + heights, edges, baseline=floor, fill=True, color=colour, alpha=0.25, linewidth=0)
            ax.stairs(floor + heights, edges, baseline=floor, color=colour, linewidth=1.5, label=name)
        place = ax.get_yaxis_transform()
        ax.text(0.02, floor + 0.96 * storey, model.headline("AUC", "roc_auc"), transform=place, va="top", size="small")
        if checks.flag("operating_point", operating_point):
            _mark_threshold(ax, model, edges, floor, floor + 0.8 * storey)
    ax.set(ylim=(0, storey * len(models)))
    if len(models) > 1:
        ax.set_yticks(storey * np.arange(len(models)), [""] * len(models))
    x_label = score_label(models) + ("; the end bins hold all beyond them" if span.cuts_off else "")
    return style.finish(ax, x_label, "Share of the class")


def _mark_threshold(ax: Axes, model: Series, edges: Floats, bottom: float, top: float) -> None:
    threshold = model.dataset.spec.threshold
    if threshold is not None and edges[0] <= threshold <= edges[-1]:
        ax.plot([threshold] * 2, [bottom, top], label=threshold_text(model), **style.GUIDE)


def roc_construction(
    y_true: Data | Accumulated,
    y_score: Scores | None = None,
    *,
    ax: Any = None,
    bins: int | None = None,
    operating_point: bool = True,
    **options: Unpack[Options],
) -> Array:
    """How the two distributions become the ROC curve, in four panels.

    The panels are the distributions; the share of each class that a threshold leaves unflagged; one of those shares
    against the other; and that curve with both axes flipped.

    Parameters
    ----------
    y_true, y_score : array-like
        The truth and the scores, as in `evaluate`. Each model of a mapping, each group of `by`, and each class or
        label gets a curve.
    ax : array of four Axes, optional
        Where to draw; by default in a new figure.
    bins : int, optional
        How many bins the histograms have. By default it suits the rows, and a rating scale gets one for each rating.
    operating_point : bool
        Whether to mark the threshold, if the scores have one.
    **options
        `by`, `data`, `task`, `ignore_label`, `labels`, `threshold`, `pos_label`, `higher_is_positive`, `score_type`,
        `sample_weight`, `counts` and `missing` say how the data is read, as in `evaluate`. `confidence_level` adds
        intervals, with `cluster`, `n_resamples`, `stratified` and `rng`.

    Returns
    -------
    array of four Axes
    """
    models = read_models(y_true, y_score, options)
    panels = style.panels(ax, 4, (4.6, 4.3))
    risk_distributions(y_true, models, ax=panels[0], bins=bins, operating_point=operating_point)
    _cumulative_shares(panels[1], models, operating_point)
    draw_curves(panels[2], models, counts.specificity, counts.fnr, lambda model: model.name, operating_point)
    panels[2].plot([0, 1], [0, 1], label="Chance", **style.GUIDE)
    style.finish_square(
        panels[2], "Share of the negatives not flagged", "Share of the positives not flagged", "upper left"
    )
    roc(y_true, models, ax=panels[3], operating_point=operating_point)
    titles = (
        "1. Scores of each class",
        "2. Their cumulative shares",
        "3. One against the other",
        "4. Axes flipped: the ROC curve",
    )
    for panel, title in zip(panels, titles, strict=True):
        panel.set_title(title, loc="left", size="medium", weight="bold")
    return panels


def _cumulative_shares(ax: Axes, models: SeriesList, marked: bool) -> None:
    span = score_span(models)
    ends = np.array(span.padded())
    for model, own in models.with_looks(ax):
        spec = model.dataset.spec
        strictest, laxest = ends[::-1] if spec.higher_is_positive else ends
        scores = np.concatenate([[strictest], model.curve.scores.clip(*ends), [laxest]])
        for i, (name, colour) in enumerate(_CLASSES):
            # Between two scores, a threshold flags what the stricter of them does.
            shares = rates(model.curve.cells, counts.specificity, counts.fnr)[i]
            look: dict[str, Any] = {"color": colour, "label": name}
            if len(models) > 1:  # each curve keeps the look that it has in the next panels, and is thin for negatives
                look = own | {"linewidth": 0.8 + 1.2 * i}
                ax.plot([], [], color="black", linewidth=look["linewidth"], label=name)
            ax.step(scores, [*shares, shares[-1]], where="post", **look)
            if marked and model.operating_point is not None and ends[0] <= spec.threshold <= ends[1]:
                share = rates(model.operating_point, counts.specificity, counts.fnr)[i]
                ax.plot([spec.threshold], share, color=look["color"], **style.POINT)
                ax.axvline(spec.threshold, **style.GUIDE)
    ax.set(xlim=span.padded(), ylim=style.UNIT)
    style.finish(ax, score_label(models), "Share not flagged at this threshold", "lower right")
