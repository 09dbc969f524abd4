"""Tally scores that take few distinct values by counting them, with no sort of the rows."""

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats, Ints
from rocsweep.data.rows import Rows
from rocsweep.kernels import hashing
from rocsweep.sorting.keyed import Parts
from rocsweep.sorting.tally import Tally


def count_scores(rows: Rows, flip: int, sample: Ints) -> Tally | None:
    """The tally, or None if the sorted `sample` of keys, or else the count itself, finds too many scores."""
    repeats = np.diff(np.flatnonzero(np.concatenate([[True], sample[1:] != sample[:-1], [True]])))
    once, twice = int((repeats == 1).sum()), int((repeats == 2).sum())
    expected = len(repeats) + once * (once - 1) // (2 * (twice + 1))  # Chao's estimate of the distinct values
    if expected > min(tuning.MAX_HASHED, len(rows) // tuning.MIN_REPEATS):
        return None
    capacity = min(max(8 * expected, tuning.MAX_HASHED // 16), 2 * tuning.MAX_HASHED)
    given_up = False

    def count(share: slice) -> tuple[Array, Floats] | None:
        nonlocal given_up
        table = hashing.empty_table(capacity)
        totals, errors = np.zeros((2, 2 * len(table)))
        for start in range(share.start, share.stop, tuning.BLOCK_ROWS):
            block = slice(start, min(start + tuning.BLOCK_ROWS, share.stop))
            positive, scores, weights = rows.block(block, finds_nan=rows.weighting.total_weights is None)
            if given_up or not hashing.count_scores(scores, positive, weights, table, totals, errors):
                given_up = True
                return None
        cells = np.flatnonzero(totals > 0)
        scores = np.empty(len(cells), rows.scores.dtype)
        hashing.scores_of_slots(table, cells >> 1, scores)
        return scores, (totals[cells] + errors[cells]) * (2 * (cells & 1) - 1)

    share_rows = max(tuning.ONE_RANGE_ROWS, -(-len(rows) // 64), min(16 * capacity, len(rows) // 4))
    counted = [part for part in threads.run(count, threads.slices(len(rows), share_rows), rows=len(rows)) if part]
    if given_up:
        return None
    scores, signed = (np.concatenate(parts) for parts in zip(*counted, strict=True))
    if (scores != scores).any():
        rows.source.raise_missing()
    return Tally.collapse(*Parts(scores, signed, np.array([0, len(scores)])).sorted(flip))
