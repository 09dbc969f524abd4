"""How often each unit is drawn, for a batch of replicates.

Small samples get exact multinomial draws. Large ones get Poisson weights, with no random number for each row
and replicate: a unit hashes to a place in a shuffled table of the Poisson distribution, and the values from
there on are its weights in consecutive replicates. Within a replicate that is an independent draw for each
unit. Replicates of one batch correlate by about 0.002, and each batch hashes anew.

A large stratum must keep its size. So its units are dealt to all the places of tables that each sum to their length.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rocsweep import tuning
from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.inference.resampling.units import Units
from rocsweep.kernels import resampling, strata

LANES = 128
THINNING = 1 / 256  # the share of observations that each lane of `thinned` leaves out
_TABLE_SIZE = 1 << 18  # resolves probabilities to 4e-6, and fits the L2 cache
_MAX_MATRIX = 1 << 25  # bytes
_COINS = 1 << 16
_HANDFUL = 64  # of units, whose batches are made longer since the Python around them is the cost


@dataclass(frozen=True)
class Draw:
    """In replicate `lane`, a unit is drawn `pool[offsets(unit) + lane]` times."""

    pool: Array
    offsets: Callable[[Array], Ints]
    lanes: int
    sized: bool = False  # every replicate has the sample's size

    @classmethod
    def of_matrix(cls, times: Array, sized: bool = False) -> "Draw":
        """From `times[unit, lane]`."""
        lanes = times.shape[1]
        pool = times.ravel() if times.dtype == np.uint8 else times.astype(np.float64, order="C").ravel()
        return cls(pool, lambda units: units.astype(np.int64) * lanes, lanes, sized)

    def part(self, lanes: slice) -> "Draw":
        return replace(self, pool=self.pool[lanes.start :], lanes=lanes.stop - lanes.start)


def lanes_for(units: Units) -> int:
    """The replicates in a batch. It depends on the data alone, so that threads cannot change the draws."""
    if units.poisson:
        return LANES
    exact = int(units.stratum_sizes[~_are_large(units)].sum()) or 1
    fitting = max(_MAX_MATRIX // (exact * (1 if units.counts is None else 16)), 1)
    return min(fitting, 8 * LANES if units.size <= _HANDFUL else LANES)


def resampled(units: Units, seed: int, batch: int, lanes: int) -> Draw:
    rng = np.random.default_rng([seed, batch])
    if units.poisson:
        return _from_tables(units, _poisson_tables(_digits(units)), rng, lanes)
    if _are_large(units).any():
        return _from_cycles(units, rng, lanes)
    times = np.zeros((units.size, lanes), np.uint8 if units.counts is None else np.int64)
    for members in units.members:
        if units.counts is None:
            _draw_exactly(members, rng, times)
        else:
            total = units.counts[members].sum()
            times[members] = rng.multinomial(total, units.counts[members] / total, lanes).T
    return Draw.of_matrix(times, sized=True)


def _draw_exactly(members: Ints, rng: np.random.Generator, times: Array) -> None:
    sizes = np.diff(np.arange(0, len(members), resampling.DRAW_BLOCK), append=len(members))
    shares = rng.multinomial(len(members), sizes / len(members), times.shape[1])
    resampling.draw_with_replacement(members, shares, int(rng.integers(1 << 62)), times)


def _are_large(units: Units) -> Mask:
    """Which strata have their draws from tables."""
    return (units.stratum_sizes >= tuning.POISSON_UNITS) & (units.counts is None and units.strata is not None)


def _from_cycles(units: Units, rng: np.random.Generator, lanes: int) -> Draw:
    sizes, large = units.stratum_sizes, _are_large(units)
    tables = [_cycle(strata.CYCLE)]
    for size, is_large in zip(sizes.tolist(), large, strict=True):
        tables.append(_cycle(size % strata.CYCLE) if is_large else np.zeros((size, lanes), np.uint8))
        if size and not is_large:
            _draw_exactly(np.arange(size), rng, tables[-1])
    layout = np.column_stack([sizes, np.frexp(sizes)[1] // 2 * large, np.cumsum([table.size for table in tables])[:-1]])
    key, places = int(rng.integers(1 << 62)), units.places_in_strata

    def offsets(chosen: Array) -> Ints:
        found = np.empty(len(chosen), np.int64)
        strata.stratified_offsets(chosen, places, layout, lanes, key, found)
        return found

    return Draw(np.concatenate(tables, axis=None), offsets, lanes, sized=True)


@functools.lru_cache(maxsize=128)
def _cycle(size: int) -> Array:
    """A table of the Poisson distribution with mean 1, whose `size` values sum to exactly `size`."""
    table = _poisson_table(1.0, size)[:size]
    excess = int(table.sum()) - size
    table[np.flatnonzero(table == 1)[: abs(excess)]] -= np.sign(excess)
    return np.resize(table, size + LANES).astype(np.uint8)


def each_left_out(units: Units) -> tuple[Draw, Floats]:
    """The jackknife, and how much each lane leaves out: one observation, or enough of a huge count to show."""
    counts = np.ones(units.size) if units.counts is None else units.counts.astype(np.float64)
    steps = np.ceil(counts * 1e-4)
    return Draw.of_matrix(counts[:, None] - np.diag(steps)), steps


def thinned(units: Units, seed: int, batch: int, lanes: int) -> Draw:
    """Each lane leaves out a random `THINNING` of the observations."""
    rng = np.random.default_rng([seed, batch, 1])
    if units.poisson or units.counts is None:
        return _from_tables(units, _thinning_tables(_digits(units)), rng, lanes)
    return Draw.of_matrix(rng.binomial(units.counts[:, None], 1 - THINNING, (units.size, lanes)))


def swapped(units: Units, seed: int, batch: int, lanes: int) -> Draw:
    """For two copies of some units, end to end: each observation is drawn from one copy or the other, by a coin.

    It has twice the lanes, since each is followed by its mirror image, which draws what that one leaves.
    """
    rng, half = np.random.default_rng([seed, batch, 2]), units.size // 2
    if units.counts is not None:
        heads = rng.binomial(units.counts[:half, None], 0.5, (half, lanes))
    elif units.poisson:
        key, tables = int(rng.integers(1 << 62)), _coin_tables()

        def offsets(chosen: Array) -> Ints:
            found = np.empty(len(chosen), np.int64)
            resampling.coin_offsets(chosen, half, key, _COINS - 1, tables.shape[1], found)
            return found

        return Draw(tables.ravel(), offsets, 2 * lanes, sized=True)
    else:
        heads = rng.integers(0, 2, (half, lanes), np.uint8)
    return mirrored(heads, (1 if units.counts is None else units.counts[:half, None]) - heads)


def mirrored(first: Array, second: Array) -> Draw:
    """From the draws of two copies, by unit and lane. Each lane is followed by one with the copies exchanged."""
    return Draw.of_matrix(_side_by_side(first, second).reshape(2 * len(first), -1), sized=True)


def _side_by_side(first: Array, second: Array) -> Array:
    return np.array([np.stack([first, second], axis=-1), np.stack([second, first], axis=-1)])


@functools.cache
def _coin_tables() -> Array:
    heads = np.resize(np.random.default_rng(0).permutation(_COINS) % 2, _COINS + LANES).astype(np.uint8)
    return _side_by_side(heads, 1 - heads).reshape(2, -1)


def _digits(units: Units) -> int:
    return 1 if units.counts is None else int(units.counts.max()).bit_length()


def _from_tables(units: Units, tables: Array, rng: np.random.Generator, lanes: int) -> Draw:
    key = int(rng.integers(1 << 62))

    def offsets(chosen: Array) -> Ints:
        found = np.empty(len(chosen), np.int64)
        resampling.hashed_offsets(chosen, key, _TABLE_SIZE - 1, found)
        if units.counts is not None:
            found += np.bitwise_count(units.counts[chosen] - 1).astype(np.int64) * tables.shape[1]
        return found

    return Draw(tables.ravel(), offsets, lanes)


def of_hashes(mask: int, digits: int, seed: int, batch: int, lanes: int) -> Draw:
    """Poisson draws for units that are hashes. The bits of `mask` hold the base 2 logarithm of a unit's count."""
    key, tables = int(np.random.default_rng([seed, batch]).integers(1 << 62)), _poisson_tables(digits)

    def offsets(chosen: Array) -> Ints:
        found = np.empty(len(chosen), np.int64)
        resampling.hashed_offsets(chosen, key, _TABLE_SIZE - 1, found)
        return found if digits == 1 else found + (chosen & mask) * tables.shape[1]

    return Draw(tables.ravel(), offsets, lanes)


def _poisson_table(mean: float, size: int = _TABLE_SIZE) -> Ints:
    """Evenly spaced quantiles of the Poisson distribution in a fixed random order, wrapped round by one batch."""
    reach = 8 * math.sqrt(mean) + 8
    values = np.arange(max(int(mean - reach), 0), int(mean + reach))
    log_chances = np.cumsum(np.log(mean / np.maximum(values, 1)))
    below = np.cumsum(np.exp(log_chances - log_chances.max()))
    table = np.repeat(values, np.diff(np.rint(below / below[-1] * size).astype(np.int64), prepend=0))
    np.random.default_rng(0).shuffle(table)
    return np.concatenate([table, table[:LANES]])


@functools.lru_cache(maxsize=2)
def _poisson_tables(digits: int) -> Array:
    return np.array([_poisson_table(2.0**digit) for digit in range(digits)], np.uint8 if digits <= 7 else np.int32)


@functools.lru_cache(maxsize=2)
def _thinning_tables(digits: int) -> Array:
    kept = [np.maximum(2**digit - _poisson_table(2.0**digit * THINNING), 0) for digit in range(digits)]
    return np.array(kept, _poisson_tables(digits).dtype)
