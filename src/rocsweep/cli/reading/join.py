"""Match the rows of the predictions with those of a separate file of truth, one to one."""

from collections.abc import Sequence

import numpy as np

from rocsweep.arrays import Ints, Mask
from rocsweep.cli.reading import labels
from rocsweep.cli.reading.table import FileTable, concatenate
from rocsweep.data.factorize import factorize_numbers

_SIDES = ("the predictions", "the truth file")


def join_tables(predictions: FileTable, truth: FileTable, keys: Sequence[str]) -> FileTable:
    """The columns of both in the order of `predictions`. Every key must be on each side exactly once."""
    tables, split = (predictions, truth), len(predictions.columns[keys[0]])
    on = " and ".join(repr(predictions.columns[key].name) for key in keys)

    def refuse(side: int, faulty: Mask, complaint: str, advice: str) -> None:
        if faulty.any():
            table, row = tables[side], int(faulty.argmax())
            example = ", ".join(repr(table.columns[key].take(np.array([row])).decoded().tolist()[0]) for key in keys)
            raise ValueError(
                f"In {faulty.sum():,} of the {len(faulty):,} rows of {_SIDES[side]}, the key {on} {complaint}. The "
                f"first is {example + ', ' if complaint != 'is empty' else ''}at {table.place(row)}. {advice}"
            )

    codes, missing = _number_keys(tables, keys)
    sides = np.split(codes, [split])
    counts = [np.bincount(side, minlength=int(codes.max()) + 1) for side in sides]
    for side, empty in enumerate(np.split(missing, [split])):
        refuse(side, empty, "is empty", "Fill it in, or remove those rows.")
    for side in (0, 1):
        advice = "Remove the repeats, or repeat --on if it takes several columns to tell the rows apart."
        refuse(side, counts[side][sides[side]] > 1, "is repeated", advice)
    for side in (0, 1):
        advice = "Spell the keys alike in both, and add or remove rows until both have the same."
        refuse(side, counts[1 - side][sides[side]] == 0, f"is missing from {_SIDES[1 - side]}", advice)
    row_of_key = np.empty(split, np.intp)
    row_of_key[sides[1]] = np.arange(split)
    matched = truth.take(row_of_key[sides[0]])
    columns = {key: column for key, column in (matched.columns | predictions.columns).items() if key not in keys}
    notes = [*predictions.notes, *truth.notes, f"The truth is from {truth.sheets[0].name}, matched on {on}."]
    return FileTable(
        columns, predictions.sheets, notes, lambda row: f"{predictions.place(row)} with {matched.place(row)}"
    )


def _number_keys(tables: Sequence[FileTable], keys: Sequence[str]) -> tuple[Ints, Mask]:
    """For the rows of one table after the other: a number for each key, from 0 up, and whether a part is missing."""
    columns = [concatenate([table.columns[key] for table in tables]) for key in keys]
    codes, missing = np.zeros(len(columns[0]), np.int64), np.zeros(len(columns[0]), bool)
    for column in columns:
        if column.categories is not None:
            column = labels.number_identifiers(column, missing_marks={""})
        missing |= column.missing_rows()
        own, distinct = factorize_numbers(np.where(missing, column.values.dtype.type(0), column.values))
        codes = factorize_numbers(codes * len(distinct) + own)[0].astype(np.int64)
    return codes, missing
