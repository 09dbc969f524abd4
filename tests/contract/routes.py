"""Every way to get a report. A route takes rows, metrics and options, and gives a `Found` for each metric."""

from typing import NamedTuple
from unittest import mock

import dask
import dask.array as da
import duckdb
import numpy as np
import pyarrow as pa
import torch
from pyspark.sql import SparkSession

import rocsweep as rs
from rocsweep.data import lazy_tables
from rocsweep.engines.partitioned import engine as partitioned
from rocsweep.engines.partitioned import rows as distinct
from rocsweep.engines.partitioned import spark as on_spark
from rocsweep.engines.torch import tensors as device
from rocsweep.streaming import tables
from tests.gpu.pretend import Pretend
from tests.streaming.reports import fed

THRESHOLD = 0.5


class Rows(NamedTuple):
    y: np.ndarray
    scores: np.ndarray
    sample_weight: np.ndarray | None = None
    counts: np.ndarray | None = None

    def map(self, function):
        return Rows(*(None if column is None else function(column) for column in self))

    def call(self, function, *arguments, **options):
        weighting = {"sample_weight": self.sample_weight, "counts": self.counts}
        return function(self.y, self.scores, *arguments, **weighting, **options)


class Found(NamedTuple):
    value: float
    low: float
    high: float
    std_error: float
    resampled: bool
    bounds: tuple | None

    @classmethod
    def of(cls, estimate, at=()):
        figures = (estimate.value, estimate.low, estimate.high, estimate.std_error)
        resampled = "bootstrap" in str(estimate.method)
        return cls(*(np.array(figure, float)[at] for figure in figures), resampled, estimate.bounds)


def _found(report, metrics, at=()):
    return {metric: Found.of(report[metric], at) for metric in metrics}


def memory(rows, metrics, **options):
    return _found(rows.call(rs.evaluate, metrics, **options), metrics)


def _in_two_groups(rows):
    """The rows are the second group, interleaved with a first that has other labels."""
    both = rows.map(lambda column: column.repeat(2, axis=0))
    both.y[::2] = rows.y[::-1]
    return both, np.arange(len(both.y)) % 2


def groups(rows, metrics, **options):
    both, by = _in_two_groups(rows)
    return _found(both.call(rs.evaluate, metrics, by=by, **options), metrics, 1)


def _streamed(make, rows, by=None):
    """Two accumulators take batches. One is saved and loaded, and then they merge."""
    half, columns = len(rows.y) // 2, (*rows, by)
    first, second = (
        fed(make(), 17, *(None if column is None else column[part] for column in columns))
        for part in (slice(half), slice(half, None))
    )
    return first.merge(rs.load(second.to_bytes()))


def stream_by_group(rows, metrics, **options):
    return _found(_streamed(rs.ScoreAccumulator, *_in_two_groups(rows)).evaluate(metrics, **options), metrics, 1)


def stream_of_chosen_metrics(rows, metrics, **options):
    return _found(_streamed(lambda: rs.ScoreAccumulator(metrics=metrics), rows).evaluate(**options), metrics)


def bounded_stream_by_group(rows, metrics, **options):
    budget = 2600 if rows.scores.ndim == 1 else 10_400
    accumulator = _streamed(lambda: rs.ScoreAccumulator(budget), *_in_two_groups(rows))
    assert not accumulator.exact
    return _found(accumulator.select([1]).evaluate(metrics, pooled=True, **options), metrics)


def exact_stream(rows, metrics, **options):
    return _found(_streamed(rs.ScoreAccumulator, rows).evaluate(metrics, **options), metrics)


def bounded_stream(rows, metrics, **options):
    accumulator = _streamed(lambda: rs.ScoreAccumulator(512 if rows.scores.ndim == 1 else 2200), rows)
    assert not accumulator.exact
    return _found(accumulator.evaluate(metrics, **options), metrics)


def _predicted(rows):
    scores = rows.scores
    return rows._replace(scores=scores.argmax(axis=1) if scores.ndim > 1 else (scores >= THRESHOLD).astype(int))


def confusion_counter(rows, metrics, **options):
    return _found(_streamed(rs.ConfusionCounter, _predicted(rows)).evaluate(metrics, **options), metrics)


def confusion_counter_by_group(rows, metrics, **options):
    counter = _streamed(rs.ConfusionCounter, *_in_two_groups(_predicted(rows)))
    return _found(counter.evaluate(metrics, **options), metrics, 1)


def threshold_counter(rows, metrics, **options):
    counter = _streamed(lambda: rs.ThresholdCounter([0.7, THRESHOLD, 0.2]), rows)
    return _found(counter.evaluate(metrics, **options), metrics, 1)


def partitions(rows, metrics, **options):
    with dask.config.set(scheduler="synchronous"), mock.patch.object(partitioned, "MAX_JOINED_SCORES", 0):
        return memory(rows.map(lambda column: da.from_array(column, (50, -1)[: column.ndim])), metrics, **options)


def large_partitions(rows, metrics, **options):
    """As if there were too many rows to bring to the client."""
    with mock.patch.object(distinct, "MAX_ROWS", 0):
        return partitions(rows, metrics, **options)


def _from_table(make, rows, metrics, **options):
    columns = {name: column.tolist() for name, column in rows._asdict().items() if column is not None}
    names = Rows(*(name if name in columns else None for name in rows._fields))
    return memory(names, metrics, data=make(pa.table(columns)), **options)


def lazy_table(rows, metrics, **options):
    with mock.patch.object(tables, "MAX_HELD_BYTES", 0), mock.patch.object(lazy_tables, "BATCH_ROWS", 50):
        return _from_table(lambda table: duckdb.connect().from_arrow(table), rows, metrics, **options)


def spark(rows, metrics, **options):
    """It needs the fixture of the same name. Intervals and classes would take hundreds of jobs, so they are fetched."""
    fetched = on_spark.MAX_FETCHED_BYTES if "confidence_level" in options or rows.scores.ndim > 1 else 0
    with (
        mock.patch.object(partitioned, "MAX_JOINED_SCORES", 0),
        mock.patch.object(on_spark, "MAX_FETCHED_BYTES", fetched),
    ):
        return _from_table(
            lambda table: SparkSession.active().createDataFrame(table).repartition(2), rows, metrics, **options
        )


def tensors(rows, metrics, **options):
    with mock.patch.object(device, "MIN_ROWS", 1):
        return memory(rows.map(lambda column: torch.as_tensor(column).as_subclass(Pretend)), metrics, **options)


ROUTES = [memory, groups, exact_stream, bounded_stream, confusion_counter, threshold_counter]
ROUTES += [stream_by_group, stream_of_chosen_metrics, bounded_stream_by_group, confusion_counter_by_group]
ROUTES += [partitions, large_partitions, lazy_table, spark, tensors]
