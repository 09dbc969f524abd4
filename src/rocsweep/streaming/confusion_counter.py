"""Confusion counts of hard labels, batch by batch."""

from dataclasses import replace
from typing import Any, Unpack, get_args

import numpy as np

from rocsweep.api.evaluate import Metrics
from rocsweep.api.reporting import choose_metrics, make_report
from rocsweep.arrays import Array, Data, Ints, Mask
from rocsweep.data import options
from rocsweep.data.column import listed
from rocsweep.data.containers import read
from rocsweep.data.labels import PosLabel, encode, is_label_set, read_binary_labels
from rocsweep.data.targets import merge_classes, pair_labels, places_of
from rocsweep.kernels.confusion import FARTHEST
from rocsweep.kernels.streams import add_pairs
from rocsweep.problems.arguments import Missing
from rocsweep.problems.problem import HARD_PREDICTIONS, Average
from rocsweep.results.report import Report
from rocsweep.streaming import decisions
from rocsweep.streaming.accumulator import Accumulator, Intervals, State, read_intervals
from rocsweep.streaming.batches import NO_CLASSES, Batch, plain_vector
from rocsweep.streaming.description import Description
from rocsweep.streaming.moments import Moments
from rocsweep.summaries.confusion import require_few_enough


class ConfusionCounter(Accumulator):
    """Counts pairs of true and predicted labels, in memory that depends only on the number of classes.

    Classes are sorted, and may first appear in any batch. `labels` fixes them and their order instead, and a
    batch that holds another is rejected. `pos_label` makes `evaluate` binary.

    >>> counter = ConfusionCounter()
    >>> counter.update(["cat", "dog"], ["cat", "cat"])
    >>> counter.update(["bird"], ["bird"])
    >>> counter.labels.tolist(), counter.matrix.tolist()
    (['bird', 'cat', 'dog'], [[1, 0, 0], [0, 1, 0], [0, 1, 0]])
    """

    def __init__(self, labels: Data = None, *, pos_label: PosLabel = None, missing: Missing = "raise") -> None:
        super().__init__(Description.checked(pos_label, labels=labels, missing=missing))

    def _arguments(self) -> State:
        return {name: getattr(self._description, name) for name in ("labels", "pos_label", "missing")}

    def _clear(self) -> None:
        labels = self._description.labels
        classes = NO_CLASSES if labels is None else encode(read(labels, "labels")).classes
        require_few_enough(len(classes))
        self._keep(classes, Moments.zeros((len(classes), len(classes))))

    def _keep(self, classes: Array, table: Moments) -> None:
        """`classes` are sorted. If they are consecutive whole numbers, labels can index the table as they are."""
        low = None
        if len(classes) and classes.dtype.kind in "biuf" and not table.weighted:
            first, last = int(classes[0]), int(classes[-1])
            low = first if last - first + 1 == len(classes) and -FARTHEST < first <= last < FARTHEST else None
        self._classes, self._table, self._low = classes, table, low
        self._refuses_flags = self._flags_are_unclear(classes)

    def _flags_are_unclear(self, classes: Array) -> bool:
        """Whether True would mean the positive class to `evaluate`, but be counted here as the class 1."""
        return self._description.pos_label is not None and not set(classes[:3].tolist()) <= {0, 1}

    def _with_classes(self, new: Array) -> tuple[Array, Moments, Ints]:
        """The classes and a table with room for the `new` ones, and their places. Nothing is changed."""
        if new.dtype == self._classes.dtype and new.tolist() == self._classes.tolist():
            return self._classes, self._table, np.arange(len(new))
        classes, old_places, places = merge_classes(self._classes, new, ("the earlier labels", "the new ones"))
        if len(classes) == len(self._classes):
            return self._classes, self._table, places
        if self._description.labels is not None:
            raise ValueError(
                f"labels must include every class, but lacks {listed(np.delete(classes, old_places))}. "
                "Add them, or leave labels out to take the classes as they come."
            )
        require_few_enough(len(classes))
        return classes, _spread(self._table, old_places, len(classes)), places

    def _took(self, truth: Array, scores: Array, half: str | None = None) -> bool:
        with self._lock:
            rows, low = len(truth), self._low
            if low is None or not rows or rows != len(scores) or (self._refuses_flags and scores.dtype == bool):
                return False
            if taken := add_pairs(truth, scores, low, self._table.counts):
                self._plain_rows += rows
            return taken

    def update(self, y_true: Data, y_pred: Data, sample_weight: Data = None, *, counts: Data = None) -> None:
        """Add a batch of labels. A batch that is rejected changes nothing."""
        plain = sample_weight is None and counts is None
        if not (plain and self._took(plain_vector(y_true), plain_vector(y_pred))):
            self._add_any(y_true, y_pred, sample_weight, counts, "y_pred")

    def _add(self, batch: Batch) -> None:
        found, truth, predicted = NO_CLASSES, NO_CLASSES, NO_CLASSES
        if len(batch.truth):
            coded = pair_labels(batch.truth, batch.scores).codes()
            truth, predicted = (np.subtract(c, coded.low, dtype=np.int64, casting="unsafe") for c in coded[:2])
            present = np.zeros(len(coded.classes), bool)
            present[truth] = present[predicted] = True
            found, ranks = coded.classes[present], np.cumsum(present) - 1
            truth, predicted = ranks[truth], ranks[predicted]
        weighting = batch.weighting
        if weighting.total_weights is not None and not weighting.total_weights.all():
            kept = np.flatnonzero(weighting.total_weights)
            truth, predicted, weighting = truth[kept], predicted[kept], weighting.take(kept)
        with self._lock:
            totals, (classes, table, places) = self._totals_with(batch), self._with_classes(found)
            if len(truth) and batch.scores.values.dtype == bool and self._flags_are_unclear(classes):
                raise ValueError(
                    f"y_pred must hold predicted classes, but holds booleans beside the classes {listed(classes)}. "
                    "Count flags for pos_label with ScoreAccumulator, or pass y_true as booleans too."
                )
            self._keep(classes, table.with_rows(places[truth] * len(classes) + places[predicted], weighting))
            self._totals = totals

    def _export(self) -> State:
        return {"classes": self._classes, "table": self._table.map(np.copy)._asdict()}

    def _absorb(self, contents: State) -> None:
        theirs = Moments.restored(contents["table"], 2 * contents["classes"].shape)
        classes, table, places = self._with_classes(contents["classes"])
        self._keep(classes, table.plus(_spread(theirs, places, len(classes))))

    def _ordered(self) -> tuple[Array, Moments]:
        """Copies of the classes and the table, in the order that the user sees."""
        with self._lock:
            order = places_of(self._description.labels or self._classes.tolist(), self._classes.tolist())
            return self._classes[order], self._table.map(lambda cells: cells.take(order, 0).take(order, 1))

    @property
    def nbytes(self) -> int:
        return self._table.nbytes + self._classes.nbytes

    @property
    def labels(self) -> Array:
        """The class of each row and column of `matrix`."""
        labels = self._description.labels
        return self._classes.copy() if labels is None else self._classes[places_of(labels, self._classes.tolist())]

    @property
    def matrix(self) -> Array:
        """True classes down and predicted ones across, as a new array: of integers, unless there are weights."""
        return decisions.matrix_of(self._ordered()[1])

    def evaluate(
        self,
        metrics: Metrics = None,
        *,
        pos_label: PosLabel = None,
        average: Average = "macro",
        **intervals: Unpack[Intervals],
    ) -> Report[float]:
        """A report of threshold metrics: binary for two classes or a `pos_label`, and otherwise their `average`."""
        settings = read_intervals(intervals)
        options.one_of("average", average, get_args(Average))
        pos_label = self._description.pos_label if pos_label is None else pos_label
        classes, table = self._ordered()
        true, guessed = table.counts.sum(axis=1) > 0, table.counts.sum(axis=0) > 0
        if self._description.labels is not None:
            true[:] = True
        elif not (used := true | guessed).all():  # the others came only in rows of no weight
            table = table.map(lambda cells: cells[np.ix_(used, used)])
            classes, true, guessed = classes[used], true[used], guessed[used]
        binary = true.sum() <= 2 or pos_label is not None
        flags = binary and _are_flags(set(classes[guessed].tolist()), set(classes[true].tolist()))
        several = len(classes) > 2 and pos_label is None and not flags
        chosen = choose_metrics(metrics, HARD_PREDICTIONS, multiclass=several)
        shown: dict[str, Any] = {"pos_label": pos_label, "dropped": self._totals.dropped}
        if several:
            results = decisions.of_matrix(table, classes, chosen, average, settings)
            shown |= {"labels": classes, "confusion": decisions.confusion_for(table, classes, chosen)}
        else:
            named, positive = true if flags else slice(None), np.zeros(len(classes), bool)
            positive[named] = read_binary_labels(read(classes[named], "y_true with y_pred"), pos_label).mask(
                slice(None)
            )
            _require_clear(classes, positive, guessed, pos_label)
            table = (
                table.gathered(classes == 1 if flags else positive, 2)
                .map(np.transpose)
                .gathered(positive, 2)
                .map(np.transpose)
            )
            results = decisions.of_binary_table(table, chosen, HARD_PREDICTIONS, settings)
        return replace(make_report(*results, HARD_PREDICTIONS, **shown), threshold=None)


def _are_flags(guessed: set[Any], known: set[Any]) -> bool:
    """Whether the predictions are 0 and 1 for the positive class, since they cannot be the `known` classes."""
    return guessed <= {0, 1} and not known <= {0, 1} and not guessed <= known


def _require_clear(classes: Array, positive: Mask, guessed: Mask, pos_label: PosLabel) -> None:
    """While the classes are 0 and 1, predictions could be flags for a positive class that has not come yet."""
    unseen = is_label_set(pos_label) and not Description.checked(pos_label).positives <= {0, 1}
    if unseen and set(classes.tolist()) <= {0, 1} and (positive != (classes == 1))[guessed].any():
        raise ValueError(
            f"y_pred holds {listed(classes[guessed])}, which could be predicted classes or flags for pos_label. "
            "Name all the classes with labels=, or count flags with ScoreAccumulator(threshold=1)."
        )


def _spread(table: Moments, places: Ints, size: int) -> Moments:
    """A square table with its classes moved to `places` among `size` classes."""

    def spread(cells: Array) -> Array:
        wider = np.zeros((size, size))
        wider[np.ix_(places, places)] = cells
        return wider

    return table.map(spread)
