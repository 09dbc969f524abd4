"""The one form that every data argument takes, whatever container it came in."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Mask
from rocsweep.kernels.checks import count_nan

KERNEL_DTYPES = frozenset(np.dtype(code) for code in "?bBhHiIlLqQfd")


@dataclass(slots=True)
class Column:
    """One argument: a vector, or a matrix with two columns or more.

    `values` has a dtype that kernels take, and a vector is contiguous. It may be the caller's own memory, so
    it is never written to. NaN among float values is left for the pass that reads them to find.
    """

    name: str
    values: Array
    categories: Array | None = None  # if set, `values` index it; it may be unsorted and have unused entries
    missing: Mask | None = None  # the rows that the container marks as missing
    half: str | None = None  # "float16" or "bfloat16", if the values were widened from that
    headers: tuple[object, ...] | None = None  # a data frame's column names
    # The container declares an order. `categories` is then in that order, with no repeats. Once `read_numbers`
    # has dropped them, `values` are ranks: never probabilities, logits or predicted labels.
    ordered: bool = False
    rounded: bool = False  # the values had more digits than float64, though none became equal to another

    def __len__(self) -> int:
        return len(self.values)

    def decoded(self) -> Array:
        """The values as the user knows them."""
        return self.values if self.categories is None else self.categories[self.values]

    def unordered(self) -> "Column":
        """The column as it would be had no order been declared, with numbers as themselves."""
        if not self.ordered or self.categories is None:
            return self
        if self.categories.dtype in KERNEL_DTYPES:
            return replace(self, values=self.decoded(), categories=None, ordered=False)
        return replace(self, ordered=False)

    def restored(self, values: Array) -> Array:
        """Some of the values, in the dtype that the user gave them in. NumPy has no bfloat16."""
        return values.astype(np.float16 if self.half == "float16" else self.values.dtype, copy=False)

    def take(self, rows: Array | slice) -> "Column":
        missing = None if self.missing is None else self.missing[rows]
        return replace(self, values=self.values[rows], missing=missing)

    def missing_rows(self) -> Mask:
        found = np.zeros(len(self), bool) if self.missing is None else self.missing
        if self.values.dtype.kind == "f":
            found = found | any_in_row(np.isnan(self.values))
        return found

    def refuse_missing(self) -> None:
        """Raise if any value is missing, NaN included."""
        flat = self.values.ravel(order="K")
        has_nan = flat.dtype.kind == "f" and any(threads.run_blocks(lambda b: count_nan(flat[b]), len(flat)))
        if has_nan or (self.missing is not None and self.missing.any()):
            self.raise_missing()

    def raise_missing(self) -> NoReturn:
        rows = np.flatnonzero(self.missing_rows())
        raise ValueError(
            f"{self.name} must have no missing values (NaN, None, NA, null or masked), but has them in "
            f"{len(rows):,} of {len(self):,} rows, first at row {rows[0]}. "
            'Fill or remove them, or use evaluate(..., missing="drop").'
        )


def any_in_row(mask: Mask) -> Mask:
    return mask if mask.ndim == 1 else np.asarray(mask.any(axis=1))


def is_increasing(categories: Array) -> bool:
    """Whether these are numbers, in their natural order."""
    return categories.dtype in KERNEL_DTYPES and bool((categories[1:] > categories[:-1]).all())


def is_sorted(labels: list[Any]) -> bool:
    return all(first <= second for first, second in pairwise(labels))


def follows_order(labels: list[Any], order: list[Any]) -> bool:
    """Whether `labels` are all in `order`, and come in that order."""
    remaining = iter(order)
    return all(label in remaining for label in labels)


def require_vector(column: Column, fix: str = "Pass a single column.") -> Column:
    if column.values.ndim != 1:
        raise ValueError(f"{column.name} must hold one value for each row, but has shape {column.values.shape}. {fix}")
    return column


def require_same_length(first: Column, *others: Column | None, allow_empty: bool = False) -> None:
    rows = len(first.values)
    for other in others:
        if other is not None and len(other.values) != rows:
            raise ValueError(
                f"{first.name} and {other.name} must have the same length, but have {rows:,} and "
                f"{len(other):,} rows. Rows are matched by position."
            )
    if rows == 0 and not allow_empty:
        raise ValueError(f"{first.name} must have at least one row, but is empty.")


def plain(values: Array) -> list[Any]:
    """`tolist`, which alone would turn times in nanoseconds into integers. Python's times stop at microseconds."""
    if values.dtype.kind in "mM" and np.datetime_data(values.dtype)[0] in ("ns", "ps", "fs", "as"):
        coarse = values.astype(f"{values.dtype.kind}8[us]")
        return list(coarse.tolist() if (coarse == values).all() else values)
    return list(values.tolist())


def listed(values: Array, most: int = 8) -> str:
    """The first few values, for a message."""
    shown = ", ".join(repr(value) for value in plain(values[:most]))
    return f"[{shown}]" if len(values) <= most else f"[{shown}, ... {len(values):,} in all]"
