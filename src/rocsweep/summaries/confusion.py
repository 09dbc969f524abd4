"""Confusion counts of hard labels: the whole matrix, or each class against the rest.

A class counts as present if a row holds it, even a row of no weight, as in scikit-learn.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats, Mask
from rocsweep.data.targets import Coded, LabelPair, places_of
from rocsweep.kernels import confusion
from rocsweep.summaries.cells import ConfusionCounts

# The matrix then takes 2 GiB.
MAX_MATRIX_CLASSES = 1 << 14
# Up to here a matrix stays in the L1 cache, and its one addition a row beats the two that per-class counts take.
FEW_CLASSES = 32
# Where tp, fp, fn and tn of each class lie in a flat 2 x 2 matrix.
_CELLS_OF_TWO = np.array([[0, 3], [2, 1], [1, 2], [3, 0]])


class ClassCells(NamedTuple):
    """The counts of each class against the rest. The classes are the first axis of the cells."""

    classes: Array
    cells: ConfusionCounts


class Confusion(NamedTuple):
    """True classes down, predicted ones across: int64 if rows were counted, float64 if they were weighed.

    A matrix of two classes may have further axes, such as thresholds.
    """

    classes: Array
    matrix: Array

    def per_class(self) -> ClassCells:
        if len(self.classes) == 2:
            cells = self.matrix.reshape(4, *self.matrix.shape[2:]).astype(np.float64).take(_CELLS_OF_TWO, axis=0)
        else:
            cells = np.zeros((4, len(self.classes)))
            confusion.matrix_cells(self.matrix, cells)
        return ClassCells(self.classes, ConfusionCounts(cells[0], cells[1], cells[2], cells[3]))

    def among(self, labels: list[Any]) -> Array:
        """The matrix in the order of `labels`, with a last row and column for all other classes."""
        require_few_enough(len(labels))
        places = places_of(self.classes.tolist(), labels)
        matrix = np.zeros((len(labels) + 1, len(labels) + 1, *self.matrix.shape[2:]), self.matrix.dtype)
        np.add.at(matrix, (places[:, None], places), self.matrix)
        return matrix


def require_few_enough(classes: int) -> None:
    if classes > MAX_MATRIX_CLASSES:
        raise ValueError(
            f"A confusion matrix can have {MAX_MATRIX_CLASSES:,} classes at most, but there are {classes:,}. Are the "
            "labels scores or row ids? If not, choose some with labels=, or use multilabel_confusion_matrix."
        )


def sum_shares(count: Callable[[slice, Array, Floats | None], bool], rows: int, cells: int, weighted: bool) -> Any:
    """Let `count(share, totals, errors)` add each share of the rows to a flat table, and sum the tables.

    The result is None if some call returns False. Shares grow with the table, which bounds the memory.
    """

    def visit(share: slice) -> Array | None:
        totals, errors = (np.zeros(cells), np.zeros(cells)) if weighted else (np.zeros(cells, np.int64), None)
        if not count(share, totals, errors):
            return None
        return totals if errors is None else np.add(totals, errors, out=totals)

    if rows <= tuning.ONE_RANGE_ROWS:
        return visit(slice(0, rows))
    share_rows = max(2 * tuning.BLOCK_ROWS, 4 * cells, rows // 32 + 1)
    tables: list[Any] = threads.run(visit, threads.slices(rows, share_rows), rows=rows)
    if any(table is None for table in tables):
        return None
    for table in tables[1:]:
        tables[0] += table
    return tables[0]


def _count(coded: Coded, weights: Floats | None, *, dense: bool) -> Any:
    """The matrix, or else the four rows of `count_pairs`. None if the codes were a wrong guess."""
    size, low = len(coded.classes), coded.low

    def count(share: slice, totals: Array, errors: Floats | None) -> bool:
        truth, predicted = coded.truth[share], coded.predicted[share]
        share_weights = None if weights is None else weights[share]
        if size != 2 or not dense:
            return confusion.count_pairs(truth, predicted, share_weights, low, size, dense, totals, errors)
        if share_weights is None:
            return confusion.count_two(truth, predicted, low, totals)
        return confusion.weigh_two(truth, predicted, share_weights, low, totals)

    height = size if dense else 4
    totals = sum_shares(count, len(coded.truth), height * size, weights is not None)
    return None if totals is None else totals.reshape(height, size)


def _present(coded: Coded) -> Mask:
    return _count(coded, None, dense=False).any(axis=0)  # type: ignore[no-any-return]


def _few(pair: LabelPair) -> Confusion | Coded:
    """The matrix if the classes are few, mostly from one pass over the rows. Otherwise just the codes."""
    coded = pair.guess_codes(FEW_CLASSES)
    if coded is None or (matrix := _count(coded, pair.weights, dense=True)) is None:
        coded = pair.codes()
        if len(coded.classes) > FEW_CLASSES:
            return coded
        matrix = _count(coded, pair.weights, dense=True)
    if all(matrix.diagonal().tolist()):
        return Confusion(coded.classes, matrix)
    present = (matrix + matrix.T).any(axis=0)
    if pair.weights is not None and not present.all():
        present = _present(coded)
    return Confusion(coded.classes[present], matrix.compress(present, axis=0).compress(present, axis=1))


def count_matrix(pair: LabelPair) -> Confusion:
    """The classes that occur, in order, and their dense matrix."""
    coded = _few(pair)
    if isinstance(coded, Confusion):
        return coded
    present = _present(coded)
    require_few_enough(int(np.count_nonzero(present)))
    if not present.all():
        coded = coded.recoded(np.cumsum(present) - 1, coded.classes[present])
    return Confusion(coded.classes, _count(coded, pair.weights, dense=True))


def count_among(pair: LabelPair, labels: list[Any]) -> Array:
    """`count_matrix(pair).among(labels)`, however many other classes there are."""
    require_few_enough(len(labels))
    coded = _few(pair)
    if isinstance(coded, Confusion):
        return coded.among(labels)
    coded = coded.recoded(places_of(coded.classes.tolist(), labels), np.arange(len(labels) + 1))
    return _count(coded, pair.weights, dense=True)  # type: ignore[no-any-return]


def count_classes(pair: LabelPair) -> ClassCells:
    """The classes that occur, in order, and each one's cells, in memory linear in their number."""
    coded = _few(pair)
    if isinstance(coded, Confusion):
        return coded.per_class()
    counted, classes = _count(coded, pair.weights, dense=False), coded.classes
    present = counted.any(axis=0)
    if not present.all():
        present = present if pair.weights is None else _present(coded)
        counted, classes = counted.compress(present, axis=1), classes[present]
    cells = counted.astype(np.float64, copy=False)
    confusion.true_negatives(cells, np.zeros((2, len(classes))))
    return ClassCells(classes, ConfusionCounts(cells[0], cells[1], cells[2], cells[3]))


def count_agreement(pair: LabelPair) -> tuple[float, float]:
    """The weight of the rows whose two labels are equal, and of the rest."""
    truth, predicted, weights = pair.truth.values, pair.predicted.values, pair.weights
    if not pair.comparable:
        truth, predicted, _, _ = pair.codes()

    def count(share: slice, totals: Array, _errors: Floats | None) -> bool:
        return confusion.count_equal(
            truth[share], predicted[share], None if weights is None else weights[share], totals
        )

    totals = sum_shares(count, len(truth), 2, weights is not None)
    if totals is None:
        pair.codes()  # finds the value that is not a label, and raises
    right, wrong = totals.tolist()
    return float(right), float(wrong)
