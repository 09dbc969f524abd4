"""Checked data to evaluate. To a metric, every problem is one or more binary views."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.cached import cached_property
from rocsweep.data.column import Column
from rocsweep.data.factorize import factorize_numbers
from rocsweep.data.labels import Encoded, PosLabel
from rocsweep.data.matrix import split_columns
from rocsweep.data.rows import Rows, Weighting, marked_rows
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.data.targets import LabelPair
from rocsweep.metrics.definition import Kind
from rocsweep.sorting.ordering import Ordering
from rocsweep.summaries.confusion import count_classes
from rocsweep.summaries.summary import ConfusionCounts

Average = Literal["macro", "weighted", "micro"]
HARD_PREDICTIONS = ScoreSpec("label", True, 0.5, "bool")


@dataclass(frozen=True, eq=False)
class View:
    """Binary rows and how to read their scores. A pooled view holds the problem's rows `repeats` times over."""

    rows: Rows
    spec: ScoreSpec
    repeats: int = 1

    @cached_property
    def ordering(self) -> Ordering:
        return Ordering.of(self.rows, self.spec.higher_is_positive)

    def spread(self, by_row: Array) -> Array:
        """A value for each of the problem's rows, as one for each of this view's."""
        return by_row if self.repeats == 1 else np.tile(by_row, self.repeats)


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem(ABC):
    """Every row has some mass."""

    spec: ScoreSpec
    weighting: Weighting
    groups: Encoded | None = None
    clusters: Encoded | None = None
    average: Average = "macro"
    dropped: int = 0  # the rows left out for their missing values

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def views(self, kind: Kind) -> list[View]:
        """What a metric of this kind is computed from: one view, or one for each class against the rest."""

    def pooled_view(self, kind: Kind) -> View | None:
        """All of `views` as one, if a micro average is wanted."""
        return None

    @abstractmethod
    def class_codes(self) -> Array:
        """Each row's class, as a small whole number."""

    @abstractmethod
    def _with_rows(self, rows: Array, weighting: Weighting) -> Self: ...

    def take(self, rows: Array, weighting: Weighting | None = None) -> Self:
        """The problem of these rows, which may repeat. They keep their weighting unless another is given."""
        taken = self._with_rows(rows, self.weighting.take(rows) if weighting is None else weighting)
        return replace(taken, groups=_take_keys(self.groups, rows), clusters=_take_keys(self.clusters, rows))

    @cached_property
    def sample_sizes(self) -> Array:
        """The number of observations in each group, or in the one whole."""
        counts = self.weighting.counts
        if self.groups is None:
            return np.array([len(self) if counts is None else int(counts.sum())])
        return np.bincount(self.groups.codes.astype(np.intp, copy=False), counts).astype(np.int64, copy=False)


def _take_keys(keys: Encoded | None, rows: Array) -> Encoded | None:
    if keys is None:
        return None
    codes, present = factorize_numbers(keys.codes[rows])
    return Encoded(codes, keys.classes[present])


@dataclass(frozen=True, eq=False, kw_only=True)
class BinaryProblem(Problem):
    rows: Rows
    pos_label: PosLabel = None

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def view(self) -> View:
        return View(self.rows, self.spec)

    def views(self, kind: Kind) -> list[View]:
        return [self.view]

    @cached_property
    def positive(self) -> Array:
        return self.rows.whole().positive

    def class_codes(self) -> Array:
        return self.positive.view(np.uint8)

    def _with_rows(self, rows: Array, weighting: Weighting) -> Self:
        taken = marked_rows(self.positive[rows], self.rows.source.take(rows), weighting)
        return replace(self, rows=taken, weighting=weighting)


