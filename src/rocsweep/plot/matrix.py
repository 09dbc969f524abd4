"""The confusion matrix as a picture."""

from collections.abc import Mapping
from typing import Any, Literal, Unpack

import numpy as np
from matplotlib.axes import Axes

from rocsweep.api.reporting import make_report
from rocsweep.arrays import Data
from rocsweep.data import options as checks
from rocsweep.data.containers import read
from rocsweep.data.dataset import Dataset
from rocsweep.data.labels import is_label_set
from rocsweep.engines.memory import MemoryEngine
from rocsweep.plot import style
from rocsweep.plot.models import DataOptions, Models, read_named
from rocsweep.results.confusion import ConfusionMatrix
from rocsweep.results.display import cell
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.sums import ignore_float_errors

_MOST_WRITTEN = 15  # classes whose cells have room for a number
_MOST_TICKS = 40
_AXIS_OF = {"true": 1, "pred": 0, "all": None}
_SHARE_OF = {"true": "the true class", "pred": "the predicted class", "all": "all rows"}


def confusion(
    y_true: Data | ConfusionMatrix,
    y_score: Data | None = None,
    *,
    ax: Any = None,
    normalize: Literal["true", "pred", "all"] = "true",
    **options: Unpack[DataOptions],
) -> Any:
    """The counts at the threshold, with true classes down and predicted ones across.

    Each cell is shaded by its share of the true class, so that a rare class is not washed out; `normalize` chooses
    another whole. Text or integers with no threshold are taken as predicted classes, and a report's `confusion` may
    be passed on its own. Several models take one axes each, and give an array of them.
    """
    checks.one_of("normalize", normalize, _AXIS_OF)
    if unknown := sorted(options.keys() - DataOptions.__annotations__.keys()):
        raise TypeError(f"confusion has no keyword {unknown[0]!r}.")
    if isinstance(y_true, ConfusionMatrix):
        if unused := [*["y_score"] * (y_score is not None), *options]:
            raise TypeError(f"{unused[0]} cannot change a matrix that is already counted. Pass the labels and scores.")
        matrices: list[tuple[str | None, ConfusionMatrix]] = [(None, y_true)]
    elif y_score is None:
        raise TypeError("y_score must hold the predictions, unless y_true is a ConfusionMatrix, but is None.")
    elif isinstance(y_score, Models):
        matrices = [(model.name, _count(model.dataset)) for model in y_score]
    else:
        if options.get("threshold") is None and _are_classes(y_score):
            options.setdefault("score_type", "label")
        matrices = [(name, _count(dataset)) for name, dataset in read_named(y_true, y_score, options)]
    side = float(np.clip(2.5 + 0.55 * len(matrices[0][1].labels), 4, 10))
    panels = style.panels(ax, len(matrices), (side + 0.6, side))
    for panel, (name, matrix) in zip(panels, matrices, strict=True):
        _draw(panel, matrix, normalize)
        panel.set_title(name or "")
    return panels[0] if len(panels) == 1 else panels


def _are_classes(y_score: Data) -> bool:
    if isinstance(y_score, Mapping):
        return all(map(_are_classes, y_score.values()))
    values = read(y_score, "y_score", allow_missing=True).values
    return values.ndim == 1 and values.dtype.kind != "f"


def _count(dataset: Dataset) -> ConfusionMatrix:
    report = make_report(MemoryEngine(dataset), ConfusionCounts._fields)
    if report.confusion is None:
        raise ValueError(f"A confusion matrix of {len(report.labels):,} classes is too large to draw. Merge some.")
    if report.labels is not None or report.pos_label is None:
        return report.confusion
    positive = " or ".join(map(str, report.pos_label if is_label_set(report.pos_label) else [report.pos_label]))
    return ConfusionMatrix(
        np.array([f"not {positive}" if " or " not in positive else "other", positive]), report.confusion.matrix
    )


def _draw(ax: Axes, confusion: ConfusionMatrix, normalize: str) -> None:
    matrix, size = confusion.matrix, len(confusion.labels)
    with ignore_float_errors():
        shares = matrix / matrix.sum(axis=_AXIS_OF[normalize], keepdims=True)
    edges = np.arange(size + 1) - 0.5
    mesh = ax.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1, rasterized=size > _MOST_WRITTEN)
    if size <= _MOST_WRITTEN:
        for (row, column), share in np.ndenumerate(shares):
            text = cell(matrix[row, column]) + (f"\n{style.percent(share)}" if share == share else "")
            colour = "white" if share > 0.6 else "black"
            ax.text(column, row, text, ha="center", va="center", color=colour, size="medium" if size < 6 else "x-small")
    ticks = range(0, size, -(-size // _MOST_TICKS))
    names = [style.plain(confusion.labels[i]) for i in ticks]
    slanted: dict[str, Any] = {"rotation": 45, "ha": "right"} if max(map(len, names)) * len(names) > 36 else {}
    ax.set_xticks(ticks, names, **slanted)
    ax.set_yticks(ticks, names)
    ax.set(xlabel="Predicted class", ylabel="True class", ylim=(edges[-1], edges[0]))
    ax.figure.colorbar(mesh, cax=ax.inset_axes((1.04, 0, 0.04, 1)), label=f"Share of {_SHARE_OF[normalize]}")
