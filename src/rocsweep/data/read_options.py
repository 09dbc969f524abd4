"""The options that say how to read the data."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from rocsweep.arrays import Array, Data
from rocsweep.data import options
from rocsweep.data.batch import Missing
from rocsweep.data.column import listed, require_vector
from rocsweep.data.containers import read
from rocsweep.data.labels import PosLabel, check_pos_label, encode, is_label_set
from rocsweep.data.score_spec import ScoreType, check_threshold

Average = Literal["macro", "weighted", "micro"]
_SCORE_TYPES, _MISSING, _AVERAGES = map(get_args, (ScoreType, Missing, Average))


@dataclass(frozen=True, eq=False)
class ReadOptions:
    pos_label: PosLabel = None
    higher_is_positive: bool = True
    score_type: ScoreType = "auto"
    threshold: Any = None
    labels: Array | None = None
    missing: Missing = "raise"
    average: Average = "macro"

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
    ) -> "ReadOptions":
        """A copy that the caller can no longer change."""
        if pos_label is not None and is_label_set(pos_label := check_pos_label(pos_label)):
            pos_label = frozenset(map(_as_python, pos_label))
            if not pos_label:
                raise ValueError("pos_label must name at least one label, but is empty.")
        return cls(
            _as_python(pos_label),
            options.flag("higher_is_positive", higher_is_positive),
            options.one_of("score_type", score_type, _SCORE_TYPES),
            None if threshold is None else check_threshold(threshold),
            None if labels is None else _read_labels(labels),
            options.one_of("missing", missing, _MISSING),
            options.one_of("average", average, _AVERAGES),
        )

    @property
    def positives(self) -> frozenset[Any]:
        label = self.pos_label
        return label if isinstance(label, frozenset) else frozenset([1 if label is None else label])


def _read_labels(labels: Data) -> Array:
    column = require_vector(read(labels, "labels"), "Pass a flat list of labels.")
    if not len(column):
        raise ValueError("labels must name at least one class, but is empty. Pass None for all the classes.")
    if len(encode(column).classes) != len(column):
        raise ValueError(f"labels must name each class once, but is {listed(column.decoded())}.")
    return column.decoded().copy()


def _as_python(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label
