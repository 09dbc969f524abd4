"""Which class each column of a stream's scores is for. That may only become clear in a later batch."""

from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Array
from rocsweep.data.batch import Batch
from rocsweep.data.column import listed
from rocsweep.data.matrix import rows_sum_to_one
from rocsweep.data.plan import columns_if_known
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.schema import Schema
from rocsweep.data.score_spec import dtype_name, outside_unit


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

    def is_familiar(self, batch: Batch, schema: Schema) -> bool:
        """Whether a batch with a matrix is valid and would leave the schema as it is, which is quicker to see."""
        classes, truth, scores = self.known, batch.truth.column, batch.scores
        if classes is None or len(classes) < 3 or classes.dtype.kind != "i" or not len(batch):
            return False
        if batch.by or schema.groups or batch.with_weightless or scores.headers or scores.ordered or schema.ordinal:
            return False
        if (scores.values.shape[1], dtype_name(scores)) != (len(classes), schema.dtype) or truth.categories is not None:
            return False
        if (batch.layout and batch.layout.positions > 1 and not schema.has_positions) or truth.values.dtype.kind != "i":
            return False
        if not (classes.take(truth.values - np.int64(classes[0]), mode="clip") == truth.values).all():
            return False
        if schema.within_unit and outside_unit(scores.values):
            return False
        if schema.normalized:
            return rows_sum_to_one(scores.values)
        scores.refuse_missing()
        return True

    def numbered(self, schema: Schema) -> "ColumnClasses":
        """For rows that can wait no longer: the columns are assumed to be 0, 1, 2, ..., if the classes so far fit."""
        found = set(schema.classes.values.tolist())
        if 0 in found and found <= set(range(schema.width)):
            return ColumnClasses(np.arange(schema.width), assumed=True)
        raise ValueError(
            f"y_score has {schema.width:,} columns, but y_true has held only {listed(schema.classes.values)}, and no "
            "more rows can wait for the other classes. Make the accumulator with labels=, the class of each column."
        )
