"""The scores of one binary problem: exact runs for as long as they fit, and then a sketch."""

import functools
from typing import Any, NamedTuple

import numpy as np

from rocsweep.data.score_spec import ScoreSpec
from rocsweep.streaming.batches import converted
from rocsweep.streaming.runs import Run
from rocsweep.streaming.sketch import NODE_BYTES, Sketch
from rocsweep.streaming.sums import Sums

# A run of up to this many scores is merged with the next at once, so that 16-bit scores are each stored once.
_SHORT_RUN = 1 << 16


class Exact(NamedTuple):
    """Each run is several times longer than the next, so that a score is merged a logarithmic number of times."""

    runs: tuple[Run, ...] = ()

    @property
    def nbytes(self) -> int:
        return sum(run.nbytes for run in self.runs)

    @property
    def run(self) -> Run:
        return functools.reduce(Run.merged, reversed(self.runs), Run.empty())

    def with_run(self, run: Run) -> "Exact":
        runs = list(self.runs)
        while runs and len(runs[-1].scores) <= max(3 * len(run.scores), _SHORT_RUN):
            run = runs.pop().merged(run)
        return Exact((*runs, run))


class Coarse(NamedTuple):
    sketch: Sketch
    sums: Sums

    @classmethod
    def of(cls, store: "Store", spec: ScoreSpec, keyed_as: str | None = None) -> "Coarse":
        if isinstance(store, Coarse):
            return store
        run = store.run
        return cls(Sketch.of_run(run, keyed_as), Sums.of(*run, spec))

    @property
    def nbytes(self) -> int:
        return self.sketch.nbytes


Store = Exact | Coarse


def combined(first: Store, second: Store, spec: ScoreSpec, budget: int | None) -> Store:
    """The rows of both in at most `budget` bytes. A sketch takes two thirds, to leave room for rows that wait."""
    if isinstance(first, Exact) and isinstance(second, Exact):
        exact = functools.reduce(Exact.with_run, second.runs, first)
        if budget is None or exact.nbytes <= budget or (exact := Exact((exact.run,))).nbytes <= budget:
            return exact
        first, second = Exact(), Coarse.of(exact, spec)
    if budget is None:
        raise ValueError(
            "other has been coarsened, so merging it would make this exact accumulator inexact. "
            "Merge into an accumulator that has max_bytes."
        )
    most = 2 * budget // (3 * NODE_BYTES)
    if isinstance(first, Exact):
        first, second = second, first
    coarse = Coarse.of(first, spec)
    if isinstance(second, Exact) and not second.runs:
        fits = len(coarse.sketch.lows) <= most
        return coarse if fits else Coarse(coarse.sketch.emptied().merged(coarse.sketch, most), coarse.sums)
    other = Coarse.of(second, spec, coarse.sketch.keyed_as)
    return Coarse(coarse.sketch.merged(other.sketch, most), coarse.sums.plus(other.sums))


def widened(store: Store, dtype: np.dtype[Any]) -> Store:
    """Ready for scores of this dtype, if no score is rounded by it."""
    if isinstance(store, Coarse):
        store.sketch.require_keys_for(dtype)
        return store
    wider = [converted(run.scores, np.promote_types(run.scores.dtype, dtype)) for run in store.runs]
    return Exact(tuple(Run(scores, run.table) for scores, run in zip(wider, store.runs, strict=True)))


def compacted(store: Store) -> Store:
    """With each score stored once."""
    return Exact((store.run,)) if isinstance(store, Exact) and len(store.runs) > 1 else store


def state_of(store: Store) -> dict[str, Any]:
    if isinstance(store, Exact):
        return store.run.state()
    return {"sketch": store.sketch._asdict(), "sums": store.sums.state()}


def restored(state: dict[str, Any]) -> Store:
    if "sketch" in state:
        return Coarse(Sketch.restored(state["sketch"]), Sums.restored(state["sums"]))
    run = Run.restored(state)
    return Exact((run,) if len(run.scores) else ())
