"""A legend that lists each label once, and keeps clear of the data."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.path import Path

FIRST_SIZE = "_rocsweep_size"  # of a figure that was made here, and so may grow to hold a legend

_CORNERS = ("lower right", "upper right", "upper left", "lower left", "center right", "center left", "lower center")
_MOST_INSIDE = 8  # entries
_MOST_IN_COLUMN = 22
_LABEL_WIDTH = 0.7  # inches, for the y axis, which the layout does not count beside square axes


def place(ax: Axes, preferred: str, last_colours: tuple[str, ...]) -> None:
    """In a free corner, trying the `preferred` one first, or else outside. Keys in the `last_colours` come last."""
    entries: dict[str, Any] = {}
    for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
        entries.setdefault(label, handle)
    labels = sorted(entries, key=lambda label: str(getattr(entries[label], "get_color", str)()) in last_colours)
    if not labels:
        return

    def draw(**where: Any) -> Legend:
        return ax.legend([entries[label] for label in labels], labels, fontsize="small", edgecolor="none", **where)

    legend = draw(loc=preferred)
    if len(labels) <= _MOST_INSIDE and _moved_to_free_corner(ax, legend, preferred):
        return
    figure: Any = ax.figure
    if figure.get_layout_engine() is None:  # nothing would make space outside, and the legend would be cut off
        legend.set_loc("best")
        return
    size = getattr(figure, FIRST_SIZE, None)
    if size is not None and len(figure.axes) == 1:
        legend = draw(loc="center left", bbox_to_anchor=(1.02, 0.5), ncols=-(-len(labels) // _MOST_IN_COLUMN))
        ax.set_anchor("E")  # beside square axes, the layout otherwise leaves too narrow a margin
        figure.set_figwidth(size[0] + _LABEL_WIDTH + legend.get_window_extent().width / figure.dpi)
        return
    columns = max(int(1.1 * ax.bbox.width / legend.get_window_extent().width), 1)
    legend = draw(loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=4.5, ncols=columns)
    ax.set_anchor("S")
    if size is not None:
        needed = size[1] + figure.axes[0].get_gridspec().nrows * legend.get_window_extent().height / figure.dpi
        figure.set_figheight(max(needed, figure.get_figheight()))


def _moved_to_free_corner(ax: Axes, legend: Legend, preferred: str) -> bool:
    ax.autoscale_view()
    ax.apply_aspect()
    drawn = _drawn_paths(ax)
    for corner in dict.fromkeys([preferred, *_CORNERS]):
        legend.set_loc(corner)  # type: ignore[arg-type]
        box = legend.get_window_extent().padded(2)
        if box.width < ax.bbox.width and not any(path.intersects_bbox(box, filled=False) for path in drawn):
            return True
    return False


def _drawn_paths(ax: Axes) -> list[Path]:
    """The data, in pixels. Guides lie behind the rest, and a legend may cover them."""
    shown: list[Any] = [one for one in (*ax.lines, *ax.patches) if not isinstance(one, Line2D) or one.get_zorder() >= 2]
    paths = [one.get_transform().transform_path(one.get_path()) for one in shown]
    paths += [one.get_transform().transform_path(path) for one in ax.collections for path in one.get_paths()]
    paths += [Path(text.get_window_extent().corners()) for text in ax.texts]
    finite = (points[np.isfinite(points).all(axis=1)] for points in (np.asarray(path.vertices) for path in paths))
    return [Path(np.vstack([points, points[-1:]])) for points in finite if len(points)]
