"""Arguments that must be numbers: scores, weights and counts."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Data, Floats
from rocsweep.data.column import Column, is_increasing, listed, require_vector
from rocsweep.data.containers import read
from rocsweep.data.labels import encode
from rocsweep.data.objects import ROUNDING_ADVICE
from rocsweep.kernels import checks

# Counts are held as float64, which counts exactly up to here.
MAX_OBSERVATIONS = 2**53
# Within these, sums of weights, their squares and their products with each other stay far from float64's ends.
MIN_TOTAL_WEIGHT, MAX_TOTAL_WEIGHT = 1e-100, 1e100
SMALLEST_NORMAL = 2.0**-1022


def read_numbers(data: Data, name: str) -> Column:
    """A vector or matrix of scores. NaN is left for the caller's own pass to find.

    Ordered categories give their ranks, and stay `ordered`. Numbers declared in increasing order rank the same
    as they are, so they become plain numbers, and thresholds keep their units.
    """
    column = read(data, name)
    if column.categories is None:
        return column
    if column.ordered and not is_increasing(column.categories):
        return replace(column, values=column.values.astype(np.int32, copy=False), categories=None, half=None)
    return read_quantities(column, name)


def read_quantities(data: Data, name: str) -> Column:
    """Numbers that ranks cannot stand for, such as weights, probabilities and thresholds."""
    column = read(data, name).unordered()
    if column.categories is not None:
        raise TypeError(
            f"{name} must hold numbers, but holds {listed(column.categories, 4)}. "
            "Convert them to the numbers that they stand for, or check the order of the arguments."
        )
    return column


def read_weights(data: Data | None, name: str = "sample_weight", *, allow_empty: bool = False) -> Column | None:
    """Checked float64 weights: not negative, and with a sum within the limits, or of zero if `allow_empty`."""
    if data is None:
        return None
    column = require_vector(read_quantities(data, name))
    weights = column.values.astype(np.float64, copy=False)
    total = total_weight(weights)
    if not np.isfinite(total):
        column.refuse_missing()
        if len(bad := np.flatnonzero((weights < 0) | np.isinf(weights))):
            raise ValueError(
                f"{name} must be finite and not negative, but is not in {len(bad):,} of {len(weights):,} rows, "
                f"first at row {bad[0]} ({weights[bad[0]]}). Use 0 to leave a row out."
            )
    if total == 0 and len(weights) and not allow_empty:
        raise ValueError(f"{name} must contain at least one non-zero number, as zero removes the row.")
    if name != "counts":  # those have a limit of their own
        check_total_weight(total, name)
    return Column(name, weights)


def check_total_weight(total: float, name: str) -> None:
    if total != 0 and not MIN_TOTAL_WEIGHT <= total <= MAX_TOTAL_WEIGHT:
        raise ValueError(
            f"{name} must sum to between {MIN_TOTAL_WEIGHT:g} and {MAX_TOTAL_WEIGHT:g}, but sums to {total:.3g}. "
            "Divide all the weights by the largest, and use that one divisor for every batch or partition."
        )


def refuse_subnormal_totals(weights: Floats, truth: Column, by: Column | None) -> None:
    """A product with a subnormal weight has few digits, which matters only where no larger weight stands beside it."""
    if weights.min(initial=1) >= SMALLEST_NORMAL:
        return
    codes, classes = encode(truth)
    cells = codes if by is None else encode(by).codes.astype(np.int64) * len(classes) + codes.astype(np.int64)
    if np.bincount(np.unique(cells, return_inverse=True)[1], weights).min() < SMALLEST_NORMAL:
        raise ValueError(
            f"sample_weight must sum to at least {SMALLEST_NORMAL:.2g} in each class of each group, where float64 "
            "still has all its digits. Multiply all the weights by 1e50, or use 0 to leave those rows out."
        )


def refuse_rounded(columns: Iterable[Column]) -> None:
    """For a batch: reading finds the ties that rounding makes within it, but not those with other batches."""
    for column in columns:
        if column.rounded:
            raise ValueError(
                f"{column.name} has more digits than float64 holds, so values in different batches or partitions "
                f"could tie. {ROUNDING_ADVICE}"
            )


def read_counts(data: Data | None, *, allow_empty: bool = False) -> Column | None:
    """Checked whole numbers of observations, as float64."""
    column = read_weights(data, "counts", allow_empty=allow_empty)
    if column is None:
        return None
    counts = column.values
    if (fractional := counts != np.floor(counts)).any():
        row = fractional.argmax()
        raise ValueError(
            f"counts must be whole numbers of observations, but row {row} is {counts[row]}. "
            "Pass fractional weights as sample_weight."
        )
    if (total := total_weight(counts)) >= MAX_OBSERVATIONS:
        raise ValueError(
            f"counts must sum to less than 2**53 to be exact, but sum to {total:.3g}. "
            "Pass larger weights as sample_weight."
        )
    return column


def total_weight(weights: Floats) -> float:
    """The sum of the weights, or NaN if one is negative or NaN."""
    return sum(threads.run_blocks(lambda block: checks.checked_total(weights[block]), len(weights)))
