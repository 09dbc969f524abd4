"""AUC and average precision with their rows' influences, from one sweep over the blocks of a tally.

A block knows the weight above it, which is enough for its share of the areas. A row's influence also depends on
the areas themselves and on the blocks below, but only through a shift that its block's whole class shares. So each
block gives the moments of its own part, and the shift is applied when all are in.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Floats, Ints
from rocsweep.kernels import influence
from rocsweep.sorting.blocks import SortedScores, TallyBlock
from rocsweep.sorting.condensed import CondensedOrdering
from rocsweep.sorting.ordering import Ordering
from rocsweep.sorting.tally import RankSums
from rocsweep.summaries.needs import RANKS, Need, Needs
from rocsweep.summaries.sums import TermSums, added_at, ignore_float_errors


class _Part(NamedTuple):
    """One block's arrays, whose last axis runs over its segments."""

    segments: Ints
    weights: Floats
    ranks: Floats
    influences: dict[Need, tuple[TermSums, Floats]]  # unshifted, and what it passes up to the blocks above


def sweep_ranks(curve: SortedScores, needs: Needs, with_moments: bool) -> tuple[RankSums, dict[Need, TermSums]]:
    """The sums, and if asked the moments of each area's slope in a row's weight."""
    parts, size = curve.sweep(partial(_of_block, needs & RANKS, with_moments)), curve.totals.shape[1]
    segments, weights, sums = (np.concatenate([part[i] for part in parts], axis=-1) for i in range(3))
    ranks = RankSums(*added_at(sums, segments, size))
    ranks.all_pairs[segments] = sums[1]  # each block gives those of its whole segment
    influences = {}
    for need in parts[0].influences:
        own = TermSums.concatenate([part.influences[need][0] for part in parts])
        from_below = _from_below(np.concatenate([part.influences[need][1] for part in parts], axis=-1), segments)
        with ignore_float_errors():
            centres, scales = (array[:, segments] for array in _centres_and_scales(need, ranks, curve.totals))
            own = own.transformed((from_below - centres) * scales, scales, weights)
        influences[need] = own if len(parts) == 1 and len(segments) == size else own.regrouped(segments, size)
    return ranks, influences


@ignore_float_errors()
def as_slopes(need: Need, sums: TermSums, ranks: RankSums, totals: Floats) -> TermSums:
    """The moments of an area's slopes, from those of the placements or precision slopes of whole segments."""
    centres, scales = _centres_and_scales(need, ranks, totals)
    return sums.transformed(-centres * scales, scales, totals)


def row_influences(need: Need, order: Ordering | CondensedOrdering, ranks: RankSums, totals: Floats) -> Floats:
    """An area's slope in the weight of each row, in the order of the input."""
    with ignore_float_errors():
        centres, scales = _centres_and_scales(need, ranks, totals)
        if need == "pairs" and isinstance(order, Ordering) and len(order.starts) == 2:
            lines = scales * np.hstack([np.array([[1], [-1]]) / totals[::-1], np.array([[0], [1]]) - centres])
            values = np.empty(len(order.rows))
            influence.place_rows(order.scores, order.positive, order.weights, order.rows, lines, values)
            return values
        nothing, sizes = np.zeros(totals.shape), np.diff(order.tally.starts)
        values, _ = _entry_values(need, TallyBlock(order.tally, 0, nothing, nothing, totals))
        values -= centres.repeat(sizes, axis=1) if len(sizes) > 1 else centres
        values *= scales.repeat(sizes, axis=1) if len(sizes) > 1 else scales
    return order.by_row(values)


def _centres_and_scales(need: Need, ranks: RankSums, totals: Floats) -> tuple[Floats, Floats]:
    """By class and segment, what turns `_entry_values` into slopes."""
    if need == "pairs":
        return np.array([ranks.ordered_pairs / ranks.all_pairs] * 2), 1 / totals
    return np.array([np.zeros(totals.shape[1]), ranks.precision / totals[1]]), 1 / totals[[1, 1]]


def _entry_values(need: Need, block: TallyBlock) -> tuple[Floats, Floats]:
    tally, above, totals = block.tally, np.ascontiguousarray(block.above), np.ascontiguousarray(block.totals)
    values, passed_up = np.empty((2, len(tally.scores))), np.zeros(above.shape)
    if need == "pairs":
        influence.placements(tally.positive, tally.negative, tally.starts, above, totals, values)
    else:
        influence.precision_slopes(tally.positive, tally.negative, tally.starts, above, values, passed_up)
    return values, passed_up


def _of_block(needs: Needs, with_moments: bool, block: TallyBlock) -> _Part:
    tally, (negatives, positives) = block.tally, np.ascontiguousarray(block.totals)
    above = float(block.above[1, 0]), float(block.above[0, 0])
    ranks = np.array(tally.rank_sums(above, (positives, negatives), precision="precision" in needs))
    weights, influences = (tally.negative, tally.positive), {}
    for need in needs if with_moments else ():
        values, passed_up = _entry_values(need, block)
        squares = weights if tally.squares is None else tuple(tally.squares)
        influences[need] = TermSums.of_entries(tuple(values), weights, squares, tally.starts), passed_up
    segments = np.arange(block.first, block.first + tally.segments)
    return _Part(segments, np.array(tally.totals[::-1]) if with_moments else block.totals, ranks, influences)


def _from_below(passed_up: Floats, segments: Ints) -> Floats:
    """What the later blocks of the same segment pass up to each."""
    sums = np.zeros(passed_up.shape)
    for i in np.flatnonzero(segments[:-1] == segments[1:])[::-1]:
        sums[:, i] = sums[:, i + 1] + passed_up[:, i + 1]
    return sums
