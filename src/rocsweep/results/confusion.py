"""A confusion matrix that knows its labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rocsweep.arrays import Array
from rocsweep.results.display import MAX_COLUMNS, Result, Table, abridged, cell, key


@dataclass(frozen=True, eq=False, repr=False)
class ConfusionMatrix(Result):
    """A confusion matrix with its labels. `numpy.asarray` gives the matrix.

    Attributes
    ----------
    labels : ndarray
        The classes.
    matrix : ndarray
        At `[i, j]`, the weight of the rows that are truly `labels[i]` and predicted as `labels[j]`.
    """

    labels: Array
    matrix: Array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.matrix, dtype, copy=copy)

    def sections(self) -> list[str | Table]:
        shown = abridged(len(self.labels), MAX_COLUMNS)
        names = ["..." if i is None else key(self.labels[i]) for i in shown]
        rows = [
            [f"actually {name}", *("..." if i is None or j is None else cell(self.matrix[i, j]) for j in shown)]
            for i, name in zip(shown, names, strict=True)
        ]
        return [Table(["", *(f"predicted {name}" for name in names)], rows)]
