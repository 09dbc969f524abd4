"""Sums over rows that merge, and that hold what a variance needs if they are asked to."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.data.rows import Weighting
from rocsweep.kernels import moments, sums

_WEIGHT, _SQUARES, _ERROR = range(3)


def ignore_float_errors() -> np.errstate:
    """For arithmetic in which 0 / 0 is how an undefined value becomes NaN."""
    return np.errstate(divide="ignore", invalid="ignore", over="ignore", under="ignore")


def added_at(values: Array, places: Array, size: int) -> Floats:
    """Along the last axis, the sum of the values at each of `size` places. A negative place leaves one out."""
    lines = values.reshape(math.prod(values.shape[:-1]), len(places))
    totals, errors = np.zeros((2, len(lines), size))
    for line, total, error in zip(lines, totals, errors, strict=True):
        moments.sums_at(np.ascontiguousarray(line), places, total, error)
    return np.add(totals, errors, out=totals, where=errors == errors).reshape(*values.shape[:-1], size)


class WeightSums(NamedTuple):
    """The rows in each cell of a table."""

    counts: Array  # the observations; or the total weights, in a summary that was not asked for moments
    sums: Floats | None = None  # with sample weights, along a first axis: the total, the squares, the total's error

    @classmethod
    def zeros(cls, shape: tuple[int, ...], weighted: bool = False) -> "WeightSums":
        return cls(np.zeros(shape), np.zeros((3, *shape)) if weighted else None)

    @classmethod
    def of(cls, counts: Array, weights: Floats, squares: Floats) -> "WeightSums":
        return cls(counts, np.array([weights, squares, np.zeros(counts.shape)], np.float64))

    @classmethod
    def concatenate(cls, parts: Sequence["WeightSums"]) -> "WeightSums":
        """Along the last axis."""
        counts = np.concatenate([part.counts for part in parts], axis=-1)
        if not any(part.weighted for part in parts):
            return cls(counts)
        every: list[Any] = [part.as_weighted().sums for part in parts]
        return cls(counts, np.concatenate(every, axis=-1))

    @property
    def weighted(self) -> bool:
        return self.sums is not None

    @property
    def nbytes(self) -> int:
        return self.counts.nbytes + (0 if self.sums is None else self.sums.nbytes)

    @property
    def weights(self) -> Floats:
        """It may be this table's own memory."""
        return np.asarray(self.counts, np.float64) if self.sums is None else self.sums[_WEIGHT] + self.sums[_ERROR]

    @property
    def squares(self) -> Floats:
        return self.weights if self.sums is None else self.sums[_SQUARES]

    @property
    def effective_size(self) -> Floats:
        """As many equal observations would be as precise (Kish)."""
        if self.sums is None:
            return self.weights
        with ignore_float_errors():
            return np.where(self.squares > 0, self.weights / self.squares * self.weights, np.sign(self.weights))

    def as_weighted(self, wanted: bool = True) -> "WeightSums":
        """With `sums` if they are `wanted`. Rows that came without a weight weigh 1."""
        return self if self.sums is not None or not wanted else WeightSums.of(self.counts, self.counts, self.counts)

    def map(self, function: Callable[[Array], Array]) -> "WeightSums":
        """With the cells moved or added up by `function`."""
        return WeightSums(function(self.counts), None if self.sums is None else np.array([*map(function, self.sums)]))

    def regrouped(self, places: Array, size: int) -> "WeightSums":
        """With the cells of the last axis added up at their `places` among `size`."""
        return self.map(lambda cells: added_at(cells, places, size))

    def merge(self, other: "WeightSums") -> "WeightSums":
        counts = self.counts + other.counts
        first: Any = self.as_weighted(other.weighted).sums
        second: Any = other.as_weighted(self.weighted).sums
        if first is None:
            return WeightSums(counts)
        weight, error = sums.add(first[_WEIGHT], first[_ERROR] + second[_ERROR], second[_WEIGHT])
        return WeightSums(counts, np.array([weight, first[_SQUARES] + second[_SQUARES], error]))

    def with_rows(self, cells: Array, weighting: Weighting) -> "WeightSums":
        """Add rows, each with some weight, to these cells of the flattened table. The arrays change in place."""
        table = self.as_weighted(weighting.weights is not None)
        flat = None if table.sums is None else table.sums.reshape(3, -1)
        moments.add_rows(cells, weighting.weights, weighting.counts, table.counts.reshape(-1), flat)
        return table


def squared_weights(weighting: Weighting) -> Floats | None:
    """For each row, the sum of its observations' squared weights. None stands for all ones."""
    weights, _, totals = weighting
    return totals if weights is None or totals is None else totals * weights


