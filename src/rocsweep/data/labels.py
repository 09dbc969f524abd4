"""Class labels and group keys: their codes, and which label is positive."""

from collections.abc import Collection, Hashable, Set
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn, TypeAlias, cast

import numpy as np

from rocsweep.arrays import Array, Mask
from rocsweep.data.column import Column, listed, require_vector
from rocsweep.data.factorize import factorize_numbers, look_up
from rocsweep.data.objects import is_missing
from rocsweep.kernels import checks

PosLabel: TypeAlias = Hashable | Collection[Hashable] | None

VOID_ADVICE = (
    "If a label, such as 255 or -100, marks rows to ignore, remove those rows, or pass it to evaluate as ignore_label."
)
SOFT_ADVICE = "If they are soft labels, give each row once for each class, with its share as the sample_weight."
ARGMAX_ADVICE = (
    "Pass one label for each row. For scores or one-hot rows that is classes[matrix.argmax(axis=1)], where "
    "classes is an array of the columns' labels."
)
_USUAL_VOIDS = {255, -100}


class Encoded(NamedTuple):
    """The distinct values of a column in sorted or declared order, and each row's index among them."""

    codes: Array
    classes: Array


def encode(column: Column) -> Encoded:
    """Encode a vector of labels or keys."""
    require_vector(column).refuse_missing()
    codes, classes = factorize_numbers(column.values)
    if column.categories is None:
        return Encoded(codes, classes)
    if column.ordered:
        return Encoded(codes, column.categories[classes])
    try:
        classes, ranks = np.unique(column.categories[classes], return_inverse=True)
    except TypeError as error:
        raise TypeError(f"{column.name} must hold values that can be sorted, but {error}.") from None
    in_order = (ranks[1:] > ranks[:-1]).all()
    return Encoded(codes if in_order else look_up(ranks.astype(np.int32), codes), classes)


def looks_continuous(classes: Array) -> bool:
    return classes.dtype.kind == "f" and bool((classes != np.floor(classes)).any() or np.isinf(classes).any())


def refuse_soft_labels(name: str, classes: Array) -> None:
    if looks_continuous(classes):
        raise ValueError(
            f"{name} must hold class labels, but holds continuous values {listed(classes, 4)}. "
            f"Are the labels and the scores the wrong way round? {SOFT_ADVICE}"
        )


def is_label_set(pos_label: PosLabel) -> bool:
    return isinstance(pos_label, Set | list | tuple) or (isinstance(pos_label, np.ndarray) and pos_label.ndim > 0)


def check_pos_label(pos_label: Any) -> PosLabel:
    """`pos_label`, with a tensor or an array of no axes as its value."""
    if getattr(pos_label, "ndim", None) == 0 and not isinstance(pos_label, np.generic):
        pos_label = pos_label.item()
    for label in pos_label if is_label_set(pos_label) else [pos_label]:
        if label is not None and (not isinstance(label, Hashable) or is_missing(label)):
            raise TypeError(f"pos_label must be a label or a set of labels, but is {pos_label!r}.")
    return cast(PosLabel, pos_label)


@dataclass(slots=True)
class BinaryLabels:
    """Labels of two classes. Each block is checked as it is marked, so that it is read from memory once."""

    column: Column
    pos_label: PosLabel
    positive: Any  # as it stands in `column.values`; None if it cannot occur there
    negative: Any
    against_rest: bool = False  # whether any other class may stand beside `negative`
    whole: Column | None = None  # what `column` is a part of, for messages

    def mask(self, block: slice) -> Mask:
        """Which rows of `block` are positive."""
        values = self.column.values[block]
        if self.positive is True:
            return values
        marks = np.empty(len(values), bool)
        positive = self.negative if self.positive is None else self.positive
        if checks.mark_positives(values, positive, self.negative, marks):
            return marks if self.positive is not None else ~marks
        if not self.against_rest or looks_continuous(values):
            _raise_not_binary(self.whole or self.column, self.pos_label)
        return marks

    def take(self, rows: Array | slice) -> "BinaryLabels":
        part, whole = self.column.take(rows), self.whole or self.column
        return BinaryLabels(part, self.pos_label, self.positive, self.negative, self.against_rest, whole)


def read_binary_labels(column: Column, pos_label: PosLabel, *, against_rest: bool = False) -> BinaryLabels:
    """Settle the positive class: `pos_label`, a set of labels, or by default 1 beside 0 or -1.

    A third label is an error, unless `pos_label` is a set or is given and taken `against_rest`.
    """
    values = require_vector(column, "This metric is for two classes: pass one column of labels.").values
    if pos_label is None and values.dtype == bool:
        return BinaryLabels(column, None, True, False)
    if type(pos_label) not in (type(None), int, str):
        pos_label = check_pos_label(pos_label)
    if is_label_set(pos_label):
        return BinaryLabels(Column(column.name, _among(column, pos_label)), pos_label, True, False)
    if len(values) == 0:
        return BinaryLabels(column, pos_label, None, values.dtype.type(0))
    stored = values[0], values[checks.first_other(values)]
    if column.categories is None:
        first, second = stored[0].item(), stored[1].item()
    else:
        first, second = column.categories[list(stored)].tolist()
    wanted = 1 if pos_label is None else pos_label
    against_rest = against_rest and pos_label is not None
    if against_rest and wanted not in (first, second):
        marks = _among(column, {pos_label})
        if first != second and not marks.any():
            _raise_not_binary(column, pos_label, against_rest=True)
        return BinaryLabels(Column(column.name, marks), pos_label, True, False)
    if first == wanted:
        positive, negative, other_label = stored[0], stored[1], second
    elif second == wanted:
        positive, negative, other_label = stored[1], stored[0], first
    elif first == second:
        positive, negative, other_label = None, stored[0], first
    else:
        _raise_not_binary(column, pos_label)
    if pos_label is None and other_label not in (0, -1, 1):
        _raise_not_binary(column, pos_label)
    if positive is not None and values.dtype == bool and positive:
        positive = True
    return BinaryLabels(column, pos_label, positive, negative, against_rest)


def _among(column: Column, members: Any) -> Mask:
    if len(members) == 0:
        raise ValueError("pos_label must name at least one label, but is empty.")
    codes, classes = encode(column)
    if len(classes) > 2 and looks_continuous(classes):
        _raise_not_binary(column, members)
    wanted = set(members)
    return look_up(np.array([label in wanted for label in classes.tolist()], bool), codes)


def _raise_not_binary(column: Column, pos_label: PosLabel, *, against_rest: bool = False) -> NoReturn:
    name, classes = column.name, encode(column).classes
    if len(classes) > 2 or pos_label is None:
        refuse_soft_labels(name, classes)
    has_void = not _USUAL_VOIDS.isdisjoint(classes.tolist())
    if len(classes) > 2 and not against_rest:
        fix = "Otherwise give a score column for each class, or pass as labels whether each row is positive."
        if not has_void:
            fix += " evaluate also takes the set of positive labels as pos_label."
        raise ValueError(f"{name} must hold two classes, but holds {listed(classes)}. {VOID_ADVICE} {fix}")
    if pos_label is None:
        raise ValueError(
            f"{name} holds the labels {listed(classes)}, so pos_label must say which is positive. It can be left "
            f"out for 0 and 1, -1 and 1, or booleans.{f' {VOID_ADVICE}' if has_void else ''}"
        )
    raise ValueError(f"pos_label={pos_label!r} is not a valid label: it must be one of {listed(classes)} in {name}.")
