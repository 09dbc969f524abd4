"""Checked rows that wait to be stored. Beside a vector of scores, their truth says whether each is positive."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsweep.arrays import Array, Ints
from rocsweep.data.batch import Batch
from rocsweep.data.column import Column
from rocsweep.data.containers import read
from rocsweep.data.dataset import View
from rocsweep.data.factorize import look_up
from rocsweep.data.keys import KeyColumn
from rocsweep.data.multiclass import MulticlassDataset
from rocsweep.data.plan import Plan
from rocsweep.data.planned import apply_plan
from rocsweep.data.rows import Rows, Weighting, marked_rows
from rocsweep.data.schema import LabelSet, converted, stored_dtype
from rocsweep.engines.memory import MemoryEngine
from rocsweep.streaming.policy import StoragePolicy


@dataclass(frozen=True, eq=False)
class ReducedBatch(Batch):
    """Its scores are records: the predicted column, and the row's score in each view other than the classes."""


@dataclass(frozen=True, eq=False, kw_only=True)
class _ReducedDataset(MulticlassDataset):
    views: Mapping[View, Rows]

    def columns(self, view: View = "classes") -> list[Rows]:
        return [self.views[view]]


def reduced(batch: Batch, policy: StoragePolicy) -> ReducedBatch:
    """While the columns are still in the cache."""
    dataset = apply_plan(replace(batch, by=None), policy.plan)
    assert isinstance(dataset, MulticlassDataset)
    found = {str(view): dataset.columns(view)[0].scores for view in policy.needs if view != "classes"}
    # Only the counts and the top label read the prediction.
    predicted = dataset.predicted if policy.needs["classes"] or "top_label" in found else dataset.truth
    records = np.empty(len(batch), [("predicted", np.int32), ("top_label", np.float64), ("true_rank", np.int64)])
    for name, values in {"predicted": predicted, "top_label": 0, "true_rank": 0, **found}.items():
        records[name] = values
    return ReducedBatch(batch.truth, Column("y_score", records), batch.weighting, batch.by)


def engine_of(batch: Batch, plan: Plan) -> MemoryEngine:
    if plan.schema.width == 1:
        dataset = apply_plan(batch, replace(plan, pos_label=None, positive_predictions=None))
        return MemoryEngine(replace(dataset, plan=plan))
    if not isinstance(batch, ReducedBatch):
        return MemoryEngine(apply_plan(batch, plan))
    assert plan.classes is not None
    records, hard = batch.scores.values, replace(plan, schema=replace(plan.schema, width=1))
    dataset = apply_plan(replace(batch, scores=read(plan.classes[records["predicted"]], "y_score")), hard)
    assert isinstance(dataset, MulticlassDataset)
    top = Column("y_score", records["top_label"].astype(stored_dtype(plan.spec.dtype)))
    views = {
        "top_label": marked_rows(dataset.predicted == dataset.truth, top, batch.weighting),
        "true_rank": marked_rows(
            np.ones(len(batch), bool), Column("y_score", records["true_rank"].copy()), batch.weighting
        ),
    }
    parts: dict[str, Any] = {name: getattr(dataset, name) for name in ("weighting", "groups", "truth", "scores")}
    return MemoryEngine(_ReducedDataset(plan=plan, views=views, **parts))  # type: ignore[arg-type]


def nbytes_of(batch: Batch) -> int:
    keys = () if batch.by is None else batch.by.encoded
    arrays = batch.truth.column.values, batch.scores.values, *batch.weighting, *keys
    return sum(values.nbytes for values in arrays if values is not None) + 1024  # for the objects


def copied(batch: Batch, dtype_name: str) -> Batch:
    """In memory of its own, with only what `engine_of` reads."""
    truth, scores, by = batch.truth.column, batch.scores.values, None
    truth = Column("y_true", truth.values.copy(), None if truth.categories is None else truth.categories.copy())
    if not isinstance(batch, ReducedBatch):
        scores = converted(scores, stored_dtype(dtype_name)).copy()
    if batch.by is not None:
        by = keys_of(*batch.by.encoded)
    weighting = Weighting(*(None if values is None else values.copy() for values in batch.weighting))
    return type(batch)(KeyColumn(truth), Column("y_score", scores), weighting, by, layout=batch.layout)


def keys_of(codes: Array, groups: Array) -> KeyColumn:
    return KeyColumn(Column("by", codes, groups, ordered=True))


def taken(batch: Batch, rows: Ints | slice) -> Batch:
    """Some of the rows, in their order."""
    chosen: Any = rows
    if (layout := batch.layout) is not None and (starts := layout.label_starts) is not None:
        before = (
            starts.clip(rows.start, rows.stop) - rows.start if isinstance(rows, slice) else rows.searchsorted(starts)
        )
        layout = layout._replace(label_starts=before)
    truth, by = (keys and KeyColumn(keys.column.take(chosen)) for keys in (batch.truth, batch.by))
    return type(batch)(truth, batch.scores.take(chosen), batch.weighting.take(rows), by, layout=layout)  # type: ignore[arg-type]


def joined(batches: Sequence[Batch], groups: Array | None) -> Batch:
    """The rows of all the batches, whose scores have one dtype. Their keys are among `groups`."""
    if len(batches) == 1:
        return batches[0]
    order: Any = slice(None)
    if (layout := batches[0].layout) is not None and layout.labels is not None:
        starts: Any = [batch.layout.label_starts for batch in batches]  # type: ignore[union-attr]
        numbers = np.arange(len(layout.labels), dtype=np.min_scalar_type(len(layout.labels)))
        order = np.concatenate([numbers.repeat(np.diff(own)) for own in starts]).argsort(kind="stable")
        layout = layout._replace(label_starts=np.sum(starts, axis=0))

    def together(parts: list[Any]) -> Any:
        if all(part is None for part in parts):
            return None
        return np.concatenate([np.ones(len(b)) if p is None else p for b, p in zip(batches, parts, strict=True)])[order]

    truth = KeyColumn(read(together([batch.truth.column.decoded() for batch in batches]), "y_true"))
    scores = Column("y_score", together([batch.scores.values for batch in batches]))
    weighting = Weighting(*(together([batch.weighting[field] for batch in batches]) for field in range(3)))
    by = None if groups is None else keys_of(together([group_numbers(batch.by, groups) for batch in batches]), groups)
    return type(batches[0])(truth, scores, weighting, by, layout=layout)


def group_numbers(column: KeyColumn | None, groups: Array) -> Array:
    """Each row's place among `groups`, or their number if it has none."""
    assert column is not None
    codes, keys = column.encoded
    is_same = keys.dtype == groups.dtype and np.array_equal(keys, groups)
    return codes if is_same else look_up(LabelSet(groups).places_of(keys).astype(np.int32), codes)
