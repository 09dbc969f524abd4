"""True and predicted classes: two columns of labels, or two indicator matrices."""

from typing import Any, NamedTuple, NoReturn

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Data, Floats, Ints
from rocsweep.data.column import Column, follows_order, listed, require_same_length, require_vector
from rocsweep.data.containers import library_of, read
from rocsweep.data.factorize import look_up
from rocsweep.data.indicators import IndicatorPair, read_indicator_pair
from rocsweep.data.labels import ARGMAX_ADVICE, SOFT_ADVICE, encode, looks_continuous
from rocsweep.data.ndarrays import is_plain_vector
from rocsweep.data.numbers import read_weights
from rocsweep.kernels.confusion import FARTHEST, label_range

_SAMPLE_ROWS = 256


class Coded(NamedTuple):
    """Both columns as numbers from `low` up, which stand for `classes`. Some classes may not occur."""

    truth: Array
    predicted: Array
    low: int
    classes: Array

    def recoded(self, places: Array, classes: Array) -> "Coded":
        """With each class moved to its place among other `classes`."""
        table = places.astype(np.int32)
        return Coded(look_up(table, self.truth, self.low), look_up(table, self.predicted, self.low), 0, classes)


class LabelPair(NamedTuple):
    """Two vectors of labels, whose values are checked as they are coded."""

    truth: Column
    predicted: Column
    weights: Floats | None = None
    whole_weights: bool = False  # they were given as integers, or not at all

    @property
    def comparable(self) -> bool:
        """Whether a kernel can tell exactly if two labels are equal, with no need of codes."""
        same_kind = self.truth.values.dtype.kind == self.predicted.values.dtype.kind
        return same_kind and self.truth.categories is None and self.predicted.categories is None

    def declared_orders(self) -> list[list[Any]]:
        return [c.categories.tolist() for c in (self.truth, self.predicted) if c.ordered and c.categories is not None]

    def declared_order(self) -> list[Any]:
        """The ordered categories of the truth, or of the predictions if those extend them. Empty if there are none."""
        orders = self.declared_orders() or [[]]
        return orders[-1] if follows_order(orders[0], orders[-1]) else orders[0]

    def guess_codes(self, most: int) -> Coded | None:
        """Codes that hold for a sample of the rows, if it has numbers that span `most` classes or fewer.

        Whoever reads the rows must check them, and turn to `codes` if the guess was wrong.
        """
        truth, predicted = self.truth.values, self.predicted.values
        if self.truth.categories is not None or self.predicted.categories is not None:
            return None
        if len(truth) > 4 * _SAMPLE_ROWS:
            step = len(truth) // _SAMPLE_ROWS | 1
            truth, predicted = truth[::step].copy(), predicted[::step].copy()
        low, high = label_range(truth, predicted)
        if low == high and low in (0, 1):  # the other class may be rare
            low, high = 0, 1
        return self._as_they_are(low, high) if 0 <= high - low < most and high < FARTHEST else None

    def codes(self) -> Coded:
        """Codes that hold for every row, over no more classes than the rows justify.

        The classes are sorted, except that those with a declared order come first, in that order.
        """
        truth, predicted = self.truth, self.predicted
        if truth.categories is None and predicted.categories is None and len(truth):
            for column in (truth, predicted):
                refuse_continuous(column, column.values[:_SAMPLE_ROWS])
            ends = threads.run_blocks(lambda b: label_range(truth.values[b], predicted.values[b]), len(truth))
            low, high = min(end[0] for end in ends), max(end[1] for end in ends)
            if high < FARTHEST and high - low < len(truth) + 1024:
                return self._as_they_are(low, high)
        (true_codes, true_classes), (codes, classes) = _own_codes(truth), _own_codes(predicted)
        merged, true_places, places = merge_classes(true_classes, classes, (truth.name, predicted.name))
        if truth.ordered or predicted.ordered:
            order = places_of(merged.tolist(), self.declared_order()).argsort(kind="stable")
            ranks = order.argsort()
            merged, true_places, places = merged[order], ranks[true_places], ranks[places]
        return Coded(_moved(true_codes, true_places), _moved(codes, places), 0, merged)

    def _as_they_are(self, low: int, high: int) -> Coded:
        truth, predicted = self.truth.values, self.predicted.values
        dtype = np.promote_types(truth.dtype, predicted.dtype)
        if dtype.kind == "f" and "f" not in (truth.dtype.kind, predicted.dtype.kind):
            dtype = np.dtype(np.int64)
        return Coded(truth, predicted, low, np.arange(low, high + 1).astype(dtype, copy=False))


def _own_codes(column: Column) -> tuple[Array, Array]:
    if column.categories is not None and column.categories.dtype.kind != "f":
        return column.values, column.categories
    codes, classes = encode(column)
    refuse_continuous(column, classes)
    return codes, classes


def _moved(codes: Array, places: Ints) -> Array:
    return codes if places.tolist() == list(range(len(places))) else look_up(places.astype(np.int32), codes)


def refuse_continuous(column: Column, values: Array) -> None:
    """Raise unless `values`, which are some of the column's, can be class labels."""
    if looks_continuous(values):
        column.refuse_missing()
        examples = values[(values != np.floor(values)) | np.isinf(values)]
        raise ValueError(
            f"{column.name} must hold class labels, but holds continuous values such as {listed(examples[:3])}. "
            "If they are scores, apply a threshold first, as in y_score >= 0.5, or check the order of the arguments. "
            + SOFT_ADVICE
        )


