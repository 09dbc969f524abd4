"""Turn NumPy arrays and lists into columns. Every other container is read through these."""

import functools
from collections.abc import Sequence
from typing import Any, TypeGuard

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Mask
from rocsweep.data.column import KERNEL_DTYPES, Column, any_in_row
from rocsweep.data.factorize import factorize_text, look_up
from rocsweep.data.objects import ROUNDING_ADVICE, read_objects
from rocsweep.kernels.checks import union_of_bits

_BOOL = np.dtype(bool)


def is_plain_vector(data: Any) -> TypeGuard[Array]:
    """Whether kernels can take `data` as it is."""
    plain = type(data) is np.ndarray and data.ndim == 1 and data.dtype in KERNEL_DTYPES
    return plain and (flags := data.flags).c_contiguous and flags.aligned


def is_ready(data: Any) -> TypeGuard[Array]:
    """Whether `data` can be a column's values as it is."""
    return is_plain_vector(data) and (data.dtype != _BOOL or holds_zeros_and_ones(data))


def read_sequence(data: Sequence[Any], name: str) -> Column:
    if len(data) == 0 or not isinstance(data[0], str):
        try:
            values = np.asarray(data)
        except (ValueError, RuntimeError, TypeError) as error:
            raise ValueError(
                f"{name} must hold single values, or rows of equal length, but is not an array: {error}"
            ) from None
        # NumPy turns mixed types into text, and rounds large integers that stand beside floats.
        rounded = values.dtype == np.float64 and values.size and np.fmax.reduce(np.abs(values), None) >= 2**53
        if values.dtype.kind not in "US" and not rounded:
            return read_numpy(values, name)
    return read_numpy(np.array(data, dtype=object), name)


def read_numpy(data: Any, name: str, missing: Mask | None = None) -> Column:
    if missing is None and is_ready(data):
        return Column(name, data)
    values = np.asarray(data)
    if values.ndim not in (1, 2) or values.shape[1:] == (0,):
        raise ValueError(
            f"{name} must hold one value or one row of values for each row, but has shape {values.shape}. "
            "Pass the right column, or give each element a row, with any axis of classes last."
        )
    if type(data) is not np.ndarray and np.ma.is_masked(data):
        missing = any_in_row(data.mask)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    column = _read_values(values, name)
    if missing is not None:
        column.missing = missing if column.missing is None else missing | column.missing
    return column


def _read_values(values: Array, name: str) -> Column:
    dtype = values.dtype.newbyteorder("=") if not values.dtype.isnative else values.dtype
    if dtype in KERNEL_DTYPES:
        values = tidied(values, dtype)
        if dtype == _BOOL and not holds_zeros_and_ones(values.ravel(order="K")):
            values = values.view(np.uint8) != 0
        return Column(name, values)
    if dtype.kind in "fV" and dtype.name in ("float16", "bfloat16"):
        return widened(tidied(values, dtype).view(np.uint16), dtype.name, name)
    if dtype.kind in "OT":
        return read_objects(values.astype(object, copy=False), name)
    if dtype.kind in "US":
        codes, categories = factorize_text(np.ascontiguousarray(values, dtype).ravel())
        return Column(name, codes.reshape(values.shape), categories)
    if dtype.kind in "mM":
        categories, codes = np.unique(values, return_inverse=True)
        return Column(name, codes.reshape(values.shape), categories, any_in_row(np.isnat(values)))
    if dtype.kind == "f" and np.array_equal(values, values.astype(np.float64), equal_nan=True):
        return Column(name, values.astype(np.float64))
    fix = ROUNDING_ADVICE if dtype.kind == "f" else "Convert it to one of those."
    raise TypeError(
        f"{name} must hold booleans, integers, floats of up to 64 bits or text, but has dtype {dtype}. {fix}"
    )


def holds_zeros_and_ones(mask: Mask) -> bool:
    """NumPy takes any byte but 0 for true, and Pillow writes 255. We use the bytes of a mask as indices."""
    return union_of_bits(mask.view(np.uint8)) <= 1


def tidied(values: Array, dtype: np.dtype[Any]) -> Array:
    """`values` contiguous, aligned and in native byte order."""
    if values.dtype == dtype and values.flags.aligned and values.flags.forc:
        return values
    tidy = np.empty(values.shape, dtype)
    threads.run_blocks(lambda block: np.copyto(tidy[block], values[block]), len(values))
    return tidy


@functools.cache
def half_values(half: str) -> Array:
    """The float32 value of each 16-bit pattern."""
    patterns = np.arange(1 << 16, dtype=np.uint32)
    if half == "bfloat16":
        return (patterns << 16).view(np.float32)
    with np.errstate(invalid="ignore"):
        return patterns.astype(np.uint16).view(np.float16).astype(np.float32)


def widened(patterns: Array, half: str, name: str) -> Column:
    """Numba has no 16-bit floats, and float32 holds each of them exactly."""
    return Column(name, look_up(half_values(half), patterns.ravel()).reshape(patterns.shape), half=half)
