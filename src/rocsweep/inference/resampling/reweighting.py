"""Summaries of one view under a batch of draws, with a segment for each replicate."""

from dataclasses import replace
from threading import Event
from typing import Any

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.data.dataset import View
from rocsweep.data.factorize import factorize_numbers
from rocsweep.data.multiclass import MulticlassDataset
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.resampling.condensing import DrawnScores
from rocsweep.inference.resampling.draws import LANES, Draw
from rocsweep.inference.resampling.lanes import aligned_zeros, drawn_blocks, drawn_sums, part_of, zeros_for_draws
from rocsweep.inference.resampling.spans import DrawnRows, SortedRows
from rocsweep.inference.resampling.units import Units
from rocsweep.inference.variance import cell_numbers
from rocsweep.kernels import resampling
from rocsweep.sorting.tally import RankSums, Tally
from rocsweep.summaries.axes import Axes
from rocsweep.summaries.confusion_entries import ConfusionEntries
from rocsweep.summaries.gather import summarize_tally
from rocsweep.summaries.needs import ORDERED, RANKS, Needs, RowTerm, terms_among
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import TermSums, WeightSums

_MAX_TALLY_ENTRIES = 1 << 18  # held at once by one thread, unless a single replicate has more
_FEW_COLUMNS = 32


