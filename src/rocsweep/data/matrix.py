"""Score matrices, with one column for each class."""

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats
from rocsweep.data.column import Column
from rocsweep.kernels.rows import best_columns

SUM_TOLERANCE = 0.01
_SHORT_ROW = 48  # past this, NumPy's SIMD search pays for its cost on each row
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


def best_of_rows(matrix: Array, higher_is_positive: bool) -> Array:
    """The column of each row's most positive score. The first wins a tie."""
    columns = np.empty(len(matrix), np.int32)

    def fill(block: slice) -> None:
        if matrix.shape[1] <= _SHORT_ROW:
            best_columns(matrix[block], higher_is_positive, columns[block])
        else:
            columns[block] = (np.argmax if higher_is_positive else np.argmin)(matrix[block], axis=1)

    threads.run(fill, row_blocks(matrix), rows=matrix.size)
    return columns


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
