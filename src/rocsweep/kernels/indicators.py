"""Count the entries of two indicator matrices, by label or by row.

An entry's cell is 0 for tp, 1 for fp, 2 for fn and 3 for tn. Each kernel returns False if a value is not 0 or 1.
"""

from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.kernels.confusion import accumulate
from rocsweep.kernels.jit import helper, kernel


class Compressed(NamedTuple):
    """Some rows of a CSR matrix. `starts` is a private copy, and indexes the whole of `columns` and `values`."""

    starts: Array
    columns: Array
    values: Array
    width: int


@helper
def _is_binary(value: Any) -> bool:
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
            known &= _is_binary(truth[i, j]) & _is_binary(predicted[i, j])
            accumulate(totals, errors, 4 * j + (truth[i, j] == 0) + 2 * (predicted[i, j] == 0), weight)
    return known


@kernel
def dense_by_row(truth: Array, predicted: Array, repeats: Array, cells: Floats) -> bool:
    """The tp, fp and fn of each row, where each label counts `repeats` times."""
    known = True
    for i in range(len(truth)):
        positives = predicted_positives = both = 0
        for j in range(truth.shape[1]):
            known &= _is_binary(truth[i, j]) & _is_binary(predicted[i, j])
            positive, predicted_positive = repeats[j] * (truth[i, j] == 1), repeats[j] * (predicted[i, j] == 1)
            positives, predicted_positives, both = (
                positives + positive,
                predicted_positives + predicted_positive,
                both + (positive & predicted_positive),
            )
        cells[0, i], cells[1, i], cells[2, i] = both, predicted_positives - both, positives - both
    return known


@helper
def _number_rows(starts: Array, rows: Array) -> None:
    """The row of each entry, without a loop for each row, whose end the processor would mispredict."""
    entries = starts[-1] - starts[0]
    for i in range(entries + 1):
        rows[i] = 0
    for i in range(1, len(starts)):
        rows[np.uint64(starts[i] - starts[0])] += 1
    row = 0
    for i in range(entries):
        row += rows[i]
        rows[i] = row


class _StoredEntries(NamedTuple):
    rows: Array
    columns: Array
    values: Array
    cells: Array


@helper
def _entries_between(
    matrix: Compressed, first: int, end: int, rows: Array, columns: Array, cells: Array
) -> _StoredEntries:
    """The entries of some rows. `rows`, `columns` and `cells` start at the matrix's first entry."""
    low, high, base = matrix.starts[first], matrix.starts[end], matrix.starts[0]
    return _StoredEntries(
        rows[low - base :], columns[low - base : high - base], matrix.values[low:], cells[low - base :]
    )


@helper
def _match(true: _StoredEntries, predicted: _StoredEntries, first_row: int, width: int, grid: Array) -> None:
    """Mark the true entries in the grid, strike out those that are predicted, and collect what is left."""
    for i in range(len(true.columns)):
        grid[np.uint64((true.rows[i] - first_row) * width + true.columns[i])] = true.values[i] != 0
    for i in range(len(predicted.columns)):
        place, predicted_positive = (
            np.uint64((predicted.rows[i] - first_row) * width + predicted.columns[i]),
            predicted.values[i] != 0,
        )
        predicted.cells[i] = 1 - grid[place] if predicted_positive else 3
        grid[place] &= not predicted_positive
    for i in range(len(true.columns)):
        place = np.uint64((true.rows[i] - first_row) * width + true.columns[i])
        true.cells[i], grid[place] = 3 - grid[place], 0


@helper
def _has_valid_starts(matrix: Compressed) -> bool:
    starts, later, falls = matrix.starts, matrix.starts[1:], 0
    for i in range(len(later)):
        falls += later[i] < starts[i]
    return falls == 0 and starts[0] >= 0 and starts[-1] <= len(matrix.columns)


