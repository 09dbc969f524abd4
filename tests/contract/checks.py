"""The contract: on every route a metric has its naive value and the interval that it has in memory.

`EXCEPTIONS` declares all that a route may do instead. To hold a new metric to the contract, use `registered`.
"""

import contextlib
import functools
import math
from collections import defaultdict
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest
from scipy.special import softmax

import rocsweep as rs
from rocsweep.metrics import catalogue
from tests.contract import routes
from tests.contract.routes import Rows
from tests.naive import catalogue as naive
from tests.naive import multiclass as naive_multiclass
from tests.naive import ranking as naive_ranking
from tests.support.catalogue import is_fitted
from tests.support.checks import quietly
from tests.support.strategies import simulated

TASKS, WEIGHTINGS = ("binary", "multiclass"), ("plain", "weighted", "counts")
INTERVALS = {"confidence_level": 0.9, "n_resamples": 1000, "rng": 0}
ROWS = 120

REFUSED, NO_INTERVAL, BOUNDED, WIDER = "refused", "no interval", "bounded", "wider"


class Case(NamedTuple):
    """All that an exception may depend on, which leaves out the metric's name."""

    needs: str  # "cells", "sums" of a term for each row, "ranks", the "order" of the scores, or the "scores"
    multiclass: bool
    weighted: bool
    uses_risk: bool
    averaged: bool  # over the classes, with no multiclass formula of its own
    resampled: bool  # in memory
    analytic_by_class: bool  # each class has an interval with no replicates
    ranks_classes: bool  # it reads the order of a row's own scores


BOUNDED_STREAMS = routes.bounded_stream, routes.bounded_stream_by_group
STREAMS = routes.exact_stream, routes.stream_by_group, routes.stream_of_chosen_metrics, *BOUNDED_STREAMS
# The first row that fits decides.
EXCEPTIONS = [
    (routes.ROUTES, lambda c: c.multiclass and c.uses_risk, REFUSED),
    (
        [routes.confusion_counter, routes.confusion_counter_by_group],
        lambda c: c.needs != "cells" or c.uses_risk or (c.multiclass and c.ranks_classes),
        REFUSED,
    ),
    ([routes.threshold_counter], lambda c: c.needs != "cells" or c.multiclass, REFUSED),
    (BOUNDED_STREAMS, lambda c: c.needs == "scores", REFUSED),
    (BOUNDED_STREAMS, lambda c: c.needs in ("ranks", "order") and c.weighted, NO_INTERVAL),
    (BOUNDED_STREAMS, lambda c: c.needs in ("ranks", "order"), BOUNDED),
    ([routes.large_partitions], lambda c: c.multiclass and c.resampled and not c.analytic_by_class, NO_INTERVAL),
    # Summaries keep each class's scores apart, and so cannot tell how the classes vary together.
    ([*STREAMS, routes.large_partitions], lambda c: c.multiclass and c.needs != "cells" and c.averaged, WIDER),
]


def _needs(metric):
    if "tally" in metric.needs and metric.definition.kind != "probability":
        return "order"
    for name, needs in {"scores": {"tally"}, "ranks": {"pairs", "precision"}, "cells": {"cells"}}.items():
        if metric.needs & needs:
            return name
    return "sums"


@functools.cache
def sample(task, weighting):
    rng = np.random.default_rng(1)
    if task == "binary":
        y, scores = simulated(ROWS, seed=3, separation=1.5)
    else:
        y = rng.choice(3, ROWS, p=[0.45, 0.3, 0.25])
        scores = softmax(rng.normal(size=(ROWS, 3)) + 1.2 * np.eye(3)[y], axis=1)
    scores[-20:] = scores[:20]  # ties, within and across the classes
    whole = rng.integers(0, 4, ROWS)  # the naive references of a list take only whole weights
    return Rows(y, scores, whole * 1.0 if weighting == "weighted" else None, whole if weighting == "counts" else None)


def naive_value(metric, rows):
    weights = rows.counts if rows.sample_weight is None else rows.sample_weight
    parameters = dict(metric.parameters)
    if rows.scores.ndim > 1:
        return naive_multiclass.value(metric.name, rows.y, rows.scores, weights, **parameters)
    return naive.value(metric.name, naive_ranking.rows(rows.y, rows.scores, weights), routes.THRESHOLD, **parameters)


@functools.cache
def _naive(metric, task, weighting):
    return float(naive_value(metric, sample(task, weighting)))


@functools.cache
def _in_memory(metrics, task, weighting):
    metrics = [metric for metric in metrics if task == "binary" or not metric.definition.uses_risk]
    return quietly(routes.memory, sample(task, weighting), metrics, **INTERVALS)


def _by_exception(route, metrics, task, weighting):
    expected, found = _in_memory(tuple(metrics), task, weighting), defaultdict(list)
    for metric in metrics:
        definition, resampled = metric.definition, metric in expected and expected[metric].resampled
        facts = definition.uses_risk, definition.multiclass is None, resampled
        facts += ("tally" not in metric.needs or definition.interval.model is not None, definition.one_class_a_row)
        case = Case(_needs(metric), task == "multiclass", weighting == "weighted", *facts)
        found[next((what for where, fits, what in EXCEPTIONS if route in where and fits(case)), None)].append(metric)
    return found


