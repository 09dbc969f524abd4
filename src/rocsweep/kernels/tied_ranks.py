"""The mean of 1 / rank of the first positive in a shuffled tie, in a time that its size hardly affects.

The first and the last ranks are summed one by one. Between them the terms change slowly, so their sum is an integral
plus the first Euler-Maclaurin correction.
"""

import math

import numpy as np

from rocsweep.kernels.jit import helper
from rocsweep.kernels.sums import add

_SUMMED = 1024.0  # ranks at each end, which leaves an error near 1e-14
_NEGLIGIBLE = 1e-15
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_PANEL = 0.5  # in log odds


@helper
def _sum_ranks(rank: float, positives: float, negatives: float, steps: float) -> tuple[float, float]:
    """The terms of up to `steps` ranks from `rank` on, and the chance that the first positive comes later."""
    total = error = 0.0
    none_yet = 1.0
    while negatives > 0 and steps > 0 and none_yet > _NEGLIGIBLE:
        here = none_yet * (positives / (positives + negatives))
        total, error = add(total, error, here / rank)
        none_yet, rank = none_yet - here, rank + (1.0 if negatives > 1 else negatives)
        negatives, steps = negatives - 1.0, steps - 1.0
    return (total + error, none_yet) if steps == 0 else (total + error + none_yet / rank, 0.0)


@helper
def _none_yet(positives: float, passed: float, left: float) -> float:
    """The chance that no positive is among the first `passed`, with `left` negatives to come.

    It is a ratio of gamma functions. Stirling's series is arranged here so that no large terms cancel.
    """
    now, start = left + 0.5, left + 0.5 + passed
    size = start + positives
    shrunk = math.log1p(-passed / size) if passed < now else math.log((now + positives) / size)
    leading = positives * shrunk + now * math.log1p(positives / size * (passed / now))
    first = (1 / now - 1 / (now + positives) - 1 / start + 1 / size) / 24
    third = 7 * (now**-3 - (now + positives) ** -3 - start**-3 + size**-3) / 2880
    return math.exp(leading - passed * math.log1p(positives / start) + first - third)


@helper
def _term(rank: float, positives: float, passed: float, left: float, width: float) -> float:
    """The term of the rank after `passed` negatives, times a `width` that keeps it from underflowing."""
    return _none_yet(positives, passed, left) * (width / (positives + left) * positives) / (rank + passed)


@helper
def _middle_ranks(rank: float, positives: float, negatives: float, last: float) -> float:
    """The terms after the first `_SUMMED`, until `last` negatives are left."""
    passed = negatives - last
    total = _term(rank, positives, _SUMMED, negatives - _SUMMED, 1 / 24)
    total -= _term(rank, positives, _SUMMED - 1, negatives - _SUMMED + 1, 1 / 24)
    total -= _term(rank, positives, passed, last, 1 / 24) - _term(rank, positives, passed - 1, last + 1, 1 / 24)
    # Over the log odds of passed to left, the terms are smooth at both ends.
    low, high = math.log((_SUMMED - 0.5) / (negatives - _SUMMED + 0.5)), math.log((passed - 0.5) / (last + 0.5))
    panels = math.ceil((high - low) / _PANEL)
    half = (high - low) / panels / 2
    for panel in range(panels):
        for node in range(len(_NODES)):
            odds = math.exp(low + half * (2 * panel + 1 + _NODES[node]))
            gone, left = negatives / (1 + 1 / odds), negatives / (1 + odds)
            total += _term(rank, positives, gone, left, gone / (1 + odds) * half * _WEIGHTS[node])
        if _none_yet(positives, gone, left) < _NEGLIGIBLE:
            break
    return total


@helper
def mean_reciprocal_rank(rank: float, positives: float, negatives: float) -> float:
    """For a tie of these weights that starts at `rank`."""
    long = negatives > 3 * _SUMMED
    total, none_yet = _sum_ranks(rank, positives, negatives, _SUMMED if long else math.inf)
    if none_yet <= _NEGLIGIBLE:
        return total
    last = _SUMMED + negatives % 1.0
    ending = _sum_ranks(rank + (negatives - last), positives, last, math.inf)[0]
    ending *= _none_yet(positives, negatives - last, last)
    return total + _middle_ranks(rank, positives, negatives, last) + ending
