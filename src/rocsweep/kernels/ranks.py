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

    `above` is the positive and negative weight that precedes the first segment, when it is a block of a longer
    tally whose totals are `positives` and `negatives`. Pairs are scaled so that no weight overflows them.
    """
    for segment in range(len(starts) - 1):
        positive_scale = power_of_two_scale(positives[segment])
        negative_scale = power_of_two_scale(negatives[segment])
        (tp, fp), tp_error, fp_error = above if segment == 0 else (0.0, 0.0), 0.0, 0.0
        pairs = pairs_error = precision = precision_error = 0.0
        end = starts[segment + 1]
        for start in range(starts[segment], end, _BLOCK):
            tp_before, fp_before = tp + tp_error, fp + fp_error
            block_tp = block_fp = block_pairs = block_precision = 0.0
            for i in range(np.uint64(start), np.uint64(start + _BLOCK if start + _BLOCK < end else end)):
                beaten_by = (tp_before + block_tp) * positive_scale + positive[i] * positive_scale * 0.5
                block_pairs += beaten_by * (negative[i] * negative_scale)
                block_tp, block_fp = block_tp + positive[i], block_fp + negative[i]
                if with_precision:
                    found = tp_before + block_tp
                    block_precision += positive[i] * (found / (found + (fp_before + block_fp)))
            tp, tp_error = add(tp, tp_error, block_tp)
            fp, fp_error = add(fp, fp_error, block_fp)
            pairs, pairs_error = add(pairs, pairs_error, block_pairs)
            precision, precision_error = add(precision, precision_error, block_precision)
        sums[0, segment] = pairs + pairs_error
        sums[1, segment] = (positives[segment] * positive_scale) * (negatives[segment] * negative_scale)
        sums[2, segment] = precision + precision_error if with_precision else np.nan
