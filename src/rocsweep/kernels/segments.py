"""Lift a metric written for one segment of a block of a tally to all of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Floats, Ints
from rocsweep.kernels.jit import helper, kernel, named_after


class Around(NamedTuple):
    """The weight of a segment that lies above the block, below it, and anywhere."""

    tp: float
    fp: float
    fn: float
    tn: float
    positives: float
    negatives: float


CurveMetric = Callable[[Floats, Floats, Around, Floats, float, float], float]
CurveKernel = Callable[[Floats, Floats, Ints, Floats, Floats, Floats, Floats, float, float, Floats], None]


def over_segments(metric: CurveMetric) -> CurveKernel:
    """For `metric(positive, negative, around, scratch, a, b)`, which gives the block's part of a sum or an extreme.

    `scratch` has four rows as long as the block, and `a` and `b` are parameters. A segment without positives gets NaN.
    """
    one = helper(metric)

    def each(
        positive: Floats,
        negative: Floats,
        starts: Ints,
        above: Floats,
        below: Floats,
        totals: Floats,
        scratch: Floats,
        a: float,
        b: float,
        values: Floats,
    ) -> None:
        for i in range(len(values)):
            own = slice(starts[i], starts[i + 1])
            around = Around(above[1, i], above[0, i], below[1, i], below[0, i], totals[1, i], totals[0, i])
            values[i] = one(positive[own], negative[own], around, scratch, a, b) if around.positives > 0 else np.nan

    return kernel(named_after(metric, each))
