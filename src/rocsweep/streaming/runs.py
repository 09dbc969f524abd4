"""Sorted runs: each distinct score once, with what is known of its negative and its positive rows."""

from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Mask
from rocsweep.data.column import KERNEL_DTYPES, Column
from rocsweep.data.rows import Weighting, marked_rows
from rocsweep.kernels.streams import add_cells, merge_places
from rocsweep.sorting.keyed import score_order
from rocsweep.sorting.ranges import order_rows
from rocsweep.sorting.tally import Tally
from rocsweep.streaming.batches import converted
from rocsweep.streaming.moments import Moments


class Run(NamedTuple):
    """A run is never changed once it is made, so accumulators may share it."""

    scores: Array  # ascending
    table: Moments  # by class and score, with the counts in the narrowest integers that hold them

    @classmethod
    def empty(cls) -> "Run":
        return cls(np.empty(0), Moments(np.zeros((2, 0), np.uint8)))

    @classmethod
    def of_rows(cls, positive: Mask, scores: Array, weighting: Weighting) -> "Run":
        """From checked rows, of which there is at least one, each with some mass."""
        if weighting.weights is None:
            tally = order_rows(marked_rows(positive, Column("y_score", scores), weighting), False).tally()
            dtype = narrowest(max(tally.negative.max(), tally.positive.max()))
            return cls(tally.scores.copy(), Moments(np.array([tally.negative, tally.positive], dtype)))
        order, ordered = score_order(scores, 0)
        opens = np.concatenate([[True], ordered[1:] != ordered[:-1]])
        distinct = ordered[opens]
        cells = np.cumsum(opens) - 1 + positive[order] * len(distinct)
        counts, sums = Moments.zeros((2, len(distinct))).with_rows(cells, weighting.take(order))
        return cls(distinct, Moments(counts.astype(narrowest(counts.max())), sums))

    @classmethod
    def restored(cls, state: Any) -> "Run":
        scores = state["scores"]
        if scores.ndim != 1 or scores.dtype not in KERNEL_DTYPES or not (scores[1:] > scores[:-1]).all():
            raise ValueError("the scores are not ascending numbers")
        return cls(scores, Moments.restored(state["table"], (2, len(scores))))

    def state(self) -> dict[str, Any]:
        return {"scores": self.scores, "table": self.table._asdict()}

    @property
    def nbytes(self) -> int:
        return self.scores.nbytes + self.table.nbytes

    def merged(self, other: "Run") -> "Run":
        if not len(self.scores) or not len(other.scores):
            return self if len(self.scores) else other
        dtype = np.promote_types(self.scores.dtype, other.scores.dtype)
        mine, theirs = converted(self.scores, dtype), converted(other.scores, dtype)
        my_places, their_places = np.empty(len(mine), np.int64), np.empty(len(theirs), np.int64)
        scores = np.empty(merge_places(mine, theirs, my_places, their_places), dtype)
        scores[my_places], scores[their_places] = mine, theirs
        whole = narrowest(int(self.table.counts.max()) + int(other.table.counts.max()))
        weighted = self.table.weighted or other.table.weighted
        table = Moments(np.zeros((2, len(scores)), whole), np.zeros((3, 2, len(scores))) if weighted else None)
        for places, (counts, sums) in ((my_places, self.table), (their_places, other.table)):
            add_cells(places, counts.astype(whole, copy=False), sums, table.counts, table.sums)
        return Run(scores, table)

    def tally(self, higher_is_positive: bool) -> Tally:
        order = slice(None, None, -1 if higher_is_positive else 1)
        negative, positive = self.table.map(lambda cells: cells[:, order]).masses
        return Tally.single(*map(np.ascontiguousarray, (self.scores[order], positive, negative)))

    def stand_ins(self) -> tuple[Mask, Array, Weighting]:
        """Rows that could have given this run: which are positive, their scores and their weighting."""
        cells, weighting = self.table.stand_ins()
        positive = cells >= len(self.scores)
        return positive, self.scores[cells - positive * len(self.scores)], weighting


def narrowest(most: float) -> np.dtype[Any]:
    return np.min_scalar_type(int(most))
