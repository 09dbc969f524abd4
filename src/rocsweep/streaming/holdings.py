"""All that a `ScoreAccumulator` knows, as a value that is replaced whole, so that a failure loses nothing."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rocsweep import tuning
from rocsweep.arrays import Array
from rocsweep.data.column import Column
from rocsweep.data.containers import read
from rocsweep.data.rows import Weighting
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.problems.problem import MulticlassProblem
from rocsweep.streaming import columns, store
from rocsweep.streaming.batches import Batch, Seen, converted, read_batch, stored_dtype
from rocsweep.streaming.decisions import table_of_decisions
from rocsweep.streaming.description import Description
from rocsweep.streaming.moments import Moments
from rocsweep.streaming.runs import Run
from rocsweep.streaming.store import Exact, Store
from rocsweep.summaries.confusion import require_few_enough

LEAST_BYTES = 256
_MOST_WAITING = 256  # batches, beyond which they are joined into one
_UNNAMED_BYTES = 1 << 26  # of rows that wait for the class of each column to be known


@dataclass(frozen=True)
class Holdings:
    description: Description
    max_bytes: int | None
    seen: Seen = field(default_factory=Seen)
    width: int = 0  # the columns of y_score, once it has been seen
    columns: Array | None = None  # the class of each, once that is known
    stores: tuple[Store, ...] = ()  # one; or one for each class, and with logits again for its log odds
    decisions: Moments | None = None  # by true and predicted class, if there are several
    waiting: tuple[Batch, ...] = ()  # checked copies that are not in the stores yet
    waiting_bytes: int = 0

    @property
    def stored_bytes(self) -> int:
        return sum(one.nbytes for one in self.stores) + (self.decisions.nbytes if self.decisions else 0)

    @property
    def budget(self) -> int | None:
        """For arrays. The rest of `max_bytes` is for Python's objects, or the header of a file."""
        return self.max_bytes and self.max_bytes - min(self.max_bytes // 8, 32768 + 2048 * self.width)

    @property
    def room(self) -> int:
        """The bytes that may wait. Sorting pays with more rows, the more there are in the stores."""
        if self.budget is not None:
            return min(self.budget // 3, self.budget - self.stored_bytes)
        row_bytes = 1 + self.width * stored_dtype(self.seen.dtype or "float64").itemsize
        return max(min(tuning.BLOCK_ROWS * row_bytes, 1 << 25), min(self.stored_bytes // 4, 1 << 25))

    def spec(self, threshold: Any = None, *, of_odds: bool = False) -> ScoreSpec:
        """The log odds that come from a matrix of logits are float64, whatever the logits were."""
        derived = self.description.score_type == "logit" and (of_odds or self.width == 2)
        return self.description.spec("float64" if derived else self.seen.dtype, self.seen.within_unit, threshold)

    def holds_predictions(self, threshold: Any) -> bool:
        """Whether the scores are a vector of 0 and 1 that no threshold marks as flags."""
        unasked = threshold is None and self.description.threshold is None
        return unasked and self.width == 1 and self.spec().score_type == "label"

    def expecting(self, width: int, seen: Seen) -> "Holdings":
        """Ready for more data like this, if it fits what is here."""
        if self.width not in (0, width):
            raise ValueError(
                f"y_score must have the same columns in every batch, but has {width} where the earlier ones had "
                f"{self.width}. Pass either the positive class's scores or a column for each class, throughout."
            )
        seen = self.seen.joined(seen) if width > 1 else self.seen.joined_binary(seen, self.description)
        if not self.width:
            return replace(self, seen=seen, width=width, **self._empty_stores(width))
        if seen.dtype == self.seen.dtype:
            return replace(self, seen=seen)
        # Whatever cannot be converted must be found now, while the batch that causes it can still be rejected.
        holdings = replace(self, seen=seen, waiting=tuple(_copied(batch, seen) for batch in self.waiting))
        return replace(holdings, stores=tuple(holdings._widened(self.stores))).flushed()

    def _widened(self, stores: Iterable[Store]) -> list[Store]:
        dtypes = [stored_dtype(self.spec(of_odds=of_odds).dtype) for of_odds in (False, True)]
        return [store.widened(one, dtypes[i >= self.width]) for i, one in enumerate(stores)]

    def _empty_stores(self, width: int) -> dict[str, Any]:
        if width <= 2:
            return {"stores": (Exact(),)}
        require_few_enough(width)
        stores = (Exact(),) * (width * (2 if self.description.score_type == "logit" else 1))
        least = 2 * (32 * width * width + LEAST_BYTES * len(stores))
        if self.max_bytes is not None and self.max_bytes < least:
            raise ValueError(f"max_bytes must be at least {least:,} for {width:,} classes, but is {self.max_bytes:,}.")
        return {"stores": stores, "decisions": Moments.zeros((width, width))}

    def with_batch(self, batch: Batch) -> "Holdings":
        """With a checked batch that `expecting` has prepared for. Its truth is a mask if its scores are a vector."""
        if not len(batch.truth):
            return self
        size = batch.truth.values.nbytes + batch.scores.values.nbytes
        size += sum(values.nbytes for values in batch.weighting if values is not None) + 1024  # and its objects
        if self.width > 1 and self.columns is None:
            return self._with_unnamed(batch, size)
        if self.waiting_bytes + size > self.room:
            return self.flushed()._with_rows(batch)
        return self._with_waiting(batch, size)

    def _with_waiting(self, batch: Batch, size: int) -> "Holdings":
        waiting = (*self.waiting, _copied(batch, self.seen))
        waiting = (joined(waiting),) if len(waiting) > _MOST_WAITING else waiting
        return replace(self, waiting=waiting, waiting_bytes=self.waiting_bytes + size)

    def _with_unnamed(self, batch: Batch, size: int) -> "Holdings":
        if self.waiting_bytes + size <= (_UNNAMED_BYTES if self.budget is None else self.room):
            return self._with_waiting(batch, size)
        return self.numbered().with_batch(batch)

    def named(self, classes: Array | None) -> "Holdings":
        """With the class of each column, if they are known."""
        if classes is None:
            return self
        if self.columns is not None:
            columns.require_same(self.columns, classes)
            return self
        return replace(self, columns=classes).flushed()

    def numbered(self) -> "Holdings":
        """With the columns taken for the classes 0, 1, ..., if nothing has named them."""
        if self.width < 2 or self.columns is not None:
            return self
        return self.named(columns.numbered(self.seen.classes, self.width, self.description))

    def flushed(self) -> "Holdings":
        if not self.waiting or (self.width > 1 and self.columns is None):
            return self
        return replace(self, waiting=(), waiting_bytes=0)._with_rows(joined(self.waiting))

    def _with_rows(self, batch: Batch) -> "Holdings":
        # A bounded accumulator works in pieces, so that a huge batch needs no huge scratch space.
        step = len(batch.truth) if self.max_bytes is None else max(4 * tuning.BLOCK_ROWS, self.max_bytes // 8)
        holdings, dtype = self, stored_dtype(self.seen.dtype or "float64")
        for start in range(0, len(batch.truth), step):
            rows: Any = slice(start, start + step)
            scores = Column("y_score", converted(batch.scores.values[rows], dtype))
            holdings = holdings._with_piece(Batch(batch.truth.take(rows), scores, batch.weighting.take(rows)))
        return holdings

    def _with_piece(self, batch: Batch) -> "Holdings":
        if self.columns is None:
            return self._with_stores([Exact((Run.of_rows(batch.truth.values, batch.scores.values, batch.weighting),))])
        problem, decisions = columns.problem_of(batch, self.columns, self.description), None
        views = problem.views("ranking")
        if isinstance(problem, MulticlassProblem):
            views = views + (problem.views("probability") if len(self.stores) > self.width else [])
            decisions = table_of_decisions(problem)
        runs = [Run.of_rows(*view.rows.whole()[:2], problem.weighting) for view in views]
        return self._with_stores([Exact((run,)) for run in runs], decisions)

    def _with_stores(self, stores: list[Store], decisions: Moments | None = None) -> "Holdings":
        budget, decisions = self.budget, self.decisions.plus(decisions) if self.decisions and decisions else None
        if budget is not None:
            budget = (budget - (32 * self.width**2 if decisions else 0)) // len(stores)
        readings = self.spec(), self.spec(of_odds=True)
        pairs = enumerate(zip(self.stores, stores, strict=True))
        combined = [store.combined(mine, more, readings[i >= self.width], budget) for i, (mine, more) in pairs]
        return replace(self, stores=tuple(combined), decisions=decisions)

    def compacted(self) -> "Holdings":
        holdings = self.flushed()
        return replace(holdings, stores=tuple(map(store.compacted, holdings.stores)))

    def state(self) -> dict[str, Any]:
        """After `compacted`."""
        waiting = joined(self.waiting) if self.waiting else None
        return {
            "seen": self.seen._asdict(),
            "width": self.width,
            "columns": self.columns,
            "stores": [store.state_of(one) for one in self.stores],
            "decisions": self.decisions and self.decisions._asdict(),
            "waiting": waiting and [waiting.truth.decoded(), waiting.scores.values, *waiting.weighting[:2]],
        }

    def with_state(self, state: dict[str, Any]) -> "Holdings":
        if not (width := state["width"]):
            return self
        seen = Seen.restored(state["seen"])
        holdings = self.expecting(width, seen).named(state["columns"])
        if width > 1 and holdings.columns is None:
            holdings = holdings.named(columns.classes_of(holdings.seen.classes, width))
        stores = holdings._widened(map(store.restored, state["stores"]))
        decisions = state["decisions"] and Moments.restored(state["decisions"], (width, width))
        holdings = holdings._with_stores(stores, decisions)
        if state["waiting"]:
            truth, scores, weights, counts = state["waiting"]
            batch = read_batch(truth, scores, weights, counts, "y_score", "raise")
            columns.check_rows(batch, holdings.columns, self.description)
            holdings = holdings.with_batch(batch)
        # Rows that wait are stored now if the stores have taken their room, or their classes may not fit.
        return holdings.flushed() if holdings.waiting_bytes > holdings.room or width > 1 else holdings


def _copied(batch: Batch, seen: Seen) -> Batch:
    categories = None if batch.truth.categories is None else batch.truth.categories.copy()
    truth = Column("y_true", batch.truth.values.copy(), categories)
    scores = converted(batch.scores.values, stored_dtype(seen.dtype or "float64")).copy()
    weighting = Weighting(*(None if values is None else values.copy() for values in batch.weighting))
    return Batch(truth, Column("y_score", scores), weighting)


def joined(batches: tuple[Batch, ...]) -> Batch:
    """The rows of all the batches, whose scores have one dtype."""
    if len(batches) == 1:
        return batches[0]

    def weights(field: int) -> Array | None:
        parts = [batch.weighting[field] for batch in batches]
        if all(part is None for part in parts):
            return None
        return np.concatenate([np.ones(len(b.truth)) if p is None else p for b, p in zip(batches, parts, strict=True)])

    truth = read(np.concatenate([batch.truth.decoded() for batch in batches]), "y_true")
    scores = Column("y_score", np.concatenate([batch.scores.values for batch in batches]))
    return Batch(truth, scores, Weighting(*map(weights, range(3))))
