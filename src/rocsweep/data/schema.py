"""Facts about the data. Those of two batches merge into those of both, so every route can decide alike."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Ints
from rocsweep.data.batch import Batch
from rocsweep.data.column import Column, is_increasing, listed
from rocsweep.data.keys import KeyColumn
from rocsweep.data.labels import read_binary_labels
from rocsweep.data.matrix import rows_sum_to_one
from rocsweep.data.numbers import read_numbers
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.score_spec import dtype_name, outside_unit, raise_not_probabilities
from rocsweep.data.targets import merge_classes, places_of, refuse_continuous


class LabelSet(NamedTuple):
    """Distinct labels or keys: sorted, unless their column declares an `order`."""

    values: Array = np.empty(0, np.int64)
    order: Array | None = None

    @classmethod
    def of(cls, keys: KeyColumn) -> "LabelSet":
        is_crossed = len(keys.column.headers or ()) > 1  # then its order is that of this batch's own keys
        return cls(keys.encoded.classes, keys.column.categories if keys.column.ordered and not is_crossed else None)

    def merge(self, other: "LabelSet", names: tuple[str, str]) -> "LabelSet":
        order = other.order if self.order is None else self.order
        if order is not None and other.order is not None and order.tolist() != other.order.tolist():
            raise ValueError(
                f"{names[0]} and {names[1]} must order their categories alike, but have {listed(order)} and "
                f"{listed(other.order)}. Give them one dtype."
            )
        values = self.values
        if values.dtype != other.values.dtype or values.tolist() != other.values.tolist():
            values = merge_classes(values, other.values, names)[0]
        if order is not None:
            values = values[np.argsort(places_of(values.tolist(), order.tolist()), kind="stable")]
        return LabelSet(values, order)

    def places_of(self, labels: Array) -> Ints:
        """The place of each of `labels`, or the size of this set for one that is not in it."""
        values = self.values
        if labels.dtype.kind == values.dtype.kind == "i" and len(values) > 16 and is_increasing(values):
            places = values.searchsorted(labels)  # which spares a dict of many classes for each small batch
            return np.where(values.take(places, mode="clip") == labels, places, len(values))
        if labels.dtype.kind == values.dtype.kind and labels.dtype.kind in "mM":  # a time's list depends on its unit
            labels, values = (one.astype(np.result_type(labels, values)) for one in (labels, values))
        return places_of(labels.tolist(), values.tolist())


@dataclass(frozen=True, eq=False)
class Schema:
    """It has no width until it has met a row."""

    width: int = 0  # the columns of the scores
    classes: LabelSet = field(default_factory=LabelSet)  # none beside plain scores and a set of positive labels
    dtype: str = "float64"  # the name of one that holds all the scores
    within_unit: bool = True  # checked only where the options make it matter
    normalized: bool = True  # each row of a matrix sums to 1; likewise
    ordinal: bool = False  # the scores are the ranks of ordered categories
    headers: tuple[object, ...] | None = None
    predictions: LabelSet | None = None  # the distinct scores, if they may be predicted classes
    groups: LabelSet | None = None
    key_names: tuple[object, ...] | None = None  # of `by`, if they were given
    label_names: Array | None = None  # of multilabel data
    has_positions: bool = False  # a sample has several rows, beyond one for each label

    @classmethod
    def of(cls, batch: Batch, options: ReadOptions) -> "Schema":
        """It raises what can be seen to be wrong in this batch alone, while its rows are at hand to be named."""
        return cls._of_rows(batch, options).with_axes_of(batch)

    def with_axes_of(self, batch: Batch) -> "Schema":
        schema, layout = self, batch.layout
        if layout is None and (batch.by is None or batch.by.column.headers is None):
            return schema
        schema = replace(schema, key_names=None if batch.by is None else batch.by.column.headers)
        return (
            schema if layout is None else replace(schema, label_names=layout.labels, has_positions=layout.positions > 1)
        )

    @classmethod
    def _of_rows(cls, batch: Batch, options: ReadOptions) -> "Schema":
        scores, groups = batch.scores, None if batch.by is None else LabelSet.of(batch.by)
        is_vector = scores.values.ndim == 1
        if not len(batch) and (is_vector or batch.with_weightless is None):
            return cls(groups=groups)
        is_text = scores.categories is not None and not scores.ordered
        if is_vector and (options.score_type == "label" or is_text):
            dtype = "int64" if scores.categories is not None else dtype_name(scores)
            return cls(1, LabelSet.of(batch.truth), dtype, predictions=LabelSet.of(KeyColumn(scores)), groups=groups)
        numbers = read_numbers(scores, scores.name)
        dtype, has_say = dtype_name(numbers), options.score_type in ("auto", "probability")
        within_unit = has_say and not numbers.ordered and not outside_unit(numbers.values)
        if options.score_type == "probability" and not within_unit and not numbers.ordered:
            raise_not_probabilities(numbers)
        if not is_vector:
            truth = batch.with_weightless or batch.truth
            refuse_continuous(truth.column, truth.encoded.classes)
            normalized = within_unit and rows_sum_to_one(numbers.values)
            if not normalized:  # no row with NaN sums to 1
                numbers.refuse_missing()
            width, classes = numbers.values.shape[1], LabelSet.of(truth)
            return cls(width, classes, dtype, within_unit, normalized, numbers.ordered, scores.headers, None, groups)
        zeros_and_ones = within_unit and "float" not in dtype and options.pos_label is not None
        if numbers.ordered or (options.score_type == "auto" and zeros_and_ones):
            classes, predictions = LabelSet.of(batch.truth), LabelSet.of(KeyColumn(scores))
        else:
            classes, predictions = _two_classes(batch.truth.column, options), None
        return cls(1, classes, dtype, within_unit, True, numbers.ordered, None, predictions, groups)

    def merge(self, other: "Schema") -> "Schema":
        """`resolve` finds what is wrong only with both together, such as a third label."""
        groups = _merged(self.groups, other.groups, "by")
        for name, mine, theirs in (
            ("labels", self.label_names, other.label_names),
            ("keys", self.key_names, other.key_names),
        ):
            if mine is not None and theirs is not None and list(mine) != list(theirs):
                raise ValueError(
                    f"Every batch must have the same {name}, in one order, but one has {listed(np.array(theirs))} "
                    f"where the earlier ones had {listed(np.array(mine))}."
                )
        if not self.width or not other.width:
            return replace(self if self.width else other, groups=groups)
        if self.width != other.width:
            raise ValueError(
                f"y_score must have the same columns in every batch, but has {other.width} where the earlier ones had "
                f"{self.width}. Pass either the positive class's scores or a column for each class, throughout."
            )
        if self.ordinal != other.ordinal:
            raise TypeError("y_score must hold ordered categories in every batch or in none. Give them one dtype.")
        if self.headers and other.headers and self.headers != other.headers:
            raise ValueError(
                f"The columns of y_score must be the same classes throughout, but are {list(other.headers)} where "
                f"they were {list(self.headers)}. Keep them in one order."
            )
        return Schema(
            self.width,
            self.classes.merge(other.classes, ("the earlier batches", "y_true")),
            common_dtype(self.dtype, other.dtype),
            self.within_unit and other.within_unit,
            self.normalized and other.normalized,
            self.ordinal,
            self.headers or other.headers,
            _merged(self.predictions, other.predictions, "y_score"),
            groups,
            self.key_names or other.key_names,
            self.label_names,
            self.has_positions or other.has_positions,
        )


def _merged(first: LabelSet | None, second: LabelSet | None, name: str) -> LabelSet | None:
    if first is None or second is None:
        return second if first is None else first
    return first.merge(second, ("the earlier batches", name))


def _two_classes(truth: Column, options: ReadOptions) -> LabelSet:
    """The first two labels. A third is found when the rows are marked, which spares a pass over them here."""
    if isinstance(options.pos_label, frozenset):
        return LabelSet()
    if truth.values.dtype == bool and options.pos_label is None:
        return LabelSet(np.array([False, True]))
    labels = read_binary_labels(truth, options.pos_label)
    stored = np.array(sorted({labels.negative, labels.positive} - {None}), truth.values.dtype)
    return LabelSet(stored if truth.categories is None else np.sort(truth.categories[stored]))


def stored_dtype(name: str) -> np.dtype[Any]:
    """The dtype in which kernels take scores of this one."""
    return np.dtype({"bfloat16": "float32", "float16": "float32", "bool": "uint8"}.get(name, name))


def common_dtype(first: str, second: str) -> str:
    """The dtype that scores of both would have in one array."""
    if first == second:
        return first
    return np.promote_types(*(name.replace("bfloat16", "float32") for name in (first, second))).name


def converted(scores: Array, dtype: np.dtype[Any]) -> Array:
    """`scores` in a wider dtype, if none is rounded on the way."""
    if scores.dtype.kind in "iu" and dtype.kind == "f" and scores.size:
        farthest = max(int(scores.min()), int(scores.max()), key=abs)
        if abs(farthest) > 2**53:
            raise TypeError(
                f"y_score must keep to one dtype when it has integers past 2**53, but the {scores.dtype} score "
                f"{farthest} would be rounded to {dtype} to join the others. Convert every batch to one dtype."
            )
    return scores.astype(dtype, copy=False)
