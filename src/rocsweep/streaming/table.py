"""The table of a counter. It may be large beside a batch, so it changes in place, and then by one kernel call."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Array, Ints
from rocsweep.data.batch import Batch
from rocsweep.data.schema import LabelSet, Schema
from rocsweep.kernels.streams import add_batch
from rocsweep.streaming.accumulator import Totals
from rocsweep.streaming.rows import group_numbers
from rocsweep.streaming.saved import Saved, restored_schema, restored_sums, saved, saved_schema
from rocsweep.summaries.axes import Axes
from rocsweep.summaries.sums import WeightSums

MAX_CELLS = 1 << 28


class CountTable(NamedTuple):
    schema: Schema
    sums: WeightSums  # by any labels, by any groups, and by the counter's own two axes
    running: Ints  # the fields of `Totals`, where a kernel can add to them

    @classmethod
    def empty(cls, shape: tuple[int, ...]) -> "CountTable":
        return cls(Schema(), WeightSums.zeros(shape), np.zeros(3, np.int64))

    @classmethod
    def restored(cls, contents: Saved, totals: Totals, shape: tuple[int, ...]) -> "CountTable":
        schema = restored_schema(contents["schema"])
        return cls(schema, restored_sums(contents["table"], _axes(schema).shape + shape), np.array(totals, np.int64))

    def saved(self) -> Saved:
        return {"schema": saved_schema(self.schema), "table": saved(self.sums)}

    @property
    def axes(self) -> Axes:
        return _axes(self.schema)

    @property
    def totals(self) -> Totals:
        return Totals(*self.running.tolist())

    def sizes_by_label(self) -> Array:
        return np.asarray(self.sums.counts.reshape(self.axes.labels, -1).sum(axis=1))

    def map(self, function: Callable[[Array], Array]) -> "CountTable":
        """`function` returns new arrays."""
        return CountTable(self.schema, self.sums.map(function), self.running.copy())

    def over(self, schema: Schema) -> "CountTable":
        """A new table, with the labels and the groups of another schema. Its other groups are left out."""
        shape, own = _axes(schema).shape + self.sums.counts.shape[-2:], self.schema.groups
        require_few_cells(shape)

        def moved(cells: Array) -> Array:
            if own is None or schema.groups is None:
                return cells.copy() if self.schema.width else np.zeros(shape)
            table, places = np.zeros(shape), schema.groups.places_of(own.values)
            table[..., places[places < shape[-3]], :, :] = cells[..., places < shape[-3], :, :]
            return table

        return self.map(moved)._replace(schema=schema)

    def selected(self, groups: LabelSet) -> "CountTable":
        table = self.over(replace(self.schema, groups=groups))
        return table._replace(running=np.array(Totals(int(table.sums.counts.sum()))))

    def pooled(self) -> "CountTable":
        if self.schema.groups is None:
            return self
        return self.map(lambda cells: cells.sum(axis=-3))._replace(
            schema=replace(self.schema, groups=None, key_names=None)
        )

    def merge(self, other: "CountTable", schema: Schema) -> "CountTable":
        return CountTable(schema, self.over(schema).sums.merge(other.over(schema).sums), self.running + other.running)

    def with_batch(self, batch: Batch, cells: Ints, schema: Schema) -> "CountTable":
        """`cells` index the last two axes, flattened. Unless something else changes too, this works in place."""
        (weights, counts, _), table = batch.weighting, self if schema is self.schema else self.over(schema)
        if weights is not None and not table.sums.weighted:
            table = table._replace(sums=table.sums.as_weighted()).map(np.copy)
        size = math.prod(table.sums.counts.shape[-2:])
        if schema.groups is not None and len(batch):
            cells += group_numbers(batch.by, schema.groups.values) * np.int64(size)
            size *= len(schema.groups.values)
        if batch.layout is not None and (starts := batch.layout.label_starts) is not None:
            cells += (np.arange(len(starts) - 1) * size).repeat(np.diff(starts))
        flat = None if table.sums.sums is None else table.sums.sums.reshape(3, -1)
        add_batch(cells, weights, counts, table.sums.counts.reshape(-1), flat, tuple(Totals.of(batch)), table.running)  # type: ignore[arg-type]
        return table


def _axes(schema: Schema) -> Axes:
    return Axes.of(label=schema.label_names, group=None if schema.groups is None else schema.groups.values)


def require_few_cells(shape: tuple[int, ...]) -> None:
    if len(shape) > 2 and (cells := math.prod(shape)) > MAX_CELLS:
        raise ValueError(
            f"A counter can have {MAX_CELLS:,} cells over all its labels and groups, but would have {cells:,}. "
            "Use fewer groups, or a ScoreAccumulator with metrics=, which keeps only the cells that it meets."
        )
