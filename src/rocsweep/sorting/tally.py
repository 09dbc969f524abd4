"""The score tally: the positive and negative weight at each distinct score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.cached import cached_property
from rocsweep.kernels import keyed, ranks, sums


class RankSums(NamedTuple):
    """What AUC and average precision are made of. The sums of score ranges add up, except `all_pairs`."""

    ordered_pairs: Floats  # with the positive ranked first; ties count half
    all_pairs: Floats  # in the same unit, which is one pair unless the weights are extreme
    precision: Floats  # summed over the positives, each at its own score


@dataclass(frozen=True)
class Tally:
    """Entries run from the most positive score to the least, and each has some weight.

    A tally has one segment or several, end to end: groups, classes or bootstrap replicates. Whatever is
    computed from it is an array over the segments.
    """

    scores: Array
    positive: Floats
    negative: Floats
    starts: Ints  # where each segment starts, and where the last one ends
    squares: Floats | None = None  # by class and entry, the sums of squared weights, if a variance needs them

    @classmethod
    def single(cls, scores: Array, positive: Floats, negative: Floats) -> "Tally":
        return cls(scores, positive, negative, np.array([0, len(scores)]))

    @classmethod
    def blank(cls, size: int, dtype: np.dtype[np.generic]) -> "Tally":
        """An uninitialised tally of `size` entries, for a kernel to fill."""
        return cls.single(np.empty(size, dtype), np.empty(size), np.empty(size))

    @classmethod
    def stack(cls, tallies: Sequence["Tally"]) -> "Tally":
        """The segments of all the tallies, in order."""
        if len(tallies) == 1:
            return tallies[0]
        sizes = np.concatenate([[0], *(np.diff(tally.starts) for tally in tallies)])
        return cls(
            np.concatenate([tally.scores for tally in tallies]),
            np.concatenate([tally.positive for tally in tallies]),
            np.concatenate([tally.negative for tally in tallies]),
            np.cumsum(sizes),
        )

    @classmethod
    def collapse(cls, scores: Array, weights: Array, starts: Ints, out: "Tally | None" = None) -> "Tally":
        """From rows already in order within each segment. `weights` are negative for negative rows."""
        out = out or cls.blank(len(scores), scores.dtype)
        ends = np.zeros(len(starts), np.int64)
        keyed.tally_weights(scores, weights, starts, out.scores, out.positive, out.negative, ends[1:])
        return cls(out.scores[: ends[-1]], out.positive[: ends[-1]], out.negative[: ends[-1]], ends)

    def part(self, entries: slice) -> "Tally":
        """Some consecutive entries, as one segment that shares this tally's memory."""
        return Tally.single(self.scores[entries], self.positive[entries], self.negative[entries])

    @property
    def segments(self) -> int:
        return len(self.starts) - 1

    def run_starts(self, length: int, also: Ints | None = None) -> Ints:
        """Cuts, with the end last, into runs of at most `length` entries within one segment; and `also` these."""
        is_cut = np.zeros(len(self.scores) + 1, bool)
        is_cut[::length] = is_cut[self.starts] = True
        if also is not None:
            is_cut[np.clip(also, 0, len(self.scores))] = True
        return np.flatnonzero(is_cut)

    def sum(self, weights: Floats, values: Array | None = None) -> Floats:
        """The sum of `weights * values` in each segment."""
        result = np.empty(self.segments)
        sums.segment_sums(weights, values, self.starts, result)
        return result

    @cached_property
    def totals(self) -> tuple[Floats, Floats]:
        """The positive and the negative weight of each segment."""
        return self.sum(self.positive), self.sum(self.negative)

    @cached_property
    def running(self) -> tuple[Floats, Floats]:
        """The true and the false positives when each entry's score is the threshold."""
        tp, fp = np.empty((2, len(self.scores)))
        sums.running_sums(self.positive, self.starts, tp)
        sums.running_sums(self.negative, self.starts, fp)
        return tp, fp

    @property
    def depths(self) -> Floats:
        """For one segment, the weight above the middle of each entry."""
        weights = self.positive + self.negative
        return np.cumsum(weights) - weights / 2

    def rank_sums(
        self,
        above: tuple[float, float] = (0.0, 0.0),
        totals: tuple[Floats, Floats] | None = None,
        *,
        precision: bool = True,
    ) -> RankSums:
        """For one block of a longer tally, give the weights `above` the block and the whole tally's `totals`."""
        result = np.empty((3, self.segments))
        ranks.rank_sums(self.positive, self.negative, self.starts, above, *(totals or self.totals), precision, result)
        return RankSums(result[0], result[1], result[2])
