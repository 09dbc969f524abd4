"""Count pairs of true and predicted labels.

A label that is a whole number is its own code, less `low`. The caller may guess the range of the labels, since
each kernel checks it as it reads them and returns False if the guess was wrong.
"""

from typing import Any

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.kernels.jit import helper, kernel, summing_kernel
from rocsweep.kernels.keys import clamp_index
from rocsweep.kernels.machine import STAGE_ROWS, prefetch, stage, use_widest_vectors
from rocsweep.kernels.sums import add

# Labels this far from zero compare exactly, whatever their dtype.
FARTHEST = 1 << 30


@helper
def code_of(label: Any, low: int, size: int) -> tuple[int, bool]:
    """The code of a label, and whether it has one."""
    inside = (label >= low) & (label < low + size)
    whole = np.int64(label if inside else low)  # converting NaN would be undefined
    return whole - low, inside & (whole == label)  # type: ignore[return-value]


@helper
def accumulate(totals: Array, errors: Floats | None, at: int, weight: float) -> None:
    """Add a weight to one of many sums. Counts of rows need no `errors`."""
    if errors is None:
        totals[np.uint64(at)] += weight
    else:
        totals[np.uint64(at)], errors[np.uint64(at)] = add(totals[np.uint64(at)], errors[np.uint64(at)], weight)


@helper
def _extremes(labels: Array) -> tuple[int, int]:
    low, high = FARTHEST, -FARTHEST
    for i in range(len(labels)):
        code, known = code_of(labels[i], -FARTHEST, 2 * FARTHEST)
        value = code - FARTHEST if known else FARTHEST
        low = value if value < low else low
        high = value if value > high else high
    return low, high


@kernel
def label_range(truth: Array, predicted: Array) -> tuple[int, int]:
    """The least and the greatest label. The greatest is `FARTHEST` if some label cannot be its own code."""
    use_widest_vectors()
    (low, high), (other_low, other_high) = _extremes(truth), _extremes(predicted)
    return low if low < other_low else other_low, high if high > other_high else other_high


@kernel
def count_two(truth: Array, predicted: Array, low: int, matrix: Array) -> bool:
    """The flat 2 x 2 matrix, by SIMD sums instead of scattered additions."""
    use_widest_vectors()
    positives = predicted_positives = both = known = 0
    for i in range(len(truth)):
        positive, predicted_positive = truth[i] == low + 1, predicted[i] == low + 1
        known += (positive | (truth[i] == low)) & (predicted_positive | (predicted[i] == low))
        positives += positive
        predicted_positives += predicted_positive
        both += positive & predicted_positive
    matrix[0], matrix[1] = len(truth) - positives - predicted_positives + both, predicted_positives - both
    matrix[2], matrix[3] = positives - both, both
    return known == len(truth)


@summing_kernel
def weigh_two(truth: Array, predicted: Array, weights: Floats, low: int, matrix: Floats) -> bool:
    """`count_two` with weights, summed in runs to bound the rounding error."""
    use_widest_vectors()
    known = 0
    for start in range(0, len(truth), 2048):
        labels, predictions, run_weights = truth[start : start + 2048], predicted[start:], weights[start:]
        tn = fp = fn = tp = 0.0
        for i in range(len(labels)):
            positive, predicted_positive, weight = labels[i] == low + 1, predictions[i] == low + 1, run_weights[i]
            known += (positive | (labels[i] == low)) & (predicted_positive | (predictions[i] == low))
            if_true, if_predicted = weight if positive else 0.0, weight if predicted_positive else 0.0
            both = weight if positive & predicted_positive else 0.0
            tn += 0.0 if positive | predicted_positive else weight
            fp, fn, tp = fp + (if_predicted - both), fn + (if_true - both), tp + both
        matrix[0], matrix[1], matrix[2], matrix[3] = matrix[0] + tn, matrix[1] + fp, matrix[2] + fn, matrix[3] + tp
    return known == len(truth)


@helper
def _is_whole(label: Any) -> bool:
    """Infinity is not."""
    return label - np.floor(label) == 0  # type: ignore[no-any-return]