class ReweightedView:
    """All the binary columns of a view, and for several classes what is summed over whole rows."""

    def __init__(self, rows: MemoryEngine, view: View, needs: Needs, units: Units, stop: Event) -> None:
        dataset = rows.dataset
        self.spec, self.stop, self.labels = dataset.spec, stop, dataset.plan.classes if view == "classes" else None
        self.by_row = [term for term in terms_among(needs) if isinstance(term, RowTerm)]
        self.has_matrix = self.labels is not None and dataset.plan.is_multiclass and "cells" in needs
        by_column = needs - {*self.by_row} - ({"cells"} if self.has_matrix else set())
        count = len(rows.columns(view)) if by_column else 0
        self.columns = [ReweightedColumn(rows, view, k, by_column, units, stop) for k in range(count)]
        entries = sum(len(column.units) for column in self.columns if column.has_whole_tallies)
        self.max_lanes = max(_MAX_TALLY_ENTRIES // entries, 1) if entries else LANES if "tally" in needs else None
        if isinstance(dataset, MulticlassDataset) and (self.has_matrix or self.by_row):
            places, self.units = units.of_rows(np.arange(len(dataset)))
            self.weights, self.truth = part_of(units.row_weights, places), dataset.truth[places]
            weights = 1.0 if self.weights is None else self.weights
            self.row_terms = {term: rows.row_terms(term)[places] * weights for term in self.by_row}
            if self.has_matrix:
                cells = self.truth.astype(np.int64) * len(dataset.classes) + dataset.predicted[places].astype(np.int64)
                self.cell_codes, self.cells = factorize_numbers(cells)

    def summary(self, draw: Draw, scale: Floats) -> Summary:
        """`scale` multiplies the weights of each replicate."""
        axes, summary = Axes.of(label=self.labels, replicate=np.arange(draw.lanes)), None
        if self.columns:
            summary = Summary.concatenate([column.summary(draw, scale) for column in self.columns], axes)
        if self.has_matrix:
            sums = drawn_sums(draw, self.units, self.cell_codes, len(self.cells), self.weights, self.stop) * scale
            cells = (np.arange(draw.lanes)[:, None] * axes.labels**2 + self.cells).ravel()
            matrix = ConfusionEntries(axes.labels, draw.lanes, cells, WeightSums(sums.T.ravel()))
            found = Summary.of_matrix(self.spec, matrix, axes)
            summary = replace(summary or found, confusion=found.confusion, matrix=matrix)

        def by_true_class(values: Floats | None) -> Floats:
            return drawn_sums(draw, self.units, self.truth, axes.labels, values, self.stop) * scale

        if summary is None:
            positives = by_true_class(self.weights)
            classes = np.array([positives.sum(axis=0) - positives, positives]).reshape(2, -1)
            summary = Summary(self.spec, WeightSums(classes), axes)
        terms = {term: by_true_class(self.row_terms[term]).ravel() * [[0], [1]] for term in self.by_row}
        return replace(summary, terms={**summary.terms, **{term: TermSums(sums) for term, sums in terms.items()}})


class ReweightedColumn:
    """A binary column's entries, with all that does not change between replicates worked out once."""

    def __init__(self, engine: MemoryEngine, view: View, column: int, needs: Needs, units: Units, stop: Event) -> None:
        self.spec, self.needs, self.stop = engine.plan.spec, needs, stop
        if needs & ORDERED:
            order = engine.ordering(view, column)
            rows, scores, positive = order.rows, order.scores, order.positive
        else:
            positive, scores, _ = engine.columns(view)[column].whole()
            rows = np.arange(len(scores))
        members = engine.dataset.members(view, column)
        if not isinstance(members, slice) or members.start:
            rows = rows.astype(np.int64) + members.start if isinstance(members, slice) else members[rows]
        places, self.units = units.of_rows(rows)
        self.scores, self.positive = scores[places], positive[places]
        self.row_weights = None if units.row_weights is None else units.row_weights[rows[places]]
        self.classes = self.positive.view(np.uint8)
        self.sorted = SortedRows(self.scores, self.positive, self.row_weights, self.units) if "tally" in needs else None
        self.has_whole_tallies = self.sorted is not None and not self.sorted.suits_spans
        self.is_one_of_few = len(engine.dataset.columns(view)) <= _FEW_COLUMNS
        if self.has_whole_tallies:
            return
        if "cells" in needs:
            self.cell_numbers = cell_numbers(self.spec.flagged(self.scores), self.positive)
        if needs & RANKS:
            self.steps = np.zeros(len(self.units), np.uint8)
            resampling.mark_steps(self.scores, self.positive, "precision" in needs, self.steps)
            largest = 0.5 if self.row_weights is None else self.row_weights.max()
            self.negative_scale = 2.0 ** -max(np.frexp(largest)[1], -1000)
        weights = 1.0 if self.row_weights is None else self.row_weights
        self.terms = {term: term.values(self.scores, self.positive, self.spec) * weights for term in terms_among(needs)}

    def summary(self, draw: Draw, scale: Floats) -> Summary:
        if self.has_whole_tallies:
            return summarize_tally(self._tally(draw, scale), self.spec, self.needs)
        terms = {term: TermSums(self._sums(draw, self.classes, 2, own) * scale) for term, own in self.terms.items()}
        parts: dict[str, Any] = {"terms": terms}
        classes = None
        if self.sorted is not None:
            parts["curve"] = DrawnScores(DrawnRows(self.sorted, draw, scale, self.stop), keep=self.is_one_of_few)
            classes = parts["curve"].totals
        if self.needs & RANKS:
            positives, negatives, parts["ranks"] = self._ranks(draw, scale)
            classes = np.array([negatives, positives])
        if "cells" in self.needs:
            parts["confusion"] = WeightSums(self._sums(draw, self.cell_numbers, 4, self.row_weights) * scale)
            if classes is None:
                return Summary.of_confusion(self.spec, **parts)
        if classes is None:
            classes = self._sums(draw, self.classes, 2, self.row_weights) * scale
        return Summary(self.spec, WeightSums(classes), **parts)

    def _sums(self, draw: Draw, categories: Array, count: int, values: Floats | None) -> Floats:
        return drawn_sums(draw, self.units, categories, count, values, self.stop)

    def _ranks(self, draw: Draw, scale: Floats) -> tuple[Floats, Floats, RankSums]:
        counts = zeros_for_draws(draw, 4, len(self.units), weighted=self.row_weights is not None)
        sums = aligned_zeros(2, draw.lanes)
        precise = "precision" in self.needs
        for block, offsets in drawn_blocks(draw, self.units, self.stop):
            entries = self.positive[block], part_of(self.row_weights, block), self.steps[block]
            resampling.sweep_ranks(*entries, draw.pool, offsets, precise, self.negative_scale, counts, sums)
        (negatives, _, _, positives), (lost, precision) = counts.astype(np.float64), sums
        all_pairs = positives * (negatives * self.negative_scale)
        return (
            positives * scale,
            negatives * scale,
            RankSums(np.maximum(all_pairs - lost, 0), all_pairs, precision * scale),
        )

    def _tally(self, draw: Draw, scale: Floats) -> Tally:
        signed = np.empty((draw.lanes, len(self.units)))
        resampling.signed_draws(self.positive, self.row_weights, draw.pool, draw.offsets(self.units), signed)
        signed *= np.reshape(scale, (-1, 1))
        starts = np.arange(draw.lanes + 1) * len(self.units)
        return Tally.collapse(np.tile(self.scores, draw.lanes), signed.ravel(), starts)
