"""Every metric of a stream of scores: exact, or in bounded memory with bounds."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from rocsweep.api.reporting import make_report
from rocsweep.arrays import Array, Data
from rocsweep.data.batch import Batch, Missing
from rocsweep.data.column import Column
from rocsweep.data.labels import PosLabel
from rocsweep.data.numbers import read_numbers
from rocsweep.data.objects import ROUNDING_ADVICE
from rocsweep.data.options import whole_number
from rocsweep.data.plan import Plan, resolve
from rocsweep.data.read_options import Average, ReadOptions
from rocsweep.data.schema import Schema
from rocsweep.data.score_spec import AMBIGUOUS_MATRIX, ScoreType
from rocsweep.metrics.selection import MetricsLike, choose_metrics
from rocsweep.results.report import Report
from rocsweep.streaming.accumulator import Accumulator, Intervals, Totals, read_intervals
from rocsweep.streaming.batches import checked_vector, plain_vector
from rocsweep.streaming.columns import ColumnClasses
from rocsweep.streaming.engine import StreamEngine
from rocsweep.streaming.saved import Saved
from rocsweep.streaming.state import LEAST_BYTES, AccumulatorState, engine_of
from rocsweep.streaming.store import Store
from rocsweep.subnormals import keep_subnormals


class ScoreAccumulator(Accumulator[AccumulatorState]):
    """Keep each distinct score once, with the weight of each class at it, and give what `evaluate` would.

    Parameters
    ----------
    max_bytes : int, optional
        The most memory to hold. Scores that no longer fit are coarsened. AUC, Gini and average precision then have
        `bounds` that hold the exact value, while Brier, log loss and the counts at `threshold` stay exact.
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

    _OPTIONS = "pos_label", "higher_is_positive", "score_type", "threshold", "labels", "missing"

    def __init__(
        self,
        max_bytes: int | None = None,
        *,
        threshold: float | None = None,
        pos_label: PosLabel = None,
        higher_is_positive: bool = True,
        score_type: ScoreType = "auto",
        labels: Data | None = None,
        missing: Missing = "raise",
    ) -> None:
        self._max_bytes = None if max_bytes is None else whole_number("max_bytes", max_bytes, LEAST_BYTES)
        reading: Saved = {"pos_label": pos_label, "higher_is_positive": higher_is_positive, "score_type": score_type}
        super().__init__(ReadOptions.checked(**reading, threshold=threshold, labels=labels, missing=missing))

    def _arguments(self) -> Saved:
        return {"max_bytes": self._max_bytes} | super()._arguments()

    def _empty(self) -> AccumulatorState:
        return AccumulatorState(self._options, self._max_bytes)

    def update(
        self, y_true: Data, y_score: Data, sample_weight: Data | None = None, *, counts: Data | None = None
    ) -> None:
        """Add a batch, which may be empty. If it is rejected, nothing changes.

        Parameters
        ----------
        y_true : array-like of shape (n,)
            The true classes.
        y_score : array-like of shape (n,) or (n, classes)
            The scores of the positive class, or a column for each class.
        sample_weight : array-like of shape (n,), optional
            The weight of each observation.
        counts : array-like of shape (n,), optional
            How many observations each row stands for.
        """
        plain = sample_weight is None and counts is None
        if not (plain and self._took(plain_vector(y_true), plain_vector(y_score))):
            self._update(y_true, y_score, sample_weight, counts)

    def _took(self, truth: Array, scores: Array, half: str | None = None) -> bool:
        if not 0 < len(truth) == len(scores) or self._lock._is_owned():
            return False
        with self._lock:
            familiar = self._state.familiar
            if familiar is None or (scores.dtype, half) != familiar.given_as:
                return False
            return self._state.buffer.take(truth, scores, familiar.expected)

    def _with_batch(self, batch: Batch) -> AccumulatorState:
        if batch.scores.rounded:
            raise ValueError(
                f"y_score has more digits than float64, so batches could tie by rounding. {ROUNDING_ADVICE}"
            )
        if batch.scores.values.ndim == 1:
            batch, schema = checked_vector(batch, self._options)
            return self._state.expecting(schema).with_batch(batch)
        batch, options = replace(batch, scores=read_numbers(batch.scores, "y_score")), self._options
        state = self._state.expecting(Schema.of(batch, options))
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

    @property
    def _totals(self) -> Totals:
        return self._state.totals

    @property
    def nbytes(self) -> int:
        """The size of the arrays that it holds."""
        state = self._state
        return state.stored_bytes + state.waiting_bytes + state.buffer.nbytes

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
        average: Average = "macro",
        labels: Data | None = None,
        score_type: ScoreType | None = None,
        **intervals: Unpack[Intervals],
    ) -> Report[Any]:
        """Report metrics of all the batches so far. More may be added afterwards.

        Parameters
        ----------
        metrics : str, Metric or a list of them, optional
            By default, the usual ones that the scores support.
        threshold : float, optional
            In place of the accumulator's own, unless the scores have been coarsened.
        average : {"macro", "weighted", "micro"}, default "macro"
            How the values of three classes or more are averaged.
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
        settings, state = read_intervals(intervals), self._state
        options = self._options_for(
            ReadOptions.checked(threshold=threshold, average=average, labels=labels), score_type
        )
        rows = state.buffer.batch()
        if len(rows) and not (state.store or state.waiting or settings or self._max_bytes):
            engine = engine_of(rows, _plan_of(state, options))  # which is quickest for rows that were never sorted
            engine.dropped = state.counted.dropped
            return make_report(engine, metrics)
        state = self._snapshot()
        if state.schema.width > 1 and options.labels is not None:
            state = state.expecting(Schema(), ColumnClasses().given(state.schema, options)).compacted()
        plan = _plan_of(state, options)
        own = state.plan.spec.threshold
        moved = state.store and state.store.sketches and plan.spec.threshold != own
        if moved and any("cells" in metric.needs for metric in choose_metrics(metrics, plan)):
            raise ValueError(
                f"threshold must be {own!r}, the one that was counted before the scores were coarsened, but is "
                f"{threshold!r}. Give it when making the accumulator, or use ThresholdCounter."
            )
        store, bounded = state.store or Store.empty(state.plan), self._max_bytes is not None
        return make_report(StreamEngine.of(store, plan, state.counted.dropped, bounded), metrics, settings)

    def _options_for(self, given: ReadOptions, score_type: ScoreType | None) -> ReadOptions:
        own = self._options
        if score_type not in (None, own.score_type) and (own.score_type, score_type) != ("auto", "score"):
            raise TypeError(
                f"score_type={score_type!r} changes what is kept of each batch: give it when making the accumulator. "
                'evaluate takes only "score", in place of "auto".'
            )
        threshold = own.threshold if given.threshold is None else given.threshold
        labels = own.labels if given.labels is None else given.labels
        return replace(
            own, threshold=threshold, labels=labels, average=given.average, score_type=score_type or own.score_type
        )


def _plan_of(state: AccumulatorState, options: ReadOptions) -> Plan:
    plan = resolve(state.schema, options if state.schema.width < 2 else replace(options, labels=state.columns.known))
    named, predictions = plan.positive_predictions, state.schema.predictions
    if state.schema.width == 1 and predictions is not None:
        guessed = predictions.values.tolist()
        if plan.classes is not None or (named is not None and any((one in named) != one for one in guessed)):
            raise ValueError(
                f"y_score holds {guessed}, which could be predicted classes or flags for the positive class. "
                "Count classes with ConfusionCounter, or pass threshold=1 for flags."
            )
    return plan
