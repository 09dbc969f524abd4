"""Take in one batch of a stream. A kernel that returns False has changed nothing that its caller keeps.

One that changes a table also changes its `totals`: the rows counted, dropped and ignored. Python handles signals
only between kernels, so the two always agree.
"""

from typing import Any

import numpy as np

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.kernels.confusion import accumulate, code_of
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.keys import clamp_index
from rocsweep.kernels.machine import STAGE_ROWS, stage, use_widest_vectors
from rocsweep.kernels.moments import add_rows

IGNORED = 2  # beside 0 for a negative and 1 for a positive
_APPENDED_ROWS = 2048  # which stay in the L1 cache while ignored ones are taken out


@kernel
def add_batch(
    cells: Ints,
    weights: Floats | None,
    repeats: Floats | None,
    counts: Floats,
    sums: Floats | None,
    more: tuple[int, int, int],
    totals: Ints,
) -> None:
    add_rows(cells, weights, repeats, counts, sums)
    for i in range(3):
        totals[i] += more[i]


@helper
def _place(label: Any, low: int, size: int) -> int:
    return clamp_index(np.int64(label) - low, size)  # type: ignore[arg-type]


@kernel
def add_pairs(truth: Array, predicted: Array, low: int, matrix: Floats, totals: Ints) -> bool:
    """Count the rows, if every label is one of the `len(matrix)` whole numbers from `low` up."""
    use_widest_vectors()
    size, known, positives, flagged, both = len(matrix), 0, 0, 0, 0
    for i in range(len(truth)):
        label, label_known = code_of(truth[i], low, size)
        guess, guess_known = code_of(predicted[i], low, size)
        known += label_known & guess_known
        positives, flagged, both = positives + label, flagged + guess, both + (label & guess)
    if known < len(truth):
        return False
    totals[0] += len(truth)
    if size == 2:  # the SIMD sums of the check are the answer
        matrix[0, 0] += len(truth) - positives - flagged + both
        matrix[0, 1] += flagged - both
        matrix[1, 0] += positives - both
        matrix[1, 1] += both
        return True
    for i in range(len(truth)):
        matrix[_place(truth[i], low, size), _place(predicted[i], low, size)] += 1.0
    return True


@kernel
def add_pairs_by_label(
    truth: Array,
    predicted: Array,
    weights: Array | None,
    low: int,
    void: int | None,
    counts: Floats,
    sums: Floats | None,
    totals: Ints,
) -> bool:
    """As `add_pairs`, for rows that are weighted, or whose truth may be `void`, or that take each label in turn.

    `counts` is by label, true class and predicted class, and `sums` is flat. A weight must be plainly in range.
    """
    use_widest_vectors()
    labels, size, valid, ignored = len(counts), counts.shape[1], 0, 0
    for i in range(len(truth)):
        is_void = False if void is None else truth[i] == void
        known = code_of(truth[i], low, size)[1] & code_of(predicted[i], low, size)[1]
        usable = True if weights is None else (weights[i] > 1e-80) & (weights[i] < 1e80)
        valid, ignored = valid + ((known | is_void) & usable), ignored + is_void
    if valid < len(truth):
        return False
    totals[0] += len(truth) - ignored
    totals[2] += ignored
    label = 0
    for i in range(len(truth)):
        kept = True if void is None else truth[i] != void
        row, column = _place(truth[i], low, size), _place(predicted[i], low, size)
        counts[np.uint64(label), row, column] += kept
        if sums is not None:
            weight, at = kept * (1.0 if weights is None else np.float64(weights[i])), np.int64(row) * size
            at += label * size * size + np.int64(column)
            accumulate(sums[0], sums[2], at, weight)
            sums[1, np.uint64(at)] += weight * weight
        label = label + 1 if label + 1 < labels else 0
    return True


@helper
def _is_acceptable(label: Any, score: Any, first: int, second: int, within_unit: bool) -> bool:
    in_range = (score >= 0) & (score <= 1) if within_unit else score == score
    return ((label == first) | (label == second)) & in_range  # type: ignore[no-any-return]


