"""Replicates of rows in score order, a span of rows at a time. Draws are read as in `resampling.py`."""

from collections.abc import Callable

import numpy as np

from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.kernels.jit import helper, kernel, named_after
from rocsweep.kernels.machine import stage, use_widest_vectors
from rocsweep.kernels.resampling import CLOSE, CLOSE_TIE, SAVE_NEGATIVES, add_draws

StepTerm = Callable[[float, float, float, float, float, float, float, float], float]
EffectKernel = Callable[..., None]


@kernel
def replicate_tally(
    scores: Array,
    weights: Floats,
    ends_entry: Mask,
    pool: Array,
    offsets: Ints,
    starts: Ints,
    opened: Mask,
    closed_scores: Array,
    closed_weights: Floats,
    scale: Floats,
    new_scores: Array,
    new_weights: Floats,
    ends: Ints,
) -> None:
    """Each lane's entries: those of its `opened[lane, span]` spans' rows, and the given ones for the rest.

    `weights` is by class and row, and `closed_weights` by class, lane, span and entry. The output needs a spare entry.
    """
    size = np.uint64(0)
    for lane in range(len(scale)):
        for span in range(len(starts) - 1):
            if not opened[lane, span]:
                for k in range(closed_scores.shape[2]):
                    down, up = closed_weights[0, lane, span, k], closed_weights[1, lane, span, k]
                    new_scores[size], new_weights[0, size], new_weights[1, size] = (
                        closed_scores[lane, span, k],
                        down,
                        up,
                    )
                    size += np.uint64(down + up > 0)
                continue
            down = up = 0.0
            for i in range(np.uint64(starts[span]), np.uint64(starts[span + 1])):  # a branch would be mispredicted
                times, goes_on = pool[np.uint64(offsets[i] + lane)] * scale[lane], 1.0 - ends_entry[i]
                down, up = down + weights[0, i] * times, up + weights[1, i] * times
                new_scores[size], new_weights[0, size], new_weights[1, size] = scores[i], down, up
                size += np.uint64(ends_entry[i] & (down + up > 0))
                down, up = down * goes_on, up * goes_on
        ends[lane + 1] = size


@kernel
def tally_of_ties(scores: Array, weights: Floats, new_scores: Array, new_weights: Floats, ends: Ints) -> None:
    """The same with every span closed, from `weights[span, class, lane]`."""
    size = np.uint64(0)
    for lane in range(weights.shape[2]):
        for span in range(len(weights)):
            down, up = weights[span, 0, lane], weights[span, 1, lane]
            new_scores[size], new_weights[0, size], new_weights[1, size] = scores[span], down, up
            size += np.uint64(down + up > 0)
        ends[lane + 1] = size


def over_lanes(term: StepTerm) -> EffectKernel:
    """For `term(tp, fp, positive, negative, a, b, c, d)`: the weight above an entry, its own, and four parameters.

    The kernel gives the term's sum over each span's entries, less its value for the span as one tie. The term must be 0
    without positives, and have no branch.
    """
    one = helper(term)

    def each(
        positive: Mask,
        weights: Floats | None,
        steps: Array,
        pool: Array,
        offsets: Ints,
        starts: Ints,
        above: Floats,
        parameters: Floats,
        scale: Floats,
        counts: Array,
        effects: Floats,
    ) -> None:
        use_widest_vectors()
        lanes, negatives, found, before = len(scale), counts[0], counts[1], counts[2]
        # On the stack these are aligned and cannot overlap the rest, which would keep the loops from SIMD.
        tp, total, unit = stage(np.float64), stage(np.float64), stage(np.float64)
        top_tp, top_fp = stage(np.float64), stage(np.float64)
        a, b, c, d = stage(np.float64), stage(np.float64), stage(np.float64), stage(np.float64)
        for span in range(len(starts) - 1):
            own = parameters[span]
            for k in range(lanes):
                top_fp[k], top_tp[k], unit[k] = above[span, 0, k], above[span, 1, k], scale[k]
                a[k], b[k], c[k], d[k] = own[0, k], own[1, k], own[2, k], own[3, k]
            for k in range(lanes):
                tp[k], total[k], negatives[k], before[k] = 0.0, 0.0, 0, 0
            for i in range(starts[span], starts[span + 1]):
                if weights is None:
                    add_draws(counts[np.uint64(positive[i])], 1, pool, offsets, i)
                else:
                    add_draws(counts[np.uint64(positive[i])], weights[i], pool, offsets, i)
                if steps[i] & CLOSE:  # apart, since much of the term drops out without negatives
                    for k in range(lanes):
                        up, fp, found[k] = found[k] * unit[k], top_fp[k] + negatives[k] * unit[k], 0
                        total[k] += one(top_tp[k] + tp[k], fp, up, -0.0, a[k], b[k], c[k], d[k])
                        tp[k] += up
                elif steps[i] & CLOSE_TIE:
                    for k in range(lanes):
                        up, fp, found[k] = found[k] * unit[k], top_fp[k] + before[k] * unit[k], 0
                        down = (negatives[k] - before[k]) * unit[k]
                        total[k] += one(top_tp[k] + tp[k], fp, up, down, a[k], b[k], c[k], d[k])
                        tp[k] += up
                if steps[i] & SAVE_NEGATIVES:
                    for k in range(lanes):
                        before[k] = negatives[k]
            for k in range(lanes):
                as_tie = one(top_tp[k], top_fp[k], tp[k], negatives[k] * unit[k], a[k], b[k], c[k], d[k])
                effects[span, k] = total[k] - as_tie

    return kernel(named_after(term, each))


@over_lanes
def rank_cubic(
    tp: float, fp: float, positive: float, negative: float, centre: float, b: float, c: float, d: float
) -> float:
    """The positives times the mean of `b x + c x^2 + d x^3` over their ranks, where x is the rank less `centre`."""
    half = (positive + negative) / 2
    x = tp + fp + half - centre
    cubic = d * x
    return positive * (x * (b + x * (c + cubic)) + half * half * (c * (1 / 3) + cubic))


@over_lanes
def precision_trapezoid(
    tp: float, fp: float, positive: float, negative: float, _a: float, _b: float, _c: float, _d: float
) -> float:
    """The positives times the mean of the precisions before and after them, with one division."""
    found = tp + 1e-100  # the curve starts at a precision of 1
    before, after = found + fp, found + fp + positive + negative
    return positive * (found * after + (found + positive) * before) / (2 * before * after)
