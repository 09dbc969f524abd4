"""Read the columns that a request names from all its files."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rocsweep.cli.reading.join import join_tables
from rocsweep.cli.reading.labels import NONE_AS_MISSING
from rocsweep.cli.reading.sources import FileOptions
from rocsweep.cli.reading.table import ColumnSpec, FileTable, TableReader, with_unified_labels
from rocsweep.cli.request import ReportRequest

_IF_NONE_IS_A_CLASS = " If None is a class, give it another name in the file, or name it with --positive."


@dataclass
class Predictions(FileTable):
    """A table with no missing value."""

    dropped: int = 0


def read_table(request: ReportRequest, scratch: Path) -> FileTable:
    """The columns by role, such as "truth" or "score 0", with their missing values marked and still in place.

    `scratch` is a folder for copies, which must last as long as the table's `place` may be called.
    """
    options = FileOptions(request.encoding, request.decimal, request.quoting, not request.no_header, request.sheet)
    specs = {role: _spec(role, name, request) for role, name in request.columns.items()}
    if request.truth_file is None:
        with closing(TableReader(request.files, list(request.columns.values()), options, scratch)) as reader:
            table = reader.read(specs)
    else:
        keys = {f"key {i}": ColumnSpec(name, "identifier") for i, name in enumerate(request.on)}
        with closing(TableReader(request.files, [*request.scores, *request.on], options, scratch)) as reader:
            own = {
                role: spec
                for role, spec in specs.items()
                if role in request.score_roles or (role != "truth" and reader.has(spec.name))
            }
            scores = reader.read(own | keys)
        with closing(TableReader([request.truth_file], [request.truth, *request.on], options, scratch)) as reader:
            truth = reader.read({role: spec for role, spec in specs.items() if role not in own} | keys)
        table = join_tables(scores, truth, list(keys))
    return with_unified_labels(table, specs, request.positive)


def _spec(role: str, name: str, request: ReportRequest) -> ColumnSpec:
    if role == "truth" or (role in request.score_roles and request.score_type == "label"):
        return ColumnSpec(name, "class")
    return ColumnSpec(name, "group" if role == "by" else "identifier" if role == "cluster" else "number")


def read_predictions(request: ReportRequest, scratch: Path) -> Predictions:
    """`read_table`, with the rows that have a missing value dropped or refused."""
    table = read_table(request, scratch)
    incomplete = np.zeros(len(table.columns["truth"]), bool)
    for column in table.columns.values():
        missing = column.missing_rows()
        if missing.any() and not request.drop_missing:
            raise ValueError(
                f"{table.place(int(missing.argmax()))}: the value in column {column.name!r} is missing (empty, NA, "
                f"NaN, null, None or ?), as it is in {missing.sum():,} of {len(missing):,} rows. "
                "Fill it in, or pass --drop-missing."
                + _IF_NONE_IS_A_CLASS
                * any(NONE_AS_MISSING in note for note in table.notes)
            )
        incomplete |= missing
    if incomplete.all():
        raise ValueError("No row is left: each has a missing value in one of the columns named.")
    if dropped := int(np.count_nonzero(incomplete)):
        table = table.take(np.flatnonzero(~incomplete))
    columns = {role: replace(column, missing=None) for role, column in table.columns.items()}
    return Predictions(columns, table.sheets, table.notes, table.place, dropped)
