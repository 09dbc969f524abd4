"""One metric's value, and how sure it is."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.results.display import MAX_ROWS, Result, Table, abridged, cell

# `float` for one value, or `Floats` for one in each group or class.
Value = TypeVar("Value", covariant=True)

_BY_SEGMENT = ("value", "low", "high", "std_error", "method", "n", "n_undefined")


@functools.lru_cache(maxsize=16)
def _blanks(shape: tuple[int, ...]) -> list[Array]:
    """NaN, None and 0. They are read-only and take no memory, so estimates share them."""
    return [np.broadcast_to(np.array(fill), shape) for fill in (np.nan, None, 0)]


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(Result, Generic[Value]):
    """One metric's value, and how sure it is. `float()` gives the value.

    By model, group or class, each of the fields up to `n_undefined` is an array in their order.

    Attributes
    ----------
    value : float
        NaN if it is undefined.
    low, high, std_error : float
        The ends of the interval, and the standard error. NaN if no interval was asked for.
    method : str or None
        The name of the interval's method, as on the manual's page of methods.
    n : int
        The number of observations.
    n_undefined : int
        The bootstrap replicates that had no value, or the classes that `undefined="skip"` left out.
    metric : str
        The metric's printed name.
    confidence_level : float or None
        The interval's level.
    replicates : ndarray or None
        The bootstrap's values, with NaN where undefined.
    bounds : tuple or None
        Two numbers that are certain to hold the exact value, if a stream's scores were coarsened.
    df : float or None
        The degrees of freedom of `std_error`, if it rests on clusters or groups.
    """

    value: Value
    low: Value
    high: Value
    std_error: Value
    method: Any
    n: Any
    n_undefined: Any = 0
    metric: str = ""
    confidence_level: float | None = None
    replicates: Floats | None = None
    bounds: tuple[Any, Any] | None = None
    df: float | None = None
    undefined_unit: str = "replicates"  # what `n_undefined` counts: with undefined="skip", parts of an average

    def __post_init__(self) -> None:
        if self.replicates is not None or isinstance(self.value, np.ndarray):  # no other holds an array
            super().__post_init__()

    @staticmethod
    def point(value: Any, n: Any, metric: str = "") -> "Estimate[Any]":
        """A number or an array of them, with no interval."""
        if not isinstance(value, np.ndarray):
            return Estimate(value, np.nan, np.nan, np.nan, None, n, 0, metric)
        nan, none, zero = _blanks(value.shape)
        sizes = n if np.shape(n) == value.shape else np.broadcast_to(n, value.shape)
        return Estimate(value, nan, nan, nan, none, sizes, zero, metric)

    @staticmethod
    def stack(parts: Sequence["Estimate[Any]"]) -> "Estimate[Floats]":
        """The parts along a new first axis. Their replicates are not kept."""
        arrays: dict[str, Any] = {
            name: np.array([getattr(part, name) for part in parts], object if name == "method" else None)
            for name in _BY_SEGMENT
        }
        if all(part.bounds is not None for part in parts):
            arrays["bounds"] = tuple(np.array([part.bounds for part in parts]).swapaxes(0, 1))
        units = {part.undefined_unit for part in parts} - {"replicates"} or {"replicates"}
        return Estimate(
            **arrays, metric=parts[0].metric, confidence_level=parts[0].confidence_level, undefined_unit=min(units)
        )

    def map(self, function: Callable[[Array], Any]) -> "Estimate[Any]":
        """With `function` applied to each field that is an array by group or class."""
        arrays = {name: function(getattr(self, name)) for name in _BY_SEGMENT}
        bounds = self.bounds and (function(self.bounds[0]), function(self.bounds[1]))
        return replace(self, **arrays, bounds=bounds, replicates=None, df=None)

    def at(self, index: Any) -> "Estimate[Any]":
        """At an index of its arrays, with plain numbers if no axis is left."""
        return self.map(lambda array: array[index].item() if isinstance(array[index], np.generic) else array[index])

    def __float__(self) -> float:
        return float(self.value)  # type: ignore[arg-type]

    def to_dict(self) -> dict[str, Any]:
        return {"metric": self.metric, **{name: getattr(self, name) for name in _BY_SEGMENT[:-1]}}

    def texts(self) -> list[str]:
        """The cells under `header`, for a single value."""
        texts = [cell(self.value)]
        if self.confidence_level is not None:
            texts += [f"{cell(self.low)} to {cell(self.high)}", self.method] if self.method else ["", ""]
        return texts

    def header(self) -> list[str]:
        level = self.confidence_level
        return ["value"] if level is None else ["value", f"{100 * level:g}% interval", "method"]

    def remarks(self) -> list[str]:
        remarks = []
        if self.bounds is not None and not isinstance(self.value, np.ndarray) and self.bounds[0] < self.bounds[1]:
            remarks.append(f"The exact {self.metric} lies between {self.bounds[0]:.7f} and {self.bounds[1]:.7f}.")
        if undefined := int(np.sum(self.n_undefined)):
            remarks.append(f"{self.metric} was undefined in {undefined:,} {self.undefined_unit}, which are left out.")
        return remarks

    def sections(self) -> list[str | Table]:
        header = [*self.header(), "n"]
        if not isinstance(self.value, np.ndarray):
            return [Table(["metric", *header], [[cell(self.metric), *self.texts(), cell(self.n)]]), *self.remarks()]
        rows = []
        for i in abridged(self.value.size, MAX_ROWS):
            one = None if i is None else self.map(lambda array: array.flat[i])  # noqa: B023
            rows.append(["..."] * (1 + len(header)) if one is None else [str(i), *one.texts(), cell(one.n)])
        return [Table([cell(self.metric), *header], rows), *self.remarks()]
