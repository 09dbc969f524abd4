"""What moves between workers: each distinct score of each segment once. A segment is a group, or a class in one."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Ints
from rocsweep.problems.problem import Problem, View
from rocsweep.sorting.keyed import score_order
from rocsweep.streaming.moments import Moments
from rocsweep.streaming.runs import Run, narrowest


class Cuts(NamedTuple):
    """Where each range but the first starts, in the order of `Entries`."""

    segments: Ints
    scores: Array

    def take(self, places: Any) -> "Cuts":
        return Cuts(self.segments[places], self.scores[places])


class Entries(NamedTuple):
    """Sorted by segment, and then by ascending score. There is at least one."""

    segments: Ints  # those that have entries
    starts: Ints  # of each, and the end of the last
    scores: Array
    table: Moments  # by class and entry

    @classmethod
    def of_views(cls, problem: Problem, views: Sequence[View], groups: int) -> "Entries":
        """View `k` and group `g` make the segment `k * groups + g`."""
        parts = []
        for k, view in enumerate(views):
            (positive, scores, _), weighting = view.rows.whole(), view.rows.weighting
            if problem.groups is None:
                run = Run.of_rows(positive, scores, weighting)
                parts.append(cls(np.array([k]), np.array([0, len(run.scores)]), *run))
                continue
            places, segments, starts, distinct = _ranked(view.spread(problem.groups.codes), scores)
            table = Moments.zeros((2, len(distinct))).with_rows(places + positive * len(distinct), weighting)
            parts.append(cls(segments + k * groups, starts, distinct, _narrowed(table)))
        return cls._chained(parts)

    @classmethod
    def _chained(cls, parts: Sequence["Entries"]) -> "Entries":
        if len(parts) == 1:
            return parts[0]
        starts = np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)]))
        segments, scores = np.concatenate([p.segments for p in parts]), np.concatenate([p.scores for p in parts])
        return cls(segments, starts, scores, Moments.concatenate([part.table for part in parts]))

    @classmethod
    def merged(cls, pieces: Sequence["Entries | None"]) -> "Entries | None":
        parts = [piece for piece in pieces if piece is not None]
        if len(parts) <= 1:
            return parts[0] if parts else None
        chained = cls._chained(parts)
        alone = chained.segments.min() == chained.segments.max()
        places, segments, starts, scores = _ranked(None if alone else chained.segment_of_each(), chained.scores)
        table = _narrowed(chained.table.gathered(places, len(scores)))
        return cls(chained.segments[:1] if alone else segments, starts, scores, table)

    def segment_of_each(self) -> Ints:
        return np.repeat(self.segments, np.diff(self.starts))

    def cuts(self, ranges: int) -> Cuts:
        """Into about so many ranges with equal numbers of observations."""
        running = np.cumsum(self.table.counts.sum(axis=0, dtype=np.float64))
        places = np.unique(running.searchsorted(np.arange(1, ranges) * running[-1] / ranges))
        return Cuts(self.segment_of_each()[places], self.scores[places])

    def edges(self, cuts: Cuts) -> list[int]:
        """The first entry of each range, and the end of the last. No tie is ever split."""
        edges = []
        for i, segment, score in zip(self.segments.searchsorted(cuts.segments), *cuts, strict=True):
            start = int(self.starts[i])
            if i < len(self.segments) and self.segments[i] == segment:
                start += int(self.scores[start : self.starts[i + 1]].searchsorted(score))
            edges.append(start)
        return [0, *edges, len(self.scores)]

    def part(self, start: int, stop: int) -> "Entries | None":
        """A copy, so that the whole can be freed."""
        if start == stop:
            return None
        first, end = self.starts.searchsorted(start, "right") - 1, self.starts.searchsorted(stop)
        starts = np.clip(self.starts[first : end + 1], start, stop) - start
        table = self.table.map(lambda cells: cells[:, start:stop].copy())
        return Entries(self.segments[first:end].copy(), starts, self.scores[start:stop].copy(), table)

    def split(self, cuts: Cuts) -> list["Entries | None"]:
        return [self.part(start, stop) for start, stop in pairwise(self.edges(cuts))]


def _narrowed(table: Moments) -> Moments:
    return Moments(table.counts.astype(narrowest(table.counts.max())), table.sums)


def _ranked(segments: Array | None, scores: Array) -> tuple[Ints, Ints, Ints, Array]:
    """The entry of each row, and the `segments`, `starts` and `scores` of the entries."""
    order, scores = score_order(scores, 0)
    firsts, present = np.zeros(1, np.int64), np.zeros(1, np.int64)
    if segments is not None:
        by_segment, segments = score_order(segments[order], 0)  # ties keep their order
        order, scores = order[by_segment], scores[by_segment]
        firsts = np.flatnonzero(np.concatenate([[True], segments[1:] != segments[:-1]]))
        present = segments[firsts].astype(np.int64)
    opens = np.concatenate([[True], scores[1:] != scores[:-1]])
    opens[firsts] = True
    numbers, places = np.cumsum(opens) - 1, np.empty(len(order), np.int64)
    places[order] = numbers
    return places, present, np.append(numbers[firsts], numbers[-1] + 1), scores[opens]
