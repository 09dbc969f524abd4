"""The confusion matrix as a picture."""

from collections.abc import Mapping
from typing import Any, Literal, Unpack

import numpy as np
from matplotlib.axes import Axes

from rocsweep.api.inputs import KEYS, Accumulated, Scores
from rocsweep.api.reporting import make_report
from rocsweep.arrays import Data
from rocsweep.data import options as checks
from rocsweep.data.containers import read
from rocsweep.data.labels import is_label_set
from rocsweep.data.tables import UnreadColumns, with_columns
from rocsweep.engines.memory import MemoryEngine
from rocsweep.plot import style
from rocsweep.plot.models import DataOptions, Series, read_parts
from rocsweep.results.confusion import ConfusionMatrix
from rocsweep.results.display import cell
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.sums import ignore_float_errors

_MOST_WRITTEN = 15  # classes whose cells are large enough for a number
_MOST_TICKS = 40
_AXIS_OF = {"true": 1, "pred": 0, "all": None}
_SHARE_OF = {"true": "the true class", "pred": "the predicted class", "all": "all rows"}


def confusion(
    y_true: Data | Accumulated | ConfusionMatrix,
    y_score: Scores | None = None,
    *,
    ax: Any = None,
    normalize: Literal["true", "pred", "all"] = "true",
    **options: Unpack[DataOptions],
) -> Any:
    """The counts at the threshold, with true classes down and predicted ones across.

    Parameters
    ----------
    y_true : array-like or ConfusionMatrix
        The truth, or a report's `confusion` on its own.
    y_score : array-like or mapping, optional
        The scores, as in `evaluate`. Text or integers with no threshold are taken as predicted classes. Each model of
        a mapping, each group of `by` and each label of multilabel data gets a panel.
    ax : Axes or array of Axes, optional
        One for each panel; by default those of a new figure.
    normalize : {"true", "pred", "all"}
        Each cell is shaded by its share of the true class, so that a rare class is not washed out; or of the predicted
        class; or of all the rows.
    **options
        `by`, `data`, `task`, `ignore_label`, `labels`, `threshold`, `pos_label`, `higher_is_positive`, `score_type`,
        `sample_weight`, `counts` and `missing` say how the data is read, as in `evaluate`.

    Returns
    -------
    Axes, or an array of them if there are several panels
    """
    checks.one_of("normalize", normalize, _AXIS_OF)
    if unknown := sorted(options.keys() - DataOptions.__annotations__.keys()):
        raise TypeError(f"confusion has no keyword {unknown[0]!r}.")
    if isinstance(y_true, ConfusionMatrix):
        if unused := [*["y_score"] * (y_score is not None), *options]:
            raise TypeError(f"{unused[0]} cannot change a matrix that is already counted. Pass the labels and scores.")
        matrices: list[tuple[str | None, ConfusionMatrix]] = [(None, y_true)]
    else:
        matrices = [(model.name, _count(model.engine)) for model in _read(y_true, y_score, dict(options))]
    side = float(np.clip(2.5 + 0.55 * len(matrices[0][1].labels), 4, 10))
    panels = style.panels(ax, len(matrices), (side + 0.6, side), 2 if len(matrices) < 5 else 3 + (len(matrices) > 9))
    for panel, (name, matrix) in zip(panels, matrices, strict=True):
        _draw(panel, matrix, normalize)
        panel.set_title(name or "")
    return panels[0] if len(panels) == 1 else panels


def _read(y_true: Data | Accumulated, y_score: Scores | None, options: dict[str, Any]) -> list[Series]:
    options |= {"y_true": y_true, "y_score": y_score}
    if (data := options.pop("data", None)) is not None:
        named = {name: options[name] for name in ("y_true", "y_score", *KEYS) if options.get(name) is not None}
        options |= with_columns(data, named, options.get("task") in ("multiclass", "multilabel"))
    if options.get("threshold") is None and _are_classes(options["y_score"]):
        options.setdefault("score_type", "label")
    return read_parts(options.pop("y_true"), options.pop("y_score"), options, split=False)


def _are_classes(y_score: Any) -> bool:
    if isinstance(y_score, Mapping):
        return all(map(_are_classes, y_score.values()))
    if y_score is None or isinstance(y_score, UnreadColumns):
        return False
    values = read(y_score, "y_score", allow_missing=True).values
    return values.ndim == 1 and values.dtype.kind != "f"


def _count(engine: MemoryEngine) -> ConfusionMatrix:
    report = make_report(engine, ConfusionCounts._fields)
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
