"""Names for the segments of a summary."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from rocsweep.arrays import Array, Ints

LABEL, GROUP, THRESHOLD, REPLICATE = "label", "group", "threshold", "replicate"


@dataclass(frozen=True, eq=False)
class Axes:
    """The segments run over every combination of the keys, the last axis fastest. A label axis comes first."""

    keys: Mapping[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, **keys: Array | None) -> "Axes":
        return cls({name: values for name, values in keys.items() if values is not None})

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.keys.values()))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def labels(self) -> int:
        """The number of binary columns that the same rows make."""
        return len(self.keys[LABEL]) if LABEL in self.keys else 1

    def without(self, *names: str) -> "Axes":
        return Axes({name: values for name, values in self.keys.items() if name not in names})

    def with_keys(self, name: str, keys: Array) -> "Axes":
        return Axes({**self.keys, name: keys})

    def places(self, name: str, moved: Ints, count: int) -> Ints:
        """Each segment's number once the keys of one axis have `moved` among `count`. -1 leaves a segment out."""
        axis, shape = list(self.keys).index(name), self.shape
        before, after = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
        places = (np.arange(before)[:, None, None] * count + moved[:, None]) * after + np.arange(after)
        return np.where(moved[:, None] < 0, -1, places).ravel()
