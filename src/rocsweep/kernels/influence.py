"""How far each row pulls AUC and average precision, and the sums of squares that make a variance of that."""

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.kernels.jit import kernel, summing_kernel
from rocsweep.kernels.machine import prefetch, use_widest_vectors

_AHEAD = 24


@kernel
def count_pairs(scores: Array, positive: Mask) -> tuple[int, int]:
    """For unweighted rows in score order: the positives, and twice the pairs in the right order."""
    tp = above = fp = fp_above = twice = 0
    for i in range(len(scores)):
        if i > 0 and scores[i] != scores[i - 1]:
            twice += (fp - fp_above) * (tp + above)
            above, fp_above = tp, fp
        tp, fp = tp + positive[i], fp + 1 - positive[i]
    return tp, twice + (fp - fp_above) * (tp + above)


@kernel
def place_rows(
    scores: Array, positive: Mask, weights: Floats | None, rows: Array, lines: Floats, influence: Floats
) -> None:
    """For rows in score order: the other class's weight above each, with ties counting half.

    `influence[row]` gets that weight put through a straight line, whose slope and intercept are `lines[class]`.
    """
    tp = fp = 0.0
    start, size = np.uint64(0), np.uint64(len(scores))
    while start < size:
        end, hits, misses = start, 0.0, 0.0
        while True:
            weight = 1.0 if weights is None else weights[end]
            hit = weight * positive[end]
            hits, misses, end = hits + hit, misses + (weight - hit), end + np.uint64(1)
            if end == size or scores[end] != scores[start]:
                break
        placed = ((tp + hits / 2) * lines[0, 0] + lines[0, 1], (fp + misses / 2) * lines[1, 0] + lines[1, 1])
        if end + np.uint64(_AHEAD) < size:
            prefetch(influence, np.int64(rows[end + np.uint64(_AHEAD)]))
        while start < end:
            influence[np.uint64(rows[start])] = placed[np.int64(positive[start])]
            start += np.uint64(1)
        tp, fp = tp + hits, fp + misses


@kernel
def pull_precision(
    scores: Array, positive: Mask, rows: Array, hits: Floats, tp: Floats, fp: Floats, value: float, influence: Floats
) -> None:
    """For rows in score order and their tally: a row moves the precision of every positive at or below it."""
    scale, entry = (tp[-1] + fp[-1]) / tp[-1], len(hits)
    raised = lowered = precision = 0.0
    for i in range(len(scores) - 1, -1, -1):
        if i == len(scores) - 1 or scores[i] != scores[i + 1]:
            entry -= 1
            per_flagged = 1 / (tp[entry] + fp[entry])
            precision, reach = tp[entry] * per_flagged, hits[entry] * per_flagged
            raised, lowered = raised + reach * (fp[entry] * per_flagged), lowered + reach * precision
        if i >= _AHEAD:
            prefetch(influence, np.int64(rows[i - _AHEAD]))
        pulls = (-lowered, precision - value + raised)
        influence[np.uint64(rows[i])] = scale * pulls[np.int64(positive[i])]


@kernel
def sweep_moments(hits: Floats, misses: Floats, tp: float, fp: float, lines: Floats, moments: Floats) -> None:
    """Both kernels above for one block of a tally of counts that ends at `tp` and `fp`, with no rows to write to.

    By class, `moments` gets the summed squares of the placements; the count, the sum and the summed squares of the
    pulls on average precision from within the block; and what the block adds to the pull of each row above it.
    """
    raised = lowered = placed_hits = placed_misses = up = up_squared = down = down_squared = 0.0
    moments[1, 0], moments[1, 1] = fp, tp
    for i in range(len(hits) - 1, -1, -1):
        hit, miss, per_flagged = hits[np.uint64(i)], misses[np.uint64(i)], 1 / (tp + fp)
        precision, reach = tp * per_flagged, hit * per_flagged
        raised, lowered = raised + reach * (fp * per_flagged), lowered + reach * precision
        pull = precision + raised
        up, up_squared = up + hit * pull, up_squared + hit * pull * pull
        down, down_squared = down - miss * lowered, down_squared + miss * lowered * lowered
        placed_misses += miss * ((tp - hit / 2) * lines[0, 0] + lines[0, 1]) ** 2
        placed_hits += hit * ((fp - miss / 2) * lines[1, 0] + lines[1, 1]) ** 2
        tp, fp = tp - hit, fp - miss
    moments[0, 0], moments[0, 1] = placed_misses, placed_hits
    moments[1, 0], moments[1, 1] = moments[1, 0] - fp, moments[1, 1] - tp
    moments[2, 0], moments[2, 1] = down, up
    moments[3, 0], moments[3, 1] = down_squared, up_squared
    moments[4, 0], moments[4, 1] = -lowered, raised


@summing_kernel
def class_squares(
    values: Floats, less: Floats | None, positive: Mask, shares: Floats | None, counts: Floats | None
) -> tuple[float, float]:
    """The sums of `counts * (shares * (values - less)) ** 2` over the negatives and over the positives."""
    use_widest_vectors()
    of_negatives = of_positives = 0.0
    for i in range(len(values)):
        term = (values[i] if less is None else values[i] - less[i]) * (1.0 if shares is None else shares[i])
        square = term * term * (1.0 if counts is None else counts[i])
        of_negatives += 0.0 if positive[i] else square
        of_positives += square if positive[i] else 0.0
    return of_negatives, of_positives
