"""The confusion matrices of several classes, as their cells that are not empty."""

import math
from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.data.column import Column
from rocsweep.data.factorize import factorize_numbers
from rocsweep.data.rows import Weighting
from rocsweep.data.targets import LabelPair
from rocsweep.summaries.confusion import count_among
from rocsweep.summaries.sums import WeightSums, added_at


class ConfusionEntries(NamedTuple):
    """One matrix for each segment of a summary's axes other than the labels."""

    classes: int
    segments: int
    cells: Ints  # ascending: (segment * classes + true class) * classes + predicted class
    sums: WeightSums

    @classmethod
    def of_rows(
        cls, classes: int, segments: int, truth: Array, predicted: Array, codes: Array | None, weighting: Weighting
    ) -> "ConfusionEntries":
        if codes is None and weighting.weights is None and classes * classes <= len(truth) + 1024:
            pair = LabelPair(Column("y_true", truth), Column("y_score", predicted), weighting.counts)
            return cls.of_matrix(WeightSums(count_among(pair, list(range(classes)))[:-1, :-1]))
        cells = truth.astype(np.int64) if codes is None else codes.astype(np.int64) * classes + truth.astype(np.int64)
        places, present = factorize_numbers(cells * classes + predicted.astype(np.int64, copy=False))
        return cls(classes, segments, present, WeightSums.zeros(present.shape).with_rows(places, weighting))

    @classmethod
    def of_matrix(cls, matrix: WeightSums) -> "ConfusionEntries":
        """From dense matrices on the last two axes, with the true classes down."""
        cells = np.flatnonzero(matrix.counts)
        classes, segments = matrix.counts.shape[-1], math.prod(matrix.counts.shape[:-2])
        return cls(classes, segments, cells, matrix.map(lambda table: table.ravel()[cells].astype(np.float64)))

    def coordinates(self) -> tuple[Ints, Ints, Ints]:
        """Each entry's segment, true class and predicted class."""
        rest, predicted = np.divmod(self.cells, self.classes)
        return *np.divmod(rest, self.classes), predicted

    def dense(self) -> WeightSums:
        """By segment, true class and predicted class."""
        shape = self.segments, self.classes, self.classes
        return self.sums.regrouped(self.cells, int(np.prod(shape))).map(lambda table: table.reshape(shape))

    def regrouped(self, places: Ints, size: int) -> "ConfusionEntries":
        """With the segments joined at their `places` among `size`. A negative place leaves one out."""
        segments, within = np.divmod(self.cells, self.classes**2)
        kept = np.flatnonzero(places[segments] >= 0)
        cells = places[segments[kept]] * self.classes**2 + within[kept]
        return self._of_cells(size, cells, self.sums.map(lambda values: values[kept]))

    def merge(self, other: "ConfusionEntries") -> "ConfusionEntries":
        cells = np.concatenate([self.cells, other.cells])
        return self._of_cells(self.segments, cells, WeightSums.concatenate([self.sums, other.sums]))

    def _of_cells(self, segments: int, cells: Ints, sums: WeightSums) -> "ConfusionEntries":
        present, places = np.unique(cells, return_inverse=True)
        return ConfusionEntries(self.classes, segments, present, sums.regrouped(places, len(present)))

    def against_rest(self) -> WeightSums:
        """The tp, fp, fn and tn of each class in each segment, with the classes outermost."""
        (segment, truth, predicted), count = self.coordinates(), self.segments
        size, right = self.classes * count, truth == predicted
        true, guessed = truth * count + segment, predicted * count + segment
        places = np.where(right, true, -1), np.where(right, -1, guessed), np.where(right, -1, true)

        def cells_of(values: Floats) -> Floats:
            tp, fp, fn = (added_at(values, own, size) for own in places)
            involved = (tp + fp + fn).reshape(self.classes, count)
            tn = added_at(values, segment, count) - involved
            # Subtraction would lose a light remainder. Only two classes can hold over two thirds of the rows.
            for largest in np.argpartition(np.abs(involved), -2, axis=0)[-2:]:
                own = largest[segment]
                others = np.where((truth != own) & (predicted != own), segment, -1)
                tn[largest, np.arange(count)] = added_at(values, others, count)
            return np.array([tp, fp, fn, tn.ravel()])

        return self.sums.map(cells_of)
