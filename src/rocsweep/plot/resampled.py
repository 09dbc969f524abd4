"""The replicates behind a bootstrap interval."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rocsweep.data import options as checks
from rocsweep.plot import style
from rocsweep.plot.distributions import MAX_BINS
from rocsweep.results.comparison import Comparison
from rocsweep.results.estimate import Estimate

Resampled = Estimate[Any] | Comparison


def replicates(result: Resampled | Mapping[Any, Resampled], *, ax: Axes | None = None, bins: int = 40) -> Axes:
    """A histogram of bootstrap replicates, with the value as a line and the interval as a bar.

    Parameters
    ----------
    result : Estimate, Comparison or a mapping of names to them
        From `bootstrap` or `compare`. Undefined replicates are left out, and counted in the legend.
    ax : Axes, optional
        Where to draw; by default in a new figure.
    bins : int
        How many bins the histogram has.

    Returns
    -------
    Axes
    """
    bins = checks.whole_number("bins", bins, 1, MAX_BINS)
    named = {style.plain(k): v for k, v in result.items()} if isinstance(result, Mapping) else {"": result}
    if not named:
        raise ValueError("result must name at least one model, but is an empty mapping.")
    drawn = {name: _finite_replicates(one) for name, one in named.items()}
    edges = np.histogram_bin_edges(np.concatenate(list(drawn.values())), bins)
    shares = {name: np.histogram(values, edges)[0] / max(len(values), 1) for name, values in drawn.items()}
    top = max(heights.max() for heights in shares.values()) or 1.0
    ax, x_labels = style.axes(ax, style.WIDE), []
    for number, (name, one) in enumerate(named.items()):
        colour, is_difference = style.next_look(ax)["color"], isinstance(one, Comparison)
        value = one.difference if isinstance(one, Comparison) else one.value
        label = f"{name}: " * bool(name) + style.figure_text(Estimate(value, one.low, one.high, np.nan, None, 0))
        if lost := np.size(one.replicates) - len(drawn[name]):  # type: ignore[arg-type]
            label += f", {lost:,} undefined"
        ax.stairs(shares[name], edges, fill=True, color=colour, **style.SHADE)
        ax.stairs(shares[name], edges, color=colour, linewidth=1.2, label=label)
        height = top * (1.06 + 0.05 * number)
        ax.plot([value, value], [0, height], color=colour, linewidth=1)
        ax.plot([one.low, one.high], [height, height], color=colour, linewidth=2, marker="|", markersize=9)
        if is_difference:
            ax.axvline(0, label="No difference", **style.GUIDE)
        x_labels.append("Difference in " * is_difference + style.plain(one.metric))
    ax.set(ylim=(0, top * (1.2 + 0.14 * len(named))))
    return style.finish(ax, ", ".join(dict.fromkeys(x_labels)), "Share of the replicates", "upper right")


def _finite_replicates(result: Any) -> Any:
    if not isinstance(result, Estimate | Comparison):
        raise TypeError(f"result must come from rocsweep.bootstrap or compare, but is a {type(result).__name__}.")
    if result.replicates is None:
        raise ValueError(
            f"result must have replicates, but its {result.metric} has none, since its method is {result.method!r}. "
            'Get it from rocsweep.bootstrap(..., method="bca") or compare(..., method="bootstrap").'
        )
    return result.replicates[np.isfinite(result.replicates)]
