"""The metrics of one store, exact or coarsened, with their bounds and intervals."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.inference.settings import Settings
from rocsweep.metrics.metric import Metric, needs_of
from rocsweep.problems.measuring import Measurement
from rocsweep.problems.outcome import Outcome
from rocsweep.results.estimate import Estimate
from rocsweep.sorting.tally import RankSums
from rocsweep.streaming import decisions
from rocsweep.streaming.moments import Moments
from rocsweep.streaming.runs import Run
from rocsweep.streaming.spreads import with_variance
from rocsweep.streaming.store import Coarse, Exact, Store
from rocsweep.streaming.sums import SUMMED
from rocsweep.summaries.gather import summarize_tally
from rocsweep.summaries.summary import RANKS, Needs, Summary

# What the bounds allow for rounding: in their own sums, and in weights that were added up batch by batch.
_ROUNDING = {False: 1e-12, True: 1e-9}


def table_of(store: Store) -> Moments:
    """Some table that holds each observation once."""
    return store.run.table if isinstance(store, Exact) else store.sums.table


def require_available(metrics: Sequence[Metric]) -> None:
    """For coarsened scores."""
    if lost := [str(metric) for metric in metrics if not metric.needs <= SUMMED | RANKS]:
        raise ValueError(
            f"{', '.join(lost)} can be neither exact nor bounded, since the scores were coarsened to fit max_bytes. "
            "AUC, Gini, average precision, Brier, log loss and the threshold metrics remain. Raise max_bytes for more."
        )


def summaries_of(store: Store, spec: ScoreSpec, needs: Needs) -> tuple[Summary, Summary, Summary]:
    """The summary, and those that give each ranking metric its least and its greatest possible value."""
    if isinstance(store, Exact):
        summary = summarize_tally(store.run.tally(spec.higher_is_positive), spec, needs)
        return summary, summary, summary
    summary = store.sums.summary(spec)
    if not needs & RANKS:
        return summary, summary, summary
    bounds, margin = store.sketch.bounds(spec.higher_is_positive), _ROUNDING[store.sums.table.weighted]
    pairs, precision = (np.clip(bounds[need] + [-margin, margin], 0, 1) for need in ("pairs", "precision"))

    def at(end: Floats) -> Summary:
        ranks = RankSums(np.array([pairs @ end]), np.ones(1), precision @ end * summary.positives)
        return replace(summary, ranks=ranks)

    return at(np.array([0.5, 0.5])), at(np.array([1.0, 0.0])), at(np.array([0.0, 1.0]))


def with_bounds(estimate: Estimate[Any], low: Any, high: Any) -> Estimate[Any]:
    return replace(estimate, bounds=(low, high) if np.ndim(estimate.value) else (low.item(), high.item()))


def results(
    store: Store, metrics: Sequence[Metric], spec: ScoreSpec, settings: Settings | None, bounded: bool
) -> decisions.Results:
    """If `bounded`, the ranking metrics that can have `bounds` get them, even while they are exact."""
    summary, least, greatest = summaries_of(store, spec, needs_of(metrics))
    measured = [Measurement(metric, [summary]) for metric in metrics]
    outcomes = decisions.points(measured, table_of(store))
    for i, metric in enumerate(metrics):
        if bounded and metric.needs <= RANKS:
            outcomes[i] = Outcome(with_bounds(outcomes[i].estimate, metric.of(least), metric.of(greatest)))
    if settings is None or not summary.total[0]:
        return measured, outcomes
    if isinstance(store, Exact):
        return measured, _intervals_of_run(store.run, (measured, outcomes), spec, settings)
    return measured, _coarse_intervals(store, (measured, outcomes), spec, settings)


def _intervals_of_run(run: Run, exact: decisions.Results, spec: ScoreSpec, settings: Settings) -> list[Outcome]:
    return decisions.intervals_from(decisions.binary_problem(*run.stand_ins(), spec), exact, settings)


def _coarse_intervals(store: Coarse, exact: decisions.Results, spec: ScoreSpec, settings: Settings) -> list[Outcome]:
    metrics, sums = [one.metric for one in exact[0]], store.sums
    counted = [metric for metric in metrics if metric.definition.kind == "threshold"]
    found = dict(zip(counted, decisions.of_binary_table(sums.table, counted, spec, settings)[1], strict=True))
    for one, point in zip(*exact, strict=True):
        if one.metric.needs <= RANKS:
            found[one.metric] = _widened(store, one.metric, point.estimate, spec, settings)
        elif one.metric not in found:
            if settings.method != "auto":
                raise ValueError(
                    f"method={settings.method!r} needs the scores for {one.metric}, but they were coarsened to fit "
                    'max_bytes. Pass method="auto".'
                )
            variances = sums.class_variances(one.metric, spec, settings.stratified)
            found[one.metric] = Outcome(with_variance(point.estimate, one, variances, sums.classes, settings))
    return [found[metric] for metric in metrics]


def _widened(store: Coarse, metric: Metric, point: Estimate[Any], spec: ScoreSpec, settings: Settings) -> Outcome:
    """The interval of scores at the centres of their ranges, moved out to where each bound would put it."""
    if store.sums.table.weighted:
        raise ValueError(
            f"An interval for {metric} needs the squared weights at each score, which are not kept once weighted "
            "scores are coarsened. Raise max_bytes, leave out confidence_level, or pass whole weights as counts."
        )
    centres, keyed = Exact((store.sketch.centres(),)), ScoreSpec("score", spec.higher_is_positive, None, "uint64")
    found = results(centres, [metric], keyed, settings, bounded=False)[1][0].estimate
    least, greatest = point.bounds or (point.value, point.value)
    ends = np.clip([found.low + least - found.value, found.high + greatest - found.value], *metric.definition.range)
    return Outcome(replace(found, value=point.value, low=float(ends[0]), high=float(ends[1]), bounds=point.bounds))
