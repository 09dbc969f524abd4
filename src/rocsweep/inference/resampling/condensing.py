"""The tallies of a batch of replicates, with each span open or closed as a metric asks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.cached import cached_property
from rocsweep.inference.resampling.lanes import Stopped, part_of, zeros_for_draws
from rocsweep.inference.resampling.spans import DrawnRows, rows_of
from rocsweep.kernels.spans import EffectKernel, replicate_tally, tally_of_ties
from rocsweep.sorting.blocks import BlockedTally, Result, SortedScores, TallyBlock, renumbered
from rocsweep.sorting.spans import CondensedScores, Matters, ResampledScores, Spans
from rocsweep.sorting.tally import Tally

_SLAB_ENTRIES = 1 << 17  # written at a time, unless a single replicate has more
_KEPT_ENTRIES = 1 << 21  # up to here, tallies are kept for the next sweep


class DrawnScores(ResampledScores):
    def __init__(self, drawn: DrawnRows, *, keep: bool) -> None:
        """Unless `keep`, the first spans are weighed again for each metric, as many classes' would fill the memory."""
        self._drawn, self._kept = drawn, None
        weights = self._first_weights()
        self.totals, self._kept = weights.sum(axis=0), weights if keep else None

    def _first_weights(self) -> Floats:
        cuts = self._drawn.rows.first_cuts
        return self._drawn.sums(cuts, np.ones(len(cuts) - 1, bool)) if self._kept is None else self._kept

    def sweep(self, task: Callable[[TallyBlock], Result]) -> list[Result]:
        cuts = np.array([0, len(self._drawn.rows.units)])
        spans = self._drawn.spans(cuts, self.totals[None])
        return self._as_ties(cuts, spans, np.ones(spans.positive.shape, bool)).sweep(task)

    def condensed(self, matters: Matters) -> CondensedScores:
        return self._as_ties(*self._drawn.narrow_down(self._first_weights(), matters))

    def _as_ties(self, cuts: Ints, spans: Spans, opened: Mask) -> CondensedScores:
        scores, weights = np.broadcast_to(spans.top, opened.shape), np.array([[spans.negative], [spans.positive]])
        return _Condensed(self._drawn, cuts, spans, opened, scores[None], weights)

    def pooled(self, pool: Callable[[Tally], Tally]) -> SortedScores:
        drawn, lanes, rises = self._drawn, self._drawn.draw.lanes, self._drawn.rows.rise_starts
        parts = []
        for some in threads.slices(len(rises) - 1, tuning.SPANS):
            cuts = rises[some.start : some.stop + 1]
            weights = drawn.sums(cuts, np.ones(len(cuts) - 1, bool))
            new = np.empty(weights.size // 2 + 1, drawn.rows.scores.dtype), np.empty((2, weights.size // 2 + 1))
            tally_of_ties(drawn.rows.scores[cuts[:-1]], weights, *new, starts := np.zeros(lanes + 1, np.int64))
            parts.append(pool(_filled(*new, starts)))
        joined = Tally.stack(parts)
        owners = np.repeat(np.arange(joined.segments) % lanes, np.diff(joined.starts))
        order = np.argsort(owners, kind="stable")
        starts = owners[order].searchsorted(np.arange(lanes + 1))
        return BlockedTally(Tally(joined.scores[order], joined.positive[order], joined.negative[order], starts))

    def averaged(self, matters: Matters, transform: Callable[[Array], Floats], degree: int) -> SortedScores:
        drawn = self._drawn
        cuts, spans, opened = drawn.narrow_down(self._first_weights(), matters)
        top, bottom = transform(spans.top), transform(spans.bottom)
        moments = np.zeros((degree, len(opened), 2, drawn.draw.lanes))
        for chosen in _chunks(cuts, np.isfinite(top - bottom)[:, 0] & (top != bottom)[:, 0]):
            own, starts = rows_of(cuts, chosen)
            drops = transform(drawn.rows.scores[own]) - np.repeat(top[:, 0], np.diff(starts))
            for moment, powers in zip(moments, accumulate([drops] * degree, np.multiply), strict=True):
                moment[chosen] = drawn.sums(cuts, chosen, powers)[chosen]
        nodes = _mean if degree == 1 else _gauss_nodes
        drops, weights = nodes(np.array([spans.negative, spans.positive]), moments.swapaxes(1, 2))
        scores = np.clip(top + np.nan_to_num(drops), bottom, top)
        return _Condensed(drawn, cuts, spans, opened, scores, weights, transform)


def _filled(scores: Array, weights: Floats, starts: Ints) -> Tally:
    return Tally(scores[: starts[-1]], weights[1, : starts[-1]], weights[0, : starts[-1]], starts)


def _mean(weights: Floats, moments: Floats) -> tuple[Floats, Floats]:
    return moments.sum(axis=1) / weights.sum(axis=0), weights[:, None]


def _gauss_nodes(weights: Floats, moments: Floats) -> tuple[Floats, Floats]:
    """For each class, the two weighted points that have its first three moments."""
    mean, second, third = moments / weights
    variance = second - mean * mean
    varies = variance > 1e-10 * second  # else the third moment is all rounding
    shift = np.where(varies, (third - mean * (3 * variance + mean * mean)) / (2 * variance), 0.0)
    reach = np.where(varies, np.sqrt(shift * shift + variance), 0.0)
    upper = weights * np.where(varies, (1 - shift / reach) / 2, 1.0)
    by_class = np.zeros((2, 4, *weights.shape[1:]))
    (by_class[0, 0], by_class[1, 1]), (by_class[0, 2], by_class[1, 3]) = upper, weights - upper
    return np.concatenate([mean + shift + reach, mean + shift - reach]), by_class


def _chunks(cuts: Ints, chosen: Mask) -> list[Mask]:
    """The chosen spans, a few blocks of rows at a time."""
    numbers = np.cumsum(np.diff(cuts) * chosen) // (2 * tuning.BLOCK_ROWS)
    return [chosen & (numbers == number) for number in np.unique(numbers[chosen])]


@dataclass(eq=False)
class _Condensed(CondensedScores):
    drawn: DrawnRows
    cuts: Ints
    spans: Spans
    opened: Mask
    closed_scores: Array  # by entry, span and replicate
    closed_weights: Floats  # by class, and then the same
    transform: Callable[[Array], Array] = np.asarray

    def __post_init__(self) -> None:
        self.totals = np.array([self.spans.fp[-1], self.spans.tp[-1]])
        self._sizes = np.diff(self.cuts) @ self.opened + self.closed_scores[..., 0].size
        self._kept: dict[int, BlockedTally] = {}

    @cached_property
    def _open_rows(self) -> tuple[Array, Floats, Mask, Ints, Ints]:
        rows, (own, starts) = self.drawn.rows, rows_of(self.cuts, np.asarray(self.opened.any(axis=1)))
        weights = np.array([~rows.positive[own], rows.positive[own]]) * (
            1.0 if rows.weights is None else rows.weights[own]
        )
        offsets = self.drawn.draw.offsets(rows.units[own])
        return self.transform(rows.scores[own]), weights, rows.ends_tie[own], offsets, starts

    def sweep(self, task: Callable[[TallyBlock], Result]) -> list[Result]:
        results = []
        for lanes in threads.slices(len(self._sizes), max(_SLAB_ENTRIES // self._sizes.max(), 1)):
            if self.drawn.stop.is_set():
                raise Stopped
            slab = self._kept.get(lanes.start) or BlockedTally(self._tally(lanes))
            if self._sizes.sum() <= _KEPT_ENTRIES:
                self._kept[lanes.start] = slab
            results += slab.sweep(partial(renumbered, task, lanes.start))
        return results

    def _tally(self, lanes: slice) -> Tally:
        scores, weights, ends_entry, offsets, starts = self._open_rows
        size, pool = self._sizes[lanes].sum() + 1, self.drawn.draw.pool[lanes.start :]
        new = np.empty(size, scores.dtype), np.empty((2, size)), np.zeros(lanes.stop - lanes.start + 1, np.int64)
        opened, closed_scores = self.opened[:, lanes].T.copy(), self.closed_scores[..., lanes].T.copy()
        closed = closed_scores, self.closed_weights[..., lanes].swapaxes(1, 3).copy()
        replicate_tally(
            scores, weights, ends_entry, pool, offsets, starts, opened, *closed, self.drawn.scale[lanes], *new
        )
        return _filled(*new)

    def order_effect(self, kernel: EffectKernel, parameters: Floats, among: Mask | bool = True) -> Floats:
        rows, draw, spans = self.drawn.rows, self.drawn.draw, self.spans
        counted = among & ~self.opened & (spans.top != spans.bottom) & (spans.positive > 0)
        above, total = np.stack([spans.fp[:-1], spans.tp[:-1]], axis=1), np.zeros(draw.lanes)
        counts = zeros_for_draws(draw, 3, len(rows.units), weighted=rows.weights is not None)
        for chosen in _chunks(self.cuts, counted.any(axis=1)):
            if self.drawn.stop.is_set():
                raise Stopped
            own, starts = rows_of(self.cuts, chosen)
            entries = rows.positive[own], part_of(rows.weights, own), rows.steps[own]
            given = np.unique(starts), above[chosen], parameters[:, chosen].swapaxes(0, 1).copy(), self.drawn.scale
            effects = np.empty((np.count_nonzero(chosen), draw.lanes))
            kernel(*entries, draw.pool, draw.offsets(rows.units[own]), *given, counts, effects)
            total += effects.sum(axis=0, where=counted[chosen])
        return total
