"""JSON: an object for each row, on lines or in an array, or one object with a list for each column."""

from collections.abc import Sequence
from pathlib import Path

from rocsweep.cli.reading.database import Database, file_literal
from rocsweep.cli.reading.names import find_column, folded
from rocsweep.cli.reading.nested import json_pointer
from rocsweep.cli.reading.sheet import Sheet
from rocsweep.cli.reading.sources import InputFile

_OBJECT_BYTES, _MAX_OBJECT_BYTES = 1 << 24, 1 << 30


def select_keys(source: str, spellings: Sequence[Sequence[str]]) -> str:
    """A query for the first of each column's `spellings` that has a value in each of the objects of `source`."""
    keys = [key for own in spellings for key in own]
    found = f"SELECT json_extract(json, [{', '.join(json_pointer([key]) for key in keys)}]) AS found FROM {source}"
    values = [[f"nullif(found[{keys.index(key) + 1}]::VARCHAR, 'null')" for key in own] for own in spellings]
    chosen = [f"coalesce({', '.join(own)})::JSON AS c{i}" for i, own in enumerate(values)]
    return f"SELECT {', '.join(chosen)} FROM ({found})"


def read_objects(path: Path, layout: str = "newline_delimited", largest: int = _OBJECT_BYTES) -> str:
    options = f"format='{layout}', maximum_object_size={largest}, hive_partitioning=false"
    return f"read_json_objects({file_literal(path)}, {options})"


class JsonSheet(Sheet):
    """`start` is the start of the text."""

    def __init__(self, file: InputFile, path: Path, start: str) -> None:
        super().__init__(file, path)
        first_line, _, rest = start.partition("\n")
        self._in_lines = start[0] == "{" and first_line.rstrip().endswith("}") and bool(rest.strip())
        if start[0] == "[":
            self._source = read_objects(path, "array")
        elif self._in_lines:
            self._source = read_objects(path)
        else:  # the whole file may be one object
            largest = min(_OBJECT_BYTES + path.stat().st_size, _MAX_OBJECT_BYTES)
            self._source = read_objects(path, "unstructured", largest)
        self._key_lists: list[list[str]] = []
        self._objects = 0

    def names(self, database: Database) -> list[str]:
        if not self._key_lists:
            # Every object is asked for its keys, since one may first appear, or change its case, on the last line.
            found = database.run(f"SELECT json_keys(json), count(*) FROM {self._source} GROUP BY ALL")
            self._key_lists, self._objects = [keys or [] for keys, _ in found], sum(count for _, count in found)
        return sorted({key for keys in self._key_lists for key in keys})

    def select(self, database: Database, columns: Sequence[str]) -> str:
        query = select_keys(self._source, [self._spellings(column) for column in columns])
        if self._objects != 1:
            return query
        kinds = set(database.run(f"SELECT json_type(columns(*)) FROM ({query})")[0])
        if kinds == {"OBJECT"} and len(columns) > 1:
            raise ValueError(
                f"{self.name} has an object for each column, as pandas' default is. Save it with orient='records'."
            )
        if kinds != {"ARRAY"}:
            return query
        lengths = database.run(f"SELECT json_array_length(columns(*)) FROM ({query})")[0]
        if len(set(lengths)) > 1:
            found = ", ".join(f"{column!r} has {n:,}" for column, n in zip(columns, lengths, strict=True))
            raise ValueError(f"The lists in {self.name} must have the same length, but {found}.")
        lists = [f"unnest(json_extract(c{i}, '$[*]')) AS c{i}" for i in range(len(columns))]
        return f"SELECT {', '.join(lists)} FROM ({query})"

    def _spellings(self, wanted: str) -> list[str]:
        """The keys that stand for `wanted`. Two that share an object are different columns."""
        alike = [[key for key in keys if folded(key) == folded(wanted)] for keys in self._key_lists]
        together = {keys[find_column(wanted, keys, self.name)] for keys in alike if len(keys) > 1}
        return sorted(together or {key for keys in alike for key in keys})

    def advice(self) -> str:
        inside = " If the rows are in a list inside this object, save that list by itself."
        return inside * (self._objects == 1)

    def place(self, row: int) -> str:
        if not self._in_lines:
            return super().place(row)
        with self.path.open(encoding="utf-8") as lines:
            filled = (number for number, line in enumerate(lines, 1) if line.strip())
            return f"{super().place(row)} (line {next(n for i, n in enumerate(filled) if i == row)})"
