"""The first pass: check every partition, settle how the data is read, and sample it to cut the score ranges."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Array
from rocsweep.data.column import Column
from rocsweep.data.factorize import look_up
from rocsweep.data.labels import Encoded, encode
from rocsweep.data.targets import merge_classes
from rocsweep.engines.partitioned.distinct import concatenated, require_rows
from rocsweep.engines.partitioned.graph import Graph, Key
from rocsweep.engines.partitioned.partitions import Partition
from rocsweep.problems.arguments import read_problem
from rocsweep.problems.predictions import column_classes
from rocsweep.problems.problem import Average, Problem
from rocsweep.streaming import columns
from rocsweep.streaming.accumulator import Totals
from rocsweep.streaming.batches import NO_CLASSES, Seen, batch_of, check_binary, converted
from rocsweep.streaming.description import Description

_SAMPLE_STEP = 1 << 13
_LEAST_SAMPLE = 64


class Survey(NamedTuple):
    seen: Seen
    totals: Totals
    groups: Array = NO_CLASSES
    sample: dict[str, Column] | None = None  # its `counts` say how many rows each stands for


@dataclass(frozen=True)
class Plan:
    """How every partition is read."""

    description: Description  # whose score_type is settled
    dtype: str
    classes: Array | None  # of the columns of the scores
    groups: Array | None
    average: Average

    @property
    def group_count(self) -> int:
        return 1 if self.groups is None else len(self.groups)

    def problem(self, given: dict[str, Column]) -> Problem | None:
        """With the groups numbered as in the whole data. None if no row has any mass."""
        batch = batch_of(given, "y_score")
        if not batch.mass:
            return None
        dtype, half = Seen(dtype=self.dtype).given_as()
        scores = Column("y_score", converted(batch.scores.values, dtype), half=half)
        problem = read_problem(
            batch.truth,
            scores,
            by=given.get("by"),
            sample_weight=batch.weighting.weights,
            counts=batch.weighting.counts,
            average=self.average,
            **vars(self.description) | {"labels": self.classes},
        )
        if problem.groups is None or self.groups is None:
            return problem
        known, _, places = merge_classes(self.groups, problem.groups.classes, ("by", "its other rows"))
        if len(known) > len(self.groups):
            raise ValueError("by must be the same each time that it is computed, but changed. Call .persist() first.")
        return replace(problem, groups=Encoded(look_up(places, problem.groups.codes), self.groups))


def take_survey(graph: Graph, partitions: list[Key], description: Description) -> Survey:
    each = [graph.add(_of_partition, key, description=description) for key in partitions]
    found: Survey = graph.compute([graph.reduce(_combined, each, description=description)])[0]
    require_rows(int(found.seen.dtype is not None), found.totals.dropped)
    if not found.totals.mass:
        raise ValueError("sample_weight and counts must leave at least one non-zero row, as zero removes the row.")
    return found


def make_plan(survey: Survey, description: Description, average: Average, *, by_headers: bool) -> Plan:
    assert survey.sample is not None and survey.seen.dtype is not None  # noqa: PT018
    scores, classes = survey.sample["y_score"], None
    if scores.values.ndim == 2:
        named = scores if by_headers else replace(scores, headers=None)
        classes = column_classes(survey.seen.classes, named, description.labels)
    settled = replace(description, score_type=description.spec(*survey.seen[1:]).score_type)
    return Plan(settled, survey.seen.dtype, classes, survey.groups if "by" in survey.sample else None, average)


def _of_partition(partition: Partition, description: Description) -> Survey:
    batch = batch_of(partition.columns, "y_score", partition.dropped)
    totals = Totals().plus(batch)
    if not len(batch.truth):
        return Survey(Seen(), totals)
    seen = (
        check_binary(batch, description)[1]
        if batch.scores.values.ndim == 1
        else columns.check_matrix(batch, description)
    )
    kept = None if batch.weighting.total_weights is None else np.flatnonzero(batch.weighting.total_weights)
    if not (rows := len(batch.truth) if kept is None else len(kept)):
        return Survey(seen, totals)
    given = {name: column for name, column in partition.columns.items() if name in ("y_true", "y_score", "by")}
    groups = encode(given["by"] if kept is None else given["by"].take(kept)).classes if "by" in given else NO_CLASSES
    size = min(rows, max(rows // _SAMPLE_STEP, _LEAST_SAMPLE))
    chosen = np.random.default_rng(rows).choice(rows, size, replace=False)
    sample = {
        name: concatenated([column.take(chosen if kept is None else kept[chosen])]) for name, column in given.items()
    }
    return Survey(seen, totals, groups, sample | {"counts": Column("counts", np.full(size, rows // size))})


def _combined(parts: list[Survey], description: Description) -> Survey:
    seen, totals, groups, _ = parts[0]
    samples = [part.sample for part in parts if part.sample]
    for part in parts[1:]:
        binary = bool(samples) and samples[0]["y_score"].values.ndim == 1
        seen = seen.joined_binary(part.seen, description) if binary else seen.joined(part.seen)
        totals, groups = totals.plus(part.totals), merge_classes(groups, part.groups, ("by", "its other rows"))[0]
    sample = {name: concatenated([one[name] for one in samples]) for name in samples[0]} if samples else None
    return Survey(seen, totals, groups, sample)
