"""Read one column of pandas, Polars or Arrow, without importing a library that is not already in use."""

import contextlib
import datetime
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rocsweep import tuning
from rocsweep.arrays import Array, Mask
from rocsweep.data.column import Column, any_in_row, follows_order, listed
from rocsweep.data.factorize import factorize_numbers, look_up
from rocsweep.data.ndarrays import read_numpy, tidied


def read_pandas_series(data: Any, name: str) -> Column:
    if isinstance(data.dtype, np.dtype):
        return read_numpy(np.asarray(getattr(data, "values", data)), name)
    array = getattr(data, "array", data)
    if hasattr(array, "categories"):
        codes, missing = array.codes, _if_any(array.codes < 0)
        if array.categories.dtype.name in ("str", "string") and len(array.categories) and missing is None:
            categories = np.array(array.categories.array, dtype=object)
            return Column(name, tidied(codes, codes.dtype), categories, ordered=bool(array.ordered))
        return _coded(codes, read_pandas_series(array.categories, name), missing, bool(array.ordered))
    if hasattr(data.dtype, "pyarrow_dtype") or getattr(data.dtype, "storage", None) == "pyarrow":
        return read_arrow_array(array.__arrow_array__(), name)
    if hasattr(data.dtype, "numpy_dtype"):
        values = array.to_numpy(data.dtype.numpy_dtype, na_value=data.dtype.numpy_dtype.type(0))
        return read_numpy(values, name, _if_any(array.isna()))
    if getattr(data.dtype, "tz", None) is not None:
        return _read_times(array.asi8, array.take, name, _if_any(array.isna()))
    return read_numpy(np.asarray(array), name)


def _if_any(mask: Mask) -> Mask | None:
    return mask if mask.any() else None


def read_polars_series(data: Any, name: str) -> Column:
    kind = data.dtype.base_type().__name__
    missing = data.is_null().to_numpy() if data.null_count() else None
    if missing is not None:
        if missing.all():
            return Column(name, np.zeros(len(data)), missing=missing)
        data = data.fill_null(strategy="forward").fill_null(strategy="backward")  # keeps the dtype
    if kind == "String" and len(data) > tuning.TINY_ROWS // 2:
        # Two labels are the usual case, and two comparisons take a fifth of the time of encoding.
        is_first = (data == data[0]).to_numpy()
        other = data[int(is_first.argmin())]
        if (is_first != (data == other).to_numpy()).all():
            return Column(name, is_first.view(np.uint8), np.array([other, data[0]], object), missing)
    if kind == "Enum":
        categories = np.array(data.dtype.categories.to_list(), dtype=object)
        return Column(name, read_numpy(data.to_physical().to_numpy(), name).values, categories, missing, ordered=True)
    if kind in ("String", "Categorical") and len(data) <= 4 * tuning.TINY_ROWS:
        return read_numpy(np.array(data.to_list(), dtype=object), name, missing)  # each query costs 100 us
    if kind == "String":
        import polars  # already loaded, since `data` is one of its series

        data, kind = data.cast(polars.Enum(data.unique())), "Enum"
    if kind in ("Categorical", "Enum"):
        present = data.unique()
        physical = present.to_physical().to_numpy()
        numbers = np.zeros(int(physical.max(initial=0)) + 1, np.int32)
        numbers[physical] = np.arange(len(present))
        codes = look_up(numbers, data.to_physical().to_numpy())
        return Column(name, codes, np.array(present.to_list(), dtype=object), missing)
    if kind == "List":
        return _read_lists(read_polars_series(data.explode(), name), data.list.len().to_numpy(), missing)
    if kind == "Time" or (kind == "Datetime" and data.dtype.time_zone is not None):
        ticks = data.to_physical().to_numpy()
        if kind == "Datetime" and data.dtype.time_unit == "ns" and (ticks % 1000).any():  # only pandas holds these
            return _read_times(ticks, lambda rows: data.gather(rows).to_pandas(), name, missing)
        return _read_times(ticks, lambda rows: data.gather(rows).to_list(), name, missing)
    if kind in ("Decimal", "Int128", "UInt128"):
        return read_numpy(np.array(data.to_list(), dtype=object), name, missing)
    return read_numpy(data.to_numpy(), name, missing)


