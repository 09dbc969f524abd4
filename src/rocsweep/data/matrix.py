"""Score matrices, with one column for each class."""

import numpy as np

from rocsweep import threads, tuning
from rocsweep.data.column import Column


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
