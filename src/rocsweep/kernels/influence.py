"""How far a row's weight moves AUC and average precision."""

import numpy as np

from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.kernels.jit import kernel
from rocsweep.kernels.machine import prefetch

_AHEAD = 24


@kernel
def placements(positive: Floats, negative: Floats, starts: Ints, above: Floats, totals: Floats, values: Floats) -> None:
    """By class and entry of a tally, DeLong's placement: the share of the other class on the right side of it."""
    for segment in range(len(starts) - 1):
        fp, tp = above[0, segment], above[1, segment]
        per_negative, per_positive = 1 / totals[0, segment], 1 / totals[1, segment]
        for i in range(np.uint64(starts[segment]), np.uint64(starts[segment + 1])):
            values[0, i] = (tp + positive[i] / 2) * per_positive
            values[1, i] = 1 - (fp + negative[i] / 2) * per_negative
            tp, fp = tp + positive[i], fp + negative[i]


@kernel
def precision_slopes(
    positive: Floats, negative: Floats, starts: Ints, above: Floats, values: Floats, passed_up: Floats
) -> None:
    """By class and entry, the slope of the positives' summed precision in the weight of a row there.

    A row moves the precision of every positive at or below it. `passed_up` gets, by class and segment, what this
    block adds to the slope of each row in the blocks above it.
    """
    for segment in range(len(starts) - 1):
        fp, tp, start, end = above[0, segment], above[1, segment], starts[segment], starts[segment + 1]
        for i in range(np.uint64(start), np.uint64(end)):
            tp, fp = tp + positive[i], fp + negative[i]
            values[0, i], values[1, i] = fp, tp
        raised = lowered = 0.0
        for step in range(end - start):
            at = np.uint64(end - 1 - step)
            per_predicted = 1 / (values[0, at] + values[1, at])
            precision, share = values[1, at] * per_predicted, positive[at] * per_predicted
            raised, lowered = raised + share * (values[0, at] * per_predicted), lowered + share * precision
            values[0, at], values[1, at] = -lowered, precision + raised
        passed_up[0, segment], passed_up[1, segment] = -lowered, raised


@kernel
def scatter_entries(
    scores: Array, positive: Mask, rows: Array, starts: Ints, of_negatives: Array, of_positives: Array, values: Array
) -> None:
    """For rows in score order, give each the value that its class has at its entry of the tally."""
    entry = -1
    for segment in range(len(starts) - 1):
        for i in range(starts[segment], starts[segment + 1]):
            entry += i == starts[segment] or scores[i] != scores[i - 1]
            if i + _AHEAD < len(rows):
                prefetch(values, np.int64(rows[i + _AHEAD]))
            at = np.uint64(entry if entry < len(of_positives) else len(of_positives) - 1)
            values[np.uint64(rows[i])] = (of_negatives[at], of_positives[at])[np.int64(positive[i])]


@kernel
def place_among(
    scores: Array, positive: Mask, weights: Floats | None, distinct: Array, places: Array, totals: Floats
) -> None:
    """Give each row its place by ascending gap or tie of the `distinct` scores and then by class, and total them."""
    for i in range(len(scores)):
        score, below, size = scores[i], np.uint64(0), np.uint64(len(distinct))
        while size > 1:  # with no branch on the scores, so that the searches of several rows overlap
            half = size >> np.uint64(1)
            below, size = below + half * np.uint64(distinct[below + half] <= score), size - half
        place = np.uint64(2) * below + np.uint64(distinct[below] <= score) + np.uint64(distinct[below] < score)
        place = np.uint64(2) * place + np.uint64(positive[i])
        places[i] = place
        totals[place] += 1.0 if weights is None else weights[i]


# The two kernels below give one AUC and its placements straight from the rows, in half the time of a tally.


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
        end, positives, negatives = start, 0.0, 0.0
        while True:
            weight = 1.0 if weights is None else weights[end]
            own = weight * positive[end]
            positives, negatives, end = positives + own, negatives + (weight - own), end + np.uint64(1)
            if end == size or scores[end] != scores[start]:
                break
        placed = ((tp + positives / 2) * lines[0, 0] + lines[0, 1], (fp + negatives / 2) * lines[1, 0] + lines[1, 1])
        if end + np.uint64(_AHEAD) < size:
            prefetch(influence, np.int64(rows[end + np.uint64(_AHEAD)]))
        while start < end:
            influence[np.uint64(rows[start])] = placed[np.int64(positive[start])]
            start += np.uint64(1)
        tp, fp = tp + positives, fp + negatives


@kernel
def pooled_placements(
    depths: Floats,
    positive: Floats,
    negative: Floats,
    other_depths: Floats,
    other_positive: Floats,
    other_negative: Floats,
    unit: float,
    placements: Floats,
) -> None:
    """For each entry of a tally that is merged with another by depth: the positives above, and minus the negatives.

    Ties count half.
    """
    tp = fp = 0.0
    j = 0
    for i in range(len(depths)):
        while j < len(other_depths) and other_depths[j] < depths[i]:
            tp, fp, j = tp + other_positive[j], fp + other_negative[j], j + 1
        up, down = positive[i], negative[i]
        if j < len(other_depths) and other_depths[j] == depths[i]:
            up, down, j = up + other_positive[j], down + other_negative[j], j + 1
        placements[0, i], placements[1, i] = (tp + up / 2) * unit, -(fp + down / 2) * unit
        tp, fp = tp + up, fp + down
