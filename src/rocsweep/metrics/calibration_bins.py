"""The bins of `ece` and of calibration curves. A probability on an edge goes to the bin below.

Quantile edges are NumPy's, for the fewest equal rows that would give the same tally. So counts are repeated rows, and
the unit of the weights does not matter. With no such rows, edge k is where k / bins of the weight is first reached.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from rocsweep.arrays import Floats, Ints
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.kernels import calibration
from rocsweep.sorting.blocks import BlockedTally, SortedScores, TallyBlock
from rocsweep.sorting.tally import Tally

Bins: TypeAlias = int | Sequence[float]  # how many, or all their rising edges; the outer two bins are open-ended
BinRule: TypeAlias = Callable[[TallyBlock, Floats], Ints]  # the bin of each entry, given its probability


def uniform_edges(count: int) -> Floats:
    """The inner edges, rounded as `np.linspace` rounds them."""
    return np.arange(1.0, count) * (1 / count)


def bin_rule(curve: SortedScores, bins: Bins, strategy: str) -> BinRule:
    """A function that pickles. Bins are numbered from the lowest probability, and `strategy` applies to a count."""
    if not isinstance(bins, int):
        return partial(_between_edges, np.array(bins[1:-1], float))
    if strategy == "uniform":
        return partial(_uniform, bins)
    return partial(_quantile, bins, _common_divisors(curve.collect(_divisors_of_block)))


def bins_of_entries(tally: Tally, spec: ScoreSpec, bins: Bins, strategy: str) -> Ints:
    """The bin of each entry of a tally in memory."""
    curve = BlockedTally(tally)
    rule = bin_rule(curve, bins, strategy)
    return np.concatenate(curve.sweep(lambda block: rule(block, spec.probabilities(block.tally.scores))))


def _between_edges(inner: Floats, _block: TallyBlock, risks: Floats) -> Ints:
    return inner.searchsorted(risks)


def _uniform(count: int, _block: TallyBlock, risks: Floats) -> Ints:
    bins = np.empty(len(risks), np.int64)
    calibration.uniform_bins(risks, count, bins)
    return bins


def _quantile(count: int, row_weights: Floats, block: TallyBlock, risks: Floats) -> Ints:
    tally, bins, rows = block.tally, np.empty(len(risks), np.int64), row_weights[block.segments]
    calibration.quantile_bins(
        tally.positive, tally.negative, tally.starts, block.below, block.totals, rows, count, bins
    )
    return bins


def _common_divisors(tally: Tally) -> Floats:
    divisors = np.empty(tally.segments)
    calibration.common_divisors(tally.positive, tally.negative, tally.starts, divisors)
    return divisors


def _divisors_of_block(block: TallyBlock) -> Tally:
    divisors = _common_divisors(block.tally)
    return Tally(divisors, divisors, divisors, np.arange(len(divisors) + 1))
