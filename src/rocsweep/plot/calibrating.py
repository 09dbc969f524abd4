"""Whether the probabilities can be taken at face value."""

from typing import Literal, Unpack

import numpy as np
from matplotlib.axes import Axes

from rocsweep.api.bands import MAX_POINTS
from rocsweep.arrays import Data
from rocsweep.inference.curves import calibration_bins
from rocsweep.metrics.calibration_bins import Bins, read_bins, require_one_rule
from rocsweep.plot import style
from rocsweep.plot.models import Options, read_models


def calibration(
    y_true: Data,
    y_score: Data,
    *,
    ax: Axes | None = None,
    bins: Bins = 10,
    strategy: Literal["uniform", "quantile"] = "uniform",
    simultaneous: bool = False,
    **options: Unpack[Options],
) -> Axes:
    """The observed share of positives against the mean probability, in bins of equal width or of equal weight.

    The legend gives the Brier score. When all the risks are small, the axes close in on them.
    """
    require_one_rule(bins := read_bins("bins", bins, MAX_POINTS), strategy)
    models, ax = read_models(y_true, y_score, options, "brier"), style.axes(ax)
    for model in models:
        look, band = style.next_look(ax), model.band("calibration", simultaneous, bins=bins, strategy=strategy)
        points = band or calibration_bins(model.engine, bins, strategy)
        ax.plot(points.x, points.y, marker="o", markersize=5, label=model.headline("Brier", "brier"), **look)
        if band:
            ax.vlines(band.x, band.low, band.high, color=look["color"], linewidth=1.2)
    highest = max(ax.dataLim.max)
    ax.axline((0, 0), slope=1, label="Perfect calibration", **style.GUIDE)
    style.finish_square(ax, "Mean predicted probability of the positive class", "Observed share of positives", "best")
    if 0 < highest < 0.5:
        limits = np.array(style.UNIT) * 1.1 * highest
        ax.set(xlim=limits, ylim=limits)
    return ax
