"""What every kind of file offers: the wanted columns as an SQL source, and the place of each row."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

import duckdb

from rocsweep.arrays import Mask
from rocsweep.cli.reading.database import Database, file_literal, literal
from rocsweep.cli.reading.names import find_column, folded, unknown_column


def chunks(text: TextIO) -> Iterator[str]:
    while chunk := text.read(1 << 18):
        yield chunk


class Sheet(ABC):
    """`name` is the file as the user knows it, and `path` is where DuckDB finds it."""

    # Whether the text 1.234 may mean 1234. Only commas between the fields are evidence that it does not.
    point_may_group = True

    def __init__(self, name: str, path: Path) -> None:
        self.name, self.path = name, path
        self.notes: list[str] = []

    @abstractmethod
    def load(self, database: Database, wanted: Sequence[str]) -> None:
        """Make a table or view `cells`, whose columns `v0`, `v1`, ... are the `wanted` ones."""

    def holds_number(self, i: int) -> str:
        """SQL for whether the file marks a text in column `i` as a number, which has a decimal point in any locale."""
        return "false"

    def empty_rows(self, database: Database) -> Mask | None:
        """The rows of `cells` that have nothing in any column of the file, wanted or not."""
        return None

    def place(self, row: int) -> str:
        """Where a person finds this row of `cells`."""
        return f"{self.name}, row {row + 1}"

    def explain(self, error: duckdb.Error) -> str:
        """Why DuckDB could not read the file."""
        reason = str(error).splitlines()[0].partition("Error: ")[2].replace(str(self.path), self.name)
        return f"{self.name} cannot be read: {reason}"


class ParquetSheet(Sheet):
    def load(self, database: Database, wanted: Sequence[str]) -> None:
        # Without hive_partitioning=false, a folder named like score=1 would replace the file's own column.
        source = f"read_parquet({file_literal(self.path)}, hive_partitioning=false)"
        header = self._header(database)
        chosen = [f"#{find_column(name, header, self.name) + 1} AS v{i}" for i, name in enumerate(wanted)]
        database.run(f"CREATE VIEW cells AS SELECT {', '.join(chosen)} FROM {source}")

    def holds_number(self, i: int) -> str:
        return f"(typeof(v{i}) != 'VARCHAR')"

    def _header(self, database: Database) -> list[str]:
        """From the schema, since a query would rename columns that differ only in case."""
        header, nested = [], 0
        for name, children in database.run(f"SELECT name, num_children FROM parquet_schema({file_literal(self.path)})")[
            1:
        ]:
            if nested:
                nested -= 1
            else:
                header.append(name)
            nested += children or 0
        return header


class JsonSheet(Sheet):
    """An object on each line, or one array of objects."""

    def __init__(self, name: str, path: Path, *, is_array: bool) -> None:
        super().__init__(name, path)
        self.is_array = is_array

    def load(self, database: Database, wanted: Sequence[str]) -> None:
        layout = "array" if self.is_array else "newline_delimited"
        source = f"read_json_objects({file_literal(self.path)}, format='{layout}', hive_partitioning=false)"
        # Every record is asked for its keys, since one may first appear, or change its case, on the last line.
        key_lists = [keys or [] for (keys,) in database.run(f"SELECT DISTINCT json_keys(json) FROM {source}")]
        pointers = [[_pointer(key) for key in self._spellings(name, key_lists)] for name in wanted]
        flat = [pointer for spellings in pointers for pointer in spellings]
        chosen = [
            f"coalesce({', '.join(f'present(found[{flat.index(pointer) + 1}])' for pointer in spellings)}) AS j{i}"
            for i, spellings in enumerate(pointers)
        ]
        found = f"SELECT json_extract(json, [{', '.join(flat)}]) AS found FROM {source}"
        texts = [
            f"NOT starts_with(j{i}, '\"') AS number{i}, CASE WHEN number{i} THEN j{i} ELSE j{i} ->> '$' END AS v{i}"
            for i in range(len(wanted))
        ]
        database.run("CREATE MACRO present(x) AS nullif(x::VARCHAR, 'null')")
        database.run(
            f"CREATE TABLE cells AS SELECT {', '.join(texts)} FROM (SELECT {', '.join(chosen)} FROM ({found}))"
        )

    def holds_number(self, i: int) -> str:
        return f"number{i}"

    def _spellings(self, wanted: str, key_lists: list[list[str]]) -> list[str]:
        """The keys that stand for `wanted`. Two that share a record are different columns."""
        alike = [[key for key in keys if folded(key) == folded(wanted)] for keys in key_lists]
        if not any(alike):
            raise unknown_column(wanted, sorted({key for keys in key_lists for key in keys}), self.name)
        together = {keys[find_column(wanted, keys, self.name)] for keys in alike if len(keys) > 1}
        return sorted(together or {key for keys in alike for key in keys})

    def place(self, row: int) -> str:
        if self.is_array:
            return super().place(row)
        with self.path.open(encoding="utf-8") as lines:
            filled = (number for number, line in enumerate(lines, 1) if line.strip())
            return f"{super().place(row)} (line {next(n for i, n in enumerate(filled) if i == row)})"


def _pointer(key: str) -> str:
    """The JSON pointer to a key, as SQL."""
    return literal("/" + key.replace("~", "~0").replace("/", "~1"))
