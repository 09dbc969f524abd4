"""Rows in score order. Pairing, clusters and resampling need this, since a tally forgets its rows."""

from dataclasses import dataclass

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.cached import cached_property
from rocsweep.data.factorize import look_up
from rocsweep.data.rows import Rows
from rocsweep.kernels.partition import sign_weights
from rocsweep.sorting.keyed import score_order
from rocsweep.sorting.partition import flip_for
from rocsweep.sorting.tally import Tally


@dataclass(frozen=True)
class Ordering:
    """Each array runs from the most positive score to the least."""

    rows: Array  # the number of each row in the input
    scores: Array
    positive: Mask
    weights: Floats | None

    @classmethod
    def of(cls, rows: Rows, higher_is_positive: bool) -> "Ordering":
        positive, scores, weights = rows.whole()
        order, scores = score_order(scores, flip_for(higher_is_positive))
        return cls(order, scores, look_up(positive, order), None if weights is None else look_up(weights, order))

    @cached_property
    def tally(self) -> Tally:
        signed = np.empty(len(self.rows), np.int8 if self.weights is None else np.float64)
        sign_weights(self.positive, self.weights, signed)
        return Tally.collapse(self.scores, signed, np.array([0, len(signed)]))
