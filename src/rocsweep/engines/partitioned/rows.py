"""Bring a partitioned table's distinct rows to the client, if they are few enough."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from rocsweep.arrays import Data
from rocsweep.data.column import Column
from rocsweep.data.containers import read
from rocsweep.data.factorize import factorize_numbers
from rocsweep.data.numbers import read_weights
from rocsweep.data.targets import refuse_continuous
from rocsweep.engines.partitioned.columns import Columns, concatenated, row_count, taken
from rocsweep.engines.partitioned.partitions import Partitions
from rocsweep.engines.partitioned.source import Source, first_pass, in_partition
from rocsweep.summaries.sums import added_at

# More than this would be the data itself, and no longer a summary of it.
MAX_ROWS = 1 << 20
# The cells of a confusion matrix are a summary, even if they are many.
MAX_PAIRS = 1 << 24


def too_many(most: int) -> str:
    """The end of a sentence that starts "... needs the rows themselves, "."""
    return (
        f"which can be brought to one place only if the distinct ones are {most:,} at most, and there are more. "
        "Round the scores and weights, or load the columns into memory."
    )


def distinct_rows(partitions: Partitions[Columns], summed: str, most: int) -> Columns | None:
    """Each row once, with the column `summed` added up over its copies. None if there are more than `most`."""
    each = partitions.map(partial(_of_partition, summed, most))
    return each.reduce(partial(_combined, summed, most))


def fetched(source: Source) -> Columns | None:
    """The rows as they are, or else each distinct one with its count. None if even those are too many."""
    if source.survey.rows <= MAX_ROWS:
        return concatenated(source.columns().collect())
    if (layout := source.survey.layout) is not None and (layout.positions > 1 or layout.labels is not None):
        return None  # a count would repeat a whole sample
    return distinct_rows(source.columns(), "counts", MAX_ROWS)


def weighted_rows(subject: str, given: Mapping[str, Data]) -> dict[str, Data]:
    """Arguments in memory that give the same value, for a function in which only a row's total weight matters."""
    most = MAX_PAIRS if "y_pred" in given else MAX_ROWS

    def run(partitions: Partitions[dict[str, Data]]) -> Columns | None:
        return distinct_rows(partitions.map(partial(in_partition, _checked)), "sample_weight", most)

    if (columns := first_pass(given, run)) is None:
        raise ValueError(f"{subject} needs the rows themselves, {too_many(most)}")
    return dict(columns) or {name: [] for name in given}


def _checked(given: dict[str, Data], _number: int) -> Columns:
    columns = {name: read(data, name) for name, data in given.items()}
    read_weights(columns.get("sample_weight"), allow_empty=True)
    for column in columns.values():
        column.refuse_missing()
        if "y_pred" in columns and column.name != "sample_weight":
            refuse_continuous(column, column.values[:256])  # scores given for labels are better told as such
    return columns


def _of_partition(summed: str, most: int, columns: Columns, _number: int) -> Columns | None:
    if not (rows := row_count(columns)):
        return {}
    amounts = columns[summed].unordered().values if summed in columns else np.ones(rows, np.int64)
    keys = {name: column for name, column in columns.items() if name != summed}
    codes, size = np.zeros(rows, np.int64), 1
    for column in keys.values():
        for values in column.values.reshape(rows, -1).T:
            own, levels = factorize_numbers(np.ascontiguousarray(values))
            codes, present = factorize_numbers(codes.astype(np.int64) * len(levels) + own.astype(np.int64))
            if (size := len(present)) > most:
                return None
    examples = np.empty(size, np.int64)
    examples[codes] = np.arange(rows)
    totals = added_at(amounts.astype(np.float64), codes.astype(np.int64), size)
    is_whole = amounts.dtype.kind != "f" and totals.max() < 2**53
    distinct = {name: replace(column, missing=None) for name, column in taken(keys, examples).items()}
    return distinct | {summed: Column(summed, totals.astype(np.int64) if is_whole else totals)}


def _combined(summed: str, most: int, parts: list[Columns | None]) -> Columns | None:
    whole: Columns | None = {}
    for part in parts:  # one at a time, so that too many rows are found early
        if whole is None or part is None:
            return None
        whole = _of_partition(summed, most, concatenated([whole, part]), 0) if whole and part else whole or part
    return whole
