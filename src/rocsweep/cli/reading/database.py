"""A DuckDB connection that can read the files it is given, and nothing else."""

import glob
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Mask

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
    "enable_external_file_cache": False,  # each file is read once
    "disabled_optimizers": "common_subexpressions",  # it would compute the slow branch of a CASE for every row
    "preserve_insertion_order": True,  # columns are fetched one at a time and matched by position
}


def literal(text: str) -> str:
    """`text` as an SQL string. Column names reach queries in no other way: columns go by position."""
    return "'" + text.replace("'", "''") + "'"


def literals(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, texts))


def file_literal(path: Path) -> str:
    """DuckDB takes a path as a pattern, in which `run[1].csv` would name `run1.csv`."""
    return literal(glob.escape(str(path)))


def can_name(path: Path) -> bool:
    """No escape keeps DuckDB from taking a backslash for a separator, and it takes only valid Unicode."""
    return "\\" not in path.as_posix() and str(path).isprintable()


class Database:
    def __init__(self, paths: Iterable[Path], scratch: Path) -> None:
        settings: dict[str, Any] = _SETTINGS | {
            "threads": threads.get_num_threads(),
            "temp_directory": str(scratch / "spill"),
        }
        self._connection = duckdb.connect(config=settings)
        self.run("SET enable_progress_bar = false")
        allowed = [f"{literal(str(path))}, {file_literal(path)}" for path in paths]
        self.run(f"SET allowed_paths = [{', '.join(allowed)}]")
        self.run("SET enable_external_access = false")
        self.run("SET lock_configuration = true")

    def close(self) -> None:
        self._connection.close()

    def run(self, query: str) -> list[tuple[Any, ...]]:
        return self._connection.execute(query).fetchall()

    def register(self, name: str, arrow_table: Any) -> None:
        self._connection.register(name, arrow_table)

    def types(self, source: str) -> list[Any]:
        return self._connection.sql(f"FROM {source}").types

    def first(self, query: str) -> tuple[Any, ...] | None:
        """The first row, found without reading those after it."""
        return next(iter(self.run(f"{query} LIMIT 1")), None)

    def dictionary_encode(self, source: str) -> tuple[Array, Array]:
        """A column of text with no NULL, as codes and the distinct texts that they index."""
        import pyarrow as pa

        texts = pa.table(self._connection.sql(f"FROM {source}")).column(0).cast(pa.large_string())
        encoded = texts.dictionary_encode().combine_chunks()
        return encoded.indices.to_numpy(), encoded.dictionary.to_numpy(zero_copy_only=False)

    def column(self, expression: str, source: str) -> tuple[Array, Mask | None]:
        """A numeric expression for each row, and which rows are NULL, if any are."""
        values: Any = self._connection.sql(f"SELECT {expression} AS v FROM {source}").fetchnumpy()["v"]
        if type(values) is np.ndarray:
            return values, None
        return values.filled(0), values.mask if values.mask.any() else None