@dataclass(frozen=True, eq=False, kw_only=True)
class MulticlassProblem(Problem):
    classes: Array  # in the order of the columns
    truth: Array  # an index into them for each row
    scores: Column  # a matrix with no NaN, or hard predictions as a vector of indices

    def __len__(self) -> int:
        return len(self.truth)

    def class_codes(self) -> Array:
        return self.truth

    def _with_rows(self, rows: Array, weighting: Weighting) -> Self:
        return replace(self, truth=self.truth[rows], scores=self.scores.take(rows), weighting=weighting)

    @cached_property
    def predicted(self) -> Array:
        """The class with the most positive score. The first column wins a tie."""
        values = self.scores.values
        if values.ndim == 1:
            return values
        return np.asarray(values.argmax(axis=1) if self.spec.higher_is_positive else values.argmin(axis=1))

    def _against_rest(self, columns: list[Column], spec: ScoreSpec) -> list[View]:
        marks = self._class_marks
        return [View(marked_rows(marks[k], column, self.weighting), spec) for k, column in enumerate(columns)]

    @cached_property
    def _class_marks(self) -> Array:
        narrow = np.min_scalar_type(len(self.classes))
        return np.asarray(np.arange(len(self.classes), dtype=narrow)[:, None] == self.truth.astype(narrow))

    @cached_property
    def _decisions(self) -> list[View]:
        return [Decision(self, k) for k in range(len(self.classes))]

    @property
    def label_pair(self) -> LabelPair:
        return LabelPair(Column("y_true", self.truth), Column("y_score", self.predicted), self.weighting.total_weights)

    @cached_property
    def class_cells(self) -> ConfusionCounts:
        """The cells of every class, from one pass."""
        present, cells = count_classes(self.label_pair)
        every = np.zeros((4, len(self.classes)))
        every[3] = cells.total[0]
        every[:, present] = cells
        return ConfusionCounts(*every)

    @cached_property
    def _rankings(self) -> list[View]:
        return self._against_rest(split_columns(self.scores), self.spec)

    @cached_property
    def _probabilities(self) -> list[View]:
        if self.spec.score_type != "logit":
            return self._rankings
        logits = Column(self.scores.name, _logits_against_rest(self.scores.values))
        return self._against_rest(split_columns(logits), replace(self.spec, dtype="float64"))

    def views(self, kind: Kind) -> list[View]:
        return (
            self._decisions if kind == "threshold" else self._probabilities if kind == "probability" else self._rankings
        )

    @cached_property
    def _pooled(self) -> dict[View, View]:
        return {}

    def pooled_view(self, kind: Kind) -> View | None:
        if self.average != "micro" or kind == "threshold":  # counts are pooled by adding them
            return None
        views = self.views(kind)
        if views[0] not in self._pooled:
            scores = replace(views[0].rows.source, values=np.concatenate([view.rows.scores for view in views]))
            weighting = self.weighting.take(np.tile(np.arange(len(self)), len(views)))
            rows = marked_rows(self._class_marks.ravel(), scores, weighting)
            self._pooled[views[0]] = View(rows, views[0].spec, len(views))
        return self._pooled[views[0]]


class Decision(View):
    """Whether each row is of one class, and is predicted to be. Holding these for every class would take the
    rows times the classes in memory, so they are made when they are asked for.
    """

    def __init__(self, problem: MulticlassProblem, label: int) -> None:
        vars(self).update(spec=HARD_PREDICTIONS, repeats=1, label=label)
        vars(self).update(_arrays=(problem.truth, problem.predicted, problem.weighting))

    label: int
    _arrays: tuple[Array, Array, Weighting]

    @property
    def rows(self) -> Rows:
        truth, predicted, weighting = self._arrays
        return marked_rows(truth == self.label, Column("y_score", predicted == self.label), weighting)


def _logits_against_rest(logits: Array) -> Floats:
    """The log odds of each class under the softmax, exact even where its probability rounds to 0 or 1."""
    values = np.clip(logits.astype(np.float64), -1e300, 1e300)
    rows, best = np.arange(len(values)), values.argmax(axis=1)
    values -= values[rows, best][:, None]
    powers = np.exp(values)
    with np.errstate(divide="ignore"):
        result: Floats = values - np.log(powers.sum(axis=1, keepdims=True) - powers)
    values[rows, best] = -np.inf  # the best class's rest is too small to get by subtraction
    second = values.max(axis=1)
    result[rows, best] = -second - np.log(np.exp(values - second[:, None]).sum(axis=1))
    return result
