"""The engine for rows in memory. The others call it on each batch or partition."""

from dataclasses import replace
from typing import Self

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Floats
from rocsweep.data.dataset import Dataset, MulticlassDataset, View
from rocsweep.data.labels import Encoded
from rocsweep.data.matrix import row_blocks
from rocsweep.engines.base import Engine, Query
from rocsweep.kernels.influence import count_pairs
from rocsweep.sorting.ordering import Ordering
from rocsweep.sorting.tally import RankSums
from rocsweep.summaries.confusion_entries import ConfusionEntries
from rocsweep.summaries.gather import summarize_groups, summarize_rows, summarize_tally
from rocsweep.summaries.needs import ORDERED, Needs, RowTerm, Term, terms_among
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import TermSums, WeightSums, added_at, squared_weights
from rocsweep.summaries.weighted_tally import WeightedTally


class MemoryEngine(Engine):
    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.plan, self.dropped = dataset, dataset.plan, dataset.dropped
        self._orderings: dict[tuple[View, int], Ordering] = {}

    def rows(self) -> Self:
        return self

    def repeats(self, view: View) -> int:
        """How often a column of this view holds each row."""
        return len(self.plan.classes) if view == "micro" and self.plan.classes is not None else 1

    def groups(self, view: View) -> Encoded | None:
        groups, repeats = self.dataset.groups, self.repeats(view)
        return groups if groups is None or repeats == 1 else Encoded(np.tile(groups.codes, repeats), groups.classes)

    def ordering(self, view: View = "classes", column: int = 0) -> Ordering:
        """Sorted once."""
        if (view, column) not in self._orderings:
            rows, higher = self.dataset.columns(view)[column], self.plan.spec.higher_is_positive
            self._orderings[view, column] = Ordering.of(rows, higher, self.groups(view))
        return self._orderings[view, column]

    def tally(self, view: View = "classes") -> WeightedTally:
        """For merging with those of other rows."""
        columns, groups = self.dataset.columns(view), self.groups(view)
        size = len(self.dataset) * len(columns)
        return WeightedTally.concatenate(
            threads.run(lambda rows: WeightedTally.of_rows(rows, groups), columns, rows=size)
        )

    def row_terms(self, term: Term) -> Floats:
        """The values of a `RowTerm`."""
        dataset = self.dataset
        assert isinstance(dataset, MulticlassDataset)
        matrix = dataset.against_rest.values

        def visit(block: slice) -> Floats:
            return term.values(matrix[block], dataset.truth[block], dataset.spec)

        return np.concatenate(threads.run(visit, row_blocks(matrix), rows=matrix.size))

    def summarize(self, query: Query) -> dict[View, Summary]:
        return {view: self._summarize(view, needs, query) for view, needs in query.needs.items()}

    def _summarize(self, view: View, needs: Needs, query: Query) -> Summary:
        dataset, axes = self.dataset, self.axes(view)
        if self.plan.schema.width > 1 or self.plan.classes is None:
            needs |= query.extras
        if view == "classes" and isinstance(dataset, MulticlassDataset):
            summary = self._of_classes(dataset, needs, query)
        else:
            summary = replace(self._of_column(view, 0, needs, query), axes=axes)
        if dataset.weighting.weights is None or summary.classes.weighted:
            return summary
        return replace(summary, observations=np.tile(dataset.observations * self.repeats(view), axes.labels))

    def _of_classes(self, dataset: MulticlassDataset, needs: Needs, query: Query) -> Summary:
        axes, count = self.axes("classes"), len(dataset.classes)
        by_row = [term for term in terms_among(needs) if isinstance(term, RowTerm)]
        by_column, summary = needs - {"cells", *by_row}, None
        if by_column:
            dataset.columns()  # made once, before the threads ask for them
            parts = threads.run(
                lambda k: self._of_column("classes", k, by_column, query), range(count), rows=len(dataset) * count
            )
            summary = Summary.concatenate(parts, axes)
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

    def _of_column(self, view: View, column: int, needs: Needs, query: Query) -> Summary:
        rows, groups, spec = self.dataset.columns(view)[column], self.groups(view), self.plan.spec

        def gather(wanted: Needs) -> Summary:
            if groups is None:
                return summarize_rows(rows, spec, wanted, query.with_moments)
            return summarize_groups(rows, spec, wanted, groups, query.with_moments)

        if not (query.keep_order and needs & ORDERED):
            return gather(needs)
        ordered = self._of_ordering(self.ordering(view, column), needs & ORDERED)
        if needs <= ORDERED and rows.weighting.weights is None:
            return ordered
        return replace(gather(needs - ORDERED), ranks=ordered.ranks, curve=ordered.curve)

    def _of_ordering(self, order: Ordering, needs: Needs) -> Summary:
        """With no moments: whoever keeps the order takes the variances from the rows."""
        if needs != {"pairs"} or order.weights is not None or len(order.starts) > 2 or len(order.rows) >= 1 << 31:
            return summarize_tally(order.tally, self.plan.spec, needs)
        count, twice = count_pairs(order.scores, order.positive)  # the plain AUC is spared the tally
        found = np.array([[len(order.rows) - count], [count], [twice / 2], [np.nan]])
        return Summary(self.plan.spec, WeightSums(found[:2]), ranks=RankSums(found[2], found[0] * found[1], found[3]))
