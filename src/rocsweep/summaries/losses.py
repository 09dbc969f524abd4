"""The summed Brier or log loss of labels and probabilities, from one pass that also checks them."""

import math
from typing import NamedTuple, NoReturn

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Floats, Mask
from rocsweep.data.column import Column
from rocsweep.data.matrix import row_blocks
from rocsweep.data.rows import Rows
from rocsweep.data.score_spec import raise_not_probabilities
from rocsweep.kernels import losses
from rocsweep.summaries.confusion import sum_shares


class Loss(NamedTuple):
    summed: float  # for Brier, over all the classes
    total: float  # the weight of the rows
    weights: list[float]  # of each class
    sum_error: float = 0.0  # how far from 1 the sum of a row's probabilities gets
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
    """How far from 0 and 1 scikit-learn keeps probabilities. 16-bit floats have been widened, and count as float32."""
    return 2.0**-23 if probabilities.values.dtype == np.float32 else 2.0**-52


def raise_bad_probabilities(probabilities: Column) -> NoReturn:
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
        block_weights = None if weights is None else weights[block]
        given = np.empty(block.stop - block.start) if logarithmic else None
        valid, error, *sizes = losses.binary_losses(
            values[block], classes, rows.scores[block], block_weights, epsilon, given
        )
        if not valid:
            rows.block(block)
            raise_bad_probabilities(rows.source)
        return 2 * error if given is None else _log_loss(given, block_weights), sizes[1], sizes[0]

    summed, *sizes = map(math.fsum, zip(*threads.run_blocks(visit, len(values)), strict=True))
    return Loss(summed, sizes[0] + sizes[1], sizes)


def multiclass_loss(codes: Array, probabilities: Column, weights: Floats | None, *, logarithmic: bool) -> Loss:
    """`codes` holds the column of each row's class."""
    values, epsilon = probabilities.values, epsilon_of(probabilities)

    def visit(block: slice) -> tuple[float, float]:
        block_weights = None if weights is None else weights[block]
        terms = np.empty(block.stop - block.start)
        valid, sum_error = losses.multiclass_losses(
            codes[block], values[block], epsilon if logarithmic else None, terms
        )
        if not valid:
            raise_bad_probabilities(probabilities)
        return _log_loss(terms, block_weights) if logarithmic else losses.weighted_total(
            terms, block_weights
        ), sum_error

    errors, sum_errors = zip(*threads.run(visit, row_blocks(values), rows=values.size), strict=True)
    sizes = class_weights(codes, values.shape[1], weights).tolist()
    return Loss(math.fsum(errors), math.fsum(sizes), sizes, max(sum_errors))


def indicator_loss(marks: Mask, probabilities: Column, weights: Floats | None, *, logarithmic: bool) -> Loss:
    """For true classes given as an indicator matrix, whose rows need not be one-hot."""
    values, (rows, classes) = probabilities.values, marks.shape
    if (np.count_nonzero(marks, axis=1) == 1).all():
        return multiclass_loss(marks.argmax(axis=1), probabilities, weights, logarithmic=logarithmic)
    checked = multiclass_loss(np.zeros(rows, np.int64), probabilities, weights, logarithmic=logarithmic)
    exact, epsilon = values.astype(np.float64), epsilon_of(probabilities)
    terms = -np.log(exact.clip(epsilon, 1 - epsilon)) * marks if logarithmic else np.square(exact - marks)
    by_row = terms.sum(axis=1)
    marked_rows, codes = np.nonzero(marks)
    sizes = class_weights(codes.copy(), classes, None if weights is None else weights[marked_rows]).tolist()
    summed = float((by_row if weights is None else by_row * weights).sum())
    return Loss(summed, checked.total, sizes, checked.sum_error, exclusive=False)


def class_weights(codes: Array, classes: int, weights: Floats | None) -> Array:
    def count(share: slice, totals: Array, errors: Floats | None) -> bool:
        return losses.class_totals(codes[share], None if weights is None else weights[share], totals, errors)

    return sum_shares(count, len(codes), classes, weights is not None)  # type: ignore[no-any-return]