@summing_kernel
def count_equal(truth: Array, predicted: Array, weights: Floats | None, totals: Array) -> bool:
    """Add up the rows whose labels are equal, and the rest. False if a label is not a whole number."""
    use_widest_vectors()
    known = 0
    for start in range(0, len(truth), 2048):
        labels, predictions = truth[start : start + 2048], predicted[start:]
        right = wrong = 0.0
        for i in range(len(labels)):
            weight = 1.0 if weights is None else weights[np.uint64(start + i)]
            known += _is_whole(np.float64(labels[i])) & _is_whole(np.float64(predictions[i]))
            if_right = weight if labels[i] == predictions[i] else 0.0
            right, wrong = right + if_right, wrong + (weight - if_right)
        totals[0], totals[1] = totals[0] + right, totals[1] + wrong
    return known == len(truth)


@kernel
def count_pairs(
    truth: Array,
    predicted: Array,
    weights: Floats | None,
    low: int,
    size: int,
    dense: bool,
    totals: Array,
    errors: Floats | None,
) -> bool:
    """Add the rows to the flat `size` x `size` matrix if `dense`.

    Otherwise `totals` has four rows of `size`: tp, fp and fn, and one that takes what is not wanted.
    """
    use_widest_vectors()
    first, second = stage(np.int64), stage(np.int64)
    for start in range(0, len(truth), STAGE_ROWS):
        labels, predictions, known = truth[start : start + STAGE_ROWS], predicted[start:], 0
        for i in range(len(labels)):
            label, label_known = code_of(labels[i], low, size)
            prediction, prediction_known = code_of(predictions[i], low, size)
            known += label_known & prediction_known
            first[i] = label * size + prediction if dense else label + (0 if label == prediction else 2 * size)
            second[i] = prediction + (3 * size if label == prediction else size)
        if known < len(labels):
            return False
        for i in range(len(labels)):
            prefetch(labels, i + 2 * STAGE_ROWS)
            prefetch(predictions, i + 2 * STAGE_ROWS)
            accumulate(totals, errors, first[i], 1 if weights is None else weights[np.uint64(start + i)])
        for i in range(0 if dense else len(labels)):
            accumulate(totals, errors, second[i], 1 if weights is None else weights[np.uint64(start + i)])
    return True


@kernel
def matrix_cells(matrix: Array, cells: Floats) -> None:
    """Add up the rows tp, fp, fn and tn of `cells`. Nothing is subtracted, which would lose light classes."""
    last = len(matrix) - 1
    for i in range(len(matrix)):
        left = right = 0.0
        for j in range(len(matrix)):
            if j != i:
                cells[1, j] += matrix[i, j]
                cells[2, i] += matrix[i, j]
                cells[3, j] += left
            if last - j != i:
                cells[3, last - j] += right
            left, right = left + matrix[i, j], right + matrix[i, last - j]
        cells[0, i] = matrix[i, i]


@kernel
def true_negatives(cells: Floats, others: Floats) -> None:
    """Fill in the row tn from tp, fp and fn. `others` is a zeroed buffer of two rows.

    tn is the other classes' rows less fp, and also their predictions less fn. The smaller loses less to rounding.
    """
    last = cells.shape[1] - 1
    for side in range(2):
        for backwards in range(2):
            total = error = 0.0
            for step in range(last + 1):
                at = last - step if backwards else step
                others[side, at] += total + error
                total, error = add(total, error, cells[0, at] + cells[2 - side, at])
    for at in range(last + 1):
        side = 0 if others[0, at] < others[1, at] else 1
        left = others[side, at] - cells[1 + side, at]
        cells[3, at] = left if left > 0 else 0.0


@summing_kernel
def disagreements(matrix: Array, rows: Floats, columns: Floats, squared: bool) -> tuple[float, float]:
    """The sum of the distances from the diagonal, as observed and as expected from the margins."""
    observed = expected = 0.0
    for i in range(len(matrix)):
        in_row = by_chance = 0.0
        for j in range(len(matrix)):
            distance = float((i - j) * (i - j) if squared else abs(i - j))
            in_row += distance * matrix[i, j]
            by_chance += distance * columns[j]
        observed, expected = observed + in_row, expected + by_chance * rows[i]
    return observed, expected


@kernel
def mark_classes(labels: Array, seen: Array) -> bool:
    """Mark the classes that occur. False if some label is not the number of one."""
    use_widest_vectors()
    low, high = _extremes(labels)
    if low < 0 or high >= len(seen):
        return False
    for start in range(0, len(labels), 1024):
        if len(seen) <= 1024 and seen.all():
            break
        for label in labels[start : start + 1024]:
            seen[clamp_index(label, len(seen))] = True
    return True
