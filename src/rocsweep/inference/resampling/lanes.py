"""Sums of rows, for all the replicates of a batch side by side."""

from collections.abc import Iterator
from threading import Event

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats, Ints
from rocsweep.inference.resampling.draws import Draw
from rocsweep.kernels import resampling


class Stopped(Exception):
    """Ends a thread's batch early, after Ctrl-C or an error in another thread."""


def drawn_blocks(draw: Draw, units: Array, stop: Event) -> Iterator[tuple[slice, Ints]]:
    """Each block of `units`, and where its draws are."""
    for block in threads.slices(len(units), tuning.BLOCK_ROWS):
        if stop.is_set():
            raise Stopped
        yield block, draw.offsets(units[block])


def drawn_sums(draw: Draw, units: Array, categories: Array, count: int, values: Floats | None, stop: Event) -> Floats:
    """By category and replicate, the sum of the entries' values, each as often as its unit is drawn."""
    sums = zeros_for_draws(draw, count, len(units), weighted=values is not None)
    for block, offsets in drawn_blocks(draw, units, stop):
        resampling.category_sums(categories[block], part_of(values, block), draw.pool, offsets, sums)
    return sums.astype(np.float64, copy=False)


def part_of(values: Floats | None, block: Array | slice) -> Floats | None:
    return None if values is None else values[block]


def zeros_for_draws(draw: Draw, count: int, entries: int, *, weighted: bool) -> Array:
    """Sums over so many entries, by `count` and lane. Twice as many lanes fit a vector as 32-bit integers."""
    whole = not weighted and draw.pool.dtype == np.uint8
    fits = whole and (255 * entries < 2**31 or int(draw.pool.max()) * entries < 2**31)
    return aligned_zeros(count, draw.lanes, np.int32 if fits else np.float64)


def aligned_zeros(rows: int, lanes: int, dtype: type[np.generic] = np.float64) -> Array:
    """Vector stores that straddle cache lines take twice as long."""
    buffer = np.zeros(rows * lanes + 16, dtype)
    start = -buffer.ctypes.data % 64 // buffer.itemsize
    return buffer[start : start + rows * lanes].reshape(rows, lanes)
