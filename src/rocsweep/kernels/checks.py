"""Scans that check and describe one block of input."""

from typing import Any

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.kernels.jit import kernel, summing_kernel
from rocsweep.kernels.machine import use_widest_vectors


@kernel
def first_other(labels: Array) -> int:
    """The first row that differs from row 0, or 0 if none does."""
    for i in range(len(labels)):
        if labels[i] != labels[0]:
            return i
    return 0


@kernel
def mark_positives(labels: Array, positive: Any, negative: Any, marks: Mask) -> bool:
    """Mark the rows that hold `positive`. False if some row holds neither label."""
    use_widest_vectors()
    known = 0
    for i in range(len(labels)):
        marks[i] = labels[i] == positive
        known += (labels[i] == positive) | (labels[i] == negative)
    return known == len(labels)


@kernel
def union_of_bits(values: Array) -> int:
    use_widest_vectors()
    bits = np.uint8(0)
    for i in range(len(values)):
        bits = np.uint8(bits | values[i])
    return int(bits)


@kernel
def count_nan(values: Array) -> int:
    found = 0
    for i in range(len(values)):
        found += values[i] != values[i]
    return found


@kernel
def count_outside_unit(values: Array) -> int:
    """How many values are outside [0, 1]. NaN is not."""
    use_widest_vectors()
    outside = 0
    for i in range(len(values)):
        outside += (values[i] < 0) | (values[i] > 1)
    return outside


@summing_kernel
def checked_total(weights: Floats) -> float:
    """The sum of the weights, or NaN if one is negative or NaN."""
    total = 0.0
    for i in range(len(weights)):
        total += weights[i] if weights[i] >= 0 else np.nan
    return total
