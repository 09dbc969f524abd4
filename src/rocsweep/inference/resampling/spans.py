"""Cutting sorted rows into spans, and weighing the spans in each replicate of a batch."""

from dataclasses import dataclass
from threading import Event

import numpy as np

from rocsweep import tuning
from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.cached import cached_property
from rocsweep.inference.resampling.draws import Draw
from rocsweep.inference.resampling.lanes import drawn_sums
from rocsweep.kernels import resampling
from rocsweep.sorting.spans import Matters, Spans

_SPLIT = 8  # how many spans an open one becomes, when that pays
_MAX_REFINEMENTS = 4


@dataclass(frozen=True, eq=False)
class SortedRows:
    """What every batch shares. A span is named by the row that it starts at."""

    scores: Array
    positive: Mask
    weights: Floats | None
    units: Array

    @property
    def suits_spans(self) -> bool:
        """Whether they are many, with weights whose products neither overflow nor vanish."""
        if len(self.units) < tuning.SPANNED_ROWS:
            return False
        return self.weights is None or bool(1e-50 < self.weights.min() <= self.weights.max() < 1e50)

    @cached_property
    def ends_tie(self) -> Mask:
        return np.append(self.scores[1:] != self.scores[:-1], True)

    @cached_property
    def tie_starts(self) -> Ints:
        return np.flatnonzero(np.append(True, self.ends_tie))

    @cached_property
    def rise_starts(self) -> Ints:
        """Cuts wherever a tie with a negative follows one with a positive. Between them no rate of positives falls."""
        positives = np.diff(np.cumsum(self.positive)[self.tie_starts[1:] - 1], prepend=0)
        falls = (positives > 0)[:-1] & (positives < np.diff(self.tie_starts))[1:]
        return np.asarray(self.tie_starts[np.concatenate([[True], falls, [True]])])

    @cached_property
    def steps(self) -> Array:
        steps = np.zeros(len(self.scores), np.uint8)
        resampling.mark_steps(self.scores, self.positive, True, steps)
        return steps

    @cached_property
    def first_cuts(self) -> Ints:
        whole = np.array([0, len(self.scores)])
        return self.split(whole, np.array([True]), min(len(self.scores) // tuning.SPAN_ROWS + 1, tuning.SPANS))

    def split(self, cuts: Ints, chosen: Mask, pieces: int) -> Ints:
        """More cuts, which part each chosen span evenly. A long tie gets a span of its own."""
        sizes = np.diff(cuts)[chosen, None]
        even = cuts[:-1][chosen, None] + sizes * np.arange(1, pieces) // pieces
        after = self.tie_starts.searchsorted(even, "right")
        starts, ends = self.tie_starts[after - 1], self.tie_starts[after]
        return np.unique(np.concatenate([cuts, starts.ravel(), ends[(ends - starts - 1) * 2 * pieces > sizes]]))


def rows_of(cuts: Ints, chosen: Mask) -> tuple[Ints | slice, Ints]:
    """The rows of the chosen spans, and where among them each span starts. The other spans are empty."""
    sizes, numbers = np.diff(cuts) * chosen, np.flatnonzero(chosen)
    starts = np.append(0, np.cumsum(sizes))
    if len(numbers) == 0 or numbers[-1] - numbers[0] < len(numbers):
        first = cuts[numbers[:1]].sum()
        return slice(first, first + starts[-1]), starts
    return np.repeat(cuts[:-1] - starts[:-1], sizes) + np.arange(starts[-1]), starts


@dataclass(frozen=True, eq=False)
class DrawnRows:
    rows: SortedRows
    draw: Draw
    scale: Floats  # of each replicate's weights
    stop: Event

    def sums(self, cuts: Ints, chosen: Mask, values: Floats | None = None) -> Floats:
        """By span, class and replicate: the weight in the chosen spans, times any `values` of their rows."""
        rows, (own, starts) = self.rows, rows_of(cuts, chosen)
        categories = np.repeat(np.arange(0, 2 * len(chosen), 2, dtype=np.uint32), np.diff(starts))
        categories += rows.positive[own]
        if rows.weights is not None:
            values = rows.weights[own] if values is None else rows.weights[own] * values
        sums = drawn_sums(self.draw, rows.units[own], categories, 2 * len(chosen), values, self.stop)
        sums *= self.scale
        return sums.reshape(len(chosen), 2, -1)

    def spans(self, cuts: Ints, weights: Floats) -> Spans:
        running = np.zeros((len(cuts), 2, self.draw.lanes))
        resampling.running_lanes(weights.reshape(len(weights), -1), running.reshape(len(cuts), -1))
        top, bottom = self.rows.scores[cuts[:-1], None], self.rows.scores[cuts[1:] - 1, None]
        return Spans(weights[:, 1], weights[:, 0], running[:, 1], running[:, 0], top, bottom)

    def narrow_down(self, weights: Floats, matters: Matters) -> tuple[Ints, Spans, Mask]:
        """The cuts, spans and open spans, from the `weights` of the first spans.

        Weighing finer spans takes all replicates at once, and costs far less than opening a span in each of them.
        """
        cuts = self.rows.first_cuts
        for left in range(_MAX_REFINEMENTS, -1, -1):
            spans = self.spans(cuts, weights)
            opened = matters(spans) & (spans.top != spans.bottom)
            anywhere, open_rows = opened.any(axis=1), np.diff(cuts) @ opened.mean(axis=1)
            count = len(cuts) + (_SPLIT - 1) * np.count_nonzero(anywhere)
            if not left or open_rows < tuning.SPAN_ROWS * count / 8 or count > 9 * tuning.SPANS:
                break
            finer = self.rows.split(cuts, anywhere, _SPLIT)
            parents = cuts.searchsorted(finer[:-1], "right") - 1
            cuts, is_new, weights = finer, anywhere[parents], weights[parents]
            weights[is_new] = self.sums(cuts, is_new)[is_new]
        return cuts, spans, opened
