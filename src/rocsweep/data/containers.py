"""Recognise each kind of container, and read it without importing its library."""

import functools
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsweep.arrays import Array, Data
from rocsweep.data.column import Column, is_increasing, plain
from rocsweep.data.ndarrays import is_ready, read_numpy, read_sequence, widened
from rocsweep.data.series import read_arrow_array, read_pandas_series, read_polars_series


def read(data: Data, name: str, *, allow_missing: bool = False) -> Column:
    """`data` as a column called `name`. Shape `(n, 1)` becomes a vector. A `Column` passes through."""
    if is_ready(data):
        return Column(name, data)
    column = data if isinstance(data, Column) else _READERS.get(library_of(data), _read_other)(data, name)
    if column.missing is not None and not allow_missing and column.missing.any():
        column.raise_missing()
    return column


def library_of(data: Any) -> str:
    """The library whose container `data` is or derives from, or an empty string."""
    return _library_of_type(type(data))  # type: ignore[arg-type]


def is_dask(data: Any) -> bool:
    """Whether `data` is a lazy Dask collection. xarray has Dask's methods even for data that is in memory."""
    return hasattr(type(data), "__dask_graph__") and (library_of(data) != "xarray" or data.__dask_graph__() is not None)


@functools.lru_cache(maxsize=64)
def _library_of_type(kind: type) -> str:
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((package for package in packages if package in (*_READERS, "scipy")), "")


@dataclass(frozen=True)
class Frame:
    """Columns that are read as one matrix."""

    columns: dict[Any, Any]


def columns_of(data: Any) -> dict[Any, Any] | None:
    """A table's columns by name, or None if `data` is no table."""
    library = library_of(data)
    if library == "pandas" and data.ndim == 2:
        return dict(data.items())
    if library == "polars" and hasattr(type(data), "get_columns"):
        return dict(zip(data.columns, data.get_columns(), strict=True))
    if library == "pyarrow" and hasattr(data, "column_names"):
        return dict(zip(data.column_names, data.columns, strict=True))
    return data.columns if isinstance(data, Frame) else None


def _read_other(data: Any, name: str) -> Column:
    if isinstance(data, Frame):
        return _read_frame(list(data.columns.values()), list(data.columns), name)
    if library_of(data) == "scipy":
        raise TypeError(f"{name} must be dense here, but is a sparse {type(data).__name__}. Use .toarray().")
    if is_dask(data):
        raise TypeError(
            f"{name} must be in memory here, but is a Dask collection. Call .compute() on it if it fits, or use "
            "evaluate, roc_auc_score, average_precision_score, confusion_matrix or delong, which work in the cluster."
        )
    if hasattr(data, "__dlpack__") and not hasattr(data, "__array__"):
        return read_numpy(np.from_dlpack(data), name)
    if isinstance(data, str | bytes | Mapping | Set) or not (hasattr(data, "__array__") or hasattr(data, "__len__")):
        hint = " To name a column, pass its table as data=." if isinstance(data, str) else ""
        raise TypeError(
            f"{name} must be a list, array, series or tensor with a value for each row, "
            f"but is of type {type(data).__name__}.{hint}"
        )
    if not isinstance(data, Sequence) or isinstance(data, range):
        return read_numpy(np.asanyarray(data), name)
    if len(data) and library_of(data[0]) == "torch" and all(getattr(item, "ndim", 1) == 0 for item in data):
        import torch  # already loaded, since `data` holds its tensors

        return _read_torch(torch.stack(list(data)), name)
    return read_sequence(data, name)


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
    if _could_tie(columns):
        exact = np.array([_as_list(part) for part in parts], object).T
        return replace(read_numpy(exact, name, missing), headers=tuple(headers))
    half = columns[0].half if len({column.half for column in columns}) == 1 else None
    return Column(
        name, np.stack([c.values for c in columns]).T, ranked, missing, half, tuple(headers), ranked is not None
    )


def _could_tie(columns: list[Column]) -> bool:
    """Whether numbers in different columns could become equal in one dtype."""
    if np.result_type(*{column.values.dtype for column in columns}).kind != "f":
        return False
    integers = [column.values for column in columns if column.values.dtype.kind in "iu" and len(column)]
    return any(c.rounded for c in columns) or any(v.max() > 2**53 or v.min() < -(2**53) for v in integers)


def _as_list(part: Any) -> Any:
    return part.to_pylist() if library_of(part) == "pyarrow" else part.to_list()


def _shared_order(columns: list[Column]) -> Array | None:
    """The ordered categories that all the columns have, unless they are numbers that show their own order."""
    first: Any = columns[0].categories
    same = all(column.ordered and np.array_equal(column.categories, first) for column in columns)  # type: ignore[arg-type]
    return first if same and not is_increasing(first) else None


def _read_pandas(data: Any, name: str) -> Column:
    if data.ndim == 2:
        return _read_frame([data.iloc[:, i] for i in range(data.shape[1])], data.columns, name)
    return read_pandas_series(data, name)


def _read_polars(data: Any, name: str) -> Column:
    if hasattr(type(data), "get_columns"):
        return _read_frame(data.get_columns(), data.columns, name)
    if not hasattr(type(data), "dtype"):
        raise TypeError(f"{name} must hold data, but is a Polars {type(data).__name__}. Collect it first.")
    if hasattr(data.dtype, "fields"):
        return _read_polars(data.struct.unnest(), name)
    return read_polars_series(data, name)


def _read_arrow(data: Any, name: str) -> Column:
    if hasattr(data, "column_names"):
        return _read_frame(data.columns, data.column_names, name)
    if type(data.type).__name__ == "StructType":
        return _read_frame(data.flatten(), [field.name for field in data.type], name)
    return read_arrow_array(data, name)


def _read_xarray(data: Any, name: str) -> Column:
    if is_dask(data) or not hasattr(type(data), "ndim"):
        return _read_other(data, name)
    column = read_numpy(data.values, name)
    if column.values.ndim == 2 and data.dims[1] in getattr(data, "coords", ()):
        column.headers = tuple(plain(data.coords[data.dims[1]].values))
    return column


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
    "xarray": _read_xarray,
}
