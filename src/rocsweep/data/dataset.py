"""Checked rows with their plan applied. To a metric, every task is one or more binary columns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from rocsweep.arrays import Array, Data, Floats, Mask
from rocsweep.cached import cached_property
from rocsweep.data.batch import Batch, Keys, read_batches
from rocsweep.data.column import Column
from rocsweep.data.factorize import factorize_numbers, look_up
from rocsweep.data.labels import Encoded, read_binary_labels
from rocsweep.data.matrix import log_odds_against_rest, split_columns
from rocsweep.data.numbers import read_numbers
from rocsweep.data.plan import Plan, resolve
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.rows import Rows, Weighting, marked_rows, rows_of
from rocsweep.data.schema import LabelSet, Schema, converted, stored_dtype
from rocsweep.data.score_spec import ScoreSpec, dtype_name

# The binary columns of several classes: each class against the rest, all of those pooled for a micro average, or
# whether the predicted class is right, scored by its own score. Two classes have only the first.
View = Literal["classes", "micro", "top_label"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset(ABC):
    """Every row has some weight."""

    plan: Plan
    weighting: Weighting
    groups: Encoded | None = None
    clusters: Encoded | None = None
    dropped: int = 0

    @staticmethod
    def of(batch: Batch, plan: Plan) -> "Dataset":
        """`plan` may have been made for more data than this batch, which is not empty."""
        groups = None
        if batch.by is not None and plan.groups is not None:
            groups = Encoded(_codes_among(batch.by, plan.groups), plan.groups)
        shared: dict[str, Any] = {"plan": plan, "weighting": batch.weighting, "groups": groups}
        shared |= {"clusters": batch.cluster and batch.cluster.encoded, "dropped": batch.dropped}
        if plan.classes is None:
            labels = read_binary_labels(batch.truth.column, plan.pos_label)
            return BinaryDataset(rows=rows_of(labels, _binary_scores(batch, plan), batch.weighting), **shared)
        if plan.schema.width == 1:
            scores = Column(batch.scores.name, _codes_among(Keys(batch.scores), plan.classes))
        else:
            scores = _numbers(batch.scores, plan)
        return MulticlassDataset(truth=_codes_among(batch.truth, plan.classes), scores=scores, **shared)

    @property
    def spec(self) -> ScoreSpec:
        return self.plan.spec

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def columns(self, view: View = "classes") -> list[Rows]:
        """A column of the micro view holds the rows once for each class, end to end."""

    @abstractmethod
    def class_codes(self) -> Array:
        """Each row's class, as a small whole number."""

    @abstractmethod
    def is_positive(self, column: int) -> Mask:
        """In one of the columns of the classes."""

    @abstractmethod
    def is_predicted_positive(self, column: int) -> Mask: ...

    @abstractmethod
    def _with_rows(self, rows: Array, weighting: Weighting) -> Self: ...

    def take(self, rows: Array) -> Self:
        """The dataset of these rows, which may repeat."""
        taken = self._with_rows(rows, self.weighting.take(rows))
        return replace(taken, groups=_take_keys(self.groups, rows), clusters=_take_keys(self.clusters, rows))

    def ungrouped(self) -> Self:
        return replace(self, groups=None, plan=self.plan.ungrouped())

    @property
    def group_count(self) -> int:
        return 1 if self.groups is None else len(self.groups.classes)

    @cached_property
    def clusters_span_groups(self) -> bool:
        if self.groups is None or self.clusters is None:
            return False
        homes = np.empty(len(self.clusters.classes), self.groups.codes.dtype)
        homes[self.clusters.codes] = self.groups.codes
        return bool((homes[self.clusters.codes] != self.groups.codes).any())

    @cached_property
    def observations(self) -> Floats:
        """In each group, or in the one whole."""
        counts = self.weighting.counts
        if self.groups is None:
            return np.array([len(self) if counts is None else counts.sum()], np.float64)
        return np.asarray(np.bincount(self.groups.codes.astype(np.intp, copy=False), counts, self.group_count), float)


@dataclass(frozen=True, eq=False, kw_only=True)
class BinaryDataset(Dataset):
    rows: Rows

    def __len__(self) -> int:
        return len(self.rows)

    def columns(self, view: View = "classes") -> list[Rows]:
        return [self.rows]

    @cached_property
    def positive(self) -> Mask:
        return self.rows.whole().positive

    def class_codes(self) -> Array:
        return self.positive.view(np.uint8)

    def is_positive(self, column: int) -> Mask:
        return self.positive

    def is_predicted_positive(self, column: int) -> Mask:
        return self.spec.flagged(self.rows.scores)

    def _with_rows(self, rows: Array, weighting: Weighting) -> Self:
        taken = marked_rows(self.positive[rows], self.rows.source.take(rows), weighting)
        return replace(self, rows=taken, weighting=weighting)


