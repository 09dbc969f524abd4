"""Every metric of a stream of scores: exact, or in bounded memory with bounds."""

from dataclasses import replace
from typing import Any, Self, Unpack

import numpy as np

from rocsweep.api.inputs import Keys
from rocsweep.api.reporting import make_report
from rocsweep.arrays import Array, Data
from rocsweep.data.batch import Batch
from rocsweep.data.column import Column
from rocsweep.data.labels import PosLabel
from rocsweep.data.numbers import read_numbers
from rocsweep.data.options import flag, whole_number
from rocsweep.data.read_options import Average, Missing, ReadOptions, Undefined
from rocsweep.data.schema import LabelSet, Schema
from rocsweep.data.score_spec import AMBIGUOUS_MATRIX, ScoreType
from rocsweep.data.shapes import Task
from rocsweep.engines.base import Engine
from rocsweep.metrics.metric import as_metrics
from rocsweep.metrics.selection import MetricsLike
from rocsweep.results.report import Report
from rocsweep.streaming.accumulator import Accumulator, Totals
from rocsweep.streaming.batches import NO_ARRAY, checked_vector, plain_array
from rocsweep.streaming.curves import CurveEngine
from rocsweep.streaming.engine import StreamEngine
from rocsweep.streaming.intervals import Intervals, read_intervals, spanning_extremes
from rocsweep.streaming.opening import options_for, stream_engine, unsorted_engine
from rocsweep.streaming.policy import LEAST_BYTES
from rocsweep.streaming.saved import Saved, saved_metric
from rocsweep.streaming.state import AccumulatorState
from rocsweep.subnormals import keep_subnormals


