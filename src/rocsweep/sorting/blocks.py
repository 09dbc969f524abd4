"""A tally read block by block, so that one formula serves threads, many small segments and a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Floats, Ints
from rocsweep.cached import cached_property
from rocsweep.kernels.sums import running_sums
from rocsweep.sorting.ranges import BlockOffsets, Ranges
from rocsweep.sorting.tally import Tally

Result = TypeVar("Result")


class TallyBlock(NamedTuple):
    """Consecutive entries of a tally. Its first and last segment may continue in other blocks.

    The three arrays have the shape (2, tally.segments), with the negatives at index 0 and the positives at 1.
    `above` and `below` are sums of other blocks, never differences, so they are exactly 0 where nothing lies.
    """

    tally: Tally
    first: int  # the number of its first segment
    above: Floats  # the weight of the same segment in earlier blocks
    below: Floats  # and in later ones
    totals: Floats  # in all blocks

    @property
    def segments(self) -> slice:
        """Its segments among those of the whole tally."""
        return slice(self.first, self.first + self.tally.segments)


class SortedScores(ABC):
    """A tally that need not be in one place.

    A task may run on another machine. So it must pickle, as a `partial` of a module's function does, and return
    little.
    """

    totals: Floats  # (2, segments): the negative and the positive weight
    has_shortcuts = False

    @abstractmethod
    def sweep(self, task: Callable[[TallyBlock], Result]) -> list[Result]:
        """The task's result for each block, in order. There is at least one block; an empty segment may be in none."""

    def measure(self, formula: "Callable[[SortedScores], Floats]", shortcut: Callable[..., Floats]) -> Floats:
        """`formula(self)`, by segment. Bootstrap replicates give it by `shortcut(self, formula)`."""
        return formula(self)

    def reduce(self, task: Callable[[TallyBlock], Floats], how: np.ufunc = np.add) -> Floats:
        """Combine arrays of the shape (..., a block's segments) into one of the shape (..., all segments).

        `how` is `np.add`, `np.fmax` or `np.fmin`. A segment that is in no block gets 0 from the first, else NaN.
        """
        parts, segments = self.sweep(partial(_with_first, task)), self.totals.shape[1]
        *leading, covered = parts[0][1].shape
        if len(parts) == 1 and covered == segments:
            return parts[0][1]
        combined = np.full((*leading, segments), 0.0 if how is np.add else np.nan)
        for first, part in parts:
            own = combined[..., first : first + part.shape[-1]]
            how(own, part, out=own)
        return combined

    def collect(self, task: Callable[[TallyBlock], Tally]) -> Tally:
        """Join, segment by segment, the shorter tallies to which the task condenses the blocks."""
        parts, segments = self.sweep(partial(_with_first, task)), self.totals.shape[1]
        if len(parts) == 1 and parts[0][1].segments == segments:
            return parts[0][1]
        sizes = np.zeros(segments + 1, np.int64)
        for first, part in parts:
            sizes[first + 1 : first + 1 + part.segments] += np.diff(part.starts)
        joined = Tally.stack([part for _, part in parts])
        return Tally(joined.scores, joined.positive, joined.negative, np.cumsum(sizes))


def _with_first(task: Callable[[TallyBlock], Result], block: TallyBlock) -> tuple[int, Result]:
    return block.first, task(block)


