"""The softmax of each row of logits, in a form that stays exact where a probability rounds to 0 or 1."""

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.kernels.jit import helper, kernel, summing_kernel
from rocsweep.kernels.keys import LOWEST, clamp_index, score_of_key, sort_key
from rocsweep.kernels.machine import use_widest_vectors

FARTHEST = 1e300  # stands for infinity, so that differences are never NaN
_LIMB = 2.0**30
_NEGLIGIBLE = -100.0  # its power adds nothing, and is quicker to get than that of infinity


@helper
def _finite(logit: float) -> float:
    value = np.float64(logit)
    return FARTHEST if value > FARTHEST else -FARTHEST if value < -FARTHEST else value


@kernel
def behind_second(logits: Array, best: Floats, gaps: Floats, behind: Floats) -> None:
    """By row, the best logit and its lead over the next. `behind` gets all the others, less that next one."""
    use_widest_vectors()
    for i in range(len(logits)):
        row, out, top, second, ties, place = logits[i], behind[i], LOWEST, LOWEST, 0, 0
        for j in range(len(row)):  # as integers, since maxima of floats are not taken in SIMD lanes
            top = max(top, sort_key(row[j]))
        for j in range(len(row)):
            key = sort_key(row[j])
            second, ties, place = (
                max(second, key if key < top else LOWEST),
                ties + (key == top),
                place + j * (key == top),
            )
        best[i] = _finite(score_of_key(top, logits))
        runner_up = best[i] if ties > 1 else _finite(score_of_key(second, logits))
        for j in range(len(row)):
            out[j] = max(_finite(row[j]) - runner_up, _NEGLIGIBLE)
        out[clamp_index(place if ties == 1 else _first(row, top), len(row))] = _NEGLIGIBLE
        gaps[i] = best[i] - runner_up


@helper
def _first(row: Array, key: int) -> int:
    j = 0
    while j < len(row) and sort_key(row[j]) != key:
        j += 1
    return j


@summing_kernel
def exact_totals(powers: Floats, totals: Floats) -> None:
    """Of values up to 1, added as two whole numbers, so that the same ones in another order have the same sum."""
    use_widest_vectors()
    for i in range(len(powers)):
        row, high, low = powers[i], 0.0, 0.0
        for j in range(len(row)):
            whole = np.rint(row[j] * _LIMB)
            high, low = high + whole, low + np.rint((row[j] * _LIMB - whole) * _LIMB)
        totals[i] = (high * _LIMB + low) / _LIMB**2


@kernel
def odds_parts(logits: Array, best: Floats, log_totals: Floats, best_odds: Floats, tops: Floats, taken: Floats) -> None:
    """For one logit of each row: its log odds are `tops - log(1 - exp(taken))`."""
    use_widest_vectors()
    for i in range(len(logits)):
        behind, odds = _finite(logits[i]) - best[i], best_odds[i]
        log_probability = behind - log_totals[i]
        tops[i] = log_probability if behind < 0 else odds
        taken[i] = max(log_probability, _NEGLIGIBLE) if behind < 0 else _NEGLIGIBLE