class ScoreAccumulator(Accumulator[AccumulatorState]):
    """Keep each distinct score once, with the weight of each class at it, and give what `evaluate` would.

    Parameters
    ----------
    max_bytes : int, optional
        The most memory to hold, over all the groups. Scores that no longer fit are coarsened. Metrics of their order
        then have `bounds` that hold the exact value, while Brier, log loss and the counts at `threshold` stay exact.
    metrics : str, Metric or a list of them, optional
        Keep only what these need, and refuse all others. Counts, top-k accuracy and losses then take fixed memory.
    task : {"binary", "multiclass", "multilabel"}, optional
        What the axes of a batch are, as in `rocsweep.evaluate`. It may be left out when the truth is a vector.
    ignore_label : label or set of labels, optional
        Elements with this truth are left out, and counted in the report's `ignored`.
    average : {"macro", "weighted", "micro", "samples"}, default "macro"
        The default for `evaluate`. "samples" can be had only if it is given here, with `metrics`.
    threshold : float, optional
        A row is predicted positive when ``y_score >= threshold``. By default 0.5 for probabilities and 0 for logits.
    pos_label : label or set of labels, optional
        The positive class. It may be left out for 0 and 1, -1 and 1, or booleans.
    higher_is_positive : bool, default True
        If False, lower scores are the more positive.
    score_type : {"auto", "probability", "logit", "score", "label"}, default "auto"
        What the scores are. "auto" decides at `evaluate`, from all the scores so far. Logits must be declared here.
    labels : array-like, optional
        The class of each column of `y_score`. By default its headers say, or else the sorted classes, once all come.
        In multilabel data, the names of the labels.
    missing : {"raise", "drop"}, default "raise"
        Whether a row with a missing value rejects its batch, or is left out and counted.

    Examples
    --------
    >>> scores = ScoreAccumulator()
    >>> scores.update([0, 1], [0.1, 0.2])
    >>> scores.update([0, 1], [0.8, 0.9])
    >>> scores.evaluate("roc_auc")["roc_auc"].value
    0.75
    """

    _OPTIONS = "pos_label", "higher_is_positive", "score_type", "threshold", "labels", "missing", "average"

    def __init__(
        self,
        max_bytes: int | None = None,
        *,
        metrics: MetricsLike = None,
        task: Task | None = None,
        ignore_label: PosLabel = None,
        average: Average = "macro",
        threshold: float | None = None,
        pos_label: PosLabel = None,
        higher_is_positive: bool = True,
        score_type: ScoreType = "auto",
        labels: Data | None = None,
        missing: Missing = "raise",
    ) -> None:
        self._max_bytes = None if max_bytes is None else whole_number("max_bytes", max_bytes, LEAST_BYTES)
        self._metrics = None if metrics is None else tuple(as_metrics(metrics))
        reading: Saved = {"pos_label": pos_label, "higher_is_positive": higher_is_positive, "score_type": score_type}
        reading |= {"task": task, "ignore_label": ignore_label, "average": average}
        super().__init__(ReadOptions.checked(**reading, threshold=threshold, labels=labels, missing=missing))
        if average == "samples" and metrics is None:
            raise ValueError('average="samples" is summed as the rows arrive, so it needs metrics= to say of what.')

    def _arguments(self) -> Saved:
        metrics = self._metrics and [*map(saved_metric, self._metrics)]
        return {"max_bytes": self._max_bytes, "metrics": metrics} | super()._arguments()

    def _differences(self, other: Self) -> list[tuple[str, Any, Any]]:
        found, averages = super()._differences(other), (self._options.average, other._options.average)
        if set(self._metrics or ()) != set(other._metrics or ()):
            found.append(("metrics", self._metrics, other._metrics))
        return found + [("average", *averages)] * (averages.count("samples") == 1)

    def _empty(self) -> AccumulatorState:
        return AccumulatorState(self._options, self._metrics, self._max_bytes)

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
        y_score : array-like of shape (n,) or (n, classes), or as `task` says
            The scores of the positive class, or a column for each class.
        sample_weight : array-like of shape (n,), optional
            The weight of each observation.
        counts : array-like of shape (n,), optional
            How many observations each row stands for.
        by : array-like, or a mapping or data frame of them, optional
            The group of each row; several keys are crossed. Give it with every batch or with none.
        """
        plain = NO_ARRAY, NO_ARRAY, None
        if sample_weight is None and counts is None and self._state.schema.width < 2:
            plain = plain_array(y_true), plain_array(y_score), None if by is None else plain_array(by)  # type: ignore[assignment]
            if self._took(*plain):
                return
        self._update((y_true, y_score, sample_weight, counts), by, plain)

    def _took(self, truth: Array, scores: Array, more: Array | None = None, half: str | None = None) -> bool:
        """`more` is the keys."""
        if self._lock._is_owned():
            return False
        with self._lock:
            state = self._state
            if (given := state.for_buffer(truth, scores, more, half)) is None:
                return False
            if state.buffer.take(*given):
                return True
            if (larger := keep_subnormals(state.buffered)(*given)) is not None:
                self._state = larger
            return larger is not None

    def _with_batch(self, batch: Batch, plain: tuple[Array, Array, Array | None]) -> AccumulatorState:
        if batch.scores.values.ndim == 1:
            batch, schema = checked_vector(batch, self._options)
            state = self._state.expecting(schema)
            given = None if state is self._state else state.for_buffer(*plain, None)
            return (given and state.buffered(*given)) or state.with_batch(batch)
        batch, options = replace(batch, scores=read_numbers(batch.scores, "y_score")), self._options
        state = self._state
        if not state.columns.is_familiar(batch, state.schema):
            state = state.expecting(Schema.of(batch, options))
        if state.schema.width == 2 and options.score_type == "logit":
            with np.errstate(invalid="ignore"):  # two infinite logits have no difference
                Column("y_score", np.diff(batch.scores.values.astype(np.float64))).refuse_missing()
        is_ambiguous = options.score_type == "auto" and not state.schema.normalized
        if state.schema.width == 2 and is_ambiguous and self._state.schema.normalized:  # no metric could be had
            raise ValueError(f"{AMBIGUOUS_MATRIX} Give score_type when making the accumulator.")
        return state.with_batch(batch)

    def _with_contents(self, contents: Saved, totals: Totals) -> AccumulatorState:
        return self._state.with_saved(contents).counting(totals)

    def _snapshot(self) -> AccumulatorState:
        interrupts = self._lock._is_owned()  # then the method that is under way must find its state as it left it
        with self._lock:
            state = self._state.compacted()
            if not interrupts:
                self._state = state
            return state

    def _contents(self, state: AccumulatorState) -> tuple[Saved, Totals]:
        return state.saved(), state.counted

    def _groups(self, state: AccumulatorState) -> LabelSet | None:
        return (state.unsorted()[0] if state.schema.groups and state.buffer.filled else state).schema.groups

    def _selected(self, state: AccumulatorState, groups: LabelSet) -> AccumulatorState:
        return state.selected(groups)

    def _sizes_by_label(self) -> Array:
        return self._state.sizes_by_label()

    @property
    def _totals(self) -> Totals:
        return self._state.totals

    @property
    def nbytes(self) -> int:
        """The size of the arrays that it holds."""
        return self._state.nbytes

    @property
    def max_bytes(self) -> int | None:
        """The most memory that it may hold, or None."""
        return self._max_bytes

    @property
    def exact(self) -> bool:
        """Whether it still has every score, so that every metric is exact."""
        store = None if self._max_bytes is None else self._snapshot().store
        return store is None or not store.sketches

    @keep_subnormals
    def evaluate(
        self,
        metrics: MetricsLike = None,
        *,
        threshold: float | None = None,
        average: Average | None = None,
        undefined: Undefined = "nan",
        pooled: bool = False,
        labels: Data | None = None,
        score_type: ScoreType | None = None,
        **intervals: Unpack[Intervals],
    ) -> Report[Any]:
        """Report metrics of all the batches so far. More may be added afterwards.

        Parameters
        ----------
        metrics : str, Metric or a list of them, optional
            By default, the accumulator's own, or else the usual ones that the scores support.
        threshold : float, optional
            In place of the accumulator's own, if it still has the scores.
        average : {"macro", "weighted", "micro", "samples"}, optional
            How the values of several classes or labels are averaged. By default, the accumulator's own way.
        undefined : {"nan", "skip"}, default "nan"
            Whether a class or label with no value makes an average NaN, or is left out of it.
        pooled : bool, default False
            Whether to report all the groups together, rather than each.
        labels : array-like, optional
            The class of each column, for a stream that has not yet met every class.
        score_type : {"score"}, optional
            Takes the scores as they are, where the accumulator was made with "auto".
        **intervals
            `confidence_level`, `method`, `n_resamples`, `stratified`, `rng` and `progress`, as in `rocsweep.evaluate`.

        Returns
        -------
        Report
            What `rocsweep.evaluate` gives for all the rows.
        """
        settings, own = read_intervals(intervals), self._options
        reading: Saved = {"task": own.task, "average": average or own.average, "undefined": undefined}
        options = options_for(
            self._options, ReadOptions.checked(threshold=threshold, labels=labels, **reading), score_type
        )
        metrics = self._metrics if metrics is None else as_metrics(metrics)
        if self._metrics and (others := [str(metric) for metric in metrics or () if metric not in self._metrics]):
            raise ValueError(
                f"{', '.join(others)} needs more than this accumulator keeps, which is for "
                f"{', '.join(map(str, self._metrics))}. Make it with all the metrics, or leave metrics out."
            )
        engine = self._engine(options, metrics, flag("pooled", pooled), with_intervals=settings is not None)
        report = make_report(engine, metrics, settings)
        if settings is not None and isinstance(engine, StreamEngine) and engine.sketches:
            return spanning_extremes(report, engine, settings)
        return report

    def _in_place_of_rows(self, given: ReadOptions) -> Engine:
        options = options_for(self._options, given, None if given.score_type == "auto" else given.score_type)
        stream = stream_engine(self._snapshot(), options, "roc_auc", False)
        return CurveEngine(stream.plan, stream, given.with_intervals)

    def _engine(self, options: ReadOptions, metrics: MetricsLike, pooled: bool, *, with_intervals: bool) -> Engine:
        unsorted = None if with_intervals else unsorted_engine(self._state, options, pooled)
        return stream_engine(self._snapshot(), options, metrics, pooled) if unsorted is None else unsorted
