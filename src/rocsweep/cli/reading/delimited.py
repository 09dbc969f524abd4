"""CSV and its relatives. The header is the line that names the wanted columns, so no dialect is guessed."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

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
_COMMA_IN_NUMBER = re.compile(r"(?<![\d.])\d+,(\d+(?![\d.])|\d{3}\.)")


class Header(NamedTuple):
    names: list[str]
    delimiter: str
    first_line: int  # from 0
    end_line: int  # where the rows start


def _reader(lines: Iterable[str], delimiter: str, quoting: str | None, *, strict: bool = False) -> Any:
    quotes: Any = csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, quoting=quotes, strict=strict)


def find_header(lines: Sequence[str], wanted: Sequence[str], quoting: str | None) -> Header:
    """The first line with the most of the `wanted` names, and of those the one with the most names of any kind."""
    names, candidates = set(map(folded, wanted)), []
    for start in range(len(lines)):
        for delimiter in DELIMITERS:
            reader = _reader(lines[start : start + _MAX_HEADER_LINES], delimiter, quoting)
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

    def __init__(
        self, name: str, path: Path, lines: Sequence[str], rest: TextIO, wanted: Sequence[str], quoting: str | None
    ) -> None:
        super().__init__(name, path)
        csv.field_size_limit(MAX_LINE_BYTES)
        self.header = header = find_header(lines, wanted, quoting)
        self.quoting, self.point_may_group = quoting, header.delimiter != ","
        self._places = [find_column(column, header.names, name) for column in wanted]
        self._width = max((i + 1 for i, column in enumerate(header.names) if column.strip(SPACES)), default=1)
        self._refuse_swallowed_rows(header.first_line + 1, header.names, len(header.names))
        self._skip_titles(lines[: header.first_line])
        self._has_quotes, self._lines = False, 0
        with path.open("w", encoding="utf-8", newline="\n") as target:
            chunk = "\n"
            for chunk in chain(lines[header.end_line :], chunks(rest)):
                self._has_quotes |= quoting != "none" and '"' in chunk
                self._lines += chunk.count("\n")
                target.write(chunk)
            if not chunk.endswith("\n"):
                self._lines += target.write("\n")
        self._row_length = self._expected_length()
        self._fields = [f"c{i}" for i in range(max(self._row_length, len(header.names)) + _SPARE_FIELDS)]

    def _skip_titles(self, lines: Sequence[str]) -> None:
        """Sorting a file, for one, leaves rows above its header."""
        where = f"the header is on line {self.header.first_line + 1}"
        for number, line in enumerate(lines, 1):
            fields = next(_reader([line], self.header.delimiter, self.quoting))
            cells = [fields[place] for place in self._places] if len(fields) == len(self.header.names) else []
            if all(cells) and any(map(_NUMBER.fullmatch, cells)):
                raise ValueError(
                    f"{self.name}: line {number} looks like a row, but {where}. Move the header above the rows, or "
                    "remove the line if it is a title."
                )
        if titles := sum(bool(line.strip(SPACES + DELIMITERS)) for line in lines):
            self.notes.append(f"{self.name}: {where}; lines of titles skipped: {titles}.")

    def _expected_length(self) -> int:
        """Every row must have as many fields as the first, which trailing delimiters may set apart from the header."""
        named = len(self.header.names)
        first = next((fields for _, fields in self._records() if "".join(fields).strip(SPACES)), self.header.names)
        # 1,0,75, under y,p,notes is no trailing delimiter: it has a decimal comma, and no notes.
        may_be_shifted = self._width - 1 not in self._places and _COMMA_IN_NUMBER.search(
            self.header.delimiter.join(first)
        )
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

    def load(self, database: Database, wanted: Sequence[str]) -> None:
        own, spare = [self._fields[place] for place in self._places], self._fields[len(self.header.names) :]
        database.run(
            f"CREATE TABLE cells AS SELECT {', '.join(f'{field} AS v{i}' for i, field in enumerate(own))}, "
            f"c{self._row_length - 1} IS NULL OR c{self._row_length} IS NOT NULL AS uneven, "
            f"CASE WHEN {spare[0]} IS NULL THEN false ELSE NOT {_is_empty(spare)} END AS long, "
            f"CASE WHEN ascii({own[0]}) BETWEEN 33 AND 126 THEN false ELSE {_is_empty(own)} END AS blank "
            f"FROM {self._source}"
        )
        # In a row of the wrong length, values may stand under the wrong names.
        misshapen = database.first("SELECT 1 FROM cells WHERE long OR (uneven AND NOT blank)")
        # DuckDB silently ends the file at a quote that is never closed, so each line must be accounted for.
        rows = database.run("SELECT count(*) FROM cells")[0][0]
        if (misshapen or (self._has_quotes and rows != self._lines)) and (
            self._count_valid_rows() != rows or misshapen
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
            reader = _reader(text, self.header.delimiter, self.quoting, strict=strict)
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
            else ("the header", named)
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
