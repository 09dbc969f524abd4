"""Partitions as a Dask graph. It is a plain dictionary, since a shuffle has too many tasks for `dask.delayed`."""

import uuid
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask.base
import dask.local
import dask.threaded

from rocsweep.engines.partitioned.partitions import Item, Partitions, Result
from rocsweep.subnormals import keep_subnormals

FAN_IN = 16
# Each piece in transit is a task. Past this many, the pieces travel in stages.
MAX_PIECES = 40_000
FAN_OUT = 32


class Graph:
    def __init__(self, tasks: dict[Any, Any] | None = None) -> None:
        self.tasks, self._token = dict(tasks or {}), uuid.uuid4().hex

    def add(self, function: Callable[..., Any], *inputs: Any, **constants: Any) -> Any:
        """The key of a task that is called with the results of `inputs`. Dask does not look inside `constants`."""
        key = f"rocsweep_{function.__name__.strip('_')}-{self._token}", len(self.tasks)
        self.tasks[key] = partial(function, **constants), *inputs
        return key

    def constant(self, value: Any) -> Any:
        """For a value that is large or that many tasks need, so that it is sent once."""
        return self.add(_constant, value=value)


class DaskPartitions(Partitions[Item]):
    """On whichever scheduler or client Dask is set to use."""

    def __init__(self, graph: Graph, keys: list[Any]) -> None:
        self._graph, self._keys, self.count = graph, keys, len(keys)
        self._get = dask.base.get_scheduler() or dask.threaded.get  # type: ignore[no-untyped-call]
        self.in_this_process = self._get in (dask.threaded.get, dask.local.get_sync)

    def map(self, task: Callable[[Item, Any], Result], each: Sequence[Any] | None = None) -> Partitions[Result]:
        graph = Graph(self._graph.tasks)
        shared, pairs = graph.constant(task), zip(self._keys, each or range(self.count), strict=True)
        return DaskPartitions(graph, [graph.add(_map, shared, key, argument=own) for key, own in pairs])

    def shuffle(self, count: int, combine: Callable[[list[Result]], Result]) -> Partitions[Result]:
        graph = Graph(self._graph.tasks)
        return DaskPartitions(graph, _shuffled(graph, self._keys, count, combine))

    def persist(self) -> Partitions[Item]:
        graph = Graph()
        if hasattr(getattr(self._get, "__self__", None), "futures_of"):  # a client
            return DaskPartitions(graph, self._get(self._graph.tasks, self._keys, sync=False))
        return DaskPartitions(graph, [graph.constant(item) for item in self.collect()])

    def collect(self) -> list[Item]:
        return list(self._get(self._graph.tasks, self._keys))

    def reduce(self, combine: Callable[[list[Item]], Item]) -> Item:
        graph, keys = Graph(self._graph.tasks), self._keys
        while len(keys) > 1:
            keys = [graph.add(_combine, keys[i : i + FAN_IN], combine=combine) for i in range(0, len(keys), FAN_IN)]
        return DaskPartitions[Item](graph, keys).collect()[0]


def _shuffled(graph: Graph, lists: list[Any], count: int, combine: Callable[..., Any]) -> list[Any]:
    fan, keys = count if count * len(lists) <= MAX_PIECES else min(count, FAN_OUT), []
    for number in range(fan):
        first, end = number * count // fan, (number + 1) * count // fan
        if end - first == 1:
            keys.append(graph.add(_combine, [graph.add(_take, key, at=first) for key in lists], combine=combine))
            continue
        runs = [graph.add(_take, key, at=slice(first, end)) for key in lists]
        joined = [graph.add(_combine_each, runs[i : i + fan], combine=combine) for i in range(0, len(runs), fan)]
        keys += _shuffled(graph, joined, end - first, combine)
    return keys


def _constant(value: Any) -> Any:
    return value


def _take(pieces: list[Any], at: int | slice) -> Any:
    return pieces[at]


@keep_subnormals
def _map(task: Callable[..., Any], item: Any, argument: Any) -> Any:
    return task(item, argument)


@keep_subnormals
def _combine(items: list[Any], combine: Callable[..., Any]) -> Any:
    return combine(items)


def _combine_each(lists: list[list[Any]], combine: Callable[..., Any]) -> list[Any]:
    return [_combine(list(pieces), combine) for pieces in zip(*lists, strict=True)]
