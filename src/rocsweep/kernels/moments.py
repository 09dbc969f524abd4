"""Weighted sums and second moments, by cell, by class and by segment."""

import numpy as np

from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.kernels.confusion import accumulate
from rocsweep.kernels.jit import kernel, summing_kernel
from rocsweep.kernels.keys import clamp_index
from rocsweep.kernels.machine import use_widest_vectors


@kernel
def sums_at(values: Array, places: Array, totals: Floats, errors: Floats) -> None:
    """Add each value at its place. A negative place leaves it out."""
    for i in range(len(values)):
        if places[i] >= 0:
            accumulate(totals, errors, places[i], np.float64(values[i]))


@kernel
def add_at(values: Floats | None, weights: Floats | None, places: Array, positive: Mask | None, sums: Floats) -> None:
    """Add each value times its weight at its place, in the second row of `sums` if it is positive. None is 1."""
    for i in range(len(places)):
        product = (1.0 if values is None else values[i]) * (1.0 if weights is None else weights[i])
        sums[np.uint64(0 if positive is None else positive[i]), clamp_index(places[i], sums.shape[1])] += product


@kernel
def subtract_at(values: Floats, centres: Floats, places: Array, out: Floats) -> None:
    for i in range(len(places)):
        out[i] = values[i] - centres[clamp_index(places[i], len(centres))]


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
def merge_places(
    first: Array,
    first_starts: Ints,
    second: Array,
    second_starts: Ints,
    first_places: Ints,
    second_places: Ints,
    starts: Ints,
) -> None:
    """For two arrays that ascend strictly within each segment: where their values go in the union, and its starts."""
    size = starts[0] = 0
    for segment in range(1, len(starts)):
        i, j = first_starts[segment - 1], second_starts[segment - 1]
        first_end, second_end = first_starts[segment], second_starts[segment]
        while i < first_end and j < second_end:
            one, other = first[np.uint64(i)], second[np.uint64(j)]
            first_places[np.uint64(i)] = second_places[np.uint64(j)] = size
            i, j, size = i + (one <= other), j + (not one < other), size + 1
        for at in range(i, first_end):
            first_places[at], size = size, size + 1
        for at in range(j, second_end):
            second_places[at], size = size, size + 1
        starts[segment] = size


@summing_kernel
def class_moments(
    values: Floats, positive: Mask, squares: Floats | None, centres: tuple[float, float], moments: Floats
) -> None:
    """By class, the sums of `squares` times the powers 0, 1 and 2 of the values' distance from a centre."""
    use_widest_vectors()
    size0 = size1 = first0 = first1 = second0 = second1 = 0.0
    for i in range(len(values)):
        square = 1.0 if squares is None else squares[i]
        gap = values[i] - (centres[1] if positive[i] else centres[0])
        first = square * gap
        size0, size1 = size0 + (0.0 if positive[i] else square), size1 + (square if positive[i] else 0.0)
        first0, first1 = first0 + (0.0 if positive[i] else first), first1 + (first if positive[i] else 0.0)
        second0 += 0.0 if positive[i] else first * gap
        second1 += first * gap if positive[i] else 0.0
    moments[0, 0], moments[1, 0], moments[2, 0] = size0, first0, second0
    moments[0, 1], moments[1, 1], moments[2, 1] = size1, first1, second1


@summing_kernel
def segment_moments(values: Floats, squares: Floats, starts: Ints, moments: Floats) -> None:
    """By segment: the sum of `squares`, and the values' mean and scatter under them."""
    use_widest_vectors()
    for segment in range(len(starts) - 1):
        own, weights = values[starts[segment] : starts[segment + 1]], squares[starts[segment] : starts[segment + 1]]
        size = first = scatter = 0.0
        for i in range(len(own)):
            size, first = size + weights[i], first + (weights[i] * own[i] if weights[i] > 0 else 0.0)
        mean = first / size if size > 0 else 0.0
        for i in range(len(own)):
            scatter += weights[i] * (own[i] - mean) * (own[i] - mean) if weights[i] > 0 else 0.0
        moments[0, segment], moments[1, segment], moments[2, segment] = size, mean, scatter
