"""Rows placed among a rare class's scores, which is all the order that AUC and average precision need."""

from dataclasses import dataclass

import numpy as np

from rocsweep.arrays import Array, Ints
from rocsweep.data.factorize import look_up
from rocsweep.data.rows import Rows
from rocsweep.kernels.influence import place_among
from rocsweep.sorting.tally import Tally


@dataclass(frozen=True)
class CondensedOrdering:
    """In place of an `Ordering`, with no sort of the negatives: those between two positives share an entry."""

    tally: Tally  # its scores only number the entries
    places: Array  # of each row, in a table by gap or tie and then by class
    entries: Ints  # the table's line for each entry of the tally

    @classmethod
    def of(cls, rows: Rows, higher_is_positive: bool) -> "CondensedOrdering":
        positive, scores, weights = rows.whole()
        distinct = np.unique(scores[positive])
        places, table = (
            np.empty(len(scores), np.min_scalar_type(4 * len(distinct) + 1)),
            np.zeros((2 * len(distinct) + 1, 2)),
        )
        place_among(scores, positive, weights, distinct, places, table.reshape(-1))
        entries = np.flatnonzero(table.any(axis=1))[:: -1 if higher_is_positive else 1]
        return cls(Tally.single(entries, table[entries, 1], table[entries, 0]), places, entries)

    def by_row(self, by_entry: Array) -> Array:
        """A value for each class and entry, as one for each row of the input."""
        table = np.zeros((self.entries.max() + 1, 2), by_entry.dtype)
        table[self.entries] = by_entry.T
        return look_up(table.reshape(-1), self.places)
