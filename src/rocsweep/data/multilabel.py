"""Rows with a yes or no for each of several labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rocsweep.arrays import Array, Ints, Mask
from rocsweep.cached import cached_property
from rocsweep.data.dataset import Dataset, SampleView, View, spans_parts
from rocsweep.data.factorize import factorize_numbers
from rocsweep.data.labels import Encoded
from rocsweep.data.rows import Rows, Weighting, marked_rows


@dataclass(frozen=True, eq=False, kw_only=True)
class MultilabelDataset(Dataset):
    """Its rows are the cells, so that each label can lack some, and each cell have a weight or a key of its own."""

    rows: Rows
    label_rows: Sequence[slice | Ints]
    positions: Array | None  # the cells of one row of the input have the same number

    def __len__(self) -> int:
        return len(self.rows)

    def members(self, view: View, column: int) -> slice | Ints:
        if isinstance(view, SampleView):
            return self.first_cells
        return self.label_rows[column] if view == "classes" else slice(None)

    @cached_property
    def by_position(self) -> Encoded:
        assert self.positions is not None
        return Encoded(*factorize_numbers(self.positions))

    @cached_property
    def first_cells(self) -> Ints:
        """One cell of each position. It stands for them all in an average over the positions."""
        codes, cells = self.by_position.codes, np.empty(len(self.by_position.classes), np.int64)
        cells[codes] = np.arange(len(self))
        keys = {"sample_weight or counts": self.weighting.total_weights, "by": self.groups and self.groups.codes}
        for name, values in keys.items():
            if values is not None and (values[cells][codes] != values).any():
                raise ValueError(f'With average="samples", {name} must be the same for all the labels of a row.')
        return cells

    def columns(self, view: View = "classes") -> list[Rows]:
        return self._labels if view == "classes" else [self.rows]

    @cached_property
    def positive(self) -> Mask:
        return self.rows.whole().positive

    @cached_property
    def _labels(self) -> list[Rows]:
        return [self.rows.take(own) for own in self.label_rows]

    @cached_property
    def clusters_span_groups(self) -> bool:
        can_tell = self.groups is not None and self.positions is not None
        return spans_parts(self.clusters or (self.by_position if can_tell else None), self.groups)

    @property
    def sizes(self) -> Ints:
        return np.max([self.column(k).sizes for k in range(len(self.classes))], axis=0)  # type: ignore[no-any-return]

    def as_sampled(self) -> Self:
        return self if self.clusters is not None else replace(self, clusters=self.by_position)

    def class_codes(self) -> Array:
        return self.positive.view(np.uint8)

    def is_positive(self, column: int) -> Mask:
        return self.positive[self.label_rows[column]]

    def is_predicted_positive(self, column: int) -> Mask:
        return self.spec.flagged(self._labels[column].scores)

    def _with_rows(self, rows: Array, weighting: Weighting) -> Self:
        labels = self._label_codes[rows]
        members = np.split(
            np.argsort(labels, kind="stable"), np.bincount(labels, None, len(self.classes)).cumsum()[:-1]
        )
        taken = marked_rows(self.positive[rows], self.rows.source.take(rows), weighting)
        positions = None if self.positions is None else self.positions[rows]
        return replace(self, rows=taken, weighting=weighting, label_rows=members, positions=positions)

    @cached_property
    def _label_codes(self) -> Array:
        codes = np.empty(len(self), np.int32)
        for label, own in enumerate(self.label_rows):
            codes[own] = label
        return codes
