"""How sure a chosen threshold is, and what it will do on new rows: Efron's bootstrap estimate of the optimism."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.intervals.interval import Interval
from rocsweep.inference.methods import OPTIMISM
from rocsweep.inference.resampling.choices import replicate_choices
from rocsweep.inference.settings import Settings
from rocsweep.inference.thresholds import ThresholdSample
from rocsweep.metrics.criterion import Criterion
from rocsweep.metrics.metric import Metric, MetricLike
from rocsweep.results.estimate import Estimate
from rocsweep.results.report import ByMetric
from rocsweep.results.thresholds import threshold_metric
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.sums import ignore_float_errors
from rocsweep.undefined import warn

# At a smooth maximum the optimism grows as the noise's variance to the power 2/3. A replicate has the sample's noise
# and as much again of its own, and the bootstrap sees only the second half of the optimism that they make together.
_SEEN = 2 ** (2 / 3) / 2
# The interval holds those with so many times the bootstrap's optimism taken off, since that is itself unsure.
_OPTIMISM_RANGE = (0.25, 1.5)


class Corrected(ByMetric[Estimate[float]]):
    """By threshold metric, an estimate of what the chosen threshold will give on new rows."""

    def __init__(
        self,
        sample: ThresholdSample,
        optimism: Floats,
        settings: Settings,
        point: Estimate[Any],
        shown: Sequence[Metric],
    ) -> None:
        self.spec, self._settings, self._point = sample.plan.spec, settings, point
        self._samples = [_without(sample, times * optimism) for times in (1 / _SEEN, *_OPTIMISM_RANGE)]
        self._shown, self._known = shown, dict[Metric, Estimate[float]]()

    @property
    def entries(self) -> dict[Metric, Estimate[float]]:  # type: ignore[override]
        """Their intervals cost as much as the bootstrap of a small sample, so each waits until it is asked for."""
        return {metric: self[metric] for metric in self._shown}

    def __getitem__(self, name: MetricLike) -> Estimate[float]:
        metric = next((one for one in self._shown if str(one) == name), None) or threshold_metric(name, self.spec)
        if metric not in self._known:
            self._known[metric] = self._estimate(metric)
        return self._known[metric]

    def _estimate(self, metric: Metric) -> Estimate[float]:
        (sample, *others), level = self._samples, self._settings.level
        value = metric.of_cells(ConfusionCounts(*sample.cells.weights), self.spec, sample.thresholds).item()
        least, most = (one.interval(metric, level, self._settings.stratified) for one in others)
        interval = Interval(np.fmin(least.low, most.low), np.fmax(least.high, most.high), most.std_error, OPTIMISM)
        point = replace(self._point, value=value, metric=str(metric))
        return interval._replace(n_undefined=point.n_undefined).around(point, level)

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {' '.join(one.texts()[:2])}" for name, one in self.items())


def uncertainty_of_choice(
    rows: MemoryEngine, criterion: Criterion, threshold: Array, settings: Settings, shown: Sequence[Metric]
) -> tuple[tuple[Any, Any], Corrected]:
    """The interval of the `threshold` that these rows chose, which is an array of one, and its corrected figures."""
    sample, tally = ThresholdSample.of(rows, threshold), rows.ordering().tally
    drawn = replicate_choices(rows, criterion, settings)
    drawn = drawn[:, ~np.isnan(drawn[0])]
    flagged, own = drawn[0].astype(np.int64), ConfusionCounts(*drawn[1:])
    point = Estimate.point(np.nan, int(rows.dataset.observations[0]))
    point = replace(point, n_undefined=settings.n_resamples - len(flagged))
    if len(flagged) < 2:
        warn("The threshold's interval and correction are NaN, because fewer than two replicates meet the limits.")
        unknown = replace(sample, cells=sample.cells.map(lambda sums: sums * np.nan))
        return (np.nan, np.nan), Corrected(unknown, np.zeros(2), settings, point, shown)
    with ignore_float_errors():
        in_sample = np.array(
            [np.where(flagged > 0, running[flagged - 1], 0) / running[-1] for running in tally.running]
        )
        gaps = np.array([own.tp / own.positives, own.fp / own.negatives]) - in_sample
        optimism = np.nan_to_num(np.nansum(gaps, axis=1) / np.isfinite(gaps).sum(axis=1))
    if not sample.cells.weights[:2].any():  # flagging nobody does the same on any rows
        optimism[:] = 0
    interval = _threshold_interval(tally, flagged, rows.plan.spec, settings.level, threshold)
    return interval, Corrected(sample, optimism, settings, point, shown)


def _without(sample: ThresholdSample, optimism: Floats) -> ThresholdSample:
    """With the true and the false positive rate lower by their `optimism`. Every metric then follows from the cells."""
    weights, shares = sample.cells.weights[:, 0], np.eye(4)
    for flagged, gap in enumerate(optimism):
        source, target = (flagged, flagged + 2) if gap > 0 else (flagged + 2, flagged)
        if weights[source] > 0:
            share = min(abs(gap) * (weights[source] + weights[target]) / weights[source], 1)
            shares[source, source], shares[target, source] = 1 - share, share
    return sample.moved(shares)


def _threshold_interval(tally: Tally, flagged: Ints, spec: ScoreSpec, level: float, chosen: Array) -> tuple[Any, Any]:
    """The percentile interval of the replicates' choices, each end carried on to the next row that could move it."""
    own = np.count_nonzero(tally.scores >= chosen if spec.higher_is_positive else tally.scores <= chosen)
    strict = min(np.quantile(flagged, (1 - level) / 2, method="lower"), own)
    lax = max(np.quantile(flagged, (1 + level) / 2, method="higher"), own)
    stricter = np.flatnonzero(tally.negative[:strict])
    lowest, highest = (0.0, 1.0) if spec.score_type == "probability" else (-np.inf, np.inf)
    strictest, laxest = (highest, lowest) if spec.higher_is_positive else (lowest, highest)
    ends = [tally.scores[stricter[-1]].item() if len(stricter) else strictest if strict else spec.nobody]
    if lax and tally.negative[lax - 1] > 0 and tally.positive[lax - 1] > 0:  # a rating, which both classes have
        ends.append(tally.scores[lax - 1].item())
    elif len(laxer := np.flatnonzero(tally.positive[lax:])):
        ends.append(tally.scores[lax + laxer[0]].item())
    else:
        ends.append(laxest)
    return min(ends), max(ends)
