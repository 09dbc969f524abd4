"""Score matrices, with one column for each class."""

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats
from rocsweep.data.column import Column
from rocsweep.kernels.moments import row_totals

SUM_TOLERANCE = 0.01
_MOST_ROUNDING = 0.9  # of a row's sum, so that rows of zeros, or with two ones, never pass for rounded


def split_columns(matrix: Column) -> list[Column]:
    """Each column as a contiguous vector."""
    values = matrix.values
    columns = values.T
    if not columns.flags.c_contiguous:
        # Copying whole columns one by one would load every cache line once for each of them.
        columns = np.empty(columns.shape, values.dtype)
        blocks = threads.slices(len(values), max(tuning.BLOCK_ROWS // values.shape[1], 64))
        threads.run(lambda block: np.copyto(columns[:, block], values[block].T), blocks, rows=values.size)
    return [Column(matrix.name, column, half=matrix.half, ordered=matrix.ordered) for column in columns]


def row_blocks(matrix: Array) -> list[slice]:
    """Blocks of whole rows, of about equal work however wide the matrix is."""
    return threads.slices(len(matrix), max(tuning.BLOCK_ROWS // matrix.shape[1], 1))


def rows_sum_to_one(matrix: Array) -> bool:
    """Within `SUM_TOLERANCE`, or within what printing a row's values to a few decimals can lose."""

    def is_normalized(block: slice) -> bool:
        sums = np.einsum("ij->i", matrix[block], dtype=None if matrix.dtype.kind == "f" else np.float64)
        off = ~(np.abs(sums - 1) <= SUM_TOLERANCE + 1e-6)
        return not off.any() or _are_rounded(matrix[block][off].astype(np.float64))

    return all(threads.run(is_normalized, row_blocks(matrix), rows=matrix.size))


def _are_rounded(rows: Floats) -> bool:
    """Any value may have been rounded down, but only those above zero can have been rounded up."""
    excess, units = rows.sum(axis=1) - 1, np.zeros(len(rows))
    for decimals in range(6, 0, -1):
        units[(np.abs(rows - rows.round(decimals)) <= 1e-7 * rows).all(axis=1)] = 10.0**-decimals
    values = np.where(excess > 0, np.count_nonzero(rows, axis=1), rows.shape[1])
    return bool(((np.abs(excess) <= values * units / 2 + 1e-6) & (np.abs(excess) < _MOST_ROUNDING)).all())


def log_odds_against_rest(logits: Array) -> Floats:
    """The log odds of each class under the softmax, exact even where its probability rounds to 0 or 1.

    The result is laid out by column, as `split_columns` wants it.
    """
    result = np.empty(logits.shape[::-1]).T

    def fill(block: slice) -> None:
        values = np.clip(logits[block].astype(np.float64, order="C"), -1e300, 1e300)
        rows, best = np.arange(len(values)), values.argmax(axis=1)
        values -= values[rows, best][:, None]
        values[rows, best] = -np.inf  # the best class's rest is too small to get by subtraction
        second = values.max(axis=1)
        powers, others = np.exp(values - second[:, None]), np.empty(len(values))
        row_totals(powers, others)
        rests = np.subtract(others[:, None], powers, out=powers)
        rests *= np.exp(second)[:, None]
        rests += 1
        values -= np.log(rests, out=rests)
        values[rows, best] = -second - np.log(others)
        result[block] = values

    threads.run(fill, row_blocks(logits), rows=logits.size)
    return result
