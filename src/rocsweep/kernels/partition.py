"""Partition rows into score ranges or groups, so that each part can be sorted alone.

A range is found by looking the top bits of a key up in a table. Keys of different signs never share one,
which frees the sign bit: a *labelled key* is the unsigned `key << 1 | is_positive`.
"""

from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.keys import clamp_index, sort_key
from rocsweep.kernels.machine import STAGE_ROWS, prefetch, stage, use_widest_vectors

# The processor cannot follow hundreds of write streams by itself.
_AHEAD = 16


class Grid(NamedTuple):
    """How keys map to the cells of the table. Keys outside [low, high] fall in the end cells."""

    flip: int
    low: int
    high: int
    shift: int


@helper
def _cell_of(key: int, grid: Grid) -> int:
    """The table has two entries for each cell: one for negative keys, and one for the rest."""
    clamped = grid.low if key < grid.low else grid.high if key > grid.high else key
    return 2 * ((clamped >> grid.shift) - (grid.low >> grid.shift)) + (key >= 0)


@kernel
def count_ranges(scores: Array, grid: Grid, table: Array, sizes: Ints) -> bool:
    """Add up the rows of each range. False if a score is NaN."""
    use_widest_vectors()
    cells, nans = stage(np.uint32), 0
    for start in range(0, len(scores), STAGE_ROWS):
        here = scores[start : start + STAGE_ROWS]
        for i in range(len(here)):
            cells[i] = _cell_of(sort_key(here[i]) ^ grid.flip, grid)
            nans += here[i] != here[i]
        for i in range(len(here)):
            prefetch(here, i + 2 * STAGE_ROWS)
            sizes[table[cells[i]]] += 1
    return nans == 0


@kernel
def scatter_keys(scores: Array, positive: Mask, grid: Grid, table: Array, cursors: Ints, keys: Array) -> None:
    """Write each row's labelled key at the cursor of its range."""
    use_widest_vectors()
    cells, labelled = stage(np.uint32), stage(np.int64)
    for start in range(0, len(scores), STAGE_ROWS):
        here, is_positive = scores[start : start + STAGE_ROWS], positive[start : start + STAGE_ROWS]
        for i in range(len(here)):
            key = sort_key(here[i]) ^ grid.flip
            cells[i], labelled[i] = _cell_of(key, grid), key << 1 | is_positive[i]
        for i in range(len(here)):
            part = table[cells[i]]
            at = cursors[part]
            cursors[part] = at + 1
            keys[np.uint64(at)] = labelled[i]
            prefetch(keys, at + _AHEAD)
            prefetch(here, i + 2 * STAGE_ROWS)


@kernel
def split_keys(scores: Array, positive: Mask, flip: int, keys: Array) -> int:
    """`scatter_keys` for two ranges, one for each sign. Returns the size of the first."""
    first = 0
    for i in range(len(scores)):
        key = sort_key(scores[i]) ^ flip
        keys[i] = key << 1 | (positive[i] == 1)
        first += key < 0
    if 0 < first < len(scores):
        front, back = 0, len(scores) - 1
        for i in range(len(scores)):
            key = sort_key(scores[i]) ^ flip
            keys[np.uint64(front)] = keys[np.uint64(back)] = key << 1 | (positive[i] == 1)
            front += key < 0
            back -= key >= 0
        first = front  # the same, unless another thread has rewritten the scores
    return first


@kernel
def sign_weights(positive: Mask, weights: Floats | None, signed: Array) -> None:
    """Each row's weight, negated for negative rows, so that one number carries both."""
    use_widest_vectors()
    for i in range(len(positive)):
        weight = 1 if weights is None else weights[i]
        signed[i] = weight if positive[i] else -weight


@kernel
def find_cells(scores: Array, grid: Grid, cells: Array) -> None:
    use_widest_vectors()
    for i in range(len(scores)):
        cells[i] = _cell_of(sort_key(scores[i]) ^ grid.flip, grid)


@kernel
def scatter_rows(
    codes: Array,
    table: Array | None,
    scores: Array,
    payload: Array,
    cursors: Ints,
    scores_out: Array,
    payload_out: Array,
) -> None:
    """Write each row's score and payload at the cursor of its part: its code, or `table[code]` for a range."""
    for i in range(len(scores)):
        part = clamp_index(codes[i], len(cursors)) if table is None else np.uint64(table[codes[i]])
        at = cursors[part]
        cursors[part] = at + 1
        scores_out[np.uint64(at)], payload_out[np.uint64(at)] = scores[i], payload[i]
        soon = at + _AHEAD
        if table is None:  # groups are too many for each to keep a line in the cache
            soon = cursors[clamp_index(codes[clamp_index(i + _AHEAD, len(codes))], len(cursors))]
        prefetch(scores_out, soon)
        prefetch(payload_out, soon)


@kernel
def count_codes(codes: Array, sizes: Ints) -> None:
    for i in range(len(codes)):
        sizes[clamp_index(codes[i], len(sizes))] += 1


@kernel
def mark_codes(values: Array, offset: int, seen: Mask, codes: Array) -> None:
    """Write `values - offset` to `codes`, and mark those that occur."""
    use_widest_vectors()
    for i in range(len(values)):
        codes[i] = clamp_index(np.int64(values[i]) - offset, len(seen))  # type: ignore[arg-type]
    for i in range(len(codes)):
        at = np.uint64(codes[i])
        if not seen[at]:  # threads that only read do not fight over the cache line
            seen[at] = True


@kernel
def look_up(codes: Array, offset: int, table: Array, values: Array) -> None:
    """`table[codes - offset]`, without NumPy's copy of the codes as pointer-sized integers."""
    for i in range(len(codes)):
        values[i] = table[clamp_index(np.int64(codes[i]) - offset, len(table))]  # type: ignore[arg-type]
