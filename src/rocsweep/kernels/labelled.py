"""Sweeps over the labelled keys of one score range: the unweighted route.

In sorted labelled keys the most positive score comes first, and `key >> 1` is equal within a tie.
"""

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.keys import bit_length, score_of_key, shift_down
from rocsweep.kernels.machine import use_widest_vectors

_TIE_PROBE = 96


@helper
def key_at(keys: Array, i: int) -> int:
    return np.int64(keys[np.uint64(i)])  # type: ignore[return-value]


@helper
def _count_ties(keys: Array) -> int:
    """The sorted keys that tie with the next one."""
    later, ties = keys[1:], 0
    for i in range(len(later)):
        ties += (keys[i] ^ later[i]) < 2
    return ties


@kernel
def count_positives(keys: Array) -> int:
    positives = 0
    for i in range(len(keys)):
        positives += np.int64(keys[i]) & 1  # type: ignore[assignment]
    return positives


@kernel
def narrow_keys(keys: Array, narrow: Array) -> tuple[int, int]:
    """Keep the 31 leading bits that vary, and the label. Returns the base and shift that were used.

    The shift is 0 if no bit was lost, and -1 if the keys tie so often that narrowing would not pay.
    """
    use_widest_vectors()
    low = high = keys[0]
    varying = 0
    for i in range(len(keys)):
        low = keys[i] if keys[i] < low else low
        high = keys[i] if keys[i] > high else high
        varying |= key_at(keys, i) ^ key_at(keys, 0)
    base = np.int64(low) & -2
    excess = bit_length(np.int64(high) - base) - 32  # type: ignore[arg-type]
    shift = excess if excess > 0 else 0
    lossy = (varying >> 1) & ((1 << shift) - 1) != 0
    if lossy:
        ties = 0
        for i in range(_TIE_PROBE if len(keys) > _TIE_PROBE else 0):
            for j in range(_TIE_PROBE):
                ties += keys[i] == keys[j]
        if ties > _TIE_PROBE:
            return 0, -1
    for i in range(len(keys)):
        key = key_at(keys, i)
        narrow[i] = shift_down(key - base, shift) & -2 | key & 1  # type: ignore[arg-type]
    return base, shift if lossy else 0  # type: ignore[return-value]


@helper
def _next_collision(narrow: Array, start: int) -> int:
    """The first place from `start` on whose key ties with the next one, or the last place."""
    last = len(narrow) - 1
    while start + 256 <= last:
        here, found = narrow[start : start + 257], 0
        for i in range(256):
            found |= (here[i] ^ here[i + 1]) < 2
        if found:
            break
        start += 256
    while start < last and (key_at(narrow, start) ^ key_at(narrow, start + 1)) > 1:
        start += 1
    return start


@helper
def _collect_sorted(keys: Array, base: int, shift: int, value: int, members: Array) -> None:
    """Insert into `members`, in order, the keys that narrow to `value`."""
    size = 0
    for start in range(0, len(keys), 256):
        here, found = keys[start : start + 256], 0
        for i in range(len(here)):
            found |= shift_down(key_at(here, i) - base, shift + 1) == value
        for i in range(len(here) if found else 0):
            if shift_down(key_at(here, i) - base, shift + 1) == value:
                at = size
                while at > 0 and members[at - 1] > here[i]:
                    members[at] = members[at - 1]
                    at -= 1
                members[at] = here[i]
                size += 1


@kernel
def repair_collisions(narrow: Array, keys: Array, base: int, shift: int, members: Array) -> bool:
    """Rewrite the sorted narrow keys that collide, so that their order and ties are those of the full keys.

    Sweeps only compare neighbours, so a run needs just two values to alternate between. Returns False
    if more rows may have collided than `members` holds.
    """
    use_widest_vectors()
    collisions = _count_ties(narrow)
    if 2 * collisions > len(members):
        return False
    start = _next_collision(narrow, 0) if collisions else len(narrow)
    while start < len(narrow) - 1:
        value, end = key_at(narrow, start) >> 1, start + 1
        while end < len(narrow) and key_at(narrow, end) >> 1 == value:
            end += 1
        _collect_sorted(keys, base, shift, value, members)
        following = key_at(narrow, end) >> 1 if end < len(narrow) else value
        other = value ^ 1 if value ^ 1 != following else value ^ 2
        for i in range(end - start):
            if i > 0 and key_at(members, i) >> 1 != key_at(members, i - 1) >> 1:
                value, other = other, value
            narrow[start + i] = value << 1 | key_at(members, i) & 1
        start = _next_collision(narrow, end)
    return True


@helper
def tied_pairs(keys: Array) -> int:
    """The pairs of a negative and a positive that tie. Such keys differ in their last bit alone."""
    later, found = keys[1:], 0
    for i in range(len(later)):
        found |= (keys[i] ^ later[i]) == 1
    if not found:  # the check is SIMD work, and the count is not
        return 0
    pairs = negatives = 0
    previous = key_at(keys, 0)
    for i in range(len(keys)):
        key = key_at(keys, i)
        negatives = (negatives if np.uint64(key ^ previous) < 2 else 0) + (~key & 1)
        pairs += negatives & -(key & 1)
        previous = key
    return pairs


@kernel
def sweep_pairs(keys: Array) -> tuple[int, int]:
    """The positives, and twice the pairs in which the positive comes first (ties count half)."""
    use_widest_vectors()
    positives = places = 0
    for i in range(len(keys)):
        positives += key_at(keys, i) & 1
        places += i & -(key_at(keys, i) & 1)
    lost = places - positives * (positives - 1) // 2  # a tie is among these, as its negatives sort first
    return positives, 2 * (positives * (len(keys) - positives) - lost) + tied_pairs(keys)


@kernel
def sweep_precision(keys: Array, positives_above: int, rows_above: int) -> float:
    """The sum, over the positives, of the precision at their score."""
    total = 0.0
    tp = counted = positives_above
    last = len(keys) - 1
    for start in range(0, last, 1024):  # summed in blocks, to bound the rounding error
        here, block = keys[start : start + 1025], 0.0
        for i in range(len(here) - 1):
            tp += key_at(here, i) & 1
            closed = tp if np.uint64(here[i] ^ here[i + 1]) > 1 else counted
            block += float(closed - counted) * (float(tp) / float(rows_above + start + i + 1))
            counted = closed
        total += block
    tp += key_at(keys, last) & 1
    return total + (tp - counted) * (tp / (rows_above + len(keys)))


@kernel
def tally_keys(keys: Array, sign: int, flip: int, scores: Array, positive: Floats, negative: Floats) -> int:
    """Collapse the ties and return how many scores are distinct. `sign` is the bit that the label took."""
    use_widest_vectors()
    if _count_ties(keys) == 0:  # then each row is an entry, which is SIMD work
        for i in range(len(keys)):
            key = key_at(keys, i)
            scores[i] = score_of_key((shift_down(key, 1) | sign) ^ flip, scores)
            positive[i], negative[i] = key & 1, ~key & 1
        return len(keys)
    at = positives = rows = 0
    previous = key_at(keys, 0)
    for i in range(len(keys)):
        key = key_at(keys, i)
        tied = -np.int64(np.uint64(key ^ previous) < 2)
        at += 1 + tied  # type: ignore[assignment]
        positives, rows = (positives & tied) + (key & 1), (rows & tied) + 1  # type: ignore[assignment]
        scores[np.uint64(at)] = score_of_key((shift_down(key, 1) | sign) ^ flip, scores)
        positive[np.uint64(at)] = positives
        negative[np.uint64(at)] = rows - positives
        previous = key
    return at + 1
