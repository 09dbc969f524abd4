"""Reduce a collection to its distinct rows, which the functions for data in memory then take with `counts`."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Data
from rocsweep.data.column import Column
from rocsweep.data.containers import read
from rocsweep.data.factorize import factorize_numbers
from rocsweep.data.targets import refuse_continuous, require_one_type
from rocsweep.engines.partitioned.graph import Graph, Key
from rocsweep.engines.partitioned.partitions import Partition, over_partitions
from rocsweep.streaming.batches import converted, weighting_of
from rocsweep.streaming.moments import Moments

# More than this would be the data itself, and no longer a summary of it.
MAX_ROWS = 1 << 20
# The cells of a confusion matrix are a summary, even if they are many.
MAX_PAIRS = 1 << 24


class Distinct(NamedTuple):
    columns: dict[str, Column]
    table: Moments  # by row, some of which may have no mass
    dropped: int
    whole_weights: bool  # they were given as integers, or not at all

    @classmethod
    def of(cls, given: dict[str, Data], missing: str, wanted: str) -> "Distinct":
        """`wanted` says what the rows are needed for, in case there are too many."""

        def work(graph: Graph, partitions: list[Key]) -> "Distinct":
            reduced = [graph.add(_of_partition, key, wanted=wanted) for key in partitions]
            return graph.compute([graph.reduce(_combined, reduced, wanted=wanted)])[0]  # type: ignore[no-any-return]

        found = over_partitions(work, given, missing)
        require_rows(len(found.table.counts), found.dropped)
        return found

    def with_masses(self) -> dict[str, Any]:
        """As arguments for a function that takes only `sample_weight`."""
        masses = self.table.masses
        whole = self.whole_weights and masses.max() < 2**53
        return self.columns | {"sample_weight": masses.astype(np.int64) if whole else masses}

    def with_counts(self) -> dict[str, Any]:
        """As arguments that give the same values and intervals as the real rows."""
        rows, (weights, counts, _) = self.table.stand_ins()
        empty = np.flatnonzero(self.table.counts == 0)  # their labels still count as classes
        if counts is None and len(empty):
            counts = np.ones(len(rows))
        columns = {name: column.take(np.concatenate([rows, empty])) for name, column in self.columns.items()}
        given = {"sample_weight": weights, "counts": counts}
        return columns | {name: None if x is None else np.pad(x, (0, len(empty))) for name, x in given.items()}


def require_rows(rows: int, dropped: int) -> None:
    if not rows:
        cause = f"all {dropped:,} have missing values" if dropped else "is empty"
        raise ValueError(f"y_true must have at least one row, but {cause}.")


def concatenated(parts: list[Column]) -> Column:
    """The same argument of several partitions, none of them empty."""
    values = [part.decoded() for part in parts]
    for other in values[1:]:
        require_one_type(values[0].ravel()[:1].tolist(), other.ravel()[:1].tolist(), (parts[0].name, "its other rows"))
    if all(part.categories is None for part in parts):
        values = [converted(one, np.result_type(*values)) for one in values]
    half = parts[0].half if len({part.half for part in parts}) == 1 else None
    return replace(read(np.concatenate(values), parts[0].name), half=half, headers=parts[0].headers)


def _number_rows(columns: dict[str, Column], wanted: str) -> tuple[Array, dict[str, Column]]:
    """The number of each row among the distinct ones, and those."""
    codes, size = np.zeros(len(columns["y_true"]), np.int64), 1
    for column in columns.values():
        for values in column.values.reshape(len(codes), -1).T:
            own, levels = factorize_numbers(np.ascontiguousarray(values))
            codes, present = factorize_numbers(codes.astype(np.int64) * len(levels) + own.astype(np.int64))
            size = _few_enough(len(present), wanted, MAX_PAIRS if "y_pred" in columns else MAX_ROWS)
    examples = np.empty(size, np.int64)
    examples[codes] = np.arange(len(codes))
    return codes, {name: _trimmed(column.take(examples)) for name, column in columns.items()}


def _trimmed(column: Column) -> Column:
    """Without the categories that no row has, which may be millions."""
    return column if column.categories is None else read(column.decoded(), column.name)


def _few_enough(rows: int, wanted: str, most: int) -> int:
    if rows > most:
        raise ValueError(
            f"{wanted} needs the distinct rows of the Dask collection in one place, so there may be {most:,} at "
            "most, but there are more. Round the scores, call .compute() first, or merge ScoreAccumulators. AUC, "
            "average precision, threshold metrics, Brier and log loss have no such limit."
        )
    return rows


def _of_partition(partition: Partition, wanted: str) -> Distinct:
    columns, weighting = dict(partition.columns), weighting_of(partition.columns)
    columns.pop("counts", None)
    weights = columns.pop("sample_weight", None)
    if not len(columns["y_true"]):
        return Distinct({}, Moments.zeros((0,)), partition.dropped, True)
    for column in columns.values() if "y_pred" in columns else ():
        refuse_continuous(column, column.values[:256])  # scores given for labels are better told as such
    codes, distinct = _number_rows(columns, wanted)
    if weighting.total_weights is not None:
        kept = np.flatnonzero(weighting.total_weights)
        codes, weighting = codes[kept], weighting.take(kept)
    table = Moments.zeros((len(distinct["y_true"]),)).with_rows(codes, weighting)
    return Distinct(distinct, table, partition.dropped, weights is None or weights.values.dtype.kind != "f")


def _combined(parts: list[Distinct], wanted: str) -> Distinct:
    whole = parts[0]
    for part in parts[1:]:  # one at a time, so that too many rows are found early
        columns, table = whole.columns or part.columns, whole.table if whole.columns else part.table
        if whole.columns and part.columns:
            both = {name: concatenated([column, part.columns[name]]) for name, column in whole.columns.items()}
            codes, columns = _number_rows(both, wanted)
            table = Moments.concatenate([whole.table, part.table]).gathered(codes, len(columns["y_true"]))
        whole = Distinct(columns, table, whole.dropped + part.dropped, whole.whole_weights and part.whole_weights)
    return whole
