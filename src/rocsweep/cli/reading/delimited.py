"""CSV and its relatives. The header is the line that names the wanted columns, so no dialect is guessed."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

import duckdb

from rocsweep.arrays import Mask
from rocsweep.cli.reading.database import Database, file_literal, literal
from rocsweep.cli.reading.names import SPACES, find_column, folded, quoted
from rocsweep.cli.reading.sheet import Sheet, chunks

DELIMITERS = ",;\t|"
MAX_LINE_BYTES = 1 << 23
_MAX_HEADER_LINES = 10  # a quoted name may have line breaks
_SPARE_FIELDS = 4  # empty ones after the last column, from trailing delimiters
_NUMBER = re.compile(r"\s*[+-]?\d*[.,]?\d+(e[+-]?\d+)?\s*", re.IGNORECASE)


class Header(NamedTuple):
    names: list[str]
    delimiter: str
    first_line: int  # from 0
    end_line: int  # where the rows start


def find_header(lines: Sequence[str], wanted: Sequence[str]) -> Header:
    """The first line with the most of the `wanted` names, and of those the one with the most names of any kind."""
    names, candidates = set(map(folded, wanted)), []
    for start in range(len(lines)):
        for delimiter in DELIMITERS:
            reader = csv.reader(lines[start : start + _MAX_HEADER_LINES], delimiter=delimiter, skipinitialspace=True)
            header = Header(next(reader), delimiter, start, start + reader.line_num)
            found = names.intersection(map(folded, header.names))
            if found == names and len(header.names) > 1:
                return header
            # A row with decimal commas splits into many fields, but few of them are words.
            words = sum(any(map(str.isalpha, name)) for name in header.names)
            candidates.append(((len(found), words), header))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _is_empty(fields: Sequence[str]) -> str:
    return f"trim(concat({', '.join(fields)}), {literal(SPACES)}) = ''"


class DelimitedSheet(Sheet):
    """`lines` are the first of the text, and `rest` follows them. The rows alone are copied to `path`."""

    def __init__(self, name: str, path: Path, lines: Sequence[str], rest: TextIO, wanted: Sequence[str]) -> None:
        super().__init__(name, path)
        csv.field_size_limit(MAX_LINE_BYTES)
        self.header = header = find_header(lines, wanted)
        self.point_may_group = header.delimiter == ";"
        self._places = [find_column(column, header.names, name) for column in wanted]
        self._fields = [f"c{i}" for i in range(len(header.names) + _SPARE_FIELDS)]
        self._width = max((i + 1 for i, column in enumerate(header.names) if column.strip(SPACES)), default=1)
        self._has_quotes, self._lines = False, 0
        with path.open("w", encoding="utf-8", newline="\n") as target:
            chunk = "\n"
            for chunk in chain(lines[header.end_line :], chunks(rest)):
                self._has_quotes |= '"' in chunk
                self._lines += chunk.count("\n")
                target.write(chunk)
            if not chunk.endswith("\n"):
                self._lines += target.write("\n")
        if titles := sum(bool(line.strip(SPACES + DELIMITERS)) for line in lines[: header.first_line]):
            self.notes.append(
                f"{name}: the header is on line {header.first_line + 1}; lines of titles skipped: {titles}."
            )

    @property
    def _source(self) -> str:
        """Every field as text. An empty one is '', and only one that its row lacks is NULL."""
        columns = ", ".join(f"'{field}': 'VARCHAR'" for field in self._fields)
        return (
            f"read_csv({file_literal(self.path)}, auto_detect=false, header=false, columns={{{columns}}}, "
            f"delim={literal(self.header.delimiter)}, quote='\"', escape='\"', new_line='\\n', "
            "strict_mode=true, null_padding=true, nullstr='\r', hive_partitioning=false, "  # no \r is left in the text
            f"max_line_size={MAX_LINE_BYTES}, buffer_size={2 * MAX_LINE_BYTES}, "
            f"parallel={not self._has_quotes})"  # DuckDB cannot pad rows in parallel if a field may span lines
        )

    def load(self, database: Database, wanted: Sequence[str]) -> None:
        own, spare = [self._fields[place] for place in self._places], self._fields[len(self.header.names) :]
        database.run(
            f"CREATE TABLE cells AS SELECT {', '.join(f'{field} AS v{i}' for i, field in enumerate(own))}, "
            f"c{self._width - 1} IS NULL AS short, "
            f"CASE WHEN {spare[0]} IS NULL THEN false ELSE NOT {_is_empty(spare)} END AS long, "
            f"CASE WHEN ascii({own[0]}) BETWEEN 33 AND 126 THEN false ELSE {_is_empty(own)} END AS blank "
            f"FROM {self._source}"
        )
        # In a row of the wrong length, values may stand under the wrong names.
        misshapen = database.first("SELECT 1 FROM cells WHERE long OR (short AND NOT blank)")
        # DuckDB silently ends the file at a quote that is never closed, so each line must be accounted for.
        rows = database.run("SELECT count(*) FROM cells")[0][0]
        if (misshapen or (self._has_quotes and rows != self._lines)) and (
            self._count_sound_rows() != rows or misshapen
        ):
            raise ValueError(self._bad_quote() or f"{self.name} has a row whose fields do not match its header.")

    def empty_rows(self, database: Database) -> Mask | None:
        if not database.first("SELECT 1 FROM cells WHERE blank"):
            return None
        return database.column(_is_empty(self._fields), self._source)[0]

    def _records(self, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row's first line and its fields. This is slow, so it is kept for files that may have a fault."""
        line = self.header.end_line + 1
        with self.path.open(encoding="utf-8") as text:
            reader = csv.reader(text, delimiter=self.header.delimiter, skipinitialspace=True, strict=strict)
            try:
                for fields in reader:
                    if fields:
                        yield line, fields
                    line = self.header.end_line + reader.line_num + 1
            except csv.Error:
                raise ValueError(self._about_quote(line)) from None

    def _about_quote(self, line: int) -> str:
        return (
            f"{self.name}, line {line}: a quoted field does not end as it should. Put quotes around the whole value, "
            "and double any quote inside it."
        )

    def place(self, row: int) -> str:
        return super().place(row) + "".join(f" (line {line})" for line, _ in islice(self._records(), row, row + 1))

    def _count_sound_rows(self) -> int:
        """Raises at the first row of the wrong length, or with other rows inside a stray pair of quotes."""
        named, delimiter, row = len(self.header.names), self.header.delimiter, 0
        for row, (line, fields) in enumerate(self._records(), 1):
            text = delimiter.join(fields)
            if "\n" in text and ((text.endswith("\n") and len(fields) < self._width) or self._is_several_rows(text)):
                raise ValueError(self._about_quote(line))
            short = len(fields) < self._width and "".join(fields).strip(SPACES)
            if short or "".join(fields[named:]).strip(SPACES) or len(fields) > len(self._fields):
                fix = (
                    "Complete or remove the row." if short else f"Put quotes around any value that holds {delimiter!r}."
                )
                if row == 1 and len(fields) == named + 1:
                    fix += " If each row starts with its name, as R writes them, add a name for that to the header."
                raise ValueError(
                    f"{self.name}, row {row} (line {line}): the header has {named} fields, but this row has "
                    f"{len(fields)}: {quoted(text)}. {fix}"
                )
        return row

    def _is_several_rows(self, text: str) -> bool:
        """Whether each line has all the fields and a score, which lines of prose hardly ever do."""
        lines = [line.split(self.header.delimiter) for line in text.split("\n") if line]
        score = self._places[1]
        return len(lines) > 1 and all(
            len(one) == len(self.header.names) and _NUMBER.fullmatch(one[score]) for one in lines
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
        self._count_sound_rows()
        return self._bad_quote() or super().explain(error)