@helper
def _has_valid_entries(matrix: Compressed, columns: Array) -> bool:
    """`columns` start at the matrix's first entry."""
    values, valid = matrix.values[matrix.starts[0] : matrix.starts[-1]], 0
    for i in range(len(values)):
        valid += _is_binary(values[i]) & (columns[i] >= 0) & (columns[i] < matrix.width)
    return valid == len(values)


@helper
def _list_entries(matrix: Compressed, rows: Array, columns: Array) -> None:
    stored = matrix.columns[matrix.starts[0] : matrix.starts[-1]]
    for i in range(len(stored)):
        columns[i] = stored[i]
    _number_rows(matrix.starts, rows)


@kernel
def match_entries(
    truth: Compressed, predicted: Compressed, grid: Array, rows: Array, columns: Array, cells: Array
) -> bool:
    """List the row, column and cell of each entry that is stored in either matrix.

    `grid` is a zeroed byte for each place in one row or more, and is left so. A stored zero gets cell 3, as does
    the second copy of a true positive.
    """
    split, height, step = truth.starts[-1] - truth.starts[0], len(truth.starts) - 1, len(grid) // truth.width
    if not (_has_valid_starts(truth) and _has_valid_starts(predicted)):
        return False
    _list_entries(truth, rows, columns)
    _list_entries(predicted, rows[split:], columns[split:])
    # The copies are checked and used, since another thread could rewrite the matrices' own columns in between.
    if not (_has_valid_entries(truth, columns) and _has_valid_entries(predicted, columns[split:])):
        return False
    for first in range(0, height, step):
        end = first + step if first + step < height else height
        predictions = _entries_between(predicted, first, end, rows[split:], columns[split:], cells[split:])
        _match(_entries_between(truth, first, end, rows, columns, cells), predictions, first, truth.width, grid)
    return True


@kernel
def entries_by_label(
    rows: Array, columns: Array, cells: Array, weights: Floats | None, totals: Array, errors: Floats | None
) -> None:
    """As `dense_by_label`, without tn. With weights, its place counts the rows of some weight that are not tn."""
    for i in range(len(cells)):
        at = 4 * np.int64(columns[i])
        if weights is None:
            accumulate(totals, errors, at + cells[i], 1)
        else:
            weight = weights[np.uint64(rows[i])] * (cells[i] < 3)
            accumulate(totals, errors, at + cells[i], weight)
            totals[np.uint64(at + 3)] += weight > 0


@kernel
def entries_by_row(rows: Array, columns: Array, cells: Array, repeats: Array, totals: Floats) -> None:
    """As `dense_by_row`, added to zeros."""
    for i in range(len(cells)):
        totals[cells[i], np.uint64(rows[i])] += repeats[np.uint64(columns[i])]


@kernel
def mark_wrong_rows(truth: Compressed, predicted: Compressed, wrong: Mask) -> bool:
    """Walk each row of the two in step, past any stored zeros, up to the first difference."""
    if not (_has_valid_starts(truth) and _has_valid_starts(predicted)):
        return False
    for row in range(len(wrong)):
        i, true_end = np.int64(truth.starts[row]), truth.starts[row + 1]
        j, predicted_end = np.int64(predicted.starts[row]), predicted.starts[row + 1]
        while i < true_end or j < predicted_end:
            if i < true_end and truth.values[np.uint64(i)] == 0:
                i += 1
            elif j < predicted_end and predicted.values[np.uint64(j)] == 0:
                j += 1
            elif i < true_end and j < predicted_end and truth.columns[np.uint64(i)] == predicted.columns[np.uint64(j)]:
                i, j = i + 1, j + 1
            else:
                break
        wrong[row] = (i < true_end) | (j < predicted_end)
    true_columns, predicted_columns = truth.columns[truth.starts[0] :], predicted.columns[predicted.starts[0] :]
    return _has_valid_entries(truth, true_columns) and _has_valid_entries(predicted, predicted_columns)
