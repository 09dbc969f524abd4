"""Metrics of the order of the scores: areas, operating points and the top of the list."""

from functools import partial

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.kernels import curve_metrics, list_metrics
from rocsweep.kernels.segments import CurveKernel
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


def _along(s: Summary, kernel: CurveKernel, how: np.ufunc, a: float = 0, b: float = 0, *, swap: bool = False) -> Floats:
    """Combine what `kernel` finds in each block, perhaps with the classes swapped. NaN without positives."""
    values = s.curve.reduce(partial(_of_block, kernel.__name__, float(a), float(b), swap), how)
    return np.where(s.positives > 0, values, np.nan)


def _along_roc(
    s: Summary, kernel: CurveKernel, how: np.ufunc, a: float = 0, b: float = 0, swap: bool = False
) -> Floats:
    """The same for a rate from 0 to 1 that needs negatives too."""
    return np.where(s.negatives > 0, np.minimum(_along(s, kernel, how, a, b, swap=swap), 1.0), np.nan)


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
    width = high - low
    area = _along_roc(s, curve_metrics.area_between, np.add, low, high, swap=fpr is None)
    chance = width * (low + high) / 2
    if fpr is None:  # specificity over sensitivity
        area, chance = width - area, width - chance
    return (1 + (area - chance) / (width - chance)) / 2 if standardized else area


def pr_auc_trapezoid(s: Summary) -> Floats:
    return _along(s, curve_metrics.pr_trapezoids, np.add)


def ks(s: Summary) -> Floats:
    return _along_roc(s, curve_metrics.widest_gap, np.fmax)


def eer(s: Summary) -> Floats:
    return _along_roc(s, curve_metrics.equal_error, np.fmin)


def sensitivity_at_specificity(s: Summary, specificity: float, interpolate: bool = False) -> Floats:
    return _along_roc(s, curve_metrics.sensitivity_at, np.fmax, specificity, interpolate)


def specificity_at_sensitivity(s: Summary, sensitivity: float, interpolate: bool = False) -> Floats:
    return _along_roc(s, curve_metrics.specificity_at, np.fmax, sensitivity, interpolate)


def precision_at_recall(s: Summary, recall: float) -> Floats:
    return _along(s, curve_metrics.precision_at, np.fmax, recall)


def recall_at_precision(s: Summary, precision: float) -> Floats:
    return np.minimum(_along(s, curve_metrics.recall_at, np.fmax, precision), 1.0)


def precision_at_k(s: Summary, k: float) -> Floats:
    return np.where(
        (s.positives == 0) & (s.negatives > 0), 0.0, _along(s, list_metrics.positives_in_top, np.add, k) / k
    )


def recall_at_k(s: Summary, k: float) -> Floats:
    return _along(s, list_metrics.positives_in_top, np.add, k) / s.positives


def lift(s: Summary, fraction: float) -> Floats:
    return _along(s, list_metrics.recall_in_top, np.add, fraction) / fraction


def ndcg(s: Summary, k: float | None = None) -> Floats:
    return _along(s, list_metrics.normalized_gain, np.add, np.inf if k is None else k)


def reciprocal_rank(s: Summary) -> Floats:
    return _along(s, list_metrics.reciprocal_rank, np.add)
