"""Sums over the classes of a summary, through which every value of several classes is written."""

from dataclasses import dataclass

import numpy as np

from rocsweep.arrays import Array, Floats


@dataclass(frozen=True)
class Pool:
    """For arrays whose last axis runs over segments, with the classes outermost."""

    classes: int

    def _by_class(self, values: Floats) -> Floats:
        return values.reshape(*values.shape[:-1], self.classes, -1)

    def __call__(self, values: Floats) -> Floats:
        return self._by_class(values).sum(axis=-2)  # type: ignore[no-any-return]

    def largest(self, values: Array) -> Array:
        return self._by_class(values).max(axis=-2)  # type: ignore[no-any-return]

    def mean(self, values: Floats, weights: Floats) -> Floats:
        """A value with no weight is left out, even if it is undefined."""
        return self(np.where(weights > 0, values * weights, 0.0)) / self(weights)


class OneClassAtATime(Pool):
    """For slopes. The first row of an array is the data as it is, and each other row has moved every class.

    Each segment gets the sum in which only its own class has moved, so one call of a formula gives the effect of
    each class apart, in time linear in their number.
    """

    def __call__(self, values: Floats) -> Floats:
        return np.tile(super().__call__(values[0]), self.classes) + (values - values[0])  # type: ignore[no-any-return]

    def largest(self, values: Array) -> Array:
        first = self._by_class(values[0]).argmax(axis=0)
        return self(values * (np.arange(self.classes)[:, None] == first).ravel())


class _FirstAxis(Pool):
    def __call__(self, values: Floats) -> Floats:
        return values.sum(axis=0)  # type: ignore[no-any-return]


# For arrays that have the classes as an axis of their own, the first, as in scikit-learn's functions.
over_classes = _FirstAxis(0)
