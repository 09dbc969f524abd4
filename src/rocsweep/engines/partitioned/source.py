"""The passes over a partitioned table. The first checks it and finds its schema; the others must meet the same rows."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from rocsweep.data.column import Column
from rocsweep.data.schema import Schema
from rocsweep.data.shapes import Layout
from rocsweep.data.tables import UnreadColumns
from rocsweep.engines.partitioned.columns import Columns, concatenated, fingerprint, row_count, taken
from rocsweep.engines.partitioned.partitions import ChangedError, Partitions, Result
from rocsweep.engines.partitioned.reader import Reader

_SAMPLE_STEP = 1 << 13
_LEAST_SAMPLE = 64


def first_pass(given: Mapping[str, Any], run: Callable[[Partitions[dict[str, Any]]], Result]) -> Result:
    """What `run` makes of the arguments, once they are lined up in partitions."""
    backend = "spark" if isinstance(given["y_true"], UnreadColumns) else "dask_columns"
    alignments = importlib.import_module(f"{__package__}.{backend}").alignments
    for partitions in alignments({name: data for name, data in given.items() if data is not None}):
        try:
            return run(partitions)
        except ChangedError:
            continue
    raise ChangedError


def in_partition(task: Callable[[Any, int], Result], item: Any, number: int) -> Result:
    """An error's row numbers count from the start of the partition, so it says which."""
    try:
        return task(item, number)
    except (ValueError, TypeError) as error:
        if type(error) not in (ValueError, TypeError):
            raise
        raise type(error)(f"In partition {number}: {error}") from None


class Survey(NamedTuple):
    """What the first pass finds in one partition or in several."""

    schemas: list[Schema]  # of each model
    rows: int
    dropped: int
    ignored: int
    weightless: bool  # whether some row was left out for having no weight
    clustered: bool
    layout: Layout | None
    fingerprints: list[int]  # of each partition
    sample: Columns  # with `counts` for the rows that each stands for

    def require_rows(self) -> None:
        if self.rows:
            return
        if self.dropped or self.ignored:
            cause = (
                f"all {self.dropped + self.ignored:,} have missing values{' or an ignored label' * bool(self.ignored)}"
            )
            raise ValueError(f"y_true must have at least one row, but {cause}.")
        if self.weightless:
            raise ValueError("sample_weight and counts must leave at least one non-zero row, as zero removes the row.")
        raise ValueError("y_true must have at least one row, but is empty.")


@dataclass(frozen=True, eq=False)
class Source:
    reader: Reader
    survey: Survey
    given: Partitions[dict[str, Any]]

    @classmethod
    def scan(cls, given: Mapping[str, Any], reader: Reader) -> "Source":
        def run(partitions: Partitions[dict[str, Any]]) -> "Source":
            return cls(
                reader, partitions.map(partial(in_partition, partial(_survey, reader))).reduce(_combined), partitions
            )

        source = first_pass(given, run)
        source.survey.require_rows()
        return source

    def columns(self) -> Partitions[Columns]:
        """Another pass, over the rows that count."""
        return self.given.map(partial(_read_again, self.reader), [*enumerate(self.survey.fingerprints)])


def _read_again(reader: Reader, given: dict[str, Any], expected: tuple[int, int]) -> Columns:
    columns = reader.columns(reader.batches(given), expected[0])
    if fingerprint(columns) != expected[1]:
        raise ChangedError
    return columns


def _survey(reader: Reader, given: dict[str, Any], number: int) -> Survey:
    batches = reader.batches(given)
    schemas = [Schema.of(batch, options) for batch, options in zip(batches, reader.models.values(), strict=True)]
    columns, first = reader.columns(batches, number), batches[0]
    for column in columns.values():
        column.refuse_missing()
    sample: Columns = {}
    if rows := row_count(columns):
        size = min(rows, max(rows // _SAMPLE_STEP, _LEAST_SAMPLE))
        ranked = {name: columns[name] for name in ("y_true", "by", "label", *reader.models) if name in columns}
        sample = taken(ranked, np.random.default_rng(rows).choice(rows, size, replace=False))
        sample["counts"] = Column("counts", np.full(size, rows // size))
    facts = first.dropped, first.ignored, first.with_weightless is not None, first.cluster is not None
    return Survey(schemas, rows, *facts, first.layout if rows else None, [fingerprint(columns)], sample)


def _combined(parts: list[Survey]) -> Survey:
    return Survey(
        [reduce(Schema.merge, schemas) for schemas in zip(*(part.schemas for part in parts), strict=True)],
        sum(part.rows for part in parts),
        sum(part.dropped for part in parts),
        sum(part.ignored for part in parts),
        any(part.weightless for part in parts),
        any(part.clustered for part in parts),
        next((part.layout for part in parts if part.layout), None),
        [one for part in parts for one in part.fingerprints],
        concatenated([part.sample for part in parts]),
    )
