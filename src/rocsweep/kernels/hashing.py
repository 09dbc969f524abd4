"""Open-addressing hash tables over keys, for data with few distinct values.

A table is an int64 array of a power-of-two length, filled with `EMPTY`, plus one last slot that belongs to
the key `EMPTY` itself.
"""

import numpy as np

from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.keys import LOWEST, score_of_key, shift_down, sort_key
from rocsweep.kernels.machine import prefetch
from rocsweep.kernels.sums import add

EMPTY = LOWEST
_MAX_PROBES = 64  # giving up here keeps the worst case linear


def empty_table(distinct: int) -> Ints:
    """A table that `distinct` keys fill to half at most."""
    return np.full((2 << (distinct - 1).bit_length()) + 1, EMPTY)


@helper
def mix(value: int) -> int:
    """A 64-bit hash in which every bit depends on every bit of `value` (the SplitMix64 finaliser)."""
    value = (value ^ shift_down(value, 30)) * -4658895280553007687
    value = (value ^ shift_down(value, 27)) * -7723592293110705685
    return value ^ shift_down(value, 31)


@helper
def _claim_slot(table: Ints, key: int) -> int:
    """The slot of `key`, taken if it is new, or -1 if the table is too crowded."""
    wrap = len(table) - 2
    if key == EMPTY:
        return wrap + 1
    slot = shift_down((key ^ shift_down(key, 29)) * -7046029254386353131, 40) & wrap
    probes = 0
    while table[np.uint64(slot)] != key:
        if table[np.uint64(slot)] == EMPTY:
            table[np.uint64(slot)] = key
        elif probes == _MAX_PROBES:
            return -1
        else:
            slot, probes = (slot + 1) & wrap, probes + 1
    return slot


@kernel
def count_scores(
    scores: Array, positive: Mask, weights: Floats | None, table: Ints, totals: Floats, errors: Floats
) -> bool:
    """Add each row's weight to `totals[2 * slot + positive]`. False if the table fills up."""
    for i in range(len(scores)):
        prefetch(scores, i + 512)
        slot = _claim_slot(table, sort_key(scores[i]))
        if slot < 0:
            return False
        cell = np.uint64(2 * slot + positive[i])
        if weights is None:
            totals[cell] += 1.0
        else:
            totals[cell], errors[cell] = add(totals[cell], errors[cell], weights[i])
    return True


@kernel
def number_values(values: Array, table: Ints, numbers: Array, first_rows: Ints, codes: Array) -> int:
    """Number the distinct values in order of appearance, and return how many, or -1 if they do not fit.

    `numbers` holds each slot's number and starts as -1.
    """
    distinct = 0
    for i in range(len(values)):
        slot = _claim_slot(table, sort_key(values[i]))
        if slot < 0:
            return -1
        if numbers[np.uint64(slot)] < 0:
            if distinct == len(first_rows):
                return -1
            numbers[np.uint64(slot)] = distinct
            first_rows[distinct] = i
            distinct += 1
        codes[i] = numbers[np.uint64(slot)]
    return distinct


@kernel
def hash_rows(words: Array, hashes: Ints) -> None:
    """One hash for each row of a matrix, which holds fixed-width strings."""
    for i in range(len(words)):
        value = 0
        for j in range(words.shape[1]):
            value = (value + words[i, j]) * -7046029254386353131
        hashes[i] = value


@kernel
def rows_match(words: Array, firsts: Array, codes: Array) -> bool:
    """Whether each row equals the first row with its code, so that no hashes collided."""
    differences = 0
    for i in range(len(words)):
        for j in range(words.shape[1]):
            differences |= words[i, j] ^ firsts[np.uint64(codes[i]), j]
    return differences == 0


@kernel
def scores_of_slots(table: Ints, slots: Ints, scores: Array) -> None:
    for i in range(len(slots)):
        scores[i] = score_of_key(table[slots[i]], scores)
