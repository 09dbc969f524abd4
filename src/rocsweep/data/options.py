"""Checks of the arguments that are not data."""

import math
import numbers
from collections.abc import Collection
from typing import TypeVar

import numpy as np

Choice = TypeVar("Choice")


def one_of(name: str, value: Choice, choices: Collection[object]) -> Choice:
    if isinstance(value, np.ndarray) or value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, but is {value!r}.")
    return value


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, but is {value!r}.")
    return bool(value)


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf, ends: str = "[]") -> float:
    """`value` as a float in the interval from `low` to `high`. `ends` holds the interval's two brackets."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, but is {value!r}.")
    try:
        result = float(value)
    except OverflowError:
        raise ValueError(f"{name} must fit a 64-bit float, but is too large. Use inf for no limit.") from None
    if not (low < result < high or (result == low and ends[0] == "[") or (result == high and ends[1] == "]")):
        raise ValueError(f"{name} must be in {ends[0]}{low:g}, {high:g}{ends[1]}, but is {value!r}.")
    return result


def whole_number(name: str, value: object, low: int = 1, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, but is {value!r}.")
    if not low <= int(value) <= high:
        allowed = f"at least {low}" if high == math.inf else f"from {low} to {high:,}"
        raise ValueError(f"{name} must be {allowed}, but is {value!r}.")
    return int(value)


def confidence_level(value: object) -> float:
    return number("confidence_level", value, 0, 1, "()")
