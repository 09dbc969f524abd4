"""Replicates of partitioned rows of two classes. Each score range is reweighted where it lies, for all its groups.

A first pass gives each range's sums in every replicate. Those say what lies above it, which the others need.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats, Ints
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.engines.partitioned.ranges import Placed, ScoreRange, with_offsets
from rocsweep.engines.partitioned.units import DIGITS, ClusterWeights, UnitRanges, UnitRows
from rocsweep.inference.resampling import draws
from rocsweep.inference.resampling.draws import LANES, Draw
from rocsweep.inference.resampling.lanes import aligned_zeros, drawn_blocks, drawn_sums, part_of
from rocsweep.inference.resampling.progress import Progress
from rocsweep.inference.resampling.units import Units
from rocsweep.inference.settings import Settings
from rocsweep.inference.variance import cell_numbers
from rocsweep.kernels import resampling
from rocsweep.metrics.metric import Metric
from rocsweep.sorting.blocks import Result, SortedScores, TallyBlock
from rocsweep.sorting.tally import RankSums, Tally
from rocsweep.summaries.axes import Axes
from rocsweep.summaries.needs import RANKS, Needs, terms_among
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import TermSums, WeightSums, ignore_float_errors

MAX_VALUES = 1 << 27  # replicates times groups, all of which the client holds
_ROUND_VALUES = 1 << 20  # of those, in one round of passes
_ROUND_LANES = 8 * LANES

Held = tuple[UnitRows, Ints] | None


class Round(NamedTuple):
    """Some consecutive replicates, whose draws any worker can make."""

    seed: int
    lanes: slice  # from a multiple of LANES
    few_clusters: Ints | None  # these get exact multinomial draws

    def draws(self, units: Ints) -> Iterator[tuple[slice, Draw]]:
        """For rows with these units: each batch's place in the round, and its draw."""
        digits = int((units & DIGITS).max()) + 1
        for own in threads.slices(self.lanes.stop - self.lanes.start, LANES):
            batch, lanes = (self.lanes.start + own.start) // LANES, own.stop - own.start
            if self.few_clusters is None:
                yield own, draws.of_hashes(DIGITS, digits, self.seed, batch, lanes)
            else:
                draw = draws.resampled(Units(len(self.few_clusters), None), self.seed, batch, lanes)
                yield own, replace(draw, offsets=partial(_among, self.few_clusters, draw.offsets))

    def sums(self, units: Ints, categories: Array, count: int, values: Floats | None) -> Floats:
        """By category and replicate."""
        return np.hstack([drawn_sums(draw, units, categories, count, values, Event()) for _, draw in self.draws(units)])


def _among(known: Ints, offsets: Callable[[Array], Ints], units: Ints) -> Ints:
    return offsets(known.searchsorted(units))


