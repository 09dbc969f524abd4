"""The arguments of one partition as columns: joined with others, or hashed."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Ints
from rocsweep.data.column import Column, is_increasing, listed, plain
from rocsweep.data.factorize import look_up
from rocsweep.data.schema import converted
from rocsweep.data.targets import places_of, require_one_type
from rocsweep.kernels.fingerprint import mix_column

Columns: TypeAlias = dict[str, Column]
# The columns that number a row's sample and its position, for data of several dimensions.
SAMPLE, POSITION = "sample", "position"


def row_count(columns: Mapping[str, Column]) -> int:
    return len(next(iter(columns.values()), ()))


def taken(columns: Columns, rows: Array) -> Columns:
    """Without the categories that these rows lack, which may be millions."""
    return {name: _trimmed(column.take(rows)) for name, column in columns.items()}


def _trimmed(column: Column) -> Column:
    if column.categories is None or column.ordered:
        return column
    used, codes = np.unique(column.values, return_inverse=True)
    return replace(column, values=codes.reshape(column.values.shape), categories=column.categories[used])


def concatenated(parts: Sequence[Columns]) -> Columns:
    """The rows of all. None has missing values."""
    parts = [part for part in parts if row_count(part)]
    if len(parts) <= 1:
        return parts[0] if parts else {}
    return {name: _concatenated([part[name] for part in parts]) for name in parts[0]}


def _concatenated(parts: list[Column]) -> Column:
    name, parts = parts[0].name, _in_one_order(parts)
    first, *others = (part.take(np.arange(1)).decoded().ravel().tolist() for part in parts)
    for other in others:
        require_one_type(first, other, (name, "its other partitions"))
        if len(other) != len(first):
            raise ValueError(f"{name} must have the same columns throughout, but has {len(first)} and {len(other)}.")
    half = parts[0].half if len({part.half for part in parts}) == 1 else None
    if parts[0].ordered or all(part.categories is None for part in parts):
        dtype = np.result_type(*{part.values.dtype for part in parts})
        return replace(
            parts[0], values=_stacked([converted(part.values, dtype) for part in parts]), missing=None, half=half
        )
    parts = [_trimmed(_as_categories(part)) if part.categories is None else part for part in parts]
    own: list[Any] = [part.categories for part in parts]
    every = np.concatenate(own)
    kept, places = np.unique(places_of(every.tolist(), every.tolist()), return_inverse=True)
    tables = np.split(places.astype(np.int32), np.cumsum([len(one) for one in own])[:-1])
    codes = [look_up(table, p.values.ravel()).reshape(p.values.shape) for table, p in zip(tables, parts, strict=True)]
    return Column(name, _stacked(codes), every[kept], headers=parts[0].headers)


def _as_categories(column: Column) -> Column:
    categories, codes = np.unique(column.values, return_inverse=True)
    return replace(column, values=codes, categories=categories.astype(object))


def _stacked(arrays: list[Array]) -> Array:
    ends = np.cumsum([len(array) for array in arrays])
    whole = np.empty((ends[-1], *arrays[0].shape[1:]), arrays[0].dtype)
    pieces = np.split(whole, ends[:-1])
    threads.run(lambda i: np.copyto(pieces[i], arrays[i]), range(len(arrays)), rows=whole.size)
    return whole


def _in_one_order(parts: list[Column]) -> list[Column]:
    orders: list[Any] = [part.categories if part.ordered else None for part in parts]
    if all(order is not None and np.array_equal(order, orders[0]) for order in orders):
        return parts
    if declared := [order for order in orders if order is not None and not is_increasing(order)]:
        raise ValueError(
            f"{parts[0].name} must order its categories alike in every partition, but only some have "
            f"{listed(declared[0])}. Give them one dtype."
        )
    return [part.unordered() for part in parts]


def fingerprint(columns: Columns) -> int:
    """It tells which values share a row, but not the order of the rows, which a shuffle is free to change."""
    return sum(int(hashes.sum()) for hashes in _hashed_blocks(columns)) % 2**64


def row_hashes(columns: Columns) -> Ints:
    return np.concatenate([*_hashed_blocks(columns)])


def _hashed_blocks(columns: Columns) -> Iterator[Ints]:
    columns = {name: column for name, column in columns.items() if name not in (SAMPLE, POSITION)}
    labels = {name: _label_hashes(c.categories) for name, c in columns.items() if c.categories is not None}
    for block in threads.slices(row_count(columns), tuning.BLOCK_ROWS):
        hashes = np.zeros(block.stop - block.start, np.int64)
        for name, column in columns.items():
            for line in column.values[block].reshape(len(hashes), -1).T:
                bits = labels[name][line] if name in labels else np.ascontiguousarray(line).view(f"i{line.itemsize}")
                mix_column(bits, hashes)
        yield hashes


def key_hashes(keys: Column) -> Ints:
    """Equal keys have equal hashes, even if one partition holds them as integers and another as floats."""
    keys = keys.unordered()
    if keys.categories is not None:
        return _label_hashes(keys.categories)[keys.values]
    if keys.values.dtype.kind != "f":
        return mixed(keys.values)
    floats = keys.values.astype(np.float64)
    whole = floats.clip(-(2.0**62), 2.0**62).astype(np.int64)
    return mixed(np.where(whole == floats, whole, floats.view(np.int64)))


def mixed(integers: Array) -> Ints:
    hashes = np.zeros(len(integers), np.int64)
    mix_column(integers.astype(np.int64, copy=False), hashes)
    return hashes


def _label_hashes(labels: Array) -> Ints:
    """The same in every process, as Python's own hashes of text are not."""
    digests = (hashlib.blake2b(repr(label).encode(), digest_size=8).digest() for label in plain(labels))
    return np.frombuffer(b"".join(digests), "<i8")
