"""Metrics of the order of the scores: areas, operating points and the top of the list."""

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.kernels import curve_metrics, list_metrics
from rocsweep.kernels.segments import CurveKernel
from rocsweep.summaries.summary import Summary

Span = tuple[float, float]


def _along(s: Summary, kernel: CurveKernel, a: float = 0.0, b: float = 0.0, *, swap: bool = False) -> Floats:
    tp, fp = s.tally.running[::-1] if swap else s.tally.running
    values = np.empty(s.tally.segments)
    kernel(tp, fp, s.tally.starts, float(a), float(b), values)
    return values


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
    area, chance = (
        _along(s, curve_metrics.area_between, low, high, swap=fpr is None),
        width * (low + high) / 2,
    )
    if fpr is None:  # specificity over sensitivity
        area, chance = width - area, width - chance
    return (1 + (area - chance) / (width - chance)) / 2 if standardized else area


def pr_auc_trapezoid(s: Summary) -> Floats:
    return _along(s, curve_metrics.pr_trapezoids)


def ks(s: Summary) -> Floats:
    return _along(s, curve_metrics.widest_gap)


def eer(s: Summary) -> Floats:
    return _along(s, curve_metrics.equal_error)


def sensitivity_at_specificity(s: Summary, specificity: float, interpolate: bool = False) -> Floats:
    return _along(s, curve_metrics.sensitivity_at, specificity, interpolate)


def specificity_at_sensitivity(s: Summary, sensitivity: float, interpolate: bool = False) -> Floats:
    return _along(s, curve_metrics.specificity_at, sensitivity, interpolate)


def precision_at_recall(s: Summary, recall: float) -> Floats:
    return _along(s, curve_metrics.precision_at, recall)


def recall_at_precision(s: Summary, precision: float) -> Floats:
    return _along(s, curve_metrics.recall_at, precision)


def precision_at_k(s: Summary, k: float) -> Floats:
    return np.where((s.positives == 0) & (s.negatives > 0), 0.0, _along(s, list_metrics.hits_in_top, k) / k)


def recall_at_k(s: Summary, k: float) -> Floats:
    return _along(s, list_metrics.hits_in_top, k) / s.positives


def lift(s: Summary, fraction: float) -> Floats:
    return _along(s, list_metrics.hits_in_top, 0.0, fraction) / (fraction * s.positives)


def ndcg(s: Summary, k: float | None = None) -> Floats:
    return _along(s, list_metrics.normalized_gain, np.inf if k is None else k)


def reciprocal_rank(s: Summary) -> Floats:
    values = _along(s, list_metrics.reciprocal_rank)
    if (values == list_metrics.TOO_LONG).any():
        raise ValueError(
            f"reciprocal_rank averages over a tie rank by rank, for {list_metrics.MAX_TIE_STEPS:,} ranks at most, "
            "but the first positive ties with more negatives than that. Use ndcg, or scale the weights down."
        )
    return values
