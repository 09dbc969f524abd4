"""Exact confusion counts at thresholds that are fixed in advance."""

import itertools
import numbers
from dataclasses import replace
from typing import Any, Self, Unpack

import numpy as np

from rocsweep.api.inputs import Keys
from rocsweep.api.reporting import make_report
from rocsweep.api.thresholds import table_of_cells
from rocsweep.arrays import Array, Data, Floats
from rocsweep.data.batch import Batch
from rocsweep.data.column import listed, plain
from rocsweep.data.labels import PosLabel
from rocsweep.data.options import flag
from rocsweep.data.plan import Plan, resolve
from rocsweep.data.read_options import Average, Missing, ReadOptions, Undefined
from rocsweep.data.score_spec import ScoreSpec, ScoreType, check_threshold, dtype_name, read_thresholds
from rocsweep.data.shapes import Task
from rocsweep.kernels import streams
from rocsweep.metrics.metric import Metric, as_metrics, require_threshold_metrics
from rocsweep.metrics.selection import DEFAULT_COLUMNS, DEFAULT_METRICS, MetricsLike
from rocsweep.results.report import Report
from rocsweep.results.thresholds import ThresholdTable
from rocsweep.streaming.accumulator import Totals
from rocsweep.streaming.batches import Familiar, checked_vector, fits_schema, merged_schema, plain_array
from rocsweep.streaming.bin_counts import BinCounts, cells_of_bins
from rocsweep.streaming.counter import Counter
from rocsweep.streaming.engine import StreamEngine
from rocsweep.streaming.intervals import Intervals, read_intervals
from rocsweep.streaming.saved import Saved
from rocsweep.streaming.table import CountTable
from rocsweep.streaming.threshold_report import ThresholdReport as ThresholdReport  # 0.1.0 pickled it by this path
from rocsweep.streaming.threshold_report import report_by_threshold
from rocsweep.subnormals import flushes_subnormals
from rocsweep.summaries.axes import THRESHOLD
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.summary import Summary

_DEFAULT_METRICS = [metric for metric in DEFAULT_METRICS if metric.definition.kind == "threshold"]


