"""Which labels are positive and which are negative."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array
from rocsweep.cli.reading.cells import require_few_classes
from rocsweep.cli.reading.labels import class_of
from rocsweep.data.column import Column, listed
from rocsweep.data.factorize import look_up
from rocsweep.data.labels import encode

_MOST_SLIPS = 100  # rows; a commoner label is easy to find, and counting the lines up to it takes time
_DECIMAL = re.compile(r"-?\d*[.,]\d*[1-9]\d*(e-?\d+)?")
_ABOUT_THE_REST = (
    " All the others count as negative, so if a label marks rows to ignore, as 255 or 'unknown' may, empty its cells "
    "and pass --drop-missing."
)


class Classes(NamedTuple):
    column: str
    positive: Array
    negative: Array
    pos_label: Any  # for `ReadOptions`
    rarest: str = ""  # with more than two labels, one may be a slip that would pass for a negative

    def statement(self) -> str:
        sides = [listed(side, 12)[1:-1] or "none in these rows" for side in (self.positive, self.negative)]
        return f"Labels in {self.column!r}. Positive: {sides[0]}. Negative: {sides[1]}.{self.rarest}"


def settle_classes(truth: Column, positive: Sequence[str], place: Callable[[int], str]) -> Classes:
    """Those named by `--positive`, or else 1 beside 0 or -1. The positive class is never guessed."""
    found = _classes_of(truth)
    labels = found.tolist()
    if not positive and _are_scores([str(label) for label in labels[:3]]):
        raise ValueError(
            f"--truth must name a column of labels, but {truth.name!r} holds {listed(found, 4)}. Are --truth and "
            "--score the wrong way round? If they are soft labels, give each row once for each class, with its share "
            "as the --weight."
        )
    rarest = _about_rarest(truth, place) if len(labels) > 2 else ""
    if not positive:
        if not (set(labels) <= {0, 1} or set(labels) <= {-1, 1}):
            raise ValueError(
                f"Column {truth.name!r} holds the labels {listed(found)}, so --positive must say which of them "
                f"{'is' if len(labels) <= 2 else 'are'} positive.{_ABOUT_THE_REST * (len(labels) > 2)}{rarest}"
            )
        return Classes(truth.name, found[found == 1], found[found != 1], None)
    meanings = _meanings(found)
    for text in positive:
        if class_of(text) not in meanings:
            raise ValueError(
                f"--positive {text!r} is not a label in column {truth.name!r}, which holds {listed(found)}."
            )
    wanted = set(map(class_of, positive))
    marks = np.array([meaning in wanted for meaning in meanings])
    return Classes(truth.name, found[marks], found[~marks], set(found[marks].tolist()), rarest)


def _are_scores(labels: Sequence[str]) -> bool:
    """Two decimals may be the names of classes, as 1.5 and 2.5 are, unless both could be probabilities."""
    if len(labels) > 2:
        return all(map(_DECIMAL.fullmatch, labels[1:3]))
    return all(_DECIMAL.fullmatch(label) and label.lstrip("0")[0] in ".," for label in labels)


def _about_rarest(truth: Column, place: Callable[[int], str]) -> str:
    codes, found = encode(truth)
    rows = np.bincount(codes, minlength=len(found))
    code = int(rows.argmin())
    where = f", first at {place(int((codes == code).argmax()))}" if rows[code] <= _MOST_SLIPS else ""
    return f" The rarest label is {found.tolist()[code]!r}, in {rows[code]:,} of {len(codes):,} rows{where}."


def checked_predictions(predicted: Column, truth: Column) -> Column:
    """Predicted classes: true labels, or else 0 and 1 as flags. Any other would count as negative, however meant."""
    known, (codes, found) = _meanings(_classes_of(truth)), encode(predicted)
    meanings = _meanings(_classes_of(predicted))
    strange = ~np.array([meaning in known for meaning in meanings])
    if strange.any() and set(meanings) <= {0, 1}:
        return Column(predicted.name, look_up(np.array(meanings, np.int64), codes))
    if strange.sum() > (len(known) == 1):  # rows of one class say nothing of the other's name
        raise ValueError(
            f"With --score-type label, column {predicted.name!r} must hold 0 and 1 or the labels of "
            f"{truth.name!r}, but holds {listed(found[strange], 4)}."
        )
    return predicted


def _classes_of(column: Column) -> Array:
    classes = encode(column).classes
    require_few_classes(column.name, len(classes))
    return classes


def _meanings(labels: Array) -> list[Any]:
    return [class_of(str(label)) for label in labels.tolist()]
