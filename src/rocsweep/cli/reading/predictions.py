"""Read the columns that a request names from all its files."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rocsweep.arrays import Mask
from rocsweep.cli.reading.cells import require_few_classes
from rocsweep.cli.reading.join import join_tables
from rocsweep.cli.reading.labels import NONE_AS_MISSING, class_of
from rocsweep.cli.reading.sources import FileOptions
from rocsweep.cli.reading.table import ColumnSpec, FileTable, TableReader, with_unified_labels
from rocsweep.cli.request import Request
from rocsweep.data.column import Column
from rocsweep.data.factorize import look_up
from rocsweep.data.labels import encode

_IF_NONE_IS_A_CLASS = " If None is a class, give it another name in the file, or name it with --positive."


@dataclass
class Predictions(FileTable):
    """A table with no missing value and no ignored label."""

    dropped: int = 0
    ignored: int = 0


def read_table(request: Request, scratch: Path) -> FileTable:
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
        with closing(
            TableReader(request.files, [*request.score_columns.values(), *request.on], options, scratch)
        ) as reader:
            own = {
                role: spec
                for role, spec in specs.items()
                if role in request.score_columns or (role != "truth" and reader.has(spec.name))
            }
            scores = reader.read(own | keys)
        with closing(TableReader([request.truth_file], [request.truth, *request.on], options, scratch)) as reader:
            truth = reader.read({role: spec for role, spec in specs.items() if role not in own} | keys)
        table = join_tables(scores, truth, list(keys))
    known = [*request.positive, *(label for label, _ in request.class_scores)]
    return with_unified_labels(table, specs, known, request.ignore)


def _spec(role: str, name: str, request: Request) -> ColumnSpec:
    if role == "truth" or (role in request.score_columns and request.score_type == "label"):
        return ColumnSpec(name, "class")
    if role in request.key_columns:
        return ColumnSpec(name, "group")
    return ColumnSpec(name, "identifier" if role in ("cluster", "fold") else "number")


def read_predictions(request: Request, scratch: Path) -> Predictions:
    """`read_table`, less the ignored rows, and with those that have a missing value dropped or refused.

    Rows are left out here, so that a row number in any later message still leads to its line in a file.
    """
    table, ignored = read_table(request, scratch), 0
    if request.ignore:
        kept = np.flatnonzero(~_is_ignored(table.columns["truth"], request.ignore))
        if not len(kept):
            raise ValueError("No row is left: each has a label that --ignore names.")
        table, ignored = table.take(kept), len(table.columns["truth"]) - len(kept)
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
    return Predictions(columns, table.sheets, table.notes, table.place, dropped, ignored)


def _is_ignored(truth: Column, texts: Sequence[str]) -> Mask:
    if marks := [text for text in texts if class_of(text) is None]:
        raise ValueError(f"--ignore {marks[0]!r} is read as a missing value, not as a label. Pass --drop-missing.")
    unwanted, known = set(map(class_of, texts)), np.flatnonzero(~truth.missing_rows())
    codes, labels = encode(truth.take(known))
    require_few_classes(truth.name, len(labels))
    found = np.zeros(len(truth), bool)
    found[known] = look_up(np.array([class_of(str(label)) in unwanted for label in labels.tolist()], bool), codes)
    return found
