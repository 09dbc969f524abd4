"""Exact confusion counts at thresholds that are fixed in advance."""

import numbers
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, Unpack

import numpy as np

from rocsweep.api.reporting import make_report
from rocsweep.api.thresholds import table_of_cells
from rocsweep.arrays import Array, Data, Floats
from rocsweep.data.batch import Batch, Missing
from rocsweep.data.column import listed
from rocsweep.data.labels import PosLabel
from rocsweep.data.plan import Plan, resolve
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.schema import Schema
from rocsweep.data.score_spec import ScoreSpec, ScoreType, check_threshold, dtype_name, read_thresholds
from rocsweep.kernels import streams, sums
from rocsweep.metrics.metric import Metric, as_metrics, require_threshold_metrics
from rocsweep.metrics.selection import DEFAULT_COLUMNS, DEFAULT_METRICS, MetricsLike
from rocsweep.results.report import Report
from rocsweep.results.thresholds import ThresholdTable
from rocsweep.streaming.accumulator import Accumulator, Intervals, Totals, read_intervals
from rocsweep.streaming.batches import Familiar, checked_vector, merged_schema, plain_vector
from rocsweep.streaming.engine import StreamEngine
from rocsweep.streaming.saved import Saved, restored_schema, restored_sums, saved, saved_schema
from rocsweep.streaming.table import CountTable
from rocsweep.subnormals import flushes_subnormals
from rocsweep.summaries.axes import THRESHOLD, Axes
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import WeightSums

_DEFAULT_METRICS = [metric for metric in DEFAULT_METRICS if metric.definition.kind == "threshold"]


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdReport(Report[Floats]):
    """A `Report` in which each figure is an array that runs with the thresholds.

    Attributes
    ----------
    thresholds : ndarray
        The counter's thresholds, in the order that they were given.
    """

    thresholds: Any = None

    def _axes(self) -> dict[str, Array]:
        return {"threshold": self.thresholds}


class _BinCounts(NamedTuple):
    schema: Schema
    table: CountTable  # by class, and by the number of thresholds below the score
    familiar: Familiar | None = None
    kernel_arguments: tuple[Any, ...] = ()  # those of `add_binned` that follow the rows


