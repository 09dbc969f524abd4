"""What a `ConfusionCounter` holds: the counts of each pair of classes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsweep.arrays import Array, Ints
from rocsweep.data.column import Column
from rocsweep.data.factorize import look_up
from rocsweep.data.keys import KeyColumn
from rocsweep.data.plan import Plan, positives_among, resolve
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.schema import LabelSet
from rocsweep.kernels.confusion import FARTHEST
from rocsweep.streaming.counter import CounterState
from rocsweep.streaming.table import require_few_cells
from rocsweep.summaries.axes import Axes
from rocsweep.summaries.confusion_entries import ConfusionEntries
from rocsweep.summaries.summary import Summary


@dataclass
class PairCounts(CounterState):
    """Its table is by true and predicted class. The schema's dtype is "bool" while all the predictions are."""

    classes: LabelSet

    def __post_init__(self) -> None:
        """If the classes are consecutive whole numbers from `low` up, labels can index the table as they are."""
        values, schema, self.low = self.classes.values, self.table.schema, None
        self.places = {label: place for place, label in enumerate(values.tolist())}
        if len(values) and values.dtype.kind in "biuf" and schema.width and schema.groups is None:
            first = int(values[0])
            if abs(first) + len(values) < FARTHEST and (values == np.arange(first, first + len(values))).all():
                self.low = first

    def codes(self, column: Column) -> Ints | None:
        """None if it may have a class that is new."""
        codes, labels = (
            (column.values, column.categories) if column.categories is not None else KeyColumn(column).encoded
        )
        places = [self.places.get(label) for label in labels.tolist()]
        return None if None in places else look_up(np.array(places, np.int64), codes)

    def over(self, classes: LabelSet) -> "PairCounts":
        """With a new table over these classes, whether they are more, fewer or in another order."""
        places, outer = classes.places_of(self.classes.values), self.table.axes.shape
        require_few_cells(outer + 2 * classes.values.shape)

        def moved(cells: Array) -> Array:
            table = np.zeros(outer + (len(classes.values) + 1,) * 2)
            table[..., places[:, None], places] = cells
            return table[..., :-1, :-1].copy()

        return PairCounts(self.table.map(moved), classes)

    def summarized(self, options: ReadOptions) -> tuple[Plan, Summary]:
        """The plan is that of the rows with any weight."""
        (values, order), (schema, sums, _), axes = self.classes, self.table, self.table.axes
        seen: Any = sums.counts.reshape(axes.size, len(values), len(values)).any(axis=0)
        true, guessed = values[seen.any(axis=1)], values[seen.any(axis=0)]
        if schema.width:
            predictions = LabelSet(guessed.astype(bool) if schema.dtype == "bool" else guessed, order)
            schema = replace(schema, classes=LabelSet(true, order), dtype="int64", predictions=predictions)
        plan = resolve(schema, options, "y_pred")
        spec = replace(plan.spec, higher_is_positive=True)
        if plan.is_multiclass:
            assert plan.classes is not None
            matrix = ConfusionEntries.of_matrix(self.over(LabelSet(plan.classes)).table.sums)
            return replace(plan, spec=spec), Summary.of_matrix(
                spec, matrix, Axes.of(label=plan.classes, group=plan.groups)
            )
        entries = ConfusionEntries.of_matrix(sums)
        segments, truth, predicted = entries.coordinates()
        positive, flagged = np.zeros((2, len(values)), bool)
        if schema.width:
            named = plan.positive_predictions
            positive[seen.any(axis=1)] = positives_among(true, plan.pos_label)
            flagged[seen.any(axis=0)] = (
                plan.spec.flagged(guessed) if named is None else [p in named for p in guessed.tolist()]
            )
        cells = entries.sums.regrouped(
            (3 - 2 * flagged[predicted] - positive[truth]) * axes.size + segments, 4 * axes.size
        )
        return replace(plan, spec=spec), Summary.of_confusion(spec, cells.map(lambda flat: flat.reshape(4, -1)), axes)
