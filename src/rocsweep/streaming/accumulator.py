"""What the three accumulators share. Merging, pickling and saving all go through one saved form."""

import os
from abc import ABC, abstractmethod
from typing import Any, Generic, NamedTuple, Self, TypedDict, TypeVar

import numpy as np

from rocsweep.arrays import Array, Data
from rocsweep.data.batch import Batch
from rocsweep.data.numbers import MAX_OBSERVATIONS
from rocsweep.data.read_options import ReadOptions
from rocsweep.files import write_atomically
from rocsweep.inference.settings import Method, Seed, Settings, settings_if_wanted
from rocsweep.results.display import counted
from rocsweep.streaming import container, version_1
from rocsweep.streaming.batches import plain_vectors, read_update
from rocsweep.streaming.locks import new_lock
from rocsweep.streaming.saved import Saved
from rocsweep.subnormals import keep_subnormals

State = TypeVar("State")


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
        where = " It describes the data: give it when making the accumulator." * (
            name != "average" and hasattr(ReadOptions, name)
        )
        raise TypeError(f"evaluate got an unexpected keyword argument {name!r}.{where}")
    return settings_if_wanted(**{**_DEFAULTS, **given})


class Totals(NamedTuple):
    observations: int = 0
    dropped: int = 0  # the rows left out for their missing values


class Accumulator(ABC, Generic[State]):
    """All that it knows is `_state`, and a change is one step: a new state is assigned, or one kernel is called.

    So an error or Ctrl-C leaves a batch wholly in or out, and a signal handler always finds a whole state.
    """

    _state: State
    _OPTIONS: tuple[str, ...]  # those of `ReadOptions` that it takes
    _SCORES = "y_score"  # the name of `update`'s second argument

    def __init__(self, options: ReadOptions) -> None:
        self._options, self._lock = options, new_lock()
        self._state = self._empty()

    @abstractmethod
    def _empty(self) -> State: ...

    @abstractmethod
    def _took(self, truth: Array, scores: Array, half: str | None = None) -> bool:
        """Whether these unweighted rows were so like the earlier ones that one kernel could check and add them."""

    @abstractmethod
    def _with_batch(self, batch: Batch) -> State: ...

    @abstractmethod
    def _with_contents(self, contents: Saved, totals: Totals) -> State:
        """With what `_contents` gave, which is checked as it may come from a file, and is never written to."""

    @abstractmethod
    def _snapshot(self) -> State:
        """The state, in a form that no later update changes."""

    @abstractmethod
    def _contents(self, state: State) -> tuple[Saved, Totals]:
        """The saved form of a snapshot."""

    @property
    @abstractmethod
    def _totals(self) -> Totals: ...

    @property
    @abstractmethod
    def nbytes(self) -> int:
        """The size of the arrays that it holds."""

    @property
    def n(self) -> int:
        """The number of observations so far."""
        return self._totals.observations

    def _arguments(self) -> Saved:
        """What makes an empty accumulator like this one."""
        return {name: getattr(self._options, name) for name in self._OPTIONS}

    def _require_idle(self) -> None:
        if self._lock._is_owned():
            raise RuntimeError(
                "An accumulator cannot be changed by a signal handler that interrupts one of its methods. "
                "Set a flag in the handler, and change it afterwards. A handler may save or evaluate it."
            )

    def _require_countable(self, more: int) -> None:
        if (total := self.n + more) >= MAX_OBSERVATIONS:
            raise ValueError(
                f"counts must sum to less than 2**53 to be exact, but would sum to {total:.3g}. "
                "Pass larger weights as sample_weight."
            )

    @keep_subnormals
    def _update(self, y_true: Data, y_score: Data, sample_weight: Data | None, counts: Data | None) -> None:
        self._require_idle()
        batch = read_update((y_true, y_score, sample_weight, counts), self._SCORES, self._options.missing)
        if not self._took(*plain_vectors(batch), batch.scores.half):
            with self._lock:
                self._require_countable(batch.observations)
                self._state = self._with_batch(batch)

    @keep_subnormals
    def _absorb(self, saved: Saved) -> None:
        self._require_idle()
        totals = Totals(**saved["totals"])
        with self._lock:
            self._require_countable(totals.observations)
            self._state = self._with_contents(saved["contents"], totals)

    def _differences(self, other: Self) -> list[tuple[str, Any, Any]]:
        """The options that keep two streams from merging, each with both values."""
        names = ["higher_is_positive", "score_type", "threshold", "labels"]
        names += ["pos_label"] * (self._options.positives != other._options.positives)
        values = ((name, *(_as_python(getattr(one._options, name)) for one in (self, other))) for name in names)
        return [(name, mine, theirs) for name, mine, theirs in values if mine != theirs]

    def reset(self) -> None:
        """Forget the data and keep the options."""
        self._require_idle()
        with self._lock:
            self._state = self._empty()

    def merge(self, other: Self) -> Self:
        """Add the data of another accumulator. A merge that is rejected changes nothing.

        Parameters
        ----------
        other : accumulator
            Of the same kind, and with the same options apart from `missing` and `max_bytes`. It is left as it is.

        Returns
        -------
        accumulator
            This one.
        """
        kind = type(self).__name__
        if not isinstance(other, Accumulator) or not (isinstance(other, type(self)) or isinstance(self, type(other))):
            raise TypeError(f"other must be a {kind} to merge into one, but is of type {type(other).__name__}.")
        for name, mine, theirs in self._differences(other):
            raise ValueError(
                f"other must have the same {name} to be merged, but has {theirs!r} where this {kind} has {mine!r}. "
                "Make both with the same options."
            )
        self._absorb(other._saved())  # one lock at a time, so that two opposite merges cannot deadlock
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file for `rocsweep.load`. A signal handler may call this, even during an update.

        Parameters
        ----------
        path : str or path
            Whatever goes wrong, it holds either the old file or the whole new one.
        """
        write_atomically(path, container.encode(self._saved()))

    def to_bytes(self) -> bytes:
        """Give what `save` would write.

        Returns
        -------
        bytes
            For `rocsweep.load`.
        """
        return b"".join(container.encode(self._saved()))

    def _kind(self) -> Any:
        """Which of the three it is, even if it is of a user's subclass."""
        return next(kind for kind in type(self).__mro__ if Accumulator in kind.__bases__)

    @keep_subnormals
    def _saved(self) -> Saved:
        contents, totals = self._contents(self._snapshot())
        header = {"version": container.VERSION, "kind": self._kind().__name__, "arguments": self._arguments()}
        return header | {"totals": totals._asdict(), "contents": contents}

    def __getstate__(self) -> Saved:
        return self._saved()

    @keep_subnormals
    def __setstate__(self, saved: Saved) -> None:
        if (version := saved.get("version", 1)) > container.VERSION:
            raise ValueError(f"The accumulator has format version {version}, which is newer. Upgrade rocsweep.")
        self._kind().__init__(self, **saved["arguments"])
        self._absorb(version_1.upgraded(saved, self._options) if version == 1 else saved)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {counted(self.n, 'observation')} in {self.nbytes:,} bytes>"


def _as_python(option: Any) -> Any:
    return option.tolist() if isinstance(option, np.ndarray | np.generic) else option
