"""Move each score range to one task, and tell it what lies in the other ranges."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.engines.partitioned.entries import Cuts, Entries
from rocsweep.engines.partitioned.graph import Graph, Key

# A piece of each block for each range is a task. Past this many, the pieces travel in stages.
MAX_PIECES = 40_000
FAN_OUT = 32

# For each segment that a cut falls in, its negative and positive mass in each range that it reaches.
Borders = dict[int, dict[int, Floats]]


def pieces_by_range(graph: Graph, blocks: list[Key], cuts: Cuts) -> Iterator[list[Key]]:
    """For each range in order, the keys of the entries that fall in it."""
    ranges = len(cuts.scores) + 1
    fan = ranges if ranges * len(blocks) <= MAX_PIECES else min(ranges, FAN_OUT)
    edges = np.arange(fan + 1) * ranges // fan
    split = [graph.add(_split, block, cuts=cuts.take(edges[1:-1] - 1)) for block in blocks]
    for number, (first, end) in enumerate(pairwise(edges)):
        pieces = [graph.add(_piece, key, number=number) for key in split]
        if end - first == 1:
            yield pieces
        else:
            merged = [graph.add(Entries.merged, pieces[i : i + fan]) for i in range(0, len(pieces), fan)]
            yield from pieces_by_range(graph, merged, cuts.take(slice(first, end - 1)))


def _split(entries: Entries | None, cuts: Cuts) -> list[Entries | None] | None:
    return entries and entries.split(cuts)


def _piece(pieces: list[Entries | None] | None, number: int) -> Entries | None:
    return pieces[number] if pieces else None


def find_borders(graph: Graph, blocks: list[Key], cuts: Cuts) -> Key:
    return graph.reduce(_summed, [graph.add(_borders, block, cuts=cuts) for block in blocks])


def _borders(entries: Entries | None, cuts: Cuts) -> Borders:
    borders: Borders = {}
    if entries is None:
        return borders
    edges = entries.edges(cuts)
    for i in np.flatnonzero(np.isin(entries.segments, cuts.segments)):
        own = np.clip(edges, entries.starts[i], entries.starts[i + 1])
        borders[int(entries.segments[i])] = {
            int(r): entries.table.map(lambda cells: cells[:, own[r] : own[r + 1]]).masses.sum(axis=1)  # noqa: B023
            for r in np.flatnonzero(np.diff(own))
        }
    return borders


def _summed(parts: list[Borders]) -> Borders:
    borders: Borders = {}
    for part in parts:
        for segment, by_range in part.items():
            known = borders.setdefault(segment, {})
            known.update({number: masses + known.get(number, 0) for number, masses in by_range.items()})
    return borders