class TermSums(NamedTuple):
    """Of a number `x` that each row has, such as its loss or its influence, by stratum and segment.

    The strata are the negatives and the positives, unless the holder says otherwise.
    """

    total: Floats  # the sum of w x
    moments: Floats | None = None  # along a first axis: the sum of w², and the mean and scatter of x under w²
    error: Floats | float = 0.0  # what merging has rounded off `total`

    @classmethod
    def of_classes(cls, values: Floats, positive: Mask, weighting: Weighting, with_moments: bool) -> "TermSums":
        """From a block of rows, as one segment."""
        weights = weighting.total_weights
        total = np.array(sums.class_sums(values, positive, weights)[::-1])[:, None]
        if not with_moments:
            return cls(total)
        found = np.empty((3, 2))
        centres = (float(values[positive.argmin()]), float(values[positive.argmax()])) if len(values) else (0.0, 0.0)
        moments.class_moments(values, positive, squared_weights(weighting), centres, found)
        with ignore_float_errors():
            gaps = np.where(found[0] > 0, found[1] / found[0], 0.0)
            found[1], found[2] = centres + gaps, np.maximum(found[2] - gaps * found[1], 0)
        return cls(total, found[..., None])

    @classmethod
    def of_entries(
        cls, values: Sequence[Floats], weights: Sequence[Floats], squares: Sequence[Floats] | None, starts: Ints
    ) -> "TermSums":
        """From arrays by class and entry of a tally. With no `squares` there are no moments."""
        total, found = np.empty((2, len(starts) - 1)), np.empty((2, 3, len(starts) - 1))
        for label in (0, 1):
            sums.segment_sums(weights[label], values[label], starts, total[label])
            if squares is not None:
                moments.segment_moments(values[label], squares[label], starts, found[label])
        return cls(total, None if squares is None else found.swapaxes(0, 1))

    @classmethod
    def of_rows(
        cls, values: Floats, weights: Floats | None, squares: Floats | None, places: Array, size: int
    ) -> "TermSums":
        """With one axis, of `size` places. None stands for all ones."""
        sizes = np.ones(len(values)) if squares is None else squares
        each = cls(values if weights is None else values * weights, np.array([sizes, values, np.zeros(len(values))]))
        return each.regrouped(places, size)

    @classmethod
    def concatenate(cls, parts: Sequence["TermSums"]) -> "TermSums":
        """Along the last axis."""
        every: list[Any] = [part.moments for part in parts]
        joined = None if any(one is None for one in every) else np.concatenate(every, axis=-1)
        return cls(np.concatenate([part.value for part in parts], axis=-1), joined)

    @classmethod
    def merge_all(cls, parts: Sequence["TermSums"]) -> "TermSums":
        size = parts[0].total.shape[-1]
        return (
            parts[0] if len(parts) == 1 else cls.concatenate(parts).regrouped(np.arange(len(parts) * size) % size, size)
        )

    @property
    def value(self) -> Floats:
        return self.total + self.error

    def map(self, function: Callable[[Floats], Floats]) -> "TermSums":
        """With the cells moved, but not added, by `function`."""
        return TermSums(
            function(self.value), None if self.moments is None else np.array([*map(function, self.moments)])
        )

    def transformed(self, shift: Floats, scale: Floats, weights: Floats) -> "TermSums":
        """Of `shift + scale * x`, given the total `weights`. A cell with no rows stays empty."""
        assert self.moments is not None
        size, mean, scatter = self.moments
        found = np.array([shift * weights + scale * self.value, size, shift + scale * mean, scale * scale * scatter])
        found[:, weights == 0] = 0
        return TermSums(found[0], found[1:])

    def regrouped(self, places: Array, size: int) -> "TermSums":
        """With the cells of the last axis joined at their `places` among `size` (Chan, Golub and LeVeque)."""
        total = added_at(self.value, places, size)
        if self.moments is None:
            return TermSums(total)
        sizes, means, scatters = self.moments
        with ignore_float_errors():
            whole = added_at(sizes, places, size)
            mean = np.where(whole > 0, added_at(sizes * means, places, size) / whole, 0.0)
            scatter = added_at(scatters + sizes * (means - mean[..., places]) ** 2, places, size)
        return TermSums(total, np.array([whole, mean, scatter]))

    def merge(self, other: "TermSums") -> "TermSums":
        first: Any = self
        with ignore_float_errors():  # an infinite logit makes the log loss infinite
            total, error = sums.add(first.total, first.error + other.error, other.total)  # type: ignore[arg-type]
        return TermSums(total, TermSums.merge_all([self, other]).moments, np.nan_to_num(error))  # type: ignore[arg-type]
