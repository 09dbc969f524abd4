"""Replace values by small integer codes, by counting or hashing rather than by sorting the rows."""

import ctypes
from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array
from rocsweep.kernels import hashing, partition


def look_up(table: Array, codes: Array, offset: int = 0) -> Array:
    """`table[codes - offset]` for a vector of codes known to be in range."""
    values = np.empty(len(codes), table.dtype)
    threads.run_blocks(lambda block: partition.look_up(codes[block], offset, table, values[block]), len(codes))
    return values


def factorize_numbers(values: Array) -> tuple[Array, Array]:
    """Codes and the sorted distinct values that they index. `values` is a vector with no NaN."""
    if values.dtype == bool:
        codes, distinct = factorize_numbers(values.view(np.uint8))
        if distinct.max(initial=0) > 1:  # any byte but 0 is true
            return factorize_numbers(values.view(np.uint8) != 0)
        return codes, distinct.astype(bool)
    if values.dtype.kind in "iu" and len(values):
        ends = threads.run_blocks(lambda block: (values[block].min(), values[block].max()), len(values))
        low, high = int(min(end[0] for end in ends)), int(max(end[1] for end in ends))
        if high - low <= 2 * len(values) + 256 and high < 2**63:
            return _factorize_dense(values, low, high)
    if (hashed := _number_by_appearance(values)) is not None:
        codes, first_rows = hashed
        distinct, ranks = np.unique(values[first_rows], return_inverse=True)
        return look_up(ranks.astype(np.int32), codes), distinct
    distinct, codes = np.unique(values, return_inverse=True)
    return codes, distinct


def _factorize_dense(values: Array, low: int, high: int) -> tuple[Array, Array]:
    # The codes are a copy: kernels and np.bincount trust them, so no other thread may be able to change them.
    seen, codes = np.zeros(high - low + 1, bool), np.empty(len(values), np.int32 if high - low < 2**31 else np.int64)
    threads.run_blocks(lambda block: partition.mark_codes(values[block], low, seen, codes[block]), len(values))
    distinct = (np.flatnonzero(seen) + low).astype(values.dtype)
    return codes if len(distinct) == len(seen) else look_up(np.cumsum(seen, dtype=np.int32) - 1, codes), distinct


def _number_by_appearance(values: Array) -> tuple[Array, Array] | None:
    """Codes and the first row of each, or None if there are too many distinct values to hash."""
    most = min(len(values), tuning.MAX_HASHED)
    table = hashing.empty_table(most)
    codes, first_rows = np.empty(len(values), np.int32), np.empty(most, np.int64)
    distinct = hashing.number_values(values, table, np.full(len(table), -1, np.int32), first_rows, codes)
    return None if distinct < 0 else (codes, first_rows[:distinct])


def factorize_text(values: Array) -> tuple[Array, Array]:
    """Codes and distinct values of a contiguous vector of fixed-width strings."""
    if len(values) <= tuning.TINY_ROWS // 2:
        codes, distinct = _number_objects(values.tolist())
        return codes, np.array(distinct, values.dtype)
    word = np.dtype(np.uint32 if values.dtype.kind == "U" and values.flags.aligned else np.uint8)
    words = values.view(word).reshape(len(values), values.itemsize // word.itemsize)
    hashes = np.empty(len(values), np.int64)
    threads.run_blocks(lambda block: hashing.hash_rows(words[block], hashes[block]), len(values))
    if (hashed := _number_by_appearance(hashes)) is not None:
        codes, first_rows = hashed
        firsts = words[first_rows]
        if all(threads.run_blocks(lambda b: hashing.rows_match(words[b], firsts, codes[b]), len(values))):
            return codes, values[first_rows]
    classes, codes = np.unique(values, return_inverse=True)
    return codes, classes


def factorize_objects(values: Array) -> tuple[Array, list[Any]]:
    """Codes and distinct values of a contiguous vector of Python objects."""
    if len(values) > tuning.TINY_ROWS:
        # Labels are mostly a few objects repeated, whose addresses can be hashed without touching them.
        addresses = np.asarray((ctypes.c_ssize_t * len(values)).from_address(values.ctypes.data))
        if (hashed := _number_by_appearance(addresses)) is not None:
            codes, distinct = _number_objects(values[hashed[1]].tolist())
            return look_up(codes, hashed[0]), distinct
    return _number_objects(values.tolist())


def _number_objects(objects: list[Any]) -> tuple[Array, list[Any]]:
    numbers: dict[Any, int] = defaultdict(count().__next__)
    return np.fromiter(map(numbers.__getitem__, objects), np.int32, len(objects)), list(numbers)
