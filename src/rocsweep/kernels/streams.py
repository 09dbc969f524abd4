"""Take in one batch of a stream. A kernel that returns False has changed nothing that its caller keeps.

One that changes a table also changes its `totals`, the observations and the dropped rows. Python handles signals
only between kernels, so the two always agree.
"""

from typing import Any

import numpy as np

from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.kernels.confusion import code_of
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.keys import clamp_index
from rocsweep.kernels.machine import STAGE_ROWS, stage, use_widest_vectors
from rocsweep.kernels.moments import add_rows


@kernel
def add_batch(
    cells: Ints,
    weights: Floats | None,
    repeats: Floats | None,
    counts: Floats,
    sums: Floats | None,
    more: tuple[int, int],
    totals: Ints,
) -> None:
    add_rows(cells, weights, repeats, counts, sums)
    totals[0] += more[0]
    totals[1] += more[1]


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


@helper
def _acceptable(truth: Array, scores: Array, first: int, second: int, within_unit: bool) -> bool:
    valid = 0
    for i in range(len(truth)):
        in_range = (scores[i] >= 0) & (scores[i] <= 1) if within_unit else scores[i] == scores[i]
        valid += ((truth[i] == first) | (truth[i] == second)) & in_range
    return valid == len(truth)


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
    if not _acceptable(truth, scores, expected[0], expected[1], expected[3] != 0):
        return False
    totals[0] += len(truth)
    positive, bins = expected[2], stage(np.int64)
    for start in range(0, len(scores), STAGE_ROWS):
        labels = truth[start : start + STAGE_ROWS]
        _search(scores[start : start + STAGE_ROWS], cuts, guide, inclusive, bins)
        for i in range(len(labels)):
            counts[np.uint64(labels[i] == positive), np.uint64(bins[i])] += 1.0
    return True
