"""Summarize each partition in memory, and merge.

Sums merge as they are. What depends on the order of the scores comes from the partitions' tallies, which are cut at
the quantiles of a sample and shuffled, so that each score range lies in one place.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Data
from rocsweep.cached import cached_property
from rocsweep.data.dataset import Dataset, View
from rocsweep.data.plan import Plan, Resolver
from rocsweep.data.read_options import ReadOptions
from rocsweep.engines.base import Engine, Query
from rocsweep.engines.memory import MemoryEngine
from rocsweep.engines.partitioned import ranges, rows
from rocsweep.engines.partitioned.columns import Columns, concatenated, row_count
from rocsweep.engines.partitioned.ranges import Placed, RangedScores, ScoreRange
from rocsweep.engines.partitioned.source import Reader, Source
from rocsweep.summaries.needs import ORDERED, RANKS
from rocsweep.summaries.ranks import sweep_ranks
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import WeightSums
from rocsweep.summaries.weighted_tally import WeightedTally

# A shuffle within one process would hold every score anyway. Up to this many, the partitions are simply joined.
MAX_JOINED_SCORES = 1 << 24

Summaries = dict[View, Summary]


def open_engine(y_true: Data, y_score: Data, options: ReadOptions, resolver: Resolver, **keys: Data) -> Engine:
    source = Source.scan({"y_true": y_true, "y_score": y_score, **keys}, Reader({"y_score": options}))
    plan = resolver(source.survey.schemas[0], options)
    engine = PartitionedEngine(source, Model(source.reader, 0, plan))
    if source.given.in_this_process and source.survey.rows * plan.schema.width <= MAX_JOINED_SCORES:
        return engine.in_memory(concatenated(source.columns().collect()))
    return engine if keys.get("cluster") is None else engine.require_rows("cluster")


class Model(NamedTuple):
    """How one model's rows are read from any partition."""

    reader: Reader
    number: int
    plan: Plan

    def dataset(self, columns: Columns) -> Dataset:
        return Dataset.of(self.reader.batches(columns)[self.number], self.plan)


class PartitionedEngine(Engine):
    def __init__(self, source: Source, model: Model) -> None:
        self.source, self.model, self.plan, self.dropped = source, model, model.plan, source.survey.dropped

    def in_memory(self, columns: Columns) -> MemoryEngine:
        return MemoryEngine(replace(self.model.dataset(columns), dropped=self.dropped))

    @cached_property
    def _rows(self) -> MemoryEngine | None:
        columns = rows.distinct_rows(self.source.columns(), "counts", rows.MAX_ROWS)
        if columns is not None and columns["counts"].values.max() == 1:
            del columns["counts"]
        return None if columns is None else self.in_memory(columns)

    def rows(self) -> MemoryEngine | None:
        return self._rows

    def why_no_rows(self) -> str:
        return rows.too_many(rows.MAX_ROWS)

    def summarize(self, query: Query) -> Summaries:
        """In one pass over the data."""
        ordered = [view for view, needs in query.needs.items() if needs & ORDERED]
        summed = {view: needs - ORDERED for view, needs in query.needs.items()}
        summed = {view: needs for view, needs in summed.items() if needs or query.extras or view not in ordered}
        sums = partial(_sums, Query(summed, query.extras, with_moments=True))
        if not ordered:
            return self.source.columns().map(partial(_summarize, self.model, sums)).reduce(_merged)  # type: ignore[no-any-return]
        sample = self.in_memory(self.source.survey.sample)
        cuts = {view: ranges.choose_ranges(sample.tally(view), self.source.given.count) for view in ordered}
        count = 1 + sum(map(len, cuts.values()))  # the sums travel too, as the first piece
        pieces = self.source.columns().map(partial(_pieces, self.model, sums, cuts))
        held = pieces.shuffle(count, _merged).persist()
        found = held.map(_without_entries).collect()
        summaries: Summaries = dict(found[0])
        start = 1
        for view, own in cuts.items():
            present = [(i, one, found[i]) for i, one in enumerate(own, start) if found[i] is not None]
            start += len(own)
            summaries[view] = self._with_order(view, summaries.get(view), held, present, query)
        return summaries

    def _with_order(
        self,
        view: View,
        summary: Summary | None,
        held: Any,
        present: list[tuple[int, ScoreRange, WeightSums]],
        query: Query,
    ) -> Summary:
        axes, needs, spec = self.axes(view), query.needs[view], self.plan.spec
        segments = np.concatenate([np.arange(one.first, one.end) for _, one, _ in present])
        classes = WeightSums.concatenate([totals for _, _, totals in present]).regrouped(segments, axes.size)
        placed = [Placed(number, one.first, totals.weights) for number, one, totals in present]
        curve = RangedScores(held, placed, classes.weights, spec.higher_is_positive)
        summary = replace(summary or Summary(spec, classes, axes), classes=classes)
        if needs & RANKS:
            ranks, influences = sweep_ranks(curve, needs, query.with_moments)
            summary = replace(summary, ranks=ranks, rank_influences=influences)
        return replace(summary, curve=curve) if "tally" in needs else summary


def _sums(query: Query, engine: MemoryEngine) -> Summaries:
    return {view: replace(summary, tally=None) for view, summary in engine.summarize(query).items()}


def _summarize(model: Model, sums: Any, columns: Columns, _number: int) -> Any:
    return sums(MemoryEngine(model.dataset(columns))) if row_count(columns) else None


def _pieces(
    model: Model, sums: Any, cuts: Mapping[View, list[ScoreRange]], columns: Columns, _number: int
) -> list[Any]:
    if not row_count(columns):
        return [None] * (1 + sum(map(len, cuts.values())))
    engine = MemoryEngine(model.dataset(columns))
    return [sums(engine), *(piece for view, own in cuts.items() for piece in ranges.split(engine.tally(view), own))]


def _merged(pieces: list[Any]) -> Any:
    """Summaries by view, or the tallies of one range. None stands for no rows."""
    if not (pieces := [piece for piece in pieces if piece is not None]):
        return None
    if isinstance(pieces[0], WeightedTally):
        return ranges.merged(pieces)
    return {view: reduce(Summary.merge, (piece[view] for piece in pieces)) for view in pieces[0]}


def _without_entries(item: Any, _number: int) -> Any:
    return ranges.class_totals(item) if isinstance(item, WeightedTally) else item
