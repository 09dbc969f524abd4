"""Confusion counts of multilabel data: over the rows for each label, or over the labels for each row."""

from typing import Any

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Floats
from rocsweep.inputs.indicators import IndicatorPair
from rocsweep.kernels import indicators
from rocsweep.summaries.confusion import ClassCells, sum_shares
from rocsweep.summaries.summary import Cells


def _rows_of(pair: IndicatorPair, rows: slice) -> tuple[Any, Any]:
    matrices: Any = pair.truth.values, pair.predicted.values
    if not pair.sparse:
        return matrices[0][rows], matrices[1][rows]
    truth, predicted = (
        indicators.Compressed(m.indptr[rows.start : rows.stop + 1], m.indices, m.data, m.shape[1]) for m in matrices
    )
    return truth, predicted


def count_labels(pair: IndicatorPair) -> ClassCells:
    """The weighted cells of each column."""
    (rows, labels), weights = pair.shape, pair.weights
    by_label: Any = indicators.sparse_by_label if pair.sparse else indicators.dense_by_label

    def count(share: slice, totals: Array, errors: Floats | None) -> bool:
        return bool(by_label(*_rows_of(pair, share), None if weights is None else weights[share], totals, errors))

    totals = sum_shares(count, rows, 4 * labels, weights is not None)
    if totals is None:
        pair.raise_not_indicators()
    cells = totals.reshape(labels, 4).T.astype(np.float64, order="C")
    return ClassCells(np.arange(labels), Cells(cells[0], cells[1], cells[2], cells[3]))


def count_rows(pair: IndicatorPair, columns: list[int] | None = None) -> Cells:
    """The unweighted cells of each row, over all the columns or some."""
    rows, labels = pair.shape
    repeats = np.ones(labels, np.int64) if columns is None else np.bincount(columns, minlength=labels)
    by_row: Any = indicators.sparse_by_row if pair.sparse else indicators.dense_by_row
    cells, chosen = np.empty((4, rows)), labels if columns is None else len(columns)

    def count(block: slice) -> bool:
        part = cells[:, block]
        known = by_row(*_rows_of(pair, block), repeats, part)
        part[3] = chosen - part[0] - part[1] - part[2]
        return bool(known)

    if not all(threads.run_blocks(count, rows)):
        pair.raise_not_indicators()
    return Cells(cells[0], cells[1], cells[2], cells[3])
