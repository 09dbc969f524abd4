"""Partitions on Spark. Items travel pickled, in the rows of a DataFrame, and tasks run through `mapInArrow`."""

import contextlib
import itertools
import pickle
import threading
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import pyarrow
from pyspark import TaskContext, cloudpickle
from pyspark.sql import functions

from rocsweep.data.tables import UnreadColumns
from rocsweep.engines.partitioned.partitions import ChangedError, Item, ListPartitions, Partitions, Result
from rocsweep.subnormals import keep_subnormals

FAN_IN = 16
# Columns up to this size are fetched from a Spark on this machine, and a 32nd of it from a cluster. Each further job
# would cost more than that.
MAX_FETCHED_BYTES = 1 << 28
ITEM_BYTES = 1 << 25  # a Spark partition is cut into items of about this size
_CHUNK_BYTES = 1 << 20  # of one row, so that the JVM never needs a large buffer
_SCHEMA = "item long, origin long, chunk long, data binary"


class _Failure(NamedTuple):
    """An error in the data. It travels as an item, so that Spark neither repeats the task nor buries the message."""

    error: Exception


def alignments(given: Mapping[str, UnreadColumns]) -> Iterator[Partitions[dict[str, Any]]]:
    """The table is read once, and its columns are cached."""
    table = next(iter(given.values())).table
    names = list(dict.fromkeys(name for own in given.values() for name in own.names))
    chosen = table.select([_column(table, name).alias(f"c{i}") for i, name in enumerate(names)])
    cached = _Cached(chosen.mapInArrow(partial(_cut, uuid.uuid4()), _SCHEMA))
    sizes = cached.frame.select("item", functions.length("data")).collect()
    if not (keys := sorted({key for key, _ in sizes})):
        raise ValueError("y_true must have at least one row, but is empty.")
    first = partial(_arguments, {key: i for i, key in enumerate(keys)}, names, {n: c.names for n, c in given.items()})
    is_local = table.sparkSession.conf.get("spark.master", "").startswith("local")
    if sum(size for _, size in sizes) > (MAX_FETCHED_BYTES if is_local else MAX_FETCHED_BYTES >> 5):
        yield SparkPartitions(len(keys), cached.frame, first, (), cached)
        return
    step = max(len(keys) * ITEM_BYTES // sum(size for _, size in sizes), 1)  # so that the driver's JVM holds little
    each = (cached.frame.where(cached.frame.item.isin(keys[i : i + step])).toArrow() for i in range(0, len(keys), step))
    rows = sorted(_rows(batch for part in each for batch in part.to_batches()), key=lambda row: row[:3])
    found = [first(*item) for item in _decoded(rows)]
    if [number for number, _ in found] != list(range(len(keys))) or any(isinstance(one, _Failure) for _, one in found):
        raise ChangedError
    yield ListPartitions([item for _, item in found])


def _column(table: Any, name: str) -> Any:
    column = functions.col("`" + name.replace("`", "``") + "`")
    if type(table.schema[name].dataType).__name__ != "VectorUDT":
        return column
    from pyspark.ml.functions import vector_to_array

    return functions.when(column.isNotNull(), vector_to_array(column))


def _cut(_token: uuid.UUID, batches: Iterable[Any]) -> Iterator[Any]:
    """The token keeps Spark from taking an earlier call's cache for this one's."""
    context: Any = TaskContext.get()
    keys, held, size = itertools.count(context.partitionId() << 32), list[Any](), 0
    for batch in itertools.chain(batches, [None]):
        if batch is not None:
            held, size = [*held, batch], size + batch.nbytes
        if held and (batch is None or size >= ITEM_BYTES):
            yield from _encoded(next(keys), 0, pyarrow.Table.from_batches(held).combine_chunks())
            held, size = [], 0


def _arguments(
    numbers: dict[int, int], names: list[str], wanted: dict[str, tuple[str, ...]], key: int, values: list[Any]
) -> tuple[int, Any]:
    if key not in numbers:  # the cache was lost, and the table read again
        return 0, _Failure(ChangedError())
    table = values[0].rename_columns(names)
    return numbers[key], {name: table.select(own) if len(own) > 1 else table[own[0]] for name, own in wanted.items()}


class _Cached:
    def __init__(self, frame: Any) -> None:
        self.frame = frame.persist()
        # On a thread of its own, since garbage may be collected in the middle of another call to the JVM.
        weakref.finalize(self, threading.Thread(target=_release, args=[self.frame], daemon=True).start).atexit = False


def _release(frame: Any) -> None:
    with contextlib.suppress(Exception):  # the session has ended, and its cache with it
        frame.unpersist()


@dataclass(frozen=True, eq=False)
class SparkPartitions(Partitions[Item]):
    count: int
    frame: Any
    load: Callable[[int, list[Any]], tuple[int, Any]]  # an item and its number, from the values under one key
    tasks: tuple[tuple[Callable[..., Any], Sequence[Any] | None], ...]
    cached: _Cached

    def map(self, task: Callable[[Item, Any], Result], each: Sequence[Any] | None = None) -> Partitions[Result]:
        return SparkPartitions(self.count, self.frame, self.load, (*self.tasks, (task, each)), self.cached)

    def _sent(self, route: Callable[[int, Any], Iterable[tuple[int, Any]]]) -> Any:
        """The frame of what `route` makes of each item: values, each under a key."""
        return self.frame.mapInArrow(partial(_run, self.load, self.tasks, route), _SCHEMA)

    def _exchanged(self, route: Callable[..., Any], count: int, combine: Callable[..., Any]) -> "SparkPartitions[Any]":
        frame = self._sent(route).repartition(count, "item").sortWithinPartitions("item", "origin", "chunk")
        return SparkPartitions(count, frame, partial(_combined, combine), (), self.cached)

    def shuffle(self, count: int, combine: Callable[[list[Result]], Result]) -> Partitions[Result]:
        return self._exchanged(_each_piece, count, combine)

    def persist(self) -> Partitions[Item]:
        cached = _Cached(self._sent(_in_place))
        cached.parent = self.cached  # type: ignore[attr-defined]
        return replace(self, frame=cached.frame, load=_only, tasks=(), cached=cached)

    def collect(self) -> list[Item]:
        rows = sorted(self._sent(_in_place).collect(), key=lambda row: row[:3])
        found = [(number, value) for number, values in _decoded(rows) for value in values]
        for _, value in found:
            if isinstance(value, _Failure):
                raise value.error
        if [number for number, _ in found] != list(range(self.count)):
            raise ChangedError
        return [value for _, value in found]

    def reduce(self, combine: Callable[[list[Item]], Item]) -> Item:
        if self.count <= FAN_IN:
            return combine(self.collect())
        return self._exchanged(partial(_with_neighbours, FAN_IN), -(-self.count // FAN_IN), combine).reduce(combine)  # type: ignore[no-any-return]


def _in_place(number: int, item: Any) -> list[tuple[int, Any]]:
    return [(number, item)]


def _with_neighbours(fan_in: int, number: int, item: Any) -> list[tuple[int, Any]]:
    return [(number // fan_in, item)]


def _each_piece(_number: int, pieces: Any) -> Iterable[tuple[int, Any]]:
    return enumerate([pieces] if isinstance(pieces, _Failure) else pieces)


def _only(key: int, values: list[Any]) -> tuple[int, Any]:
    return key, values[0]


def _combined(combine: Callable[..., Any], key: int, values: list[Any]) -> tuple[int, Any]:
    failures = [value for value in values if isinstance(value, _Failure)]
    return key, failures[0] if failures else _attempt(combine, values)


@keep_subnormals
def _attempt(task: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return task(*arguments)
    except (ValueError, TypeError) as error:
        return _Failure(error)


def _rows(batches: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        *keys, data = batch.columns
        yield from zip(*(key.to_pylist() for key in keys), (one.as_buffer() for one in data), strict=True)


def _run(load: Any, tasks: Any, route: Any, batches: Iterable[Any]) -> Iterator[Any]:
    for number, item in itertools.starmap(load, _decoded(_rows(batches))):
        for task, each in tasks:
            item = (
                item if isinstance(item, _Failure) else _attempt(task, item, number if each is None else each[number])
            )
        for key, value in route(number, item):
            yield from _encoded(key, number, value)


def _encoded(key: int, origin: int, value: Any) -> Iterator[Any]:
    data = cloudpickle.dumps(value)  # type: ignore[no-untyped-call]
    for chunk, start in enumerate(range(0, len(data), _CHUNK_BYTES)):
        row = {"item": [key], "origin": [origin], "chunk": [chunk], "data": [data[start : start + _CHUNK_BYTES]]}
        yield pyarrow.RecordBatch.from_pydict(row)


def _decoded(rows: Iterable[Sequence[Any]]) -> Iterator[tuple[int, list[Any]]]:
    """The values under each key, from rows in order. They are only ever what `_encoded` wrote in the same job."""
    for key, own in itertools.groupby(rows, lambda row: row[0]):
        by_origin = itertools.groupby(own, lambda row: row[1])
        yield key, [pickle.loads(b"".join(row[3] for row in chunks)) for _, chunks in by_origin]
