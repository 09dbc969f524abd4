"""Kernels over whole rows: leaving some out, and ranking the true class within one."""

import numpy as np

from rocsweep.arrays import Array, Ints, Mask
from rocsweep.kernels.jit import kernel
from rocsweep.kernels.machine import use_widest_vectors

TIE_BITS = 31


@kernel
def compress(values: Array, kept: Mask, out: Array) -> None:
    """Copy the values that are kept, of which `out` holds as many as there are."""
    size = 0
    for i in range(len(values)):
        if size < len(out):  # writing before looking at `kept` spares a branch that would be mispredicted
            out[np.uint64(size)] = values[i]
            size += kept[i]


@kernel
def copy_as_bytes(values: Array, out: Array) -> bool:
    """Whether every value was a whole number that fits."""
    fits = True
    for i in range(len(values)):
        out[i] = values[i] if -128 <= values[i] <= 127 else 0
        fits &= out[i] == values[i]
    return fits


@kernel
def best_columns(matrix: Array, higher_is_positive: bool, columns: Array) -> None:
    """As `argmax` or `argmin` along rows, which take far longer where the rows are short."""
    for i in range(len(columns)):
        best, place = matrix[i, 0], 0
        for j in range(1, matrix.shape[1]):
            wins = matrix[i, j] > best if higher_is_positive else matrix[i, j] < best
            best, place = matrix[i, j] if wins else best, j if wins else place
        columns[i] = place


@kernel
def true_class_ranks(matrix: Array, truth: Array, higher_is_positive: bool, ranks: Ints) -> None:
    """For each row, the classes ahead of the true one, above `TIE_BITS` bits for the others that tie with it."""
    use_widest_vectors()
    for i in range(len(truth)):
        own, above, below = matrix[i, np.uint64(truth[i])], 0, 0
        for j in range(matrix.shape[1]):
            above += matrix[i, j] > own
            below += matrix[i, j] < own
        ranks[i] = (above if higher_is_positive else below) << TIE_BITS | max(matrix.shape[1] - 1 - above - below, 0)
