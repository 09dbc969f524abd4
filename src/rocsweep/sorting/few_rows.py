"""AUC and average precision of small, plain NumPy arrays.

The input layer and a `Summary` cost some 20 microseconds, which is most of the time of a call below a few
thousand rows. This route runs the same kernels without them, and leaves anything unusual, every error
included, to the general one.
"""

import numpy as np

from rocsweep import tuning
from rocsweep.arrays import Array, Data
from rocsweep.data.column import KERNEL_DTYPES
from rocsweep.data.numbers import MAX_TOTAL_WEIGHT, MIN_TOTAL_WEIGHT
from rocsweep.kernels import few_rows, labelled
from rocsweep.sorting.ranges import count_pairs, in_order

_SCORE_DTYPES = KERNEL_DTYPES - {np.dtype(bool)}


def few_rows_area(y_true: Data, y_score: Data, weights: Data | None, precision: bool) -> float | None:
    """Average precision or else AUC, with 1 as the positive label; or None for the general route to take over."""
    if not (type(y_true) is np.ndarray is type(y_score) and y_score.ndim == 1 and y_true.shape == y_score.shape):
        return None
    rows = len(y_score)
    if not (0 < rows <= tuning.FEW_ROWS and y_true.dtype in KERNEL_DTYPES and y_score.dtype in _SCORE_DTYPES):
        return None
    if weights is not None:
        return _weighted(y_true, y_score, weights, precision)
    keys = np.empty(rows, np.uint64 if y_score.itemsize == 8 else np.uint32)
    first = few_rows.checked_keys(y_true, y_score, keys)
    if first < 0:
        return None
    if rows >= tuning.BINNED_ROWS.start:
        return _by_ranges((keys[:first], keys[first:]) if 0 < first < rows else (keys,), rows, precision)
    if 0 < first < rows:
        keys[:first].sort()
        keys[first:].sort()
    else:
        keys.sort()
    area = few_rows.labelled_area(keys, first, precision)
    return None if area != area else area


def _by_ranges(parts: tuple[Array, ...], rows: int, precision: bool) -> float | None:
    positives = seen = 0
    total = 0.0
    for part in parts:
        if precision:
            range_positives = labelled.count_positives(part)
            total += labelled.sweep_precision(in_order(part), positives, seen)
        else:
            range_positives, twice_pairs = count_pairs(part)
            total += twice_pairs / 2 + positives * (len(part) - range_positives)
        positives, seen = positives + range_positives, seen + len(part)
    whole = positives if precision else positives * (rows - positives)
    return total / whole if whole else None


def _weighted(y_true: Array, y_score: Array, weights: Data | None, precision: bool) -> float | None:
    if type(weights) is not np.ndarray or weights.shape != y_score.shape or weights.dtype not in KERNEL_DTYPES:
        return None
    rows = len(y_score)
    buffer, packed = np.empty((4, rows)), np.empty(rows, np.int64)
    if not MIN_TOTAL_WEIGHT <= few_rows.checked_places(y_true, y_score, weights, buffer, packed) <= MAX_TOTAL_WEIGHT:
        return None
    packed.sort()
    area = few_rows.weighted_area(packed, y_score, buffer, np.empty(rows, y_score.dtype), precision)
    return None if area != area else area if area < 1 else 1.0
