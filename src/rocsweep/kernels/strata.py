"""Where each unit of a stratified sample reads its draws."""

import numpy as np

from rocsweep.arrays import Array, Ints
from rocsweep.kernels.hashing import mix
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.keys import clamp_index
from rocsweep.kernels.machine import STAGE_ROWS, stage, use_widest_vectors

CYCLE = 1 << 16  # the length of the table that large strata share
RANK_BITS = 40


@kernel
def number_within_strata(strata: Array, sizes: Ints, places: Ints) -> None:
    """Count the strata, and give each unit its stratum and its rank in it, packed in one number."""
    for i in range(len(strata)):
        stratum = clamp_index(int(strata[i]), len(sizes))
        places[i] = np.int64(stratum) << RANK_BITS | sizes[stratum]
        sizes[stratum] += 1


@helper
def _shuffled(rank: int, bits: int, limit: int, seed: int) -> int:
    """A random permutation of the numbers below `limit << bits`: four rounds of a Feistel network."""
    mask = (1 << bits) - 1
    high, low = rank >> bits, rank & mask
    for turn in range(2):
        low ^= mix(seed + (high << 2 | 2 * turn)) & mask
        high += (mix(seed + (low << 2 | 2 * turn + 1)) & 0xFFFFFFFF) * limit >> 32
        high -= limit if high >= limit else 0
    return high << bits | low


@kernel
def stratified_offsets(units: Array, places: Ints, layout: Ints, lanes: int, seed: int, offsets: Ints) -> None:
    """`layout` has each stratum's size, half the bits of that (0 if it is small), and the start of its own draws.

    A small stratum has a row of `lanes` draws for each unit. A large one deals its units at random to all the places
    of some cycles of the shared table, and of one shorter table of its own.
    """
    use_widest_vectors()
    ranks, sizes, bits, starts = stage(np.int64), stage(np.int64), stage(np.int64), stage(np.int64)
    keys, dealt = stage(np.int64), stage(np.int64)
    for first in range(0, len(units), STAGE_ROWS):
        some, found = units[first : first + STAGE_ROWS], offsets[first:]
        for i in range(len(some)):
            dealt[i] = places[np.uint64(some[i])]
        for i in range(len(some)):
            stratum = np.uint64(dealt[i] >> RANK_BITS)
            sizes[i], bits[i], starts[i] = layout[stratum, 0], layout[stratum, 1], layout[stratum, 2]
        for i in range(len(some)):
            ranks[i], keys[i] = dealt[i] & (1 << RANK_BITS) - 1, seed + (dealt[i] >> RANK_BITS << RANK_BITS)
            dealt[i] = _shuffled(ranks[i], bits[i], (sizes[i] - 1 >> bits[i]) + 1, keys[i])
        for i in range(len(some)):
            while dealt[i] >= sizes[i]:  # following the cycle back into range keeps it a permutation
                dealt[i] = _shuffled(dealt[i], bits[i], (sizes[i] - 1 >> bits[i]) + 1, keys[i])
        for i in range(len(some)):
            start = 0 if dealt[i] < sizes[i] & -CYCLE else starts[i]
            found[i] = start + (dealt[i] & CYCLE - 1) if bits[i] else starts[i] + ranks[i] * lanes
