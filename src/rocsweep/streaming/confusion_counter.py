"""Confusion counts of hard labels, batch by batch."""

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from rocsweep.api.reporting import make_report
from rocsweep.arrays import Array, Data, Ints
from rocsweep.data.batch import Batch, Missing
from rocsweep.data.column import listed
from rocsweep.data.containers import read
from rocsweep.data.factorize import look_up
from rocsweep.data.keys import KeyColumn
from rocsweep.data.labels import PosLabel
from rocsweep.data.plan import Plan, positives_among, resolve
from rocsweep.data.read_options import Average, ReadOptions
from rocsweep.data.schema import LabelSet, Schema
from rocsweep.data.targets import refuse_continuous
from rocsweep.kernels.confusion import FARTHEST
from rocsweep.kernels.streams import add_pairs
from rocsweep.metrics.selection import MetricsLike
from rocsweep.results.report import Report
from rocsweep.streaming.accumulator import Accumulator, Intervals, Totals, read_intervals
from rocsweep.streaming.batches import plain_vector
from rocsweep.streaming.engine import StreamEngine
from rocsweep.streaming.saved import Saved, restored_labels, restored_sums, saved
from rocsweep.streaming.table import CountTable
from rocsweep.summaries.axes import Axes
from rocsweep.summaries.confusion import require_few_enough
from rocsweep.summaries.confusion_entries import ConfusionEntries
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import WeightSums


@dataclass
class _PairCounts:
    classes: LabelSet
    table: CountTable  # by true and predicted class
    only_booleans: bool = True  # among the predictions, which then say whether a row is positive

    def __post_init__(self) -> None:
        """If the classes are consecutive whole numbers from `low` up, labels can index the table as they are."""
        values, self.low = self.classes.values, None
        self.places = {label: place for place, label in enumerate(values.tolist())}
        if len(values) and values.dtype.kind in "biuf" and not self.table.sums.weighted:
            first = int(values[0])
            if abs(first) + len(values) < FARTHEST and (values == np.arange(first, first + len(values))).all():
                self.low = first

    def codes(self, keys: KeyColumn) -> Ints:
        codes, labels = keys.encoded
        return look_up(np.array([self.places[label] for label in labels.tolist()], np.int64), codes)

    def over(self, classes: LabelSet) -> CountTable:
        """A new table over these classes, whether they are more, fewer or in another order."""
        places = classes.places_of(self.classes.values)

        def moved(cells: Array) -> Array:
            table = np.zeros((len(classes.values) + 1,) * 2)
            table[np.ix_(places, places)] = cells
            return table[:-1, :-1].copy()

        return CountTable(self.table.sums.map(moved), self.table.running.copy())


