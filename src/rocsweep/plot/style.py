"""Colours, legends and axes, so that every plot looks alike and none changes Matplotlib's global settings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rocsweep.arrays import Array
from rocsweep.plot import legends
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


def key_text(keys: Any, names: Sequence[Any] | None = None) -> str:
    """A key, or crossed keys. A number or a truth value says little on its own, so it gets its column's name."""
    parts = keys if isinstance(keys, tuple) else (keys,)
    if names is None or len(names) != len(parts):
        return ", ".join(map(plain, parts))
    named = zip(names, parts, strict=True)
    return ", ".join(plain(f"{name} = {one}" if isinstance(one, int | float) else one) for name, one in named)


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
        setattr(figure, legends.FIRST_SIZE, figure.get_size_inches())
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


def looks(ax: Axes, keys: Sequence[tuple[Any, ...]]) -> list[dict[str, Any]]:
    """The colour and dashes of each series. A second call on the same axes carries on from the first.

    Where the series' keys have several parts, such as a model and a group, dashes show one and colours the rest.
    """
    first = getattr(ax.patch, _SERIES, 0)  # the background is made anew when the axes are cleared
    for part in range(min(map(len, keys)) if first == 0 else 0):
        dashes, colours = (
            _numbered([one[part] for one in keys]),
            _numbered([one[:part] + one[part + 1 :] for one in keys]),
        )
        if 0 < max(dashes) < len(DASHES) and 0 < max(colours) < len(COLOURS):
            setattr(ax.patch, _SERIES, max(colours) + 1)
            return [{"color": COLOURS[c], "linestyle": DASHES[d]} for c, d in zip(colours, dashes, strict=True)]
    setattr(ax.patch, _SERIES, first + len(keys))
    return [look(first + number) for number in range(len(keys))]


def _numbered(keys: Sequence[Any]) -> list[int]:
    numbers: dict[Any, int] = {}
    return [numbers.setdefault(one, len(numbers)) for one in keys]


def next_look(ax: Axes) -> dict[str, Any]:
    return looks(ax, [()])[0]


def shade(series: int) -> dict[str, Any]:
    """Paler where many bands overlap, so that the curves still show through them."""
    return SHADE | {"alpha": SHADE["alpha"] * min(1, (3 / series) ** 0.75)}


def look(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number // len(COLOURS) % len(DASHES)]}


def finish(ax: Axes, x_label: str, y_label: str, legend: str | None = "upper right") -> Axes:
    """Label the axes, and add a legend, at `legend` if the data leaves that free. Set the limits first."""
    ax.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(True, color="#ececec", linewidth=0.8)
    if legend:
        legends.place(ax, legend, ("black", GREY))
    return ax


def finish_square(ax: Axes, x_label: str, y_label: str, legend: Any) -> Axes:
    """For two shares from 0 to 1."""
    ax.set(xlim=UNIT, ylim=UNIT, aspect="equal")
    return finish(ax, x_label, y_label, legend)
