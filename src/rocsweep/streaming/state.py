"""All that a `ScoreAccumulator` knows, as a value that is replaced whole, so that a failure loses nothing."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Ints
from rocsweep.cached import cached_property
from rocsweep.data.batch import Batch, read_batch
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.schema import LabelSet, Schema, converted, stored_dtype
from rocsweep.kernels.streams import IGNORED
from rocsweep.metrics.metric import Metric
from rocsweep.streaming import rows
from rocsweep.streaming.accumulator import Totals
from rocsweep.streaming.batches import Familiar, fits_schema, merged_schema
from rocsweep.streaming.buffer import MARKS, RowBuffer, distinct_scores
from rocsweep.streaming.columns import ColumnClasses
from rocsweep.streaming.policy import StoragePolicy
from rocsweep.streaming.saved import Saved, restored_schema, saved, saved_schema
from rocsweep.streaming.store import Store

_MOST_WAITING = 256  # batches, beyond which they are joined into one
_UNNAMED_BYTES = 1 << 26  # of rows that wait for the class of each column to be known
_UNSORTED_BYTES = 1 << 30  # of scores that hardly repeat, and so are no larger as they came


@dataclass(frozen=True, eq=False)
class AccumulatorState:
    """A row is in one of three places: the buffer, a waiting batch or the store."""

    options: ReadOptions
    metrics: tuple[Metric, ...] | None
    max_bytes: int | None
    schema: Schema = field(default_factory=Schema)  # it may lack the groups of the rows in the buffer
    columns: ColumnClasses = field(default_factory=ColumnClasses)  # once known, they replace the schema's headers
    familiar: Familiar | None = None
    buffer: RowBuffer = field(default_factory=lambda: RowBuffer.empty(np.float64, 0, False))
    waiting: tuple[Batch, ...] = ()
    waiting_bytes: int = 0
    store: Store | None = None
    counted: Totals = field(default_factory=Totals)  # less the rows in the buffer
    policy: StoragePolicy = None  # type: ignore[assignment]  # `expecting` keeps it up with the schema

    @property
    def totals(self) -> Totals:
        return self.counted.plus(self.buffer.totals)

    @property
    def stored_bytes(self) -> int:
        return 0 if self.store is None else self.store.nbytes

    @property
    def nbytes(self) -> int:
        """The buffer's pages take no memory until they are written."""
        return self.stored_bytes + self.waiting_bytes + self.buffer.filled * self.buffer.element_bytes

    @cached_property
    def _may_wait(self) -> int:
        """In bytes. Sorting pays with more rows, the more there are in the store."""
        if (budget := self.policy.budget) is not None:
            return min(budget // 3, budget - self.stored_bytes)
        if self.is_unnamed:
            return _UNNAMED_BYTES
        if not self.policy.is_tallied():
            return 16 * tuning.BLOCK_ROWS
        row_bytes = 1 + self.policy.axes().labels * stored_dtype(self.schema.dtype).itemsize
        return min(max(tuning.BLOCK_ROWS * row_bytes, self.stored_bytes // 4), 1 << 25)

    @property
    def is_unnamed(self) -> bool:
        return self.schema.width > 1 and self.columns.classes is None

    def sizes_by_label(self) -> Array:
        buffer, labels = self.buffer, max(self.buffer.labels, 1)
        sizes = np.count_nonzero(buffer.marks[: buffer.filled].reshape(-1, labels) != IGNORED, axis=0)
        for batch in self.waiting:
            assert batch.layout is not None
            counts, starts = batch.weighting.counts, np.asarray(batch.layout.label_starts)
            sizes = sizes + np.diff(starts if counts is None else np.append(0, counts.cumsum())[starts])
        stored = 0 if self.store is None else self.store.summaries["classes"].n.reshape(labels, -1).sum(axis=1)
        return np.asarray(sizes + stored)

    def counting(self, more: Totals) -> "AccumulatorState":
        return replace(self, counted=self.counted.plus(more))

    def policy_for(self, schema: Schema, columns: ColumnClasses) -> StoragePolicy:
        options = replace(self.options, labels=columns.classes) if schema.width > 1 else self.options
        return StoragePolicy.of(schema, options, self.metrics, self.max_bytes)

    def expecting(self, more: Schema, columns: ColumnClasses | None = None) -> "AccumulatorState":
        """Ready for more data like this. Whatever would fail as it is stored must fail now, while it can be refused."""
        schema = merged_schema(self.schema, more, self.options)
        if schema is self.schema and columns is None:
            return self
        widens = schema.dtype != self.schema.dtype or not self.schema.width
        if widens and len(self.buffer.scores):
            return self._drained().expecting(more, columns)
        columns = self.columns.merge(columns or ColumnClasses()).given(schema, self.options)
        schema = schema if columns.known is None else replace(schema, headers=None)
        # The number of groups must be checked against a budget as they come, so then their keys cannot wait.
        familiar = None if self.max_bytes and schema.groups else Familiar.of(schema, self.options)
        state = replace(
            self, schema=schema, columns=columns, familiar=familiar, policy=self.policy_for(schema, columns)
        )
        if widens:
            labels = 0 if schema.label_names is None else len(schema.label_names)
            buffer = RowBuffer.empty(stored_dtype(schema.dtype), labels, schema.groups is not None)
            waiting = tuple(rows.copied(batch, schema.dtype) for batch in state.waiting)
            store = state.store and state.store.widened(state.policy.plan.spec.dtype)
            state = replace(state, store=store, waiting=waiting, buffer=buffer)
        changes_form = self.policy is not None and self.policy.reads_each_column != state.policy.reads_each_column
        return state._flushed() if widens or changes_form or self.is_unnamed else state

    def with_batch(self, batch: Batch) -> "AccumulatorState":
        """With a checked batch that `expecting` has prepared for."""
        if not len(batch):
            return self.counting(Totals.of(batch))
        is_binary = self.schema.width == 1 and not self.buffer.labels
        keys = self._buffer_keys(batch)
        if is_binary and (keys is None) == (batch.by is None) and batch.weighting.total_weights is None:
            scores = converted(batch.scores.values, self.buffer.scores.dtype)
            if (state := self.buffered(batch.truth.column.values, scores, keys, MARKS)) is not None:
                return state.counting(Totals.of(batch)._replace(observations=0))
        return self._drained()._with_waiting(batch).counting(Totals.of(batch))

    def for_buffer(self, truth: Array, scores: Array, keys: Array | None, half: str | None) -> Any:
        """The arguments of `RowBuffer.take`, if the rows have the form of those in the buffer. Otherwise None."""
        familiar, shape = self.familiar, truth.shape
        if familiar is None or (scores.dtype, half) != familiar.given_as or scores.shape != shape or not truth.size:
            return None
        if (keys is None) != (self.buffer.keys is None) or not fits_schema(shape, self.schema):
            return None
        if keys is not None and (keys.dtype.kind != "i" or keys.shape != (shape[:1] if self.buffer.labels else shape)):
            return None
        return truth.ravel(), scores.ravel(), keys if keys is None else keys.ravel(), familiar.expected

    def _buffer_keys(self, batch: Batch) -> Array | None:
        """Its keys, if they are plain integers that may wait in the buffer."""
        if batch.by is None or self.familiar is None or batch.by.column.categories is not None:
            return None
        return batch.by.column.values if batch.by.column.values.dtype.kind == "i" else None

    def buffered(self, truth: Array, scores: Array, keys: Array | None, expected: Ints) -> "AccumulatorState | None":
        """With these flat rows, unless they are too many to wait or not as `expected`."""
        state = self if self.buffer.filled + len(truth) <= len(self.buffer.scores) else self._with_space(scores)
        if state is None:
            return None
        buffer = replace(state.buffer)  # it shares the memory, and leaves the rows there as they are
        return replace(state, buffer=buffer) if buffer.take(truth, scores, keys, expected) else None

    def _with_space(self, scores: Array) -> "AccumulatorState | None":
        state, buffer = self._flushed(), self.buffer
        most, needed = state._may_wait // buffer.element_bytes, buffer.filled + len(scores)
        if needed > most and state._may_stay_unsorted(needed, max(scores, buffer.scores[: buffer.filled], key=len)):
            most = _UNSORTED_BYTES // buffer.element_bytes
        if needed <= most:
            return replace(state, buffer=buffer.resized(min(4 * needed, most)))
        if len(scores) > most:
            return None
        state = state._drained()._flushed()
        return replace(state, buffer=state.buffer.resized(max(state._may_wait, 0) // buffer.element_bytes))

    def _may_stay_unsorted(self, count: int, scores: Array) -> bool:
        if self.max_bytes or self.store or not self.policy.is_tallied() or "16" in self.schema.dtype:
            return False
        return scores.itemsize > 2 and count <= 2 * distinct_scores(scores) * self.policy.axes().size

    def unsorted(self) -> tuple["AccumulatorState", Batch]:
        """A state with no buffer that counts its rows and knows their groups, and those rows."""
        buffer = replace(self.buffer)  # another thread may append to it
        batch = buffer.batch(by_position=self.options.average == "samples")
        state = replace(self, buffer=buffer.emptied(), counted=self.counted.plus(buffer.totals))
        if batch.by is not None and len(batch):
            state = state.expecting(replace(state.schema, groups=LabelSet.of(batch.by)))
        return state, batch

    def _drained(self) -> "AccumulatorState":
        if not len(self.buffer.scores):
            return self
        state, batch = self.unsorted()
        return state._with_waiting(batch) if len(batch) else state

    def _with_waiting(self, batch: Batch) -> "AccumulatorState":
        if not (self.policy.reads_each_column or self.is_unnamed or isinstance(batch, rows.ReducedBatch)):
            batch = rows.reduced(batch, self.policy)
        size = self.waiting_bytes + rows.nbytes_of(batch)
        if size <= self._may_wait and self.options.average != "samples":  # joining would lose the rows' positions
            waiting = (*self.waiting, rows.copied(batch, self.schema.dtype))
            if len(waiting) > _MOST_WAITING:
                waiting = (rows.joined(waiting, self.policy.plan.groups),)
            return replace(self, waiting=waiting, waiting_bytes=size)
        if self.is_unnamed:
            return self.expecting(Schema(), self.columns.numbered(self.schema))._with_waiting(batch)
        return self._flushed()._with_waiting(batch) if self.waiting else self._with_stored(batch)

    def _flushed(self) -> "AccumulatorState":
        if not self.waiting or self.is_unnamed:
            return self
        batch = rows.joined(self.waiting, self.policy.plan.groups)
        return replace(self, waiting=(), waiting_bytes=0)._with_stored(batch)

    def _with_stored(self, batch: Batch) -> "AccumulatorState":
        pieces, store = [batch], self.store or Store.empty(self.policy)
        if self.max_bytes and batch.positions is None:  # so that a huge batch needs no huge scratch space
            blocks = threads.slices(len(batch), max(4 * tuning.BLOCK_ROWS, self.max_bytes // 8))
            pieces = [rows.taken(batch, block) for block in blocks] if len(blocks) > 1 else pieces
        for piece in pieces:
            store = store.with_rows(rows.engine_of(piece, self.policy.plan), self.policy)
        return replace(self, store=store)

    def compacted(self) -> "AccumulatorState":
        """With every row in the store, unless the columns' classes are unknown, and each score there once."""
        state = self._drained()._flushed()
        return replace(state, store=state.store and state.store.over(state.policy.plan.groups).compacted())

    def selected(self, groups: LabelSet) -> "AccumulatorState":
        """After `compacted`, with only these of its groups, of which there is at least one."""
        state = AccumulatorState(self.options, self.metrics, self.max_bytes)
        state = state.expecting(replace(self.schema, groups=groups), self.columns)
        if self.store is not None:
            store = self.store.over(groups.values)
            sizes = store.summaries["classes"].n.sum() // (self.schema.width if self.schema.width > 2 else 1)
            state = replace(state, store=store, counted=Totals(int(sizes)))
        for batch in self.waiting:
            kept = np.flatnonzero(rows.group_numbers(batch.by, groups.values) < len(groups.values))
            state = state.with_batch(rows.taken(batch, kept))
        return state

    def saved(self) -> Saved:
        """After `compacted`."""
        waiting: Saved | None = None
        if self.waiting:
            batch = rows.joined(self.waiting, groups := self.policy.plan.groups)
            waiting = {"y_true": batch.truth.column.decoded(), "y_score": batch.scores.values}
            waiting |= {"sample_weight": batch.weighting.weights, "counts": batch.weighting.counts}
            waiting["by"] = None if groups is None else rows.group_numbers(batch.by, groups)
        views = self.store and self.store.saved()
        return {"schema": saved_schema(self.schema), "columns": saved(self.columns), "views": views, "waiting": waiting}

    def with_saved(self, contents: Saved) -> "AccumulatorState":
        schema, columns = restored_schema(contents["schema"]), ColumnClasses(**contents["columns"])
        if not schema.width:
            return self
        state = self._drained().expecting(schema, columns)
        policy, groups = state.policy, schema.groups and schema.groups.values
        if contents["views"]:
            theirs = policy._replace(plan=replace(policy.plan, schema=replace(state.schema, groups=schema.groups)))
            more = Store.restored(contents["views"], theirs).widened(policy.plan.spec.dtype)
            state = replace(state, store=(state.store or Store.empty(policy)).merge(more, policy))
        if contents["waiting"]:
            batch = read_batch(options=ReadOptions(), **contents["waiting"])
            state = state.expecting(replace(Schema.of(batch, self.options), dtype=schema.dtype, groups=schema.groups))
            state = state._with_waiting(replace(batch, by=batch.by and rows.keys_of(batch.by.column.values, groups)))  # type: ignore[arg-type]
        return state._flushed() if state.waiting_bytes > state._may_wait else state  # the store may have grown
