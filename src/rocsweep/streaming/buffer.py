"""The buffer that makes a batch of plain rows cost one kernel call."""

from dataclasses import dataclass, replace

import numpy as np

from rocsweep.arrays import Array, Ints
from rocsweep.data.batch import Batch, read_batch
from rocsweep.data.read_options import ReadOptions
from rocsweep.kernels.streams import IGNORED, append_keys, append_rows
from rocsweep.streaming.accumulator import Totals

MARKS: Ints = np.array([0, 1, 1, 0, IGNORED])  # what to expect of labels and scores that have been checked
_SAMPLE = 1 << 15


@dataclass(slots=True)
class RowBuffer:
    """Unweighted rows of one binary label, or of several. They are only ever appended, and count once `size` has."""

    marks: Array  # flat, a row's labels together
    scores: Array
    keys: Array | None  # integers, one for each row
    labels: int  # 0 unless the data is multilabel
    size: tuple[int, int, int] = 0, 0, 0  # the elements held, those of them that count, and all that were ignored

    @classmethod
    def empty(cls, dtype: np.dtype[np.generic] | type, labels: int, grouped: bool, elements: int = 0) -> "RowBuffer":
        keys = np.empty(elements // max(labels, 1), np.int32) if grouped else None
        return cls(np.empty(elements, np.uint8), np.empty(elements, dtype), keys, labels)

    @property
    def element_bytes(self) -> int:
        return 1 + self.scores.itemsize + 4 * (self.keys is not None)

    @property
    def filled(self) -> int:
        return self.size[0]

    @property
    def totals(self) -> Totals:
        _, counted, ignored = self.size
        return Totals(counted, 0, ignored)

    def take(self, truth: Array, scores: Array, keys: Array | None, expected: Ints) -> bool:
        """Copy flat arrays in, if they fit and are as `expected`."""
        (start, counted, ignored), more, compact = self.size, len(truth), keys is None and not self.labels
        if start + more > len(self.scores):
            return False
        if keys is not None and not append_keys(keys, start // (self.labels or 1), self.keys):  # type: ignore[arg-type]
            return False
        if (void := append_rows(truth, scores, expected, compact, start, self.marks, self.scores)) < 0:
            return False
        self.size = start + more - void * compact, counted + more - void, ignored + void
        return True

    def resized(self, elements: int) -> "RowBuffer":
        buffer = RowBuffer.empty(self.scores.dtype, self.labels, self.keys is not None, elements)
        for new, old in zip(buffer._arrays(self.filled), self._arrays(self.filled), strict=True):
            new[:] = old
        return replace(buffer, size=self.size)

    def emptied(self) -> "RowBuffer":
        return RowBuffer.empty(self.scores.dtype, self.labels, self.keys is not None)

    def _arrays(self, filled: int) -> list[Array]:
        keys = [] if self.keys is None else [self.keys[: filled // (self.labels or 1)]]
        return [self.marks[:filled], self.scores[:filled], *keys]

    def batch(self, by_position: bool) -> Batch:
        filled, counted, _ = self.size
        marks, scores, *keys = self._arrays(filled)
        options = ReadOptions(ignore_label=frozenset([IGNORED] * (counted < filled)), with_intervals=by_position)
        if self.labels:
            marks, scores = marks.reshape(-1, self.labels), scores.reshape(-1, self.labels)
            options = replace(options, task="multilabel")
        truth = marks if counted < filled else marks.view(bool)
        return read_batch(truth, scores, options, by=keys[0] if keys else None, allow_empty=True)


def distinct_scores(scores: Array) -> float:
    """About how many more like these could bring, from those that a sample holds once and twice (Chao 1984)."""
    times = np.unique(scores[:: len(scores) // _SAMPLE | 1], return_counts=True)[1]
    once, twice = np.count_nonzero(times == 1), np.count_nonzero(times == 2)
    return float(len(times) + once * (once - 1) / (2 * twice + 2))
