"""Read arrays of Python objects, which may hold text, numbers, missing values or a mixture."""

import math
import numbers
import sys
from decimal import Decimal
from fractions import Fraction
from itertools import compress
from typing import Any

import numpy as np

from rocsweep.arrays import Array
from rocsweep.data.column import Column, any_in_row
from rocsweep.data.factorize import factorize_objects, look_up

_NUMBERS = (numbers.Real, np.bool_, Decimal)
_PLAIN_NUMBERS = {float, int, bool, np.float64, np.float32, np.float16, np.int64, np.int32, np.bool_}
_LARGEST, _INFINITIES = sys.float_info.max, (math.inf, -math.inf)
ROUNDING_ADVICE = "Replace the values by their ranks, or convert them to float64 if values that close may tie."


def read_objects(values: Array, name: str) -> Column:
    try:
        codes, distinct = factorize_objects(values.ravel())
    except TypeError:
        raise ValueError(f"{name} must hold single values, but holds sequences. Stack them into a matrix.") from None
    codes = codes.reshape(values.shape)
    if set(map(type, distinct)) == {str}:
        return Column(name, codes, np.array(distinct, object))
    absent = np.array([not isinstance(value, str) and is_missing(value) for value in distinct], bool)
    missing = None
    if absent.any():
        missing = any_in_row(absent[codes])
        codes = np.maximum(np.cumsum(~absent, dtype=np.int32) - 1, 0)[codes]
        distinct = list(compress(distinct, ~absent)) or [0]
    kinds = {_kind(kind) for kind in set(map(type, distinct))}
    if len(kinds) > 1:
        examples = {_kind(type(value)): value for value in reversed(distinct)}
        raise TypeError(
            f"{name} must hold values of one type, but has a mix of types such as "
            f"{' and '.join(map(repr, reversed(examples.values())))}. Convert them all to text or all to numbers."
        )
    if kinds <= {numbers.Real}:
        table = _exact_array(distinct, name)
        rounded = table.dtype == np.float64 and _check_rounding(distinct, table, name)
        return Column(name, look_up(table, codes.ravel()).reshape(codes.shape), None, missing, rounded=rounded)
    return Column(name, codes, np.fromiter(distinct, object, len(distinct)), missing)


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "MaskedConstant") or bool(value != value)


def _kind(kind: type) -> type:
    if issubclass(kind, _NUMBERS):
        return numbers.Real
    return str if issubclass(kind, str) else kind


def _exact_array(values: list[Any], name: str) -> Array:
    """The numbers in a dtype that keeps every integer among them exact."""
    kinds = set(map(type, values))
    if kinds <= {bool, np.bool_}:
        return np.array(values, bool)
    if kinds == {np.float32}:
        return np.array(values, np.float32)
    if not kinds <= _PLAIN_NUMBERS:
        unbounded = (Decimal, Fraction)
        if any(isinstance(v, unbounded) and not -_LARGEST <= v <= _LARGEST and v not in _INFINITIES for v in values):
            raise ValueError(f"{name} must fit float64, but holds a larger number. Replace the values by their ranks.")
        values = [int(v) if isinstance(v, unbounded) and math.isfinite(v) and v == int(v) else v for v in values]
    integers = [int(value) for value in values if isinstance(value, numbers.Integral | np.bool_)]
    if len(integers) == len(values):
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(integers) and max(integers) <= np.iinfo(dtype).max:
                return np.array(integers, dtype)
    for integer in integers:
        if integer.bit_length() > 1023 or float(integer) != integer:
            raise ValueError(
                f"{name} must fit one 64-bit type, but {integer} beside its other values would be rounded. "
                + ROUNDING_ADVICE
            )
    return np.array(values, np.float64)


def _check_rounding(distinct: list[Any], floats: Array, name: str) -> bool:
    """Raise if distinct numbers became equal floats. Return whether any of them could, beside other numbers."""
    if set(map(type, distinct)) <= _PLAIN_NUMBERS:
        return False
    order = floats.argsort()
    if (tied := floats[order[1:]] == floats[order[:-1]]).any():
        first, second = (distinct[i] for i in order[tied.argmax() :][:2])
        raise ValueError(f"{name} holds {first!r} and {second!r}, which are equal as float64. {ROUNDING_ADVICE}")
    # No two numbers that are the shortest spellings of their floats share a float.
    pairs = zip(distinct, floats.tolist(), strict=True)
    return any(
        exact != near and not (isinstance(exact, Decimal) and exact == Decimal(repr(near))) for exact, near in pairs
    )
