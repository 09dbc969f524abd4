"""Group keys: one column, or several that are crossed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsweep.arrays import Data
from rocsweep.cached import cached_property
from rocsweep.data.column import Column, plain, require_same_length, require_vector
from rocsweep.data.containers import columns_of, read
from rocsweep.data.factorize import factorize_numbers
from rocsweep.data.labels import Encoded, encode


@dataclass(frozen=True, eq=False)
class KeyColumn:
    """A column of labels or keys, which is encoded at most once however many models share it."""

    column: Column

    @cached_property
    def encoded(self) -> Encoded:
        return encode(self.column)


def named_keys(by: Any) -> Mapping[Any, Data] | None:
    """The keys by name, if `by` is a mapping or a table of several columns."""
    if isinstance(by, Mapping):
        if not by:
            raise ValueError("by must name at least one column of keys, but is an empty mapping.")
        return by
    columns = columns_of(by)
    return columns if columns is not None and len(columns) > 1 else None


def crossed(keys: Mapping[Any, Column], name: str = "by") -> Column:
    """One column of tuples, in the order of the first key and then of the next. Its headers are the keys' names."""
    columns = [require_vector(column) for column in keys.values()]
    require_same_length(*columns, allow_empty=True)
    if len(columns) == 1:
        return replace(columns[0], headers=tuple(keys))
    missing = np.logical_or.reduce([column.missing_rows() for column in columns])
    known = np.flatnonzero(~missing) if missing.any() else None
    codes, levels = np.zeros(len(missing) if known is None else len(known), np.int64), [()]
    for column in columns:
        own, values = encode(column if known is None else column.take(known))
        codes, present = factorize_numbers(codes.astype(np.int64) * len(values) + own.astype(np.int64))
        keys_so_far, new = np.divmod(present, max(len(values), 1))
        shown = plain(values)
        levels = [(*levels[i], shown[j]) for i, j in zip(keys_so_far.tolist(), new.tolist(), strict=True)]
    if known is not None:
        codes, own = np.zeros(len(missing), np.int64), codes
        codes[known] = own
    categories = np.fromiter(levels or [()], object, max(len(levels), 1))
    return Column(name, codes, categories, None if known is None else missing, headers=tuple(keys), ordered=True)


def read_keys(by: Data, name: str) -> Column:
    """Missing keys are marked, and left for the caller to drop or refuse."""
    if (keys := named_keys(by)) is None:
        return read(by, name, allow_missing=True)
    return crossed({key: read(data, f"{name}[{key!r}]", allow_missing=True) for key, data in keys.items()}, name)
