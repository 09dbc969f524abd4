"""The pairs behind AUC, from a histogram of one range's labelled keys.

Only the order of positives against negatives matters, so with several bins for each row the histogram settles
nearly every pair. What is left to sort are the rows in *mixed* bins, which share a bin with the other class.
"""

import numpy as np

from rocsweep.arrays import Array
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.keys import bit_length, shift_down
from rocsweep.kernels.labelled import key_at, tied_pairs
from rocsweep.kernels.machine import stage, use_widest_vectors

# The bins are dealt to lanes, a consecutive run to each, so that their running sums go side by side in SIMD.
LANE_BITS = 6
_LANES = 1 << LANE_BITS
_PROBE = 96


@helper
def _crowded(keys: Array, base: int, shift: int) -> bool:
    """Whether a sample shows ties or outliers that would put most rows in a few bins."""
    bins, step, shared = stage(np.uint32), len(keys) // _PROBE, 0
    for i in range(_PROBE):
        bins[i] = shift_down(key_at(keys, i * step) - base, shift)
    for i in range(_PROBE):
        for j in range(_PROBE):
            shared += bins[i] == bins[j]
    return step > 0 and (shared - _PROBE - 2) * len(keys) > 4 * _PROBE * _PROBE


@helper
def _sweep_bins(bins: Array, rows: int) -> tuple[int, int]:
    """`sweep_pairs` with each bin as a tie, or -1 pairs if a count overflowed."""
    lane_positives, lane_negatives, twice = stage(np.uint32), stage(np.uint32), stage(np.uint32)
    for lane in range(_LANES):
        lane_positives[lane] = lane_negatives[lane] = twice[lane] = 0
    for start in range(0, len(bins), _LANES):
        here = bins[start:]
        for lane in range(_LANES):
            positive, negative = here[lane] >> 8, here[lane] & 255
            twice[lane] += negative * (2 * lane_positives[lane] + positive)
            lane_positives[lane] += positive
            lane_negatives[lane] += negative
    positives = counted = pairs = 0
    for lane in range(_LANES):
        positive, negative = int(np.int64(lane_positives[lane])), int(np.int64(lane_negatives[lane]))
        pairs += twice[lane] + 2 * positives * negative
        positives, counted = (
            positives + positive,
            counted + (positive + negative if positive * negative < 1 << 31 else 0),
        )
    return positives, pairs if counted == rows else -1


@kernel
def bin_keys(keys: Array, counts: Array, cells: Array, mixed: Array) -> tuple[int, int, int, int, int]:
    """The positives, twice the pairs, the rows in mixed bins, and the base and shift that give a key's bin.

    `counts` has space for two bytes a bin, a power of two of them. The pairs are -1 if these keys do not suit.
    """
    use_widest_vectors()
    low = high = keys[0]
    for i in range(len(keys)):
        low = keys[i] if keys[i] < low else low
        high = keys[i] if keys[i] > high else high
    base: int = np.int64(low) & -2  # type: ignore[assignment]
    needed, available = bit_length(np.int64(high) - base | 1) - 1, bit_length(len(counts)) - 2  # type: ignore[arg-type]
    bits = available if needed > available else needed if needed > LANE_BITS else LANE_BITS
    shift, depth = 1 + (needed - bits if needed > bits else 0), bits - LANE_BITS
    if _crowded(keys, base, shift):
        return 0, -1, 0, 0, 0
    for i in range(len(keys)):
        at = shift_down(key_at(keys, i) - base, shift)
        cells[i] = ((at & ((1 << depth) - 1)) << LANE_BITS | at >> depth) << 1 | key_at(keys, i) & 1
    counts = counts[: 2 << bits]
    for i in range(len(counts)):
        counts[i] = 0
    for i in range(len(keys)):
        counts[cells[i]] += 1
    positives, pairs = _sweep_bins(counts.view(np.uint16), len(keys))
    size = 0
    for i in range(len(keys) if shift > 1 and pairs >= 0 else 0):  # a bin of one score is a true tie
        mixed[np.uint64(size)] = keys[i]
        size += counts[np.uint64(cells[i] ^ 1)] != 0
    return positives, pairs, size, base, shift


@kernel
def settle_bins(mixed: Array, base: int, shift: int) -> int:
    """What to add to twice the pairs, now that the sorted `mixed` keys show the order within their bins."""
    change = positives = negatives = 0
    previous = -1
    for i in range(len(mixed)):
        at, positive = shift_down(key_at(mixed, i) - base, shift), key_at(mixed, i) & 1
        same = -np.int64(at == previous)
        positives = (positives & same) + positive  # type: ignore[assignment]
        negatives = (negatives & same) + 1 - positive  # type: ignore[assignment]
        previous = at
        change += (positives & (positive - 1)) - (negatives & -positive)
    return change + tied_pairs(mixed)
