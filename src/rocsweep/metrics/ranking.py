"""Metrics of the order of the scores: areas, operating points and the top of the list."""

from functools import partial

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.kernels import curve_metrics, list_metrics
from rocsweep.kernels.segments import CurveKernel
from rocsweep.metrics import shortcuts
from rocsweep.metrics.shortcuts import Shortcut, opening
from rocsweep.sorting.blocks import TallyBlock
from rocsweep.summaries.summary import Summary

Span = tuple[float, float]

# A task names its kernel, since a compiled function would travel as its source and be compiled again.
_KERNELS = vars(curve_metrics) | vars(list_metrics)


def _of_block(kernel: str, a: float, b: float, swap: bool, block: TallyBlock) -> Floats:
    tally, _, *around = block
    weights = (tally.negative, tally.positive) if swap else (tally.positive, tally.negative)
    if swap:
        around = [one[::-1].copy() for one in around]
    values = np.empty(tally.segments)
    _KERNELS[kernel](*weights, tally.starts, *around, np.empty((4, len(tally.scores))), a, b, values)
    return values


def _along(
    s: Summary, kernel: CurveKernel, how: np.ufunc, shortcut: Shortcut, a: float = 0, b: float = 0, swap: bool = False
) -> Floats:
    """Combine what `kernel` finds in each block, perhaps with the classes swapped. NaN without positives."""
    task = partial(_of_block, kernel.__name__, float(a), float(b), swap)
    return np.where(s.positives > 0, s.curve.measure(lambda curve: curve.reduce(task, how), shortcut), np.nan)


def _roc_rate(s: Summary, values: Floats) -> Floats:
    """A rate from 0 to 1 that needs negatives too."""
    return np.where(s.negatives > 0, np.minimum(values, 1.0), np.nan)


def roc_auc(s: Summary) -> Floats:
    return np.minimum(s.ranks.ordered_pairs / s.ranks.all_pairs, 1.0)


def gini(s: Summary) -> Floats:
    return 2 * roc_auc(s) - 1


def mann_whitney_u(s: Summary) -> Floats:
    return s.ranks.ordered_pairs * (s.positives * s.negatives / s.ranks.all_pairs)


def average_precision(s: Summary) -> Floats:
    return np.minimum(s.ranks.precision / s.positives, 1.0)


def partial_auc(s: Summary, fpr: Span | None = None, tpr: Span | None = None, standardized: bool = False) -> Floats:
    low, high = fpr or tpr or (0.0, 1.0)
    width, shortcut = high - low, partial(shortcuts.partial_area, low, high, fpr is None)
    area = _roc_rate(s, _along(s, curve_metrics.area_between, np.add, shortcut, low, high, swap=fpr is None))
    chance = width * (low + high) / 2
    if fpr is None:  # specificity over sensitivity
        area, chance = width - area, width - chance
    return (1 + (area - chance) / (width - chance)) / 2 if standardized else area


def pr_auc_trapezoid(s: Summary) -> Floats:
    return _along(s, curve_metrics.pr_trapezoids, np.add, shortcuts.pr_area)


def ks(s: Summary) -> Floats:
    return _roc_rate(s, _along(s, curve_metrics.widest_gap, np.fmax, opening(shortcuts.could_be_widest)))


def one_sided_gap(s: Summary, swap: bool = False) -> Floats:
    """The most that the true positive rate exceeds the false one by, or with `swap` the reverse."""
    shortcut = opening(shortcuts.could_be_widest)
    return 1 - _roc_rate(s, _along(s, curve_metrics.least_cost, np.fmin, shortcut, 1, 1, swap))


def eer(s: Summary) -> Floats:
    return _roc_rate(s, _along(s, curve_metrics.equal_error, np.fmin, opening(shortcuts.at_equal_errors)))


def sensitivity_at_specificity(s: Summary, specificity: float, interpolate: bool = False) -> Floats:
    shortcut = opening(shortcuts.at_fpr, 1 - specificity)
    return _roc_rate(s, _along(s, curve_metrics.sensitivity_at, np.fmax, shortcut, specificity, interpolate))


def specificity_at_sensitivity(s: Summary, sensitivity: float, interpolate: bool = False) -> Floats:
    shortcut = opening(shortcuts.at_tpr, sensitivity)
    return _roc_rate(s, _along(s, curve_metrics.specificity_at, np.fmax, shortcut, sensitivity, interpolate))


def precision_at_recall(s: Summary, recall: float) -> Floats:
    return _along(s, curve_metrics.precision_at, np.fmax, opening(shortcuts.could_be_most_precise, recall), recall)


def recall_at_precision(s: Summary, precision: float) -> Floats:
    shortcut = opening(shortcuts.could_be_last_precise, precision)
    return np.minimum(_along(s, curve_metrics.recall_at, np.fmax, shortcut, precision), 1.0)


def tpr_at_fpr(s: Summary, fpr: float) -> Floats:
    return sensitivity_at_specificity(s, 1 - fpr)


def max_f1(s: Summary) -> Floats:
    return _along(s, curve_metrics.highest_f1, np.fmax, opening(shortcuts.could_have_highest_f1))


def detection_costs(p_target: float, c_miss: float = 1.0, c_fa: float = 1.0) -> tuple[float, float]:
    """Of the false negative and the false positive rate, where the better constant decision costs 1."""
    odds = min(max(c_miss / c_fa * (p_target / (1 - p_target)), 1e-300), 1e300)
    return max(odds, 1.0), max(1 / odds, 1.0)


def min_dcf(s: Summary, p_target: float, c_miss: float = 1.0, c_fa: float = 1.0) -> Floats:
    costs = detection_costs(p_target, c_miss, c_fa)
    return _roc_rate(
        s, _along(s, curve_metrics.least_cost, np.fmin, opening(shortcuts.could_cost_least, *costs), *costs)
    )


def _positives_in_top(s: Summary, k: float) -> Floats:
    return _along(s, list_metrics.positives_in_top, np.add, opening(shortcuts.at_rank, k), k)


def precision_at_k(s: Summary, k: float) -> Floats:
    return np.where((s.positives == 0) & (s.negatives > 0), 0.0, _positives_in_top(s, k) / k)


def recall_at_k(s: Summary, k: float) -> Floats:
    return _positives_in_top(s, k) / s.positives


def lift(s: Summary, fraction: float) -> Floats:
    return _along(s, list_metrics.recall_in_top, np.add, opening(shortcuts.at_share, fraction), fraction) / fraction


def ndcg(s: Summary, k: float | None = None) -> Floats:
    depth, ideal = np.inf if k is None else k, np.empty(len(s.positives))
    list_metrics.ideal_gains(np.minimum(s.positives, depth), ideal)
    return _along(s, list_metrics.discounted_gain, np.add, partial(shortcuts.discounted_gain, depth), depth) / ideal


def reciprocal_rank(s: Summary) -> Floats:
    return _along(s, list_metrics.reciprocal_rank, np.add, opening(shortcuts.at_tpr, 0.0))