def replicates_of_ranges(rows: UnitRanges, spec: ScoreSpec, metrics: Sequence[Metric], settings: Settings) -> Floats:
    """By metric, group and replicate. Models of the same rows get the same draws from the same seed."""
    groups, count, found = rows.group_count, settings.n_resamples, []
    if groups * count > MAX_VALUES:
        raise ValueError(
            f"Partitioned data can have {MAX_VALUES:,} replicates over all its groups, but {count:,} for each of "
            f"{groups:,} were asked for. Lower n_resamples, or take fewer groups at a time."
        )
    few = rows.clusters.units if rows.is_clustered and rows.clusters.distinct < tuning.POISSON_UNITS else None
    needs = frozenset(need for metric in metrics for need in metric.needs)
    feels_size = any(m.definition.scales_with_n or m.definition.kind == "top of the list" for m in metrics)
    step = min(max(_ROUND_VALUES // (groups * LANES), 1) * LANES, _ROUND_LANES)
    with Progress(count, "replicates", settings.progress) as progress, ignore_float_errors():
        for lanes in threads.slices(count, step):
            summary = _summary(rows, spec, needs, Round(settings.seed, lanes, few), feels_size)
            found.append([metric.of(summary).reshape(-1, groups).T for metric in metrics])
            progress.advance(lanes.stop - lanes.start)
    return np.concatenate(found, axis=-1)


def _summary(rows: UnitRanges, spec: ScoreSpec, needs: Needs, drawn: Round, feels_size: bool) -> Summary:
    """Its segments run over the replicates, and within each over the groups."""
    sums = rows.held.map(partial(_sums, spec, needs, drawn, feels_size and not rows.is_clustered)).collect()
    totals: dict[Any, Floats] = {}
    for one, found in zip(rows.ranges, sums, strict=True):
        for name, part in (found or {}).items():
            whole = totals.setdefault(name, np.zeros((len(part), rows.group_count, part.shape[2])))
            whole[:, one.first : one.end] += part
    scale = np.ones(totals["classes"].shape[1:])  # brings each replicate to the sample's size, which the draws let vary
    if feels_size and rows.is_clustered:
        sizes = rows.cluster_weights.map(partial(_drawn_clusters, drawn, rows.group_count)).reduce(sum)
        scale = rows.clusters.sums.counts[2, :, None] / np.maximum(sizes, 1)
    elif feels_size:
        scale = totals["observations"][0] / np.maximum(totals["drawn"][0], 1)

    def by_segment(values: Floats) -> Floats:
        return np.ascontiguousarray((values * scale).swapaxes(1, 2)).reshape(len(values), -1)

    curve = DrawnRanges(rows, drawn, sums, totals["classes"], scale, spec.higher_is_positive)
    summary = Summary(
        spec,
        WeightSums(curve.totals),
        Axes.of(replicate=np.arange(len(scale[0])), group=np.arange(rows.group_count)),
        WeightSums(by_segment(totals["cells"])) if "cells" in needs else None,
        terms={term: TermSums(by_segment(totals[term])) for term in terms_among(needs)},
        curve=curve,
    )
    if not needs & RANKS:
        return summary
    (lost, precision), all_pairs = curve.rank_sums("precision" in needs), totals["classes"].prod(axis=0)
    return replace(
        summary, ranks=RankSums(*by_segment(np.array([np.maximum(all_pairs - lost, 0), all_pairs, precision])))
    )


def _sums(spec: ScoreSpec, needs: Needs, drawn: Round, with_sizes: bool, held: Held, _number: int) -> Any:
    """Arrays by class or cell, group and replicate."""
    if held is None:
        return None
    rows, groups = held[0], len(held[1]) - 1

    def by(codes: Any, count: int, values: Floats | None) -> Floats:
        categories = codes * groups + rows.groups.astype(np.int64)
        return drawn.sums(rows.units, categories, count * groups, values).reshape(count, groups, -1)

    classes, weights = rows.positive.astype(np.int64), 1.0 if rows.weights is None else rows.weights
    found: dict[Any, Array] = {"classes": by(classes, 2, rows.weights)}
    if "cells" in needs:
        found["cells"] = by(cell_numbers(spec.flagged(rows.scores), rows.positive).astype(np.int64), 4, rows.weights)
    for term in terms_among(needs):
        found[term] = by(classes, 2, term.values(rows.scores, rows.positive, spec) * weights)
    if with_sizes:
        found["drawn"] = by(0, 1, None)
        found["observations"] = np.bincount(rows.groups, 2.0 ** (rows.units & DIGITS), groups)[None, :, None]
    return found


def _drawn_clusters(drawn: Round, groups: int, clusters: ClusterWeights | None, _number: int) -> Any:
    return 0 if clusters is None else drawn.sums(clusters.units, clusters.groups, groups, None)


class DrawnRanges(SortedScores):
    """A tie too large for one task is one entry in each replicate, so the client deals with it from its sums."""

    def __init__(
        self, rows: UnitRanges, drawn: Round, sums: list[Any], totals: Floats, scale: Floats, higher_is_positive: bool
    ) -> None:
        self._rows, self._drawn, self._totals, self._scale = rows, drawn, totals, scale
        self.totals = np.ascontiguousarray((totals * scale).swapaxes(1, 2)).reshape(2, -1)
        placed, present = [], [number for number, found in enumerate(sums) if found is not None]
        for one, run in groupby(present, rows.ranges.__getitem__):
            numbers = list(run)
            placed.append(Placed(numbers[0], one.first, np.sum([sums[i]["classes"] for i in numbers], axis=0)))
        self._placed = with_offsets(placed, higher_is_positive)

    def _each(self, task: Callable[..., Any], of_tie: Callable[..., Any]) -> list[tuple[ScoreRange, Any]]:
        ranges, offsets = self._rows.ranges, {}
        for one, above, below in self._placed:
            own = slice(one.first, ranges[one.number].end)
            offsets[one.number] = _Offsets(
                one.first, len(self._scale), above, below, self._totals[:, own], self._scale[own]
            )
        found = self._rows.held.map(
            task, [None if one.is_tie else offsets.get(i) for i, one in enumerate(ranges)]
        ).collect()
        return [
            (ranges[i], of_tie(ranges[i].low, weights, offsets[i]) if ranges[i].is_tie else found[i])
            for (i, _, weights), _, _ in self._placed
        ]

    def sweep(self, task: Callable[[TallyBlock], Result]) -> list[Result]:
        each = self._each(partial(_blocks, task, self._drawn), partial(_blocks_of_tie, task))
        return [result for results in zip(*(found for _, found in each), strict=True) for result in results]

    def rank_sums(self, with_precision: bool) -> Floats:
        """The pairs in the wrong order and the positives' summed precision, by group and replicate."""
        sums = np.zeros(self._totals.shape)
        for one, found in self._each(partial(_rank_sums, self._drawn, with_precision), _rank_sums_of_tie):
            sums[:, one.first : one.end] += found
        return sums


class _Offsets(NamedTuple):
    """Where a range lies. The weights are by class, group and replicate."""

    first: int
    group_count: int
    above: Floats
    below: Floats
    totals: Floats
    scale: Floats

    def block(self, scores: Array, signed: Floats, starts: Ints, lane: int) -> TallyBlock:
        scale = self.scale[:, lane]
        tally = Tally.collapse(scores, signed * scale.repeat(np.diff(starts)), starts)
        around = (np.ascontiguousarray(own[..., lane] * scale) for own in (self.above, self.below, self.totals))
        return TallyBlock(tally, lane * self.group_count + self.first, *around)


def _blocks(task: Callable[[TallyBlock], Any], drawn: Round, held: Held, offsets: _Offsets | None) -> Any:
    if held is None or offsets is None:
        return None
    (rows, starts), results, signed = held, [], np.empty((1, len(held[0].scores)))
    for lanes, draw in drawn.draws(rows.units):
        places = draw.offsets(rows.units)
        for lane in range(draw.lanes):
            resampling.signed_draws(rows.positive, rows.weights, draw.pool[lane:], places, signed)
            results.append(task(offsets.block(rows.scores, signed[0], starts, lanes.start + lane)))
    return results


def _blocks_of_tie(task: Callable[[TallyBlock], Any], score: Any, weights: Floats, offsets: _Offsets) -> list[Any]:
    scores, starts = np.array([score, score]), np.array([0, 2])
    return [task(offsets.block(scores, own * [-1, 1], starts, lane)) for lane, own in enumerate(weights[:, 0].T)]


def _rank_sums(drawn: Round, with_precision: bool, held: Held, offsets: _Offsets | None) -> Floats | None:
    if held is None or offsets is None:
        return None
    (rows, starts), found, steps = held, np.zeros(offsets.above.shape), np.zeros(len(held[0].scores), np.uint8)
    spans = [(group, slice(*ends)) for group, ends in enumerate(pairwise(starts.tolist())) if ends[0] < ends[1]]
    for _, own in spans:
        resampling.mark_steps(rows.scores[own], rows.positive[own], with_precision, steps[own])
    for lanes, draw in drawn.draws(rows.units):
        for group, own in spans:
            counts, sums = aligned_zeros(4, draw.lanes), aligned_zeros(2, draw.lanes)
            counts[[0, 2]], counts[3] = offsets.above[:, group, lanes]
            for block, places in drawn_blocks(draw, rows.units[own], Event()):
                entries = rows.positive[own][block], part_of(part_of(rows.weights, own), block), steps[own][block]
                resampling.sweep_ranks(*entries, draw.pool, places, with_precision, 1.0, counts, sums)
            found[:, group, lanes] = sums
    return found


def _rank_sums_of_tie(_score: Any, weights: Floats, offsets: _Offsets) -> Floats:
    (negative, positive), (fp, tp) = weights, offsets.above + weights
    return np.array([positive * (fp - negative / 2), np.where(positive > 0, positive * tp / (tp + fp), 0.0)])
