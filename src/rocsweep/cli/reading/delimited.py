"""CSV and its relatives. Every row must have the header's shape, so that no value stands under the wrong name."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import duckdb

from rocsweep.arrays import Mask
from rocsweep.cli.reading.database import Database, file_literal, literal
from rocsweep.cli.reading.header import (
    MAX_LINE_BYTES,
    NUMBER,
    find_header,
    number_columns,
    single_spaced,
    skip_titles,
    split_lines,
)
from rocsweep.cli.reading.names import SPACES, find_column, quoted
from rocsweep.cli.reading.sheet import Sheet, chunks
from rocsweep.cli.reading.sources import FileOptions, InputFile

_SPARE_FIELDS = 4  # empty ones after the last column, from trailing delimiters
_COMMA_IN_NUMBER = re.compile(r"(?<![\d.])\d+,(\d+(?![\d.])|\d{3}\.)")


def _is_empty(fields: Sequence[str]) -> str:
    return f"trim(concat({', '.join(fields)}), {literal(SPACES)}) = ''"


class DelimitedSheet(Sheet):
    """`lines` are the first of the text, and `rest` follows them. The rows alone are copied to `path`."""

    def __init__(
        self,
        file: InputFile,
        path: Path,
        lines: Sequence[str],
        rest: TextIO,
        required: Sequence[str],
        options: FileOptions,
    ) -> None:
        super().__init__(file, path)
        if len(lines[-1]) == MAX_LINE_BYTES:
            raise ValueError(f"{self.name}: line {len(lines)} is longer than the limit of {MAX_LINE_BYTES >> 20} MiB.")
        self.quoting, self._has_header, self._start = options.quoting, options.has_header, "".join(lines[:10])[:1000]
        self.header = header = (
            find_header(lines, required, self.quoting) if self._has_header else number_columns(lines, self.quoting)
        )
        self.point_may_group = header.delimiter != ","
        self._width = max((i + 1 for i, column in enumerate(header.names) if column.strip(SPACES)), default=1)
        self._row_length = len(header.names)
        self._fields: list[str] = []
        self._refuse_swallowed_rows(header.first_line + 1, header.names, len(header.names))
        if self._has_header:
            titles = [next(split_lines([line], header.delimiter, self.quoting)) for line in lines[: header.first_line]]
            self.notes += skip_titles(titles, header.names, required, self.name)
        elif comments := sum(line.startswith("#") for line in lines[: header.first_line]):
            self.notes.append(f"{self.name}: lines of comments skipped: {comments}.")
        self._has_quotes = False
        with path.open("w", encoding="utf-8", newline="\n") as target:
            chunk = "\n"
            for chunk in chain(lines[header.end_line :], chunks(rest)):
                self._has_quotes |= self.quoting != "none" and '"' in chunk
                target.write(single_spaced(chunk) if header.delimiter == " " else chunk)
            if not chunk.endswith("\n"):
                target.write("\n")

    def names(self, database: Database) -> list[str]:
        return self.header.names

    def advice(self) -> str:
        if "\0" in self._start:
            return " It is not text, or else it needs --encoding, such as utf-16-le."
        if re.search(r'\{\s*"|^\s*\[\s*\[', self._start):
            return " If it is JSON, it must hold an object for each row, with no other text above them."
        if not self._has_header:
            return " With --no-header, they are numbered from 1."
        if any(map(NUMBER.fullmatch, re.split(r"[\s,;|]+", self._start.partition("\n")[0]))):
            return " If it has no header, pass --no-header and number the columns from 1."
        return ""

    def _expected_length(self, places: Sequence[int]) -> int:
        """Every row must have as many fields as the first, which trailing delimiters may set apart from the header."""
        named = len(self.header.names)
        first = next((fields for _, fields in self._records() if "".join(fields).strip(SPACES)), self.header.names)
        # 1,0,75, under y,p,notes is no trailing delimiter: it has a decimal comma, and no notes.
        may_be_shifted = self._width - 1 not in places and _COMMA_IN_NUMBER.search(self.header.delimiter.join(first))
        longest = named if self.header.delimiter == "," and may_be_shifted else named + _SPARE_FIELDS
        return len(first) if self._width <= len(first) <= longest else named

    @property
    def _source(self) -> str:
        """Every field as text. An empty one is '', and only one that its row lacks is NULL."""
        columns = ", ".join(f"'{field}': 'VARCHAR'" for field in self._fields)
        quote = literal("" if self.quoting == "none" else '"')
        return (
            f"read_csv({file_literal(self.path)}, auto_detect=false, header=false, columns={{{columns}}}, "
            f"delim={literal(self.header.delimiter)}, quote={quote}, escape={quote}, new_line='\\n', "
            "strict_mode=true, null_padding=true, nullstr='\r', hive_partitioning=false, "  # no \r is left in the text
            f"max_line_size={MAX_LINE_BYTES}, buffer_size={2 * MAX_LINE_BYTES}, "
            f"parallel={not self._has_quotes})"  # DuckDB cannot pad rows in parallel if a field may span lines
        )

    def select(self, database: Database, columns: Sequence[str]) -> str:
        places = [find_column(column, self.header.names, self.name) for column in columns]
        self._row_length = self._expected_length(places)
        self._fields = [f"f{i}" for i in range(max(self._row_length, len(self.header.names)) + _SPARE_FIELDS)]
        own, spare = [self._fields[place] for place in places], self._fields[len(self.header.names) :]
        database.run(
            f"CREATE OR REPLACE TABLE fields AS SELECT {', '.join(f'{field} AS c{i}' for i, field in enumerate(own))}, "
            f"f{self._row_length - 1} IS NULL OR f{self._row_length} IS NOT NULL AS uneven, "
            f"CASE WHEN {spare[0]} IS NULL THEN false ELSE NOT {_is_empty(spare)} END AS long, "
            f"CASE WHEN ascii({own[0]}) BETWEEN 33 AND 126 THEN false ELSE {_is_empty(own)} END AS blank "
            f"FROM {self._source}"
        )
        # In a row of the wrong length, values may stand under the wrong names.
        misshapen = database.first("SELECT 1 FROM fields WHERE long OR (uneven AND NOT blank)")
        # DuckDB silently ends the file at a quote that is never closed, so each line must be accounted for.
        rows = database.run("SELECT count(*) FROM fields")[0][0]
        if (misshapen or (self._has_quotes and rows != self._count_lines())) and (
            self._count_valid_rows() != rows or misshapen
        ):
            raise ValueError(self._bad_quote() or f"{self.name} has a row whose fields do not match its header.")
        return "FROM fields"

    def _count_lines(self) -> int:
        with self.path.open("rb") as copy:
            return sum(chunk.count(b"\n") for chunk in iter(lambda: copy.read(1 << 18), b""))

    def empty_rows(self, database: Database) -> Mask | None:
        if not database.first("SELECT 1 FROM fields WHERE blank"):
            return None
        return database.column(_is_empty(self._fields), self._source)[0]

    def _records(self, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row's first line and its fields. This is slow, so it is kept for files that may have a fault."""
        line = self.header.end_line + 1
        with self.path.open(encoding="utf-8") as text:
            reader = split_lines(text, self.header.delimiter, self.quoting, strict=strict)
            try:
                for fields in reader:
                    if fields:
                        yield line, fields
                    line = self.header.end_line + reader.line_num + 1
            except csv.Error:
                raise ValueError(self._about_quote(line)) from None

    def _about_quote(self, line: int) -> str:
        return (
            f"{self.name}, line {line}: a quoted field does not end as it should. If quotes are ordinary characters "
            "in this file, pass --quoting none. Otherwise put quotes around the whole value, and double any inside it."
        )

    def place(self, row: int) -> str:
        return super().place(row) + "".join(f" (line {line})" for line, _ in islice(self._records(), row, row + 1))

    def _count_valid_rows(self) -> int:
        """Raises at the first row of the wrong length, or with other rows inside a stray pair of quotes."""
        named, row = len(self.header.names), 0
        first: tuple[int, int, list[str]] | None = None
        for row, (line, fields) in enumerate(self._records(), 1):
            if fields[-1].endswith("\n") and len(fields) < self._width:
                raise ValueError(self._about_quote(line))
            self._refuse_swallowed_rows(line, fields, self._row_length)
            if "".join(fields).strip(SPACES) or len(fields) > len(self._fields):
                first = first or (row, line, fields)
                if len(fields) != self._row_length or "".join(fields[named:]).strip(SPACES):
                    first_is_odd = self._width <= len(fields) <= named < self._row_length
                    raise ValueError(self._about_length(*(first if first_is_odd else (row, line, fields))))
        return row

    def _about_length(self, row: int, line: int, fields: Sequence[str]) -> str:
        named, delimiter = len(self.header.names), self.header.delimiter
        model, expected = (
            ("the first row", self._row_length)
            if row > 1 and self._row_length not in (named, len(fields))
            else ("the header" if self._has_header else "the first row", named)
        )
        fix = f"Put quotes around any value that holds {delimiter!r}."
        if len(fields) < expected:
            fix = "Complete or remove the row."
        elif not "".join(fields[expected:]).strip(SPACES):
            fix += " If none does, end the header and every row with the same number of delimiters."
        elif row == 1 and len(fields) == named + 1:
            fix += " If each row starts with its name, as R writes them, add a name for that to the header."
        return (
            f"{self.name}, row {row} (line {line}): {model} has {expected} fields, but this row has {len(fields)}: "
            f"{quoted(delimiter.join(fields))}. {fix}"
        )

    def _refuse_swallowed_rows(self, line: int, fields: Sequence[str], length: int) -> None:
        """A quoted value whose lines would each make a whole row can be read in two ways."""
        lines = self.header.delimiter.join(fields).split("\n")
        if (
            self.quoting is None
            and len(lines) > 1
            and sum(one.count(self.header.delimiter) + 1 == length for one in lines) > 1
        ):
            raise ValueError(
                f"{self.name}: lines {line} to {line + len(lines) - 1} may be separate rows, or one row with line "
                "breaks inside quotes. Pass --quoting none if quotes are ordinary characters in this file, or "
                "--quoting csv if they enclose values, as in files from pandas, R and Excel."
            )

    def _bad_quote(self) -> str | None:
        """Python's strict reader also refuses spaces beside a quote, so it is asked only once there is a fault."""
        try:
            for _ in self._records(strict=True):
                pass
        except ValueError as error:
            return str(error)
        return None

    def explain(self, error: duckdb.Error) -> str:
        self._count_valid_rows()
        return self._bad_quote() or super().explain(error)
