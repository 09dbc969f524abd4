"""Read the columns that a request names from all its files, as one table."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import duckdb
import numpy as np

from rocsweep.arrays import Ints, Mask
from rocsweep.cli.reading import labels
from rocsweep.cli.reading.cells import Cells
from rocsweep.cli.reading.database import Database
from rocsweep.cli.reading.files import open_sheet
from rocsweep.cli.reading.sheet import Sheet
from rocsweep.cli.request import Request
from rocsweep.data.column import Column

_Unifier = Callable[[Sequence[Column]], tuple[list[Column], list[str]]]

_KEYS: dict[str, _Unifier] = {"by": labels.unify_groups, "cluster": labels.number_clusters}
_MOST_MERGES_LISTED = 6
_IF_NONE_IS_A_CLASS = " If None is a class, give it another name in the file, or name it with --positive."


@dataclass
class Predictions:
    """Columns with no missing value, keyed by the option that named them, such as "truth" or "score 0"."""

    columns: dict[str, Column]
    sheets: list[Sheet]
    starts: Ints  # each sheet's first row, before any was left out
    notes: list[str] = field(default_factory=list)
    kept: Ints | None = None  # the rows that are left, if any was left out
    dropped: int = 0  # for their missing values

    def place(self, row: int) -> str:
        """Where a person finds this row of the columns."""
        row = row if self.kept is None else int(self.kept[row])
        sheet = int(self.starts.searchsorted(row, "right")) - 1
        return self.sheets[sheet].place(row - int(self.starts[sheet]))


def read_predictions(request: Request, scratch: Path) -> Predictions:
    """`scratch` is an empty folder, which must last as long as `place` may be called."""
    _refuse_repeats(request.files)
    names = request.columns
    classes = ["truth", *(request.score_roles if request.score_type == "label" else ())]
    numeric = [role for role in names if role not in (*classes, *_KEYS)]
    sheets, parts, empty_rows = [], [], []
    for number, file in enumerate(request.files):
        sheets.append(
            open_sheet(file, scratch / f"input{number}", list(names.values()), request.encoding, request.quoting)
        )
        columns, empty = _read_sheet(sheets[-1], request, numeric, scratch)
        parts.append(columns)
        empty_rows.append(np.zeros(len(columns["truth"]), bool) if empty is None else empty)
    starts = np.cumsum([0, *map(len, empty_rows)])
    table = Predictions({}, sheets, starts[:-1], [note for sheet in sheets for note in sheet.notes])
    if starts[-1] == 0:
        raise ValueError(f"There are no rows in {', '.join(sheet.name for sheet in sheets)}, only a header.")

    def gather(roles: Sequence[str], unify: _Unifier | None) -> None:
        pieces = [part[role] for role in roles for part in parts]
        if unify is not None and any(piece.categories is not None for piece in pieces):
            pieces, merged = unify([labels.as_text(piece) for piece in pieces])
            if merged:
                more = f" and {len(merged) - _MOST_MERGES_LISTED:,} more" * (len(merged) > _MOST_MERGES_LISTED)
                table.notes.append(f"In {names[roles[0]]!r}, read {', '.join(merged[:_MOST_MERGES_LISTED])}{more}.")
        for i, role in enumerate(roles):
            table.columns[role] = _joined(pieces[i * len(parts) : (i + 1) * len(parts)])

    gather(classes, partial(labels.unify_classes, n_truth=len(parts), positive=request.positive))
    for role in [role for role in names if role not in classes]:
        gather([role], _KEYS.get(role))
    _leave_out(table, np.concatenate(empty_rows), request.drop_missing)
    return table


def _refuse_repeats(files: Sequence[str]) -> None:
    seen: set[str] = set()
    for file in files:
        if (path := os.path.realpath(file)) in seen:
            raise ValueError(f"{file} is named twice, and counting its rows twice would narrow the intervals falsely.")
        seen.add(path)


def _read_sheet(
    sheet: Sheet, request: Request, numeric: Sequence[str], scratch: Path
) -> tuple[dict[str, Column], Mask | None]:
    roles, wanted = list(request.columns), list(request.columns.values())
    with closing(Database(sheet.path, scratch)) as database:
        try:
            cells = Cells(sheet, database, wanted, [roles.index(role) for role in numeric], request.decimal)
            columns = {
                role: cells.numbers(i) if role in numeric else cells.labels(i, are_classes=role not in _KEYS)
                for i, role in enumerate(roles)
            }
            return columns, sheet.empty_rows(database)
        except duckdb.Error as error:
            raise ValueError(sheet.explain(error)) from None


def _joined(pieces: Sequence[Column]) -> Column:
    """One column from each file's. No value may change on the way."""
    pieces = [piece for piece in pieces if len(piece)]
    if len(pieces) == 1:
        return pieces[0]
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


def _leave_out(table: Predictions, empty: Mask, drop_missing: bool) -> None:
    """Skip the empty rows, and drop or refuse those with a missing value."""
    incomplete = np.zeros(len(empty), bool)
    for column in table.columns.values():
        missing = column.missing_rows() & ~empty
        if missing.any() and not drop_missing:
            raise ValueError(
                f"{table.place(int(missing.argmax()))}: the value in column {column.name!r} is missing (empty, NA, "
                f"NaN, null, None or ?), as it is in {missing.sum():,} of {(~empty).sum():,} rows. "
                "Fill it in, or pass --drop-missing."
                + _IF_NONE_IS_A_CLASS
                * any(labels.NONE_AS_MISSING in note for note in table.notes)
            )
        incomplete |= missing
    table.dropped = int(np.count_nonzero(incomplete))
    if empty.any():
        table.notes.append(f"Empty rows skipped: {empty.sum():,}.")
    if table.dropped or empty.any():
        table.kept = np.flatnonzero(~(incomplete | empty))
        if len(table.kept) == 0:
            raise ValueError("No row is left: each is empty, or has a missing value in one of the columns named.")
        table.columns = {role: column.take(table.kept) for role, column in table.columns.items()}
    table.columns = {role: replace(column, missing=None) for role, column in table.columns.items()}
