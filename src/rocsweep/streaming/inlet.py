"""The buffer that makes a small batch of plain rows cost one kernel call."""

import numpy as np

from rocsweep.arrays import Array, Ints
from rocsweep.data.column import Column
from rocsweep.kernels.streams import append_rows
from rocsweep.streaming.batches import Batch

# Labels as a mask, and scores that have been checked.
CHECKED: Ints = np.array([0, 1, 1, 0])


class Inlet:
    """Unweighted binary rows. They are only ever appended, so `batch` can share their memory."""

    def __init__(self, dtype: np.dtype[np.generic], size: int = 0, old: "Inlet | None" = None) -> None:
        self.dtype, self.size = dtype, size
        self.positive, self.scores = np.empty(size, bool), np.empty(size, dtype)
        self.filled = 0
        if old is not None and old.filled:
            self.take(old.positive[: old.filled], old.scores[: old.filled], CHECKED)

    @property
    def nbytes(self) -> int:
        return self.size * (1 + self.dtype.itemsize)

    def take(self, truth: Array, scores: Array, expected: Ints) -> bool:
        """Copy the rows in, if they fit and are as `expected`."""
        end = self.filled + len(truth)
        if end > self.size or not append_rows(truth, scores, expected, self.filled, self.positive, self.scores):
            return False
        self.filled = end
        return True

    def batch(self) -> Batch:
        return Batch(Column("y_true", self.positive[: self.filled]), Column("y_score", self.scores[: self.filled]))

    def hardly_repeats(self) -> bool:
        """Whether so few of the scores are equal that storing each once would save little."""
        ordered = np.sort(self.scores[: self.filled])
        return bool(np.count_nonzero(ordered[1:] == ordered[:-1]) < self.filled / 32)
