"""Gather a `Summary` of one binary column: from rows, from rows in groups, or from a tally."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats, Mask
from rocsweep.data.labels import Encoded
from rocsweep.data.rows import Rows
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.kernels import sums, terms
from rocsweep.sorting.blocks import BlockedTally, RangeBlocks, SortedScores
from rocsweep.sorting.keyed import Parts, gather_groups, signed_weights
from rocsweep.sorting.ordering import runs_of_groups
from rocsweep.sorting.partition import flip_for
from rocsweep.sorting.ranges import TalliedRanges, order_rows
from rocsweep.sorting.rare_class import rank_rare_class
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.needs import ORDERED, RANKS, Needs, terms_among
from rocsweep.summaries.ranks import sweep_ranks
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import TermSums, WeightSums, squared_weights
from rocsweep.summaries.weighted_tally import WeightedTally


def summarize_rows(
    rows: Rows, spec: ScoreSpec, needs: Needs, with_moments: bool = False, few_sweeps: bool = False
) -> Summary:
    """One segment. It sorts once if the needs include order, and otherwise not at all."""
    if not needs & ORDERED:
        return sum_rows(rows, spec, needs, with_moments)
    if with_moments and rows.weighting.weights is not None:
        tally = WeightedTally.of_rows(rows)
        swept = summarize_tally(tally.for_sweeping(spec.higher_is_positive), spec, needs & ORDERED, with_moments)
        parts = {"ranks": swept.ranks, "rank_influences": swept.rank_influences, "curve": swept.curve, "tally": tally}
        return replace(sum_rows(rows, spec, needs, with_moments), **parts)  # type: ignore[arg-type]
    if "tally" not in needs and not with_moments:
        rare = rank_rare_class(rows, flip_for(spec.higher_is_positive), "precision" in needs)
        if rare is not None:
            return _with_sums(rows, spec, needs, False, rare[1], ranks=rare[0])
    ranges = order_rows(rows, spec.higher_is_positive)
    ranks = None
    curve: SortedScores | None = None
    influences: dict = {}  # type: ignore[type-arg]
    if "tally" in needs and few_sweeps and len(rows) > tuning.ONE_RANGE_ROWS:
        curve = RangeBlocks(ranges)
    elif "tally" in needs:
        ranges = TalliedRanges(ranges.tally())
        curve = BlockedTally(ranges.whole)
    if needs & RANKS and with_moments:
        ranks, influences = sweep_ranks(curve or RangeBlocks(ranges), needs, with_moments)
    elif needs & RANKS:
        ranks = ranges.rank_sums(pairs="pairs" in needs, precision="precision" in needs)
    return _with_sums(
        rows, spec, needs, with_moments, ranges.totals, ranks=ranks, rank_influences=influences, curve=curve
    )


def _with_sums(
    rows: Rows, spec: ScoreSpec, needs: Needs, with_moments: bool, totals: tuple[float, float], **ordered: Any
) -> Summary:
    if needs - ORDERED:
        return replace(sum_rows(rows, spec, needs, with_moments), **ordered)
    return Summary(spec, WeightSums(np.array(totals[::-1])[:, None]), **ordered)


def sum_rows(rows: Rows, spec: ScoreSpec, needs: Needs, with_moments: bool) -> Summary:
    """Everything that is a plain sum over rows, in one pass."""
    cut, summed = spec.comparable(spec.threshold) if "cells" in needs else 0.0, terms_among(needs)
    weighted = with_moments and rows.weighting.weights is not None

    def visit(block: slice) -> tuple[list[float], list[TermSums]]:
        (positive, scores, weights), weighting = rows.block(block), rows.weighting.take(block)
        cells: list[float] = []
        for each in (weighting.counts, weights, squared_weights(weighting)) if weighted else (weights,):
            cells += terms.count_cells(scores, positive, each, cut, spec.higher_is_positive)
        values = (term.values(scores, positive, spec) for term in summed)
        return cells, [TermSums.of_classes(own, positive, weighting, with_moments) for own in values]

    by_block, term_sums = zip(*threads.run_blocks(visit, len(rows)), strict=True)
    cells = np.array([math.fsum(column) for column in zip(*by_block, strict=True)]).reshape(-1, 4, 1)
    found = dict(zip(summed, map(TermSums.merge_all, zip(*term_sums, strict=True)), strict=True))
    summary = Summary.of_confusion(spec, WeightSums.of(*cells) if weighted else WeightSums(cells[0]), terms=found)
    return summary if "cells" in needs else replace(summary, confusion=None)


def summarize_groups(rows: Rows, spec: ScoreSpec, needs: Needs, groups: Encoded, with_moments: bool = False) -> Summary:
    """One segment for each group. Runs of whole groups are sorted together, a cache-sized run at a time."""
    if with_moments and rows.weighting.weights is not None:
        return summarize_weighted_tally(WeightedTally.of_rows(rows, groups), spec, needs, with_moments)

    def visit(run: Parts) -> Summary:
        run = run.sorted(flip_for(spec.higher_is_positive)) if needs & ORDERED else run
        return summarize_tally(Tally.collapse(*run), spec, needs, with_moments)

    parts = gather_groups(rows.scores, signed_weights(rows), groups.codes, len(groups.classes))
    return Summary.concatenate(threads.run(visit, runs_of_groups(parts), rows=len(rows)))


def summarize_tally(tally: Tally, spec: ScoreSpec, needs: Needs, with_moments: bool = False) -> Summary:
    """As many segments as the tally has. It must be in order if the needs include order.

    For moments, its weights are counts or it has `squares`.
    """
    weights, confusion = (tally.negative, tally.positive), None
    if "cells" in needs:
        confusion = WeightSums(_cells(np.array(weights), spec.flagged(tally.scores), tally.starts))
    squares = None if not with_moments else weights if tally.squares is None else tuple(tally.squares)
    found = {}
    for term in terms_among(needs):
        values = [term.values(tally.scores, np.full(len(tally.scores), label), spec) for label in (False, True)]
        found[term] = TermSums.of_entries(values, weights, squares, tally.starts)
    curve = BlockedTally(tally)
    ranks = None
    influences: dict = {}  # type: ignore[type-arg]
    if needs & RANKS and with_moments:
        ranks, influences = sweep_ranks(curve, needs, with_moments)
    elif needs & RANKS:
        ranks = tally.rank_sums(precision="precision" in needs)
    ordered = {"ranks": ranks, "rank_influences": influences, "curve": curve if "tally" in needs else None}
    return Summary(spec, WeightSums(curve.totals), confusion=confusion, terms=found, **ordered)  # type: ignore[arg-type]


def summarize_weighted_tally(tally: WeightedTally, spec: ScoreSpec, needs: Needs, with_moments: bool) -> Summary:
    """Its classes and cells always have their moments, and it keeps the tally."""
    summary = summarize_tally(tally.for_sweeping(spec.higher_is_positive), spec, needs, with_moments)
    if not tally.sums.weighted:
        return replace(summary, tally=tally)
    flagged = spec.flagged(tally.scores) if "cells" in needs else np.zeros(len(tally.scores), bool)
    confusion = tally.sums.map(lambda by_class: _cells(by_class, flagged, tally.starts))
    classes = Summary.of_confusion(spec, confusion).classes
    return replace(summary, classes=classes, confusion=confusion if "cells" in needs else None, tally=tally)


def _cells(by_class: Array, flagged: Mask, starts: Array) -> Floats:
    """The tp, fp, fn and tn of each segment, from values by class and entry."""
    cells, values = np.empty((2, 2, len(starts) - 1)), np.asarray(by_class, np.float64)
    for side, chosen in enumerate((flagged, ~flagged)):
        for label in (0, 1):
            sums.segment_sums(values[label], chosen, starts, cells[side, 1 - label])
    return cells.reshape(4, -1)
