"""The sums behind AUC and average precision, over any tally: the general route."""

import numpy as np

from rocsweep.arrays import Floats, Ints
from rocsweep.kernels.jit import kernel
from rocsweep.kernels.sums import add, power_of_two_scale

# Compensating every term takes three times as long as compensating the sums of short blocks.
_BLOCK = 256


@kernel
def rank_sums(
    positive: Floats,
    negative: Floats,
    starts: Ints,
    above: tuple[float, float],
    positives: Floats,
    negatives: Floats,
    with_precision: bool,
    sums: Floats,
) -> None:
    """For each segment: the pairs in the right order, all pairs, and the positives' summed precision.

    `above` is the positive and negative weight that precedes the segment, when it is a block of a longer
    tally whose totals are `positives` and `negatives`. Pairs are scaled so that no weight overflows them.
    """
    for segment in range(len(starts) - 1):
        hit_scale = power_of_two_scale(positives[segment])
        miss_scale = power_of_two_scale(negatives[segment])
        (tp, fp), tp_error, fp_error = above, 0.0, 0.0
        pairs = pairs_error = precision = precision_error = 0.0
        end = starts[segment + 1]
        for start in range(starts[segment], end, _BLOCK):
            hits_before, misses_before = tp + tp_error, fp + fp_error
            hits = misses = block_pairs = block_precision = 0.0
            for i in range(np.uint64(start), np.uint64(start + _BLOCK if start + _BLOCK < end else end)):
                beaten_by = (hits_before + hits) * hit_scale + positive[i] * hit_scale * 0.5
                block_pairs += beaten_by * (negative[i] * miss_scale)
                hits, misses = hits + positive[i], misses + negative[i]
                if with_precision:
                    found = hits_before + hits
                    block_precision += positive[i] * (found / (found + (misses_before + misses)))
            tp, tp_error = add(tp, tp_error, hits)
            fp, fp_error = add(fp, fp_error, misses)
            pairs, pairs_error = add(pairs, pairs_error, block_pairs)
            precision, precision_error = add(precision, precision_error, block_precision)
        sums[0, segment] = pairs + pairs_error
        sums[1, segment] = (positives[segment] * hit_scale) * (negatives[segment] * miss_scale)
        sums[2, segment] = precision + precision_error if with_precision else np.nan