class BlockedTally(SortedScores):
    """A tally in memory, in cache-sized blocks that the threads share."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.totals = np.array(tally.totals[::-1])

    def sweep(self, task: Callable[[TallyBlock], Result]) -> list[Result]:
        return threads.run(task, self._blocks, rows=len(self.tally.scores))

    @cached_property
    def _blocks(self) -> list[TallyBlock]:
        whole = self.tally
        if len(whole.scores) <= tuning.RANGE_ROWS:
            nothing = np.zeros(self.totals.shape)
            return [TallyBlock(whole, 0, nothing, nothing, self.totals)]
        cuts = _cuts(whole.starts)
        firsts, ends = whole.starts.searchsorted(cuts[:-1], "right") - 1, whole.starts.searchsorted(cuts[1:])
        blocks = []
        for (start, stop), first, end in zip(pairwise(cuts.tolist()), firsts.tolist(), ends.tolist(), strict=True):
            starts = whole.starts[first : end + 1] - start
            starts[0], starts[-1] = 0, stop - start
            own = slice(start, stop)
            squares = None if whole.squares is None else whole.squares[:, own]
            part = Tally(whole.scores[own], whole.positive[own], whole.negative[own], starts, squares)
            above, below = np.zeros((2, 2, end - first))
            blocks.append(TallyBlock(part, first, above, below, self.totals[:, first:end].copy()))
        _fill_offsets(blocks, len(whole.scores))
        return blocks


class ChainedScores(SortedScores):
    """The segments of several, end to end."""

    def __init__(self, parts: Sequence[SortedScores]) -> None:
        self.parts, self.totals = parts, np.concatenate([part.totals for part in parts], axis=1)
        self.has_shortcuts = any(part.has_shortcuts for part in parts)

    def sweep(self, task: Callable[[TallyBlock], Result]) -> list[Result]:
        firsts = np.cumsum([0, *(part.totals.shape[1] for part in self.parts)]).tolist()

        def visit(i: int) -> list[Result]:
            return self.parts[i].sweep(partial(renumbered, task, firsts[i]))

        entries = len(self.parts) * tuning.RANGE_ROWS  # a guess, which only decides whether to use threads
        return [result for results in threads.run(visit, range(len(self.parts)), rows=entries) for result in results]

    def measure(self, formula: Callable[[SortedScores], Floats], shortcut: Callable[..., Floats]) -> Floats:
        if not self.has_shortcuts:
            return formula(self)
        return np.concatenate([part.measure(formula, shortcut) for part in self.parts])


def renumbered(task: Callable[[TallyBlock], Result], first: int, block: TallyBlock) -> Result:
    return task(block._replace(first=block.first + first))


class RangeBlocks(SortedScores):
    """Score ranges that are sorted as they are swept, so that the whole tally never exists. It suits one sweep."""

    def __init__(self, ranges: Ranges) -> None:
        self.ranges, self.totals = ranges, np.array(ranges.totals[::-1])[:, None]

    def sweep(self, task: Callable[[TallyBlock], Result]) -> list[Result]:
        def visit(tally: Tally, offsets: BlockOffsets) -> Result:
            above, below = np.array([offsets.above[::-1], offsets.below[::-1]])[..., None]
            return task(TallyBlock(tally, 0, above, below, self.totals))

        return self.ranges.sweep(visit)


def _cuts(starts: Ints) -> Ints:
    """Only a long segment is cut, counting from its own start, so no segment's bits depend on the others."""
    size = tuning.RANGE_ROWS
    between = starts[starts.searchsorted(np.arange(0, starts[-1], size))]
    long = np.flatnonzero(np.diff(starts) > size)
    within = [np.append(np.arange(starts[i], starts[i + 1], size), starts[i + 1]) for i in long]
    return np.unique(np.concatenate([between, starts[-1:], *within]))


def _fill_offsets(blocks: list[TallyBlock], entries: int) -> None:
    """Set `above` and `below`. Blocks that share a segment hold no other."""
    weights = np.array(threads.run(lambda block: [own[0] for own in block.tally.totals[::-1]], blocks, rows=entries))
    runs = np.flatnonzero(np.diff([block.first for block in blocks], prepend=-1, append=-1))
    down, up = np.empty((2, 2, len(blocks)))
    for label in (0, 1):
        running_sums(weights[:, label].copy(), runs, down[label])
        running_sums(weights[::-1, label].copy(), len(blocks) - runs[::-1], up[label])
    for i, (upper, lower) in enumerate(pairwise(blocks)):
        if upper.first == lower.first:
            lower.above[:, 0], upper.below[:, 0] = down[:, i], up[:, len(blocks) - 2 - i]
