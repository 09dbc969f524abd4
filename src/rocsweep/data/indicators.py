"""Multilabel data: matrices of 0 and 1, with a column for each label."""

from dataclasses import replace
from typing import Any, NamedTuple, NoReturn

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Floats, Mask
from rocsweep.data.column import Column, listed
from rocsweep.data.headers import column_order
from rocsweep.data.labels import SOFT_ADVICE, VOID_ADVICE, looks_continuous
from rocsweep.kernels.checks import mark_positives


class IndicatorPair(NamedTuple):
    """Two matrices of one shape. Either both are dense, or both are SciPy's CSR with sorted indices.

    Their values are checked by the pass that counts them, which calls `raise_not_indicators`.
    """

    truth: Column
    predicted: Column
    weights: Floats | None = None
    whole_weights: bool = False  # they were given as integers, or not at all

    @property
    def shape(self) -> tuple[int, int]:
        return self.truth.values.shape

    @property
    def sparse(self) -> bool:
        return not isinstance(self.truth.values, np.ndarray)

    def check_columns(self, labels: list[Any]) -> list[int]:
        """`labels` as column numbers."""
        for label in labels:
            if isinstance(label, str) or label not in range(self.shape[1]):
                raise ValueError(
                    "All labels must be in [0, n labels) for multilabel targets, since they number the "
                    f"{self.shape[1]:,} columns, but labels holds {label!r}."
                )
        return [int(label) for label in labels]

    def raise_not_indicators(self) -> NoReturn:
        _refuse_other_values(self.truth)
        _refuse_other_values(self.predicted)
        raise AssertionError("a kernel refused valid indicators")


def read_indicator_pair(truth: Column, predicted: Column) -> IndicatorPair:
    if truth.values.shape != predicted.values.shape or truth.values.shape[0] == 0:
        raise ValueError(
            f"{truth.name} and {predicted.name} must be indicator matrices of one shape, with at least one row, "
            f"but have shapes {truth.values.shape} and {predicted.values.shape}."
        )
    for column in (truth, predicted):
        if column.categories is not None or column.values.dtype.kind not in "biuf":
            _refuse_other_values(column)
    if isinstance(truth.values, np.ndarray) and isinstance(predicted.values, np.ndarray):
        return IndicatorPair(truth, aligned_with(truth, predicted))
    return IndicatorPair(_compressed(truth), _compressed(predicted))


def aligned_with(truth: Column, other: Column) -> Column:
    """`other`, with its columns in the order of the truth's if both are frames whose headers name the same labels."""
    order = column_order(truth.headers, other.headers, (truth.name, other.name))
    return (
        other
        if order is None or order == sorted(order)
        else replace(other, values=other.values[:, order], headers=None)
    )


def _compressed(column: Column) -> Column:
    from scipy import sparse  # already loaded, since one of the two matrices is its own

    given: Any = column.values
    matrix: Any = sparse.csr_array(given) if isinstance(given, np.ndarray) else given.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return Column(column.name, matrix)


def indicator_marks(column: Column, scores: Column) -> Mask:
    """Which entries are 1, in a dense matrix that goes with `scores`. The rest must be all 0 or all -1."""
    if column.values.shape != scores.values.shape:
        raise ValueError(
            f"{column.name} is an indicator matrix, so {scores.name} must have its shape, {column.values.shape}, "
            f"but has shape {scores.values.shape}. Give a score for each label."
        )
    values = np.ascontiguousarray(column.values)
    if values.dtype == bool:
        return values
    flat, marks = values.ravel(), np.empty(values.size, bool)
    for other in (0, -1) if column.categories is None else ():
        if all(threads.run_blocks(lambda b: mark_positives(flat[b], 1, other, marks[b]), len(flat))):  # noqa: B023
            return marks.reshape(values.shape)
    _refuse_other_values(column)
    raise AssertionError("a kernel refused valid indicators")


def _refuse_other_values(column: Column) -> None:
    values: Any = column.values
    if isinstance(values, np.ndarray):
        column.refuse_missing()
        values = column.decoded().ravel()
    else:
        values.copy().check_format()
        entries = values.tocoo()
        missing = np.zeros(values.shape[0], bool)
        missing[entries.row[entries.data != entries.data]] = True
        replace(column, values=missing, missing=missing).refuse_missing()
        values = entries.data
    others = values[(values != 0) & (values != 1)] if values.dtype.kind in "biuf" else values
    if len(others):
        fix = f"{VOID_ADVICE} If each column has classes of its own, score the columns one by one."
        if looks_continuous(others):
            fix = f"If they are scores, apply a threshold, or check the order of the arguments. {SOFT_ADVICE}"
        raise ValueError(
            f"{column.name} has several columns, so it must be a multilabel indicator matrix of 0 and 1, but it "
            f"holds {listed(others[:3])}. {fix}"
        )
