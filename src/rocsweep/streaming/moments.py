"""What is kept of the rows that fall in one cell of a table: enough for exact values and honest intervals."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.data.rows import Weighting
from rocsweep.kernels import streams
from rocsweep.kernels.sums import add

_MASS, _SQUARES, _ERROR = range(3)


class Moments(NamedTuple):
    """The observations in each cell, and their weights once any has had one."""

    counts: Array
    sums: Floats | None = None  # along a first axis: the mass, the squared weights, and the mass's rounding error

    @classmethod
    def zeros(cls, shape: tuple[int, ...], weighted: bool = False) -> "Moments":
        return cls(np.zeros(shape), np.zeros((3, *shape)) if weighted else None)

    @classmethod
    def restored(cls, state: Any, shape: tuple[int, ...]) -> "Moments":
        """From `_asdict`, which may have been through a file."""
        counts, sums = state["counts"], state["sums"]
        sound = counts.shape == shape and counts.dtype.kind in "uf" and counts.min(initial=0) >= 0
        if not sound or (sums is not None and (sums.shape, sums.dtype) != ((3, *shape), np.float64)):
            raise ValueError(f"a table does not hold counts of shape {shape}")
        return cls(counts, sums)

    @classmethod
    def concatenate(cls, parts: Sequence["Moments"]) -> "Moments":
        """Along the last axis."""
        counts = np.concatenate([part.counts for part in parts], axis=-1)
        if not any(part.weighted for part in parts):
            return cls(counts)
        sums: list[Any] = [part.weighed().sums for part in parts]
        return cls(counts, np.concatenate(sums, axis=-1))

    @property
    def weighted(self) -> bool:
        return self.sums is not None

    @property
    def nbytes(self) -> int:
        return self.counts.nbytes + (0 if self.sums is None else self.sums.nbytes)

    @property
    def masses(self) -> Floats:
        """A new array."""
        return self.counts.astype(np.float64) if self.sums is None else self.sums[_MASS] + self.sums[_ERROR]

    @property
    def squares(self) -> Floats:
        return self.counts.astype(np.float64) if self.sums is None else self.sums[_SQUARES]

    @property
    def effective_size(self) -> Floats:
        """As many equal observations would be as precise (Kish)."""
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nan_to_num(self.masses / self.squares * self.masses))

    def require_squares(self) -> None:
        if self.counts.any() and not 1e-280 < self.squares.max() < 1e280:
            raise ValueError(
                "An interval needs the squares of sample_weight, but they are beyond the range of floats. "
                "Scale the weights towards 1, or leave out confidence_level."
            )

    @property
    def observations(self) -> int:
        return int(self.counts.sum())

    def weighed(self, wanted: bool = True) -> "Moments":
        """With `sums` if they are `wanted`. Rows that came without a weight weigh 1."""
        if self.sums is not None or not wanted:
            return self
        return Moments(self.counts, np.array([self.counts, self.counts, np.zeros(self.counts.shape)], np.float64))

    def map(self, function: Callable[[Array], Array]) -> "Moments":
        """With the cells moved or added up by `function`."""
        return Moments(function(self.counts), None if self.sums is None else np.array([*map(function, self.sums)]))

    def gathered(self, places: Array, size: int) -> "Moments":
        """With the cells of the last axis added up at their `places` among `size`."""
        return self.map(lambda cells: added_at(cells, places, size))

    def plus(self, other: "Moments") -> "Moments":
        counts = self.counts + other.counts
        first: Any = self.weighed(other.weighted).sums
        second: Any = other.weighed(self.weighted).sums
        if first is None:
            return Moments(counts)
        mass, error = add(first[_MASS], first[_ERROR] + second[_ERROR], second[_MASS])
        with np.errstate(over="ignore"):
            return Moments(counts, np.array([mass, first[_SQUARES] + second[_SQUARES], error]))

    def with_rows(self, cells: Array, weighting: Weighting) -> "Moments":
        """Add rows, each with some mass, to these cells of the flattened table. The arrays change in place."""
        table = self.weighed(weighting.weights is not None)
        sums = None if table.sums is None else table.sums.reshape(3, -1)
        streams.add_rows(cells, weighting.weights, weighting.counts, table.counts.reshape(-1), sums)
        return table

    def stand_ins(self) -> tuple[Ints, Weighting]:
        """Rows that could have given this table: the flat cell of each, and its weighting.

        A weighted cell becomes some heavy observations and some light ones, with the cell's own number, mass and
        sum of squared weights. Every variance that is linear in the squared weights is then that of the real rows.
        """
        cells = np.flatnonzero(self.counts)
        counts = self.counts.ravel()[cells].astype(np.float64)
        if self.sums is None:
            return cells, Weighting() if counts.max(initial=1) == 1 else Weighting(None, counts, counts)
        mean, squares = self.masses.ravel()[cells] / counts, self.sums[_SQUARES].ravel()[cells]
        self.require_squares()
        with np.errstate(all="ignore"):
            spread = np.nan_to_num(squares / counts / mean / mean - 1, posinf=0)  # the variance over the squared mean
        uneven = np.flatnonzero((spread > 1e-9) & (counts > 1))
        spread, heavy = spread[uneven], np.maximum(np.floor(counts[uneven] / (1 + spread[uneven]) / 2), 1)
        counts[uneven] -= heavy
        heavy_weights = mean[uneven] * (1 + np.sqrt(spread * counts[uneven] / heavy))
        mean[uneven] *= np.maximum(1 - np.sqrt(spread * heavy / counts[uneven]), 1e-15)
        weights, counts = np.concatenate([mean, heavy_weights]), np.concatenate([counts, heavy])
        repeats = None if counts.max(initial=1) == 1 else counts
        return np.concatenate([cells, cells[uneven]]), Weighting(weights, repeats, weights * counts)


def added_at(values: Array, places: Array, size: int) -> Floats:
    """The sums along the last axis of the values that have each place."""
    rows = [np.bincount(places, row, size) for row in values.reshape(math.prod(values.shape[:-1]), len(places))]
    return np.array(rows, np.float64).reshape(*values.shape[:-1], size)
