"""What the three accumulators share. Merging, pickling and saving all go through one plain state."""

import math
import os
import threading
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self, TypedDict

from rocsweep.arrays import Array, Data
from rocsweep.data.numbers import MAX_OBSERVATIONS
from rocsweep.files import write_atomically
from rocsweep.inference.settings import Method, Seed, Settings, settings_if_wanted
from rocsweep.results.display import counted
from rocsweep.streaming import container
from rocsweep.streaming.batches import Batch, read_batch
from rocsweep.streaming.description import Description

State = dict[str, Any]


class Intervals(TypedDict, total=False):
    """The options of `evaluate` that ask for intervals, as in `rocsweep.evaluate`."""

    confidence_level: float | None
    method: Method
    n_resamples: int
    stratified: bool
    rng: Seed
    progress: bool | None


_DEFAULTS: dict[str, Any] = {"confidence_level": None, "method": "auto", "n_resamples": 2000, "stratified": False}
_DEFAULTS |= {"rng": None, "progress": None}
_NEED_ROWS = {
    "cluster": "Pass the rows to rocsweep.evaluate",
    "by": "Keep one accumulator for each group",
    "multi_class": "Classes are taken against the rest; for one against one, pass the rows to roc_auc_score",
}


def read_intervals(given: Intervals) -> Settings | None:
    for name in given.keys() - _DEFAULTS.keys():
        if name in _NEED_ROWS:
            raise ValueError(f"{name} needs the rows themselves, which a stream does not keep. {_NEED_ROWS[name]}.")
        where = " It describes the data: give it when making the accumulator." * hasattr(Description, name)
        raise TypeError(f"evaluate got an unexpected keyword argument {name!r}.{where}")
    return settings_if_wanted(**{**_DEFAULTS, **given})


class Totals(NamedTuple):
    observations: int = 0
    mass: float = 0.0
    dropped: int = 0

    def plus(self, more: "Totals | Batch", others: int = 0) -> "Totals":
        """The sum, if it can still be held exactly beside so many `others`."""
        new = Totals(self.observations + more.observations, self.mass + more.mass, self.dropped + more.dropped)
        if new.observations + others >= MAX_OBSERVATIONS:
            raise ValueError(
                f"counts must sum to less than 2**53 to be exact, but would sum to {new.observations:.3g}. "
                "Pass larger masses as sample_weight."
            )
        if not math.isfinite(new.mass):
            raise ValueError("sample_weight must have a finite sum, but its sum would overflow. Scale it down.")
        return new


class Accumulator(ABC):
    """Whatever can fail is done before anything changes, and all changes are made under the lock."""

    def __init__(self, description: Description) -> None:
        self._description = description
        self._lock = threading.Lock()
        self.reset()

    @abstractmethod
    def _arguments(self) -> State:
        """What makes an empty accumulator like this one."""

    @abstractmethod
    def _clear(self) -> None: ...

    @abstractmethod
    def _took(self, truth: Array, scores: Array, half: str | None = None) -> bool:
        """Whether these unweighted rows were so like the earlier ones that one kernel could check and add them."""

    @abstractmethod
    def _add(self, batch: Batch) -> None:
        """Check a batch against the earlier ones, and add it."""

    def _add_any(self, y_true: Data, y_score: Data, sample_weight: Data, counts: Data, name: str) -> None:
        batch = read_batch(y_true, y_score, sample_weight, counts, name, self._description.missing)
        if not self._took(*batch.plain_vectors(), batch.scores.half):
            self._add(batch)

    @abstractmethod
    def _export(self) -> State:
        """The contents, which no later update may change."""

    @abstractmethod
    def _absorb(self, contents: State) -> None:
        """Add contents from `_export`, which are checked as they may come from a file, and never written to."""

    def _differences(self, other: Self) -> list[tuple[str, Any, Any]]:
        return self._description.differences(other._description)

    @property
    @abstractmethod
    def nbytes(self) -> int:
        """The size of the arrays that it holds."""

    @property
    def n(self) -> int:
        """The number of observations so far."""
        with self._lock:
            return self._totals.observations + self._plain_rows

    def _totals_with(self, more: Totals | Batch) -> Totals:
        """The totals if `more` is added, less the plain rows, which the quick paths count on their own."""
        return self._totals.plus(more, self._plain_rows)

    def _state(self) -> State:
        with self._lock:
            totals = self._totals._replace(observations=self._totals.observations + self._plain_rows)
            return {
                "kind": next(kind.__name__ for kind in type(self).__mro__ if Accumulator in kind.__bases__),
                "arguments": self._arguments(),
                "totals": totals._replace(mass=totals.mass + self._plain_rows)._asdict(),
                "contents": self._export(),
            }

    def _add_state(self, state: State) -> None:
        with self._lock:
            totals = self._totals_with(Totals(**state["totals"]))
            self._absorb(state["contents"])
            self._totals = totals

    def reset(self) -> None:
        """Forget the data and keep the options."""
        with self._lock:
            self._totals, self._plain_rows = Totals(), 0
            self._clear()

    def merge(self, other: Self) -> Self:
        """Add the data of `other`, which is left as it is, and return this accumulator."""
        kind = type(self).__name__
        if not isinstance(other, Accumulator) or not (isinstance(other, type(self)) or isinstance(self, type(other))):
            raise TypeError(f"other must be a {kind} to merge into one, but is of type {type(other).__name__}.")
        for name, mine, theirs in self._differences(other):
            raise ValueError(
                f"other must have the same {name} to be merged, but has {theirs!r} where this {kind} has {mine!r}. "
                "Make both with the same options."
            )
        self._add_state(other._state())  # one lock at a time, so that two opposite merges cannot deadlock
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file for `rocsweep.load`. Whatever goes wrong, `path` holds the old file or the whole new one."""
        write_atomically(path, container.encode(self._state()))

    def to_bytes(self) -> bytes:
        """What `save` would write. `rocsweep.load` takes it too, wrapped in `io.BytesIO`."""
        return b"".join(container.encode(self._state()))

    def __getstate__(self) -> State:
        return self._state()

    def __setstate__(self, state: State) -> None:
        kind: Any = next(kind for kind in type(self).__mro__ if Accumulator in kind.__bases__)
        kind.__init__(self, **state["arguments"])
        self._add_state(state)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {counted(self.n, 'observation')} in {self.nbytes:,} bytes>"
