"""A `ScoreAccumulator`'s report, binary or multiclass."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocsweep.api.evaluate import Metrics, evaluate_problem
from rocsweep.api.reporting import choose_metrics, make_report
from rocsweep.data.read_options import Average
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.inference.settings import Settings
from rocsweep.metrics.metric import Metric, needs_of
from rocsweep.problems.measuring import Measurement
from rocsweep.problems.outcome import Outcome
from rocsweep.results.estimate import Estimate
from rocsweep.results.report import Report
from rocsweep.streaming import binary, decisions
from rocsweep.streaming.batches import Batch
from rocsweep.streaming.holdings import Holdings
from rocsweep.streaming.spreads import with_variance
from rocsweep.streaming.store import Coarse, Exact, Store, combined, compacted
from rocsweep.streaming.sums import Sums
from rocsweep.summaries.summary import RANKS

_UNLIMITED = 1 << 60


class Request(NamedTuple):
    metrics: Metrics
    threshold: Any
    average: Average
    settings: Settings | None
    dropped: int


def of_rows(holdings: Holdings, rows: Batch, request: Request) -> Report[Any]:
    """For rows that were never sorted, which the batch route does fastest."""
    spec = holdings.spec(request.threshold)
    problem = decisions.binary_problem(rows.truth.values, rows.scores.values, rows.weighting, spec)
    problem = replace(problem, pos_label=holdings.description.pos_label, dropped=request.dropped)
    return evaluate_problem(problem, request.metrics)


def of_stores(holdings: Holdings, request: Request) -> Report[Any]:
    """For holdings that are compacted."""
    if holdings.holds_predictions(request.threshold) and isinstance(flags := holdings.stores[0], Exact):
        found = holdings.seen.classes.tolist(), flags.run.scores.tolist(), holdings.spec().dtype
        holdings = replace(holdings, description=holdings.description.for_zeros_and_ones(*found))
    several = holdings.width > 2  # then the highest score is the prediction, so no score type lacks a threshold
    spec = holdings.spec(0.5 if several else request.threshold)
    chosen = choose_metrics(request.metrics, spec, multiclass=several)
    if coarse := any(isinstance(one, Coarse) for one in holdings.stores):
        binary.require_available(chosen)
    if several:
        return _multiclass(holdings, chosen, request)
    if coarse and spec.threshold != holdings.spec().threshold and "cells" in needs_of(chosen):
        raise ValueError(
            f"threshold must be {holdings.spec().threshold!r}, the one that was counted before the scores were "
            f"coarsened, but is {request.threshold!r}. Give it when making the accumulator, or use ThresholdCounter."
        )
    store = holdings.stores[0] if holdings.stores else Exact()
    results = binary.results(store, chosen, spec, request.settings, holdings.max_bytes is not None)
    return make_report(*results, spec, pos_label=holdings.description.pos_label, dropped=request.dropped)


def _multiclass(holdings: Holdings, chosen: list[Metric], request: Request) -> Report[Any]:
    classes, table, width = holdings.columns, holdings.decisions, holdings.width
    assert classes is not None and table is not None  # noqa: PT018
    if request.threshold is not None:
        raise ValueError(
            f"threshold is for two classes, but there are {width}, and the highest score is the prediction. "
            "Leave it out."
        )
    counted = [metric for metric in chosen if metric.definition.kind == "threshold"]
    of_odds = [metric for metric in chosen if metric.definition.kind == "probability"]
    ranked = [metric for metric in chosen if metric not in counted + of_odds]
    bounded = holdings.max_bytes is not None
    results = decisions.in_order(
        chosen,
        decisions.of_matrix(table, classes, counted, request.average, request.settings),
        _against_rest(holdings.stores[:width], ranked, holdings.spec(), request, bounded),
        _against_rest(holdings.stores[-width:], of_odds, holdings.spec(of_odds=True), request, bounded),
    )
    confusion = decisions.confusion_for(table, classes, chosen)
    return make_report(*results, holdings.spec(), labels=classes.copy(), confusion=confusion, dropped=request.dropped)


def _against_rest(
    stores: Sequence[Store], metrics: list[Metric], spec: ScoreSpec, request: Request, bounded: bool
) -> decisions.Results:
    if not metrics:
        return [], []
    needs = needs_of(metrics)
    by_class = zip(*(binary.summaries_of(one, spec, needs) for one in stores), strict=True)
    pooled: Any = [None] * 3
    if request.average == "micro":
        everything = functools.reduce(lambda first, second: combined(first, second, spec, _UNLIMITED), stores)
        pooled = binary.summaries_of(compacted(everything), spec, needs)
    measured, least, greatest = (
        [Measurement(m, summaries, request.average, None if m.definition.multiclass else whole) for m in metrics]
        for summaries, whole in zip(by_class, pooled, strict=True)
    )
    outcomes = decisions.points(measured, binary.table_of(stores[0]))
    if request.settings is not None:
        for metric in metrics:
            _require_separable(metric, request.average)
        each = [binary.results(one, metrics, spec, request.settings, bounded)[1] for one in stores]
        for i, metric in enumerate(metrics):
            classes = Estimate.stack([found[i].estimate for found in each])
            outcomes[i] = Outcome(_conservative(outcomes[i].estimate, classes, metric), classes)
            if metric.name == "log_loss":
                outcomes[i] = Outcome(_of_true_classes(outcomes[i].estimate, stores, metric, spec, request), classes)
    for i, (low, high) in enumerate(zip(least, greatest, strict=True)):
        if bounded and low.metric.needs <= RANKS and (classes := outcomes[i].per_class):  # type: ignore[assignment]
            outcomes[i] = Outcome(
                binary.with_bounds(outcomes[i].estimate, low.value, high.value),
                binary.with_bounds(classes, low.per_class[:, 0], high.per_class[:, 0]),
            )
    return measured, outcomes


def _require_separable(metric: Metric, average: Average) -> None:
    if metric.name not in ("brier", "log_loss") and (average != "macro" or metric.definition.multiclass):
        raise ValueError(
            f"An interval for multiclass {metric} with average={average!r} needs the rows themselves, but a stream "
            'keeps each class\'s scores apart. Leave out confidence_level, or use average="macro" and other metrics.'
        )


def _conservative(point: Estimate[Any], classes: Estimate[Any], metric: Metric) -> Estimate[Any]:
    """The classes' errors are taken to move together, which is the worst case: how they do is in the rows."""
    share = 1 if metric.name == "brier" else 1 / len(classes.value)  # Brier is their sum, and the rest their mean
    below, above = (float(np.sum(end - classes.value) * share) for end in (classes.low, classes.high))
    low, high = np.clip([point.value + below, point.value + above], *metric.definition.range_for(True)).tolist()
    found: dict[str, Any] = {"low": low, "high": high, "std_error": float(classes.std_error.sum() * share)}
    return replace(point, **found, method="mean of class intervals", confidence_level=classes.confidence_level)


def _of_true_classes(
    point: Estimate[Any], stores: Sequence[Store], metric: Metric, spec: ScoreSpec, request: Request
) -> Estimate[Any]:
    """Log loss reads only the true class's score, so the positives of all the stores are the sample itself."""
    assert request.settings is not None
    sums = functools.reduce(Sums.plus, [Coarse.of(one, spec).sums for one in stores]).of_positives()
    measured = Measurement(metric, [sums.summary(spec)])
    variances = sums.class_variances(metric, spec, stratified=False)
    return with_variance(point, measured, variances, sums.classes, request.settings)
