"""What metrics are computed from, whoever gathered it: threads, groups, replicates, a stream or a GPU."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.cached import cached_property
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.sorting.blocks import BlockedTally, SortedScores
from rocsweep.sorting.tally import RankSums, Tally

# "points" is a tally in any order, whose scores may repeat; "tally" is one in order.
Need: TypeAlias = Literal["cells", "pairs", "precision", "squared_error", "log_loss", "probability", "points", "tally"]
Needs: TypeAlias = frozenset[Need]
RANKS: Needs = frozenset({"pairs", "precision"})
ENTRIES: Needs = frozenset({"points", "tally"})
ORDERED: Needs = RANKS | {"tally"}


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


@dataclass(frozen=True)
class Summary:
    """Arrays over segments. Only the parts that some metric needs are gathered."""

    spec: ScoreSpec
    positives: Floats
    negatives: Floats
    cells: ConfusionCounts = None  # type: ignore[assignment]
    ranks: RankSums = None  # type: ignore[assignment]
    sums: Mapping[Need, tuple[Floats, Floats]] = field(default_factory=dict)  # over positives, over negatives
    tally: Tally = None  # type: ignore[assignment]

    @property
    def total(self) -> Floats:
        return self.positives + self.negatives

    @cached_property
    def curve(self) -> SortedScores:
        return BlockedTally(self.tally)

    @classmethod
    def concatenate(cls, parts: Sequence["Summary"]) -> "Summary":
        """The segments of all the parts, in order."""
        first = parts[0]
        if len(parts) == 1:
            return first

        def joined(arrays_of: Callable[[Summary], Sequence[Floats]]) -> Any:
            return tuple(np.concatenate(arrays) for arrays in zip(*map(arrays_of, parts), strict=True))

        return cls(
            first.spec,
            np.concatenate([part.positives for part in parts]),
            np.concatenate([part.negatives for part in parts]),
            first.cells and ConfusionCounts(*joined(lambda part: part.cells)),
            first.ranks and RankSums(*joined(lambda part: part.ranks)),
            {need: joined(lambda part: part.sums[need]) for need in first.sums},  # noqa: B023
            first.tally and Tally.stack([part.tally for part in parts]),
        )
