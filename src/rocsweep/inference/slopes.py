"""The slopes of a value in the sums that it is computed from, by central differences of its own formula."""

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Floats, Ints
from rocsweep.metrics.measurement import Estimand
from rocsweep.metrics.pool import OneClassAtATime
from rocsweep.sorting.tally import RankSums
from rocsweep.summaries.needs import Term
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import TermSums, WeightSums, ignore_float_errors

STEP = 2.0**-17  # relative to the sum that it moves


class Slopes(NamedTuple):
    """By class and segment: a unit of weight on a row with the term or influence `x` adds `shift + scale * x`."""

    shift: Floats
    scale: Floats


def cell_slopes(estimand: Estimand) -> Floats:
    """By cell of the confusion matrix and segment."""
    summary = estimand.summary
    cells = np.array(summary.cells)
    moved = _moved(cells, STEP * cells)
    return _differences(estimand, Summary.of_confusion(summary.spec, WeightSums(moved), summary.axes), moved)


def class_slopes(estimand: Estimand) -> Slopes:
    """For a value that needs one term or one area."""
    summary, need, weights = estimand.summary, estimand.need, estimand.summary.classes.weights
    with ignore_float_errors():
        if isinstance(need, Term):
            sums = summary.sums(need)
            size = np.abs(sums).sum(axis=0)
            steps = STEP * np.concatenate([weights, np.where(weights > 0, np.where(size > 0, size, summary.total), 0)])
            moved = _moved(np.concatenate([weights, sums]), steps)
            parts = {"terms": {need: TermSums(moved[2:])}}
        else:
            ranks = summary.ranks
            area = ranks.ordered_pairs / ranks.all_pairs if need == "pairs" else ranks.precision / summary.positives
            inputs = np.concatenate(
                [weights, [np.minimum(np.maximum(area, STEP), 1 - STEP)]]
            )  # a formula may stop at the area's ends
            moved = _moved(inputs, STEP * np.concatenate([weights, np.ones((1, len(area)))]))
            parts = {"ranks": RankSums(moved[2], np.ones(moved[2].shape), moved[2] * moved[1])}  # type: ignore[dict-item]
    slopes = _differences(estimand, replace(summary, classes=WeightSums(moved[:2]), **parts), moved)  # type: ignore[arg-type]
    return Slopes(slopes[:2], slopes[[2, -1]])


@ignore_float_errors()
def fold_slopes(estimand: Estimand) -> Slopes:
    """For a mean over folds, with each row's influence measured from that mean.

    Measured from its own fold's value, it would understate the variance by a half where a fold has two positives.
    """
    (shift, scale), weights = class_slopes(estimand), estimand.summary.classes.weights
    values = estimand.by_class.value.reshape(-1, estimand.plan.folds, len(estimand.value))
    known = ~np.isnan(values)
    means = values.sum(axis=1, where=known, keepdims=True) / known.sum(axis=1, keepdims=True)
    gaps = ((values - means) / known.sum(axis=(0, 1))).ravel()
    is_mean = np.isin(["negatives", "positives"], estimand.metric.definition.divides_by)[:, None] & known.ravel()
    return Slopes(shift + np.where(is_mean, gaps / weights, 0.0), scale)


def _moved(inputs: Floats, steps: Floats) -> Floats:
    """By input, move and segment. No input moves in the first, then each goes up, and then each goes down."""
    moved, each = inputs[:, None].repeat(1 + 2 * len(inputs), axis=1), _diagonals(len(inputs))
    moved[each[0], each[1]] += steps
    moved[each[0], each[2]] -= steps
    return moved


@functools.cache
def _diagonals(count: int) -> tuple[Ints, Ints, Ints]:
    """Each input's number, and the moves in which it goes up and down."""
    return np.arange(count), np.arange(1, 1 + count), np.arange(1 + count, 1 + 2 * count)


def _differences(estimand: Estimand, summary: Summary, moved: Floats) -> Floats:
    """An input that cannot move, being empty or undefined, belongs to no row and gets no slope."""
    count, (each, up, down) = len(moved), _diagonals(len(moved))
    with ignore_float_errors():
        values = estimand.on(summary, OneClassAtATime(summary.axes.labels))
        widths = moved[each, up] - moved[each, down]
        return np.where(widths > 0, (values[1 : 1 + count] - values[1 + count :]) / widths, 0.0)
