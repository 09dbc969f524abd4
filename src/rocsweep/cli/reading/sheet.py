"""What every kind of file offers: its columns' names, their values as an SQL source, and the place of each row."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

import duckdb

from rocsweep.arrays import Mask
from rocsweep.cli.reading.database import Database, literal
from rocsweep.cli.reading.names import find_column, folded, unknown_column
from rocsweep.cli.reading.nested import ColumnPath, extract, split_path
from rocsweep.cli.reading.sources import InputFile


def chunks(text: TextIO) -> Iterator[str]:
    """Large pieces that end with a line, unless it is very long."""
    while chunk := text.read(1 << 18):
        yield chunk + text.readline(1 << 24)


class Sheet(ABC):
    """`name` is the file as the user knows it, and `path` is where DuckDB finds it."""

    # Whether the text 1.234 may mean 1234. Only commas between the fields are evidence that it does not.
    point_may_group = True

    def __init__(self, file: InputFile, path: Path) -> None:
        self.name, self.partitions, self.path = file.name, file.partitions, path
        self.notes: list[str] = []

    @abstractmethod
    def names(self, database: Database) -> Sequence[str]:
        """The file's own columns."""

    @abstractmethod
    def select(self, database: Database, columns: Sequence[str]) -> str:
        """A query whose columns `c0`, `c1`, ... are these of the file's own."""

    def has(self, database: Database, column: str) -> bool:
        return split_path(column, set(map(folded, [*self.names(database), *self.partitions]))) is not None

    def load(self, database: Database, wanted: Sequence[str]) -> None:
        """Make the view `cells`.

        Its columns `v0`, `v1`, ... are the `wanted` ones. `number0`, `number1`, ... say whether the file stores each
        value as a number, to which no decimal comma applies.
        """
        paths = [self._locate(name, self.names(database)) for name in wanted]
        columns = list(dict.fromkeys(path.column for path in paths if path is not None))
        source = f"({self.select(database, columns or self.names(database)[:1])})"
        types, chosen = database.types(source), []
        for i, (name, path) in enumerate(zip(wanted, paths, strict=True)):
            if path is None:
                values = list(self.partitions.values())
                value, is_number = literal(values[find_column(name, list(self.partitions), self.name)]), "true"
            else:
                place = columns.index(path.column)
                value, is_number = extract(f"c{place}", types[place], path, self.name)
            chosen.append(f"{value} AS v{i}, {is_number} AS number{i}")
        query = f"SELECT {', '.join(chosen)} FROM {source}"
        if any(path and path.steps for path in paths) or "JSON" in map(str, types):  # parsed once, not by each query
            database.run(f"CREATE OR REPLACE TABLE parsed AS {query}")
            query = "FROM parsed"
        database.run(f"CREATE OR REPLACE VIEW cells AS {query}")
        for i, path in enumerate(paths):
            if path and path.steps and database.run(f"SELECT count(*) > 0 AND count(v{i}) = 0 FROM cells")[0][0]:
                raise ValueError(
                    f"{self.name} has no column {wanted[i]!r}, and no row has anything at that path inside "
                    f"{path.column!r}. Lists are numbered from 0."
                )

    def _locate(self, wanted: str, names: Sequence[str]) -> ColumnPath | None:
        """None for a partition column. The file's own comes first, whatever a folder above it is called."""
        path = split_path(wanted, set(map(folded, names)))
        if (path is None or path.steps) and folded(wanted) in map(folded, self.partitions):
            return None
        if path is None:
            raise ValueError(f"{unknown_column(wanted, [*names, *self.partitions], self.name)}{self.advice()}")
        return path

    def advice(self) -> str:
        """Why a column may not have been found."""
        return ""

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
