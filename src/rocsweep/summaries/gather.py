"""Gather a `Summary` from rows, from rows in groups, or from a tally."""

import math

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats
from rocsweep.data.rows import Rows
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.kernels import sums, terms
from rocsweep.sorting.keyed import gather_groups, signed_weights
from rocsweep.sorting.partition import flip_for
from rocsweep.sorting.ranges import TalliedRanges, order_rows
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.summary import ENTRIES, ORDERED, RANKS, ConfusionCounts, Need, Needs, Summary
from rocsweep.summaries.terms import TERMS


def summarize_rows(rows: Rows, spec: ScoreSpec, needs: Needs) -> Summary:
    """One segment. It sorts once if the needs include order, and otherwise not at all."""
    ranks = tally = cells = None
    class_sums: dict[Need, tuple[Floats, Floats]] = {}
    if needs & ORDERED:
        ranges = order_rows(rows, spec.higher_is_positive)
        if needs & ENTRIES:
            ranges = TalliedRanges(tally := ranges.tally())
        if needs & RANKS:
            ranks = ranges.rank_sums(pairs="pairs" in needs, precision="precision" in needs)
        totals = np.array(ranges.totals)[:, None]
    elif "points" in needs:
        everything = slice(0, len(rows))
        tally = Tally.collapse(rows.scores, signed_weights(rows)(everything), np.array([0, len(rows)]))
    if needs - ORDERED - ENTRIES or not needs & ORDERED:
        cells, class_sums = _sum_rows(rows, spec, needs)
        totals = np.array([cells.positives, cells.negatives])
    return Summary(spec, totals[0], totals[1], cells, ranks, class_sums, tally)  # type: ignore[arg-type]


def _sum_rows(rows: Rows, spec: ScoreSpec, needs: Needs) -> tuple[ConfusionCounts, dict[Need, tuple[Floats, Floats]]]:
    """Everything that is a plain sum over rows, in one pass."""
    cut = spec.comparable(spec.threshold) if "cells" in needs else 0.0
    summed = [need for need in TERMS if need in needs]

    def visit(block: slice) -> list[float]:
        positive, scores, weights = rows.block(block)
        found = list(terms.count_cells(scores, positive, weights, cut, spec.higher_is_positive))
        for need in summed:
            found += sums.class_sums(TERMS[need](scores, positive, spec), positive, weights)
        return found

    columns = zip(*threads.run_blocks(visit, len(rows)), strict=True)
    totals = np.array([[math.fsum(column)] for column in columns])
    return ConfusionCounts(*totals[:4]), {need: (totals[4 + 2 * i], totals[5 + 2 * i]) for i, need in enumerate(summed)}


def summarize_tally(tally: Tally, spec: ScoreSpec, needs: Needs) -> Summary:
    """As many segments as the tally has. It must be in order if the needs include order."""
    cells = None
    if "cells" in needs:
        flagged = spec.flagged(tally.scores)
        cells = ConfusionCounts(
            *(tally.sum(m, f) for f in (flagged, ~flagged) for m in (tally.positive, tally.negative))
        )
    class_sums = {}
    for need in needs & TERMS.keys():
        yes = np.ones(len(tally.scores), bool)
        class_sums[need] = (
            tally.sum(tally.positive, TERMS[need](tally.scores, yes, spec)),
            tally.sum(tally.negative, TERMS[need](tally.scores, ~yes, spec)),
        )
    ranks = tally.rank_sums(precision="precision" in needs) if needs & RANKS else None
    return Summary(spec, *tally.totals, cells, ranks, class_sums, tally if needs & ENTRIES else None)  # type: ignore[arg-type]


def summarize_groups(rows: Rows, spec: ScoreSpec, needs: Needs, codes: Array, groups: int) -> Summary:
    """One segment for each group. Runs of whole groups are sorted together, a cache-sized run at a time."""
    parts = gather_groups(rows.scores, signed_weights(rows), codes, groups)
    marks = parts.starts.searchsorted(np.arange(tuning.RANGE_ROWS, len(rows), tuning.RANGE_ROWS))
    edges = sorted({0, *marks.tolist(), groups})

    def visit(i: int) -> Summary:
        run = parts.span(edges[i], edges[i + 1])
        if needs & ORDERED:
            run = run.sorted(flip_for(spec.higher_is_positive))
        return summarize_tally(Tally.collapse(*run), spec, needs)

    return Summary.concatenate(threads.run(visit, range(len(edges) - 1), rows=len(rows)))
