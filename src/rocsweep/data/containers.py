"""Recognise each kind of container, and read those of pandas, Polars, Arrow and PyTorch without importing them."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

import numpy as np

from rocsweep import tuning
from rocsweep.arrays import Array, Data, Mask
from rocsweep.data.column import Column, any_in_row, is_increasing, listed
from rocsweep.data.factorize import look_up
from rocsweep.data.ndarrays import is_ready, read_numpy, read_sequence, tidied, widened


def read(data: Data, name: str, *, allow_missing: bool = False) -> Column:
    """`data` as a column called `name`. Shape `(n, 1)` becomes a vector. A `Column` passes through."""
    if is_ready(data):
        return Column(name, data)
    column = data if isinstance(data, Column) else _READERS.get(library_of(data), _read_other)(data, name)
    if column.missing is not None and not allow_missing and column.missing.any():
        column.raise_missing()
    return column


def library_of(data: Data) -> str:
    """The library whose container `data` is or derives from, or an empty string."""
    return _library_of_type(type(data))  # type: ignore[arg-type]


@functools.lru_cache(maxsize=64)
def _library_of_type(kind: type) -> str:
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((package for package in packages if package in (*_READERS, "scipy")), "")


def _read_other(data: Any, name: str) -> Column:
    if library_of(data) == "scipy":
        raise TypeError(f"{name} must be dense here, but is a sparse {type(data).__name__}. Use .toarray().")
    if hasattr(type(data), "__dask_graph__"):
        raise TypeError(
            f"{name} must be in memory here, but is a Dask collection. Call .compute() on it if it fits, or use "
            "evaluate, roc_auc_score, average_precision_score, confusion_matrix or delong, which work in the cluster."
        )
    if isinstance(data, str | bytes | Mapping | Set) or not (hasattr(data, "__array__") or hasattr(data, "__len__")):
        raise TypeError(
            f"{name} must be a list, array, series or tensor with a value for each row, "
            f"but is of type {type(data).__name__}."
        )
    if not isinstance(data, Sequence) or isinstance(data, range):
        return read_numpy(np.asanyarray(data), name)
    if len(data) and library_of(data[0]) == "torch" and all(getattr(item, "ndim", 1) == 0 for item in data):
        import torch  # already loaded, since `data` holds its tensors

        return _read_torch(torch.stack(list(data)), name)
    return read_sequence(data, name)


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
        return Column(categories.name, look_up(categories.values, codes), None, missing, categories.half)
    if not np.array_equal(categories.values, np.arange(len(categories))):
        codes = look_up(categories.values, codes)
    return Column(categories.name, codes, categories.categories, missing)


def _read_frame(parts: list[Any], headers: Sequence[object], name: str) -> Column:
    columns = [read(part, name, allow_missing=True) for part in parts]
    if len(columns) == 1:
        return columns[0]
    if not columns:
        raise ValueError(f"{name} must have at least one column, but is a table with none.")
    if (ranked := _shared_order(columns)) is None:
        columns = [column.unordered() for column in columns]
    gaps = [column.missing for column in columns if column.missing is not None]
    missing = np.logical_or.reduce(gaps) if gaps else None
    if len({column.categories is None for column in columns}) > 1:
        raise ValueError(f"{name} must be one column, or columns of one type, but mixes text and numbers. Pass one.")
    if columns[0].categories is not None and ranked is None:
        return read_numpy(np.stack([c.decoded().astype(object) for c in columns], axis=1), name, missing)
    half = columns[0].half if len({column.half for column in columns}) == 1 else None
    return Column(
        name, np.stack([c.values for c in columns]).T, ranked, missing, half, tuple(headers), ranked is not None
    )


def _shared_order(columns: list[Column]) -> Array | None:
    """The ordered categories that all the columns have, unless they are numbers that show their own order."""
    first: Any = columns[0].categories
    same = all(column.ordered and np.array_equal(column.categories, first) for column in columns)  # type: ignore[arg-type]
    return first if same and not is_increasing(first) else None


def _read_lists(flat: Column, lengths: Array, missing: Mask | None) -> Column:
    """A column of lists, given as all their items end to end, as a matrix."""
    if len(lengths) == 0 or (lengths != lengths[0]).any() or lengths[0] == 0:
        raise ValueError(f"{flat.name} must hold lists of one length, but has lengths {listed(np.unique(lengths))}.")
    shape = (len(lengths), -1) if lengths[0] > 1 else (-1,)
    if flat.missing is not None:
        missing = any_in_row(flat.missing.reshape(shape)) | (False if missing is None else missing)
    return replace(flat, values=flat.values.reshape(shape), missing=missing)


def _read_pandas(data: Any, name: str) -> Column:
    if data.ndim == 2:
        return _read_frame([data.iloc[:, i] for i in range(data.shape[1])], data.columns, name)
    if isinstance(data.dtype, np.dtype):
        return read_numpy(np.asarray(getattr(data, "values", data)), name)
    array = getattr(data, "array", data)
    if hasattr(array, "categories"):
        codes, missing = array.codes, _holes(array.codes < 0)
        if array.categories.dtype.name in ("str", "string") and len(array.categories) and missing is None:
            categories = np.array(array.categories.array, dtype=object)
            return Column(name, tidied(codes, codes.dtype), categories, ordered=bool(array.ordered))
        return _coded(codes, read(array.categories, name, allow_missing=True), missing, bool(array.ordered))
    if hasattr(data.dtype, "pyarrow_dtype") or getattr(data.dtype, "storage", None) == "pyarrow":
        return _read_arrow(array.__arrow_array__(), name)
    if hasattr(data.dtype, "numpy_dtype"):
        values = array.to_numpy(data.dtype.numpy_dtype, na_value=data.dtype.numpy_dtype.type(0))
        return read_numpy(values, name, _holes(array.isna()))
    return read_numpy(np.asarray(array), name)


def _holes(flags: Mask) -> Mask | None:
    return flags if flags.any() else None


def _read_polars(data: Any, name: str) -> Column:
    if hasattr(type(data), "get_columns"):
        return _read_frame(data.get_columns(), data.columns, name)
    if not hasattr(type(data), "dtype"):
        raise TypeError(f"{name} must hold data, but is a Polars {type(data).__name__}. Collect it first.")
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
        return _read_lists(_read_polars(data.explode(), name), data.list.len().to_numpy(), missing)
    if kind in ("Int128", "UInt128"):
        return read_numpy(np.array(data.to_list(), dtype=object), name, missing)
    return read_numpy(data.to_numpy(), name, missing)


def _read_arrow(data: Any, name: str) -> Column:
    if hasattr(data, "column_names"):
        return _read_frame(data.columns, data.column_names, name)
    kind = str(data.type)
    if kind in ("double", "float", "int64", "bool") and not data.null_count:
        return read_numpy(data.to_numpy(zero_copy_only=False), name)
    if kind in ("string", "large_string", "string_view"):
        if len(data) <= tuning.TINY_ROWS:
            return read_numpy(data.to_numpy(zero_copy_only=False), name)
        data = data.dictionary_encode()
    if hasattr(data, "chunks"):
        data = data.chunk(0) if data.num_chunks == 1 else data.combine_chunks()
    missing = data.is_null().to_numpy(zero_copy_only=False) if data.null_count else None
    if missing is not None and missing.all():
        return Column(name, np.zeros(len(data)), missing=missing)
    if hasattr(data, "dictionary"):
        categories = read_numpy(data.dictionary.to_numpy(zero_copy_only=False), name)
        codes = (data.indices if missing is None else data.indices.fill_null(0)).to_numpy()
        return _coded(codes, categories, missing, data.type.ordered)
    if hasattr(data.type, "value_type"):
        if missing is not None:
            data = data.take(np.where(missing, missing.argmin(), np.arange(len(data))))
        return _read_lists(_read_arrow(data.flatten(), name), data.value_lengths().to_numpy(), missing)
    if missing is not None:
        with contextlib.suppress(NotImplementedError):  # integers would otherwise be rounded to floats
            data = data.fill_null(data[int(missing.argmin())])
    return read_numpy(data.to_numpy(zero_copy_only=False), name, missing)


def _read_torch(data: Any, name: str) -> Column:
    import torch  # already loaded, since `data` is one of its tensors

    tensor = data if data.layout == torch.strided else data.to_dense()
    if tensor.is_floating_point() and tensor.element_size() == 1:
        tensor = tensor.to(torch.bfloat16)  # it holds every 8-bit float exactly
    if tensor.dtype != torch.bfloat16:
        return read_numpy(tensor.numpy(force=True), name)
    patterns = read_numpy(tensor.detach().view(torch.int16).numpy(force=True).view(np.uint16), name)
    return widened(patterns.values, "bfloat16", name)


_READERS: dict[str, Callable[[Any, str], Column]] = {
    "numpy": read_numpy,
    "pandas": _read_pandas,
    "polars": _read_polars,
    "pyarrow": _read_arrow,
    "torch": _read_torch,
}
