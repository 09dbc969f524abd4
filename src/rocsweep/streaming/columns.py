"""Which class each column of a stream's scores is for. That may only become clear in a later batch."""

from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Array
from rocsweep.data.column import listed
from rocsweep.data.plan import columns_if_known
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.schema import Schema


class ColumnClasses(NamedTuple):
    classes: Array | None = None
    assumed: bool = False  # rows had to be stored as if these were right, and nothing is reported until that is known

    @property
    def known(self) -> Array | None:
        return None if self.assumed else self.classes

    def merge(self, other: "ColumnClasses") -> "ColumnClasses":
        if self.classes is None or other.classes is None:
            return other if self.classes is None else self
        if self.classes.tolist() != other.classes.tolist():
            raise ValueError(
                f"The columns of y_score must be the same classes throughout, but are {listed(other.classes)} where "
                f"they were {listed(self.classes)}. Make the accumulator with labels=, and keep them in that order."
            )
        return ColumnClasses(self.classes, self.assumed and other.assumed)

    def given(self, schema: Schema, options: ReadOptions) -> "ColumnClasses":
        """With whatever the labels, the headers or the classes so far say of them."""
        settled = self.known is not None and not schema.headers and len(schema.classes.values) <= schema.width
        if settled or schema.width < 2:
            return self
        found = columns_if_known(schema, options, complete=False)
        return self.merge(ColumnClasses(None if found is None else found.copy()))

    def numbered(self, schema: Schema) -> "ColumnClasses":
        """For rows that can wait no longer: the columns are assumed to be 0, 1, 2, ..., if the classes so far fit."""
        found = set(schema.classes.values.tolist())
        if 0 in found and found <= set(range(schema.width)):
            return ColumnClasses(np.arange(schema.width), assumed=True)
        raise ValueError(
            f"y_score has {schema.width:,} columns, but y_true has held only {listed(schema.classes.values)}, and no "
            "more rows can wait for the other classes. Make the accumulator with labels=, the class of each column."
        )
