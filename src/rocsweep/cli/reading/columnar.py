"""Formats that store typed columns: Parquet, Feather and NumPy's."""

import math
import zipfile
import zlib
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from rocsweep.arrays import Array
from rocsweep.cli.reading.archives import signature
from rocsweep.cli.reading.database import Database, file_literal
from rocsweep.cli.reading.names import find_column
from rocsweep.cli.reading.sheet import Sheet


class ParquetSheet(Sheet):
    _names: list[str] | None = None

    def names(self, database: Database) -> list[str]:
        """From the schema, since a query would rename columns that differ only in case."""
        if self._names is None:
            schema = database.run(f"SELECT name, num_children FROM parquet_schema({file_literal(self.path)})")
            self._names, nested = [], 0
            for name, children in schema[1:]:
                if nested:
                    nested -= 1
                else:
                    self._names.append(name)
                nested += children or 0
        return self._names

    def select(self, database: Database, columns: Sequence[str]) -> str:
        names = self.names(database)
        chosen = [f"#{find_column(column, names, self.name) + 1} AS c{i}" for i, column in enumerate(columns)]
        # Without hive_partitioning=false, a folder named like score=1 would replace the file's own column.
        return f"SELECT {', '.join(chosen)} FROM read_parquet({file_literal(self.path)}, hive_partitioning=false)"


class _InMemorySheet(Sheet):
    """A format that DuckDB cannot open, whose columns it is handed as Arrow arrays."""

    @abstractmethod
    def _arrays(self, places: Sequence[int]) -> list[Any]: ...

    def select(self, database: Database, columns: Sequence[str]) -> str:
        import pyarrow as pa

        arrays = self._arrays([find_column(column, self.names(database), self.name) for column in columns])
        if len(set(map(len, arrays))) > 1:
            lengths = ", ".join(f"{column!r} has {len(array):,}" for column, array in zip(columns, arrays, strict=True))
            raise ValueError(f"The arrays in {self.name} must have the same number of rows, but {lengths}.")
        database.register("arrays", pa.table({f"c{i}": array for i, array in enumerate(arrays)}))
        return "FROM arrays"

    @contextmanager
    def _naming_damage(self, kind: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, OSError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error) as error:
            if "allow_pickle" in str(error):
                raise ValueError(
                    f"{self.name} holds an array of Python objects, and loading it could run any code. "
                    "Save it with .astype(str) or .astype(float)."
                ) from None
            raise ValueError(f"{self.name} cannot be read as {kind}: {error}") from None


class FeatherSheet(_InMemorySheet):
    """Arrow's file format, or its stream format."""

    def _reader(self, places: Sequence[int] = ()) -> Any:
        import pyarrow as pa

        opener = pa.ipc.open_file if signature(self.path).startswith(b"ARROW1") else pa.ipc.open_stream
        return opener(pa.OSFile(str(self.path)), options=pa.ipc.IpcReadOptions(included_fields=list(places)))

    def names(self, database: Database) -> list[str]:
        with self._naming_damage("Feather"):
            return list(self._reader().schema.names)

    def _arrays(self, places: Sequence[int]) -> list[Any]:
        import pyarrow as pa

        included = sorted(set(places))
        with self._naming_damage("Feather"):
            table = self._reader(included).read_all()
            table.validate(full=True)  # DuckDB trusts the offsets that it is handed
        arrays = [table.column(included.index(place)) for place in places]
        return [array.cast(pa.float32()) if array.type == pa.float16() else array for array in arrays]


class NumpySheet(_InMemorySheet):
    """The arrays of an .npz file. Of an .npy file, the fields of its records, or its columns numbered from 1."""

    @contextmanager
    def _columns(self) -> Iterator[Any]:
        with self._naming_damage("NumPy's format"), self.path.open("rb") as file:
            content = np.load(file, allow_pickle=False)
            if not isinstance(content, np.ndarray):
                yield content
            elif content.dtype.names:
                yield {name: content[name] for name in content.dtype.names}
            else:
                yield {str(i): column for i, column in enumerate(np.atleast_2d(content.T), 1)}

    def names(self, database: Database) -> list[str]:
        with self._columns() as columns:
            return list(columns)

    def _arrays(self, places: Sequence[int]) -> list[Any]:
        with self._columns() as columns:
            return [_as_arrow(np.atleast_1d(columns[list(columns)[place]])) for place in places]


def _as_arrow(values: Array) -> Any:
    """A matrix becomes a list in each row, unless it has one column. Records become structs."""
    import pyarrow as pa

    if values.ndim > 1:
        flat = _as_arrow(values.reshape(math.prod(values.shape[:2]), *values.shape[2:]))
        return flat if values.shape[1] == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])
    if values.dtype.names:
        return pa.StructArray.from_arrays([_as_arrow(values[name]) for name in values.dtype.names], values.dtype.names)
    if values.dtype.kind == "S":
        return pa.array(np.char.decode(values))
    native = values.dtype.newbyteorder("=")
    return pa.array(values.astype(np.float32 if native == np.float16 else native, copy=False))
