"""The options that say how to read the data."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from rocsweep.arrays import Array, Data
from rocsweep.data import options
from rocsweep.data.column import listed, require_vector
from rocsweep.data.containers import read
from rocsweep.data.labels import PosLabel, check_pos_label, encode, is_label_set
from rocsweep.data.score_spec import ScoreType, check_threshold
from rocsweep.data.shapes import Task

Average = Literal["macro", "weighted", "micro", "samples"]
Missing = Literal["raise", "drop"]
Undefined = Literal["nan", "skip"]
_SCORE_TYPES, _MISSING, _AVERAGES, _UNDEFINED, _TASKS = map(get_args, (ScoreType, Missing, Average, Undefined, Task))


@dataclass(frozen=True, eq=False)
class ReadOptions:
    pos_label: PosLabel = None
    higher_is_positive: bool = True
    score_type: ScoreType = "auto"
    threshold: Any = None
    labels: Array | None = None
    missing: Missing = "raise"
    average: Average = "macro"
    task: Task | None = None
    ignore_label: frozenset[Any] = frozenset()
    undefined: Undefined = "nan"
    with_intervals: bool = True  # without them, nothing need remember which sample a row came from

    @classmethod
    def checked(
        cls,
        *,
        pos_label: Any = None,
        higher_is_positive: bool = True,
        score_type: ScoreType = "auto",
        threshold: Any = None,
        labels: Data | None = None,
        missing: Missing = "raise",
        average: Average = "macro",
        task: Task | None = None,
        ignore_label: Any = None,
        undefined: Undefined = "nan",
        with_intervals: bool = True,
    ) -> "ReadOptions":
        """A copy that the caller can no longer change."""
        if pos_label is not None and is_label_set(pos_label := check_pos_label(pos_label)):
            pos_label = frozenset(map(_as_python, pos_label))
            if not pos_label:
                raise ValueError("pos_label must name at least one label, but is empty.")
        if average == "samples" and task != "multilabel":
            raise ValueError(
                'average="samples" is the mean over rows of several labels, so it needs task="multilabel".'
            )
        return cls(
            _as_python(pos_label),
            options.flag("higher_is_positive", higher_is_positive),
            options.one_of("score_type", score_type, _SCORE_TYPES),
            None if threshold is None else check_threshold(threshold),
            None if labels is None else _read_labels(labels),
            options.one_of("missing", missing, _MISSING),
            options.one_of("average", average, _AVERAGES),
            None if task is None else options.one_of("task", task, _TASKS),
            frozenset() if ignore_label is None else _ignored(ignore_label, pos_label),
            options.one_of("undefined", undefined, _UNDEFINED),
            with_intervals,
        )

    @property
    def positives(self) -> frozenset[Any]:
        label = self.pos_label
        return label if isinstance(label, frozenset) else frozenset([1 if label is None else label])


def _ignored(given: Any, pos_label: Any) -> frozenset[Any]:
    try:
        given = check_pos_label(given)
    except TypeError:
        raise TypeError(
            f'ignore_label must be a label or a set of labels, but is {given!r}. For NaN, pass missing="drop".'
        ) from None
    labels = frozenset(map(_as_python, given if is_label_set(given) else [given]))
    if pos_label is not None and (both := labels & (pos_label if isinstance(pos_label, frozenset) else {pos_label})):
        raise ValueError(f"ignore_label and pos_label must differ, but both hold {min(both)!r}.")
    return labels


def _read_labels(labels: Data) -> Array:
    column = require_vector(read(labels, "labels"), "Pass a flat list of labels.")
    if not len(column):
        raise ValueError("labels must name at least one class, but is empty. Pass None for all the classes.")
    if len(encode(column).classes) != len(column):
        raise ValueError(f"labels must name each class once, but is {listed(column.decoded())}.")
    return column.decoded().copy()


def _as_python(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label
