"""Line up Dask arguments, by position, into partitions that hold the same rows of each."""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from dask.core import flatten

from rocsweep.data.column import Column
from rocsweep.data.containers import is_dask, library_of, read
from rocsweep.engines.partitioned.dask_graph import DaskPartitions, Graph
from rocsweep.engines.partitioned.partitions import ChangedError, Partitions

# Dask's names for the steps of a data frame's shuffle or join, after which the order of the rows is not defined.
_REORDERS = re.compile(r"((disk|simple|task)shuffle|shuffle-barrier|broadcastjoin)-")


class _Source(NamedTuple):
    """Some of the arguments, as tasks that each give a dictionary of their next rows."""

    names: list[str]
    keys: list[Any]
    lengths: list[int] | None


def alignments(given: Mapping[str, Any]) -> Iterator[Partitions[dict[str, Any]]]:
    """Ways to line them up. The first spares a pass to count the rows, and raises `ChangedError` if it does not fit."""
    collections = {name: _collection(data, name) for name, data in given.items() if is_dask(data)}
    local = {
        name: data if getattr(data, "ndim", 1) > 1 else read(data, name, allow_missing=True)
        for name, data in given.items()
        if name not in collections
    }
    shuffled = _require_one_order({name: _shuffles(collections.get(name)) for name in given})
    for trusting in (True, False):
        graph = Graph()
        pieces = _aligned(graph, _sources(graph, collections, trusting, shuffled), local, trusting)
        yield DaskPartitions(graph, [graph.add(_joined, keys) for keys in pieces])


def _collection(data: Any, name: str) -> Any:
    data = data.data if library_of(data) == "xarray" and hasattr(type(data), "ndim") else data
    if not (hasattr(type(data), "rechunk") or _is_frame(data)):
        raise TypeError(f"{name} must be a Dask array, series or data frame, but is a {type(data).__name__}.")
    return data


def _is_frame(data: Any) -> bool:
    return hasattr(type(data), "divisions") and hasattr(type(data), "map_partitions")


def _shuffles(data: Any) -> set[str]:
    if data is None:
        return set()
    tasks = (data.expr.lower_completely() if _is_frame(data) else data).__dask_graph__()
    names = {key[0] if isinstance(key, tuple) else key for key in tasks}
    return {name for name in names if isinstance(name, str) and _REORDERS.match(name)}


def _require_one_order(shuffles: dict[str, set[str]]) -> bool:
    """Whether the arguments come from shuffles, which must then be the very same tasks."""
    (first, own), *others = shuffles.items()
    for name, theirs in others:
        if theirs != own:
            raise ValueError(
                f"{first} and {name} are matched by position, but do not come from one run of the same shuffle, merge, "
                "set_index or sort_values, and each run may order the rows differently. Pass series of one data "
                "frame, without .values, or call .persist() on the whole frame before you take its columns."
            )
    return bool(own)


def _joined(pieces: list[dict[str, Any]]) -> dict[str, Any]:
    given = {name: data for piece in pieces for name, data in piece.items()}
    _length(given)
    return given


def _length(piece: dict[str, Any]) -> int:
    lengths = set(map(len, piece.values()))
    if len(lengths) > 1:
        raise ChangedError
    return lengths.pop()


def _named(*pieces: Any, names: list[str]) -> dict[str, Any]:
    return dict(zip(names, pieces, strict=True))


def _rows(piece: dict[str, Any], rows: slice, length: int) -> dict[str, Any]:
    if _length(piece) != length:
        raise ChangedError
    return {name: _sliced(data, rows) for name, data in piece.items()}


def _sliced(data: Any, rows: Any) -> Any:
    return data.take(rows) if isinstance(data, Column) else getattr(data, "iloc", data)[rows]


def _array_source(graph: Graph, name: str, array: Any) -> _Source:
    if not array.ndim:
        raise ValueError(f"{name} must hold one value or one row of values for each row, but has no axes.")
    if array.npartitions > array.numblocks[0]:
        array = array.rechunk(dict.fromkeys(range(1, array.ndim), -1))
    graph.tasks.update(array.__dask_graph__())
    keys = [graph.add(_named, key, names=[name]) for key in flatten(array.__dask_keys__())]  # type: ignore[no-untyped-call]
    return _Source([name], keys, None if np.isnan(array.shape[0]) else list(array.chunks[0]))


def _frame_source(graph: Graph, frames: dict[str, Any], shuffled: bool) -> _Source:
    """Dask's optimizer would give each column a shuffle of its own, so shuffled ones are run as they were written."""
    from dask import dataframe

    options = {"meta": (None, object), "enforce_metadata": False, "align_dataframes": False, "names": list(frames)}
    joint = dataframe.map_partitions(_named, *frames.values(), **options).expr  # type: ignore[no-untyped-call]
    planned = (joint if shuffled else joint.simplify()).lower_completely()
    graph.tasks.update(planned.__dask_graph__())
    return _Source(list(frames), planned.__dask_keys__(), None)


def _sources(graph: Graph, collections: dict[str, Any], trusting: bool, shuffled: bool) -> list[_Source]:
    sources, frames = [], dict[Any, dict[str, Any]]()
    for name, data in collections.items():
        if _is_frame(data):
            frames.setdefault(data.npartitions if trusting else name, {})[name] = data
        else:
            sources.append(_array_source(graph, name, data))
    return sources + [_frame_source(graph, together, shuffled) for together in frames.values()]


def _aligned(graph: Graph, sources: list[_Source], local: dict[str, Any], trusting: bool) -> list[list[Any]]:
    """For each partition, the keys of the dictionaries that hold its rows."""
    known = {tuple(source.lengths) for source in sources if source.lengths is not None}
    if trusting and not local and len(known) <= 1 and len({len(source.keys) for source in sources}) == 1:
        return [list(keys) for keys in zip(*(source.keys for source in sources), strict=True)]
    unknown = [graph.add(_length, key) for source in sources if source.lengths is None for key in source.keys]
    counted = iter(DaskPartitions[int](graph, unknown).collect())
    ends = [np.cumsum(source.lengths or [next(counted) for _ in source.keys]) for source in sources]
    totals = {source.names[0]: int(end[-1]) for source, end in zip(sources, ends, strict=True)}
    totals |= {name: len(column) for name, column in local.items()}
    if len(set(totals.values())) > 1:
        found = " and ".join(f"{rows:,} in {name}" for name, rows in totals.items())
        raise ValueError(
            f"The arguments must have the same length, but have rows: {found}. Rows are matched by position."
        )
    partitions = []
    for start, stop in itertools.pairwise([0, *sorted({int(e) for end in ends for e in end if e} or {0})]):
        keys = [graph.constant({name: _sliced(data, slice(start, stop)) for name, data in local.items()})]
        for source, end in zip(sources, ends, strict=True):
            i = int(end.searchsorted(stop))
            first = int(end[i - 1]) if i else 0
            rows = slice(start - first, stop - first)
            keys.append(graph.add(_rows, source.keys[i], rows=rows, length=int(end[i]) - first))
        partitions.append(keys)
    return partitions
