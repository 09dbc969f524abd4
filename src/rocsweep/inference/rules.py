"""What the score interval allows for in particular metrics. The coverage study is the evidence for each rule."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.inference.influence import AREAS
from rocsweep.inference.scored import Scored
from rocsweep.metrics.metric import Metric, parameters_of
from rocsweep.metrics.probability import brier
from rocsweep.summaries.gather import summarize_tally
from rocsweep.summaries.summary import Summary

# The names of the score intervals, by where the variance comes from.
DELONG, DELTA, BOOTSTRAP = "delong score", "delta score", "bootstrap score"

_CONFIDENT_ERROR = 3.0  # the log loss of being wrong with a probability of 0.95
# If the truth is at a kink, as a gap of zero is, the bootstrap sees only this share of the estimate's bias.
_BIAS_SEEN = 2**0.5 - 1


def score_spread(
    metric: Metric, value: Any, variance: Any, bounds: tuple[Any, Any], units: Any, observations: Any, total: Any
) -> Scored:
    """For numbers or arrays. The value rests on so many independent `units`, in a sample of `total` mass."""
    span, method = bounds[1] - bounds[0], DELONG if metric.name in AREAS else DELTA
    unbounded = total if metric.definition.scales_with_n else _CONFIDENT_ERROR if "log_loss" in metric.needs else 1.0
    span, unit_size = np.where(span < np.inf, span, unbounded), np.maximum(observations / units, 1)
    spread = Scored(value, variance, bounds, method, units, span, unit_size)
    if metric.name != "average_precision":
        return spread
    # The r-th positive counts itself among the r hits at its score. A low value is many small precisions.
    return replace(spread, bias=value * (1 - value) * np.log(observations) / (3 * observations), mirrored=False)


def roughened(spread: Scored, replicates: Floats, metric: Metric, summaries: Sequence[Summary]) -> Scored:
    """For a metric that may jump or take a maximum, so that its replicates are neither centred nor normal."""
    seen = (float(replicates.mean()) - spread.value) / _BIAS_SEEN
    if metric.name in ("ece", "miscalibration"):
        seen = max(seen, *(_if_calibrated(metric, summary, spread.units) for summary in summaries))
    return replace(spread, bias=seen, replicates=replicates)


def _if_calibrated(metric: Metric, summary: Summary, units: float) -> float:
    """About the most that chance alone adds to a calibration error. Resampling cannot see it in thin bins."""
    squared = summary if "squared_error" in summary.sums else None
    noise = brier(squared or summarize_tally(summary.tally, summary.spec, frozenset({"squared_error"})))[0] / units
    if metric.name == "miscalibration":  # an isotonic fit has about twice the cube root of n steps
        return float(2 * units ** (1 / 3) * noise)
    bins = dict(metric.parameters).get("bins", parameters_of(metric.definition)["bins"])
    return float(np.sqrt(2 / np.pi * min(bins, units) * noise))
