"""Excel's .xlsx. The rows are copied to JSON Lines, which keeps numbers apart from text as the workbook does."""

import datetime
import json
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from rocsweep.cli.reading.database import Database
from rocsweep.cli.reading.header import MAX_TITLE_LINES, count_found, numbered_names, skip_titles
from rocsweep.cli.reading.json_objects import read_objects, select_keys
from rocsweep.cli.reading.names import SPACES, find_column, folded
from rocsweep.cli.reading.sheet import Sheet
from rocsweep.cli.reading.sources import FileOptions, InputFile

_MAX_ROWS = 1 << 20  # Excel's own limit


class WorkbookSheet(Sheet):
    """The worksheet of `workbook` that has the `required` columns. Its rows are copied to `path`."""

    def __init__(
        self, file: InputFile, path: Path, workbook: Path, required: Sequence[str], options: FileOptions
    ) -> None:
        super().__init__(file, path)
        self._workbook, self._row_numbers = workbook, list[int]()
        with self._open() as book:
            tops = {
                sheet.title: list(map(_texts, islice(_rows(sheet), MAX_TITLE_LINES + 1))) for sheet in book.worksheets
            }
        headers = {title: _find_header(top, required, options.has_header) for title, top in tops.items()}
        found = {title: count_found(required, names) for title, (names, _) in headers.items()}
        self._title = self._choose(found, len(required), options.sheet)
        self._names, self._skipped = headers[self._title]
        if len(tops) > 1:
            self.notes.append(f"{self.name}: read the sheet {self._title!r}.")
            self.name = f"{self.name}, sheet {self._title!r}"
        if options.has_header:
            self.notes += skip_titles(tops[self._title][: max(self._skipped - 1, 0)], self._names, required, self.name)

    def _choose(self, found: dict[str, int], required: int, asked: str | None) -> str:
        """`found` is how many of the `required` columns each sheet has."""
        if asked is None:
            titles = [title for title in found if found[title] == required] or sorted(found, key=lambda t: -found[t])[
                :1
            ]
        else:
            titles = [title for title in found if folded(title) == folded(asked)]
        if len(titles) != 1:
            raise ValueError(
                f"{self.name} has the sheets {', '.join(map(repr, titles or found))}. Name one with --sheet."
            )
        return titles[0]

    @contextmanager
    def _open(self) -> Iterator[Any]:
        import openpyxl

        try:
            with warnings.catch_warnings(), self._workbook.open("rb") as file:
                warnings.filterwarnings("ignore", module="openpyxl")  # about styles and features that it would not save
                yield openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        except (ValueError, TypeError, LookupError, SyntaxError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise ValueError(f"{self.name} is a damaged workbook: {error}.") from None

    def names(self, database: Database) -> list[str]:
        return self._names

    def select(self, database: Database, columns: Sequence[str]) -> str:
        places = [find_column(column, self._names, self.name) for column in columns]
        with self._open() as book, self.path.open("w", encoding="utf-8") as target:
            for number, row in enumerate(islice(_rows(book[self._title]), self._skipped, _MAX_ROWS), self._skipped + 1):
                if any(value is not None and str(value).strip(SPACES) for value in row):
                    self._row_numbers.append(number)
                    cells = {place: _plain(row[place]) for place in places if place < len(row)}
                    target.write(json.dumps(cells) + "\n")
        return select_keys(read_objects(self.path), [[str(place)] for place in places])

    def place(self, row: int) -> str:
        return f"{self.name}, row {self._row_numbers[row]}"


def _rows(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # some programs state too few rows, and openpyxl would stop there
    yield from sheet.iter_rows(values_only=True)


def _plain(value: Any) -> Any:
    """Excel has no type for a date without a time."""
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return value if value is None or isinstance(value, int | float) else str(value)


def _texts(row: Sequence[Any]) -> list[str]:
    return ["" if value is None else str(_plain(value)) for value in row]


def _find_header(top: Sequence[list[str]], required: Sequence[str], has_header: bool) -> tuple[list[str], int]:
    """The names, and how many rows come before the data."""
    if not has_header or not top:
        return numbered_names(max(map(len, top), default=0)), 0
    found = [count_found(required, row) for row in top]
    if len(required) in found:
        row = found.index(len(required))
    else:  # the row whose names best explain what is wrong
        row = max(range(len(top)), key=lambda i: (found[i], sum(map(bool, top[i]))))
    return top[row], row + 1
