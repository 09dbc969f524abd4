"""The sums of one score range, and how those of all the ranges add up.

A block is the part of a segment that lies in one range. It knows the mass above it, which is enough for its share
of the areas. A row's influence on them also depends on the areas themselves and on the blocks below, but only
through a shift that is the same for the block's whole class. So a block gives the mean and the scatter of its
influences, and the shift is applied when all are in.
"""

from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.engines.partitioned.entries import Entries
from rocsweep.engines.partitioned.shuffle import Borders
from rocsweep.kernels.influence import place_rows, pull_precision
from rocsweep.sorting.tally import RankSums, Tally
from rocsweep.streaming.moments import added_at
from rocsweep.streaming.runs import Run
from rocsweep.streaming.sums import Sums
from rocsweep.summaries.summary import RANKS, Needs
from rocsweep.summaries.sums import ignore_float_errors

# Of a class's influences: their mean and scatter under the squared weights, their sum under the masses, and what
# the block adds to the influence of every row above it.
_MEAN, _SCATTER, _SUM, _PASSED_UP = range(4)


class Blocks(NamedTuple):
    """The last axis of each array runs over blocks, and those of one segment go from the most positive down."""

    segments: Ints
    sums: Sums
    ranks: Floats  # the fields of `RankSums`
    influences: Floats  # by area (AUC, average precision), kind of sum and class

    @classmethod
    def of_range(
        cls,
        pieces: list[Entries | None],
        borders: Borders,
        number: int,
        spec: ScoreSpec,
        needs: Needs,
        spread: bool,
    ) -> "Blocks | None":
        if (entries := Entries.merged(pieces)) is None:
            return None
        size, higher = len(entries.segments), spec.higher_is_positive
        sums = Sums.of(entries.scores, entries.table, spec, entries.starts[:-1], needs)
        ranks, influences = np.zeros((3, size)), np.zeros((2, 4, 2, size if spread else 0))
        if not needs & RANKS:
            return cls(entries.segments, sums, ranks, influences)
        order = slice(None, None, -1 if higher else 1)
        starts = entries.starts[-1] - entries.starts[::-1] if higher else entries.starts
        flat = Run(entries.scores, entries.table).tally(higher)
        above, totals = np.zeros((2, size)), sums.classes.masses[:, order].copy()
        for i in {0, size - 1}:  # only the first and the last segment can reach into other ranges
            if by_range := borders.get(int(entries.segments[order][i])):
                ahead = [masses for other, masses in by_range.items() if (other > number if higher else other < number)]
                above[:, i], totals[:, i] = sum(ahead), sum(by_range.values())
        for some in (slice(0, 1), slice(1, size)):
            tally = Tally(flat.scores, flat.positive, flat.negative, starts[some.start : some.stop + 1])
            before = (above[1, 0], above[0, 0]) if some.start == 0 else (0.0, 0.0)
            ranks[:, some] = tally.rank_sums(before, (totals[1, some], totals[0, some]))
        squares = entries.table.squares[:, order] if spread else None
        for i in range(size if spread else 0):
            own = slice(starts[i], starts[i + 1])
            influences[..., i] = _influences(flat.part(own), squares[:, own], above[:, i], totals[:, i])  # type: ignore[index]
        return cls(entries.segments, sums, ranks[:, order], influences[..., order])

    @classmethod
    def concatenate(cls, found: list["Blocks | None"]) -> "Blocks":
        segments, sums, ranks, influences = zip(*filter(None, found), strict=True)
        return cls(np.concatenate(segments), Sums.concatenate(sums), np.hstack(ranks), np.concatenate(influences, -1))

    def _by_segment(self, values: Array, size: int) -> Floats:
        return added_at(values, self.segments, size)

    def total_sums(self, size: int) -> Sums:
        return self.sums.map(lambda values: self._by_segment(values, size))

    def total_ranks(self, size: int) -> RankSums:
        ordered, all_pairs, precision = self._by_segment(self.ranks, size)
        all_pairs[self.segments] = self.ranks[1]  # each block gives those of its whole segment
        return RankSums(ordered, all_pairs, precision)

    def class_variances(self, auc: Floats, average_precision: Floats, stratified: bool) -> Floats:
        """What each class's rows add to the variance of each area, by area, class and segment."""
        size, classes = len(auc), self.sums.classes
        masses = self._by_segment(classes.masses, size)
        shifts = -np.array([[auc, 1 - auc], [0 * auc, average_precision]])[..., self.segments]
        shifts[1] = np.nan_to_num(shifts[1])  # with no negatives there is no AUC, but there is a precision
        for segment in np.flatnonzero(np.bincount(self.segments) > 1):
            own = np.flatnonzero(self.segments == segment)
            shifts[1][:, own[:-1]] += self.influences[1, _PASSED_UP][:, own[:0:-1]].cumsum(axis=1)[:, ::-1]
        means = self.influences[:, _MEAN] + shifts
        with ignore_float_errors():
            if stratified:  # the mean influence of each class is taken out, which for AUC is zero already
                centre = self._by_segment(self.influences[1, _SUM] + shifts[1] * classes.masses, size) / masses
                means[1] -= np.nan_to_num(centre)[:, self.segments]
            squares = self._by_segment(self.influences[:, _SCATTER] + classes.squares * means**2, size)
            return np.asarray(squares / np.array([masses, masses[[1, 1]]]) ** 2)


def _influences(block: Tally, squares: Floats, above: Floats, totals: Floats) -> Floats:
    """One block's part of `Blocks.influences`, from the kernels that place rows: two rows stand for each entry."""
    size = len(block.scores)
    scores, positive, rows = np.repeat(block.scores, 2), np.tile([False, True], size), np.arange(2 * size)
    masses, pulls = np.column_stack([block.negative, block.positive]).ravel(), np.zeros((2, size, 2))
    tp, fp = block.running[0] + above[1], block.running[1] + above[0]
    found = np.zeros((2, 4, 2))
    with ignore_float_errors():
        place_rows(
            scores, positive, masses, rows, np.array([1 / totals, above / totals]).T[::-1].copy(), pulls[0].ravel()
        )
        if tp[-1]:
            pull_precision(scores, positive, rows, block.positive, tp, fp, 0.0, pulls[1].ravel())
            pulls[1] *= tp[-1] / (tp[-1] + fp[-1])
            found[1, _PASSED_UP] = pulls[1, 0] - [0, tp[0] / (tp[0] + fp[0])]
        for area, label in np.ndindex(2, 2):
            found[area, _SUM, label] = (masses[label::2] * pulls[area, :, label]).sum()
            if (total := squares[label].sum()) > 0:
                mean = (squares[label] * pulls[area, :, label]).sum() / total
                found[area, :2, label] = mean, (squares[label] * (pulls[area, :, label] - mean) ** 2).sum()
    return found
