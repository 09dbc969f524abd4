"""What each metric needs of a bootstrap replicate, so that the rest need not be read row by row.

A shortcut takes the replicates and the metric's formula, and gives what the formula would. A metric without one is
still right, only slower.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from rocsweep.arrays import Floats, Mask
from rocsweep.kernels.list_metrics import SUMMED_RANKS
from rocsweep.kernels.spans import precision_trapezoid, rank_cubic
from rocsweep.sorting.blocks import SortedScores
from rocsweep.sorting.spans import ResampledScores, Spans

Formula = Callable[[SortedScores], Floats]
Shortcut = Callable[[ResampledScores, Formula], Floats]

_MARGIN = 1e-9  # far more than rounding, since opening a span too many does no harm


def opening(matters: Callable[..., Mask], *parameters: float) -> Shortcut:
    """For a metric that only the spans of `matters(*parameters, spans)` can change."""
    return lambda replicates, formula: formula(replicates.condensed(partial(matters, *parameters)))


def _crosses(running: Floats, steps: Floats, level: Floats | float) -> Mask:
    """The spans in which a rising sum reaches or leaves a level."""
    margin = _MARGIN * running[-1]
    return np.asarray((running[:-1] <= level + margin) & (running[1:] >= level - margin) & (steps > 0))


def at_fpr(rate: float, spans: Spans) -> Mask:
    return _crosses(spans.fp, spans.negative, rate * spans.fp[-1])


def at_tpr(rate: float, spans: Spans) -> Mask:
    return _crosses(spans.tp, spans.positive, rate * spans.tp[-1])


def at_rank(rank: Floats | float, spans: Spans) -> Mask:
    return _crosses(spans.tp + spans.fp, spans.positive + spans.negative, rank)


def at_share(share: float, spans: Spans) -> Mask:
    return at_rank(share * (spans.tp[-1] + spans.fp[-1]), spans)


def at_equal_errors(spans: Spans) -> Mask:
    return _crosses(spans.tp / spans.tp[-1] + spans.fp / spans.fp[-1], spans.positive + spans.negative, 1.0)


def could_be_best(merit: Callable[[Floats, Floats], Floats], spans: Spans, allowed: Mask | bool = True) -> Mask:
    """For the highest `merit(tp, fp)` among the `allowed` ends of spans, if it rises with tp and falls with fp."""
    attained = np.fmax.reduce(np.where(allowed, merit(spans.tp, spans.fp), -np.inf), axis=0)
    return np.asarray(merit(spans.tp[1:], spans.fp[:-1]) > attained)


def could_be_widest(spans: Spans) -> Mask:
    tpr, fpr = spans.tp / spans.tp[-1], spans.fp / spans.fp[-1]
    return np.asarray(np.maximum(tpr[1:] - fpr[:-1], fpr[1:] - tpr[:-1]) > np.abs(tpr - fpr).max(axis=0))


def could_have_highest_f1(spans: Spans) -> Mask:
    return could_be_best(lambda tp, fp: tp / (tp + fp + spans.tp[-1]), spans)


def could_cost_least(of_fnr: float, of_fpr: float, spans: Spans) -> Mask:
    return could_be_best(lambda tp, fp: of_fnr * (tp / spans.tp[-1] - 1) - of_fpr * (fp / spans.fp[-1]), spans)


def could_be_most_precise(recall: float, spans: Spans) -> Mask:
    enough = spans.tp >= min(recall + _MARGIN, 1) * spans.tp[-1]
    promising = enough[1:] & could_be_best(lambda tp, fp: tp / (tp + fp), spans, enough)
    return np.asarray(at_tpr(recall, spans) | promising)


def could_be_last_precise(precision: float, spans: Spans) -> Mask:
    tp, fp = spans.tp, spans.fp
    attained = np.where((tp > (precision + _MARGIN) * (tp + fp)) | (fp == 0), tp, 0).max(axis=0)
    return np.asarray(
        (tp[1:] >= attained) & (spans.positive > 0) & (tp[1:] >= (precision - _MARGIN) * (tp[1:] + fp[:-1]))
    )


def partial_area(low: float, high: float, swap: bool, replicates: ResampledScores, formula: Formula) -> Floats:
    """Within the limits, a span's order adds its pairs, which are linear in the ranks of its positives."""
    at = at_tpr if swap else at_fpr
    condensed = replicates.condensed(lambda spans: at(low, spans) | at(high, spans))
    spans = condensed.spans
    running = spans.tp if swap else spans.fp
    middles = (running[:-1] + running[1:]) / (2 * running[-1])
    cubic = np.zeros((4, *middles.shape))
    cubic[0], cubic[1] = spans.tp[:-1] + spans.fp[:-1], (1 if swap else -1) / (spans.tp[-1] * spans.fp[-1])
    return formula(condensed) + condensed.order_effect(rank_cubic, cubic, (middles > low) & (middles < high))


def pr_area(replicates: ResampledScores, formula: Formula) -> Floats:
    condensed = replicates.condensed(lambda spans: np.zeros(spans.positive.shape, bool))
    effect = condensed.order_effect(precision_trapezoid, np.zeros((4, *condensed.spans.positive.shape)))
    return np.asarray(formula(condensed) + effect / condensed.spans.tp[-1])


def _discount_bends(depth: float, spans: Spans) -> Mask:
    above, size = spans.tp[:-1] + spans.fp[:-1], spans.positive + spans.negative
    bends = (above < depth) & ((above < SUMMED_RANKS) | (16 * size > above))
    return (spans.positive > 0) & (bends | at_rank(depth, spans))


def discounted_gain(depth: float, replicates: ResampledScores, formula: Formula) -> Floats:
    """Deep in the list, the discount over a span is its Taylor cubic. That moves the gain by under 1e-7 of itself."""
    condensed = replicates.condensed(partial(_discount_bends, depth))
    ranks = condensed.spans.tp + condensed.spans.fp
    centre = (ranks[:-1] + ranks[1:]) / 2
    x = centre + 1.5  # rank r is centred on r - 1/2, and its discount is log 2 / log(r + 1)
    log = np.log(x)
    unit = math.log(2) / (x * log * log)
    cubic = [centre, -unit, unit * (log + 2) / (2 * x * log), -unit * (log * (log + 3) + 3) / (3 * (x * log) ** 2)]
    return formula(condensed) + condensed.order_effect(rank_cubic, np.array(cubic), centre < depth)
