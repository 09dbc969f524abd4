"""From what a `ScoreAccumulator` holds to the engine that answers a call."""

from dataclasses import replace

import numpy as np

from rocsweep.data.plan import Plan, resolve
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.schema import Schema
from rocsweep.data.score_spec import ScoreType
from rocsweep.engines.base import Engine
from rocsweep.metrics.selection import MetricsLike, choose_metrics
from rocsweep.streaming import rows
from rocsweep.streaming.columns import ColumnClasses
from rocsweep.streaming.engine import StreamEngine
from rocsweep.streaming.saved import Saved
from rocsweep.streaming.state import AccumulatorState
from rocsweep.streaming.store import Store


def options_for(own: ReadOptions, given: ReadOptions, score_type: ScoreType | None) -> ReadOptions:
    """The accumulator's own, with those that a call may change."""
    if score_type not in (None, own.score_type) and (own.score_type, score_type) != ("auto", "score"):
        raise TypeError(
            f"score_type={score_type!r} changes what is kept of each batch: give it when making the accumulator. "
            'evaluate takes only "score", in place of "auto".'
        )
    threshold = own.threshold if given.threshold is None else given.threshold
    labels = own.labels if given.labels is None else given.labels
    averaging: Saved = {"average": given.average, "undefined": given.undefined}
    return replace(own, threshold=threshold, labels=labels, score_type=score_type or own.score_type, **averaging)


def unsorted_engine(state: AccumulatorState, options: ReadOptions, pooled: bool) -> Engine | None:
    """None unless all the rows are still in the buffer."""
    is_unsorted = state.buffer.filled and not (state.store or state.waiting) and state.policy.is_tallied()
    if is_unsorted and not (state.max_bytes or options.average == "samples"):
        state, batch = state.unsorted()  # which is quickest as it is, for rows that were never sorted
        if len(batch):
            engine = rows.engine_of(batch, _plan_of(state, options, pooled))
            _, engine.dropped, engine.ignored = state.counted
            return engine
    return None


def stream_engine(state: AccumulatorState, options: ReadOptions, metrics: MetricsLike, pooled: bool) -> StreamEngine:
    """Of a compacted state."""
    if state.schema.width > 1 and options.labels is not None:
        state = state.expecting(Schema(), ColumnClasses().given(state.schema, options)).compacted()
    plan, policy = _plan_of(state, options, pooled), state.policy or state.policy_for(state.schema, state.columns)
    store, own = state.store or Store.empty(policy), policy.plan.spec
    is_counted = state.store and ("classes" not in store.tallies or options.average == "samples")
    if is_counted and any("cells" in metric.needs for metric in choose_metrics(metrics, plan)):
        if plan.spec.threshold != own.threshold:
            raise ValueError(
                f"threshold must be {own.threshold!r}, the one that was counted as the scores were let go, but is "
                f"{options.threshold!r}. Give it when making the accumulator, or use ThresholdCounter."
            )
        if plan.spec.higher_is_positive != own.higher_is_positive:
            raise ValueError("y_score holds predicted classes, of which 0 is positive. Use ConfusionCounter.")
    if pooled and policy.plan.groups is not None:
        store = store.regrouped(np.zeros(len(policy.plan.groups), np.int64), None)
    return StreamEngine.of(store, plan, state.counted, bounded=state.max_bytes is not None)


def _plan_of(state: AccumulatorState, options: ReadOptions, pooled: bool) -> Plan:
    plan = resolve(state.schema, options if state.schema.width < 2 else replace(options, labels=state.columns.known))
    named, predictions = plan.positive_predictions, state.schema.predictions
    if state.schema.width == 1 and predictions is not None:
        guessed = predictions.values.tolist()
        if plan.is_multiclass or (named is not None and any((one in named) != one for one in guessed)):
            raise ValueError(
                f"y_score holds {guessed}, which could be predicted classes or flags for the positive class. "
                "Count classes with ConfusionCounter, or pass threshold=1 for flags."
            )
    plan = replace(plan, labels_given=options.labels is not None)  # the sorted order of text is no scale
    return plan.ungrouped() if pooled else plan
