"""Read lists, NumPy, pandas, Polars, Arrow and PyTorch data, without importing those libraries."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Data, Mask
from rocsweep.inputs.column import KERNEL_DTYPES, Column, any_in_row
from rocsweep.inputs.factorize import factorize_text, look_up
from rocsweep.inputs.objects import read_objects


def read(data: Data, name: str, *, allow_missing: bool = False) -> Column:
    """`data` as a column called `name`. Shape `(n, 1)` becomes a vector. A `Column` passes through."""
    if type(data) is np.ndarray and data.ndim == 1 and data.dtype in KERNEL_DTYPES:
        flags = data.flags
        if flags.c_contiguous and flags.aligned:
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
        return _read_numpy(np.asanyarray(data), name)
    if len(data) == 0 or not isinstance(data[0], str):
        try:
            values = np.asarray(data)
        except (ValueError, RuntimeError, TypeError) as error:
            raise ValueError(
                f"{name} must hold single values, or rows of equal length, but is not an array: {error}"
            ) from None
        # NumPy turns mixed types into text, and rounds large integers that stand beside floats.
        rounded = values.dtype == np.float64 and values.size and np.fmax.reduce(np.abs(values), None) >= 2**53
        if values.dtype.kind not in "US" and not rounded:
            return _read_numpy(values, name)
    return _read_numpy(np.array(data, dtype=object), name)


def _read_numpy(data: Any, name: str, missing: Mask | None = None) -> Column:
    values = np.asarray(data)
    if values.ndim not in (1, 2) or values.shape[1:] == (0,):
        raise ValueError(
            f"{name} must hold one value or one row of values for each row, but has shape {values.shape}. "
            "Flatten it, or pass the right column."
        )
    if type(data) is not np.ndarray and np.ma.is_masked(data):
        missing = any_in_row(data.mask)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    column = _read_values(values, name)
    if missing is not None:
        column.missing = missing if column.missing is None else missing | column.missing
    return column


def _read_values(values: Array, name: str) -> Column:
    dtype = values.dtype.newbyteorder("=") if not values.dtype.isnative else values.dtype
    if dtype in KERNEL_DTYPES:
        return Column(name, _tidy(values, dtype))
    if dtype.name in ("float16", "bfloat16"):
        return _widen(_tidy(values, dtype).view(np.uint16), dtype.name, name)
    if dtype.kind in "OT":
        return read_objects(values.astype(object, copy=False), name)
    if dtype.kind in "US":
        codes, categories = factorize_text(np.ascontiguousarray(values, dtype).ravel())
        return Column(name, codes.reshape(values.shape), categories)
    if dtype.kind in "mM":
        categories, codes = np.unique(values, return_inverse=True)
        return Column(name, codes.reshape(values.shape), categories, any_in_row(np.isnat(values)))
    if dtype.kind == "f" and np.array_equal(values, values.astype(np.float64), equal_nan=True):
        return Column(name, values.astype(np.float64))
    raise TypeError(
        f"{name} must hold booleans, integers, floats of up to 64 bits or text, but has dtype {dtype}. "
        "Convert it to one of those."
    )


def _tidy(values: Array, dtype: np.dtype[Any]) -> Array:
    """`values` contiguous, aligned and in native byte order."""
    if values.dtype == dtype and values.flags.aligned and values.flags.forc:
        return values
    tidy = np.empty(values.shape, dtype)
    threads.run_blocks(lambda block: np.copyto(tidy[block], values[block]), len(values))
    return tidy


@functools.cache
def half_values(half: str) -> Array:
    """The float32 value of each 16-bit pattern."""
    patterns = np.arange(1 << 16, dtype=np.uint32)
    if half == "bfloat16":
        return (patterns << 16).view(np.float32)
    with np.errstate(invalid="ignore"):
        return patterns.astype(np.uint16).view(np.float16).astype(np.float32)


def _widen(patterns: Array, half: str, name: str) -> Column:
    """Numba has no 16-bit floats, and float32 holds each of them exactly."""
    return Column(name, look_up(half_values(half), patterns.ravel()).reshape(patterns.shape), half=half)


def _coded(codes: Array, categories: Column, missing: Mask | None) -> Column:
    """A categorical column. Its categories may themselves repeat or be missing, as Arrow allows."""
    if len(categories) == 0:
        return Column(categories.name, np.zeros(len(codes)), missing=np.ones(len(codes), bool))
    codes = _tidy(codes if missing is None else np.where(missing, 0, codes), codes.dtype)
    if (holes := categories.missing_rows()).any():
        missing = holes[codes] if missing is None else missing | holes[codes]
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
    gaps = [column.missing for column in columns if column.missing is not None]
    missing = np.logical_or.reduce(gaps) if gaps else None
    if any(column.categories is not None for column in columns):
        return _read_numpy(np.stack([c.decoded().astype(object) for c in columns], axis=1), name, missing)
    half = columns[0].half if len({column.half for column in columns}) == 1 else None
    return Column(name, np.stack([c.values for c in columns]).T, None, missing, half, tuple(headers))


def _read_pandas(data: Any, name: str) -> Column:
    if data.ndim == 2:
        return _read_frame([data.iloc[:, i] for i in range(data.shape[1])], data.columns, name)
    if isinstance(data.dtype, np.dtype):
        return _read_numpy(np.asarray(data), name)
    array = getattr(data, "array", data)
    if hasattr(array, "categories"):
        codes, missing = array.codes, _holes(array.codes < 0)
        if array.categories.dtype.name in ("str", "string") and len(array.categories) and missing is None:
            return Column(name, _tidy(codes, codes.dtype), np.array(array.categories.array, dtype=object))
        return _coded(codes, read(array.categories, name, allow_missing=True), missing)
    if hasattr(data.dtype, "pyarrow_dtype") or getattr(data.dtype, "storage", None) == "pyarrow":
        return _read_arrow(array.__arrow_array__(), name)
    if hasattr(data.dtype, "numpy_dtype"):
        values = array.to_numpy(data.dtype.numpy_dtype, na_value=data.dtype.numpy_dtype.type(0))
        return _read_numpy(values, name, _holes(array.isna()))
    return _read_numpy(np.asarray(array), name)


def _holes(flags: Mask) -> Mask | None:
    return flags if flags.any() else None


def _read_polars(data: Any, name: str) -> Column:
    if hasattr(data, "get_columns"):
        return _read_frame(data.get_columns(), data.columns, name)
    if not hasattr(data, "null_count") or not hasattr(data, "dtype"):
        raise TypeError(f"{name} must hold data, but is a Polars {type(data).__name__}. Collect it first.")
    kind = data.dtype.base_type().__name__
    missing = data.is_null().to_numpy() if data.null_count() else None
    if missing is not None:
        if missing.all():
            return Column(name, np.zeros(len(data)), missing=missing)
        data = data.fill_null(strategy="forward").fill_null(strategy="backward")  # keeps the dtype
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
        return _read_other(data.to_list(), name)
    return _read_numpy(data.to_numpy(), name, missing)


def _read_arrow(data: Any, name: str) -> Column:
    if hasattr(data, "column_names"):
        return _read_frame(data.columns, data.column_names, name)
    if str(data.type) in ("string", "large_string", "string_view"):
        data = data.dictionary_encode()
    if hasattr(data, "chunks"):
        data = data.chunk(0) if data.num_chunks == 1 else data.combine_chunks()
    missing = data.is_null().to_numpy(zero_copy_only=False) if data.null_count else None
    if missing is not None and missing.all():
        return Column(name, np.zeros(len(data)), missing=missing)
    if hasattr(data, "dictionary"):
        categories = _read_numpy(data.dictionary.to_numpy(zero_copy_only=False), name)
        return _coded((data.indices if missing is None else data.indices.fill_null(0)).to_numpy(), categories, missing)
    if hasattr(data.type, "value_type"):
        return _read_other(data.to_pylist(), name)
    if missing is not None:
        with contextlib.suppress(NotImplementedError):  # integers would otherwise be rounded to floats
            data = data.fill_null(data[int(missing.argmin())])
    return _read_numpy(data.to_numpy(zero_copy_only=False), name, missing)


def _read_torch(data: Any, name: str) -> Column:
    import torch  # already loaded, since `data` is one of its tensors

    tensor = data.detach().to_dense().cpu()
    if tensor.dtype != torch.bfloat16:
        return _read_numpy(tensor.numpy(force=True), name)
    patterns = _read_numpy(tensor.view(torch.int16).numpy().view(np.uint16), name)
    return _widen(patterns.values, "bfloat16", name)


_READERS: dict[str, Callable[[Any, str], Column]] = {
    "numpy": _read_numpy,
    "pandas": _read_pandas,
    "polars": _read_polars,
    "pyarrow": _read_arrow,
    "torch": _read_torch,
}
