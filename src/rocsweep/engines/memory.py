"""The engine for rows in memory. The others call it on each batch or partition."""

from dataclasses import replace
from typing import Self, cast

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Floats
from rocsweep.data.column import Column
from rocsweep.data.dataset import Dataset, SampleView, View, observations_of
from rocsweep.data.matrix import row_blocks
from rocsweep.data.multiclass import MulticlassDataset
from rocsweep.data.multilabel import MultilabelDataset
from rocsweep.data.rows import UNWEIGHTED, Rows, marked_rows
from rocsweep.engines.base import Engine, Query
from rocsweep.kernels.influence import count_pairs
from rocsweep.metrics.metric import Metric
from rocsweep.sorting.condensed import CondensedOrdering
from rocsweep.sorting.ordering import Ordering
from rocsweep.sorting.tally import RankSums
from rocsweep.summaries.confusion_entries import ConfusionEntries
from rocsweep.summaries.gather import summarize_groups, summarize_rows, summarize_tally, summarize_weighted_tally
from rocsweep.summaries.needs import ORDERED, Needs, RowTerm, Term, terms_among
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import TermSums, WeightSums, added_at, squared_weights
from rocsweep.summaries.weighted_tally import WeightedTally


class MemoryEngine(Engine):
    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.plan, self.dropped = dataset, dataset.plan, dataset.dropped
        self.ignored = dataset.ignored
        self._sample_columns: dict[SampleView, Rows] = {}
        self._rankings: dict[tuple[View, int], Ordering | CondensedOrdering] = {}
        self._orderings: dict[tuple[View, int], Ordering] = {}

    def rows(self) -> Self:
        return self

    @property
    def is_clustered(self) -> bool:
        return self.dataset.clusters is not None

    def cluster_count(self) -> int:
        assert self.dataset.clusters is not None
        return len(self.dataset.clusters.classes)

    @property
    def clusters_span_groups(self) -> bool:
        return self.dataset.clusters_span_groups

    def columns(self, view: View = "classes") -> list[Rows]:
        if not isinstance(view, SampleView):
            return self.dataset.columns(view)
        if view not in self._sample_columns:
            self._sample_columns[view] = self._by_sample(cast(Metric, view.metric))
        return [self._sample_columns[view]]

    def _by_sample(self, metric: Metric) -> Rows:
        """A row for each position, which is positive if the metric has a value there."""
        dataset = self.dataset
        assert isinstance(dataset, MultilabelDataset)
        cells = replace(dataset.rows, weighting=UNWEIGHTED)
        values = metric.of(summarize_groups(cells, dataset.spec, metric.needs, dataset.by_position))
        scores = Column("y_score", np.where(np.isnan(values), 0.0, values))
        return marked_rows(~np.isnan(values), scores, dataset.weighting.take(dataset.first_cells))

    def ordering(self, view: View = "classes", column: int = 0) -> Ordering:
        """Sorted once."""
        if (view, column) not in self._orderings:
            rows, higher = self.columns(view)[column], self.plan.spec.higher_is_positive
            self._orderings[view, column] = Ordering.of(rows, higher, self.dataset.groups_of(view, column))
        return self._orderings[view, column]

    def ranking(self, view: View = "classes", column: int = 0) -> Ordering | CondensedOrdering:
        """Enough of the order for the areas and their influences. A rare one of many classes needs no sort."""
        if (view, column) not in self._rankings:
            rows, is_class = self.columns(view)[column], view == "classes" and self.plan.is_multiclass
            most = min(len(rows) // tuning.RARE_CLASS_RATIO, tuning.RARE_CLASS_ROWS)
            if is_class and self.dataset.groups is None and 0 < np.count_nonzero(rows.whole().positive) <= most:
                self._rankings[view, column] = CondensedOrdering.of(rows, self.plan.spec.higher_is_positive)
            else:
                self._rankings[view, column] = self.ordering(view, column)
        return self._rankings[view, column]

    def tally(self, view: View = "classes") -> WeightedTally:
        """For merging with those of other rows."""
        dataset, columns = self.dataset, self.columns(view)

        def visit(k: int) -> WeightedTally:
            if not len(columns[k]):
                return WeightedTally.empty(dataset.group_count, columns[k].scores.dtype)
            return WeightedTally.of_rows(columns[k], dataset.groups_of(view, k))

        return WeightedTally.concatenate(threads.run(visit, range(len(columns)), rows=sum(map(len, columns))))

    def row_terms(self, term: Term) -> Floats:
        """The values of a `RowTerm`."""
        dataset = self.dataset
        assert isinstance(dataset, MulticlassDataset)
        matrix, softmax, spec = dataset.scores.values, dataset.softmax, replace(dataset.spec, score_type="probability")

        def visit(block: slice) -> Floats:
            probabilities = matrix[block] if softmax is None else softmax.probabilities(matrix, block)
            return term.values(probabilities, dataset.truth[block], spec)

        return np.concatenate(threads.run(visit, row_blocks(matrix), rows=matrix.size))

    def summarize(self, query: Query) -> dict[View, Summary]:
        return {view: self._summarize(view, needs, query) for view, needs in query.needs.items()}

    def _summarize(self, view: View, needs: Needs, query: Query) -> Summary:
        dataset, axes = self.dataset, self.axes(view)
        if view in ("classes", "micro", "top_label") and (self.plan.schema.width > 1 or not self.plan.is_multiclass):
            needs |= query.extras
        if view == "classes" and isinstance(dataset, MulticlassDataset):
            summary = self._of_classes(dataset, needs, query)
        else:
            summary = self._of_columns(view, needs, query)
        if dataset.weighting.weights is None or summary.classes.weighted:
            return summary
        if not isinstance(dataset, MultilabelDataset) and view != "micro":
            return replace(summary, observations=np.tile(dataset.observations, axes.labels))
        each = [observations_of(rows, dataset.groups_of(view, k)) for k, rows in enumerate(self.columns(view))]
        return replace(summary, observations=np.concatenate(each))

    def _of_columns(self, view: View, needs: Needs, query: Query) -> Summary:
        def visit(column: int, rows: Rows) -> Summary:
            return self._of_column(view, column, rows, needs, query)

        if isinstance(view, SampleView):
            return Summary.concatenate([visit(0, self.columns(view)[0])], self.axes(view))
        return Summary.concatenate(self.dataset.map_columns(visit, view, query.keep_order), self.axes(view))

    def _of_classes(self, dataset: MulticlassDataset, needs: Needs, query: Query) -> Summary:
        axes, count = self.axes("classes"), len(dataset.classes)
        by_row = [term for term in terms_among(needs) if isinstance(term, RowTerm)]
        by_column, summary = needs - {"cells", *by_row}, None
        if by_column:
            summary = self._of_columns("classes", by_column, query)
        if "cells" in needs or summary is None:
            codes, groups = dataset.groups and dataset.groups.codes, dataset.group_count
            matrix = ConfusionEntries.of_rows(count, groups, dataset.truth, dataset.predicted, codes, dataset.weighting)
            cells = Summary.of_matrix(dataset.spec, matrix, axes)
            summary = replace(summary or cells, classes=cells.classes, confusion=cells.confusion, matrix=matrix)
        sums: dict[Term, TermSums] = {term: self._sum_row_terms(dataset, term, query.with_moments) for term in by_row}
        return replace(summary, terms={**summary.terms, **sums})

    def _sum_row_terms(self, dataset: MulticlassDataset, term: Term, with_moments: bool) -> TermSums:
        values, weights, size = self.row_terms(term), dataset.weighting.total_weights, self.axes("classes").size
        places = dataset.truth.astype(np.int64) * dataset.group_count + size  # among the positives
        places += 0 if dataset.groups is None else dataset.groups.codes.astype(np.int64)
        if with_moments:
            sums = TermSums.of_rows(values, weights, squared_weights(dataset.weighting), places, 2 * size)
        else:
            sums = TermSums(added_at(values if weights is None else values * weights, places, 2 * size))
        return sums.map(lambda cells: cells.reshape(2, size))

    def _of_column(self, view: View, column: int, rows: Rows, needs: Needs, query: Query) -> Summary:
        groups, spec = self.dataset.groups_of(view, column), self.plan.spec
        if not len(rows):  # a label that is missing throughout
            nothing = WeightedTally.empty(self.dataset.group_count, rows.scores.dtype)
            return replace(summarize_weighted_tally(nothing, spec, needs, query.with_moments), tally=None)

        def gather(wanted: Needs) -> Summary:
            if groups is None:
                return summarize_rows(rows, spec, wanted, query.with_moments, query.few_sweeps)
            return summarize_groups(rows, spec, wanted, groups, query.with_moments)

        if not (query.keep_order and needs & ORDERED):
            return gather(needs)
        # Variances come from the rows where weights or clusters are involved.
        with_moments = query.with_moments and rows.weighting.weights is None and self.dataset.clusters is None
        order = self.ordering(view, column) if "tally" in needs else self.ranking(view, column)
        ordered = self._of_ordering(order, needs & ORDERED, with_moments)
        if needs <= ORDERED and rows.weighting.weights is None:
            return ordered
        return replace(
            gather(needs - ORDERED), ranks=ordered.ranks, rank_influences=ordered.rank_influences, curve=ordered.curve
        )

    def _of_ordering(self, order: Ordering | CondensedOrdering, needs: Needs, with_moments: bool) -> Summary:
        if (
            isinstance(order, CondensedOrdering)
            or needs != {"pairs"}
            or order.weights is not None
            or len(order.starts) > 2
            or len(order.rows) >= 1 << 31
        ):
            return summarize_tally(order.tally, self.plan.spec, needs, with_moments)
        count, twice = count_pairs(order.scores, order.positive)  # the plain AUC is spared the tally
        found = np.array([[len(order.rows) - count], [count], [twice / 2], [np.nan]])
        return Summary(self.plan.spec, WeightSums(found[:2]), ranks=RankSums(found[2], found[0] * found[1], found[3]))
