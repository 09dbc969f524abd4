"""What the three accumulators share. Merging, pickling and saving all go through one saved form."""

import os
from abc import ABC, abstractmethod
from collections.abc import Set
from dataclasses import replace
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np

from rocsweep.arrays import Array, Data
from rocsweep.data.batch import Batch
from rocsweep.data.containers import read
from rocsweep.data.keys import KeyColumn
from rocsweep.data.numbers import MAX_OBSERVATIONS
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.schema import LabelSet
from rocsweep.engines.base import Engine
from rocsweep.files import write_atomically
from rocsweep.results.display import counted
from rocsweep.streaming import container, version_1
from rocsweep.streaming.batches import NO_ARRAY, plain_columns, read_update
from rocsweep.streaming.locks import new_lock
from rocsweep.streaming.saved import Saved
from rocsweep.subnormals import keep_subnormals

State = TypeVar("State")


class Totals(NamedTuple):
    observations: int = 0
    dropped: int = 0  # the rows left out for their missing values
    ignored: int = 0  # and for their labels

    @classmethod
    def of(cls, batch: Batch) -> "Totals":
        return cls(batch.observations, batch.dropped, batch.ignored)

    def plus(self, other: "Totals") -> "Totals":
        return Totals(self[0] + other[0], self[1] + other[1], self[2] + other[2])


class Accumulator(ABC, Generic[State]):
    """All that it knows is `_state`, and a change is one step: a new state is assigned, or one kernel is called.

    So an error or Ctrl-C leaves a batch wholly in or out, and a signal handler always finds a whole state.
    """

    _state: State
    _OPTIONS: tuple[str, ...]  # those of `ReadOptions` that it takes, beside `task` and `ignore_label`
    _SCORES = "y_score"  # the name of `update`'s second argument

    def __init__(self, options: ReadOptions) -> None:
        self._options, self._lock = replace(options, with_intervals=False), new_lock()
        self._state = self._empty()

    @abstractmethod
    def _empty(self) -> State: ...

    @abstractmethod
    def _took(self, truth: Array, scores: Array, more: Array | None = None, half: str | None = None) -> bool:
        """Whether these rows were so like the earlier ones that a kernel could check and add them.

        `more` is another of `update`'s arguments, if the kernel takes one.
        """

    @abstractmethod
    def _with_batch(self, batch: Batch, plain: tuple[Array, Array, Array | None]) -> State:
        """`plain` are the same rows as `_took` would have them, or else empty."""

    @abstractmethod
    def _with_contents(self, contents: Saved, totals: Totals) -> State:
        """With what `_contents` gave, which is checked as it may come from a file, and is never written to."""

    @abstractmethod
    def _snapshot(self) -> State:
        """The state, in a form that no later update changes."""

    @abstractmethod
    def _contents(self, state: State) -> tuple[Saved, Totals]:
        """The saved form of a snapshot."""

    @abstractmethod
    def _groups(self, state: State) -> LabelSet | None: ...

    @abstractmethod
    def _selected(self, state: State, groups: LabelSet) -> State:
        """Of a snapshot, for one or more of its groups."""

    @abstractmethod
    def _sizes_by_label(self) -> Array:
        """The observations of each label of multilabel data."""

    @property
    @abstractmethod
    def _totals(self) -> Totals: ...

    @property
    @abstractmethod
    def nbytes(self) -> int:
        """The size of the arrays that it holds."""

    @property
    def n(self) -> int:
        """The number of observations so far. In multilabel data, that of the label that has the most."""
        if self._options.task == "multilabel":
            return int(self._sizes_by_label().max(initial=0))
        return self._totals.observations

    @property
    def groups(self) -> Array | None:
        """The sorted keys that `by` has held, or None."""
        groups = self._groups(self._state)
        return None if groups is None else groups.values.copy()

    def _arguments(self) -> Saved:
        """What makes an empty accumulator like this one."""
        arguments = {name: getattr(self._options, name) for name in self._OPTIONS}
        return arguments | {"task": self._options.task, "ignore_label": self._options.ignore_label or None}

    def _in_place_of_rows(self, given: ReadOptions) -> Engine:
        """For `api.inputs`, when it is passed as `y_true`."""
        raise TypeError(
            f"A {type(self).__name__} keeps no scores, so it cannot stand in for them. Pass a ScoreAccumulator, or use "
            "the counter's own evaluate, whose confusion can be plotted."
        )

    def _require_idle(self) -> None:
        if self._lock._is_owned():
            raise RuntimeError(
                "An accumulator cannot be changed by a signal handler that interrupts one of its methods. "
                "Set a flag in the handler, and change it afterwards. A handler may save or evaluate it."
            )

    def _require_countable(self, more: int) -> None:
        if (total := self._totals.observations + more) >= MAX_OBSERVATIONS:
            raise ValueError(
                f"counts must sum to less than 2**53 to be exact, but would sum to {total:.3g}. "
                "Pass larger weights as sample_weight."
            )

    @keep_subnormals
    def _update(self, given: tuple[Any, ...], by: Any, plain: Any = (NO_ARRAY, NO_ARRAY, None)) -> None:
        """From the truth, the scores, the weights and the counts."""
        self._require_idle()
        batch = read_update(given, by, self._SCORES, self._options)
        if not self._took(*plain_columns(batch), None, batch.scores.half):
            with self._lock:
                self._require_countable(batch.observations)
                self._state = self._with_batch(batch, plain)

    @keep_subnormals
    def _absorb(self, saved: Saved) -> None:
        self._require_idle()
        totals = Totals(**saved["totals"])
        with self._lock:
            self._require_countable(totals.observations)
            self._state = self._with_contents(saved["contents"], totals)

    def _differences(self, other: Self) -> list[tuple[str, Any, Any]]:
        """The options that keep two streams from merging, each with both values."""
        names = ["higher_is_positive", "score_type", "threshold", "labels", "task", "ignore_label"]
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

    @keep_subnormals
    def select(self, keys: Data) -> Self:
        """Copy some of the groups: a window, if the keys are times.

        Parameters
        ----------
        keys : array-like
            Keys of `by`, as tuples if several are crossed. One that no row has had is passed over.

        Returns
        -------
        accumulator
            A new one with the same options. Its counts of dropped and ignored rows start from 0, since those rows
            are in no group.
        """
        state, selection = self._snapshot(), object.__new__(type(self))
        self._kind().__init__(selection, **self._arguments())
        if (groups := self._groups(state)) is None:
            if self._totals.observations:
                raise ValueError("select chooses among groups, but this accumulator has none. Pass by= to update.")
            return selection
        given: Any = list(keys) if isinstance(keys, Set) else keys
        is_crossed = isinstance(groups.values[0], tuple)
        wanted = np.fromiter(given, object) if is_crossed else LabelSet.of(KeyColumn(read(given, "keys"))).values
        groups.merge(LabelSet(wanted), ("by", "keys"))  # keys of another type would quietly match nothing
        if (chosen := LabelSet(wanted).places_of(groups.values) < len(wanted)).any():
            selection._state = self._selected(state, groups._replace(values=groups.values[chosen]))
        return selection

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
        return next(kind for kind in type(self).__mro__ if kind.__module__.startswith("rocsweep.streaming."))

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