class ThresholdCounter(Accumulator[_BinCounts]):
    """Count the rows of each class that are predicted positive at each of some thresholds, in fixed memory.

    Parameters
    ----------
    thresholds : float or array-like
        Each batch is compared with each as ``y_score >= threshold`` would compare it.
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

    _OPTIONS = "pos_label", "higher_is_positive", "score_type", "missing"

    def __init__(
        self,
        thresholds: Data | float,
        *,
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
        super().__init__(
            ReadOptions.checked(
                pos_label=pos_label, higher_is_positive=higher_is_positive, score_type=score_type, missing=missing
            )
        )

    def _arguments(self) -> Saved:
        return {"thresholds": self._given} | super()._arguments()

    def _differences(self, other: Self) -> list[tuple[str, Any, Any]]:
        mine, theirs = self._values.tolist(), other._values.tolist()
        if len(mine) != len(theirs):
            return [("number of thresholds", len(mine), len(theirs))]
        pairs = enumerate(zip(mine, theirs, strict=True))
        return [(f"thresholds[{i}]", a, b) for i, (a, b) in pairs if a != b] + super()._differences(other)

    def _empty(self) -> _BinCounts:
        return _BinCounts(Schema(), CountTable.of(WeightSums.zeros((2, len(self._values) + 1))))

    def _state_of(self, schema: Schema, table: CountTable) -> _BinCounts:
        if table.sums.weighted or (familiar := Familiar.of(schema, self._options)) is None:
            return _BinCounts(schema, table)
        search = *self._cuts_for(schema.dtype), self._options.higher_is_positive
        return _BinCounts(schema, table, familiar, (familiar.expected, *search, table.sums.counts, table.running))

    def _cuts_for(self, dtype: str) -> tuple[Array, Floats]:
        if dtype not in self._cuts:
            cuts = read_thresholds(self._given, ScoreSpec(dtype=dtype))[self._order]
            cuts = np.maximum.accumulate(cuts.view(np.uint8) if cuts.dtype == bool else cuts)
            self._cuts[dtype] = cuts, streams.guide_to(cuts)
        return self._cuts[dtype]

    def update(
        self, y_true: Data, y_score: Data, sample_weight: Data | None = None, *, counts: Data | None = None
    ) -> None:
        """Add a batch, which may be empty. If it is rejected, nothing changes.

        Parameters
        ----------
        y_true : array-like of shape (n,)
            The true classes.
        y_score : array-like of shape (n,)
            The scores of the positive class.
        sample_weight : array-like of shape (n,), optional
            The weight of each observation.
        counts : array-like of shape (n,), optional
            How many observations each row stands for.
        """
        plain = sample_weight is None and counts is None and not flushes_subnormals()
        if not (plain and self._took(plain_vector(y_true), plain_vector(y_score))):
            self._update(y_true, y_score, sample_weight, counts)

    def _took(self, truth: Array, scores: Array, half: str | None = None) -> bool:
        if not 0 < len(truth) == len(scores) or self._lock._is_owned():
            return False
        with self._lock:
            _, _, familiar, arguments = self._state
            if familiar is None or (scores.dtype, half) != familiar.given_as:
                return False
            return streams.add_binned(truth, scores, *arguments)

    def _with_batch(self, batch: Batch) -> _BinCounts:
        state, (batch, more) = self._state, checked_vector(batch, self._options)
        schema, cells = merged_schema(state.schema, more, self._options), np.empty(len(batch), np.int64)
        if schema.ordinal:
            ScoreSpec(caveat="ordinal").require("A ThresholdCounter", "decisions")
        if len(batch):
            cuts, guide = self._cuts_for(dtype_name(batch.scores))
            streams.find_bins(batch.scores.values, cuts, guide, self._options.higher_is_positive, cells)
            cells += batch.truth.column.values * (len(self._values) + 1)
        table = state.table.with_batch(batch, cells, in_place=schema is state.schema)
        return state if table is state.table else self._state_of(schema, table)

    def _with_contents(self, contents: Saved, totals: Totals) -> _BinCounts:
        state = self._state
        schema = merged_schema(state.schema, restored_schema(contents["schema"]), self._options)
        more = CountTable.of(restored_sums(contents["table"], state.table.sums.counts.shape), totals)
        return self._state_of(schema, state.table.merge(more))

    def _snapshot(self) -> _BinCounts:
        with self._lock:
            return _BinCounts(self._state.schema, self._state.table.copy())

    def _contents(self, state: _BinCounts) -> tuple[Saved, Totals]:
        return {"schema": saved_schema(state.schema), "table": saved(state.table.sums)}, state.table.totals

    @property
    def _totals(self) -> Totals:
        return self._state.table.totals

    @property
    def nbytes(self) -> int:
        """The size of the arrays that it holds."""
        return self._state.table.sums.nbytes + self._values.nbytes + self._order.nbytes

    @property
    def thresholds(self) -> Array:
        """The thresholds, in the order that they were given."""
        return self._values.copy()

    def _summarized(self, metrics: MetricsLike, default: list[Metric]) -> tuple[list[Metric], Plan, Summary, int]:
        """The metrics, the plan, a summary over the thresholds, and the rows dropped."""
        schema, table, _, _ = self._snapshot()
        plan = resolve(replace(schema, predictions=None), self._options).at_threshold(self.thresholds)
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

        def cells_of(by_bin: Floats) -> Floats:
            above, below = _running(by_bin[::-1, ::-1])[:, -2::-1], _running(by_bin[::-1])[:, :-1]
            sides = [above, below] if plan.spec.higher_is_positive else [below, above]
            return np.concatenate(sides)[:, np.argsort(self._order)]

        summary = Summary.of_confusion(plan.spec, table.sums.map(cells_of), Axes.of(threshold=self._values))
        return chosen, plan, summary, table.totals.dropped

    def table(self, metrics: MetricsLike = None) -> ThresholdTable:
        """Tabulate threshold metrics of all the batches so far.

        Parameters
        ----------
        metrics : str, Metric or a list of them, optional
            The columns. By default, those of `rocsweep.threshold_table`.

        Returns
        -------
        ThresholdTable
            What `rocsweep.threshold_table` gives for all the rows at these thresholds.
        """
        chosen, plan, summary, _ = self._summarized(metrics, DEFAULT_COLUMNS)
        return table_of_cells(chosen, summary.cells, self.thresholds, plan.spec, summary.weighted)

    def evaluate(
        self, metrics: MetricsLike = None, *, threshold: float | None = None, **intervals: Unpack[Intervals]
    ) -> Report[Any]:
        """Report threshold metrics of all the batches so far.

        Parameters
        ----------
        metrics : str, Metric or a list of them, optional
            By default, the usual threshold metrics.
        threshold : float, optional
            One of the counter's thresholds. By default, all of them.
        **intervals
            `confidence_level`, `method`, `n_resamples`, `stratified`, `rng` and `progress`, as in `rocsweep.evaluate`.

        Returns
        -------
        Report or ThresholdReport
            Numbers at the one `threshold`, or else arrays that run with the thresholds.
        """
        settings, values = read_intervals(intervals), self._values.tolist()
        chosen, plan, summary, dropped = self._summarized(metrics, _DEFAULT_METRICS)
        if threshold is None:
            # As in a table, NaN where no row or every row is predicted positive is no news. An absent class is.
            table_of_cells(chosen, summary.cells, self._values, plan.spec, summary.weighted)
            report = make_report(StreamEngine(plan, {"classes": summary}, dropped), chosen, settings, warns=False)
            return ThresholdReport(**vars(replace(report, threshold=None)), thresholds=self.thresholds)
        if check_threshold(threshold) not in values:
            raise ValueError(
                f"threshold must be one of this counter's, {listed(self._values)}, but is {threshold!r}. "
                "Pick it from counter.thresholds, or leave it out to get them all."
            )
        summary = summary.select(THRESHOLD, values.index(threshold))
        return make_report(StreamEngine(plan.at_threshold(threshold), {"classes": summary}, dropped), chosen, settings)


def _running(by_bin: Floats) -> Floats:
    """The cumulative sums along each of the two rows."""
    running = np.empty(by_bin.shape)
    sums.running_sums(by_bin.flatten(), np.arange(3) * by_bin.shape[1], running.reshape(-1))
    return running
