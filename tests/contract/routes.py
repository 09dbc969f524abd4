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
from rocsweep.engines.partitioned import engine as partitioned
from rocsweep.engines.partitioned import rows as distinct
from rocsweep.engines.partitioned import spark as on_spark
from rocsweep.engines.torch import tensors as device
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


def groups(rows, metrics, **options):
    """The rows are the second group, interleaved with a first that has other labels."""
    both = rows.map(lambda column: column.repeat(2, axis=0))
    both.y[::2] = rows.y[::-1]
    return _found(both.call(rs.evaluate, metrics, by=np.arange(len(both.y)) % 2, **options), metrics, 1)


def _streamed(make, rows):
    """Two accumulators take batches. One is saved and loaded, and then they merge."""
    half = len(rows.y) // 2
    first, second = (fed(make(), 17, *rows.map(lambda c: c[part])) for part in (slice(half), slice(half, None)))  # noqa: B023
    return first.merge(rs.load(second.to_bytes()))


def exact_stream(rows, metrics, **options):
    return _found(_streamed(rs.ScoreAccumulator, rows).evaluate(metrics, **options), metrics)


def bounded_stream(rows, metrics, **options):
    accumulator = _streamed(lambda: rs.ScoreAccumulator(512 if rows.scores.ndim == 1 else 2200), rows)
    assert not accumulator.exact
    return _found(accumulator.evaluate(metrics, **options), metrics)


def confusion_counter(rows, metrics, **options):
    predicted = rows.scores.argmax(axis=1) if rows.scores.ndim > 1 else (rows.scores >= THRESHOLD).astype(int)
    return _found(_streamed(rs.ConfusionCounter, rows._replace(scores=predicted)).evaluate(metrics, **options), metrics)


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
    return _from_table(lambda table: duckdb.connect().from_arrow(table), rows, metrics, **options)


def spark(rows, metrics, **options):
    """It needs the fixture of the same name."""
    with mock.patch.object(partitioned, "MAX_JOINED_SCORES", 0), mock.patch.object(on_spark, "MAX_FETCHED_BYTES", 0):
        return _from_table(
            lambda table: SparkSession.active().createDataFrame(table).repartition(2), rows, metrics, **options
        )


def tensors(rows, metrics, **options):
    with mock.patch.object(device, "MIN_ROWS", 1):
        return memory(rows.map(lambda column: torch.as_tensor(column).as_subclass(Pretend)), metrics, **options)


ROUTES = [memory, groups, exact_stream, bounded_stream, confusion_counter, threshold_counter]
ROUTES += [partitions, large_partitions, lazy_table, spark, tensors]
