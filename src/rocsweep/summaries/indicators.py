"""Confusion counts of multilabel data: over the rows for each label, or over the labels for each row."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats, Mask
from rocsweep.data.indicators import IndicatorPair
from rocsweep.kernels import indicators
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.confusion import ClassCells, sum_shares


def _compressed(pair: IndicatorPair, rows: slice) -> list[indicators.Compressed]:
    matrices: Any = pair.truth.values, pair.predicted.values
    return [
        indicators.Compressed(m.indptr[rows.start : rows.stop + 1].copy(), m.indices, m.data, m.shape[1])
        for m in matrices
    ]


def _entries(pair: IndicatorPair, share: slice) -> Iterator[tuple[slice, Array, Array, Array]]:
    """For each run of sparse rows: the run, and its entries' rows within it, columns and cells."""
    width, step = pair.shape[1], min(tuning.BLOCK_ROWS // 4 + 1, share.stop - share.start)
    grid = np.zeros(min(tuning.BLOCK_ROWS // width + 1, step) * width, np.uint8)
    for start in range(share.start, share.stop, step):
        run = slice(start, min(start + step, share.stop))
        truth, predicted = _compressed(pair, run)
        size = sum(m.starts.item(-1) - m.starts.item(0) for m in (truth, predicted))
        rows, columns, cells = np.empty(size + 1, np.int32), np.empty(size, np.int64), np.empty(size, np.uint8)
        if not indicators.match_entries(truth, predicted, grid, rows, columns, cells):
            pair.raise_not_indicators()
        yield run, rows, columns, cells


def count_labels(pair: IndicatorPair) -> ClassCells:
    """The weighted cells of each column."""
    (rows, labels), weights = pair.shape, pair.weights

    def count(share: slice, totals: Array, errors: Floats | None) -> bool:
        if not pair.sparse:
            truth, predicted = pair.truth.values[share], pair.predicted.values[share]
            return indicators.dense_by_label(
                truth, predicted, None if weights is None else weights[share], totals, errors
            )
        for run, entry_rows, columns, kinds in _entries(pair, share):
            run_weights = None if weights is None else weights[run]
            indicators.entries_by_label(entry_rows, columns, kinds, run_weights, totals, errors)
        return True

    totals = sum_shares(count, rows, 4 * labels, weights is not None)
    if totals is None:
        pair.raise_not_indicators()
    cells = totals.reshape(labels, 4).T.astype(np.float64, order="C")
    tp, fp, fn, tn = cells[0], cells[1], cells[2], cells[3]
    if pair.sparse and weights is None:
        tn = rows - tp - fp - fn
    elif pair.sparse and weights is not None:  # rounding must leave nothing to a label that every row holds
        tn = np.where(tn == np.count_nonzero(weights), 0.0, np.maximum(weights.sum() - tp - fp - fn, 0.0))
    return ClassCells(np.arange(labels), ConfusionCounts(tp, fp, fn, tn))


def count_rows(pair: IndicatorPair, columns: list[int] | None = None) -> ConfusionCounts:
    """The unweighted cells of each row, over all the columns or some."""
    rows, labels = pair.shape
    repeats = np.ones(labels, np.int64) if columns is None else np.bincount(columns, minlength=labels)
    cells, chosen = np.zeros((4, rows)), labels if columns is None else len(columns)

    def count(block: slice) -> None:
        part = cells[:, block]
        if pair.sparse:
            for run, entry_rows, entry_columns, kinds in _entries(pair, block):
                indicators.entries_by_row(entry_rows, entry_columns, kinds, repeats, cells[:, run])
        elif not indicators.dense_by_row(pair.truth.values[block], pair.predicted.values[block], repeats, part):
            pair.raise_not_indicators()
        part[3] = chosen - part[0] - part[1] - part[2]

    threads.run_blocks(count, rows)
    return ConfusionCounts(cells[0], cells[1], cells[2], cells[3])


def wrong_rows(pair: IndicatorPair) -> Mask:
    """The rows that are wrong in any label."""
    if not pair.sparse:
        cells = count_rows(pair)
        return (cells.fp > 0) | (cells.fn > 0)
    wrong = np.zeros(pair.shape[0], bool)

    def mark(block: slice) -> None:
        truth, predicted = _compressed(pair, block)
        if not indicators.mark_wrong_rows(truth, predicted, wrong[block]):
            pair.raise_not_indicators()

    threads.run_blocks(mark, len(wrong))
    return wrong
