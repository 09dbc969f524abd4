"""Bootstrap replicates side by side in SIMD lanes.

An entry is drawn `pool[offset + lane]` times in replicate `lane`. So the rows are read once for a whole batch
of replicates, and are never copied or sorted again.
"""

import numpy as np

from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.kernels.hashing import mix
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.keys import shift_down
from rocsweep.kernels.machine import prefetch, use_widest_vectors

_GOLDEN = -7046029254386353131
_AHEAD = 8
DRAW_BLOCK = 256

# What the sweep does after an entry.
SAVE_NEGATIVES = 1  # the next entries are a tie of both classes
CLOSE = 2  # a score that holds positives ends
CLOSE_TIE = 4  # a tie of both classes ends


@kernel
def hashed_offsets(units: Array, seed: int, wrap: int, offsets: Ints) -> None:
    use_widest_vectors()
    for i in range(len(units)):
        offsets[i] = mix(seed + np.int64(units[i]) * _GOLDEN) & wrap  # type: ignore[arg-type]


@kernel
def coin_offsets(units: Array, half: int, seed: int, wrap: int, second_table: int, offsets: Ints) -> None:
    """Units `half` apart get the same even place, each in its own table."""
    use_widest_vectors()
    for i in range(len(units)):
        second = np.int64(units[i]) >= half
        place = mix(seed + (np.int64(units[i]) - second * half) * _GOLDEN) & wrap  # type: ignore[arg-type]
        offsets[i] = 2 * place + second * second_table


@kernel
def draw_with_replacement(members: Ints, shares: Ints, seed: int, times: Array) -> None:
    """Add to `times[unit, lane]` uniform draws from each block of `members`, `shares[lane, block]` of them.

    A block's rows of `times` stay in the cache, and one random number picks eight members of a full one.
    """
    counter = seed
    for block in range(shares.shape[1]):
        here = members[block * DRAW_BLOCK : (block + 1) * DRAW_BLOCK]
        for lane in range(np.uint64(times.shape[1])):
            left = shares[lane, block]
            while left > 0:
                counter += _GOLDEN
                bits = mix(counter)
                if left >= 8 and len(here) == DRAW_BLOCK:
                    for shift in range(0, 64, 8):
                        times[np.uint64(here[np.uint64(bits >> shift & 255)]), lane] += 1
                    left -= 8
                else:
                    pick = int(shift_down(bits, 11) * (2.0**-53 * len(here)))
                    times[np.uint64(here[np.uint64(min(pick, len(here) - 1))]), lane] += 1
                    left -= 1


@helper
def add_draws(sums: Array, weight: float, pool: Array, offsets: Ints, i: int) -> None:
    if i + _AHEAD < len(offsets):
        for line in range(0, len(sums) + 1, 64 // pool.itemsize):
            prefetch(pool, offsets[np.uint64(i + _AHEAD)] + line)
    offset = np.uint64(offsets[i])
    for lane in range(np.uint64(len(sums))):
        sums[lane] += weight * pool[offset + np.uint64(lane)]


@kernel
def category_sums(categories: Array, values: Floats | None, pool: Array, offsets: Ints, sums: Floats) -> None:
    """Add each entry's value, as often as it is drawn, to `sums[category, lane]`."""
    use_widest_vectors()
    for i in range(len(categories)):
        if values is None:
            add_draws(sums[np.uint64(categories[i])], 1, pool, offsets, i)
        else:
            add_draws(sums[np.uint64(categories[i])], values[i], pool, offsets, i)


@kernel
def running_lanes(sums: Floats, running: Floats) -> None:
    """Cumulative sums down the columns, after a first row of `running`. NumPy's go down one column at a time."""
    for i in range(len(sums)):
        before, here, after = running[i], sums[i], running[i + 1]
        for lane in range(len(here)):
            after[lane] = before[lane] + here[lane]


@kernel
def mark_steps(scores: Array, positive: Mask, every_score: bool, steps: Array) -> None:
    """The steps for entries in score order. Unless `every_score`, a run of positives closes only once."""
    start = 0
    while start < len(scores):
        end, hits = start, 0
        while end < len(scores) and scores[end] == scores[start]:
            hits += positive[end]
            end += 1
        if 0 < hits < end - start:
            steps[end - 1] = CLOSE_TIE
            if start > 0:
                steps[start - 1] |= SAVE_NEGATIVES
        elif hits > 0:
            steps[end - 1] = CLOSE
            if not every_score and start > 0 and steps[start - 1] == CLOSE:
                steps[start - 1] = 0
        start = end


@kernel
def sweep_ranks(
    positive: Mask,
    weights: Floats | None,
    steps: Array,
    pool: Array,
    offsets: Ints,
    with_precision: bool,
    negative_scale: float,
    counts: Array,
    sums: Floats,
) -> None:
    """Carry `counts` and `sums`, with a column for each lane, through one block of entries in score order.

    The counts are fp, the open score's positives, fp before the open tie, and tp. The sums are the pairs in the
    wrong order (times `negative_scale`), and the positives' precision.
    """
    use_widest_vectors()
    fp, hits, saved, tp, lost, precision = counts[0], counts[1], counts[2], counts[3], sums[0], sums[1]
    for i in range(len(positive)):
        if weights is None:
            add_draws(counts[np.uint64(positive[i])], 1, pool, offsets, i)
        else:
            add_draws(counts[np.uint64(positive[i])], weights[i], pool, offsets, i)
        step = steps[i]
        if step == 0:
            continue
        if step & (CLOSE | CLOSE_TIE):
            before = saved if step & CLOSE_TIE else fp
            if with_precision:
                for lane in range(len(fp)):
                    found = float(tp[lane]) + float(hits[lane])
                    precision[lane] += hits[lane] * (found / (found + fp[lane] + 2.3e-308))
            for lane in range(len(fp)):
                lost[lane] += hits[lane] * ((float(before[lane]) + float(fp[lane])) * (0.5 * negative_scale))
                tp[lane] += hits[lane]
                hits[lane] = 0
        if step & SAVE_NEGATIVES:
            for lane in range(len(fp)):
                saved[lane] = fp[lane]


@kernel
def signed_draws(positive: Mask, weights: Floats | None, pool: Array, offsets: Ints, signed: Floats) -> None:
    """`signed[lane, entry]`: the entry's weight in that replicate, negated if it is negative."""
    for lane in range(signed.shape[0]):
        for i in range(len(positive)):
            weight = (1.0 if weights is None else weights[i]) * pool[np.uint64(offsets[i] + lane)]
            signed[lane, i] = weight * (2.0 * positive[i] - 1.0)
