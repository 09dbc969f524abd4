"""Checked rows with their plan applied. To a metric, every task is one or more binary columns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.cached import cached_property
from rocsweep.data.factorize import factorize_numbers
from rocsweep.data.labels import Encoded
from rocsweep.data.plan import Plan
from rocsweep.data.rows import Rows, Weighting, marked_rows
from rocsweep.data.score_spec import ScoreSpec

Result = TypeVar("Result")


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
        return spans_parts(self.clusters, self.groups)

    @cached_property
    def clusters_span_folds(self) -> bool:
        return spans_parts(self.clusters, self.folds)

    @property
    def sizes(self) -> Ints:
        """The observations as results report them, where the labels of a row count once."""
        return self.observations.astype(np.int64)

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


def _take_keys(keys: Encoded | None, rows: Array | slice) -> Encoded | None:
    if keys is None:
        return None
    codes, present = factorize_numbers(keys.codes[rows])
    return Encoded(codes, keys.classes[present])


def spans_parts(clusters: Encoded | None, parts: Encoded | None) -> bool:
    if clusters is None or parts is None:
        return False
    homes = np.empty(len(clusters.classes), parts.codes.dtype)
    homes[clusters.codes] = parts.codes
    return bool((homes[clusters.codes] != parts.codes).any())
