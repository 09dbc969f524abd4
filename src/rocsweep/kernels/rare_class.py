"""Rank every row among the sorted keys of a rare class, through an index of those keys.

A row's *slot* is the rare keys before it, plus those before it or tied with it. The index has two levels: equal cells
of the keys' range, each cut into bins by how many keys it holds. A *word* has a bit for each of 32 bins, set if the bin
needs a search, and above those the number of keys before them. Most bins are clear, and give the slot at once.
"""

import numpy as np

from rocsweep.arrays import Array, Ints
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.keys import bit_length, shift_down, sort_key
from rocsweep.kernels.machine import STAGE_ROWS, count_bits, prefetch, stage, use_widest_vectors

_BITS = (1 << 32) - 1


@helper
def _bin_of(distance: int, cells: Ints, shift: int) -> int:
    """A cell holds its first bin, above six bits for the shift within it."""
    cell = cells[np.uint64(shift_down(distance, shift))]
    return (cell >> 6) + ((distance & ((1 << shift) - 1)) >> (cell & 63))  # type: ignore[no-any-return]


@kernel
def keys_at(scores: Array, rows: Ints, flip: int, keys: Ints) -> None:
    for i in range(len(rows)):
        keys[i] = sort_key(scores[np.uint64(rows[i])]) ^ flip


@kernel
def lay_out_cells(keys: Ints, shift: int, bins_per_key: int, cells: Ints) -> int:
    """Fill in `cells`, which start as zeros, and return the number of bins."""
    for i in range(len(keys)):
        cells[np.uint64(shift_down(keys[i] - keys[0], shift))] += 1
    bins = 0
    for i in range(len(cells)):
        bits = bit_length(cells[i] * bins_per_key // 2)
        bits = bits if bits < shift else shift
        cells[i], bins = bins << 6 | shift - bits, bins + (1 << bits)
    return bins


@kernel
def fill_words(keys: Ints, cells: Ints, shift: int, words: Ints, tie_ends: Array) -> int:
    """`words` start as zeros. Returns the most distinct keys in one."""
    most = crowd = 0
    previous = -1
    for i in range(len(keys) - 1, -1, -1):
        tied = i + 1 < len(keys) and keys[i] == keys[i + 1]
        at = _bin_of(keys[i] - keys[0], cells, shift)
        crowd = (crowd if at >> 5 == previous >> 5 else 0) + (not tied)
        # Bits cannot count two keys in one bin, so the rest of that word needs a search too.
        bits = (-1 if at == previous else 1) << (at & 31) & _BITS
        words[np.uint64(at >> 5)] = (words[np.uint64(at >> 5)] | bits) + (1 << 32)
        tie_ends[i], most, previous = tie_ends[i + 1] if tied else i + 1, crowd if crowd > most else most, at
    before = 0
    for i in range(len(words)):
        words[i], before = before << 32 | words[i] & _BITS, before + (words[i] >> 32)
    return most


@kernel
def add_slots(
    scores: Array, flip: int, keys: Ints, tie_ends: Array, cells: Ints, shift: int, words: Ints, counts: Array | None
) -> int:
    """The sum of the rows' slots, or -1 if a score is NaN. `counts` gains the rows in each slot."""
    use_widest_vectors()
    own, slots, unsure = stage(np.int64), stage(np.uint32), stage(np.uint32)
    low, high, total, nans = keys[0], keys[-1], 0, 0
    for start in range(0, len(scores), STAGE_ROWS):
        here, size = scores[start : start + STAGE_ROWS], 0
        for i in range(len(here)):
            own[i] = key = sort_key(here[i]) ^ flip
            slots[i] = _bin_of((low if key < low else high if key > high else key) - low, cells, shift)
            nans += here[i] != here[i]
        for i in range(len(here)):
            word, bit = words[slots[i] >> 5], np.int64(slots[i] & 31)
            slot = 2 * (word >> 32) + (1 if word >> bit & 1 else 2 * count_bits(word & (1 << bit) - 1))
            slots[i] = 0 if own[i] < low else 2 * len(keys) if own[i] > high else slot
        for i in range(len(here)):
            prefetch(here, i + 2 * STAGE_ROWS)
            unsure[np.uint64(size)] = i
            size += slots[i] & 1
        for j in range(size):
            key, first = own[unsure[j]], np.uint64(slots[unsure[j]] >> 1)
            while keys[first] < key:  # it stops, since the key is not past the last
                first = np.uint64(tie_ends[first])
            slots[unsure[j]] = first + (np.uint64(tie_ends[first]) if keys[first] == key else first)
        for i in range(len(here)):
            total += slots[i]
            if counts is not None:
                counts[slots[i]] += 1
    return -1 if nans else total
