"""Line up the arguments, by position, into partitions that hold the same rows of each."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rocsweep.arrays import Data
from rocsweep.data.column import Column
from rocsweep.data.containers import read
from rocsweep.engines.partitioned.graph import Graph, Key
from rocsweep.streaming.batches import read_columns

Result = TypeVar("Result")


class Partition(NamedTuple):
    columns: dict[str, Column]
    dropped: int


class Misaligned(Exception):
    """Partitions of unknown lengths were taken to match, and do not."""


class _Source(NamedTuple):
    """Some of the arguments, as tasks that each give a dictionary of their next rows."""

    names: list[str]
    keys: list[Key]
    lengths: list[int] | None


def over_partitions(work: Callable[[Graph, list[Key]], Result], given: dict[str, Data], missing: str) -> Result:
    """The result of `work`, which gets a graph and the key of each `Partition` in it."""

    def attempt(trusting: bool) -> Result:
        graph = Graph()
        pieces = _aligned(graph, given, trusting)
        return work(
            graph, [graph.add(_read, p, names=list(given), missing=missing, number=i) for i, p in enumerate(pieces)]
        )

    try:
        return attempt(trusting=True)  # counting the rows first would cost a pass over the data
    except Misaligned:
        return attempt(trusting=False)


def _read(pieces: list[dict[str, Data]], names: list[str], missing: str, number: int) -> Partition:
    given = dict.fromkeys(names) | {name: data for piece in pieces for name, data in piece.items()}
    _length({name: data for name, data in given.items() if data is not None})
    try:
        return Partition(*read_columns(given, missing))
    except (ValueError, TypeError) as error:
        raise type(error)(f"In partition {number}: {error}") from None


def _length(piece: dict[str, Data]) -> int:
    lengths = set(map(len, piece.values()))
    if len(lengths) > 1:
        raise Misaligned
    return lengths.pop()


def _named(*pieces: Data, names: list[str]) -> dict[str, Data]:
    return dict(zip(names, pieces, strict=True))


def _rows(piece: dict[str, Data], rows: slice) -> dict[str, Data]:
    return {name: (data.iloc if hasattr(data, "iloc") else data)[rows] for name, data in piece.items()}


def _array_source(graph: Graph, name: str, array: Any) -> _Source:
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must hold one value or one row of values for each row, but has shape {array.shape}.")
    blocks = (array if array.ndim == 1 else array.rechunk({1: -1})).to_delayed(optimize_graph=False).ravel()
    keys = [graph.add(_named, key, names=[name]) for key in graph.include(blocks)]
    return _Source([name], keys, None if np.isnan(array.shape[0]) else list(array.chunks[0]))


def _frame_source(graph: Graph, frames: dict[str, Any]) -> _Source:
    """Columns are planned as one query: planned apart, those of a shuffled frame might differ in their order."""
    from dask import dataframe

    options = {"meta": (None, object), "enforce_metadata": False, "align_dataframes": False, "names": list(frames)}
    joint = dataframe.map_partitions(_named, *frames.values(), **options)  # type: ignore[no-untyped-call]
    return _Source(list(frames), graph.include(joint.to_delayed()), None)


def _sources(graph: Graph, collections: dict[str, Any], trusting: bool) -> list[_Source]:
    sources, frames = [], dict[Any, dict[str, Any]]()
    for name, data in collections.items():
        if hasattr(data, "chunks") and hasattr(data, "rechunk"):
            sources.append(_array_source(graph, name, data))
        elif hasattr(data, "divisions") and hasattr(data, "map_partitions"):
            frames.setdefault(data.npartitions if trusting else _rows_of(data), {})[name] = data
        else:
            raise TypeError(f"{name} must be a Dask array, series or data frame, but is a {type(data).__name__}.")
    return sources + [_frame_source(graph, together) for together in frames.values()]


def _rows_of(frame: Any) -> tuple[int, ...]:
    return tuple(frame.map_partitions(len).compute())


def _aligned(graph: Graph, given: dict[str, Data], trusting: bool) -> list[list[Key]]:
    """For each partition, the keys of the dictionaries that hold its rows."""
    collections = {name: data for name, data in given.items() if hasattr(type(data), "__dask_graph__")}
    local = {
        n: read(data, n, allow_missing=True) for n, data in given.items() if data is not None and n not in collections
    }
    sources = _sources(graph, collections, trusting)
    known = {tuple(source.lengths) for source in sources if source.lengths is not None}
    if trusting and not local and len(known) <= 1 and len({len(source.keys) for source in sources}) == 1:
        return [list(keys) for keys in zip(*(source.keys for source in sources), strict=True)]
    ends = [np.cumsum(s.lengths or graph.compute([graph.add(_length, key) for key in s.keys])) for s in sources]
    totals = {s.names[0]: int(end[-1]) for s, end in zip(sources, ends, strict=True)} | {
        n: len(c) for n, c in local.items()
    }
    if len(set(totals.values())) > 1:
        found = " and ".join(f"{rows:,} in {name}" for name, rows in totals.items())
        raise ValueError(
            f"The arguments must have the same length, but have rows: {found}. Rows are matched by position."
        )
    partitions = []
    for start, stop in itertools.pairwise([0, *sorted({int(e) for end in ends for e in end if e} or {0})]):
        rows: Any = slice(start, stop)
        keys = [graph.constant({name: column.take(rows) for name, column in local.items()})]
        for source, end in zip(sources, ends, strict=True):
            i = int(end.searchsorted(stop))
            first = int(end[i - 1]) if i else 0
            keys.append(graph.add(_rows, source.keys[i], rows=slice(start - first, stop - first)))
        partitions.append(keys)
    return partitions
