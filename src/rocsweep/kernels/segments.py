"""Lift a metric written for one segment of a tally to all of them."""

from collections.abc import Callable

import numpy as np

from rocsweep.arrays import Floats, Ints
from rocsweep.kernels.jit import helper, kernel

CurveMetric = Callable[[Floats, Floats, float, float], float]
CurveKernel = Callable[[Floats, Floats, Ints, float, float, Floats], None]
PointMetric = Callable[[Floats, Floats, Floats, Floats], float]
PointKernel = Callable[[Floats, Floats, Floats, Ints, Floats, Floats], None]


def over_curves(metric: CurveMetric) -> CurveKernel:
    """For `metric(tp, fp, a, b)`: running counts and two parameters. It is NaN without positives."""
    one = helper(metric)

    def each(tp: Floats, fp: Floats, starts: Ints, a: float, b: float, values: Floats) -> None:
        for segment in range(len(values)):
            start, end = starts[segment], starts[segment + 1]
            defined = end > start and tp[end - 1] > 0
            values[segment] = one(tp[start:end], fp[start:end], a, b) if defined else np.nan

    return kernel(_named_after(metric, each))


def over_points(metric: PointMetric) -> PointKernel:
    """For `metric(x, positive, negative, scratch)`: each entry's probability or logit, and its weights."""
    one = helper(metric)

    def each(x: Floats, positive: Floats, negative: Floats, starts: Ints, scratch: Floats, values: Floats) -> None:
        for segment in range(len(values)):
            start, end = starts[segment], starts[segment + 1]
            values[segment] = (
                one(x[start:end], positive[start:end], negative[start:end], scratch) if end > start else np.nan
            )

    return kernel(_named_after(metric, each))


def _named_after(metric: Callable[..., float], loop: Callable[..., None]) -> Callable[..., None]:
    """The cache and the linker tell kernels apart by name."""
    loop.__module__, loop.__name__, loop.__qualname__ = (
        metric.__module__,
        metric.__name__,
        f"each_{metric.__name__}",
    )
    return loop
