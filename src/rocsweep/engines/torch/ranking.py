"""The order of binary rows on the device: steps for AUC and average precision, and a tally for the rest."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from rocsweep.arrays import Floats
from rocsweep.cached import cached_property
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.engines.torch.sums import running_sums, sums_by
from rocsweep.engines.torch.tensors import Weighting
from rocsweep.sorting.tally import RankSums, Tally
from rocsweep.summaries.summary import Needs

# A step is a distinct score of the positives, from the most positive on; one more comes last. It has three slots.
POSITIVE, TIED, AHEAD = SLOTS = range(3)  # its positives, the negatives that tie with them, and those just ahead


class Entries(NamedTuple):
    """The scores of one class, which may repeat, and their masses."""

    scores: Tensor
    masses: Tensor


@dataclass(frozen=True, eq=False)
class View:
    """Binary rows, each with some mass, and how to read their scores."""

    positive: Tensor
    scores: Tensor  # from `comparable`
    weighting: Weighting
    spec: ScoreSpec

    @property
    def whole(self) -> bool:
        """Whether every mass is a whole number."""
        return self.weighting.weights is None

    def _entries(self, members: Tensor) -> Entries:
        if self.weighting.masses is not None:
            return Entries(self.scores[members], self.weighting.masses[members])
        # On CUDA this sorts the keys alone, while `sort` always carries an int64 index along.
        scores, counts = torch.unique(self.scores[members], return_counts=True)
        return Entries(scores, counts.double())

    @cached_property
    def classes(self) -> tuple[Entries, Entries]:
        """The positives and the negatives."""
        return self._entries(self.positive), self._entries(~self.positive)

    @cached_property
    def levels(self) -> Tensor:
        """The distinct scores of the positives, rising."""
        scores = self.classes[0].scores
        return scores if self.weighting.masses is None else torch.unique(scores)

    @property
    def steps(self) -> int:
        return len(self.levels) + 1

    def slots(self, scores: Tensor, positive: Tensor | bool) -> Tensor:
        """Where rows fall in the flattened table of slots by steps."""
        below = torch.searchsorted(self.levels, scores)
        padded = torch.cat([self.levels, self.levels[-1:]])
        tied = padded[below] == scores if len(padded) else torch.zeros_like(scores, dtype=torch.bool)
        step = below.add_(tied).neg_().add_(len(self.levels)) if self.spec.higher_is_positive else below
        # Each row starts in the slot AHEAD. A tie moves it to TIED, and being positive on to POSITIVE.
        return step.add_(AHEAD * self.steps).add_(tied, alpha=-self.steps).add_(tied & positive, alpha=-self.steps)

    @cached_property
    def row_slots(self) -> Tensor:
        return self.slots(self.scores, self.positive)

    @cached_property
    def step_masses(self) -> Tensor:
        """By slot and step."""
        (_, positives), (scores, negatives) = self.classes
        table = sums_by(self.slots(scores, False), negatives, len(SLOTS) * self.steps, whole=self.whole)
        if self.weighting.masses is not None:
            places = torch.searchsorted(self.levels, self.classes[0].scores)
            positives = sums_by(places, positives, len(self.levels), whole=self.whole)
        table[: len(positives)] = positives.flip(0) if self.spec.higher_is_positive else positives
        return table.view(len(SLOTS), self.steps)

    def tally(self, entries: int | None = None) -> Tally:
        """On the host: all of it, or its first entries."""
        levels = torch.unique(torch.cat([entries.scores for entries in self.classes]))
        columns = [
            sums_by(torch.searchsorted(levels, scores), masses, len(levels), whole=self.whole)
            for scores, masses in self.classes
        ]
        ordered = (column.flip(0) if self.spec.higher_is_positive else column for column in (levels, *columns))
        return Tally.single(*(column[:entries].cpu().numpy() for column in ordered))


def rank_sums(step_masses: Tensor, needs: Needs, *, whole: bool) -> tuple[Floats, Floats, RankSums]:
    """The positives, the negatives and their sums, on the host, from masses by segment, slot and step."""
    positive, tied, ahead = step_masses.unbind(1)
    tp = running_sums(positive, whole=whole)
    positives, negatives = tp[:, -1], tied.sum(1) + ahead.sum(1)
    pairs = precision = torch.zeros_like(positives)
    if "pairs" in needs:
        pairs = (tp - positive).mul_(ahead).sum(1) + torch.sub(tp, positive, alpha=0.5).mul_(tied).sum(1)
    if "precision" in needs:
        flagged = running_sums(ahead + tied, whole=whole).add_(tp)
        precision = (tp / flagged).nan_to_num_(0.0).mul_(positive).sum(1)  # 0 / 0 where a replicate has none yet
    found = torch.stack([positives, negatives, pairs, positives * negatives, precision]).cpu().numpy()
    return found[0], found[1], RankSums(*found[2:])
