"""Confusion counts of hard labels, batch by batch."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from rocsweep.api.inputs import Keys
from rocsweep.api.reporting import make_report
from rocsweep.arrays import Array, Data
from rocsweep.data.batch import Batch
from rocsweep.data.column import listed
from rocsweep.data.containers import read
from rocsweep.data.keys import KeyColumn
from rocsweep.data.labels import PosLabel
from rocsweep.data.options import flag
from rocsweep.data.read_options import Average, Missing, ReadOptions, Undefined
from rocsweep.data.schema import LabelSet, Schema
from rocsweep.data.shapes import Task
from rocsweep.data.targets import refuse_continuous
from rocsweep.kernels.streams import add_pairs, add_pairs_by_label
from rocsweep.metrics.selection import MetricsLike
from rocsweep.results.report import Report
from rocsweep.streaming.accumulator import Totals
from rocsweep.streaming.batches import fits_schema, merged_schema, plain_array, void_label
from rocsweep.streaming.counter import Counter
from rocsweep.streaming.engine import StreamEngine
from rocsweep.streaming.intervals import Intervals, read_intervals
from rocsweep.streaming.pair_counts import PairCounts
from rocsweep.streaming.rows import group_numbers
from rocsweep.streaming.saved import Saved, restored_labels, saved
from rocsweep.streaming.store import Store
from rocsweep.streaming.table import CountTable
from rocsweep.summaries.confusion import require_few_enough


class ConfusionCounter(Counter[PairCounts]):
    """Count pairs of true and predicted labels, in memory that depends only on the number of classes.

    Parameters
    ----------
    labels : array-like, optional
        The classes and their order. A batch that holds another is then rejected. By default classes may first appear
        in any batch, and are sorted, or keep the order that their categories declare. In multilabel data, the
        names of the labels.
    task : {"binary", "multiclass", "multilabel"}, optional
        What the axes of a batch are, as in `rocsweep.evaluate`. It may be left out when the truth is a vector.
    ignore_label : label or set of labels, optional
        Elements with this truth are left out, and counted in the report's `ignored`.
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

    def __init__(
        self,
        labels: Data | None = None,
        *,
        task: Task | None = None,
        ignore_label: PosLabel = None,
        pos_label: PosLabel = None,
        missing: Missing = "raise",
    ) -> None:
        reading: Saved = {"task": task, "ignore_label": ignore_label, "pos_label": pos_label, "missing": missing}
        options = ReadOptions.checked(**reading, labels=labels, score_type="label")
        self._classes = None if task == "multilabel" else options.labels
        self._void, self._is_binary = void_label(options), task in ("binary", "multilabel")
        super().__init__(options)

    def _empty(self) -> PairCounts:
        classes = LabelSet() if self._classes is None else LabelSet.of(KeyColumn(read(self._classes, "labels")))
        require_few_enough(len(classes.values))
        return PairCounts(CountTable.empty(2 * classes.values.shape), classes)

    def update(
        self,
        y_true: Data,
        y_pred: Data,
        sample_weight: Data | None = None,
        *,
        counts: Data | None = None,
        by: Keys | None = None,
    ) -> None:
        """Add a batch, which may be empty. If it is rejected, nothing changes.

        Parameters
        ----------
        y_true : array-like of shape (n,), or as `task` says
            The true classes.
        y_pred : array-like of the same shape
            The predicted classes.
        sample_weight : array-like of shape (n,), optional
            The weight of each observation.
        counts : array-like of shape (n,), optional
            How many observations each row stands for.
        by : array-like, or a mapping or data frame of them, optional
            The group of each row; several keys are crossed. Give it with every batch or with none.
        """
        if counts is None and by is None:
            weights = None if sample_weight is None else plain_array(sample_weight)
            if self._took(plain_array(y_true), plain_array(y_pred), weights):
                return
        self._update((y_true, y_pred, sample_weight, counts), by)

    def _took(self, truth: Array, scores: Array, more: Array | None = None, half: str | None = None) -> bool:
        """`more` is the weights."""
        if truth.shape != scores.shape or not truth.size or self._lock._is_owned():
            return False
        with self._lock:
            low, (schema, (counts, sums), running) = self._state.low, self._state.table
            if low is None or (schema.dtype == "bool" and scores.dtype != bool):
                return False
            # A task of two classes checks each new true class, and a kernel knows one label to ignore.
            if (self._is_binary and len(counts.T) > 2) or len(self._options.ignore_label) > (self._void is not None):
                return False
            if counts.ndim == 2 and truth.ndim == 1 and more is None and sums is None and self._void is None:
                return add_pairs(truth, scores, low, counts, running)
            if not fits_schema(truth.shape, schema) or (
                more is not None and (sums is None or more.shape != truth.shape)
            ):
                return False
            given = truth.ravel(), scores.ravel(), None if more is None else more.ravel(), low, self._void
            flat = None if sums is None else sums.reshape(3, -1)
            return add_pairs_by_label(*given, counts.reshape(-1, *counts.shape[-2:]), flat, running)

    def _classes_with(self, new: LabelSet) -> LabelSet:
        """The very same object if they bring nothing new."""
        known = self._state.classes
        classes = known.merge(new, ("the earlier labels", "the new ones"))
        if len(classes.values) == len(known.values) and classes.order is known.order:
            return known
        if self._classes is not None and len(classes.values) > len(known.values):
            lacking = classes.values[known.places_of(classes.values) == len(known.values)]
            raise ValueError(
                f"labels must include every class, but lacks {listed(lacking)}. "
                "Add them, or leave labels out to take the classes as they come."
            )
        require_few_enough(len(classes.values))
        return classes

    def _with_batch(self, batch: Batch, plain: Any) -> PairCounts:
        state, schema = self._state, self._state.table.schema
        columns = (batch.with_weightless or batch.truth).column, batch.scores_with_weightless or batch.scores
        codes = [state.codes(column) if len(column) and not column.ordered else None for column in columns]
        if len(columns[0]) and (codes[0] is None or codes[1] is None):
            found = [LabelSet.of(KeyColumn(column)) for column in columns]
            for column, own in zip(columns, found, strict=True):
                refuse_continuous(column, own.values)
            classes = self._classes_with(found[0].merge(found[1], ("y_true", "y_pred")))
            state = state if classes is state.classes else state.over(classes)
        if state is not self._state or batch.with_weightless or codes[0] is None or codes[1] is None:
            codes = [group_numbers(KeyColumn(one), state.classes.values) for one in (batch.truth.column, batch.scores)]
        dtype = "bool" if batch.scores.values.dtype == bool and batch.scores.categories is None else "int64"
        if len(batch) and (batch.by or batch.layout or schema.groups or not schema.width or dtype != schema.dtype):
            truth = LabelSet.of(batch.truth) if self._is_binary else LabelSet()
            more = Schema(1, truth, dtype, groups=LabelSet.of(batch.by) if batch.by else None).with_axes_of(batch)
            schema = merged_schema(schema, more, self._options)
        cells = codes[0] * np.int64(len(state.classes.values)) + codes[1]  # type: ignore[operator]
        table = state.table.with_batch(batch, cells, schema)
        return state if table is state.table else replace(state, table=table)

    def _with_contents(self, contents: Saved, totals: Totals) -> PairCounts:
        labels = restored_labels(contents["classes"])
        classes, other = self._classes_with(labels), CountTable.restored(contents, totals, 2 * labels.values.shape)
        mine, theirs = self._state.over(classes).table, PairCounts(other, labels).over(classes).table
        return PairCounts(mine.merge(theirs, merged_schema(mine.schema, theirs.schema, self._options)), classes)

    def _contents(self, state: PairCounts) -> tuple[Saved, Totals]:
        return state.table.saved() | {"classes": saved(state.classes)}, state.table.totals

    @property
    def nbytes(self) -> int:
        """The size of the arrays that it holds."""
        return self._state.table.sums.nbytes + self._state.classes.values.nbytes

    @property
    def labels(self) -> Array:
        """The class of each row and column of `matrix`. In multilabel data, the names of the labels."""
        found = self._options.labels, self._state.table.schema.label_names, self._state.classes.values
        return next(labels for labels in found if labels is not None).copy()

    @property
    def matrix(self) -> Array:
        """True classes down and predicted ones across, as a new array: of integers, unless there are weights.

        Any groups are a first axis. Multilabel data has a 2 x 2 matrix for each label, with the negatives first.
        """
        state = self._snapshot()
        if self._options.task != "multilabel":
            sums = state.over(LabelSet(self.labels)).table.sums
        elif not state.table.schema.width:
            return np.zeros((len(self.labels), 2, 2), np.int64)
        else:
            summary, shape = state.summarized(self._options)[1], state.table.axes.shape
            assert summary.confusion is not None
            sums = summary.confusion.map(lambda cells: cells[[3, 1, 2, 0]].T.reshape(*shape, 2, 2).swapaxes(0, -3))
        return sums.weights if sums.weighted else sums.counts.astype(np.int64)

    def evaluate(
        self,
        metrics: MetricsLike = None,
        *,
        pos_label: PosLabel = None,
        average: Average = "macro",
        undefined: Undefined = "nan",
        pooled: bool = False,
        **intervals: Unpack[Intervals],
    ) -> Report[Any]:
        """Report threshold metrics of all the batches so far.

        Parameters
        ----------
        metrics : str, Metric or a list of them, optional
            By default, the usual ones that hard predictions support.
        pos_label : label or set of labels, optional
            The positive class, in place of the counter's own. With one, or with two classes, the report is binary.
        average : {"macro", "weighted", "micro"}, default "macro"
            How the values of several classes or labels are averaged.
        undefined : {"nan", "skip"}, default "nan"
            Whether a class or label with no value makes an average NaN, or is left out of it.
        pooled : bool, default False
            Whether to report all the groups together, rather than each.
        **intervals
            `confidence_level`, `method`, `n_resamples`, `stratified`, `rng` and `progress`, as in `rocsweep.evaluate`.

        Returns
        -------
        Report
            What `rocsweep.evaluate` gives for all the rows with ``score_type="label"``.
        """
        settings, state, own = read_intervals(intervals), self._snapshot(), self._options
        pos_label = own.pos_label if pos_label is None else pos_label
        given = ReadOptions.checked(pos_label=pos_label, average=average, undefined=undefined, task=own.task)
        state = replace(state, table=state.table.pooled()) if flag("pooled", pooled) else state
        plan, summary = state.summarized(replace(own, pos_label=given.pos_label, average=average, undefined=undefined))
        engine = StreamEngine.of(Store({"classes": summary}), plan, state.table.totals)
        return replace(make_report(engine, metrics, settings), threshold=None)
