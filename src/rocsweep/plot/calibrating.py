"""Whether the probabilities can be taken at face value."""

from typing import Any, Literal, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import Locator
from numpy.typing import ArrayLike
from scipy.special import expit

from rocsweep.api.bands import MAX_POINTS
from rocsweep.api.inputs import Accumulated, Scores
from rocsweep.arrays import Data, Floats
from rocsweep.data.options import flag
from rocsweep.inference.curves import calibration_bins
from rocsweep.inference.smooth_band import SmoothCurve
from rocsweep.metrics.calibration_bins import Bins, read_bins, require_one_rule
from rocsweep.metrics.metric import metric
from rocsweep.metrics.quantiles import scores_reaching
from rocsweep.metrics.smooth_calibration import read_knots
from rocsweep.plot import style
from rocsweep.plot.models import Options, Series, read_models
from rocsweep.sorting.blocks import BlockedTally

_BARS, _STRIP = 50, 0.15  # of the histogram, which lies in a strip this far below 0
_REACH = "_rocsweep_reach"


def calibration(
    y_true: Data | Accumulated,
    y_score: Scores | None = None,
    *,
    ax: Axes | None = None,
    smooth: bool = True,
    knots: int = 4,
    bins: Bins | None = None,
    strategy: Literal["uniform", "quantile"] | None = None,
    log: bool | None = None,
    simultaneous: bool = False,
    **options: Unpack[Options],
) -> Axes:
    """The observed share of positives against the predicted probability, over a histogram of the probabilities.

    The legend gives the Brier score and the ICI. When all the risks are small, the axes close in on them.

    Parameters
    ----------
    y_true, y_score : array-like
        The truth and the probabilities, as in `evaluate`. Each model of a mapping, each group of `by`, and each
        class or label gets a curve.
    ax : Axes, optional
        Where to draw; by default in a new figure.
    smooth : bool
        Whether to draw the smooth curve of `ici`. Without it, or where it is undefined, lines join the bins.
    knots : int
        The smooth curve's, from 3 to 5.
    bins : int or sequence of float, optional
        How many bins get a point, or their edges from 0 to 1. By default they are the deciles of risk.
    strategy : {"uniform", "quantile"}, optional
        Whether a number of bins have equal widths, which is the default for a given number, or equal weights.
    log : bool, optional
        Whether new axes are logarithmic; by default, if the risks are all small and most would crowd one corner.
    simultaneous : bool
        Whether the band is to hold the whole curve at once, and the bars all the bins.
    **options
        How the data is read, as in `evaluate`, and `confidence_level` for a band and bars.

    Returns
    -------
    Axes
    """
    strategy = strategy or ("quantile" if bins is None else "uniform")
    require_one_rule(bins := read_bins("bins", 10 if bins is None else bins, MAX_POINTS), strategy)
    smooth, knots = flag("smooth", smooth), read_knots("knots", knots)
    models, ax = read_models(y_true, y_score, options, "brier"), style.axes(ax)
    looks, highest = [look for _, look in models.with_looks(ax)], getattr(ax.patch, _REACH, 0.0)
    is_first = not hasattr(ax.patch, _REACH)
    for model, look in zip(models, looks, strict=True):
        band = model.band("calibration", simultaneous, bins=bins, strategy=strategy)
        points = band or calibration_bins(model.engine, bins, strategy)
        (line,) = ax.plot(points.x, points.y, marker="o", markersize=5, label=model.headline("Brier", "brier"), **look)
        if band:
            ax.vlines(band.x, band.low, band.high, color=look["color"], linewidth=1.2)
        if smooth and (curve := SmoothCurve.of(model.engine, knots)).spline.exists.all():
            line.set(linestyle="", markersize=4)
            _draw_smooth(ax, model, curve, simultaneous, look)
        highest = max(highest, _risk_at(model, 1), (band.high if band else points.y).max())
    setattr(ax.patch, _REACH, highest)  # for a later call on the same axes
    reach = 1.1 * highest if 0 < highest < 0.5 else 1.0
    ax.axline((0, 0), (reach, reach), label="Perfect calibration", **style.GUIDE)
    if is_first and (0 < _risk_at(models[0], 0.9) < 0.1 * reach < 0.1 if log is None else flag("log", log)):
        linear_below = 10 ** np.floor(np.log10(max(_risk_at(models[0], 0.1), reach * 1e-5)))
        for set_scale in (ax.set_xscale, ax.set_yscale):
            set_scale("symlog", linthresh=linear_below, linscale=0.5)
    ax.set(xlim=_along(ax, reach, style.UNIT), ylim=_along(ax, reach, (-_STRIP, style.UNIT[1])), aspect="auto")
    ax.set_box_aspect((style.UNIT[1] + _STRIP) / (style.UNIT[1] - style.UNIT[0]))
    ax.yaxis.set_major_locator(_SharesOnly(ax))
    for model, look in zip(models, looks, strict=True):
        _draw_histogram(ax, model, _along(ax, reach, np.linspace(0, 1, _BARS + 1)), look["color"])
    return style.finish(ax, "Predicted probability of the positive class", "Observed share of positives", "upper left")


class _SharesOnly(Locator):
    """Ticks like those of the other axis, but none beside the histogram."""

    def __init__(self, ax: Axes) -> None:
        self.ax = ax

    def __call__(self) -> list[float]:
        low, high = self.ax.get_ylim()
        return [tick for tick in self.ax.xaxis.get_major_locator().tick_values(max(low, 0), high) if tick >= 0]


def _risk_at(model: Series, level: float) -> float:
    curve = BlockedTally(model.engine.ordering().tally)
    return float(scores_reaching(curve, model.dataset.spec.probabilities, level * curve.totals.sum(axis=0)[None])[0, 0])


def _along(ax: Axes, reach: float, shares: ArrayLike) -> Floats:
    """The risks at these shares of the way from 0 to `reach`, on the axes' scale."""
    scale = ax.xaxis.get_transform()
    return np.asarray(scale.inverted().transform(scale.transform(np.array([reach])) * shares))


def _draw_smooth(ax: Axes, model: Series, curve: SmoothCurve, simultaneous: bool, look: dict[str, Any]) -> None:
    risks, label = expit(curve.logits), model.headline("ICI", metric("ici", knots=curve.spline.size))
    ax.plot(risks, curve.heights(curve.logits), label=label, **look)
    if model.settings is not None:
        low, high = curve.band(curve.logits, model.settings.level, simultaneous)
        ax.fill_between(risks, low, high, color=look["color"], **style.SHADE)


def _draw_histogram(ax: Axes, model: Series, edges: Floats, colour: str) -> None:
    tally = model.engine.ordering().tally
    risks = np.minimum(model.dataset.spec.probabilities(tally.scores), edges[-1])
    weights = np.histogram(risks, edges, weights=tally.positive + tally.negative)[0]
    look: dict[str, Any] = {"color": colour, "transform": ax.get_xaxis_transform(), "linewidth": 0}
    ax.stairs(0.75 * _STRIP * weights / weights.max(), edges, fill=True, alpha=0.45, **look)