def read_arrow_array(data: Any, name: str) -> Column:
    kind = str(data.type)
    if kind in ("double", "float", "int64", "bool") and not data.null_count:
        return read_numpy(data.to_numpy(zero_copy_only=False), name)
    if kind in ("string", "large_string", "string_view"):
        if len(data) <= tuning.TINY_ROWS:
            return read_numpy(data.to_numpy(zero_copy_only=False), name)
        data = data.dictionary_encode()
    if kind.startswith("run_end_encoded"):
        from pyarrow import compute  # part of the library that `data` comes from

        return read_arrow_array(compute.run_end_decode(data), name)
    if hasattr(data, "chunks"):
        data = data.chunk(0) if data.num_chunks == 1 else _combine_chunks(data, name)
    if hasattr(data, "storage"):  # an extension type
        if len(getattr(data.type, "shape", ())) > 1:
            return read_numpy(data.to_numpy_ndarray(), name)
        return read_arrow_array(data.storage.cast("bool") if "bool8" in kind else data.storage, name)
    missing = data.is_null().to_numpy(zero_copy_only=False) if data.null_count else None
    if missing is not None and missing.all():
        return Column(name, np.zeros(len(data)), missing=missing)
    if hasattr(data, "dictionary"):
        categories = _read_dictionary(data.dictionary, name)
        codes = (data.indices if missing is None else data.indices.fill_null(0)).to_numpy()
        return _coded(codes, categories, missing, data.type.ordered)
    if hasattr(data.type, "value_type"):
        if missing is not None:
            data = data.take(np.where(missing, missing.argmin(), np.arange(len(data))))
        return _read_lists(read_arrow_array(data.flatten(), name), data.value_lengths().to_numpy(), missing)
    if missing is not None:
        with contextlib.suppress(NotImplementedError):  # integers would otherwise be rounded to floats
            data = data.fill_null(data[int(missing.argmin())])
    if getattr(data.type, "tz", None) is not None:
        return _read_times(data.cast("int64").to_numpy(), lambda rows: data.take(rows).to_pylist(), name, missing)
    return read_numpy(data.to_numpy(zero_copy_only=False), name, missing)


def _read_dictionary(entries: Any, name: str) -> Column:
    if "string" in str(entries.type):  # long text would be encoded again
        return read_numpy(entries.to_numpy(zero_copy_only=False), name)
    return read_arrow_array(entries, name)


def _combine_chunks(data: Any, name: str) -> Any:
    """Arrow joins dictionaries in order of appearance, which may not be the order that each chunk declares."""
    whole = data.combine_chunks()
    if getattr(data.type, "ordered", False):
        for chunk in data.chunks:
            if not chunk.dictionary.equals(whole.dictionary) and not follows_order(
                chunk.dictionary.to_pylist(), whole.dictionary.to_pylist()
            ):
                raise ValueError(
                    f"{name} is ordered, but its chunks declare different categories. Give them all one dictionary."
                )
    return whole


def _coded(codes: Array, categories: Column, missing: Mask | None, ordered: bool) -> Column:
    """A categorical column. Its categories may themselves repeat or be missing, as Arrow allows."""
    if len(categories) == 0:
        return Column(categories.name, np.zeros(len(codes)), missing=np.ones(len(codes), bool))
    codes = tidied(codes if missing is None else np.where(missing, 0, codes), codes.dtype)
    if (absent := categories.missing_rows()).any():
        missing = absent[codes] if missing is None else missing | absent[codes]
    if ordered and not absent.all():
        kept = np.flatnonzero(~absent)
        _, firsts, inverse = np.unique(categories.values[kept], return_index=True, return_inverse=True)
        if len(firsts) < len(categories):
            ranks = np.zeros(len(categories), np.int32)
            ranks[kept] = firsts.argsort().argsort()[inverse]
            codes, categories = look_up(ranks, codes), categories.take(kept[np.sort(firsts)])
        return Column(categories.name, codes, categories.decoded(), missing, categories.half, ordered=True)
    if categories.categories is None:
        return replace(categories, values=look_up(categories.values, codes), missing=missing)
    if not np.array_equal(categories.values, np.arange(len(categories))):
        codes = look_up(categories.values, codes)
    return Column(categories.name, codes, categories.categories, missing)


def _read_lists(flat: Column, lengths: Array, missing: Mask | None) -> Column:
    """A column of lists, given as all their items end to end, as a matrix."""
    if len(lengths) == 0 or (lengths != lengths[0]).any() or lengths[0] == 0:
        raise ValueError(f"{flat.name} must hold lists of one length, but has lengths {listed(np.unique(lengths))}.")
    shape = (len(lengths), -1) if lengths[0] > 1 else (-1,)
    if flat.missing is not None:
        missing = any_in_row(flat.missing.reshape(shape)) | (False if missing is None else missing)
    return replace(flat, values=flat.values.reshape(shape), missing=missing)


def _read_times(ticks: Array, values_at: Callable[[Array], Any], name: str, missing: Mask | None) -> Column:
    """Times that NumPy cannot hold. Only one row of each is turned into an object, by its own library."""
    codes, distinct = factorize_numbers(tidied(ticks, ticks.dtype))
    rows = np.empty(len(distinct), np.int64)
    rows[codes] = np.arange(len(codes))
    times = [_unambiguous(time) for time in values_at(rows)]
    if len(set(times)) < len(times):
        raise ValueError(
            f"{name} holds times less than a microsecond apart, which Python cannot tell apart. Pass them as integers."
        )
    return Column(name, codes, np.fromiter(times, object, len(times)), missing)


def _unambiguous(time: Any) -> Any:
    """When clocks go back, Python takes the two passes of an hour for equal, unless one has a fixed offset."""
    if type(time) is datetime.datetime and time.fold and (offset := time.utcoffset()) is not None:
        return time.replace(tzinfo=datetime.timezone(offset), fold=0)
    return time
