"""What the two counters share: a table with a segment for each label in each group."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from rocsweep.arrays import Array
from rocsweep.data.schema import LabelSet
from rocsweep.streaming.accumulator import Accumulator, Totals
from rocsweep.streaming.table import CountTable


@dataclass
class CounterState:
    table: CountTable


State = TypeVar("State", bound=CounterState)


class Counter(Accumulator[State]):
    def _snapshot(self) -> State:
        with self._lock:
            return replace(self._state, table=self._state.table.map(np.copy))

    def _groups(self, state: State) -> LabelSet | None:
        return state.table.schema.groups

    def _selected(self, state: State, groups: LabelSet) -> State:
        return replace(state, table=state.table.selected(groups))

    def _sizes_by_label(self) -> Array:
        return self._state.table.sizes_by_label()

    @property
    def _totals(self) -> Totals:
        return self._state.table.totals
