"""The points of a curve, straight from the rows.

Unlike `cuts.tabulate`, this never holds the whole tally: each score range is sorted, counted and turned into
points while it is in the cache.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats
from rocsweep.data.rows import Rows
from rocsweep.kernels import keyed, partition, sums
from rocsweep.kernels.thinning import EVERY_POINT, is_kept, straighten, thin
from rocsweep.sorting.ranges import BlockOffsets, Ranges, order_rows
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.threshold_counts import Columns

_NOTHING = (0.0, 0.0)
_ALONE = BlockOffsets(0, _NOTHING, _NOTHING)


class Curve(NamedTuple):
    """What to record at each threshold, and which thresholds to keep."""

    columns: Columns
    trends: tuple[int, ...]  # whether each column rises (1), falls (-1) or neither (0), in the order of the result
    rule: int = EVERY_POINT
    keep_first: bool = True  # whatever the rule says
    origin: bool = True  # leave space for the caller to write one more point, above the highest score
    reverse: bool = False  # start from the lowest score
    float_thresholds: bool = True

    def points(self, scores: Array, positive: Floats, negative: Floats, around: BlockOffsets) -> Sequence[Array]:
        counts = np.empty((4, len(scores)))
        sums.threshold_counts(positive, negative, around.above, around.below, counts)
        if self.rule != EVERY_POINT:
            kept, first = np.empty_like(scores), self.keep_first and around.above == _NOTHING
            size = thin(self.rule, first, positive, negative, scores, counts, kept)
            counts, scores = counts[:, :size], kept[:size]
        return tuple(self.columns(ConfusionCounts(counts[0], counts[1], counts[2], counts[3]), scores))


class _Stretch(NamedTuple):
    """Where a range put its points, and the weights at its highest and its lowest score."""

    start: int
    size: int
    first: tuple[float, float]
    last: tuple[float, float]


def trace(rows: Rows, curve: Curve) -> tuple[list[Array], bool, bool]:
    """The columns of the curve, thresholds last, and whether there are any positives and any negatives."""
    if len(rows.scores) > tuning.TINY_ROWS:
        ranges = order_rows(rows)
        table, (positives, negatives) = _trace_ranges(ranges, curve), ranges.totals
    else:
        table, positives, negatives = _trace_few(rows, curve)
    if rows.weighting.total_weights is not None:  # `auc` would refuse a curve that steps back by one bit
        points = slice(0, len(table[0]) - curve.origin) if curve.reverse else slice(curve.origin, None)
        ordered = [(column[points], trend) for column, trend in zip(table, curve.trends, strict=False) if trend]
        threads.run(lambda job: straighten(*job), ordered, rows=len(table[0]))
    return table, positives > 0, negatives > 0


def _trace_few(rows: Rows, curve: Curve) -> tuple[list[Array], float, float]:
    scores, positive, negative = _tally_few(rows)
    points = curve.points(scores, positive, negative, _ALONE)
    table = _blank(curve, len(points), len(points[0]), scores.dtype)
    place = slice(-1 - curve.origin, None, -1) if curve.reverse else slice(curve.origin, None)
    for column, values in zip(table, points, strict=True):
        column[place] = values
    return table, int(np.count_nonzero(positive)), int(np.count_nonzero(negative))


def _blank(curve: Curve, columns: int, size: int, dtype: Any) -> list[Array]:
    size += curve.origin
    return [*[np.empty(size) for _ in range(columns - 1)], np.empty(size, None if curve.float_thresholds else dtype)]


def _tally_few(rows: Rows) -> tuple[Array, Floats, Floats]:
    """With so few rows, setting up score ranges would take several times as long as this."""
    marks, scores, weights = rows.block(slice(None))
    scores = scores.copy()  # NumPy's argsort leaves its bounds if another thread rewrites the values
    size, order = len(scores), scores.argsort()[::-1]
    total_weights, positive, negative, ends = np.empty(size), np.empty(size), np.empty(size), np.array((size,))
    partition.sign_weights(marks, weights, total_weights)
    ordered = scores[order]
    keyed.tally_weights(ordered, total_weights[order], np.array((0, size)), ordered, positive, negative, ends)
    size = ends.item()
    return ordered[:size], positive[:size], negative[:size]


def _trace_ranges(ranges: Ranges, curve: Curve) -> list[Array]:
    """Each range writes where it would if no point were lost, and then the gaps are closed."""
    rows = ranges.starts[-1]
    table = _blank(curve, len(curve.trends) + 1, rows, ranges.dtype)

    def fill(block: Tally, around: BlockOffsets) -> _Stretch | None:
        positive, negative = block.positive, block.negative
        if len(positive) == 0:
            return None
        points = curve.points(block.scores, positive, negative, around)
        size = len(points[0])
        start = (
            rows - ranges.starts[around.number + 1] if curve.reverse else ranges.starts[around.number] + curve.origin
        )
        for column, values in zip(table, points, strict=True):
            column[start : start + size] = values[::-1] if curve.reverse else values
        return _Stretch(start, size, (positive.item(0), negative.item(0)), (positive.item(-1), negative.item(-1)))

    stretches = [stretch for stretch in ranges.sweep(fill) if stretch is not None]
    spans = []
    for i, (start, size, _, last) in enumerate(stretches):
        forced = i + 1 == len(stretches) or (i == 0 and size == 1 and curve.keep_first)
        lost = not (forced or is_kept(curve.rule, *last, *stretches[i + 1].first))
        spans.append((start + (lost and curve.reverse), size - lost))

    def close_gaps(column: Array) -> None:
        end = int(curve.origin and not curve.reverse)
        for start, size in sorted(spans):
            if start != end:
                column[end : end + size] = column[start : start + size]
            end += size
        column.resize(end + (curve.origin and curve.reverse), refcheck=False)  # no view of it is left

    threads.run(close_gaps, table, rows=rows)
    return table
