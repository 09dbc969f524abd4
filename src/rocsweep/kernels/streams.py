"""Take in one batch of a stream. A kernel that returns False has changed nothing that its caller keeps."""

from typing import Any

import numpy as np

from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.kernels.confusion import accumulate, code_of
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.machine import STAGE_ROWS, stage, use_widest_vectors


@kernel
def add_rows(cells: Array, weights: Floats | None, repeats: Floats | None, counts: Floats, sums: Floats | None) -> None:
    """Add each row to its cell: its observations, and in `sums` its weight, squared weights and rounding error."""
    for i in range(len(cells)):
        at = np.uint64(cells[i])
        weight = 1.0 if weights is None else weights[i]
        times = 1.0 if repeats is None else repeats[i]
        counts[at] += times
        if sums is not None:
            accumulate(sums[0], sums[2], cells[i], weight * times)
            sums[1, at] += weight * weight * times


@kernel
def add_cells(places: Ints, counts: Array, sums: Floats | None, all_counts: Array, all_sums: Floats | None) -> None:
    """Add a table by class and cell to the cells of another at `places`. Without `sums`, every weight is 1."""
    for label in range(2):
        for i in range(len(places)):
            at, count = np.uint64(places[i]), np.float64(counts[label, i])
            all_counts[label, at] += counts[label, i]
            if all_sums is not None:
                accumulate(
                    all_sums[0, label], all_sums[2, label], places[i], count if sums is None else sums[0, label, i]
                )
                all_sums[1, label, at] += count if sums is None else sums[1, label, i]
                all_sums[2, label, at] += 0.0 if sums is None else sums[2, label, i]


@kernel
def add_pairs(truth: Array, predicted: Array, low: int, matrix: Floats) -> bool:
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
    if size == 2:  # the SIMD sums of the check are the answer
        matrix[0, 0] += len(truth) - positives - flagged + both
        matrix[0, 1] += flagged - both
        matrix[1, 0] += positives - both
        matrix[1, 1] += both
        return True
    for i in range(len(truth)):
        matrix[np.uint64(np.int64(truth[i]) - low), np.uint64(np.int64(predicted[i]) - low)] += 1.0
    return True


@helper
def _acceptable(truth: Array, scores: Array, first: int, second: int, within_unit: bool) -> bool:
    sound = 0
    for i in range(len(truth)):
        in_range = (scores[i] >= 0) & (scores[i] <= 1) if within_unit else scores[i] == scores[i]
        sound += ((truth[i] == first) | (truth[i] == second)) & in_range
    return sound == len(truth)


@kernel
def append_rows(truth: Array, scores: Array, expected: Ints, start: int, marks: Mask, kept: Array) -> bool:
    """Copy the rows in at `start`, if they are as `expected`: two labels, the positive one, and scores in [0, 1]."""
    use_widest_vectors()
    if not _acceptable(truth, scores, expected[0], expected[1], expected[3] != 0):
        return False
    positive, marks, kept = expected[2], marks[start:], kept[start:]
    for i in range(len(truth)):
        marks[i] = truth[i] == positive
    for i in range(len(truth)):
        kept[i] = scores[i]
    return True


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
    truth: Array, scores: Array, expected: Ints, cuts: Array, guide: Floats, inclusive: bool, counts: Floats
) -> bool:
    """Count the rows by class and by bin between `cuts`, if they are as `expected` (see `append_rows`)."""
    use_widest_vectors()
    if not _acceptable(truth, scores, expected[0], expected[1], expected[3] != 0):
        return False
    positive, bins = expected[2], stage(np.int64)
    for start in range(0, len(scores), STAGE_ROWS):
        labels = truth[start : start + STAGE_ROWS]
        _search(scores[start : start + STAGE_ROWS], cuts, guide, inclusive, bins)
        for i in range(len(labels)):
            counts[np.uint64(labels[i] == positive), np.uint64(bins[i])] += 1.0
    return True


@kernel
def merge_places(first: Array, second: Array, first_places: Ints, second_places: Ints) -> int:
    """Where the values of two strictly ascending arrays go in their union, and its size."""
    i = j = size = 0
    while i < len(first) and j < len(second):
        one, other = first[np.uint64(i)], second[np.uint64(j)]
        first_places[np.uint64(i)] = second_places[np.uint64(j)] = size
        i, j, size = i + (one <= other), j + (not one < other), size + 1
    for at in range(i, len(first)):
        first_places[at], size = size, size + 1
    for at in range(j, len(second)):
        second_places[at], size = size, size + 1
    return size
