"""The ends of an estimand's intervals, by segment."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Floats, Mask
from rocsweep.inference.intervals.model import IntervalModel
from rocsweep.results.estimate import Estimate


class Interval(NamedTuple):
    low: Any
    high: Any
    std_error: Any
    method: Any  # one name, or one for each segment
    replicates: Floats | None = None  # by segment and draw
    n_undefined: Any = None  # the replicates with no value

    @staticmethod
    def of(model: IntervalModel, level: float) -> "Interval":
        ends = model.interval(level)
        return Interval(ends[0], ends[1], np.sqrt(model.variance), model.method)

    @staticmethod
    def missing(size: int, method: str) -> "Interval":
        low, high, error = np.full((3, size), np.nan)
        return Interval(low, high, error, method)

    @staticmethod
    def interleaved(parts: Sequence["Interval"]) -> "Interval":
        """With the parts as a new last axis of the segments."""
        low, high, error, methods, undefined = (
            np.stack(arrays, axis=-1).ravel() for arrays in zip(*(part._arrays() for part in parts), strict=True)
        )
        return Interval(low, high, error, methods, None, undefined)

    def _arrays(self) -> list[Any]:
        shape = np.shape(self.low)
        undefined = np.zeros(shape, np.int64) if self.n_undefined is None else self.n_undefined
        methods = np.broadcast_to(np.asarray(self.method, object), shape)
        return [*map(np.asarray, self[:3]), methods, undefined]

    def with_replicates(self, replicates: Floats) -> "Interval":
        return self._replace(replicates=replicates, n_undefined=np.asarray((~np.isfinite(replicates)).sum(axis=-1)))

    def where(self, chosen: Mask | bool, other: "Interval") -> "Interval":
        low, high, error, methods, _ = (
            np.where(chosen, a, b) for a, b in zip(self._arrays(), other._arrays(), strict=True)
        )
        return Interval(low, high, error, methods)

    def without(self, segments: Mask) -> "Interval":
        if not segments.any():
            return self
        low, high, error = np.where(segments, np.nan, np.array(self[:3]))
        return self._replace(low=low, high=high, std_error=error)

    def widened(self, down: Floats, up: Floats, limits: tuple[float, float]) -> "Interval":
        return self._replace(low=np.maximum(self.low + down, limits[0]), high=np.minimum(self.high + up, limits[1]))

    def around(
        self, point: Estimate[Any], level: float, shaped: Callable[[Any], Any] = np.ndarray.item
    ) -> Estimate[Any]:
        """`shaped` gives an array over the segments the form of the point's value."""
        # A ratio with no value may have a lower end.
        if not isinstance(point.value, np.ndarray):
            low, high, error = (np.asarray(end).item() for end in self[:3])
            low, high, error = (np.nan,) * 3 if point.value != point.value and high != np.inf else (low, high, error)
            method = self.method if isinstance(self.method, str) else self.method.item()
            undefined = 0 if self.n_undefined is None else np.asarray(self.n_undefined).item()
            replicates = None if self.replicates is None else self.replicates.ravel()
        else:
            (low, high, error, method, undefined), replicates = map(shaped, self._arrays()), None
            if (lacking := (point.value != point.value) & (high != np.inf)).any():
                low, high, error = np.where(lacking, np.nan, np.array([low, high, error]))
        found = {"low": low, "high": high, "std_error": error, "method": method, "n_undefined": undefined}
        return replace(point, **found, confidence_level=level, replicates=replicates)
