"""The steps before and after the sort, each in one call, for inputs so small that calls are the cost."""

import numpy as np

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.keyed import gather_sorted, pack_places, tally_weights
from rocsweep.kernels.labelled import sweep_pairs, sweep_precision
from rocsweep.kernels.machine import stage
from rocsweep.kernels.partition import split_keys
from rocsweep.kernels.ranks import rank_sums
from rocsweep.kernels.sums import signed_totals


@helper
def _is_plain(labels: Array, scores: Array) -> bool:
    """Whether every label is 0 or 1, and no score is NaN."""
    valid = 0
    for i in range(len(scores)):
        valid += ((labels[i] == 0) | (labels[i] == 1)) & (scores[i] == scores[i])
    return valid == len(scores)


@kernel
def checked_keys(labels: Array, scores: Array, keys: Array) -> int:
    """`split_keys`, or -1 if the rows are not plain."""
    return split_keys(scores, labels, -1, keys) if _is_plain(labels, scores) else -1


@kernel
def labelled_area(keys: Array, first: int, precision: bool) -> float:
    """AUC or average precision, or NaN, from keys that are sorted before `first` and from there on."""
    positives, total = 0, 0.0
    for start, end in ((0, first), (first, len(keys))):
        if start < end:
            range_positives, twice_pairs = sweep_pairs(keys[start:end])
            if precision:
                total += sweep_precision(keys[start:end], positives, start)
            else:
                total += twice_pairs / 2 + positives * (end - start - range_positives)
            positives += range_positives
    return total / (positives if precision else positives * (len(keys) - positives))


@kernel
def checked_places(labels: Array, scores: Array, weights: Array, buffer: Floats, packed: Ints) -> float:
    """`pack_places`, and the signed weights in `buffer[0]`. Returns their total, or NaN if the rows are not plain."""
    valid, total = 0, 0.0
    for i in range(len(scores)):
        weight = np.float64(weights[i])
        valid += 1 if weight >= 0 else 0
        total += weight
        buffer[0, i] = weight if labels[i] == 1 else -weight
    starts = stage(np.int64)[:2]
    starts[0], starts[1] = 0, len(scores)
    pack_places(scores, -1, starts, packed)
    return total if valid == len(scores) and _is_plain(labels, scores) else np.nan


@kernel
def weighted_area(packed: Ints, scores: Array, buffer: Floats, ordered: Array, precision: bool) -> float:
    """AUC or average precision from sorted places, or NaN. `buffer` has four rows: signed weights, then scratch."""
    if not gather_sorted(packed, scores, buffer[0], -1, ordered, buffer[1]):
        return np.nan
    starts, ends, sums = stage(np.int64)[:2], stage(np.int64)[:2], stage(np.float64)
    starts[0], starts[1], ends[0] = 0, len(scores), 0
    tally_weights(ordered, buffer[1], starts, ordered, buffer[2], buffer[3], ends[1:])
    sums[0], sums[1] = signed_totals(buffer[1])
    found = buffer[:, :1]  # it is no longer needed by the time that the sums are written
    rank_sums(buffer[2], buffer[3], ends, (0.0, 0.0), sums[:1], sums[1:2], precision, found)
    return found[2, 0] / sums[0] if precision else found[0, 0] / found[1, 0]  # type: ignore[no-any-return]
