"""Rows in score order. Pairing, clusters and resampling need this, since a tally forgets its rows."""

from dataclasses import dataclass

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.cached import cached_property
from rocsweep.inputs.factorize import look_up
from rocsweep.inputs.rows import Rows
from rocsweep.kernels.partition import sign_masses
from rocsweep.summaries.carrying import score_order
from rocsweep.summaries.cutting import flip_for
from rocsweep.summaries.tally import Tally


@dataclass(frozen=True)
class Ordering:
    """Each array runs from the most positive score to the least."""

    rows: Array  # the number of each row in the input
    scores: Array
    positive: Mask
    masses: Floats | None

    @classmethod
    def of(cls, rows: Rows, higher_is_positive: bool) -> "Ordering":
        positive, scores, masses = rows.whole()
        order, scores = score_order(scores, flip_for(higher_is_positive))
        return cls(order, scores, look_up(positive, order), None if masses is None else look_up(masses, order))

    @cached_property
    def tally(self) -> Tally:
        signed = np.empty(len(self.rows), np.int8 if self.masses is None else np.float64)
        sign_masses(self.positive, self.masses, signed)
        return Tally.collapse(self.scores, signed, np.array([0, len(signed)]))
