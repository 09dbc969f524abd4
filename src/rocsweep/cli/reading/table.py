"""Files as one table of named, typed columns. What they mean, and what to do about gaps, is for the caller."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple, Self

import duckdb
import numpy as np

from rocsweep.arrays import Ints
from rocsweep.cli.reading import labels
from rocsweep.cli.reading.cells import MACROS, Cells
from rocsweep.cli.reading.database import Database
from rocsweep.cli.reading.formats import open_sheet
from rocsweep.cli.reading.names import folded
from rocsweep.cli.reading.sheet import Sheet
from rocsweep.cli.reading.sources import FileOptions, list_files
from rocsweep.data.column import Column


class ColumnSpec(NamedTuple):
    """A column to read. Groups are shown by name, whereas identifiers, such as clusters, are only told apart."""

    name: str
    kind: Literal["number", "class", "group", "identifier"]


@dataclass
class FileTable:
    """`columns` are under the caller's own keys, since one column of a file may be read in two ways."""

    columns: dict[str, Column]
    sheets: list[Sheet]
    notes: list[str]
    place: Callable[[int], str]  # where a person finds a row

    def take(self, rows: Ints) -> Self:
        columns = {key: column.take(rows) for key, column in self.columns.items()}
        return replace(self, columns=columns, place=lambda row: self.place(int(rows[row])))


class TableReader:
    """Some paths, opened. `scratch` is a folder for copies, which a table's `place` also needs."""

    def __init__(self, paths: Sequence[str], required: Sequence[str], options: FileOptions, scratch: Path) -> None:
        self.options, self.sheets = options, []
        for file in list_files(paths):
            own = [name for name in dict.fromkeys(required) if folded(name) not in map(folded, file.partitions)]
            self.sheets.append(open_sheet(file, own, options, Path(tempfile.mkdtemp(dir=scratch))))
        self._database = Database([sheet.path for sheet in self.sheets], scratch)
        self._database.run(MACROS)

    def close(self) -> None:
        self._database.close()

    def has(self, column: str) -> bool:
        with _explained(self.sheets[0]):
            return self.sheets[0].has(self._database, column)

    def read(self, specs: Mapping[str, ColumnSpec]) -> FileTable:
        """Without the empty rows. Labels are still as they were written: see `with_unified_labels`."""
        sheets, names = self.sheets, [spec.name for spec in specs.values()]
        numeric = [i for i, spec in enumerate(specs.values()) if spec.kind == "number"]
        parts, empty_rows = [], []
        for sheet in sheets:
            with _explained(sheet):
                cells = Cells(sheet, self._database, names, numeric, self.options.decimal)
                parts.append([_column(cells, i, spec) for i, spec in enumerate(specs.values())])
                empty = sheet.empty_rows(self._database)
            empty_rows.append(np.zeros(len(parts[-1][0]), bool) if empty is None else empty)
        starts, empty = np.cumsum([0, *map(len, empty_rows)]), np.concatenate(empty_rows)
        if empty.all():
            raise ValueError(f"There are no rows in {', '.join(sheet.name for sheet in sheets[:5])}, only a header.")

        def place(row: int) -> str:
            number = int(starts.searchsorted(row, "right")) - 1
            return sheets[number].place(row - int(starts[number]))

        columns = dict(zip(specs, map(concatenate, zip(*parts, strict=True)), strict=True))
        table = FileTable(columns, sheets, [note for sheet in sheets for note in sheet.notes], place)
        if not empty.any():
            return table
        table.notes.append(f"Empty rows skipped: {empty.sum():,}.")
        return table.take(np.flatnonzero(~empty))


def _column(cells: Cells, i: int, spec: ColumnSpec) -> Column:
    if spec.kind == "number":
        return cells.numbers(i)
    return cells.identifiers(i) if spec.kind == "identifier" else cells.labels(i, are_classes=spec.kind == "class")


@contextmanager
def _explained(sheet: Sheet) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise ValueError(sheet.explain(error)) from None


def with_unified_labels(
    table: FileTable, specs: Mapping[str, ColumnSpec], known_classes: Sequence[str], ignored: Sequence[str]
) -> FileTable:
    """With one spelling for each label, and the texts that stand for no value marked as missing.

    Columns of classes share their labels, and the first is the truth. The user named `known_classes`, and the
    labels that are `ignored`.
    """
    columns, notes = dict(table.columns), list(table.notes)
    classes = [key for key, spec in specs.items() if spec.kind == "class"]
    if any(columns[key].categories is not None for key in classes):
        unified, remarks = labels.unify_classes(
            [labels.as_text(columns[key]) for key in classes], known_classes, ignored
        )
        columns |= zip(classes, unified, strict=True)
        notes += remarks
    for key, spec in specs.items():
        if spec.kind == "group" and columns[key].categories is not None:
            columns[key], remarks = labels.unify_groups(columns[key])
            notes += remarks
        elif spec.kind == "identifier" and columns[key].categories is not None:
            columns[key] = labels.number_identifiers(columns[key])
    return replace(table, columns=columns, notes=notes)


def concatenate(pieces: Sequence[Column]) -> Column:
    """One column from each file's. No value may change on the way."""
    pieces = [piece for piece in pieces if len(piece)]
    if len(pieces) == 1:
        return pieces[0]
    if any(piece.categories is not None for piece in pieces):
        return labels.concatenate_texts(pieces)
    arrays = [piece.values for piece in pieces]
    if {array.dtype.kind for array in arrays} == {"i", "u"} and min(array.min() for array in arrays) >= 0:
        arrays = [array.astype(np.uint64) for array in arrays]
    values = np.concatenate(arrays)
    if values.dtype.kind == "f" and any(a.dtype.kind in "iu" and max(-int(a.min()), a.max()) > 2**53 for a in arrays):
        raise ValueError(
            f"Column {pieces[0].name!r} has integers past 2^53 in one file and another type of number in another, "
            "so joining them would round some. Save the files with one type."
        )
    return replace(pieces[0], values=values, missing=np.concatenate([piece.missing_rows() for piece in pieces]))
