"""The ends of the default intervals. `quantiles` and `ends` are by quantile and segment."""

import math
from typing import Any

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.kernels.jit import helper, kernel

# The belief that errors come whole weighs as much as this many errors, and half that once so many are seen.
# The coverage study chose both.
_PRIOR_ERRORS, _PRIOR_HALVED_AT = 0.25, 5
_FAR = 1e6  # standard errors, beyond which a bound makes no difference
_NUDGE = 1e-3  # of a cell's quantile, for a slope


@helper
def shrunk(size: Any, step: Any) -> Any:
    """`size + step` for a step down, taken on the scale of cube roots, where small counts are nearly normal.

    Towards zero, the score test alone is too sure that a count of one or two was no fluke.
    """
    root = np.maximum(1 + step / (3 * size + 1e-300), 0)
    return size * root * root * root


@helper
def wilson_shift(below: Any, above: Any, dispersion: Any, quantiles: Any) -> Any:
    """The root of `shift = quantiles * sqrt(dispersion * (below + shift) * (above - shift))`."""
    k = quantiles**2 * dispersion
    lean = k * (above - below)
    return (lean + np.sign(quantiles) * np.sqrt(lean**2 + 4 * (1 + k) * k * below * above)) / (2 * (1 + k))


@kernel
def score_reaches(table: Floats, mirrored: bool, quantiles: Floats, reaches: Floats) -> None:
    """How far each end of a score interval lies from the value.

    The rows of `table` are the value, its variance, its two bounds, the size of a whole error and the unit size.
    """
    for i in range(table.shape[1]):
        value, step, unit_size = table[0, i], table[4, i], table[5, i]
        variance = step * step if math.isnan(table[1, i]) else table[1, i]
        far = _FAR * (math.sqrt(variance) + step)
        below = np.minimum(np.maximum(value - table[2, i], 0.0), far)
        above = np.minimum(np.maximum(table[3, i] - value, 0.0), far)
        seen = (np.minimum(below, above) if mirrored else above) * unit_size / step
        prior = _PRIOR_ERRORS * step / unit_size / (1 + seen / _PRIOR_HALVED_AT)
        dispersion = (variance + prior * step) / (below * above + prior * (below + above))
        error = math.sqrt(dispersion * below * above)
        for j in range(len(quantiles)):
            quantile = quantiles[j, i]
            distance = below if quantile < 0 else above
            cautious = distance - shrunk(distance, -abs(quantile) * error)
            reaches[j, i] = np.maximum(abs(wilson_shift(below, above, dispersion, quantile)), cautious)


@helper
def _poisson_limit(count: int, tail: float) -> float:
    """The Poisson mean that gives `count`, which is 1, 2 or 3, or more with the chance `tail`."""
    mean: float = (tail * (1.0, 2.0, 6.0)[count - 1]) ** (1 / count)  # a little too low
    for _ in range(5 if mean > 1e-4 else 0):
        term = (1.0, mean, mean * mean / 2)[count - 1]
        fewer = (0.0, mean, mean + term)[count - 1]
        mean += (tail + math.expm1(-mean) + fewer * math.exp(-mean)) / (term * math.exp(-mean))
    return mean


@kernel
def wilson_ends(successes: Floats, failures: Floats, quantiles: Floats, ends: Floats) -> None:
    """Wilson's, but Poisson's limit where the count on that side is at most 2, or 3 among over 50."""
    for j in range(len(quantiles)):
        known, limits = 0.0, (np.nan, np.nan, np.nan)
        for i in range(len(successes)):
            trials, quantile = successes[i] + failures[i], quantiles[j, i]
            count, rest = (successes[i], failures[i]) if quantile < 0 else (failures[i], successes[i])
            gap = count / trials + wilson_shift(count / trials, rest / trials, 1 / trials, -abs(quantile))
            if 0 < count < (3.5 if trials > 50 else 2.5) and abs(quantile) > 0.5:  # below 0.5 Wilson's is further
                if quantile != known:
                    known, tail = quantile, math.erfc(abs(quantile) / math.sqrt(2))
                    limits = _poisson_limit(1, tail), _poisson_limit(2, tail), _poisson_limit(3, tail)
                whole = max(int(count + 0.5), 1)
                gap = np.minimum(gap, limits[whole - 1] * count / whole / trials)
            gap = np.maximum(gap, 0.0) if count > 0 or not trials > 0 else 0.0
            ends[j, i] = gap if quantile < 0 else 1 - gap


@helper
def _expected(count: float, quantile: float) -> float:
    """The Poisson mean that lies so many standard errors from the count."""
    if quantile > 0:
        return count + quantile * (quantile / 2 + math.sqrt(count + quantile * quantile / 4))
    mean: float = shrunk(count, quantile * math.sqrt(count))
    return mean if mean > 1e-12 else 1e-12


@helper
def _unit_length(a: float, b: float, c: float, d: float) -> tuple[float, float, float, float]:
    scale = 1 / (max(abs(a), abs(b), abs(c), abs(d)) + 1e-300)
    a, b, c, d = a * scale, b * scale, c * scale, d * scale
    scale = 1 / (math.sqrt(a * a + b * b + c * c + d * d) + 1e-300)
    return a * scale, b * scale, c * scale, d * scale


@helper
def _rise(side: float, change: float, count: float) -> float:
    """An empty cell cannot fall."""
    return side * change if count > 0 or side * change > 0 else 0.0


@kernel
def search_step(
    counts: Floats, units: Floats, quantiles: Floats, values: Floats | None, headings: Floats, cells: Floats
) -> None:
    """Turn the headings towards the metric's slope, and fill `cells` for the next try.

    `cells` is by cell, move, quantile and segment, and `values` is the metric of the last ones. The first move is none,
    and each other, if there are any, nudges one cell. `headings` is the cells' shares of each quantile.
    """
    for j in range(len(quantiles)):
        for i in range(counts.shape[1]):
            if values is not None:
                side, here = np.sign(quantiles[j, i]), values[0, j, i]
                a, b, c, d = _unit_length(
                    _rise(side, values[1, j, i] - here, counts[0, i]),
                    _rise(side, values[2, j, i] - here, counts[1, i]),
                    _rise(side, values[3, j, i] - here, counts[2, i]),
                    _rise(side, values[4, j, i] - here, counts[3, i]),
                )
                # Averaged with the last heading, since a full turn can overshoot for ever.
                headings[0, j, i], headings[1, j, i], headings[2, j, i], headings[3, j, i] = _unit_length(
                    a + headings[0, j, i] / 4,
                    b + headings[1, j, i] / 4,
                    c + headings[2, j, i] / 4,
                    d + headings[3, j, i] / 4,
                )
            for cell in range(4):
                count = counts[cell, i]
                place = abs(quantiles[j, i]) * ((count == 0) / 2 if values is None else headings[cell, j, i])
                weight = units[cell, i] * _expected(count, place)
                for move in range(cells.shape[1]):
                    cells[cell, move, j, i] = weight
                if cells.shape[1] > 1:
                    cells[cell, 1 + cell, j, i] = units[cell, i] * _expected(count, place + _NUDGE)