def _type_of_label(label: object) -> str:
    if isinstance(label, int | float | np.number | np.bool_):
        return "numbers"
    return "text" if isinstance(label, str) else type(label).__name__


def require_one_type(first: Any, second: Any, names: tuple[str, str]) -> None:
    """Raise unless two collections of labels can be compared. Otherwise they would quietly never match."""
    if len(first) and len(second) and (one := _type_of_label(first[0])) != (other := _type_of_label(second[0])):
        raise ValueError(
            f"Mix of label input types: {names[0]} and {names[1]} must hold labels of one type, but hold {one} "
            f"such as {first[0]!r} and {other} such as {second[0]!r}. Convert one of them, or decode the predictions."
        )


def merge_classes(first: Array, second: Array, names: tuple[str, str]) -> tuple[Array, Ints, Ints]:
    """The sorted union of two arrays of labels, and the place in it of each label of either."""
    if len(first) == 0 or len(second) == 0:
        first, second = (first, first[:0]) if len(first) else (second[:0], second)
    if first.dtype.kind != second.dtype.kind or first.dtype.kind == "O":
        require_one_type(first[:1].tolist(), second[:1].tolist(), names)
    both = np.concatenate([first, second])
    if both.dtype.kind == "f" and first.dtype.kind != second.dtype.kind and np.abs(both).max() >= 2.0**53:
        both = np.concatenate([first.astype(object), second.astype(object)])  # floats would round the integers
    try:
        ordered = np.sort(both)
    except TypeError as error:
        raise TypeError(f"{names[0]} and {names[1]} must hold labels that can be sorted, but {error}.") from None
    opens = np.ones(len(ordered), bool)
    opens[1:] = ordered[1:] != ordered[:-1]
    classes = ordered[opens]
    places = classes.searchsorted(both)
    return classes, places[: len(first)], places[len(first) :]


def read_label_list(labels: Data, name: str = "labels") -> list[Any]:
    """An argument that names classes, as Python values."""
    if isinstance(labels, (list, tuple)) and set(map(type, labels)) in ({int}, {str}):
        return list(labels)
    column = require_vector(read(labels, name), "Pass a flat list of labels.")
    column.refuse_missing()
    if len(column) == 0:
        raise ValueError(f"'{name}' should contain at least one label, but is empty. Pass None for all the classes.")
    return column.decoded().tolist()  # type: ignore[no-any-return]


def places_of(labels: list[Any], among: list[Any]) -> Ints:
    """The place of each label in the list `among`, or the length of that list if it is not there."""
    known = dict(zip(among, range(len(among)), strict=True))
    return np.array([known.get(label, len(among)) for label in labels], np.int64)


def pair_labels(
    truth: Column, predicted: Column, sample_weight: Data | None = None, *, allow_empty: bool = False
) -> LabelPair:
    """The pair of two columns that have been read."""
    require_vector(truth, ARGMAX_ADVICE)
    require_vector(predicted, ARGMAX_ADVICE)
    require_same_length(truth, predicted, allow_empty=allow_empty)
    return LabelPair(truth, predicted, *_weights_for(truth, sample_weight, allow_empty))


def _weights_for(rows: Column, sample_weight: Data | None, allow_empty: bool = False) -> tuple[Floats | None, bool]:
    if sample_weight is None:
        return None, True
    given = read(sample_weight, "sample_weight")
    weights = read_weights(given, allow_empty=allow_empty)
    require_same_length(rows, weights, allow_empty=allow_empty)
    return None if weights is None else weights.values, given.values.dtype.kind != "f"


def read_pair(
    y_true: Data, y_pred: Data, sample_weight: Data | None = None, names: tuple[str, str] = ("y_true", "y_pred")
) -> LabelPair | IndicatorPair:
    """Labels if both arguments are vectors, and indicators if both are matrices."""
    truth, predicted = _read_target(y_true, names[0]), _read_target(y_pred, names[1])
    if truth.values.ndim == 1 and predicted.values.ndim == 1:
        return pair_labels(truth, predicted, sample_weight)
    if truth.values.ndim != predicted.values.ndim:
        _raise_vector_and_matrix(truth, predicted)
    pair = read_indicator_pair(truth, predicted)
    weights, whole = _weights_for(Column(truth.name, np.broadcast_to(False, pair.shape[0])), sample_weight)
    return pair._replace(weights=weights, whole_weights=whole)


def _read_target(data: Any, name: str) -> Column:
    if is_plain_vector(data):  # the counting kernels take any byte but 0 for true, which spares a pass over masks
        return Column(name, data)
    if type(data) is np.ndarray or library_of(data) != "scipy":
        return read(data, name)
    if data.ndim != 2 or data.shape[1] < 2:
        raise TypeError(
            f"Sparse input is only supported when targets are of multilabel type, but {name} has shape "
            f"{data.shape}. Use .toarray()."
        )
    return Column(name, data)


def _raise_vector_and_matrix(truth: Column, predicted: Column) -> NoReturn:
    raise ValueError(
        f"{truth.name} and {predicted.name} must both be vectors of labels or both be indicator matrices, but have "
        f"shapes {truth.values.shape} and {predicted.values.shape}. {ARGMAX_ADVICE}"
    )
