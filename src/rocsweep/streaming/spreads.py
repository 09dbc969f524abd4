"""The automatic intervals of `rocsweep.evaluate`, from variances that were summed without keeping the rows."""

from typing import Any

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.inference.influence import TWO_SAMPLES
from rocsweep.inference.intervals import Interval
from rocsweep.inference.rules import score_spread
from rocsweep.inference.settings import Settings
from rocsweep.problems.measuring import Measurement
from rocsweep.results.estimate import Estimate
from rocsweep.streaming.moments import Moments
from rocsweep.summaries.sums import ignore_float_errors


def with_variance(
    point: Estimate[Any], measured: Measurement, variances: Floats, classes: Moments, settings: Settings
) -> Estimate[Any]:
    """`variances` are the uncorrected parts that each class adds. Like `classes`, they are by class and segment."""
    classes.require_squares()
    definition, everybody = measured.metric.definition, classes.map(lambda cells: cells.sum(axis=0))
    with ignore_float_errors():
        counts = classes.counts if definition.name in TWO_SAMPLES else everybody.counts
        variance = (variances * np.where(counts > 1, counts / (counts - 1), np.nan)).sum(axis=0)
    divided_by = [
        classes.effective_size[i] for i, name in enumerate(("negatives", "positives")) if name in definition.divides_by
    ]
    size = np.maximum(np.min([everybody.effective_size, *divided_by], axis=0), 1)
    low, high = definition.range
    bounds: Any = (low, classes.masses.prod(axis=0)) if definition.scales_with_n else (low, high)
    with ignore_float_errors():
        spread = score_spread(measured.metric, measured.value, variance, bounds, size, size, everybody.masses)
        return Interval.of(spread, settings.level).around(point, settings.level)
