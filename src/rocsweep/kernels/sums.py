"""Float sums whose error does not grow with their length."""

import numpy as np

from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.kernels.jit import helper, kernel, summing_kernel


@helper
def add(total: float, error: float, term: float) -> tuple[float, float]:
    """One step of Knuth's two-sum. The true sum is `total + error`."""
    result = total + term
    taken = result - total
    return result, error + ((total - (result - taken)) + (term - taken))


@helper
def power_of_two_scale(total: float) -> float:
    """A factor that keeps products of two totals finite and normal, and rounds nothing."""
    return 2.0**-600 if total > 1e100 else 2.0**600 if total < 1e-100 else 1.0


@summing_kernel
def class_sums(values: Array, positive: Mask, weights: Floats | None) -> tuple[float, float]:
    """The weighted sum of `values` over the positive rows of one block, and over the negative ones."""
    of_positives = of_negatives = 0.0
    for i in range(len(values)):
        term = np.float64(values[i])
        if weights is not None:
            term = term * weights[i] if weights[i] > 0 else 0.0  # type: ignore[assignment]
        of_positives += term if positive[i] else 0.0
        of_negatives += 0.0 if positive[i] else term
    return of_positives, of_negatives


@summing_kernel
def signed_totals(weights: Array) -> tuple[float, float]:
    """The sum of the positive entries of one block, and the size of the sum of the negative ones."""
    positives = negatives = 0.0
    for i in range(len(weights)):
        positives += weights[i] if weights[i] > 0 else 0.0
        negatives -= weights[i] if weights[i] < 0 else 0.0
    return positives, negatives


@summing_kernel
def _run_sum(weights: Floats, values: Array | None) -> float:
    total = 0.0
    for i in range(len(weights)):
        total += weights[i] if values is None else weights[i] * values[i] if weights[i] > 0 else 0.0
    return total


@kernel
def segment_sums(weights: Floats, values: Array | None, starts: Ints, sums: Floats) -> None:
    """The sum of `weights * values` in each segment. No weight adds nothing, even to an infinite value."""
    for segment in range(len(sums)):
        total = error = 0.0
        for start in range(starts[segment], starts[segment + 1], 1024):
            run = slice(start, min(start + 1024, starts[segment + 1]))
            if values is None:
                total, error = add(total, error, _run_sum(weights[run], None))
            else:
                total, error = add(total, error, _run_sum(weights[run], values[run]))
        sums[segment] = total + error if error == error else total


@kernel
def running_sums(weights: Floats, starts: Ints, sums: Floats) -> None:
    """The cumulative sum within each segment."""
    for segment in range(len(starts) - 1):
        total = error = 0.0
        for i in range(np.uint64(starts[segment]), np.uint64(starts[segment + 1])):
            total, error = add(total, error, weights[i])
            sums[i] = total + error


@kernel
def threshold_counts(
    positive: Floats, negative: Floats, above: tuple[float, float], below: tuple[float, float], counts: Floats
) -> None:
    """The rows tp, fp, fn and tn of `counts`, for one block of a tally.

    The predicted negatives are summed from the far end, since subtracting from the total would lose a light tail.
    Plain sums over short runs are several times faster than compensating each term.
    """
    (tp, fp), (fn, tn), last = above, below, len(positive) - 1
    tp_error = fp_error = fn_error = tn_error = 0.0
    for start in range(0, len(positive), 256):
        tp_run = fp_run = fn_run = tn_run = 0.0
        for i in range(start, min(start + 256, len(positive))):
            near, far = np.uint64(i), np.uint64(last - i)
            tp_run, fp_run = tp_run + positive[near], fp_run + negative[near]
            counts[0, near], counts[1, near] = tp + tp_run, fp + fp_run
            counts[2, far], counts[3, far] = fn + fn_run, tn + tn_run
            fn_run, tn_run = fn_run + positive[far], tn_run + negative[far]
        tp, tp_error = add(tp, 0.0, tp_run + tp_error)
        fp, fp_error = add(fp, 0.0, fp_run + fp_error)
        fn, fn_error = add(fn, 0.0, fn_run + fn_error)
        tn, tn_error = add(tn, 0.0, tn_run + tn_error)


@summing_kernel
def trapezoids(x: Floats, y: Floats) -> tuple[float, int, int]:
    """The signed area under the points of one block, and how often `x` rises and falls."""
    area, rises, falls = 0.0, 0, 0
    for i in range(len(x) - 1):
        area += (x[i + 1] - x[i]) * (y[i + 1] + y[i])
        rises += x[i + 1] > x[i]
        falls += x[i + 1] < x[i]
    return area / 2, rises, falls
