"""The bins of `ece` and of calibration curves. A probability on an edge goes to the bin below.

Quantile edges are NumPy's, for the fewest equal rows that would give the same tally. So counts are repeated rows, and
the unit of the weights does not matter. With no such rows, edge k is where k / bins of the weight is first reached.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.data import options
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.kernels import calibration
from rocsweep.sorting.blocks import BlockedTally, SortedScores, TallyBlock
from rocsweep.sorting.spans import Spans
from rocsweep.sorting.tally import Tally

Bins: TypeAlias = int | Sequence[float]  # how many, or all their edges from 0 to 1
BinRule: TypeAlias = Callable[[TallyBlock, Floats], Ints]  # the bin of each entry, given its probability


def read_bins(name: str, value: Any, most: int) -> Bins:
    """Edges must span 0 to 1, or they could be read either as all the edges or as the inner ones."""
    if np.ndim(value) != 1:
        return options.whole_number(name, value, high=most)
    if len(value) > most + 1:
        raise ValueError(f"{name} must have at most {most + 1:,} edges, but has {len(value):,}.")
    edges = np.array([options.number(f"Each edge of {name}", edge, 0, 1) for edge in np.asarray(value).tolist()])
    if len(edges) < 2 or edges[0] != 0 or edges[-1] != 1 or (np.diff(edges) <= 0).any():
        raise ValueError(
            f"{name} must be a count, or rising edges that start at 0 and end at 1, as in [0, 0.01, 0.05, 1], "
            f"but is {np.array2string(edges, threshold=8, separator=', ')}."
        )
    return tuple(edges.tolist())


def require_one_rule(bins: Bins = 1, strategy: str = "uniform") -> None:
    if options.one_of("strategy", strategy, ("uniform", "quantile")) == "quantile" and not isinstance(bins, int):
        raise ValueError('strategy="quantile" chooses the edges, but bins gives them. Leave one of the two out.')


def uniform_edges(count: int) -> Floats:
    """The inner edges, rounded as `np.linspace` rounds them."""
    return np.arange(1.0, count) * (1 / count)


def quantile_edges(ordered: Array, count: int) -> Floats:
    """The inner edges for rows in rising order. `np.percentile` would select each afresh, which is slower."""
    edges = np.empty(count - 1)
    calibration.quantile_edges(ordered, uniform_edges(count), edges)
    return edges


def bin_rule(curve: SortedScores, spec: ScoreSpec, bins: Bins, strategy: str) -> BinRule:
    """A function that pickles. Bins are numbered from the lowest probability, and `strategy` applies to a count."""
    if not isinstance(bins, int):
        return partial(_between_edges, np.array(bins[1:-1], float))
    if strategy == "uniform":
        return partial(_uniform, bins)
    heads = curve.collect(partial(_heads, spec))
    with np.errstate(over="ignore", invalid="ignore"):
        rows = np.rint((curve.totals[0] + curve.totals[1]) / _common_divisors(heads))
    return partial(_quantile, bins, rows, heads)


def bins_of_entries(tally: Tally, spec: ScoreSpec, bins: Bins, strategy: str) -> Ints:
    """The bin of each entry of a tally in memory."""
    curve = BlockedTally(tally)
    rule = bin_rule(curve, spec, bins, strategy)
    return np.concatenate(curve.sweep(lambda block: rule(block, spec.probabilities(block.tally.scores))))


def holds_edge(spec: ScoreSpec, bins: Bins, strategy: str, spans: Spans) -> Mask:
    """The spans of some replicates whose rows may lie in more than one bin."""
    if isinstance(bins, int) and strategy == "quantile":
        ranks = spans.tp + spans.fp
        ranks *= bins / ranks[-1]
        holds = np.floor(ranks[1:] + 1e-6) >= ranks[:-1] - 1e-6
        holds[1:] |= holds[:-1].copy()  # an edge lies between two rows, and the lower may start the next span
        return np.asarray(holds)
    edges = uniform_edges(bins) if isinstance(bins, int) else np.array(bins[1:-1], float)
    top, bottom = (edges.searchsorted(spec.probabilities(scores)) for scores in (spans.top, spans.bottom))
    return np.broadcast_to(top != bottom, spans.positive.shape)


def _between_edges(inner: Floats, _block: TallyBlock, risks: Floats) -> Ints:
    return inner.searchsorted(risks)


def _uniform(count: int, _block: TallyBlock, risks: Floats) -> Ints:
    bins = np.empty(len(risks), np.int64)
    calibration.uniform_bins(risks, count, bins)
    return bins


def _quantile(count: int, rows: Floats, heads: Tally, block: TallyBlock, risks: Floats) -> Ints:
    tally, bins, own = block.tally, np.empty(len(risks), np.int64), block.segments
    later = heads.scores[heads.starts[own.stop - 1] : heads.starts[own.stop]]
    next_risk = later[later < risks[-1:].sum()].max(initial=0.0)
    weights, below, totals = tally.positive + tally.negative, block.below.sum(axis=0), block.totals.sum(axis=0)
    calibration.quantile_bins(risks, weights, tally.starts, below, totals, rows[own], next_risk, count, bins)
    return bins


def _common_divisors(tally: Tally) -> Floats:
    divisors = np.empty(tally.segments)
    calibration.common_divisors(tally.positive, tally.negative, tally.starts, divisors)
    return divisors


def _heads(spec: ScoreSpec, block: TallyBlock) -> Tally:
    """An entry for each segment that has any: its highest probability, weighted by the divisor of its weights."""
    tally = block.tally
    filled = tally.starts[1:] > tally.starts[:-1]
    risks, divisors = spec.probabilities(tally.scores[tally.starts[:-1][filled]]), _common_divisors(tally)[filled]
    return Tally(risks, divisors, divisors, np.append(0, np.cumsum(filled)))
