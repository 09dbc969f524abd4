"""The four cells of a confusion matrix."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rocsweep.arrays import Floats


class ConfusionCounts(NamedTuple):
    """Confusion counts, as arrays of one shape: over thresholds, classes, groups or replicates."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats

    @property
    def positives(self) -> Floats:
        return self.tp + self.fn

    @property
    def negatives(self) -> Floats:
        return self.fp + self.tn

    @property
    def flagged(self) -> Floats:
        return self.tp + self.fp

    @property
    def unflagged(self) -> Floats:
        return self.fn + self.tn

    @property
    def total(self) -> Floats:
        return self.positives + self.negatives

    def map(self, function: Callable[[Floats], Any]) -> "ConfusionCounts":
        return ConfusionCounts(function(self.tp), function(self.fp), function(self.fn), function(self.tn))
