"""Colours, legends and axes, so that every plot looks alike and none changes Matplotlib's global settings."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rocsweep.arrays import Array
from rocsweep.results.display import key
from rocsweep.results.estimate import Estimate

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness. Yellow is too pale for lines.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", "--", "-.", ":")
NEGATIVE, POSITIVE = "#3B3B3B", COLOURS[4]  # unlike the first models' colours, which may be in the next panel
GREY = "#666666"
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 1, "linestyle": (0, (4, 3)), "zorder": 1.5}
DOTTED: dict[str, Any] = GUIDE | {"linestyle": ":"}
POINT: dict[str, Any] = {"marker": "o", "linestyle": "", "markersize": 7, "markeredgecolor": "white", "zorder": 4}
SHADE: dict[str, Any] = {"alpha": 0.18, "linewidth": 0}
UNIT = (-0.02, 1.02)  # a curve that runs along an edge stays in sight
SQUARE, WIDE = (5.0, 5.0), (6.4, 4.4)

_SERIES = "_rocsweep_series"
_LONGEST_NAME = 48


def plain(name: Any) -> str:
    """A user's name or label, such that Matplotlib shows it as written.

    It would read $...$ as mathematics, and leave a name that starts with an underscore out of the legend.
    """
    text = key(name)
    text = text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME // 2]}…{text[1 - _LONGEST_NAME // 2 :]}"
    return "\u200b" * text.startswith("_") + text.replace("$", r"\$")


def percent(share: float) -> str:
    """With enough digits that a share is never shown as 0% or 100% when it is not."""
    digits = 1
    while digits < 9 and 0 < min(share, 1 - share) < 10 ** -(digits + 2):
        digits += 1
    return f"{100 * share:.{digits}f}".rstrip("0").rstrip(".") + "%"


def figure_text(estimate: Estimate[Any]) -> str:
    """Such as 0.812, or 0.812 [0.790, 0.834]."""
    if estimate.value != estimate.value:
        return "undefined"
    # A value close to 0 or 1 keeps two digits of its distance from there.
    gap = min(abs(estimate.value), abs(1 - estimate.value))
    digits = int(np.clip(1 - np.floor(np.log10(gap)), 3, 7)) if gap > 1e-9 else 3
    value, low, high = (f"{number:.{digits}f}" for number in (estimate.value, estimate.low, estimate.high))
    return f"{value} [{low}, {high}]" if estimate.low == estimate.low else value


def panels(ax: Any, count: int, size: tuple[float, float], columns: int = 2) -> Array:
    """`count` axes: those given, or else those of a new figure, each of about `size` inches."""
    if ax is None:
        from matplotlib import pyplot  # only now, since it chooses a backend

        columns = min(columns, count)
        rows = -(-count // columns)
        figure = pyplot.figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        ax = [figure.add_subplot(rows, columns, i + 1) for i in range(count)]
    given = np.ravel(np.array(ax, object))
    if not all(isinstance(one, Axes) for one in given):
        raise TypeError(f"ax must be Matplotlib axes, as from pyplot.subplots(), but is {ax!r}.")
    if len(given) != count:
        raise ValueError(
            f"ax must hold {count} axes for this plot, but holds {len(given)}. Leave it out for a new figure."
        )
    return given


def axes(ax: Axes | None, size: tuple[float, float] = SQUARE) -> Axes:
    chosen: Axes = panels(ax, 1, size)[0]
    return chosen


def next_look(ax: Axes) -> dict[str, Any]:
    """The colour and dashes of the next series, so that a second call on the same axes carries on from the first."""
    number = getattr(ax.patch, _SERIES, 0)  # the background is made anew when the axes are cleared
    setattr(ax.patch, _SERIES, number + 1)
    return look(number)


def look(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number // len(COLOURS) % len(DASHES)]}


def finish(ax: Axes, x_label: str, y_label: str, legend: Any = "best") -> Axes:
    """Label the axes, and list each label once in a legend at `legend`, with the black and grey keys last."""
    ax.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(True, color="#ececec", linewidth=0.8)
    entries: dict[str, Any] = {}
    for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
        entries.setdefault(label, handle)
    labels = sorted(entries, key=lambda label: str(getattr(entries[label], "get_color", str)()) in ("black", GREY))
    if legend and labels:
        ax.legend([entries[label] for label in labels], labels, loc=legend, fontsize="small", edgecolor="none")
    return ax


def finish_square(ax: Axes, x_label: str, y_label: str, legend: Any) -> Axes:
    """For two shares from 0 to 1."""
    ax.set(xlim=UNIT, ylim=UNIT, aspect="equal")
    return finish(ax, x_label, y_label, legend)
