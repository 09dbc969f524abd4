"""Checked rows with their plan applied. To a metric, every task is one or more binary columns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Data, Floats, Ints, Mask
from rocsweep.cached import cached_property
from rocsweep.data.batch import Batch, read_batches
from rocsweep.data.column import Column
from rocsweep.data.factorize import factorize_numbers, look_up
from rocsweep.data.keys import KeyColumn
from rocsweep.data.labels import Encoded, read_binary_labels
from rocsweep.data.matrix import best_of_rows, row_blocks, split_columns
from rocsweep.data.numbers import read_numbers
from rocsweep.data.plan import Plan, resolve
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.rows import Rows, Weighting, marked_rows, rows_of
from rocsweep.data.schema import LabelSet, Schema, converted, stored_dtype
from rocsweep.data.score_spec import ScoreSpec, dtype_name
from rocsweep.data.softmax import Softmax
from rocsweep.kernels.rows import true_class_ranks

Result = TypeVar("Result")

_MOST_COLUMNS = 64  # that are copied out of a matrix at a time


class SampleView(NamedTuple):
    """A column of multilabel data whose scores are one metric's values over the labels of each row."""

    metric: Hashable


# The binary columns of several classes: each class against the rest; all of those pooled for a micro average; whether
# the predicted class is right, scored by its own score; or the true class's rank. Two classes have only the first.
View: TypeAlias = Literal["classes", "micro", "top_label", "true_rank"] | SampleView


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset(ABC):
    """Every row has some weight."""

    plan: Plan
    weighting: Weighting
    groups: Encoded | None = None
    clusters: Encoded | None = None
    folds: Encoded | None = None
    dropped: int = 0
    ignored: int = 0
    counts_repeat_clusters: bool = False  # `counts` is the same within a cluster, and says how many there are of it

    @staticmethod
    def of(batch: Batch, plan: Plan) -> "Dataset":
        """`plan` may have been made for more data than this batch, which is not empty."""
        groups = None
        if batch.by is not None and plan.groups is not None:
            groups = Encoded(_codes_among(batch.by, plan.groups), plan.groups)
        shared: dict[str, Any] = {"plan": plan, "weighting": batch.weighting, "groups": groups}
        shared |= {
            "clusters": batch.cluster and batch.cluster.encoded,
            "folds": batch.folds and batch.folds.encoded,
            "dropped": batch.dropped,
            "ignored": batch.ignored,
        }
        if (layout := batch.layout) is not None and layout.counts_by_sample:
            shared["counts_repeat_clusters"] = batch.cluster is None or batch.clusters_are_samples
        if plan.classes is None or plan.multilabel:
            labels = read_binary_labels(batch.truth.column, plan.pos_label)
            rows = rows_of(labels, _binary_scores(batch, plan), batch.weighting)
            if layout is None or layout.label_starts is None:
                return BinaryDataset(rows=rows, **shared)
            members = [slice(*ends) for ends in pairwise(layout.label_starts.tolist())]
            return MultilabelDataset(rows=rows, label_rows=members, positions=batch.positions, **shared)
        if plan.schema.width == 1:
            scores = Column(batch.scores.name, _codes_among(KeyColumn(batch.scores), plan.classes))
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
        """The engine makes that of a `SampleView`, since it takes a metric."""

    def map_columns(self, visit: Callable[[int, Rows], Result], view: View, keep: bool) -> list[Result]:
        """On all threads. Unless they are to `keep`, few columns of a large matrix are held at a time."""
        columns = self.columns(view)
        return threads.run(lambda k: visit(k, columns[k]), range(len(columns)), rows=sum(map(len, columns)))

    @property
    def classes(self) -> Array:
        """Or labels, if there are several."""
        assert self.plan.classes is not None
        return self.plan.classes

    def members(self, view: View, column: int) -> slice | Ints:
        """Which of the rows a column holds, in its order."""
        return slice(None)

    def groups_of(self, view: View, column: int) -> Encoded | None:
        return self.groups and Encoded(self.groups.codes[self.members(view, column)], self.groups.classes)

    def column(self, column: int) -> "BinaryDataset":
        """One class or label on its own. It keeps the numbers of the groups."""
        rows, members = self.columns()[column], self.members("classes", column)
        keys = {"groups": self.groups_of("classes", column), "clusters": _take_keys(self.clusters, members)}
        keys["folds"] = _take_keys(self.folds, members)
        repeat = self.counts_repeat_clusters
        return BinaryDataset(plan=self.plan, rows=rows, weighting=rows.weighting, counts_repeat_clusters=repeat, **keys)  # type: ignore[arg-type]

    def as_sampled(self) -> Self:
        """With clusters wherever rows of different columns vary together."""
        return self

    def each_group(self) -> Iterator[Self]:
        assert self.groups is not None
        codes, whole = self.groups.codes, self.ungrouped()
        ends = np.cumsum(np.bincount(codes.astype(np.intp)))
        return map(whole.take, np.split(np.argsort(codes, kind="stable"), ends[:-1]))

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
        groups, clusters, folds = (_take_keys(keys, rows) for keys in (self.groups, self.clusters, self.folds))
        return replace(taken, groups=groups, clusters=clusters, folds=folds)

    def ungrouped(self) -> Self:
        return replace(self, groups=None, plan=self.plan.ungrouped())

    @property
    def group_count(self) -> int:
        return 1 if self.groups is None else len(self.groups.classes)

    @cached_property
    def clusters_span_groups(self) -> bool:
        return _spans(self.clusters, self.groups)

    @cached_property
    def clusters_span_folds(self) -> bool:
        return _spans(self.clusters, self.folds)

    @property
    def sizes(self) -> Ints:
        """The observations as results report them, where the labels of a row count once."""
        each = [self.column(k) for k in range(len(self.classes))] if isinstance(self, MultilabelDataset) else [self]
        return np.max([one.observations for one in each], axis=0).astype(np.int64)  # type: ignore[no-any-return]

    @cached_property
    def observations(self) -> Floats:
        """In each group, or in the one whole."""
        return _observations(len(self), self.weighting.counts, self.groups)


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

    def class_codes(self) -> Array:
        return self.truth

    @cached_property
    def predicted(self) -> Array:
        """The class with the most positive score. The first column wins a tie."""
        values = self.scores.values
        if values.ndim == 1:
            return values
        return best_of_rows(values, self.spec.higher_is_positive)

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
    def softmax(self) -> Softmax | None:
        return Softmax.of(self.scores.values) if self.spec.score_type == "logit" else None

    def _against_rest(self, scores: Column) -> Column:
        """For one score of each row. Logits become the log odds under their softmax."""
        return scores if self.softmax is None else Column(scores.name, self.softmax.log_odds(scores.values))

    def map_columns(self, visit: Callable[[int, Rows], Result], view: View, keep: bool) -> list[Result]:
        matrix, found = self.scores.values, []
        if view != "classes" or keep or "_classes" in vars(self):
            return super().map_columns(visit, view, keep)
        _ = self.softmax, self._narrow_truth  # made once, before the threads ask for them
        width = matrix.shape[1] if matrix.size < tuning.BLOCK_ROWS else min(-(-matrix.shape[1] // 2), _MOST_COLUMNS)
        for some in threads.slices(matrix.shape[1], width):
            columns = list(enumerate(split_columns(replace(self.scores, values=matrix[:, some])), some.start))
            found += threads.run(lambda one: visit(one[0], self._class(*one)), columns, rows=len(self) * width)
            del columns
        return found

    def _class(self, column: int, scores: Column) -> Rows:
        return marked_rows(self.is_positive(column), self._against_rest(scores), self.weighting)

    def columns(self, view: View = "classes") -> list[Rows]:
        if view == "classes":
            return self._classes
        return [self._micro if view == "micro" else self._top_label if view == "top_label" else self._true_rank]

    def members(self, view: View, column: int) -> slice | Ints:
        return np.tile(np.arange(len(self)), len(self._averaged)) if view == "micro" else slice(None)

    @property
    def _averaged(self) -> Ints:
        return np.arange(len(self.classes)) if self.plan.averaged is None else np.flatnonzero(self.plan.averaged)

    @cached_property
    def _true_rank(self) -> Rows:
        matrix, ranks, higher = self.scores.values, np.empty(len(self), np.int64), self.spec.higher_is_positive
        blocks = row_blocks(matrix)
        threads.run(lambda b: true_class_ranks(matrix[b], self.truth[b], higher, ranks[b]), blocks, rows=matrix.size)
        return marked_rows(np.ones(len(self), bool), Column("y_score", ranks), self.weighting)

    @cached_property
    def _classes(self) -> list[Rows]:
        columns, _ = list(enumerate(split_columns(self.scores))), self.softmax
        return threads.run(lambda one: self._class(*one), columns, rows=self.scores.values.size)

    @cached_property
    def _micro(self) -> Rows:
        columns = [self._classes[k] for k in self._averaged]
        positive = np.concatenate([self.is_positive(k) for k in self._averaged])
        scores = replace(columns[0].source, values=np.concatenate([rows.source.values for rows in columns]))
        return marked_rows(positive, scores, self.weighting.take(self.members("micro", 0)))

    @cached_property
    def _top_label(self) -> Rows:
        scores = replace(self.scores, values=self.scores.values[np.arange(len(self)), self.predicted], headers=None)
        return marked_rows(self.predicted == self.truth, self._against_rest(scores), self.weighting)


@dataclass(frozen=True, eq=False, kw_only=True)
class MultilabelDataset(Dataset):
    """Its rows are the cells, so that each label can lack some, and each cell have a weight or a key of its own."""

    rows: Rows
    label_rows: Sequence[slice | Ints]
    positions: Array | None  # the cells of one row of the input have the same number

    def __len__(self) -> int:
        return len(self.rows)

    def members(self, view: View, column: int) -> slice | Ints:
        if isinstance(view, SampleView):
            return self.first_cells
        return self.label_rows[column] if view == "classes" else slice(None)

    @cached_property
    def by_position(self) -> Encoded:
        assert self.positions is not None
        return Encoded(*factorize_numbers(self.positions))

    @cached_property
    def first_cells(self) -> Ints:
        """One cell of each position. It stands for them all in an average over the positions."""
        codes, cells = self.by_position.codes, np.empty(len(self.by_position.classes), np.int64)
        cells[codes] = np.arange(len(self))
        keys = {"sample_weight or counts": self.weighting.total_weights, "by": self.groups and self.groups.codes}
        for name, values in keys.items():
            if values is not None and (values[cells][codes] != values).any():
                raise ValueError(f'With average="samples", {name} must be the same for all the labels of a row.')
        return cells

    def columns(self, view: View = "classes") -> list[Rows]:
        return self._labels if view == "classes" else [self.rows]

    @cached_property
    def positive(self) -> Mask:
        return self.rows.whole().positive

    @cached_property
    def _labels(self) -> list[Rows]:
        return [self.rows.take(own) for own in self.label_rows]

    @cached_property
    def clusters_span_groups(self) -> bool:
        can_tell = self.groups is not None and self.positions is not None
        return _spans(self.clusters or (self.by_position if can_tell else None), self.groups)

    def as_sampled(self) -> Self:
        return self if self.clusters is not None else replace(self, clusters=self.by_position)

    def class_codes(self) -> Array:
        return self.positive.view(np.uint8)

    def is_positive(self, column: int) -> Mask:
        return self.positive[self.label_rows[column]]

    def is_predicted_positive(self, column: int) -> Mask:
        return self.spec.flagged(self._labels[column].scores)

    def _with_rows(self, rows: Array, weighting: Weighting) -> Self:
        labels = self._label_codes[rows]
        members = np.split(
            np.argsort(labels, kind="stable"), np.bincount(labels, None, len(self.classes)).cumsum()[:-1]
        )
        taken = marked_rows(self.positive[rows], self.rows.source.take(rows), weighting)
        positions = None if self.positions is None else self.positions[rows]
        return replace(self, rows=taken, weighting=weighting, label_rows=members, positions=positions)

    @cached_property
    def _label_codes(self) -> Array:
        codes = np.empty(len(self), np.int32)
        for label, own in enumerate(self.label_rows):
            codes[own] = label
        return codes


def read_datasets(y_true: Data, models: Mapping[str, Data], options: ReadOptions, **keys: Any) -> list[Dataset]:
    """One for each model, from data in memory. `keys` are the weights, counts, groups and clusters."""
    batches = read_batches(y_true, models, options, **keys)
    return [dataset_of(batch, options) for batch in batches]


def dataset_of(batch: Batch, options: ReadOptions) -> Dataset:
    """For a batch that is all the data."""
    return Dataset.of(batch, resolve(Schema.of(batch, options), options, batch.scores.name))


def observations_of(rows: Rows, groups: Encoded | None) -> Floats:
    return _observations(len(rows), rows.weighting.counts, groups)


def _observations(rows: int, counts: Floats | None, groups: Encoded | None) -> Floats:
    if groups is None:
        return np.array([rows if counts is None else counts.sum()], np.float64)
    return np.asarray(np.bincount(groups.codes.astype(np.intp, copy=False), counts, len(groups.classes)), float)


def require_binary(dataset: Dataset, function: str) -> BinaryDataset:
    dataset.plan.require_binary(function)
    assert isinstance(dataset, BinaryDataset)
    return dataset


def _codes_among(keys: KeyColumn, classes: Array) -> Array:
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
        codes, predictions = KeyColumn(batch.scores).encoded
        marks = np.array([label in plan.positive_predictions for label in predictions.tolist()])
        return Column(batch.scores.name, look_up(marks, codes))
    scores, chosen = _numbers(batch.scores, plan), plan.positive_column
    if chosen is None:
        return scores
    if plan.spec.score_type != "logit":
        return replace(scores, values=np.ascontiguousarray(scores.values[:, chosen]))
    with np.errstate(invalid="ignore"):  # a pair of logits means its difference
        return Column(scores.name, scores.values[:, chosen].astype(np.float64) - scores.values[:, 1 - chosen])


def _spans(clusters: Encoded | None, parts: Encoded | None) -> bool:
    if clusters is None or parts is None:
        return False
    homes = np.empty(len(clusters.classes), parts.codes.dtype)
    homes[clusters.codes] = parts.codes
    return bool((homes[clusters.codes] != parts.codes).any())


def _take_keys(keys: Encoded | None, rows: Array | slice) -> Encoded | None:
    if keys is None:
        return None
    codes, present = factorize_numbers(keys.codes[rows])
    return Encoded(codes, keys.classes[present])
