"""All that a `ScoreAccumulator` knows, as a value that is replaced whole, so that a failure loses nothing."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rocsweep import tuning
from rocsweep.arrays import Array
from rocsweep.cached import cached_property
from rocsweep.data.batch import Batch, read_batch
from rocsweep.data.column import Column
from rocsweep.data.containers import read
from rocsweep.data.dataset import BinaryDataset, Dataset
from rocsweep.data.keys import KeyColumn
from rocsweep.data.plan import Plan, resolve
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.rows import Weighting, marked_rows
from rocsweep.data.schema import LabelSet, Schema, converted, stored_dtype
from rocsweep.engines.memory import MemoryEngine
from rocsweep.streaming.accumulator import Totals
from rocsweep.streaming.batches import Familiar, merged_schema
from rocsweep.streaming.buffer import RowBuffer
from rocsweep.streaming.columns import ColumnClasses
from rocsweep.streaming.saved import Saved, restored_schema, saved, saved_schema
from rocsweep.streaming.store import Store

LEAST_BYTES = 256
_MOST_WAITING = 256  # batches, beyond which they are joined into one
_UNNAMED_BYTES = 1 << 26  # of rows that wait for the class of each column to be known
_PATIENCE = 32  # scores that hardly repeat may fill this many blocks before they are sorted


@dataclass(frozen=True, eq=False)
class AccumulatorState:
    """A row is in one of three places: the buffer, a waiting batch or the store."""

    options: ReadOptions
    max_bytes: int | None
    schema: Schema = field(default_factory=Schema)  # with headers only until the columns' classes are known
    columns: ColumnClasses = field(default_factory=ColumnClasses)
    familiar: Familiar | None = None
    buffer: RowBuffer = field(default_factory=RowBuffer.empty)
    waiting: tuple[Batch, ...] = ()  # checked copies; beside a vector of scores, the truth is a mask
    waiting_bytes: int = 0
    store: Store | None = None
    counted: Totals = field(default_factory=Totals)  # less the rows in the buffer

    @property
    def totals(self) -> Totals:
        return Totals(self.counted.observations + self.buffer.filled, self.counted.dropped)

    @property
    def stored_bytes(self) -> int:
        return 0 if self.store is None else self.store.nbytes

    @property
    def _budget(self) -> int | None:
        """For arrays. The rest of `max_bytes` is for sums, Python's objects, or the header of a file."""
        return self.max_bytes and self.max_bytes - min(self.max_bytes // 8, 32768 + 2048 * self.schema.width)

    @property
    def _may_wait(self) -> int:
        """In bytes. Sorting pays with more rows, the more there are in the store."""
        if self._budget is not None:
            return min(self._budget // 3, self._budget - self.stored_bytes)
        if self._is_unnamed:
            return _UNNAMED_BYTES
        row_bytes = 1 + self.schema.width * stored_dtype(self.schema.dtype).itemsize
        return max(min(tuning.BLOCK_ROWS * row_bytes, 1 << 25), min(self.stored_bytes // 4, 1 << 25))

    @property
    def _is_unnamed(self) -> bool:
        return self.schema.width > 1 and self.columns.classes is None

    @cached_property
    def plan(self) -> Plan:
        return storing_plan(self.schema, replace(self.options, labels=self.columns.classes))

    def counting(self, more: Totals) -> "AccumulatorState":
        return replace(self, counted=Totals(*(a + b for a, b in zip(self.counted, more, strict=True))))

    def expecting(self, more: Schema, columns: ColumnClasses | None = None) -> "AccumulatorState":
        """Ready for more data like this. Whatever would fail as it is stored must fail now, while it can be refused."""
        schema = merged_schema(self.schema, more, self.options)
        if schema is self.schema and columns is None:
            return self
        _require_budget(self.max_bytes, schema.width)
        columns = self.columns.merge(columns or ColumnClasses()).given(schema, self.options)
        schema = schema if columns.known is None else replace(schema, headers=None)
        widens = schema.dtype != self.schema.dtype
        state = self._drained() if widens else self
        state = replace(state, schema=schema, columns=columns, familiar=Familiar.of(schema, self.options))
        spec = state.plan.spec
        if widens or not self.schema.width:
            store = state.store and state.store.widened(spec)
            waiting, buffer = tuple(map(state._copied, state.waiting)), RowBuffer.empty(stored_dtype(schema.dtype))
            state = replace(state, store=store, waiting=waiting, buffer=buffer)
        return state._flushed() if widens or self._is_unnamed else state

    def with_batch(self, batch: Batch) -> "AccumulatorState":
        """With a checked batch that `expecting` has prepared for."""
        if not len(batch) or self.schema.width > 1 or batch.weighting.total_weights is not None:
            return self._drained()._with_waiting(batch).counting(Totals(batch.observations, batch.dropped))
        state = self if self.buffer.filled + len(batch) <= len(self.buffer.scores) else self._with_space(len(batch))
        scores = converted(batch.scores.values, state.buffer.scores.dtype)
        if (buffer := state.buffer.extended(batch.truth.column.values, scores)) is not None:
            return replace(state, buffer=buffer).counting(Totals(0, batch.dropped))
        return state._with_waiting(batch).counting(Totals(len(batch), batch.dropped))

    def _with_space(self, rows: int) -> "AccumulatorState":
        """With a buffer that can take so many more rows, unless they are too many to wait."""
        state, buffer = self._flushed(), self.buffer
        row_bytes = 1 + buffer.scores.itemsize
        most, needed, patient = state._may_wait // row_bytes, buffer.filled + rows, _PATIENCE * tuning.BLOCK_ROWS
        if needed <= most:
            return replace(state, buffer=buffer.resized(min(4 * needed, most)))
        is_first = self.max_bytes is None and state.store is None
        is_wide = "float16" not in self.schema.dtype and row_bytes > 3
        if is_first and is_wide and needed <= patient and buffer.hardly_repeats():  # they are smaller as they are
            return replace(state, buffer=buffer.resized(patient))
        state = state._drained()._flushed()
        most = state._may_wait // row_bytes
        return replace(state, buffer=state.buffer.resized(most if rows <= most else 0))

    def _drained(self) -> "AccumulatorState":
        if not len(self.buffer.scores):
            return self
        rows = self.buffer.batch()
        return (
            replace(self, buffer=RowBuffer.empty(rows.scores.values.dtype))
            ._with_waiting(rows)
            .counting(Totals(len(rows)))
        )

    def _with_waiting(self, batch: Batch) -> "AccumulatorState":
        if not len(batch):
            return self
        arrays = batch.truth.column.values, batch.scores.values, *batch.weighting
        size = self.waiting_bytes + sum(values.nbytes for values in arrays if values is not None) + 1024  # and objects
        if size <= self._may_wait:
            waiting = (*self.waiting, self._copied(batch))
            return replace(
                self, waiting=(_joined(waiting),) if len(waiting) > _MOST_WAITING else waiting, waiting_bytes=size
            )
        state = replace(self, columns=self.columns.numbered(self.schema)) if self._is_unnamed else self
        return state._flushed()._with_waiting(batch) if state.waiting else state._with_stored(batch)

    def _copied(self, batch: Batch) -> Batch:
        truth = batch.truth.column
        truth = Column("y_true", truth.values.copy(), None if truth.categories is None else truth.categories.copy())
        scores = converted(batch.scores.values, stored_dtype(self.schema.dtype)).copy()
        weighting = Weighting(*(None if values is None else values.copy() for values in batch.weighting))
        return Batch(KeyColumn(truth), Column("y_score", scores), weighting)

    def _flushed(self) -> "AccumulatorState":
        if not self.waiting or self._is_unnamed:
            return self
        return replace(self, waiting=(), waiting_bytes=0)._with_stored(_joined(self.waiting))

    def _with_stored(self, batch: Batch) -> "AccumulatorState":
        # A bounded accumulator works in pieces, so that a huge batch needs no huge scratch space.
        step = len(batch) if self.max_bytes is None else max(4 * tuning.BLOCK_ROWS, self.max_bytes // 8)
        store = self.store or Store.empty(self.plan)
        for start in range(0, len(batch), step):
            rows: Any = slice(start, start + step)
            piece = Batch(KeyColumn(batch.truth.column.take(rows)), batch.scores.take(rows), batch.weighting.take(rows))
            store = store.merge(store.of_more_rows(engine_of(piece, self.plan)), self.plan, self._budget)
        return replace(self, store=store)

    def compacted(self) -> "AccumulatorState":
        """With every row in the store, unless the columns' classes are unknown, and each score there once."""
        state = self._drained()._flushed()
        return replace(state, store=state.store and state.store.compacted())

    def saved(self) -> Saved:
        """After `compacted`."""
        waiting = None
        if self.waiting:
            rows = _joined(self.waiting)
            waiting = {"y_true": rows.truth.column.decoded(), "y_score": rows.scores.values}
            waiting |= {"sample_weight": rows.weighting.weights, "counts": rows.weighting.counts}  # type: ignore[dict-item]
        views = self.store and self.store.saved()
        return {"schema": saved_schema(self.schema), "columns": saved(self.columns), "views": views, "waiting": waiting}

    def with_saved(self, contents: Saved) -> "AccumulatorState":
        schema, columns = restored_schema(contents["schema"]), ColumnClasses(**contents["columns"])
        state = self._drained().expecting(schema, columns)
        if contents["views"]:
            theirs = Store.restored(contents["views"], state.plan).widened(state.plan.spec)
            store = (state.store or Store.empty(state.plan)).merge(theirs, state.plan, state._budget)
            state = replace(state, store=store)
        if contents["waiting"]:
            rows = read_batch(options=ReadOptions(), **contents["waiting"])
            state = state.expecting(replace(Schema.of(rows, self.options), dtype=schema.dtype))._with_waiting(rows)
        return state._flushed() if state.waiting_bytes > state._may_wait else state  # the store may have grown


def storing_plan(schema: Schema, options: ReadOptions) -> Plan:
    """The plan by which rows are stored. "auto" is decided at the end, so it keeps what any outcome would need."""
    if options.score_type in ("auto", "label"):
        is_probability = schema.within_unit and schema.normalized and (schema.width == 1 or options.higher_is_positive)
        options = replace(options, score_type="probability" if is_probability else "score")
    if schema.width > 1 and options.labels is None:  # only to check the options
        options = replace(
            options, labels=np.arange(schema.width), pos_label=options.pos_label if schema.width > 2 else None
        )
        schema = replace(schema, classes=LabelSet(), headers=None)
    return resolve(replace(schema, predictions=None), options)


def engine_of(batch: Batch, plan: Plan) -> MemoryEngine:
    """For checked rows, whose truth is a mask if their scores are a vector."""
    if plan.schema.width > 1:
        return MemoryEngine(Dataset.of(batch, plan))
    scores = Column("y_score", converted(batch.scores.values, stored_dtype(plan.schema.dtype)))
    rows = marked_rows(batch.truth.column.values, scores, batch.weighting)
    return MemoryEngine(BinaryDataset(plan=plan, weighting=batch.weighting, rows=rows))


def _require_budget(max_bytes: int | None, width: int) -> None:
    """Half is for the confusion matrix."""
    if max_bytes is not None and width > 2 and max_bytes < (least := 2 * width * (32 * width + LEAST_BYTES)):
        raise ValueError(f"max_bytes must be at least {least:,} for {width:,} classes, but is {max_bytes:,}.")


def _joined(batches: tuple[Batch, ...]) -> Batch:
    """The rows of all the batches, whose scores have one dtype."""
    if len(batches) == 1:
        return batches[0]

    def weights(field: int) -> Array | None:
        parts = [batch.weighting[field] for batch in batches]
        if all(part is None for part in parts):
            return None
        return np.concatenate([np.ones(len(b)) if p is None else p for b, p in zip(batches, parts, strict=True)])

    truth = read(np.concatenate([batch.truth.column.decoded() for batch in batches]), "y_true")
    scores = Column("y_score", np.concatenate([batch.scores.values for batch in batches]))
    return Batch(KeyColumn(truth), scores, Weighting(*map(weights, range(3))))
