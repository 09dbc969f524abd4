"""Rows in score order. Pairing, clusters and resampling need this, since a tally forgets its rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.cached import cached_property
from rocsweep.data.factorize import look_up
from rocsweep.data.labels import Encoded
from rocsweep.data.rows import Rows
from rocsweep.kernels.influence import scatter_entries
from rocsweep.kernels.partition import sign_weights
from rocsweep.sorting.keyed import Parts, gather_groups, score_order, sorted_without_nan
from rocsweep.sorting.partition import flip_for
from rocsweep.sorting.tally import Tally


@dataclass(frozen=True)
class Ordering:
    """Within each group, each array runs from the most positive score to the least. Every row has some weight."""

    rows: Array  # the number of each row in the input
    scores: Array
    positive: Mask
    weights: Floats | None
    starts: Ints  # of each group, and the end of the last

    @classmethod
    def of(cls, rows: Rows, higher_is_positive: bool, groups: Encoded | None = None) -> "Ordering":
        positive, scores, weights = rows.whole()
        codes, count = (None, 1) if groups is None else (groups.codes, len(groups.classes))
        scores, order, starts = sort_within_groups(scores, flip_for(higher_is_positive), codes, count)
        return cls(
            order, scores, look_up(positive, order), None if weights is None else look_up(weights, order), starts
        )

    @cached_property
    def tally(self) -> Tally:
        signed = np.empty(len(self.rows), np.int8 if self.weights is None else np.float64)
        sign_weights(self.positive, self.weights, signed)
        return Tally.collapse(self.scores, signed, self.starts)

    def by_row(self, by_entry: Array) -> Array:
        """A value for each entry of the tally, or for each class and entry, as one for each row of the input."""
        values = np.empty(len(self.rows), by_entry.dtype)
        of_negatives, of_positives = by_entry if by_entry.ndim == 2 else (by_entry, by_entry)
        scatter_entries(self.scores, self.positive, self.rows, self.starts, of_negatives, of_positives, values)
        return values


def sort_within_groups(scores: Array, flip: int, codes: Array | None, groups: int) -> Parts:
    """The scores by group and then in order, with the number of each row as the payload."""
    if codes is None:
        order, ordered = score_order(scores, flip)
        return Parts(ordered, order, np.array([0, len(scores)]))
    parts = gather_groups(scores, lambda block: np.arange(block.start, block.stop), codes, groups)

    def sort_in_place(run: Parts) -> None:
        run.scores[:], run.payload[:], _ = sorted_without_nan(run, flip)

    threads.run(sort_in_place, runs_of_groups(parts), rows=len(scores))
    return parts


def runs_of_groups(parts: Parts) -> list[Parts]:
    """Whole groups, in runs of about the size that is sorted within the cache."""
    marks = parts.starts.searchsorted(np.arange(tuning.RANGE_ROWS, len(parts.scores), tuning.RANGE_ROWS))
    return [parts.span(*edges) for edges in pairwise(sorted({0, *marks.tolist(), len(parts.starts) - 1}))]