class ThresholdCounter(Counter[BinCounts]):
    """Count the rows of each class that are predicted positive at each of some thresholds, in fixed memory.

    Parameters
    ----------
    thresholds : float or array-like
        Each batch is compared with each as ``y_score >= threshold`` would compare it.
    task : {"binary", "multilabel"}, optional
        What the axes of a batch are, as in `rocsweep.evaluate`. It may be left out when the truth is a vector.
    ignore_label : label or set of labels, optional
        Elements with this truth are left out, and counted in the report's `ignored`.
    labels : array-like, optional
        In multilabel data, the names of the labels.
    pos_label : label or set of labels, optional
        The positive class. It may be left out for 0 and 1, -1 and 1, or booleans.
    higher_is_positive : bool, default True
        If False, the comparison is ``y_score <= threshold``.
    score_type : {"auto", "probability", "logit", "score", "label"}, default "auto"
        What the scores are. "auto" decides at `evaluate`, from all the scores so far.
    missing : {"raise", "drop"}, default "raise"
        Whether a row with a missing value rejects its batch, or is left out and counted.

    Examples
    --------
    >>> counter = ThresholdCounter([0.25, 0.5, 0.75])
    >>> counter.update([0, 1, 1], [0.3, 0.5, 0.9])
    >>> counter.evaluate()["tp"].value, counter.evaluate(threshold=0.75)["recall"].value
    (array([2, 2, 1]), 0.5)
    """

    _OPTIONS = "pos_label", "higher_is_positive", "score_type", "missing", "labels"

    def __init__(
        self,
        thresholds: Data | float,
        *,
        task: Task | None = None,
        ignore_label: PosLabel = None,
        labels: Data | None = None,
        pos_label: PosLabel = None,
        higher_is_positive: bool = True,
        score_type: ScoreType = "auto",
        missing: Missing = "raise",
    ) -> None:
        self._values = read_thresholds(thresholds, ScoreSpec(dtype="int64"))
        # Python's numbers take the precision of the scores, and NumPy's keep their own.
        loose = [thresholds] if isinstance(thresholds, numbers.Real) else thresholds
        self._given = [*map(check_threshold, loose)] if isinstance(loose, list | tuple | range) else self._values
        self._order = np.argsort(self._values, kind="stable")
        self._cuts: dict[str, tuple[Array, Floats]] = {}  # by the dtype of the scores: sorted, and their guide
        if task == "multiclass" or (labels is not None and task != "multilabel"):
            raise ValueError('A ThresholdCounter is for two classes, or for the labels of task="multilabel".')
        reading: Saved = {"pos_label": pos_label, "higher_is_positive": higher_is_positive, "score_type": score_type}
        super().__init__(
            ReadOptions.checked(**reading, task=task, ignore_label=ignore_label, labels=labels, missing=missing)
        )

    def _arguments(self) -> Saved:
        return {"thresholds": self._given} | super()._arguments()

    def _differences(self, other: Self) -> list[tuple[str, Any, Any]]:
        mine, theirs = self._values.tolist(), other._values.tolist()
        if len(mine) != len(theirs):
            return [("number of thresholds", len(mine), len(theirs))]
        pairs = enumerate(zip(mine, theirs, strict=True))
        return [(f"thresholds[{i}]", a, b) for i, (a, b) in pairs if a != b] + super()._differences(other)

    def _empty(self) -> BinCounts:
        return BinCounts(CountTable.empty((2, len(self._values) + 1)))

    def _state_of(self, table: CountTable) -> BinCounts:
        if table.sums.weighted or table.axes.keys or (familiar := Familiar.of(table.schema, self._options)) is None:
            return BinCounts(table)
        search = *self._cuts_for(table.schema.dtype), self._options.higher_is_positive
        return BinCounts(table, familiar, (familiar.expected, *search, table.sums.counts, table.running))

    def _cuts_for(self, dtype: str) -> tuple[Array, Floats]:
        if dtype not in self._cuts:
            cuts = read_thresholds(self._given, ScoreSpec(dtype=dtype))[self._order]
            cuts = np.maximum.accumulate(cuts.view(np.uint8) if cuts.dtype == bool else cuts)
            self._cuts[dtype] = cuts, streams.guide_to(cuts)
        return self._cuts[dtype]

    def update(
        self,
        y_true: Data,
        y_score: Data,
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
        y_score : array-like of the same shape
            The scores of the positive class.
        sample_weight : array-like of shape (n,), optional
            The weight of each observation.
        counts : array-like of shape (n,), optional
            How many observations each row stands for.
        by : array-like, or a mapping or data frame of them, optional
            The group of each row; several keys are crossed. Give it with every batch or with none.
        """
        is_plain = sample_weight is None and counts is None and by is None and not flushes_subnormals()
        if not (is_plain and self._took(plain_array(y_true), plain_array(y_score))):
            self._update((y_true, y_score, sample_weight, counts), by)

    def _took(self, truth: Array, scores: Array, more: Array | None = None, half: str | None = None) -> bool:
        if truth.shape != scores.shape or not truth.size or self._lock._is_owned():
            return False
        with self._lock:
            state = self._state
            if state.familiar is None or (scores.dtype, half) != state.familiar.given_as:
                return False
            fits = fits_schema(truth.shape, state.table.schema)
            return fits and streams.add_binned(truth.ravel(), scores.ravel(), *state.kernel_arguments)

    def _with_batch(self, batch: Batch, plain: Any) -> BinCounts:
        state, (batch, more) = self._state, checked_vector(batch, self._options)
        schema, cells = merged_schema(state.table.schema, more, self._options), np.empty(len(batch), np.int64)
        if schema.ordinal:
            ScoreSpec(caveat="ordinal").require("A ThresholdCounter", "decisions")
        if len(batch):
            cuts, guide = self._cuts_for(dtype_name(batch.scores))
            streams.find_bins(batch.scores.values, cuts, guide, self._options.higher_is_positive, cells)
            cells += batch.truth.column.values * (len(self._values) + 1)
        table = state.table.with_batch(batch, cells, schema)
        return state if table is state.table else self._state_of(table)

    def _with_contents(self, contents: Saved, totals: Totals) -> BinCounts:
        table, more = self._state.table, CountTable.restored(contents, totals, (2, len(self._values) + 1))
        return self._state_of(table.merge(more, merged_schema(table.schema, more.schema, self._options)))

    def _contents(self, state: BinCounts) -> tuple[Saved, Totals]:
        return state.table.saved(), state.table.totals

    @property
    def nbytes(self) -> int:
        """The size of the arrays that it holds."""
        return self._state.table.sums.nbytes + self._values.nbytes + self._order.nbytes

    @property
    def thresholds(self) -> Array:
        """The thresholds, in the order that they were given."""
        return self._values.copy()

    def _summarized(
        self, metrics: MetricsLike, default: list[Metric], options: ReadOptions, pooled: bool
    ) -> tuple[list[Metric], Plan, Summary, Totals]:
        """The metrics, the plan, and a summary whose last axis is the thresholds."""
        table = self._snapshot().table
        table = table.pooled() if flag("pooled", pooled) else table
        plan = resolve(replace(table.schema, predictions=None), options)
        plan = plan.at_threshold(np.tile(self._values, table.axes.size))
        if plan.spec.score_type == "label" and plan.spec.higher_is_positive and self._options.positives == {0}:
            raise ValueError(
                "With pos_label=0, scores of 0 and 1 are read as predicted labels, which need no thresholds. "
                'Count them with ConfusionCounter, or make this counter with score_type="score".'
            )
        chosen = default if metrics is None else as_metrics(metrics)
        for metric in chosen:
            if metric.definition.kind != "threshold":
                raise ValueError(
                    f"{metric} needs the scores, but a ThresholdCounter keeps only the counts at its thresholds. "
                    "Use a ScoreAccumulator, with max_bytes if its memory must be fixed."
                )
        require_threshold_metrics(chosen, plan.spec)

        cells = table.sums.map(lambda counts: cells_of_bins(counts, self._order, plan.spec.higher_is_positive))
        summary = Summary.of_confusion(plan.spec, cells, table.axes.with_keys(THRESHOLD, self._values))
        return chosen, plan, summary, table.totals

    def table(self, metrics: MetricsLike = None, *, pooled: bool = False) -> Any:
        """Tabulate threshold metrics of all the batches so far.

        Parameters
        ----------
        metrics : str, Metric or a list of them, optional
            The columns. By default, those of `rocsweep.threshold_table`.
        pooled : bool, default False
            Whether to report all the groups together, rather than each.

        Returns
        -------
        ThresholdTable or dict
            What `rocsweep.threshold_table` gives for all the rows at these thresholds: one for each group and label.
        """
        chosen, plan, summary, _ = self._summarized(metrics, DEFAULT_COLUMNS, self._options, pooled)
        tables, cells = {}, np.reshape(summary.cells, (4, -1, len(self._values)))
        for i, keys in enumerate(itertools.product(*map(plain, summary.axes.without(THRESHOLD).keys.values()))):
            own: ThresholdTable = table_of_cells(
                chosen, ConfusionCounts(*cells[:, i]), self.thresholds, plan.spec, summary.weighted
            )
            tables[keys[0] if len(keys) == 1 else keys[::-1]] = own
        return tables if len(summary.axes.keys) > 1 else tables[()]

    def evaluate(
        self,
        metrics: MetricsLike = None,
        *,
        threshold: float | None = None,
        average: Average = "macro",
        undefined: Undefined = "nan",
        pooled: bool = False,
        **intervals: Unpack[Intervals],
    ) -> Report[Any]:
        """Report threshold metrics of all the batches so far.

        Parameters
        ----------
        metrics : str, Metric or a list of them, optional
            By default, the usual threshold metrics.
        threshold : float, optional
            One of the counter's thresholds. By default, all of them.
        average : {"macro", "weighted", "micro"}, default "macro"
            How the values of several labels are averaged.
        undefined : {"nan", "skip"}, default "nan"
            Whether a class or label with no value makes an average NaN, or is left out of it.
        pooled : bool, default False
            Whether to report all the groups together, rather than each.
        **intervals
            `confidence_level`, `method`, `n_resamples`, `stratified`, `rng` and `progress`, as in `rocsweep.evaluate`.

        Returns
        -------
        Report or ThresholdReport
            Numbers at the one `threshold`, or else arrays that run with the thresholds.
        """
        settings, values = read_intervals(intervals), self._values.tolist()
        given = ReadOptions.checked(average=average, undefined=undefined, task=self._options.task)
        options = replace(self._options, average=given.average, undefined=given.undefined)
        chosen, plan, summary, totals = self._summarized(metrics, _DEFAULT_METRICS, options, pooled)
        engine = StreamEngine(plan, {"classes": summary}, totals.dropped, ignored=totals.ignored)
        if threshold is None:
            return report_by_threshold(engine, self.thresholds, chosen, settings)
        if check_threshold(threshold) not in values:
            raise ValueError(
                f"threshold must be one of this counter's, {listed(self._values)}, but is {threshold!r}. "
                "Pick it from counter.thresholds, or leave it out to get them all."
            )
        summary = summary.select(THRESHOLD, values.index(threshold))
        engine = replace(engine, plan=plan.at_threshold(threshold), summaries={"classes": summary})
        return make_report(engine, chosen, settings)
