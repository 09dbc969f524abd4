"""The checked rows of a binary problem."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Data, Floats, Mask
from rocsweep.data.column import Column, require_same_length, require_vector
from rocsweep.data.containers import read
from rocsweep.data.labels import BinaryLabels, PosLabel, read_binary_labels
from rocsweep.data.numbers import check_total_weight, read_counts, read_numbers, read_weights, total_weight
from rocsweep.kernels.checks import count_nan


class Block(NamedTuple):
    """Some rows with every check done."""

    positive: Mask
    scores: Array
    weights: Floats | None


class Weighting(NamedTuple):
    """How much each row counts. None stands for all ones."""

    weights: Floats | None = None
    counts: Floats | None = None
    total_weights: Floats | None = None  # their product

    def take(self, rows: Array | slice) -> "Weighting":
        return Weighting(*(None if values is None else values[rows] for values in self))


UNWEIGHTED = Weighting()


@dataclass(slots=True)
class Rows:
    """Labels, scores and weights.

    Labels and NaN scores are checked by `block`, while the rows are in the cache anyway. So whatever
    computes a result must take every row through `block` or `whole`.
    """

    labels: BinaryLabels
    source: Column
    scores: Array  # `source.values`, with booleans as bytes
    weighting: Weighting

    def __len__(self) -> int:
        return len(self.scores)

    def block(self, block: slice, *, finds_nan: bool = False) -> Block:
        """A caller that `finds_nan` in its own pass over the scores calls `source.raise_missing` itself."""
        positive, scores, weights = self.labels.mask(block), self.scores[block], self.weighting.total_weights
        if not finds_nan and scores.dtype.kind == "f" and count_nan(scores):
            self.source.raise_missing()
        return Block(positive, scores, None if weights is None else weights[block])

    def take(self, rows: Array | slice) -> "Rows":
        return rows_of(self.labels.take(rows), self.source.take(rows), self.weighting.take(rows))

    def whole(self) -> Block:
        marks = threads.run_blocks(lambda block: self.block(block).positive, len(self))
        return Block(marks[0] if len(marks) == 1 else np.concatenate(marks), self.scores, self.weighting.total_weights)


def read_weighting(
    like: Column, sample_weight: Data | None, counts: Data | None, *, allow_empty: bool = False
) -> Weighting:
    """The weights and counts for the rows of `like`."""
    if sample_weight is None and counts is None:
        return UNWEIGHTED
    weights, repeats = (
        read_weights(sample_weight, allow_empty=allow_empty),
        read_counts(counts, allow_empty=allow_empty),
    )
    require_same_length(like, weights, repeats, allow_empty=allow_empty)
    if weights is None or repeats is None:
        given = [None if column is None else column.values for column in (weights, repeats)]
        return Weighting(given[0], given[1], given[weights is None])
    products = weights.values * repeats.values
    check_total_weight(total := total_weight(products), "sample_weight times counts")
    if total == 0 and not allow_empty:
        raise ValueError("sample_weight times counts must be above zero in some row, as zero removes the row.")
    return Weighting(weights.values, repeats.values, products)


def rows_of(labels: BinaryLabels, scores: Column, weighting: Weighting = UNWEIGHTED) -> Rows:
    values = scores.values
    return Rows(labels, scores, values.view(np.uint8) if values.dtype == bool else values, weighting)


def marked_rows(positive: Mask, scores: Column, weighting: Weighting = UNWEIGHTED) -> Rows:
    """Rows whose positives are already known, such as one class against the rest."""
    return rows_of(BinaryLabels(Column("y_true", positive), None, True, False), scores, weighting)


def read_rows(
    y_true: Data,
    y_score: Data,
    pos_label: PosLabel = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    *,
    score_name: str = "y_score",
    against_rest: bool = False,
    allow_empty: bool = False,
) -> Rows:
    truth, scores = read(y_true, "y_true"), read_numbers(y_score, score_name)
    require_vector(scores, "Pass the positive class's column. Those of predict_proba follow the model's classes_.")
    require_same_length(truth, scores, allow_empty=allow_empty)
    weighting = read_weighting(truth, sample_weight, counts, allow_empty=allow_empty)
    return rows_of(read_binary_labels(truth, pos_label, against_rest=against_rest), scores, weighting)
