"""The passes over a partitioned table. The first checks it and finds its schema; the others must meet the same rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Data
from rocsweep.data.batch import Batch, read_batches
from rocsweep.data.column import Column
from rocsweep.data.objects import ROUNDING_ADVICE
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.schema import Schema
from rocsweep.engines.partitioned.columns import Columns, concatenated, fingerprint, row_count, taken
from rocsweep.engines.partitioned.partitions import ChangedError, Partitions, Result

_SAMPLE_STEP = 1 << 13
_LEAST_SAMPLE = 64


def first_pass(given: Mapping[str, Data], run: Callable[[Partitions[dict[str, Data]]], Result]) -> Result:
    """What `run` makes of the arguments, once they are lined up in partitions."""
    from rocsweep.engines.partitioned.dask_columns import alignments

    for partitions in alignments({name: data for name, data in given.items() if data is not None}):
        try:
            return run(partitions)
        except ChangedError:
            continue
    raise ChangedError


def in_partition(task: Callable[[Any], Result], item: Any, number: int) -> Result:
    """An error's row numbers count from the start of the partition, so it says which."""
    try:
        return task(item)
    except (ValueError, TypeError) as error:
        if type(error) not in (ValueError, TypeError):
            raise
        raise type(error)(f"In partition {number}: {error}") from None


class Reader(NamedTuple):
    """How the arguments become batches."""

    models: Mapping[str, ReadOptions]  # by the name of their scores

    def batches(self, given: Mapping[str, Data]) -> list[Batch]:
        """One for each model."""
        keys = {name: data for name, data in given.items() if name != "y_true" and name not in self.models}
        options, models = next(iter(self.models.values())), {name: given[name] for name in self.models}
        return read_batches(given["y_true"], models, options, allow_empty=True, **keys)

    def columns(self, batches: Sequence[Batch]) -> Columns:
        """The rows that count, as arguments again."""
        first = batches[0]
        keys = {"y_true": first.truth, "by": first.by, "cluster": first.cluster}
        amounts = {"sample_weight": first.weighting.weights, "counts": first.weighting.counts}
        return (
            {name: one.column for name, one in keys.items() if one is not None}
            | {name: batch.scores for name, batch in zip(self.models, batches, strict=True)}
            | {name: Column(name, values) for name, values in amounts.items() if values is not None}
        )


class Survey(NamedTuple):
    """What the first pass finds in one partition or in several."""

    schemas: list[Schema]  # of each model
    rows: int
    dropped: int
    weightless: bool  # whether some row was left out for having no weight
    fingerprints: list[int]  # of each partition
    sample: Columns  # with `counts` for the rows that each stands for


@dataclass(frozen=True, eq=False)
class Source:
    reader: Reader
    survey: Survey
    given: Partitions[dict[str, Data]]

    @classmethod
    def scan(cls, given: Mapping[str, Data], reader: Reader) -> "Source":
        def run(partitions: Partitions[dict[str, Data]]) -> "Source":
            each = partitions.map(partial(in_partition, partial(_survey, reader, partitions.count > 1)))
            return cls(reader, each.reduce(_combined), partitions)

        source = first_pass(given, run)
        if not source.survey.rows and source.survey.weightless:
            raise ValueError("sample_weight and counts must leave at least one non-zero row, as zero removes the row.")
        if not source.survey.rows:
            cause = f"all {dropped:,} have missing values" if (dropped := source.survey.dropped) else "is empty"
            raise ValueError(f"y_true must have at least one row, but {cause}.")
        return source

    def columns(self) -> Partitions[Columns]:
        """Another pass, over the rows that count."""
        return self.given.map(partial(_read_again, self.reader), self.survey.fingerprints)


def _read_again(reader: Reader, given: dict[str, Data], expected: int) -> Columns:
    columns = reader.columns(reader.batches(given))
    if fingerprint(columns) != expected:
        raise ChangedError
    return columns


def _survey(reader: Reader, is_split: bool, given: dict[str, Data]) -> Survey:
    batches = reader.batches(given)
    schemas = [Schema.of(batch, options) for batch, options in zip(batches, reader.models.values(), strict=True)]
    columns, first = reader.columns(batches), batches[0]
    for name, column in columns.items():
        column.refuse_missing()
        if is_split and column.rounded:
            raise ValueError(f"{name} has more digits than float64, so partitions could tie. {ROUNDING_ADVICE}")
    sample: Columns = {}
    if rows := row_count(columns):
        size = min(rows, max(rows // _SAMPLE_STEP, _LEAST_SAMPLE))
        ranked = {name: columns[name] for name in ("y_true", "by", *reader.models) if name in columns}
        sample = taken(ranked, np.random.default_rng(rows).choice(rows, size, replace=False))
        sample["counts"] = Column("counts", np.full(size, rows // size))
    return Survey(schemas, rows, first.dropped, first.with_weightless is not None, [fingerprint(columns)], sample)


def _combined(parts: list[Survey]) -> Survey:
    return Survey(
        [reduce(Schema.merge, schemas) for schemas in zip(*(part.schemas for part in parts), strict=True)],
        sum(part.rows for part in parts),
        sum(part.dropped for part in parts),
        any(part.weightless for part in parts),
        [one for part in parts for one in part.fingerprints],
        concatenated([part.sample for part in parts]),
    )
