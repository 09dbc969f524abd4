"""Count the entries of two indicator matrices, by label or by row.

An entry's cell is 0 for tp, 1 for fp, 2 for fn and 3 for tn. Each kernel returns False if a value is not 0 or 1.
"""

from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.kernels.confusion import accumulate
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.sums import add


class Compressed(NamedTuple):
    """Some rows of a CSR matrix. `starts` index the whole of `columns` and `values`."""

    starts: Array
    columns: Array
    values: Array
    width: int


@helper
def _is_flag(value: Any) -> bool:
    return (value == 0) | (value == 1)  # type: ignore[no-any-return]


@kernel
def dense_by_label(
    truth: Array, predicted: Array, weights: Floats | None, totals: Array, errors: Floats | None
) -> bool:
    """Add each entry to `totals[4 * label + cell]`."""
    known = True
    for i in range(len(truth)):
        weight = 1 if weights is None else weights[i]
        for j in range(truth.shape[1]):
            known &= _is_flag(truth[i, j]) & _is_flag(predicted[i, j])
            accumulate(totals, errors, 4 * j + (truth[i, j] == 0) + 2 * (predicted[i, j] == 0), weight)
    return known


@kernel
def dense_by_row(truth: Array, predicted: Array, repeats: Array, cells: Floats) -> bool:
    """The tp, fp and fn of each row, where each label counts `repeats` times."""
    known = True
    for i in range(len(truth)):
        positives = flagged = both = 0
        for j in range(truth.shape[1]):
            known &= _is_flag(truth[i, j]) & _is_flag(predicted[i, j])
            positive, flag = repeats[j] * (truth[i, j] == 1), repeats[j] * (predicted[i, j] == 1)
            positives, flagged, both = positives + positive, flagged + flag, both + (positive & flag)
        cells[0, i], cells[1, i], cells[2, i] = both, flagged - both, positives - both
    return known


@helper
def _next_entry(truth: Compressed, predicted: Compressed, i: int, a: int, b: int) -> tuple[int, int, bool, int, int]:
    """One step of merging row `i`: the label, its cell, whether it is sound, and the two new cursors."""
    beyond = 1 << 62
    left = np.int64(truth.columns[np.uint64(a)]) if a < truth.starts[i + 1] else beyond
    right = np.int64(predicted.columns[np.uint64(b)]) if b < predicted.starts[i + 1] else beyond
    label = truth.values[np.uint64(a)] if left <= right else False
    guess = predicted.values[np.uint64(b)] if right <= left else False
    cell, column = (label == 0) + 2 * (guess == 0), left if left < right else right
    known = _is_flag(label) & _is_flag(guess) & (column >= 0) & (column < truth.width)
    return column if known else 0, cell, known, a + (left <= right), b + (right <= left)  # type: ignore[return-value]


@kernel
def sparse_by_label(
    truth: Compressed, predicted: Compressed, weights: Floats | None, totals: Array, errors: Floats | None
) -> bool:
    """As `dense_by_label`. A label's tn is the total less the rows that touch it.

    Both are summed alike, so a label that every row touches gets exactly zero.
    """
    known, total, error = True, 0.0, 0.0
    for i in range(len(truth.starts) - 1):
        weight = 1 if weights is None else weights[i]
        total, error = add(total, error, weight)
        a, b = np.int64(truth.starts[i]), np.int64(predicted.starts[i])
        while (a < truth.starts[i + 1]) | (b < predicted.starts[i + 1]):
            label, cell, flags, a, b = _next_entry(truth, predicted, i, a, b)  # type: ignore[arg-type, assignment]
            known &= flags
            if cell < 3:
                accumulate(totals, errors, 4 * label + cell, weight)
                accumulate(totals, errors, 4 * label + 3, -weight)
    for at in range(3, len(totals), 4):
        totals[at] += total
        if errors is not None:
            errors[at] += error
    return known


@kernel
def sparse_by_row(truth: Compressed, predicted: Compressed, repeats: Array, cells: Floats) -> bool:
    """As `dense_by_row`."""
    known = True
    for i in range(len(truth.starts) - 1):
        tp = fp = fn = 0
        a, b = np.int64(truth.starts[i]), np.int64(predicted.starts[i])
        while (a < truth.starts[i + 1]) | (b < predicted.starts[i + 1]):
            label, cell, flags, a, b = _next_entry(truth, predicted, i, a, b)  # type: ignore[arg-type, assignment]
            known &= flags
            times = repeats[np.uint64(label)]
            tp, fp, fn = tp + times * (cell == 0), fp + times * (cell == 1), fn + times * (cell == 2)
        cells[0, i], cells[1, i], cells[2, i] = tp, fp, fn
    return known
