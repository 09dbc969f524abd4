"""The table of a counter. It may be large beside a batch, so it changes in place, and then by one kernel call."""

from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Ints
from rocsweep.data.batch import Batch
from rocsweep.kernels.streams import add_batch
from rocsweep.streaming.accumulator import Totals
from rocsweep.summaries.sums import WeightSums


class CountTable(NamedTuple):
    sums: WeightSums
    running: Ints  # the fields of `Totals`, where a kernel can add to them

    @classmethod
    def of(cls, sums: WeightSums, totals: Totals | None = None) -> "CountTable":
        return cls(sums, np.array(totals or Totals(), np.int64))

    @property
    def totals(self) -> Totals:
        return Totals(*self.running.tolist())

    def copy(self) -> "CountTable":
        return CountTable(self.sums.map(np.copy), self.running.copy())

    def merge(self, other: "CountTable") -> "CountTable":
        return CountTable(self.sums.merge(other.sums), self.running + other.running)

    def with_batch(self, batch: Batch, cells: Ints, *, in_place: bool) -> "CountTable":
        """Each row goes to its cell of the flattened table. Pass `in_place` only if nothing else changes with it."""
        weights, counts, _ = batch.weighting
        table = self
        if not in_place or (weights is not None and not self.sums.weighted):
            table = CountTable(self.sums.as_weighted(weights is not None), self.running).copy()
        flat, more = table.sums.sums, (batch.observations, batch.dropped)
        flat = None if flat is None else flat.reshape(3, -1)
        add_batch(cells, weights, counts, table.sums.counts.reshape(-1), flat, more, table.running)
        return table