class ConfusionCounter(Accumulator[_PairCounts]):
    """Count pairs of true and predicted labels, in memory that depends only on the number of classes.

    Parameters
    ----------
    labels : array-like, optional
        The classes and their order. A batch that holds another is then rejected. By default classes may first appear
        in any batch, and are sorted, or keep the order that their categories declare.
    pos_label : label or set of labels, optional
        The positive class, which makes `evaluate` binary.
    missing : {"raise", "drop"}, default "raise"
        Whether a row with a missing value rejects its batch, or is left out and counted.

    Examples
    --------
    >>> counter = ConfusionCounter()
    >>> counter.update(["cat", "dog"], ["cat", "cat"])
    >>> counter.update(["bird"], ["bird"])
    >>> counter.labels.tolist(), counter.matrix.tolist()
    (['bird', 'cat', 'dog'], [[1, 0, 0], [0, 1, 0], [0, 1, 0]])
    """

    _OPTIONS, _SCORES = ("labels", "pos_label", "missing"), "y_pred"

    def __init__(self, labels: Data | None = None, *, pos_label: PosLabel = None, missing: Missing = "raise") -> None:
        super().__init__(ReadOptions.checked(pos_label=pos_label, labels=labels, missing=missing, score_type="label"))

    def _empty(self) -> _PairCounts:
        labels = self._options.labels
        classes = LabelSet() if labels is None else LabelSet.of(KeyColumn(read(labels, "labels")))
        require_few_enough(len(classes.values))
        return _PairCounts(classes, CountTable.of(WeightSums.zeros(2 * classes.values.shape)))

    def update(
        self, y_true: Data, y_pred: Data, sample_weight: Data | None = None, *, counts: Data | None = None
    ) -> None:
        """Add a batch, which may be empty. If it is rejected, nothing changes.

        Parameters
        ----------
        y_true : array-like of shape (n,)
            The true classes.
        y_pred : array-like of shape (n,)
            The predicted classes.
        sample_weight : array-like of shape (n,), optional
            The weight of each observation.
        counts : array-like of shape (n,), optional
            How many observations each row stands for.
        """
        plain = sample_weight is None and counts is None
        if not (plain and self._took(plain_vector(y_true), plain_vector(y_pred))):
            self._update(y_true, y_pred, sample_weight, counts)

    def _took(self, truth: Array, scores: Array, half: str | None = None) -> bool:
        if not 0 < len(truth) == len(scores) or self._lock._is_owned():
            return False
        with self._lock:
            state = self._state
            if state.low is None or (state.only_booleans and scores.dtype != bool):
                return False
            sums, running = state.table
            return add_pairs(truth, scores, state.low, sums.counts, running)

    def _classes_with(self, new: LabelSet) -> LabelSet:
        """The very same object if they bring nothing new."""
        known = self._state.classes
        classes = known.merge(new, ("the earlier labels", "the new ones"))
        if len(classes.values) == len(known.values) and classes.order is known.order:
            return known
        if self._options.labels is not None and len(classes.values) > len(known.values):
            lacking = classes.values[known.places_of(classes.values) == len(known.values)]
            raise ValueError(
                f"labels must include every class, but lacks {listed(lacking)}. "
                "Add them, or leave labels out to take the classes as they come."
            )
        require_few_enough(len(classes.values))
        return classes

    def _with_batch(self, batch: Batch) -> _PairCounts:
        state, predicted = self._state, KeyColumn(batch.scores)
        every = batch.scores_with_weightless
        both = batch.with_weightless or batch.truth, predicted if every is None else KeyColumn(every)
        classes, known = state.classes, state.places.keys()
        if not len(both[0].column):
            return replace(state, table=state.table.with_batch(batch, np.empty(0, np.int64), in_place=True))
        if any(keys.column.ordered or not known >= set(keys.encoded.classes.tolist()) for keys in both):
            for keys in both:
                refuse_continuous(keys.column, keys.encoded.classes)
            classes = self._classes_with(LabelSet.of(both[0]).merge(LabelSet.of(both[1]), ("y_true", "y_pred")))
        booleans = state.only_booleans and (predicted.encoded.classes.dtype == bool or not len(batch))
        if classes is not state.classes or booleans != state.only_booleans:
            state = _PairCounts(classes, state.over(classes), booleans)
        cells = state.codes(batch.truth) * len(classes.values) + state.codes(predicted)
        table = state.table.with_batch(batch, cells, in_place=True)
        return state if table is state.table else replace(state, table=table)

    def _with_contents(self, contents: Saved, totals: Totals) -> _PairCounts:
        state, labels = self._state, restored_labels(contents["classes"])
        other = _PairCounts(labels, CountTable.of(restored_sums(contents["table"], 2 * labels.values.shape), totals))
        classes = self._classes_with(labels)
        booleans = state.only_booleans and contents["only_booleans"]
        return _PairCounts(classes, state.over(classes).merge(other.over(classes)), booleans)

    def _snapshot(self) -> _PairCounts:
        with self._lock:
            return replace(self._state, table=self._state.table.copy())

    def _contents(self, state: _PairCounts) -> tuple[Saved, Totals]:
        parts = {"classes": saved(state.classes), "table": saved(state.table.sums)}
        return parts | {"only_booleans": state.only_booleans}, state.table.totals

    @property
    def _totals(self) -> Totals:
        return self._state.table.totals

    @property
    def nbytes(self) -> int:
        """The size of the arrays that it holds."""
        return self._state.table.sums.nbytes + self._state.classes.values.nbytes

    @property
    def labels(self) -> Array:
        """The class of each row and column of `matrix`."""
        return (self._state.classes.values if self._options.labels is None else self._options.labels).copy()

    @property
    def matrix(self) -> Array:
        """True classes down and predicted ones across, as a new array: of integers, unless there are weights."""
        with self._lock:
            sums = self._state.over(LabelSet(self.labels)).sums
        return sums.weights if sums.weighted else sums.counts.astype(np.int64)

    def evaluate(
        self,
        metrics: MetricsLike = None,
        *,
        pos_label: PosLabel = None,
        average: Average = "macro",
        **intervals: Unpack[Intervals],
    ) -> Report[float]:
        """Report threshold metrics of all the batches so far.

        Parameters
        ----------
        metrics : str, Metric or a list of them, optional
            By default, the usual ones that hard predictions support.
        pos_label : label or set of labels, optional
            The positive class, in place of the counter's own. With one, or with two classes, the report is binary.
        average : {"macro", "weighted", "micro"}, default "macro"
            How the values of three classes or more are averaged.
        **intervals
            `confidence_level`, `method`, `n_resamples`, `stratified`, `rng` and `progress`, as in `rocsweep.evaluate`.

        Returns
        -------
        Report
            What `rocsweep.evaluate` gives for all the rows with ``score_type="label"``.
        """
        settings, state = read_intervals(intervals), self._snapshot()
        given = ReadOptions.checked(
            pos_label=self._options.pos_label if pos_label is None else pos_label, average=average
        )
        plan = resolve(_schema_of(state), replace(self._options, pos_label=given.pos_label, average=average), "y_pred")
        summary = _summary_of(state, plan)
        engine = StreamEngine(replace(plan, spec=summary.spec), {"classes": summary}, state.table.totals.dropped)
        return replace(make_report(engine, metrics, settings), threshold=None)


def _schema_of(state: _PairCounts) -> Schema:
    """That of the rows with any weight."""
    (values, order), counts = state.classes, state.table.sums.counts
    if not counts.any():
        return Schema()
    guessed = values[counts.any(axis=0)].astype(bool if state.only_booleans else values.dtype)
    return Schema(1, LabelSet(values[counts.any(axis=1)], order), "int64", predictions=LabelSet(guessed, order))


def _summary_of(state: _PairCounts, plan: Plan) -> Summary:
    spec = replace(plan.spec, higher_is_positive=True)
    if plan.classes is not None:
        matrix = ConfusionEntries.of_matrix(state.over(LabelSet(plan.classes)).sums)
        return Summary.of_matrix(spec, matrix, Axes.of(label=plan.classes))
    entries = ConfusionEntries.of_matrix(state.table.sums)
    truth, predicted = (state.classes.values[places] for places in entries.coordinates()[1:])
    positive = flagged = np.empty(0, bool)
    if len(truth):
        positive = positives_among(truth, plan.pos_label)
        named = plan.positive_predictions
        flagged = plan.spec.flagged(predicted) if named is None else np.array([p in named for p in predicted.tolist()])
    return Summary.of_confusion(spec, entries.sums.regrouped(3 - 2 * flagged - positive, 4).map(lambda c: c[:, None]))
