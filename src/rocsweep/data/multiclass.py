"""Rows with one true class among several."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Ints, Mask
from rocsweep.cached import cached_property
from rocsweep.data.column import Column
from rocsweep.data.dataset import Dataset, Result, View
from rocsweep.data.matrix import best_of_rows, row_blocks, split_columns
from rocsweep.data.rows import Rows, Weighting, marked_rows
from rocsweep.data.softmax import Softmax
from rocsweep.kernels.rows import true_class_ranks

_MOST_COLUMNS = 64  # that are copied out of a matrix at a time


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
