"""Passes over labels and predicted probabilities or scores, which check them as they go.

The loss kernels return the squared error, or else write out the likelihoods for NumPy's SIMD logarithm.
"""

from typing import Any

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.kernels.confusion import accumulate
from rocsweep.kernels.jit import helper, kernel, summing_kernel
from rocsweep.kernels.keys import clamp_index
from rocsweep.kernels.machine import STAGE_ROWS, prefetch, stage, use_widest_vectors
from rocsweep.kernels.terms import likelihood, squared_error


@helper
def _is_probability(value: Any) -> bool:
    return (value >= 0) & (value <= 1)  # type: ignore[no-any-return]


@summing_kernel
def binary_losses(
    labels: Array,
    classes: tuple[Any, Any],
    probabilities: Array,
    weights: Floats | None,
    epsilon: float,
    likelihoods: Floats | None,
) -> tuple[bool, float, float, float]:
    """Whether the rows are valid, their squared error, and the weights of the two `classes`, positive first."""
    use_widest_vectors()
    positive, negative = classes
    valid, error, positives, negatives = 0, 0.0, 0.0, 0.0
    for i in range(len(labels)):
        is_positive, weight = labels[i] == positive, 1.0 if weights is None else weights[i]
        valid += (is_positive | (labels[i] == negative)) & _is_probability(probabilities[i])
        is_positive &= positive != negative
        if_positive = weight if is_positive else 0.0
        positives, negatives = (
            positives + if_positive,
            negatives + (weight - if_positive),
        )  # a second select would not be SIMD
        if likelihoods is None:
            error += weight * squared_error(probabilities[i], is_positive)
        else:
            likelihoods[i] = likelihood(probabilities[i], is_positive, epsilon)
    return valid == len(labels), error, positives, negatives


@summing_kernel
def multiclass_losses(codes: Array, probabilities: Array, epsilon: float | None, terms: Floats) -> tuple[bool, float]:
    """Each row's likelihood, or its squared error if there is no `epsilon`.

    Returns whether the rows are valid, and the largest distance of a row's sum from 1.
    """
    valid, deviation = 0, 0.0
    for i in range(len(codes)):
        code, row_sum, squares = np.int64(clamp_index(codes[i], probabilities.shape[1])), 0.0, 0.0
        for j in range(probabilities.shape[1]):
            valid += _is_probability(probabilities[i, j])
            row_sum += probabilities[i, j]
            if epsilon is None:
                squares += squared_error(probabilities[i, j], j == code)
        deviation = abs(row_sum - 1) if abs(row_sum - 1) > deviation else deviation
        terms[i] = squares if epsilon is None else likelihood(probabilities[i, np.uint64(code)], True, epsilon)
    return valid == probabilities.size, deviation


@summing_kernel
def weighted_total(values: Floats, weights: Floats | None) -> float:
    use_widest_vectors()
    total = 0.0
    for i in range(len(values)):
        total += values[i] if weights is None else values[i] * weights[i]
    return total


@kernel
def class_totals(codes: Array, weights: Floats | None, totals: Array, errors: Floats | None) -> bool:
    for i in range(len(codes)):
        accumulate(totals, errors, clamp_index(codes[i], len(totals)), 1 if weights is None else weights[i])
    return True


@kernel
def mark_top(codes: Array, scores: Array, k: int, in_top: Mask) -> bool:
    """Mark the rows whose class is among the `k` best. A tie goes to the later column. False if a score is NaN."""
    valid = True
    for i in range(len(codes)):
        code = np.int64(clamp_index(codes[i], scores.shape[1]))
        own, ahead = scores[i, np.uint64(code)], 0
        for j in range(scores.shape[1]):
            valid &= scores[i, j] == scores[i, j]
            ahead += (scores[i, j] > own) | ((scores[i, j] == own) & (j > code))
        in_top[i] = ahead < k
    return valid


@kernel
def bin_probabilities(positive: Mask, probabilities: Array, edges: Floats, totals: Floats, errors: Floats) -> bool:
    """Add up each bin's negatives, positives and probabilities. A value on an inner edge goes to the bin below.

    A probability's 20 leading bits add up exactly, and the rest goes to `errors`. False if a value is outside [0, 1].
    """
    use_widest_vectors()
    bins, valid = stage(np.int64), 0
    for start in range(0, len(positive), STAGE_ROWS):
        values, is_positive = probabilities[start : start + STAGE_ROWS], positive[start:]
        for i in range(len(values)):
            valid += _is_probability(values[i])
            bins[i] = 0
        span = len(edges)
        while span > 16:  # a binary search, of all the rows in step, down to a run that SIMD compares quicker
            half = span // 2
            for i in range(len(values)):
                bins[i] += half * (edges[np.uint64(bins[i] + half - 1)] < values[i])
            span -= half
        if span == len(edges):
            for edge in edges:
                for i in range(len(values)):
                    bins[i] += edge < values[i]
        else:
            for i in range(len(values)):
                for edge in edges[bins[i] : bins[i] + span]:
                    bins[i] += edge < values[i]
        for i in range(len(values)):
            prefetch(values, i + 2 * STAGE_ROWS)
            totals[np.uint64(3 * bins[i] + is_positive[i])] += 1
            leading = (np.float64(values[i]) + 2.0**32) - 2.0**32
            totals[np.uint64(3 * bins[i] + 2)] += leading
            errors[np.uint64(3 * bins[i] + 2)] += values[i] - leading
    return valid == len(positive)
