"""The buffer that makes a small batch of plain rows cost one kernel call."""

from dataclasses import dataclass, replace

import numpy as np

from rocsweep.arrays import Array, Ints, Mask
from rocsweep.data.batch import Batch
from rocsweep.data.column import Column
from rocsweep.data.keys import KeyColumn
from rocsweep.kernels.streams import append_rows

_CHECKED: Ints = np.array([0, 1, 1, 0])  # what to expect of a mask of labels, and of scores that have been checked


@dataclass(slots=True)
class RowBuffer:
    """Unweighted binary rows. They are only ever appended, and count once `filled` has moved past them."""

    positive: Mask
    scores: Array
    filled: int = 0

    @classmethod
    def empty(cls, dtype: np.dtype[np.generic] | type = np.float64, size: int = 0) -> "RowBuffer":
        return cls(np.empty(size, bool), np.empty(size, dtype))

    @property
    def nbytes(self) -> int:
        return self.positive.nbytes + self.scores.nbytes

    def take(self, truth: Array, scores: Array, expected: Ints) -> bool:
        """Copy the rows in, if they fit and are as `expected`."""
        start = self.filled
        end = start + len(truth)
        if end > len(self.scores) or not append_rows(truth, scores, expected, start, self.positive, self.scores):
            return False
        self.filled = end
        return True

    def extended(self, positive: Mask, scores: Array) -> "RowBuffer | None":
        """With these checked rows, if they fit. It shares this one's memory, and leaves this one's rows as they are."""
        buffer = replace(self)
        return buffer if buffer.take(positive, scores, _CHECKED) else None

    def resized(self, size: int) -> "RowBuffer":
        buffer = RowBuffer.empty(self.scores.dtype, size)
        buffer.take(self.positive[: self.filled], self.scores[: self.filled], _CHECKED)
        return buffer

    def batch(self) -> Batch:
        filled = self.filled
        return Batch(KeyColumn(Column("y_true", self.positive[:filled])), Column("y_score", self.scores[:filled]))

    def hardly_repeats(self) -> bool:
        """Whether so few of the scores are equal that storing each once would save little."""
        ordered = np.sort(self.scores[: self.filled])
        return bool(np.count_nonzero(ordered[1:] == ordered[:-1]) < self.filled / 32)