def _evaluated(route, rows, metrics, **options):
    """Metrics that need the same share a call. One call for all would hide a route's own code behind its fallback."""
    found, calls = {}, defaultdict(list)
    for metric in metrics:
        calls[_needs(metric)].append(metric)
    for together in calls.values():
        found |= quietly(route, rows, together, **options)
    return found


def require_refused(route, rows, metrics, **options):
    for metric in metrics:
        with pytest.raises(ValueError, match=r"needs|neither exact nor bounded|two classes|one value for each row"):
            quietly(route, rows, [metric], **options)


def check_values(route, metrics, task, weighting):
    rows, by_exception, wrong = sample(task, weighting), _by_exception(route, metrics, task, weighting), {}
    require_refused(route, rows, by_exception.pop(REFUSED, []))
    for metric, found in _evaluated(route, rows, [m for some in by_exception.values() for m in some]).items():
        exact = _naive(metric, task, weighting)
        if route in BOUNDED_STREAMS and _needs(metric) in ("ranks", "order"):
            right = found.bounds[0] <= min(exact, found.value) <= max(exact, found.value) <= found.bounds[1]
        else:
            tolerance = 1e-8 if is_fitted(metric) else 1e-12  # a fit stops short of the last digits
            right = math.isclose(found.value, exact, rel_tol=tolerance, abs_tol=tolerance)
        if not right:
            wrong[str(metric)] = f"{found.value} within {found.bounds}, but is {exact}"
    assert not wrong, wrong


def _agrees(found, expected, exception):
    if not np.isfinite([found.low, found.high]).all():
        return False
    # Two runs of 1,000 replicates differ by about 3% of the width at each end, and more for a metric that jumps.
    width = expected.high - expected.low
    slack = 0.2 * width if expected.resampled else 1e-9 * max(1, abs(expected.value))
    if exception in (WIDER, BOUNDED):
        slack = slack if expected.resampled else 0.05 * width  # the classes' intervals lean their own ways
        holds = found.low <= expected.low + slack and found.high >= expected.high - slack
        return holds and (expected.resampled or found.high - found.low >= width - 1e-9)
    return np.allclose(found[1:4], expected[1:4], rtol=0, atol=slack)


def check_intervals(route, metrics, task, weighting):
    rows, by_exception, wrong = sample(task, weighting), _by_exception(route, metrics, task, weighting), {}
    expected = _in_memory(tuple(metrics), task, weighting)
    by_exception.pop(REFUSED, None)
    require_refused(route, rows, by_exception.pop(NO_INTERVAL, []), **INTERVALS)
    for exception, some in by_exception.items():
        for metric, found in _evaluated(route, rows, some, **INTERVALS).items():
            pair = found, expected[metric]
            if exception == WIDER and metric.definition.interval.model and expected[metric].resampled:
                # The classes have intervals of their own kind, which can reach less far up than the bootstrap's.
                pair = found, expected[metric]._replace(high=expected[metric].value)
            if expected[metric].resampled and not _agrees(*pair, exception):  # it may rest on a few rare replicates
                longer = INTERVALS | {"n_resamples": 30_000}
                pair = [quietly(one, rows, [metric], **longer)[metric] for one in (route, routes.memory)]
            if not _agrees(*pair, exception):
                wrong[str(metric)] = f"{pair[0][1:4]}, but in memory {pair[1][1:4]}"
    assert not wrong, wrong


def check_replicates(metrics, task, weighting, count=3):
    """Each replicate is the metric of the rows as they were drawn, which a user's function gets to see."""
    rows, draws, wrong = sample(task, weighting), [], {}
    # Clusters of one row keep alike rows from being pooled, so that every metric gets the same draws.
    options = {"n_resamples": count, "method": "percentile", "rng": 0, "cluster": np.arange(ROWS)}

    def watch(y_true, y_score, sample_weight):
        amounts = np.array(sample_weight, float)
        weights, counts = (None, amounts) if rows.sample_weight is None else (amounts, None)
        draws.append(Rows(np.array(y_true), np.array(y_score), weights, counts))
        return len(draws) - 1

    drawn = [draws[int(place)] for place in rows.call(rs.bootstrap, watch, **options).replicates]
    metrics = list(_in_memory(tuple(metrics), task, weighting))
    report = quietly(rows.call, rs.evaluate, metrics, confidence_level=0.9, **options)
    for i, draw in enumerate(drawn):
        for metric, alone in quietly(routes.memory, draw, metrics).items():
            if not np.isclose(report[metric].replicates[i], alone.value, 1e-7, 1e-9, equal_nan=True):
                wrong[str(metric)] = f"{report[metric].replicates[i]}, but is {alone.value}"
    assert not wrong, wrong


@contextlib.contextmanager
def registered(definition, reference):
    """Adds a metric to the catalogue, with a naive reference like those of `tests.naive.catalogue`, and gives it."""
    references = naive.AT_THRESHOLD if definition.kind == "threshold" else naive.OF_ROWS
    with (
        mock.patch.dict(catalogue.BY_NAME, {definition.name: definition}),
        mock.patch.dict(references, {definition.name: reference}),
    ):
        yield rs.metric(definition.name)