@dataclass(frozen=True, eq=False, kw_only=True)
class MulticlassDataset(Dataset):
    truth: Array  # each row's index among the plan's classes
    scores: Column  # a matrix with no NaN, or hard predictions as a vector of indices

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def classes(self) -> Array:
        assert self.plan.classes is not None
        return self.plan.classes

    def class_codes(self) -> Array:
        return self.truth

    @cached_property
    def predicted(self) -> Array:
        """The class with the most positive score. The first column wins a tie."""
        values = self.scores.values
        if values.ndim == 1:
            return values
        return np.asarray(values.argmax(axis=1) if self.spec.higher_is_positive else values.argmin(axis=1))

    def is_positive(self, column: int) -> Mask:
        return np.asarray(self._narrow_truth == column)

    def is_predicted_positive(self, column: int) -> Mask:
        return np.asarray(self.predicted == column)

    def _with_rows(self, rows: Array, weighting: Weighting) -> Self:
        return replace(self, truth=self.truth[rows], scores=self.scores.take(rows), weighting=weighting)

    @cached_property
    def _narrow_truth(self) -> Array:
        return self.truth.astype(np.min_scalar_type(len(self.classes)))

    @cached_property
    def against_rest(self) -> Column:
        """The matrix of each class's score against the rest. Logits become the log odds under their softmax."""
        if self.spec.score_type != "logit":
            return self.scores
        return Column(self.scores.name, log_odds_against_rest(self.scores.values))

    def columns(self, view: View = "classes") -> list[Rows]:
        return self._classes if view == "classes" else [self._micro if view == "micro" else self._top_label]

    @cached_property
    def _classes(self) -> list[Rows]:
        columns = split_columns(self.against_rest)
        return [marked_rows(self.is_positive(k), column, self.weighting) for k, column in enumerate(columns)]

    @cached_property
    def _micro(self) -> Rows:
        positive = np.concatenate([self.is_positive(k) for k in range(len(self.classes))])
        scores = replace(self.against_rest, values=self.against_rest.values.ravel(order="F"))
        return marked_rows(positive, scores, self.weighting.take(np.tile(np.arange(len(self)), len(self.classes))))

    @cached_property
    def _top_label(self) -> Rows:
        scores = replace(self.against_rest, values=self.against_rest.values[np.arange(len(self)), self.predicted])
        return marked_rows(self.predicted == self.truth, scores, self.weighting)


def read_datasets(y_true: Data, models: Mapping[str, Data], options: ReadOptions, **keys: Any) -> list[Dataset]:
    """One for each model, from data in memory. `keys` are the weights, counts, groups and clusters."""
    batches = read_batches(y_true, models, missing=options.missing, **keys)
    return [Dataset.of(one, resolve(Schema.of(one, options), options, one.scores.name)) for one in batches]


def require_binary(dataset: Dataset, function: str) -> BinaryDataset:
    dataset.plan.require_binary(function)
    assert isinstance(dataset, BinaryDataset)
    return dataset


def _codes_among(keys: Keys, classes: Array) -> Array:
    codes, own = keys.encoded
    if own is classes:
        return codes
    places = LabelSet(classes).places_of(own)
    if (places == len(classes)).any():
        raise ValueError(f"{keys.column.name} must be the same each time that it is read, but has changed.")
    return look_up(places.astype(np.int32), codes)


def _numbers(scores: Column, plan: Plan) -> Column:
    """In the dtype of all the data."""
    numbers, dtype = read_numbers(scores, scores.name), plan.schema.dtype
    if dtype_name(numbers) == dtype:
        return numbers
    return Column(
        scores.name, converted(numbers.values, stored_dtype(dtype)), half=dtype if "float16" in dtype else None
    )


def _binary_scores(batch: Batch, plan: Plan) -> Column:
    if plan.positive_predictions is not None:
        codes, predictions = Keys(batch.scores).encoded
        marks = np.array([label in plan.positive_predictions for label in predictions.tolist()])
        return Column(batch.scores.name, look_up(marks, codes))
    scores, chosen = _numbers(batch.scores, plan), plan.positive_column
    if chosen is None:
        return scores
    if plan.spec.score_type != "logit":
        return replace(scores, values=np.ascontiguousarray(scores.values[:, chosen]))
    with np.errstate(invalid="ignore"):  # a pair of logits means its difference
        return Column(scores.name, scores.values[:, chosen].astype(np.float64) - scores.values[:, 1 - chosen])


def _take_keys(keys: Encoded | None, rows: Array) -> Encoded | None:
    if keys is None:
        return None
    codes, present = factorize_numbers(keys.codes[rows])
    return Encoded(codes, keys.classes[present])
