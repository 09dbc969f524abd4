"""Summaries of one view under a batch of draws, with a segment for each replicate."""

from collections.abc import Iterator
from threading import Event

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats, Ints
from rocsweep.inference.draws import Draw
from rocsweep.inference.influence import cell_numbers
from rocsweep.inference.units import Units
from rocsweep.kernels import resampling
from rocsweep.problems.problem import View
from rocsweep.sorting.tally import RankSums, Tally
from rocsweep.summaries.gather import summarize_tally
from rocsweep.summaries.summary import ENTRIES, ORDERED, RANKS, ConfusionCounts, Needs, Summary
from rocsweep.summaries.terms import TERMS


class Stopped(Exception):
    """Ends a thread's batch early, after Ctrl-C or an error in another thread."""


class Reweighted:
    """A view's entries, with all that does not change between replicates worked out once."""

    def __init__(self, view: View, needs: Needs, units: Units, stop: Event) -> None:
        self.spec, self.needs, self.stop = view.spec, needs, stop
        if needs & ORDERED:
            rows, scores, positive = view.ordering.rows, view.ordering.scores, view.ordering.positive
        else:
            rows, (positive, scores, _) = np.arange(len(view.rows)), view.rows.whole()
        if view.repeats > 1:
            rows = rows % (len(rows) // view.repeats)
        places, self.units = units.of_rows(rows)
        self.scores, self.positive = scores[places], positive[places]
        self.masses = None if units.masses is None else units.masses[rows[places]]
        self.classes = self.positive.view(np.uint8)
        if needs & ENTRIES:
            return
        if "cells" in needs:
            self.cell_numbers = cell_numbers(self.spec.flagged(self.scores), self.positive)
        if needs & RANKS:
            self.steps = np.zeros(len(self.units), np.uint8)
            resampling.mark_steps(self.scores, self.positive, "precision" in needs, self.steps)
            self.miss_scale = 1.0 if self.masses is None else 2.0 ** -max(np.frexp(self.masses.max())[1], -1000)
        self.terms = {need: TERMS[need](self.scores, self.positive, self.spec) for need in needs & TERMS.keys()}
        if self.masses is not None:
            self.terms = {need: values * self.masses for need, values in self.terms.items()}

    def summary(self, draw: Draw, scale: Floats | float = 1.0) -> Summary:
        """`scale` multiplies the masses of each replicate."""
        if self.needs & ENTRIES:
            return summarize_tally(self._tally(draw, scale), self.spec, self.needs)
        cells = ranks = None
        if "cells" in self.needs:
            cells = ConfusionCounts(*self._sums(draw, self.cell_numbers, 4, self.masses) * scale)
        if self.needs & RANKS:
            positives, negatives, ranks = self._ranks(draw, scale)
        elif cells is not None:
            positives, negatives = cells.positives, cells.negatives
        else:
            negatives, positives = self._sums(draw, self.classes, 2, self.masses) * scale
        sums = {
            need: tuple(self._sums(draw, self.classes, 2, values)[::-1] * scale) for need, values in self.terms.items()
        }
        return Summary(self.spec, positives, negatives, cells, ranks, sums)  # type: ignore[arg-type]

    def _sums(self, draw: Draw, categories: Array, count: int, values: Floats | None) -> Floats:
        return drawn_sums(draw, self.units, categories, count, values, self.stop)

    def _ranks(self, draw: Draw, scale: Floats | float) -> tuple[Floats, Floats, RankSums]:
        # Twice as many lanes fit a vector as 32-bit integers.
        whole = self.masses is None and draw.pool.dtype == np.uint8 and int(draw.pool.max()) * len(self.units) < 2**31
        counts, sums = aligned_zeros(4, draw.lanes, np.int32 if whole else np.float64), aligned_zeros(2, draw.lanes)
        precise = "precision" in self.needs
        for block, offsets in _blocks(draw, self.units, self.stop):
            entries = self.positive[block], _part(self.masses, block), self.steps[block]
            resampling.sweep_ranks(*entries, draw.pool, offsets, precise, self.miss_scale, counts, sums)
        (negatives, _, _, positives), (lost, precision) = counts.astype(np.float64), sums
        all_pairs = positives * (negatives * self.miss_scale)
        return (
            positives * scale,
            negatives * scale,
            RankSums(np.maximum(all_pairs - lost, 0), all_pairs, precision * scale),
        )

    def _tally(self, draw: Draw, scale: Floats | float) -> Tally:
        signed = np.empty((draw.lanes, len(self.units)))
        resampling.signed_draws(self.positive, self.masses, draw.pool, draw.offsets(self.units), signed)
        signed *= np.reshape(scale, (-1, 1))
        starts = np.arange(draw.lanes + 1) * len(self.units)
        return Tally.collapse(np.tile(self.scores, draw.lanes), signed.ravel(), starts)


def _blocks(draw: Draw, units: Array, stop: Event) -> Iterator[tuple[slice, Ints]]:
    for block in threads.slices(len(units), tuning.BLOCK_ROWS):
        if stop.is_set():
            raise Stopped
        yield block, draw.offsets(units[block])


def drawn_sums(draw: Draw, units: Array, categories: Array, count: int, values: Floats | None, stop: Event) -> Floats:
    """By category and replicate, the sum of the entries' values, each as often as its unit is drawn."""
    sums = aligned_zeros(count, draw.lanes)
    for block, offsets in _blocks(draw, units, stop):
        resampling.category_sums(categories[block], _part(values, block), draw.pool, offsets, sums)
    return sums


def _part(values: Floats | None, block: slice) -> Floats | None:
    return None if values is None else values[block]


def aligned_zeros(rows: int, lanes: int, dtype: type[np.generic] = np.float64) -> Array:
    """Vector stores that straddle cache lines take twice as long."""
    room = np.zeros(rows * lanes + 16, dtype)
    start = -room.ctypes.data % 64 // room.itemsize
    return room[start : start + rows * lanes].reshape(rows, lanes)