@kernel
def append_rows(
    truth: Array, scores: Array, expected: Ints, compact: bool, start: int, marks: Array, kept: Array
) -> int:
    """Copy the rows in at `start`, and return how many are ignored, or -1 if they are not as `expected`.

    That holds two labels, the positive one, whether scores lie in [0, 1], and a label to ignore unless it is the
    first again. Ignored rows are left out if `compact`, and otherwise marked `IGNORED`.
    """
    use_widest_vectors()
    first, second, positive, within_unit, void = expected[0], expected[1], expected[2], expected[3] != 0, expected[4]
    has_void, all_ignored = void != first, 0
    for begin in range(0, len(truth), _APPENDED_ROWS):
        labels, values = truth[begin : begin + _APPENDED_ROWS], scores[begin : begin + _APPENDED_ROWS]
        at = start + begin - all_ignored * compact
        new_marks, new_scores, valid, ignored = marks[at:], kept[at:], 0, 0
        for i in range(len(labels)):
            is_void = (labels[i] == void) & has_void
            valid += _is_acceptable(labels[i], values[i], first, second, within_unit) | is_void
            ignored += is_void
            new_marks[i] = IGNORED if is_void else labels[i] == positive
            new_scores[i] = values[i]
        if valid < len(labels):
            return -1
        size, all_ignored = 0, all_ignored + ignored
        for i in range(len(labels) if compact and ignored else 0):
            mark = new_marks[i]
            new_marks[np.uint64(size)], new_scores[np.uint64(size)] = mark, new_scores[i]
            size += mark != IGNORED
    return all_ignored


@kernel
def append_keys(keys: Array, start: int, kept: Array) -> bool:
    """Copy integers in at `start`, if they are small enough for `kept`."""
    use_widest_vectors()
    valid, kept = 0, kept[start:]
    for i in range(len(keys)):
        valid += (keys[i] >= -(2**31)) & (keys[i] < 2**31)
        kept[i] = keys[i]
    return valid == len(keys)


@helper
def _precedes(cut: Any, score: Any, inclusive: bool) -> bool:
    return cut <= score if inclusive else cut < score  # type: ignore[no-any-return]


@helper
def _bucket(score: Any, guide: Floats) -> int:
    """The place in `guide` of a score's bucket. It never falls as the score rises."""
    place, last = (np.float64(score) - guide[0]) * guide[1], len(guide) - 4.0
    return 3 + np.int64(0.0 if place < 0 else place if place < last else last)  # type: ignore[return-value]


def guide_to(cuts: Array) -> Floats:
    """A head start on searching the sorted `cuts`, from even buckets: with even cuts, one comparison is left.

    It holds the buckets' origin and scale, the most cuts in one, and for each the cut at which to start.
    """
    finite, guide = cuts[np.isfinite(cuts)].tolist() or [0], np.zeros(3 + 2 * len(cuts))
    guide[:2] = finite[0], 2 * len(cuts) / min(max(float(finite[-1] - finite[0]), 1e-290), 1e290)
    _count_cuts(cuts, guide)
    sizes = guide[3:].copy()
    guide[2], guide[3:] = sizes.max(), np.minimum(sizes.cumsum() - sizes, len(cuts) - sizes.max())
    return guide


@kernel
def _count_cuts(cuts: Array, guide: Floats) -> None:
    for i in range(len(cuts)):
        guide[_bucket(cuts[i], guide)] += 1


@helper
def _search(scores: Array, cuts: Array, guide: Floats, inclusive: bool, bins: Array) -> None:
    """How many of `cuts` lie below each score. All rows take each step together, with no branch to mispredict."""
    for i in range(len(scores)):
        bins[i] = _bucket(scores[i], guide)
    for i in range(len(scores)):
        bins[i] = np.int64(guide[np.uint64(bins[i])])
    left = int(guide[2])
    while left > 1:
        half = left >> 1
        for i in range(len(scores)):
            bins[i] += half * _precedes(cuts[np.uint64(bins[i] + half - 1)], scores[i], inclusive)
        left -= half
    for i in range(len(scores)):
        bins[i] += _precedes(cuts[np.uint64(bins[i])], scores[i], inclusive)


@kernel
def find_bins(scores: Array, cuts: Array, guide: Floats, inclusive: bool, bins: Ints) -> None:
    use_widest_vectors()
    for start in range(0, len(scores), STAGE_ROWS):
        _search(scores[start : start + STAGE_ROWS], cuts, guide, inclusive, bins[start:])


@kernel
def add_binned(
    truth: Array,
    scores: Array,
    expected: Ints,
    cuts: Array,
    guide: Floats,
    inclusive: bool,
    counts: Floats,
    totals: Ints,
) -> bool:
    """Count the rows by class and by bin between `cuts`, if they are as `expected` (see `append_rows`)."""
    use_widest_vectors()
    first, second, within_unit, valid = expected[0], expected[1], expected[3] != 0, 0
    for i in range(len(truth)):
        valid += _is_acceptable(truth[i], scores[i], first, second, within_unit)
    if valid < len(truth):
        return False
    totals[0] += len(truth)
    positive, bins = expected[2], stage(np.int64)
    for start in range(0, len(scores), STAGE_ROWS):
        labels = truth[start : start + STAGE_ROWS]
        _search(scores[start : start + STAGE_ROWS], cuts, guide, inclusive, bins)
        for i in range(len(labels)):
            counts[np.uint64(labels[i] == positive), np.uint64(bins[i])] += 1.0
    return True
