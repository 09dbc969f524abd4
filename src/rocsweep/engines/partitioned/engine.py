"""Summarize each partition in memory, and merge.

Sums merge as they are. What depends on the order of the scores comes from the partitions' tallies, which are cut at
the quantiles of a sample and shuffled, so that each score range lies in one place.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from rocsweep.cached import cached_property
from rocsweep.data.dataset import View
from rocsweep.data.plan import Resolver
from rocsweep.data.read_options import ReadOptions
from rocsweep.engines.base import Engine, Query
from rocsweep.engines.memory import MemoryEngine
from rocsweep.engines.partitioned import ranges, rows
from rocsweep.engines.partitioned.columns import Columns, concatenated, row_count
from rocsweep.engines.partitioned.ranges import Placed, RangedScores, ScoreRange
from rocsweep.engines.partitioned.reader import PlannedModel, Reader
from rocsweep.engines.partitioned.source import Source
from rocsweep.engines.partitioned.units import UnitRanges
from rocsweep.summaries.needs import ORDERED, RANKS
from rocsweep.summaries.ranks import sweep_ranks
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import WeightSums
from rocsweep.summaries.weighted_tally import WeightedTally

# A shuffle within one process would hold every score anyway. Up to this many, the partitions are simply joined.
# So are a 256th as many from a cluster, where each further pass would take longer than moving them.
MAX_JOINED_SCORES = 1 << 24

Summaries = dict[View, Summary]


def open_engines(
    y_true: Any, models: Mapping[str, Any], options: Sequence[ReadOptions], resolver: Resolver, **keys: Any
) -> Sequence[Engine]:
    """The models share their passes, and so their rows."""
    named = keys.pop("by") if isinstance(keys.get("by"), Mapping) else {}
    reader = Reader(dict(zip(models, options, strict=True)), {key: f"by[{key!r}]" for key in named})
    crossed = {reader.crossed[key]: data for key, data in named.items()}
    source = Source.scan({"y_true": y_true, **models, **keys, **crossed}, reader)
    survey, fetch = source.survey, cache(partial(rows.fetched, source))
    engines = [
        PartitionedEngine(source, PlannedModel(name, resolver(schema, own, name), survey.layout), fetch)
        for name, schema, own in zip(models, survey.schemas, options, strict=True)
    ]
    scores = survey.rows * sum(schema.width for schema in survey.schemas)
    if scores <= (MAX_JOINED_SCORES if source.given.in_this_process else MAX_JOINED_SCORES >> 8):
        columns = concatenated(source.columns().collect())
        return [engine.in_memory(columns) for engine in engines]
    if engines[0].is_clustered and (fetch() is not None or any(one.unit_ranges() is None for one in engines)):
        subject = "An interval for several classes or labels whose rows come in clusters or images"
        return [engine.require_rows(subject) for engine in engines]
    return engines


class PartitionedEngine(Engine):
    def __init__(self, source: Source, model: PlannedModel, fetch: Callable[[], Columns | None]) -> None:
        self.source, self.model, self.plan, self._fetch = source, model, model.plan, fetch
        self.dropped, self.ignored = source.survey.dropped, source.survey.ignored

    @property
    def is_clustered(self) -> bool:
        """Clusters matter only to intervals."""
        return self.source.survey.clustered and self.source.reader.models[self.model.name].with_intervals

    def cluster_count(self) -> int:
        return self._unit_ranges.clusters.distinct

    @property
    def clusters_span_groups(self) -> bool:
        return self.is_clustered and self.plan.groups is not None and self._unit_ranges.clusters.span_groups

    def in_memory(self, columns: Columns) -> MemoryEngine:
        dataset = self.model.dataset(columns, clustered=True)
        return MemoryEngine(replace(dataset, dropped=self.dropped, ignored=self.ignored))

    @cached_property
    def _rows(self) -> MemoryEngine | None:
        return None if (columns := self._fetch()) is None else self.in_memory(columns)

    def rows(self) -> MemoryEngine | None:
        return self._rows

    @cached_property
    def _unit_ranges(self) -> UnitRanges:
        cuts = ranges.choose_ranges(self._sample.tally(), self.source.given.count, split_ties=True)
        return UnitRanges(self.source.columns(), self.model, cuts, self.is_clustered)

    def unit_ranges(self) -> UnitRanges | None:
        layout = self.model.layout
        repeats_samples = layout is not None and layout.positions > 1 and layout.counts_by_sample
        return None if self.plan.classes is not None or repeats_samples else self._unit_ranges

    @cached_property
    def _sample(self) -> MemoryEngine:
        return MemoryEngine(self.model.dataset(self.source.survey.sample))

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
        cuts = {view: ranges.choose_ranges(self._sample.tally(view), self.source.given.count) for view in ordered}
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


def _summarize(model: PlannedModel, sums: Any, columns: Columns, _number: int) -> Any:
    return sums(MemoryEngine(model.dataset(columns))) if row_count(columns) else None


def _pieces(
    model: PlannedModel, sums: Any, cuts: Mapping[View, list[ScoreRange]], columns: Columns, _number: int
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
