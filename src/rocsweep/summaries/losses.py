"""The summed Brier or log loss of labels and probabilities, from one pass that also checks them."""

import math
from typing import NamedTuple, NoReturn

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats, Mask
from rocsweep.data.column import Column
from rocsweep.data.rows import Rows
from rocsweep.data.score_spec import ScoreSpec, dtype_name, raise_not_probabilities
from rocsweep.kernels import losses
from rocsweep.summaries.confusion import sum_shares
from rocsweep.summaries.terms import TERMS

_EPSILONS = {name: ScoreSpec(dtype=name).epsilon for name in ("float16", "bfloat16", "float32", "float64")}


class Loss(NamedTuple):
    summed: float  # for Brier, over all the classes
    total: float  # the weight of the rows
    weights: list[float]  # of each class
    stray: float = 0.0  # how far from 1 the sum of a row's probabilities gets
    exclusive: bool = True  # each row has one class

    def shares(self) -> list[tuple[float, float, float]]:
        """Each class's weight, its share of the rows, and the share of the rest."""
        rests = [self.total - weight for weight in self.weights]
        if self.exclusive:  # subtraction would lose a light remainder
            top = self.weights.index(max(self.weights))
            rests[top] = math.fsum(self.weights[:top] + self.weights[top + 1 :])
        return [
            (weight, weight / self.total, rest / self.total) for weight, rest in zip(self.weights, rests, strict=True)
        ]


def epsilon_of(probabilities: Column) -> float:
    return _EPSILONS.get(dtype_name(probabilities), _EPSILONS["float64"])


def raise_unsound(probabilities: Column) -> NoReturn:
    probabilities.refuse_missing()
    raise_not_probabilities(probabilities)
    raise AssertionError("a kernel refused valid probabilities")


def _log_loss(given: Floats, weights: Floats | None) -> float:
    return 0.0 - losses.weighted_total(np.log(given, out=given), weights)


def binary_loss(rows: Rows, *, logarithmic: bool) -> Loss:
    labels, weights, epsilon = rows.labels, rows.weighting.total_weights, epsilon_of(rows.source)
    values, positive, negative = labels.column.values, labels.positive, labels.negative
    if positive == negative:  # every row is positive, and the kernel would take that for none
        values, positive, negative = rows.whole().positive, True, False
    classes = (negative if positive is None else positive, negative)

    def visit(block: slice) -> tuple[float, float, float]:
        total_weights = None if weights is None else weights[block]
        given = np.empty(block.stop - block.start) if logarithmic else None
        sound, error, *sizes = losses.binary_losses(
            values[block], classes, rows.scores[block], total_weights, epsilon, given
        )
        if not sound:
            rows.block(block)
            raise_unsound(rows.source)
        return 2 * error if given is None else _log_loss(given, total_weights), sizes[1], sizes[0]

    summed, *total_weights = map(math.fsum, zip(*threads.run_blocks(visit, len(values)), strict=True))
    return Loss(summed, total_weights[0] + total_weights[1], total_weights)


def multiclass_loss(codes: Array, probabilities: Column, weights: Floats | None, *, logarithmic: bool) -> Loss:
    """`codes` holds the column of each row's class."""
    values, epsilon = probabilities.values, epsilon_of(probabilities)

    def visit(block: slice) -> tuple[float, float]:
        total_weights = None if weights is None else weights[block]
        terms = np.empty(block.stop - block.start)
        sound, stray = losses.multiclass_losses(codes[block], values[block], epsilon if logarithmic else None, terms)
        if not sound:
            raise_unsound(probabilities)
        return _log_loss(terms, total_weights) if logarithmic else losses.weighted_total(terms, total_weights), stray

    errors, strays = zip(*threads.run(visit, row_blocks(values), rows=values.size), strict=True)
    sizes = class_weights(codes, values.shape[1], weights).tolist()
    return Loss(math.fsum(errors), math.fsum(sizes), sizes, max(strays))


def indicator_loss(marks: Mask, probabilities: Column, weights: Floats | None, *, logarithmic: bool) -> Loss:
    """For true classes given as an indicator matrix, whose rows need not be one-hot."""
    values, (rows, classes) = probabilities.values, marks.shape
    if (np.count_nonzero(marks, axis=1) == 1).all():
        return multiclass_loss(marks.argmax(axis=1), probabilities, weights, logarithmic=logarithmic)
    checked = multiclass_loss(np.zeros(rows, np.int64), probabilities, weights, logarithmic=logarithmic)
    terms = TERMS["log_loss" if logarithmic else "squared_error"](
        values.ravel(), marks.ravel(), ScoreSpec("probability", dtype=dtype_name(probabilities))
    ).reshape(marks.shape)
    by_row = (terms * marks if logarithmic else terms).sum(axis=1)
    marked_rows, codes = np.nonzero(marks)
    sizes = class_weights(codes.copy(), classes, None if weights is None else weights[marked_rows]).tolist()
    summed = float((by_row if weights is None else by_row * weights).sum())
    return Loss(summed, checked.total, sizes, checked.stray, exclusive=False)


def row_blocks(matrix: Array) -> list[slice]:
    """Blocks of whole rows, of about equal work however wide the matrix is."""
    return threads.slices(len(matrix), max(4 * tuning.BLOCK_ROWS // matrix.shape[1], 1))


def class_weights(codes: Array, classes: int, weights: Floats | None) -> Array:
    def count(share: slice, totals: Array, errors: Floats | None) -> bool:
        return losses.class_totals(codes[share], None if weights is None else weights[share], totals, errors)

    return sum_shares(count, len(codes), classes, weights is not None)  # type: ignore[no-any-return]
