"""Find the labels that a user typed among those of the file, and say in words how they were taken."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rocsweep.arrays import Array
from rocsweep.cli.reading.cells import require_few_classes
from rocsweep.cli.reading.labels import class_of
from rocsweep.cli.wording import quote
from rocsweep.data.column import Column, listed
from rocsweep.data.factorize import look_up
from rocsweep.data.labels import encode
from rocsweep.data.plan import positives_among

_MOST_SLIPS = 100  # rows; a commoner label is easy to find, and counting the lines up to it takes time
_MOST_LISTED = 12
_DECIMAL = re.compile(r"-?\d*[.,]\d*[1-9]\d*(e-?\d+)?")


class TrueLabels:
    """The labels in the column of truth. `place` says where a person finds a row."""

    def __init__(self, truth: Column, place: Callable[[int], str]) -> None:
        self.name, self._place = truth.name, place
        self._codes, self.found = encode(truth)
        require_few_classes(truth.name, len(self.found))
        self._by_meaning = dict(zip(_meanings(self.found), self.found.tolist(), strict=True))
        self._absent: dict[Any, str] = {}  # one spelling for each label that was typed, and that no row has

    def refuse_scores(self) -> None:
        """Decimals in a text file reach the library as text, which it would take for the names of classes."""
        if _are_scores(self.found):
            raise ValueError(
                f"--truth must name a column of labels, but {self.name!r} holds {listed(self.found, 4)}. Are --truth "
                "and --score the wrong way round? If they are soft labels, give each row once for each class, with "
                "its share as the --weight."
            )

    def present(self, option: str, text: str) -> Any:
        if class_of(text) not in self._by_meaning:
            raise ValueError(
                f"{option} {text!r} is not a label in column {self.name!r}, which holds {listed(self.found)}."
            )
        return self._by_meaning[class_of(text)]

    def present_or_not(self, text: str) -> Any:
        """A label that no row has takes the type of the others, and is None if it cannot."""
        if (meaning := class_of(text)) in self._by_meaning:
            return self._by_meaning[meaning]
        if self.found.dtype.kind not in "biuf":
            return self._absent.setdefault(meaning, text)
        return meaning if isinstance(meaning, int) else None

    def checked_predictions(self, predicted: Column, are_two_sides: bool) -> Column:
        """Predicted classes: true labels, or else 0 and 1 as flags.

        Another label may be a slip of spelling. Among `are_two_sides`, it would count as negative however it was meant.
        """
        codes, found = encode(predicted)
        require_few_classes(predicted.name, len(found))
        meanings = _meanings(found)
        strange = ~np.array([meaning in self._by_meaning for meaning in meanings])
        if strange.any() and set(meanings) <= {0, 1}:
            return Column(predicted.name, look_up(np.array(meanings, np.int64), codes))
        is_plausible = strange.sum() <= (len(self.found) == 1)  # rows of one class say nothing of the other's name
        if not is_plausible and (are_two_sides or strange.all() or _are_scores(found[strange])):
            raise ValueError(
                f"With --score-type label, column {predicted.name!r} must hold 0 and 1 or the labels of "
                f"{self.name!r}, but holds {listed(found[strange], 4)}."
            )
        return predicted

    def with_predicted(self, predictions: Sequence[Column]) -> list[Any] | None:
        """All the classes, if there are several and the models would not otherwise have the same."""
        own = {frozenset([*self.found.tolist(), *encode(column).classes.tolist()]) for column in predictions}
        every = frozenset[Any]().union(*own)
        are_one_type = len({isinstance(label, str) for label in every}) == 1
        return sorted(every) if len(own) > 1 and len(self.found) > 2 and are_one_type else None

    def statement(self, pos_label: Any, classes: Array | None) -> str:
        """`classes` are those of the report, if it has several."""
        if classes is not None:
            absent = [label for label in classes.tolist() if label not in self._by_meaning.values()]
            unseen = f" No row is truly {_listed(absent)}." if absent else ""
            return f"Classes in {quote(self.name)}: {_listed(classes.tolist())}.{unseen}{self.about_rarest()}"
        marks = positives_among(self.found, pos_label)
        positive, negative = (_listed(self.found[side].tolist()) or "none in these rows" for side in (marks, ~marks))
        return f"Labels in {quote(self.name)}. Positive: {positive}. Negative: {negative}.{self.about_rarest()}"

    def about_rarest(self) -> str:
        """With more than two labels, one may be a slip or a line of totals."""
        if len(self.found) <= 2:
            return ""
        rows = np.bincount(self._codes, minlength=len(self.found))
        code = int(rows.argmin())
        where = f", first at {self._place(int((self._codes == code).argmax()))}" if rows[code] <= _MOST_SLIPS else ""
        label = _listed([self.found.tolist()[code]])
        return f" The rarest label is {label}, in {rows[code]:,} of {len(self._codes):,} rows{where}."


def _listed(labels: Sequence[Any]) -> str:
    shown = ", ".join(quote(label) if isinstance(label, str) else str(label) for label in labels[:_MOST_LISTED])
    return shown + f" and {len(labels) - _MOST_LISTED:,} more" * (len(labels) > _MOST_LISTED)


def _are_scores(found: Array) -> bool:
    """Two decimals may be the names of classes, as 1.5 and 2.5 are, unless both could be probabilities."""
    labels = [str(label) for label in found[:3].tolist()]
    if len(labels) > 2:
        return all(map(_DECIMAL.fullmatch, labels[1:3]))
    return all(_DECIMAL.fullmatch(label) and label.lstrip("0")[0] in ".," for label in labels)


def _meanings(labels: Array) -> list[Any]:
    return [class_of(str(label)) for label in labels.tolist()]
